"""A field that holds a list, built up an item at a time through a dialog."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QToolButton, QWidget

from desktop_app.widgets.fields import FormField
from desktop_app.widgets.messages import plain_label
from engine.cohort.cohort import Cohort


class ItemList(FormField):
    def __init__(self, add_text: str) -> None:
        self.add = QPushButton(add_text)
        super().__init__(self.add)
        self._items: list[Any] = []
        self._lines: list[QWidget] = []
        self._cohort: Cohort | None = None
        self.add.clicked.connect(self._ask)

    def describe(self, item: Any) -> str:
        raise NotImplementedError

    def ask(self, cohort: Cohort) -> None:
        """Open a dialog that ends by calling `append`."""
        raise NotImplementedError

    def append(self, item: Any) -> None:
        self.set_value([*self._items, item])

    def offer(self, cohort: Cohort | None) -> None:
        self._cohort = cohort
        self.add.setEnabled(cohort is not None)

    def set_name(self, name: str) -> None:
        self.setAccessibleName(name)

    def value(self) -> Any:
        return list(self._items)

    def set_value(self, value: Any) -> None:
        self._items = list(value or ())
        for line in self._lines:
            line.hide()
            line.deleteLater()
        self._lines = [self._line(place, item) for place, item in enumerate(self._items)]
        for place, line in enumerate(self._lines):
            self.column_layout.insertWidget(place, line)
        self.changed.emit()

    def _line(self, place: int, item: Any) -> QWidget:
        line, remove = QWidget(), QToolButton()
        remove.setText("×")
        remove.setAccessibleName(f"Remove {self.describe(item)}")
        remove.clicked.connect(partial(self._remove, place))
        row = QHBoxLayout(line)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(plain_label(self.describe(item)), 1)
        row.addWidget(remove)
        return line

    def _remove(self, place: int, _checked: bool = False) -> None:
        self.set_value(self._items[:place] + self._items[place + 1 :])

    def _ask(self) -> None:
        if self._cohort is not None:
            self.ask(self._cohort)
