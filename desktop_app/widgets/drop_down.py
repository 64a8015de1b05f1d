"""The one drop-down list."""

import re
import time

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

from engine.prediction.typed_values import folded

_TYPING_PAUSE = 1.5  # seconds
_HELD_WITH_LETTERS = (Qt.Key.Key_Shift, Qt.Key.Key_CapsLock, Qt.Key.Key_AltGr)


class DropDown(QComboBox):
    """It never widens its form, and the wheel scrolls the form instead of changing the choice.

    Open or closed, typing "II" picks II, "I" picks 0–I and "R2" picks R1–R2. Qt's own search takes a repeated letter to
    mean the next match, so that "III" would pick IV. With `first_is_blank`, what spells no choice leaves none chosen.
    """

    def __init__(self, *, first_is_blank: bool = False) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(20)
        self._first_is_blank = first_is_blank
        self._typed, self._typed_at = "", 0.0

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice off with nothing to show that it had."""
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        room = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self).width() - 2
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideRight, room)
        painter.drawComplexControl(control, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._typed = ""
        super().focusInEvent(event)

    def showPopup(self) -> None:
        self._typed = ""
        view = self.view()
        view.installEventFilter(self)
        widest = view.sizeHintForColumn(0) + view.verticalScrollBar().sizeHint().width()
        view.setMinimumWidth(min(widest, self.window().width() * 2 // 3))
        super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.modifiers() == Qt.KeyboardModifier.AltModifier and event.text():
            event.ignore()  # meant for a button that is not yet enabled
        elif not self._takes(event):
            super().keyPressEvent(event)
        elif (place := self._spelt(self._typed)) is not None or self._first_is_blank:
            self.setCurrentIndex(place or 0)
            self.activated.emit(place or 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._takes(event)):
            return False
        if (place := self._spelt(self._typed)) is not None or self._first_is_blank:
            self.view().setCurrentIndex(self.model().index(place or 0, 0))
        return True

    def _takes(self, event: QKeyEvent) -> bool:
        """Add the key to what is being spelt, if it is a letter of it."""
        if event.key() in _HELD_WITH_LETTERS:
            return False
        key, recent = event.text(), self._typed if time.monotonic() - self._typed_at < _TYPING_PAUSE else ""
        self._typed, self._typed_at = "", time.monotonic()
        if not key or not key.isprintable() or not (recent + key).strip():
            return False
        self._typed = recent + key
        second_thought = len(recent) == 1 and key.isalpha() and self._spelt(self._typed) is None  # "y", then "n"
        if second_thought and self._spelt(key) is not None:
            self._typed = key
        return True

    def _spelt(self, text: str) -> int | None:
        typed = folded(text)
        labels = {place: folded(self.itemText(place)) for place in range(self._first_is_blank, self.count())}
        words = {place: re.split(r"[-/ ]+", label) for place, label in labels.items()}
        whole = [place for place, label in labels.items() if label == typed]
        by_word = sorted((each.index(typed), place) for place, each in words.items() if typed in each)
        begun = [place for place, label in labels.items() if label.startswith(typed)]
        return next(iter(whole or [place for _, place in by_word] or begun), None)
