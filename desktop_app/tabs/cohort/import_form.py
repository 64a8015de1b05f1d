"""The import screen's form: where the table is, what its columns are for, and what their values mean."""

from functools import partial

import msgspec
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QVBoxLayout, QWidget

from desktop_app.tabs.cohort.shaping_fields import BandsField, MergeField, OrderField, ReferenceField
from desktop_app.tabs.cohort.value_meanings import ValueLine, ValueMeanings
from desktop_app.widgets.fields import Choice, Date, FormField, Number, Text, Tick
from desktop_app.widgets.filters import FilterList
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.item_list import ItemList
from desktop_app.widgets.keyboard import in_tab_order
from desktop_app.widgets.messages import plain_label
from engine.cohort.choices import ALIVE, ROLES, CohortChoices, Phrases
from engine.cohort.cohort import SEXES
from engine.cohort.default_wording import reworded, wording_of
from engine.cohort.draft import Draft
from engine.cohort.follow_up import PER_YEAR, unit_named_in
from engine.cohort.meanings import MOST_LISTED, NOT_KNOWN, with_meaning
from engine.cohort.outcomes import ANY_OTHER, BLANK, DEAD
from engine.cohort.sexes import sex_of_levels
from engine.errors import Refusal
from engine.sheets.delimited import SEPARATORS

_OUTCOMES = {
    ALIVE: "Alive, or no event",
    "cancer": "Died of the cancer",
    "other": "Died of something else",
    DEAD: "Died, of any cause",
    "recurrence": "Had a recurrence",
    "progression": "Had progression",
    "event": "Had another event",
}
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "mac_roman": "Western European (old Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
}
# Choosing a column for one of these clears those that it replaces.
_REPLACES = {
    "time": {"end_date": None, "death_date": None, "time_unit": None},
    "end_date": {"time": None},
    "start_date": {"start_year": None, "start_month": None},
}
_RESETS: dict[str, dict[str, object]] = {"sex": {"sex_codes": {}}, "sheet": {"header_row": None}}
_PHRASES = {"start": "Time counts from", "event": "The event is", "event_free": "Without it", "happened": "With it"}


