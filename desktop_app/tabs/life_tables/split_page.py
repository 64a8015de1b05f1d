"""A narrow column of controls beside a result, or beside what stands in for one."""

from collections.abc import Sequence

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from desktop_app.widgets.analysis_panel import FORM_WIDTH_IN_LINES
from desktop_app.widgets.placeholder import Action, Placeholder
from desktop_app.widgets.result_view import ResultView
from engine.results.result import Result


class SplitPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.placeholder, self.view, self._pages = Placeholder(), ResultView(), QStackedWidget()
        for page in (self.placeholder, self.view):
            self._pages.addWidget(page)
        side = QWidget()
        side.setFixedWidth(FORM_WIDTH_IN_LINES * self.fontMetrics().height())
        self.controls = QVBoxLayout(side)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(side)
        row.addWidget(self._pages, 1)

    def show_result(self, result: Result) -> None:
        self.view.show_result(result)
        self._pages.setCurrentWidget(self.view)

    def say(self, heading: str, detail: str = "", actions: Sequence[Action] = ()) -> None:
        self.view.clear()
        self.placeholder.say(heading, detail, actions)
        self._pages.setCurrentWidget(self.placeholder)
