"""The Trends tab. A file dropped on it is opened as grouped data."""

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from desktop_app.tabs.trends.trends_form import TrendsForm
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.drops import dropped_data_file
from desktop_app.widgets.session import Session


class TrendsTab(AnalysisPanel):
    def __init__(self, session: Session) -> None:
        form = TrendsForm(session)
        super().__init__(session, form)
        self._open_file = form.open_file
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(dropped_data_file(event) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := dropped_data_file(event):
            self._open_file(path)
