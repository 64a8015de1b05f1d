"""Everything that is asked about one patient. A new patient gets a new form, so nothing can be left over."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QLineEdit, QPushButton, QVBoxLayout, QWidget

from desktop_app.tabs.calculator.input_form import InputForm, Rows
from desktop_app.tabs.calculator.time_form import TimeForm
from desktop_app.widgets.drop_down import DropDown
from desktop_app.widgets.messages import literal, plain_label
from engine.errors import Refusal
from engine.prediction.calculator import Calculator, Comparison
from engine.prediction.input_checks import Fault, InputProblem
from engine.prediction.inputs import ChoiceInput
from engine.prediction.outlook.answers import full_label, treatment_inputs
from engine.prediction.outlook.sentences import CHOICE_NAMES
from engine.prediction.outlook.snapshot import Consultation, Horizon


class Incomplete(Exception):
    def __init__(self, missing: list[str]) -> None:
        super().__init__()
        self.missing = missing


class PatientForm(QWidget):
    changed = Signal()
    time_wanted = Signal(object)  # a Horizon for the headline

    def __init__(self, calculator: Calculator) -> None:
        super().__init__()
        self._calculator = calculator
        self._time = TimeForm(calculator)
        self._first = InputForm(calculator, calculator.inputs)
        self.building = self._first.turns
        self._second = InputForm(calculator, treatment_inputs(calculator), CHOICE_NAMES[1])
        self._compare = QCheckBox("Compare with a second choice of treatment")
        self._comparisons = [(each, QPushButton(literal(each.label))) for each in calculator.comparisons]
        self._label = QLineEdit(placeholderText="optional, never stored", maxLength=200)
        self._label.setAccessibleName("Patient label")
        self._answers: dict[str, str] = {}
        choices, last = Rows(), Rows()
        choices.add_across(self._compare)
        for comparison, button in self._comparisons:
            button.setToolTip(comparison.help)
            button.setAccessibleDescription(comparison.help)
            button.clicked.connect(partial(self._set_up, comparison))
            choices.add_row("Or compare", button)
        last.add_heading("For the printed page")
        last.add_row("Patient label", self._label)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 6, 0)
        column.setSpacing(4)
        not_for = f"\nNot for: {calculator.not_for}" if calculator.not_for else ""
        column.addWidget(plain_label(f"For: {calculator.for_whom}{not_for}", "hint"))
        for part in (self._time, self._first, choices, self._second, last):
            column.addWidget(part)
            part.changed.connect(self.changed)
        column.addStretch()
        choices.setHidden(not calculator.treatments)
        self._second.hide()
        self._compare.toggled.connect(self._compare_toggled)

    @property
    def label(self) -> str:
        return self._label.text().strip()

    def controls(self) -> list[QWidget]:
        """What takes the keyboard, from the top down."""
        return [
            child for child in self.findChildren(QWidget) if isinstance(child, QLineEdit | DropDown | QAbstractButton)
        ]

    def consultation(self, horizon: Horizon | None) -> Consultation:
        """Raises a Refusal for what is wrong or, when nothing is, Incomplete."""
        survived, date, refusal = None, None, None
        try:
            survived, date = self._time.review()
        except Refusal as error:
            refusal = error
        self._answers, problems = self._first.review(survived or 0.0, {})
        second, second_problems = None, list[InputProblem]()
        if self._compare.isChecked():
            second, second_problems = self._second.review(survived or 0.0, self._answers)
        for comparison, button in self._comparisons:
            button.setEnabled(all(self._first.offers(name) for name in comparison.first))
        if refusal is not None:
            raise refusal
        missing = [self._time.label] if survived is None else []
        for whose, found in (("", problems), (f"{CHOICE_NAMES[1]}: ", second_problems)):
            for problem in found:
                if problem.fault is not Fault.MISSING:
                    raise Refusal(whose + problem.reason)
                item = problem.input
                ticked = isinstance(item, ChoiceInput) and item.tick_box
                missing.append(whose + (item.heading if ticked else full_label(self._calculator, item)))
        if missing or survived is None:
            raise Incomplete(list(dict.fromkeys(missing)))
        at, ahead = horizon or (None, None)
        return Consultation(
            answers=self._answers, survived=survived, start_date=date, at=at, ahead=ahead, second_choice=second
        )

    def _compare_toggled(self, compared: bool) -> None:
        with QSignalBlocker(self._second):
            self._second.set_answers(self._answers)
        self._second.setVisible(compared)
        self.changed.emit()

    def _set_up(self, comparison: Comparison) -> None:
        with QSignalBlocker(self):
            self._time.set_years(comparison.survived)
            self._first.set_answers(comparison.first)
            self._compare.setChecked(True)
            self._second.set_answers({**self._answers, **comparison.second})
        self.time_wanted.emit(Horizon(comparison.at))
