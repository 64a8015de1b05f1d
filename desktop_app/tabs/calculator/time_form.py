"""The time already survived, as years and months or as dates."""

import datetime as dt

from PySide6.QtWidgets import QLineEdit, QWidget

from desktop_app.tabs.calculator.input_form import Rows
from desktop_app.tabs.calculator.parts import mark_wrong, row_of
from desktop_app.widgets.messages import plain_label
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.outlook import clock
from engine.prediction.typed_values import typed_date, typed_number, years_by_anniversary


class TimeForm(Rows):
    """Typing in one way of giving it empties the other, so that the two can never disagree."""

    def __init__(self, calculator: Calculator) -> None:
        super().__init__()
        self._calculator, start = calculator, calculator.wording.start
        self.label = f"Time since {start}"
        first, last = calculator.model.span
        reach = f"From {clock.duration(first) if first else '0 (at ' + start + ')'} to under {clock.duration(last)}."
        self._years = self._edit(f"Years since {start}", reach)
        self._months = self._edit(f"Months since {start}", "Added to the years. Either may be left empty.")
        self._date = self._edit(f"Date of {start}", "Such as 2024-03-27, 27.3.2024 or 27 Mar 2024.", "YYYY-MM-DD")
        self._until = self._edit("Counted up to", "The date of the consultation, if it is not today.", "today")
        self._until_label: QWidget | None = None
        if clock.counts_whole_years(calculator):
            self.label = f"Whole years since {start}"
            self._years.setPlaceholderText("0 if just operated on")
            self.add_row(self.label, self._years)
        elif clock.asks_survived(calculator):
            parts = (self._years, plain_label("years", "hint"), self._months, plain_label("months", "hint"))
            self.add_row(self.label, row_of(QWidget(), *parts))
            self.add_row(f"or date of {start}", self._date)
            self._until_label = self.add_row("counted up to", self._until)
            self._date_changed()
        for edit in (self._years, self._months):
            edit.textEdited.connect(lambda: self._date.setText(""))
            self._date.textEdited.connect(lambda _text, edit=edit: edit.setText(""))
        self._date.textChanged.connect(self._date_changed)

    def set_years(self, years: float) -> None:
        for edit, text in ((self._date, ""), (self._months, ""), (self._years, f"{years:g}")):
            edit.setText(text)

    def review(self) -> tuple[float | None, dt.date | None]:
        """The time survived (None while it is empty), and the date that it came from."""
        if not clock.asks_survived(self._calculator):
            return self._calculator.model.span[0], None
        wrong = False
        try:
            survived, date = self._read()
            return None if survived is None else clock.checked_survived(self._calculator, survived), date
        except Refusal:
            wrong = True
            raise
        finally:
            for edit in (self._years, self._months, self._date, self._until):
                mark_wrong(edit, wrong and bool(edit.text()))

    def _read(self) -> tuple[float | None, dt.date | None]:
        years, months, date, until = (e.text().strip() for e in (self._years, self._months, self._date, self._until))
        if date:
            start, end = typed_date(date), typed_date(until) if until else dt.date.today()
            if start > end:
                raise Refusal(f"The {self._date.accessibleName().lower()} is later than {until or 'today'}.")
            return years_by_anniversary(start, end), start
        if not years and not months:
            return None, None
        parts = typed_number(years or "0"), typed_number(months or "0") / 12
        return min(parts) if min(parts) < 0 else sum(parts), None

    def _date_changed(self) -> None:
        if not self._date.text():
            self._until.setText("")
        if self._until_label is not None:
            for widget in (self._until_label, self._until):
                widget.setVisible(bool(self._date.text()))

    def _edit(self, name: str, help_text: str, placeholder: str = "") -> QLineEdit:
        edit = QLineEdit(placeholderText=placeholder)
        edit.setMinimumWidth(self.fontMetrics().height())  # so that a narrow form still shows the units whole
        edit.setAccessibleName(name)
        edit.setAccessibleDescription(help_text)
        edit.textChanged.connect(self.changed)
        return edit
