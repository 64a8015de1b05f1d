"""The form of the Recalibrate page."""

import datetime as dt
import re
from typing import Any

from PySide6.QtWidgets import QHBoxLayout

from desktop_app.tabs.validation.check_form import CheckForm
from desktop_app.tabs.validation.model_fields import ModelChoice
from desktop_app.widgets.fields import Date, FormField, Number, NumberList, Tick
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.session import Session
from engine.errors import Refusal


class _DateOrYear(Date):
    def parse(self, text: str) -> Any:
        return int(text) if re.fullmatch(r"[0-9]{4}", text) else super().parse(text)


class PeriodField(FormField):
    """From and to, each a year or a date. Both empty is the default."""

    def __init__(self, placeholder: str = "Year or date") -> None:
        super().__init__()
        self._ends = (_DateOrYear(placeholder), _DateOrYear(placeholder))
        row = QHBoxLayout()
        for widget in (self._ends[0], plain_label("to"), self._ends[1]):
            row.addWidget(widget)
        self.column_layout.addLayout(row)
        for end in self._ends:
            end.changed.connect(self.changed)

    def set_name(self, name: str) -> None:
        self.setAccessibleName(name)
        for end, which in zip(self._ends, ("from", "to"), strict=True):
            end.set_name(f"{name}, {which}")

    def value(self) -> list[dt.date | int] | None:
        ends = [end.value() for end in self._ends]
        if ends.count(None) == 1:
            raise Refusal(f"{self.accessibleName()}: give both ends, or neither.")
        return None if None in ends else ends

    def set_value(self, value: Any) -> None:
        for end, each in zip(self._ends, value or (None, None), strict=True):
            end.set_value(each)


class UpdatingField(FormField):
    """False, true, or the first and last year."""

    def __init__(self) -> None:
        super().__init__()
        self._wanted, self._years = Tick("Show updating year by year"), PeriodField("Automatic")
        self._years.set_name("Years of updating")
        self._years.hide()
        for field in (self._wanted, self._years):
            self.column_layout.addWidget(field)
            field.changed.connect(self.changed)
        self._wanted.box.toggled.connect(self._years.setVisible)

    def value(self) -> Any:
        return self._wanted.value() and (self._years.value() or True)

    def set_value(self, value: Any) -> None:
        self._wanted.set_value(value)
        self._years.set_value(None if isinstance(value, bool) else value)


class RecalibrateForm(CheckForm):
    kinds = ("recalibrate",)
    noun = "Recalibration"
    purpose = "Bring a model up to date with your own recent patients, keeping what it knows about each risk factor."
    action = "Recalibrate"

    def __init__(self, session: Session) -> None:
        super().__init__(session, ModelChoice(session, to_recalibrate=True))
        hint = "If empty: the last two years for a model of this cohort, and otherwise all."
        self.add("window", "Use the follow-up in", PeriodField(), hint=hint)
        hint = "If empty: the year after that, or else the newest patients."
        self.add("target", "Judge on patients who started in", PeriodField(), hint=hint)
        self.add_outcome()
        self.add("updating", "", UpdatingField())
        self.add_matching()
        section = self.add_section()
        self.add("times", "At (years from the start)", NumberList("Each year"), section)
        self.add("groups", "Groups of risk for calibration", Number("10", whole=True), section)
        self.add_patient_options()
