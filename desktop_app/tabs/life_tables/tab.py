"""The Life tables tab. Files dropped anywhere on it are imported as a life table."""

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from desktop_app.tabs.life_tables.library_page import LibraryPage
from desktop_app.tabs.life_tables.population_form import PopulationForm
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.drops import dropped_data_file, dropped_files
from desktop_app.widgets.pages import Pages
from desktop_app.widgets.session import Session


class LifeTablesTab(Pages):
    def __init__(self, session: Session) -> None:
        super().__init__("Life tables")
        self.form = PopulationForm(session)
        self.panel = AnalysisPanel(session, self.form)
        self.library = LibraryPage()
        self.addTab(self.panel, "Compare with the general population")
        self.addTab(self.library, "Library of life tables")
        self.setAcceptDrops(True)
        self.form.library_wanted.connect(lambda: self.setCurrentWidget(self.library))
        self.library.changed.connect(self._library_changed)
        self.library.use_wanted.connect(self._use)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # Before there is a cohort, the comparison page asks for one, so the window takes what is dropped there.
        wanted = self.currentWidget() is self.library or self.form.cohort is not None
        event.setAccepted(wanted and dropped_data_file(event) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.setCurrentWidget(self.library)
        self.library.import_files(dropped_files(event))

    def _library_changed(self) -> None:
        self.form.show_library(self.library.entries)

    def _use(self, name: str) -> None:
        self.form.use(name)
        self.setCurrentWidget(self.panel)