class ImportForm(QWidget):
    edited = Signal(object)  # the new CohortChoices, or the Refusal of what was typed

    def __init__(self) -> None:
        super().__init__()
        self.choices = CohortChoices(file="")
        self._fields: dict[str, FormField] = {}
        self._forms: dict[str, QFormLayout] = {}
        self._phrases = {key: Text() for key in _PHRASES}
        self._outcomes, self._sexes = ValueMeanings(), ValueMeanings()
        self._sex_levels: tuple[str, ...] = ()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 4, 0)
        self._lay_out()
        self._column.addStretch()
        self._outcomes.chosen.connect(lambda value, meaning: self._emit(with_meaning(self.choices, value, meaning)))
        self._sexes.chosen.connect(self._sex_chosen)

    def show_draft(self, draft: Draft, *, is_new: bool) -> None:
        self.choices = choices = draft.choices
        table = draft.sheet.table
        named_unit = unit_named_in(draft.sheet.units.get(choices.time or "") or choices.time or "")
        options: dict[str, list[tuple[object, str]]] = {
            role: [(None, "None"), *((name, name) for name in draft.sheet.columns)] for role in ROLES
        }
        options["sheet"] = [(name, name) for name in table.sheets]
        options["separator"] = [(None, f"Found: {SEPARATORS.get(table.grid.separator or '', '')}"), *SEPARATORS.items()]
        options["encoding"] = [(None, f"Found: {table.grid.encoding}"), *_ENCODINGS.items()]
        options["time_unit"] = [(None, f"Found: {named_unit}" if named_unit else "Choose…")]
        options["time_unit"] += [(unit, unit.capitalize()) for unit in PER_YEAR]
        values = msgspec.to_builtins(choices)
        for key, field in self._fields.items():
            with QSignalBlocker(field):
                if isinstance(field, Choice):
                    field.set_options(options[key])
                if is_new or not (isinstance(field, Text) and field.edit.hasFocus()):
                    _show_value(field, values.get(key))
                if draft.cohort is not None or is_new:
                    field.offer(draft.cohort)
        self._header_row.edit.setPlaceholderText(f"Found: {table.layout.header_row or 'no headings'}")
        visible = {
            "sheet": len(table.sheets) > 1,
            "separator": table.grid.separator is not None,
            "encoding": table.grid.encoding is not None,
            "time_unit": bool(choices.time or choices.entry),
            "start_year": not choices.start_date,
            "start_month": bool(choices.start_year),
        }
        for key, shown in visible.items():
            self._forms[key].setRowVisible(self._fields[key], shown)
        self._show_meanings(draft)
        self._show_phrases()
        self._order_tabs()

    def _lay_out(self) -> None:
        form = self._section()
        self._add(form, "sheet", "Sheet", Choice())
        form = self._section("How long was each patient followed?")
        self._add_roles(form, start_date="Start date", start_year="or start year", start_month="and month")
        self._add_roles(form, end_date="Last contact", death_date="Date of death", time="or follow-up time")
        self._add(form, "time_unit", "Unit of time", Choice())
        form = self._section("What happened?")
        self._add_roles(form, status="Status", cause="Cause of death")
        form.addRow(self._outcomes)
        form = self._section("Who are they?")
        self._add_roles(form, id="Patient ID", birth_date="Date of birth", age="or age", sex="Sex")
        form.addRow(self._sexes)
        self._add_roles(form, country="Country")
        form = self._section("Filters, bands and levels", folded=True)
        for key, field in {
            "keep": FilterList(),
            "bands": BandsField(),
            "merge": MergeField(),
            "order": OrderField(),
            "reference": ReferenceField(),
        }.items():
            self._add(form, key, "", field)
        form = self._section("Study end, landmark and delayed entry", folded=True)
        self._add(form, "followed_to", "Study ends on", Date())
        self._add(form, "landmark", "Landmark (years)", Number("None"))
        self._add_roles(form, entry="Delayed entry")
        form = self._section("Wording of results", folded=True)
        for key, label in _PHRASES.items():
            self._phrases[key].set_name(label)
            self._phrases[key].edit.textEdited.connect(partial(self._phrase_typed, key))
            form.addRow(label, self._phrases[key])
        self._add(form, "simulated", "", Tick("These patients are simulated"))
        form = self._section("Reading the file", folded=True)
        self._header_row = Number(whole=True)
        self._add(form, "header_row", "Heading row", self._header_row)
        self._add(form, "separator", "Separator", Choice())
        self._add(form, "encoding", "Encoding", Choice())

    def _section(self, title: str = "", *, folded: bool = False) -> QFormLayout:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setVerticalSpacing(4)
        if folded:
            foldout = Foldout(title)
            foldout.body.addLayout(form)
            self._column.addWidget(foldout)
            return form
        if title:
            form.addRow(plain_label(title, "heading"))
        self._column.addLayout(form)
        return form

    def _add_roles(self, form: QFormLayout, **labels: str) -> None:
        for role, label in labels.items():
            self._add(form, role, label, Choice())

    def _add(self, form: QFormLayout, key: str, label: str, field: FormField) -> None:
        self._fields[key], self._forms[key] = field, form
        field.changed.connect(partial(self._field_changed, key))
        if not label:
            form.addRow(field)
            return
        field.set_name(label.removeprefix("or ").removeprefix("and ").capitalize())
        name = plain_label(label)
        name.setWordWrap(False)
        name.setMinimumWidth(self.fontMetrics().horizontalAdvance("or follow-up time "))
        form.addRow(name, field)

    def _order_tabs(self) -> None:
        for role, meanings in (("cause", self._outcomes), ("sex", self._sexes)):
            in_tab_order([self._fields[role], *meanings.choices])

    def _show_meanings(self, draft: Draft) -> None:
        names = {BLANK: "Empty cell", ANY_OTHER: "Every other cause"}
        lines = [ValueLine(r.value, names.get(r.value, r.value), r.count, r.meaning) for r in draft.outcome_values]
        outcomes = _OUTCOMES | {name: name[:24] for name in draft.choices.outcomes if name not in _OUTCOMES}
        self._outcomes.show_lines(lines, [(None, "Choose…"), *outcomes.items(), (NOT_KNOWN, "Not known")])
        lines, self._sex_levels = [], ()
        if draft.choices.sex:
            labels = draft.sheet.labels(draft.choices.sex).column
            self._sex_levels = labels.levels[:MOST_LISTED]
            sexes = sex_of_levels(self._sex_levels, draft.choices.sex_codes)
            counts = zip(self._sex_levels, labels.counts[:MOST_LISTED].tolist(), strict=True)
            lines = [ValueLine(level, level, count, sexes.get(level)) for level, count in counts]
        self._sexes.show_lines(lines, [(None, "Not known"), *((sex, sex.capitalize()) for sex in SEXES)])

    def _show_phrases(self) -> None:
        wording = wording_of(self.choices)
        for key, field in self._phrases.items():
            if not field.edit.hasFocus():
                field.set_value(getattr(wording, key))

    def _field_changed(self, key: str) -> None:
        try:
            value = self._fields[key].value()
            table = msgspec.to_builtins(self.choices) | {key: value} | (_REPLACES.get(key, {}) if value else {})
            table |= _RESETS.get(key, {})
            self._emit(reworded(self.choices, msgspec.convert(table, CohortChoices)))
        except Refusal as refusal:
            self.edited.emit(refusal)
        except msgspec.ValidationError:
            self.edited.emit(Refusal(f"{self._fields[key].accessibleName()}: that value is out of range."))

    def _sex_chosen(self, value: str, sex: str | None) -> None:
        sexes = {**sex_of_levels(self._sex_levels, self.choices.sex_codes), value: sex}
        codes = {each: tuple(level for level in sexes if sexes[level] == each) for each in SEXES}
        self._emit(replace(self.choices, sex_codes={each: levels for each, levels in codes.items() if levels}))

    def _phrase_typed(self, key: str, text: str) -> None:
        # The other phrases follow from a new event.
        kept = Phrases(start=self.choices.wording.start) if key == "event" else self.choices.wording
        self._emit(replace(self.choices, wording=replace(kept, **{key: text.strip()})))

    def _emit(self, choices: CohortChoices) -> None:
        if choices != self.choices:
            # Agreement to leave rows out covered the rows that were on show then.
            keys = (*ROLES, "time_unit", "outcomes", "unknown_outcomes")
            if any(getattr(choices, key) != getattr(self.choices, key) for key in keys):
                choices = replace(choices, problem_rows=None)
            self.choices = choices
        try:
            for field in self._fields.values():
                field.value()  # what was mistyped elsewhere must not be passed over
        except Refusal as refusal:
            self.edited.emit(refusal)
        else:
            self.edited.emit(choices)


def _show_value(field: FormField, value: object) -> None:
    # A list that is rebuilt loses the keyboard's place.
    if not isinstance(field, ItemList) or msgspec.json.encode(field.value() or None) != msgspec.json.encode(value):
        field.set_value(value)
