"""How a spreadsheet's rows are to be scored."""

import datetime as dt

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from desktop_app.widgets.fields import Choice, FormField, Text
from desktop_app.widgets.input_matcher import EVERYONE, InputMatcher
from desktop_app.widgets.messages import plain_label
from engine.analyses.clinic_list import ListRequest
from engine.columns import Dates, Numbers
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.life_table import LifeTable
from engine.prediction.outlook import clock
from engine.prediction.typed_values import typed_number
from engine.sheets.sheet import Sheet

_UNITS = [(None, "Choose…"), ("years", "Years"), ("months", "Months"), ("days", "Days")]


class ClinicListForm(QWidget):
    changed = Signal()

    def __init__(self, calculator: Calculator) -> None:
        super().__init__()
        self._calculator, self._dates = calculator, set[str]()
        self._column, self._captions = QVBoxLayout(self), dict[FormField, QWidget]()
        self._column.setContentsMargins(0, 0, 6, 0)
        self._column.setSpacing(3)
        first, start = calculator.model.span[0], calculator.wording.start
        times = clock.yearly_times(calculator.model, first)
        self._label, self._survived, self._unit, self._years = Choice(), Choice(), Choice(_UNITS), Text()
        self._at, self._matcher = (
            Choice((time, clock.after(time, calculator.wording)) for time in times),
            InputMatcher(),
        )
        self._at.set_value(clock.headline_time(calculator, first, times))
        self._add("Patient label", self._label)
        self._add(f"Time since {start}", self._survived)
        self._add("That column counts", self._unit)
        self._add(f"Years since {start}, for everyone", self._years)
        self._add("Outlook at", self._at)
        self._add("Columns", self._matcher)
        self._column.addStretch()
        self._survived.changed.connect(self._show_what_applies)
        self._show_what_applies()

    def set_sheet(self, sheet: Sheet) -> None:
        self._dates = {name for name, column in sheet.columns.items() if isinstance(column, Dates)}
        times = [
            (name, f"From the dates in {name}, until today" if name in self._dates else f"In the column {name}")
            for name, column in sheet.columns.items()
            if isinstance(column, Dates | Numbers)
        ]
        with QSignalBlocker(self):
            self._label.set_options([(None, "The row number"), *((name, name) for name in sheet.columns)])
            self._survived.set_options([(None, "Choose…"), (EVERYONE, "The same for everyone"), *times])
            self._matcher.set_subject(self._calculator, sheet.columns)
        self._show_what_applies()

    def request(self, population: LifeTable | None) -> ListRequest:
        survived, unit, start = self._survived.value(), None, self._calculator.wording.start
        if not clock.asks_survived(self._calculator):
            survived = self._calculator.model.span[0]
        elif survived == EVERYONE and self._years.value() is not None:
            survived = clock.checked_survived(self._calculator, typed_number(self._years.value()))
        elif not isinstance(survived, str):
            raise Refusal(f"How long is it since each patient's {start}?", f'Answer under "Time since {start}".')
        elif survived not in self._dates and (unit := self._unit.value()) is None:
            raise Refusal(f'Does "{survived}" count years, months or days?', 'Answer under "That column counts".')
        return ListRequest(
            at=self._at.value(),
            survived=survived,
            unit=unit,
            inputs=self._matcher.matches(),
            label=self._label.value(),
            today=dt.date.today(),
            population=population,
        )

    def _add(self, name: str, field: FormField) -> None:
        self._captions[field] = plain_label(name, "heading")
        field.set_name(name)
        field.changed.connect(self.changed)
        self._column.addWidget(self._captions[field])
        self._column.addWidget(field)

    def _show_what_applies(self) -> None:
        chosen = self._survived.value()
        applies = {
            self._survived: clock.asks_survived(self._calculator),
            self._unit: isinstance(chosen, str) and chosen not in self._dates,
            self._years: chosen == EVERYONE,
        }
        for field, shown in applies.items():
            field.setVisible(shown)
            self._captions[field].setVisible(shown)
