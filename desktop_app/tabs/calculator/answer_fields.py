"""The controls that take one answer each. All start empty."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QVBoxLayout, QWidget

from desktop_app.tabs.calculator.parts import mark_wrong, row_of
from desktop_app.widgets.drop_down import DropDown
from desktop_app.widgets.messages import literal, plain_label
from engine.prediction.input_checks import range_text
from engine.prediction.inputs import ChoiceInput, Input, NumberInput


class AnswerField(QWidget):
    """While it is withheld it shows the reason and gives no answer; its answer comes back when it is offered again."""

    changed = Signal()

    def __init__(self, items: Sequence[Input]) -> None:
        super().__init__()
        self.items = items
        self._kept: dict[str, str] | None = None

    def answers(self) -> dict[str, str]:
        """Those kept while it is withheld too."""
        return self._shown() if self._kept is None else self._kept

    def set_answers(self, answers: dict[str, str]) -> None:
        mine = {item.name: answers.get(item.name, "") for item in self.items}
        if self._kept is None:
            self._show(mine, "")
        else:
            self._kept = mine

    def withhold(self, reason: str | None) -> None:
        answers = self.answers()
        if reason is not None or self._kept is not None:
            self._kept = None if reason is None else answers
            with QSignalBlocker(self):
                self._show(answers if reason is None else {}, reason or "")
            self.setEnabled(reason is None)
            self.setToolTip(reason or "")

    def mark(self, *, wrong: bool) -> None:
        """Only typing can be wrong."""

    def _describe(self, control: QWidget, name: str, help_text: str) -> None:
        control.setAccessibleName(name)
        control.setAccessibleDescription(help_text)
        if self.focusProxy() is None:
            self.setFocusProxy(control)

    def _shown(self) -> dict[str, str]:
        raise NotImplementedError

    def _show(self, answers: dict[str, str], reason: str) -> None:
        raise NotImplementedError


class NumberField(AnswerField):
    def __init__(self, item: NumberInput, suffix: str) -> None:
        super().__init__([item])
        self._name, self._range = item.name, f"{item.minimum:g} to {item.maximum:g}"
        self.edit = QLineEdit(placeholderText=self._range)
        self._describe(self.edit, item.label + suffix, f"From {range_text(item)}. {item.help}".strip())
        row_of(self, self.edit, *([plain_label(item.unit, "hint")] if item.unit else []))
        self.edit.textChanged.connect(self.changed)

    def mark(self, *, wrong: bool) -> None:
        mark_wrong(self.edit, wrong)

    def _shown(self) -> dict[str, str]:
        return {self._name: self.edit.text()}

    def _show(self, answers: dict[str, str], reason: str) -> None:
        self.edit.setText(answers.get(self._name, ""))
        self.edit.setPlaceholderText(reason or self._range)


class ChoiceField(AnswerField):
    def __init__(self, item: ChoiceInput, suffix: str) -> None:
        super().__init__([item])
        self._name, self._values = item.name, ["", *(choice.value for choice in item.choices)]
        self._nothing = "Leave empty" if item.block else ""
        self.box = DropDown(first_is_blank=True)
        self.box.addItems([self._nothing, *(choice.label for choice in item.choices)])
        self._describe(self.box, item.label + suffix, item.help)
        row_of(self, self.box)
        self.box.currentIndexChanged.connect(self.changed)

    def _shown(self) -> dict[str, str]:
        return {self._name: self._values[self.box.currentIndex()]}

    def _show(self, answers: dict[str, str], reason: str) -> None:
        self.box.setCurrentIndex(self._values.index(answers.get(self._name, "")))
        self.box.setItemText(0, reason or self._nothing)


class TickBoxes(AnswerField):
    """With nothing ticked there is no answer yet: having none of them has a box of its own."""

    def __init__(self, items: Sequence[ChoiceInput], suffix: str) -> None:
        super().__init__(items)
        self._boxes = [(item, QCheckBox(literal(item.label))) for item in items]
        self._none = QCheckBox("None of these")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(1)
        self._describe(self._none, f"{items[0].heading}: none of these{suffix}", "Tick this, or all that apply.")
        column.addWidget(self._none)
        for item, box in self._boxes:
            self._describe(box, item.label + suffix, item.help)
            column.addWidget(box)
            box.clicked.connect(self._one_clicked)
        self._none.clicked.connect(self._none_clicked)

    def _one_clicked(self) -> None:
        self._none.setChecked(False)
        self.changed.emit()

    def _none_clicked(self) -> None:
        for _, box in self._boxes:
            box.setChecked(False)
        self.changed.emit()

    def _shown(self) -> dict[str, str]:
        answered = self._none.isChecked() or any(box.isChecked() for _, box in self._boxes)
        return {item.name: item.choices[box.isChecked()].value if answered else "" for item, box in self._boxes}

    def _show(self, answers: dict[str, str], reason: str) -> None:
        for item, box in self._boxes:
            box.setChecked(answers.get(item.name) == item.choices[1].value)
        self._none.setChecked(all(answers.get(item.name) == item.choices[0].value for item, _ in self._boxes))
