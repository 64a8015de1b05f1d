"""The Cohort tab: import, overview, Table 1 and survival curves."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from desktop_app.tabs.cohort.curves_form import CurvesForm
from desktop_app.tabs.cohort.import_page import ImportPage
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.asked_form import AskedForm
from desktop_app.widgets.fields import Choice, Text
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open, ask_to_save
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import show_failure
from desktop_app.widgets.pages import Pages
from desktop_app.widgets.placeholder import Action
from desktop_app.widgets.result_view import ResultView
from desktop_app.widgets.session import Session
from engine.analyses.overview import overview
from engine.cohort.cohort import Cohort
from engine.cohort.handouts import save_template
from engine.errors import Refusal
from engine.register import ANALYSES, Page
from engine.results.phrases import quoted


class CohortTab(Pages):
    def __init__(self, session: Session) -> None:
        super().__init__("Cohort")
        self._session = session
        self._described: Cohort | None = None
        self._arriving: str | None = None  # a cohort that is being imported, and is not in the study yet
        self._runner, self._saver = JobRunner(self), JobRunner(self)
        ways_in: list[Action] = [
            ("Open a spreadsheet…", self._open_spreadsheet),
            ("Try with example data", partial(session.example_wanted.emit, "simulated_registry")),
            ("Save a blank template…", self._save_template),
        ]
        self.import_page, self.overview = ImportPage(session, ways_in), ResultView()
        self.addTab(self.import_page, "Import")
        self.addTab(self.overview, "Overview")
        for kind, analysis in ANALYSES.items():
            if analysis.page is not None:
                self.add_when_wanted(analysis.page.title, partial(self._asked_panel, kind, analysis.page))
        self.add_when_wanted("Survival curves", lambda: AnalysisPanel(session, CurvesForm(session)))
        self._picker = Choice()
        self.setCornerWidget(self._corner())

        self._picker.changed.connect(self._picked)
        self.currentChanged.connect(self._read_if_shown)
        self.import_page.confirmed.connect(self._show_cohort)
        self.import_page.abandoned.connect(self._abandoned)
        session.import_wanted.connect(self._import)
        session.opened.connect(self._study_opened)
        session.changed.connect(self._refresh)
        self._study_opened()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._read_if_shown()

    def _asked_panel(self, kind: str, page: Page) -> QWidget:
        return AnalysisPanel(self._session, AskedForm(self._session, kind, page))

    def _corner(self) -> QWidget:
        self._picker.set_name("Cohort on show")
        self._picker.box.setMinimumContentsLength(16)
        files = QPushButton("Spreadsheets")
        menu = QMenu(files)
        menu.addAction("Open a spreadsheet…", self._open_spreadsheet)
        self._add = menu.addAction("Add another cohort…", self._add_cohort)
        self._remove = menu.addAction("Remove this cohort", self._remove_cohort)
        menu.addAction("Save a blank template…", self._save_template)
        files.setMenu(menu)
        corner = QWidget()
        row = QHBoxLayout(corner)
        row.setContentsMargins(0, 0, 6, 0)
        row.addWidget(self._picker)
        row.addWidget(files)
        return corner

    def _study_opened(self) -> None:
        self.import_page.clear()
        self._show_cohort(None)

    def _show_cohort(self, name: str | None) -> None:
        self._arriving = None
        self._pick(name if name in self._session.study.cohorts else None)
        self.setCurrentWidget(self.import_page if self._described is None else self.overview)

    def _pick(self, name: str | None) -> None:
        with QSignalBlocker(self._picker):
            self._picker.set_value(name)
        self._refresh()

    def _refresh(self) -> None:
        cohorts = self._session.study.cohorts
        names = dict.fromkeys(filter(None, (*cohorts, self._arriving)))
        with QSignalBlocker(self._picker):
            self._picker.set_options([(None, "Main cohort"), *((name, name) for name in names)])
        self._picker.setVisible(bool(names))
        self._add.setEnabled(None in cohorts)
        self._remove.setEnabled(self._picker.value() in cohorts.keys() - {None})
        page, cohort = self.import_page, self._session.cohort(self._picker.value())
        if page.draft is not None and page.basis != cohorts.get(page.name):
            page.clear()  # a question was answered elsewhere, or the cohort was removed
        if cohort is not self._described:
            self._described = cohort
            self._runner.cancel()
            self.overview.clear()
            if cohort is not None:
                self._runner.start(lambda _: overview(cohort), self.overview.show_result)
        self.setTabEnabled(self.indexOf(self.overview), cohort is not None)

    def _picked(self) -> None:
        self._arriving = None
        self.import_page.clear()
        self._refresh()
        self._read_if_shown()

    def _read_if_shown(self) -> None:
        """The file behind an opened study is read again only if someone comes to look at it."""
        if self.import_page.isVisible() and self.import_page.idle:
            self.import_page.open(self._picker.value(), None)

    def _import(self, name: str | None, path: Path | None) -> None:
        self._arriving = None if name in self._session.study.cohorts else name
        self._pick(name)
        self.import_page.open(name, path)
        self.setCurrentWidget(self.import_page)

    def _abandoned(self) -> None:
        self.import_page.clear()
        self._show_cohort(self._picker.value())

    def _open_spreadsheet(self) -> None:
        if path := ask_to_open(self, "Open a spreadsheet", SPREADSHEETS):
            self._session.import_wanted.emit(self._picker.value(), path)

    def _add_cohort(self) -> None:
        if not (path := ask_to_open(self, "Open another cohort", SPREADSHEETS)):
            return
        name = Text(path.stem)

        def take() -> None:
            chosen = name.value() or path.stem
            if chosen in self._session.study.cohorts:
                raise Refusal(f'The study already has a cohort "{chosen}".', "Give this one another name.")
            self._session.import_wanted.emit(chosen, path)

        FormDialog(self, "Add another cohort", {"Its name": name}, take).open()

    def _remove_cohort(self) -> None:
        name = self._picker.value()
        if users := [request.name for request in self._session.study.analyses if request.cohort == name]:
            show_failure(self, Refusal(f'"{name}" is used by {quoted(users)}.', "Remove those analyses first."))
        else:
            self._session.remove_cohort(name)
            self._show_cohort(None)

    def _save_template(self) -> None:
        if path := ask_to_save(self, "Save a blank template", "Patients.xlsx", "Workbook (*.xlsx)"):
            self._saver.start(lambda _: save_template(path), lambda _: None)
