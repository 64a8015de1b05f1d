"""The form for survival and cumulative incidence curves."""

from typing import Any

from PySide6.QtWidgets import QHBoxLayout

from desktop_app.widgets.cohort_fields import CauseChoice, ColumnChoice
from desktop_app.widgets.fields import FormField, Number, NumberList, Tick
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.errors import Refusal

AXIS_PARTS = {"min": "From", "max": "To", "step": "Step"}


class AxisField(FormField):
    """An axis's ends and step, side by side. With `percent`, 50 is typed for a stored 0.5."""

    def __init__(self, *, percent: bool = False) -> None:
        super().__init__()
        self._percent = percent
        self._scale = 100 if percent else 1
        self._parts = {key: Number(label) for key, label in AXIS_PARTS.items()}
        row = QHBoxLayout()
        self.column_layout.addLayout(row)
        for part in self._parts.values():
            row.addWidget(part)
            part.changed.connect(self.changed)

    def set_name(self, name: str) -> None:
        self.setAccessibleName(name)
        for key, part in self._parts.items():
            part.set_name(f"{name}: {AXIS_PARTS[key].lower()}")

    def value(self) -> dict[str, float]:
        typed = {key: part.value() for key, part in self._parts.items() if part.value() is not None}
        if self._percent and not all(0 <= number <= 100 for number in typed.values()):
            raise Refusal(f"{self.accessibleName()} takes percentages from 0 to 100.")
        return {key: round(number / self._scale, 12) for key, number in typed.items()}

    def set_value(self, value: Any) -> None:
        for key, part in self._parts.items():
            number = (value or {}).get(key)
            part.set_value(None if number is None else number * self._scale)


class CurvesForm(RequestForm):
    kinds = ("curves",)
    noun = "Curves"
    purpose = "See how patients fared over time: Kaplan-Meier curves and the risk of each outcome, overall or by group."
    live = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.add("group", "Compare groups of", ColumnChoice("No groups"))
        self.add("times", "Give figures at (years)", NumberList("1, 3, 5, 10"))
        hint = "Gives conditional figures. Times still count from the start."
        self.add("survived", "Among those who reached (years)", Number("0"), hint=hint)
        more = self.add_section()
        self.add("rmst_to", "Restricted mean up to (years)", Number("The last time all groups reach"), more)
        self.add("cause", "The survival curve counts", CauseChoice(), more)
        self.add("strata", "Stratify the tests by", ColumnChoice(), more)
        look = self.add_section("Axes and marks")
        self.add("time_axis", "Time axis (years)", AxisField(), look)
        self.add("survival_axis", "Survival axis (%)", AxisField(percent=True), look)
        self.add("incidence_axis", "Incidence axis (%)", AxisField(percent=True), look)
        self.add("bands", "", Tick("Confidence bands", ticked=True), look)
        self.add("censor_marks", "", Tick("Censor marks", ticked=True), look)
        self.add_patient_options()
