"""A tab's row of pages."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget, QWidget


class Pages(QTabWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tabBar().setAccessibleName(f"{name} pages")
        self._unbuilt: dict[int, Callable[[], QWidget]] = {}
        self.currentChanged.connect(self._build)

    def add_when_wanted(self, title: str, build: Callable[[], QWidget]) -> None:
        """Building every page at once would stall the window."""
        self._unbuilt[self.count()] = build
        self.addTab(QWidget(), title)

    def _build(self, place: int) -> None:
        if (build := self._unbuilt.pop(place, None)) and (blank := self.widget(place)):
            with QSignalBlocker(self):
                self.insertTab(place, build(), self.tabText(place))
                self.setCurrentIndex(place)
                self.removeTab(place + 1)
            blank.deleteLater()
