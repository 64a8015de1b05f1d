"""The controls of a form. Each holds one value as the study file writes it; None leaves the key out."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from desktop_app.widgets.drop_down import DropDown
from engine.columns import number_text
from engine.errors import Refusal
from engine.prediction.typed_values import typed_date, typed_number

if TYPE_CHECKING:  # the calculator uses these controls too, and opens without the readers
    from engine.cohort.cohort import Cohort


class FormField(QWidget):
    changed = Signal()

    def __init__(self, control: QWidget | None = None) -> None:
        super().__init__()
        self.column_layout = QVBoxLayout(self)
        self.column_layout.setContentsMargins(0, 0, 0, 0)
        if control is not None:
            self.column_layout.addWidget(control)
            self.setFocusProxy(control)

    def value(self) -> Any:
        """May raise a Refusal that says what is wrong with what was typed."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def offer(self, cohort: "Cohort | None") -> None:
        """Fit the choices to the form's cohort, keeping what is chosen."""

    def set_name(self, name: str) -> None:
        (self.focusProxy() or self).setAccessibleName(name)
        self.setAccessibleName(name)


class Choice(FormField):
    """One of some (value, label) options."""

    def __init__(self, options: Iterable[tuple[Any, str]] = ()) -> None:
        self.box = DropDown()
        super().__init__(self.box)
        self._options: list[tuple[Any, str]] = []
        self.set_options(options)
        self.box.currentIndexChanged.connect(self.changed)

    def set_options(self, options: Iterable[tuple[Any, str]]) -> None:
        """What was chosen stays chosen if it is still offered; otherwise the first option is."""
        options, chosen = list(options), self.value()
        if options == self._options:
            return
        self._options = options
        with QSignalBlocker(self.box):
            self.box.clear()
            self.box.addItems([label for _, label in options])
            self.box.setCurrentIndex(next((i for i, (value, _) in enumerate(options) if value == chosen), 0))
        if self.value() != chosen:
            self.changed.emit()

    def value(self) -> Any:
        return self._options[self.box.currentIndex()][0] if self.box.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        if value is not None and value not in (offered for offered, _ in self._options):
            self.set_options([*self._options, (value, str(value))])
        self.box.setCurrentIndex(next((i for i, (offered, _) in enumerate(self._options) if offered == value), 0))


class Checklist(FormField):
    """Any of some (value, label) options. A click anywhere on a line ticks it."""

    def __init__(self, options: Iterable[tuple[Any, str]] = (), most_lines: int = 9) -> None:
        self.list = QListWidget()
        super().__init__(self.list)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._most_lines = most_lines
        self._options: list[tuple[Any, str]] = []
        self._ticked: list[Any] = []
        self._state_when_pressed: Qt.CheckState | None = None
        self.set_options(options)
        self.list.itemChanged.connect(self._item_changed)
        self.list.itemPressed.connect(self._pressed)
        self.list.itemClicked.connect(self._clicked)

    def set_options(self, options: Iterable[tuple[Any, str]]) -> None:
        if (options := list(options)) != self._options:
            self._options = options
            self._show([value for value in self._ticked if value in (offered for offered, _ in options)])

    def value(self) -> list[Any]:
        """In the order of ticking."""
        return list(self._ticked)

    def set_value(self, value: Any) -> None:
        offered = [offered for offered, _ in self._options]
        self._options += [(item, str(item)) for item in value or () if item not in offered]
        self._show(list(value or ()))

    def _show(self, ticked: list[Any]) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for value, label in self._options:
                item = QListWidgetItem(label, self.list)
                item.setCheckState(Qt.CheckState.Checked if value in ticked else Qt.CheckState.Unchecked)
        lines = min(max(len(self._options), 2), self._most_lines + 0.5)  # half a line shows that there are more
        line = max(self.list.sizeHintForRow(0), self.fontMetrics().height())
        self.list.setFixedHeight(round(lines * line) + 2 * self.list.frameWidth() + 2)
        if ticked != self._ticked:
            self._ticked = ticked
            self.changed.emit()

    def _item_changed(self, item: QListWidgetItem) -> None:
        value = self._options[self.list.row(item)][0]
        others = [other for other in self._ticked if other != value]
        self._ticked = [*others, value] if item.checkState() == Qt.CheckState.Checked else others
        self.changed.emit()

    def _pressed(self, item: QListWidgetItem) -> None:
        self._state_when_pressed = item.checkState()

    def _clicked(self, item: QListWidgetItem) -> None:
        if item.checkState() == self._state_when_pressed:  # the click missed the box itself
            ticked = item.checkState() == Qt.CheckState.Checked
            item.setCheckState(Qt.CheckState.Unchecked if ticked else Qt.CheckState.Checked)


class Tick(FormField):
    def __init__(self, text: str, ticked: bool = False) -> None:
        self.box = QCheckBox(text)
        super().__init__(self.box)
        self.box.setChecked(ticked)
        self.box.toggled.connect(self.changed)

    def value(self) -> bool:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class Text(FormField):
    """Empty means the default, which the placeholder names."""

    def __init__(self, placeholder: str = "") -> None:
        self.edit = QLineEdit(placeholderText=placeholder)
        super().__init__(self.edit)
        self.edit.textChanged.connect(self.changed)

    def value(self) -> Any:
        text = self.edit.text().strip()
        try:
            return self.parse(text) if text else None
        except Refusal as refusal:
            raise Refusal(f"{self.accessibleName()}: {refusal.cause}", refusal.remedy) from refusal

    def set_value(self, value: Any) -> None:
        self.edit.setText("" if value is None else self.write(value))

    def parse(self, text: str) -> Any:
        return text

    def write(self, value: Any) -> str:
        return number_text(value) if isinstance(value, float) else str(value)


class Number(Text):
    def __init__(self, placeholder: str = "", *, whole: bool = False) -> None:
        super().__init__(placeholder)
        self._whole = whole

    def parse(self, text: str) -> Any:
        number = typed_number(text)
        if self._whole and not number.is_integer():
            raise Refusal(f'"{text}" is not a whole number.')
        return int(number) if self._whole else number


class NumberList(Number):
    def parse(self, text: str) -> Any:
        if re.fullmatch(r"[1-9]\d*,\d+|0,\d+,[\d,]+", text):
            raise Refusal(
                f'"{text}" could be read in two ways.',
                "Use a decimal point, and put a space after each comma of the list.",
            )
        separators = r"[;\s]+|,(?=\s|$)" if re.search(r"[;\s]", text) or re.fullmatch(r"0,\d+", text) else ","
        return [Number.parse(self, part) for part in re.split(separators, text) if part] or None

    def write(self, value: Any) -> str:
        return ", ".join(map(number_text, value))


class Date(Text):
    def __init__(self, placeholder: str = "YYYY-MM-DD") -> None:
        super().__init__(placeholder)

    def parse(self, text: str) -> dt.date:
        return typed_date(text)


class YearSpan(Text):
    def parse(self, text: str) -> list[int]:
        if not (found := re.fullmatch(r"(\d{4})(?:\s*(?:[-–,;\s]|to)\s*(\d{4}))?", text)):
            raise Refusal(f'"{text}" is not a period.', "Write its first and last year, as in 2018-2020.")
        return [int(found[1]), int(found[2] or found[1])]

    def write(self, value: Any) -> str:
        return "-".join(map(str, value))
