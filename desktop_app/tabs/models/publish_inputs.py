"""The part of publishing that words each input for clinicians."""

from collections.abc import Iterator
from functools import partial
from html import escape

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QWidget

from desktop_app.widgets.fields import Choice
from desktop_app.widgets.keyboard import in_tab_order
from desktop_app.widgets.messages import literal, plain_label
from desktop_app.widgets.turns import Step, Turns
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.inputs import ChoiceInput, Input, NumberInput
from engine.results.phrases import counted, years

MONTHS_OFFERED = (1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 60)
CHOICES_PER_LINE = 3


def line_edit(name: str, text: str, placeholder: str = "") -> QLineEdit:
    edit = QLineEdit(text, placeholderText=placeholder)
    edit.setAccessibleName(name)
    edit.setCursorPosition(0)
    return edit


class InputRow:
    def __init__(self, item: Input, start: str, landmark: float) -> None:
        self._item = item
        self.label = line_edit(f"Label for {item.name}", item.label)
        self._unit = line_edit(f"Unit for {item.name}", "", "No unit")
        self._choices: list[QLineEdit] = []
        self.values = QWidget()
        self._grid = grid = QGridLayout(self.values)
        grid.setContentsMargins(0, 0, 0, 0)
        if isinstance(item, NumberInput):
            self._unit.setText(item.unit)
            grid.addWidget(self._unit, 0, 0)
            accepts = plain_label(f"Accepts {item.minimum:g} to {item.maximum:g}", "hint")
            accepts.setWordWrap(False)  # a grid of wrapping labels is slow to lay out
            grid.addWidget(accepts, 0, 1)
        times = {months / 12: f"Within {counted(months, 'month')}" for months in MONTHS_OFFERED}
        times = {time: f"Within {years(time)}" for time in (landmark, item.known_at)} | times | {0.0: f"At {start}"}
        self.known = Choice([(None, "Choose…"), *sorted(times.items())])
        self.known.set_name(f"When {item.name} is known")
        if item.role or item.known_at:
            self.known.set_value(item.known_at)

    def add_choice(self, value: str, label: str) -> None:
        edit = line_edit(f"Label for {self._item.name} {value}", label, value)
        edit.setToolTip(f"<p style='white-space:pre'>In the data: {escape(value)}</p>")
        self._grid.addWidget(edit, *divmod(len(self._choices), CHOICES_PER_LINE))
        in_tab_order([self._choices[-1] if self._choices else self.label, edit])
        self._choices.append(edit)

    def edited(self) -> Input:
        item, label = self._item, self.label.text().strip()
        if self.known.value() is None:
            raise Refusal(f'Say when "{label or item.name}" becomes known.')
        if isinstance(item, ChoiceInput):
            choices = (
                replace(old, label=new.text().strip()) for old, new in zip(item.choices, self._choices, strict=True)
            )
            return replace(item, label=label, known_at=self.known.value(), choices=tuple(choices))
        return replace(item, label=label, known_at=self.known.value(), unit=self._unit.text().strip())


class InputTable(QWidget):
    def __init__(self, calculator: Calculator) -> None:
        super().__init__()
        start = calculator.wording.start
        self._calculator = calculator
        self._rows: list[InputRow] = []
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        rest = QPushButton(literal(f"The rest are known at {start}"), autoDefault=False)
        rest.clicked.connect(self._rest_known_at_start)
        advice = "An input that is known only later, such as a treatment, needs a model fitted from a landmark."
        grid.addWidget(plain_label(advice, "hint"), 0, 0, 1, 2)
        grid.addWidget(rest, 0, 2)
        for column, (title, stretch) in enumerate({"Label": 2, "Unit, or the choices' labels": 4, "Known": 2}.items()):
            grid.addWidget(plain_label(title, "heading"), 1, column)
            grid.setColumnStretch(column, stretch)
        self._turns = Turns(self, 10)
        self._turns.start(self._steps())

    def edited(self) -> tuple[Input, ...]:
        self._turns.finish()
        return tuple(row.edited() for row in self._rows)

    def _steps(self) -> Iterator[Step]:
        """A step for each choice too, since the strata may be hundreds of hospitals."""
        for item in self._calculator.inputs:
            yield partial(self._add_row, item)
            for choice in item.choices if isinstance(item, ChoiceInput) else ():
                yield partial(self._add_choice, choice.value, choice.label)

    def _add_choice(self, value: str, label: str) -> None:
        self._rows[-1].add_choice(value, label)

    def _add_row(self, item: Input) -> None:
        row = InputRow(item, self._calculator.wording.start, self._calculator.model.span[0])
        for column, widget in enumerate((row.label, row.values, row.known)):
            self._grid.addWidget(widget, len(self._rows) + 2, column, Qt.AlignmentFlag.AlignTop)
        above = [earlier.known.box for earlier in self._rows[-1:]]
        in_tab_order([*above, row.label, *row.values.findChildren(QLineEdit), row.known.box])
        self._rows.append(row)

    def _rest_known_at_start(self) -> None:
        self._turns.finish()
        for row in self._rows:
            if row.known.value() is None:
                row.known.set_value(0.0)
