"""A column's values, each with its count and a choice of what it means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from desktop_app.widgets.fields import Choice
from desktop_app.widgets.messages import plain_label


@dataclass(frozen=True, slots=True)
class ValueLine:
    value: str
    shown: str
    count: int
    meaning: str | None


class ValueMeanings(QWidget):
    chosen = Signal(str, object)  # the value and its meaning

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(self.fontMetrics().height(), 0, 0, 4)
        self._grid.setColumnStretch(0, 1)
        self._shown: list[tuple[str, int]] = []
        self.choices: list[Choice] = []

    def show_lines(self, lines: Sequence[ValueLine], options: Sequence[tuple[str | None, str]]) -> None:
        """The controls are kept while the values stay the same, and with them the keyboard's place."""
        if (shown := [(line.value, line.count) for line in lines]) != self._shown:
            self._shown = shown
            self._rebuild(lines)
        for line, choice in zip(lines, self.choices, strict=True):
            with QSignalBlocker(choice):
                choice.set_options(options)
                choice.set_value(line.meaning)

    def _rebuild(self, lines: Sequence[ValueLine]) -> None:
        while (item := self._grid.takeAt(0)) is not None:
            if (old := item.widget()) is not None:
                old.hide()
                old.deleteLater()
        self.choices = [Choice() for _ in lines]
        for row, (line, choice) in enumerate(zip(lines, self.choices, strict=True)):
            text = f"“{line.shown[:60]}”" if line.shown == line.value else line.shown
            label = plain_label(f"{text} ({line.count:,})" if line.count else text, "hint")
            label.setMinimumWidth(1)
            choice.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            choice.set_name(f"Meaning of {line.shown}")
            choice.changed.connect(partial(self._changed, line.value, choice))
            self._grid.addWidget(label, row, 0)
            self._grid.addWidget(choice, row, 1)

    def _changed(self, value: str, choice: Choice) -> None:
        self.chosen.emit(value, choice.value())
