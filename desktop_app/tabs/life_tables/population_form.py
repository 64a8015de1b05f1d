"""The form that compares the cohort with the general population."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from desktop_app.widgets.cohort_fields import ColumnChoice
from desktop_app.widgets.fields import Choice, Date, Number, NumberList, Text, Tick, YearSpan
from desktop_app.widgets.life_table_fields import StrataColumns, TableChoice
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.errors import Refusal
from engine.prediction.life_table_library import LifeTableEntry

_VIEWS = (
    ("expected", "Survival against the population"),
    ("relative", "Relative and net survival"),
    ("methods", "Ways of matching, and age shift"),
    ("patient", "One patient's matching"),
)
_CURVES = (
    ("ederer2", "Ederer II, exact"),
    ("yearly", "Yearly (Wang and colleagues)"),
    ("ederer1", "Ederer I"),
    ("hakulinen", "Hakulinen"),
)
_STANDARDS = (
    (None, "No"),
    ("icss1", "ICSS 1: most cancers"),
    ("icss2", "ICSS 2: similar at all ages"),
    ("icss3", "ICSS 3: mainly young adults"),
)


class PopulationForm(RequestForm):
    kinds = ("population",)
    noun = "Comparison"
    purpose = "Compare the patients with people of the same age and sex in the general population."
    live = True

    library_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._entries: Sequence[LifeTableEntry] = ()
        self._tables = self.add("life_table", "Life table", TableChoice())
        to_library = QPushButton("Import a country's table…")
        to_library.clicked.connect(self.library_wanted)
        self.body.addWidget(to_library)
        self._country = self.add("country", "Country", Choice())
        self._strata = self.add("match_on", "", StrataColumns())
        self._show = self.add("show", "Show", Choice(_VIEWS))
        self.add("patient_row", "The patient's row in the spreadsheet", Number(whole=True))
        self.add("group", "Compare groups of", ColumnChoice("No groups"))
        self._curve = self.add("expected", "Expected curve", Choice(_CURVES))
        self.add("age_shift", "Shift every age by (years)", Number("15"))
        self.add("standard", "Standardise for age", Choice(_STANDARDS))
        self._leave_out = self.add("unmatched", "", Tick("Leave out unmatched patients"))
        more = self.add_section()
        self.add("times", "Report at (years)", NumberList("1, 3, 5, 10"), more)
        self.add("survived", "Also for those alive after (years)", Number("None"), more)
        self.add("period", "Period approach: calendar years", YearSpan("Such as 2018-2020"), more)
        self.add("intervals_per_year", "Intervals in each year", Number("12 with a period", whole=True), more)
        self.add("years_lost_to", "Life-years lost up to (years)", Number("The last time reported"), more)
        self.add("closing_date", "Closing date, for Hakulinen", Date("The latest contact"), more)
        self.add_patient_options()
        self._leave_out.changed.connect(self._arrange)
        for field in (self._tables, self._show, self._curve):
            # Before the panel hears of the change, so that it reads the fields that are now on show.
            field.changed.disconnect(self.changed)
            field.changed.connect(self._arrange)
            field.changed.connect(self.changed)
        self._tables.chosen_by_hand.connect(self._forget_answers)
        self._show.box.activated.connect(self._view_chosen)
        self._arrange()

    def show_library(self, entries: Sequence[LifeTableEntry]) -> None:
        self._entries = entries
        self._tables.show_library(entries)
        self._arrange()

    def use(self, name: str) -> None:
        self._forget_answers()
        self._tables.set_value(name)

    def refresh(self) -> None:
        super().refresh()
        self._arrange()

    def show_request(self, request: Request | None) -> None:
        super().show_request(request)
        self._arrange()
        self.changed.emit()

    def table(self) -> dict[str, Any]:
        table = super().table()
        if "life_table" not in table:
            raise Refusal(
                "Choose the life table of the country that the patients live in.", "If it is not listed, import it."
            )
        if table["show"] == "patient" and "patient_row" not in table:
            raise Refusal("Type the patient's row, as Excel numbers it.")
        return table | {"unmatched": "leave_out" if table.get("unmatched") else None}

    def _forget_answers(self) -> None:
        """Agreeing to leave patients out, or naming a country, was about the table chosen then."""
        self._leave_out.set_value(False)
        self._country.set_value(None)
        self._strata.set_value({})

    def _view_chosen(self) -> None:
        self.fields["patient_row"].set_value(None)
        self._arrange()

    def _arrange(self) -> None:
        names, view, cohort = self._tables.names(), self._show.value(), self.cohort
        tables = [entry.table for entry in self._entries if entry.table is not None and entry.name in names]
        countries = [country for table in tables for country in table.countries]
        has_column = cohort is not None and cohort.country is not None
        offered = countries if len(countries) > 1 and not has_column else []
        chosen = self._country.value()
        self._country.set_options(
            [(None, "Choose…"), *((c, c) for c in dict.fromkeys(filter(None, [*offered, chosen])))]
        )
        self._strata.show_strata([name for table in tables for one in table.series for name in one.strata])
        shown = {
            "country": bool(offered or chosen),
            "match_on": self._strata.has_strata,
            "unmatched": self._leave_out.value(),
            "patient_row": view == "patient",
            "expected": view in ("expected", "methods"),
            "standard": view == "relative" or self.fields["standard"].value() is not None,
            "closing_date": view == "methods" or self._curve.value() == "hakulinen",
        }
        self.show_field("age_shift", view == "methods")
        for key, is_shown in shown.items():
            # What a saved request holds stays in sight, since a hidden field would be dropped from it.
            self.show_field(key, is_shown or (isinstance(field := self.fields[key], Text) and bool(field.edit.text())))
