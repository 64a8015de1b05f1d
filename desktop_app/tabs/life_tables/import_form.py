"""What a life table is called, and the mapping by hand of files that are not recognised."""

from typing import Any

import msgspec
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QBoxLayout, QVBoxLayout, QWidget

from desktop_app.widgets.fields import Checklist, Choice, FormField, Number, Text
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.messages import plain_label
from engine.errors import Refusal
from engine.population.draft import Draft, default_title
from engine.population.layout import QUANTITIES, Layout

_FOUND = (None, "As found in the file")
_COLUMNS = {
    "age": "Age",
    "year": "Calendar year",
    "sex": "Sex",
    "country": "Country column",
    "value": "Rates or probabilities",
    "male": "Or: those for men",
    "female": "And those for women",
    "deaths": "Or: deaths",
    "person_years": "And person-years",
}


class ImportForm(QWidget):
    changed = Signal()  # how the files are read; not the names

    def __init__(self) -> None:
        super().__init__()
        self._body = QVBoxLayout(self)
        self._body.setContentsMargins(0, 0, 0, 0)
        self._shown = Layout()  # holds the answers that have no field
        self._country, self._title, self._credit = Text("The file does not say"), Text(), Text("Who published it")
        self._quantity = Choice([_FOUND, *QUANTITIES.items()])
        self._add("Country", self._country, self._body)
        self._add("Name", self._title, self._body)
        self._add("Source, for reports", self._credit, self._body)
        self._add("The numbers are", self._quantity, self._body)
        self._by_hand = Foldout("Map the file by hand")
        self._body.addWidget(self._by_hand)
        self._columns = {key: Choice([_FOUND]) for key in _COLUMNS}
        self._strata, self._filter_column, self._filter = Checklist(most_lines=4), Choice(), Checklist(most_lines=5)
        self._sexes = {"male": Text("As found"), "female": Text("As found")}
        self._sheet, self._header_row, self._year = Choice(), Number("As found", whole=True), Number(whole=True)
        by_hand: dict[str, FormField] = {
            **{_COLUMNS[key]: field for key, field in self._columns.items()},
            "Code for men": self._sexes["male"],
            "Code for women": self._sexes["female"],
            "Year, if the file gives none": self._year,
            "Further strata, such as region": self._strata,
            "Keep only some values of": self._filter_column,
            "Values to keep": self._filter,
            "Sheet": self._sheet,
            "Row of the headings": self._header_row,
        }
        for label, field in by_hand.items():
            self._add(label, field, self._by_hand.body)
        self._levels: dict[str, list[str]] = {}
        self._filter_column.changed.connect(self._offer_levels)
        for field in (self._quantity, *by_hand.values()):
            field.changed.connect(self.changed)

    def clear(self) -> None:
        self.show_reading(Layout())
        for field in (self._country, self._title, self._credit):
            field.set_value(None)

    def unfold(self) -> None:
        self._by_hand.button.setChecked(True)

    def naming(self) -> tuple[str, str, str]:
        """The country, title and credit that were typed."""
        return self._country.value() or "", self._title.value() or "", self._credit.value() or ""

    def reading(self) -> Layout:
        def values(fields: dict[str, Any]) -> dict[str, Any]:
            return {key: field.value() for key, field in fields.items() if field.value() is not None}

        kept = self._filter.value()
        table = msgspec.to_builtins(self._shown) | {
            "quantity": self._quantity.value(),
            "sex_codes": values(self._sexes),
            "columns": values(self._columns) | {"strata": self._strata.value()},
            "filter": {self._filter_column.value(): kept} if kept else {},
            "sheet": self._sheet.value(),
            "header_row": self._header_row.value(),
            "year": self._year.value(),
        }
        try:
            return msgspec.convert(table, Layout)
        except msgspec.ValidationError as error:
            raise Refusal("The year or the row of the headings is not a possible one.", "Correct it.") from error

    def show_reading(self, layout: Layout) -> None:
        self._shown = layout
        with QSignalBlocker(self):
            self._quantity.set_value(layout.quantity)
            for key, choice in self._columns.items():
                choice.set_value(getattr(layout.columns, key))
            self._sexes["male"].set_value(layout.sex_codes.get("male"))
            self._sexes["female"].set_value(layout.sex_codes.get("female"))
            self._strata.set_value(layout.columns.strata)
            self._filter_column.set_value(next(iter(layout.filter), None))
            self._filter.set_value(next(iter(layout.filter.values()), ()))
            self._sheet.set_value(layout.sheet)
            self._header_row.set_value(layout.header_row)
            self._year.set_value(layout.year)

    def show_draft(self, draft: Draft) -> None:
        """Offer what its files hold. Whatever was chosen stays chosen."""
        headings = [(heading, heading) for heading in draft.levels]
        with QSignalBlocker(self):
            chosen, self._levels = self.reading(), draft.levels
            for choice in self._columns.values():
                choice.set_options([_FOUND, *headings])
            self._strata.set_options((heading, heading) for heading, levels in draft.levels.items() if levels)
            self._filter_column.set_options([(None, "Keep everything"), *(h for h in headings if draft.levels[h[0]])])
            self._sheet.set_options([(None, "All that hold a table"), *((sheet, sheet) for sheet in draft.sheets)])
            filtering = self._filter_column.value()
            self.show_reading(chosen)
            if not chosen.filter:
                self._filter_column.set_value(filtering)
            self._offer_levels()
        table = draft.table
        named = table is not None and all(series.country for series in table.series)
        self._country.setDisabled(named)
        self._country.edit.setPlaceholderText(", ".join(table.countries) if table and named else "Type the country")
        self._title.edit.setPlaceholderText(default_title(table) if table and named else "The country and years")
        self._credit.edit.setPlaceholderText(table.credit if table and table.credit else "Who published it")

    def _offer_levels(self) -> None:
        self._filter.set_options((level, level) for level in self._levels.get(self._filter_column.value(), ()))

    def _add(self, label: str, field: FormField, to: QBoxLayout) -> None:
        field.set_name(label)
        field.column_layout.setSpacing(2)
        field.column_layout.insertWidget(0, plain_label(label))
        to.addWidget(field)
