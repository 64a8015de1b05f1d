"""The form for survival trends, from the open cohort or from grouped data."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent

from desktop_app.tabs.trends.file_fields import ColumnMapper, GroupPicker, SourceField
from desktop_app.widgets.cohort_fields import CauseChoice, ColumnChoice
from desktop_app.widgets.fields import Choice, Number, NumberList, Tick, YearSpan
from desktop_app.widgets.file_dialogs import SPREADSHEET_SUFFIXES, ask_to_open
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.life_table_fields import StrataColumns, TableChoice
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.analyses.trends import TrendsRequest
from engine.errors import Refusal
from engine.prediction.life_table_library import LifeTableEntry, life_table_entries
from engine.progress import Progress
from engine.trends.outline import Outline, outline_of

GROUPED_FILES = f"Grouped data ({' '.join('*' + end for end in ('.dic', *SPREADSHEET_SUFFIXES))});;All files (*)"
# What is said about one source does not hold for another.
OF_THE_SOURCE = ("file", "filter", "columns", "sheet", "header_row", "years", "trend_years", "show_years")
OF_THE_COHORT = ("life_table", "cause", "group", "match_on", "cohort", "keep", "followed_to")
TO_READ_THE_FILE = ("file", "sheet", "header_row", "columns", "separator", "encoding")


class TrendsForm(RequestForm):
    kinds = ("trends",)
    noun = "Trend"
    purpose = "See how survival has changed with the year of diagnosis, and in which years the trend turned."
    example = "simulated_trends"
    live = True
    needs_cohort = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._file_reader, self._library_reader = JobRunner(self), JobRunner(self)
        self._outline = Outline()
        self._outlined: TrendsRequest | None = None  # the reading that the outline is of
        self._library: list[LifeTableEntry] = []
        self._add_source()
        self._add_model()
        self._patient_options = self.add_patient_options()
        self._source.open_button.clicked.connect(self._ask_for_file)
        self._source.cohort_button.clicked.connect(lambda: self._change_source({}))
        self._tables.chosen_by_hand.connect(self._table_chosen)
        self.changed.connect(self._arrange)  # before the panel connects, so that it reads the fields now on show
        self._arrange()

    def open_file(self, path: Path) -> None:
        """The file is read first, so that a corrected file of the same name is seen to be new."""
        kept = self._reading() if self._source.value() == str(path) else TrendsRequest(name="", file=str(path))
        self._file_reader.start(
            partial(self._read, kept),
            lambda outline: self._file_opened(path, outline.checksum),
            lambda _error: self._file_opened(path, None),  # the analysis will say what is wrong with it
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._library_reader.start(lambda _progress: life_table_entries(), self._show_library)

    def refresh(self) -> None:
        super().refresh()
        self._source.offer(self.cohort)
        self._arrange()

    def show_request(self, request: Request | None) -> None:
        with QSignalBlocker(self):
            self._relative.set_value(isinstance(request, TrendsRequest) and bool(request.life_table))
        super().show_request(request)

    def table(self) -> dict[str, Any]:
        table = super().table()
        if "file" in table:
            return {key: value for key, value in table.items() if key not in OF_THE_COHORT}
        if self.cohort is None:
            raise Refusal(
                "Open a cohort on the Cohort tab, or open grouped data here:",
                "a SEER*Stat export, or a table with the columns year, interval, alive, died, lost and expected.",
            )
        if self._relative.value() and "life_table" not in table:
            raise Refusal(
                "Choose the life table of the country that the patients live in.",
                "If it is not listed, import it on the Life tables tab.",
            )
        return table

    def _add_source(self) -> None:
        self._source = self.add("file", "", SourceField())
        self._groups = self.add("filter", "", GroupPicker(), hint="With none ticked, all are compared.")
        self._columns = self.add_section("The file's columns")
        self._sheet = self.add("sheet", "Sheet", Choice([(None, "Found")]), self._columns)
        self.add("header_row", "Heading row (0 for none)", Number("Found", whole=True), self._columns)
        self._mapper = self.add("columns", "", ColumnMapper(), self._columns)
        self._relative = Tick("Relative to the general population")
        self._relative.changed.connect(self.changed)
        self.body.addWidget(self._relative)
        self._tables = self.add("life_table", "Life table", TableChoice())
        self._strata = self.add("match_on", "", StrataColumns())
        self.add("cause", "Outcome", CauseChoice())
        self.add("group", "Compare groups of", ColumnChoice("No groups"))

    def _add_model(self) -> None:
        whole = partial(Number, whole=True)
        self.add("years", "Years of diagnosis", YearSpan("All, or such as 1995-2020"))
        self.add("max_interval", "Years of follow-up", whole("All"))
        joinpoints = Choice((count, str(count)) for count in range(6))
        joinpoints.set_value(TrendsRequest(name="").max_joinpoints)
        self.add("max_joinpoints", "Most joinpoints (turns in the trend)", joinpoints)

        shown = self.add_section("What to show")
        self.add("show_intervals", "Survival at (years)", NumberList("1, 5, 10", whole=True), shown)
        self.add("trend_years", "Average change over the years", YearSpan("Such as 2010-2020"), shown)
        self.add("projected_years", "Project ahead (years)", whole("5"), shown)
        self.add("survived", "Among those who reached (years)", whole("0"), shown)
        self.add("show_years", "Whole curves for the years", NumberList("First, middle and last", whole=True), shown)
        models = [(None, "The best, by BIC"), *((count, f"Joinpoints: {count}") for count in range(6))]
        self.add("show_joinpoints", "Model", Choice(models), shown)

        model = self.add_section("The model")
        self.add("min_from_start", "Fewest years before the first joinpoint", whole("3"), model)
        self.add("min_between", "Fewest years between two", whole("2"), model)
        self.add("min_to_end", "Fewest years after the last", whole("5"), model)
        self.add("conditional_on", "Fit only follow-up after (years)", whole("0"), model)
        hint = "Tries separate trends for early and late follow-up."
        self.add("max_cutpoint", "Relax proportionality, up to year", whole("0"), model, hint)
        self.add("show_cutpoint", "Show the cut after year", whole("The best"), model)
        self.add("drop_incomplete_intervals", "", Tick("Leave out incomplete intervals"), model)
        self.add("delete_last_interval", "", Tick("Leave out each year's last interval"), model)

    def _ask_for_file(self) -> None:
        if path := ask_to_open(self, "Open grouped data", GROUPED_FILES):
            self.open_file(path)

    def _file_opened(self, path: Path, checksum: str | None) -> None:
        self._outlined = None
        if self._source.value() == str(path):
            self._carried |= {"kind": "trends", "checksum": checksum}
            self.changed.emit()
        else:
            self._change_source({"file": str(path), "checksum": checksum})

    def _change_source(self, source: dict[str, str | None]) -> None:
        self._carried = {"kind": "trends", "checksum": source.get("checksum")}
        with QSignalBlocker(self):
            for key in (*OF_THE_SOURCE, "horizon", "landmark"):  # the last two are hidden for a file
                self.fields[key].set_value(source.get(key))
        self._show_outline(Outline())
        self.changed.emit()

    def _table_chosen(self) -> None:
        """Answers about matching, such as agreeing to leave patients out, were about the table chosen then."""
        self._carried = {}
        self._strata.set_value({})
        self.changed.emit()

    def _show_library(self, entries: list[LifeTableEntry]) -> None:
        self._library = entries
        self._tables.show_library(entries)

    def _arrange(self) -> None:
        from_file = self._source.value() is not None
        from_cohort = not from_file and self.cohort is not None
        relative = from_cohort and self._relative.value()
        tables = [entry.table for entry in self._library if entry.table and entry.name in self._tables.names()]
        self._strata.show_strata(name for table in tables for series in table.series for name in series.strata)
        shown = {
            "filter": not self._groups.is_empty,
            "sheet": from_file and (len(self._outline.sheets) > 1 or self._sheet.value() is not None),
            "header_row": from_file and not self._outline.is_export,
            "columns": from_file,
            "life_table": relative,
            "match_on": relative and self._strata.has_strata,
            "cause": from_cohort and not relative,
            "group": from_cohort,
        }
        for key, is_shown in shown.items():
            self.show_field(key, is_shown)
        self._columns.setVisible(from_file)
        self._relative.setVisible(from_cohort)
        self._patient_options.setVisible(not from_file and bool(self.session.study.cohorts))
        self._outline_the_file()

    def _reading(self) -> TrendsRequest:
        """A request with only what decides how the file is read."""
        table = {key: self._carried[key] for key in TO_READ_THE_FILE if key in self._carried}
        try:
            table |= {key: self.fields[key].value() for key in TO_READ_THE_FILE if key in self.fields}
            return msgspec.convert(table | {"name": "", "kind": "trends"}, TrendsRequest)
        except (Refusal, msgspec.ValidationError):
            return self._outlined or TrendsRequest(name="", file=self._source.value())

    def _outline_the_file(self) -> None:
        if self.signalsBlocked() or (reading := self._reading()) == self._outlined:
            return
        self._outlined = reading
        if reading.file is None:
            self._file_reader.cancel()
            self._show_outline(Outline())
        else:
            self._file_reader.start(partial(self._read, reading), self._show_outline, lambda _error: None)

    def _read(self, reading: TrendsRequest, progress: Progress) -> Outline:
        return outline_of(reading.open(self.session.workspace, progress), reading.columns)

    def _show_outline(self, outline: Outline) -> None:
        self._outline = outline
        self._mapper.show_outline(outline)
        self._groups.show_outline(outline)
        sheet = self._sheet.value()
        with QSignalBlocker(self._sheet):
            self._sheet.set_options([(None, "Found"), *((name, name) for name in outline.sheets)])
            self._sheet.set_value(sheet)
        if outline.unassigned:
            self._columns.button.setChecked(True)
        self._arrange()
