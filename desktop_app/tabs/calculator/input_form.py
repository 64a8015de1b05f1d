"""A calculator's inputs as rows of a form."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from desktop_app.tabs.calculator.answer_fields import AnswerField, ChoiceField, NumberField, TickBoxes
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.turns import Step, Turns
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import Fault, InputProblem, known_at
from engine.prediction.inputs import ChoiceInput, Input, NumberInput
from engine.prediction.outlook import clock
from engine.prediction.outlook.answers import Answers, check_answers, full_label
from engine.results.phrases import capitalised

_ROWS_AT_ONCE = 32  # more than any usual calculator has


class Rows(QWidget):
    """Labels and fields in two equal columns, so that forms under one another line up."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)

    def add_row(self, text: str, field: QWidget) -> QWidget:
        """Returns the label."""
        label, row = plain_label(text), self._grid.rowCount()
        for column, widget in enumerate((label, field)):
            self._grid.addWidget(_yielding(widget), row, column)
        return label

    def add_across(self, widget: QWidget) -> None:
        self._grid.addWidget(_yielding(widget), self._grid.rowCount(), 0, 1, 2)

    def add_heading(self, text: str) -> None:
        heading = plain_label(text, "heading")
        heading.setContentsMargins(0, self.fontMetrics().height() // 3, 0, 0)
        self.add_across(heading)


class InputForm(Rows):
    def __init__(self, calculator: Calculator, items: Sequence[Input], choice: str = "") -> None:
        """`choice` names a second set of the same inputs."""
        super().__init__()
        self._calculator = calculator
        self._fields: list[AnswerField] = []
        self._labels: dict[AnswerField, QWidget] = {}
        self._suffix = f", {choice}" if choice else ""
        sections = groupby(items, lambda item: choice or _heading(item))
        self.turns = Turns(self, _ROWS_AT_ONCE)
        self.turns.start(step for heading, section in sections for step in self._section(heading, list(section)))

    def set_answers(self, answers: dict[str, str]) -> None:
        self.turns.finish()
        for field in self._fields:
            field.set_answers({**field.answers(), **answers})

    def offers(self, name: str) -> bool:
        return any(field.isEnabled() for field in self._fields if field.items[0].name == name)

    def review(self, survived: float, others: Answers) -> tuple[dict[str, str], list[InputProblem]]:
        """Offer only the inputs that apply, and return their answers with what is wrong or missing."""
        self.turns.finish()
        typed = {name: text for field in self._fields for name, text in field.answers().items()}
        checked = check_answers(self._calculator, [{**others, **typed}], survived)
        asked = {name: bool(checked.asked[name][0]) for name in typed}
        problems = [problem for problem in checked.problems if asked.get(problem.input.name)]
        wrong = {problem.input.name for problem in problems if problem.fault is not Fault.MISSING}
        for field in self._fields:
            item = field.items[0]
            field.withhold(None if asked[item.name] else self._why_not(item, survived))
            field.mark(wrong=item.name in wrong)
            if field in self._labels:
                self._labels[field].setEnabled(asked[item.name])
        return {name: text if asked[name] else "" for name, text in typed.items()}, problems

    def _why_not(self, item: Input, survived: float) -> str:
        known = known_at(self._calculator, item)
        return f"from {clock.after(known, self._calculator.wording)}" if survived < known else item.unasked

    def _section(self, heading: str, items: list[Input]) -> Iterator[Step]:
        if heading:
            yield partial(self.add_heading, heading)
        if items[0].block and (shared := _shared_help(items)):
            yield partial(self.add_across, plain_label(shared, "hint"))
        boxes = [item for item in items if isinstance(item, ChoiceInput) and item.tick_box]
        for item in items:
            if item not in boxes:
                yield partial(self._add_input, item)
            elif item is boxes[0]:
                yield partial(self._add_boxes, boxes)

    def _add_input(self, item: Input) -> None:
        field = NumberField(item, self._suffix) if isinstance(item, NumberInput) else ChoiceField(item, self._suffix)
        self._labels[field] = self.add_row(full_label(self._calculator, item), field)
        self._take_in(field)

    def _add_boxes(self, boxes: Sequence[ChoiceInput]) -> None:
        self.add_across(field := TickBoxes(boxes, self._suffix))
        self._take_in(field)

    def _take_in(self, field: AnswerField) -> None:
        self._fields.append(field)
        field.changed.connect(self.changed)


def _yielding(widget: QWidget) -> QWidget:
    """It takes its column's width, however long its text."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)
    return widget


def _shared_help(items: Sequence[Input]) -> str:
    """What is said of every one of them, such as that they describe who was treated."""
    return " ".join(part for part in re.split(r"(?<=\.) ", items[0].help) if all(part in item.help for item in items))


def _heading(item: Input) -> str:
    return f"{capitalised(item.heading or item.block)} (optional: all or none)" if item.block else item.heading
