"""Opening, saving and exporting the study, and what the tabs ask of the window."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMainWindow, QMessageBox, QTabWidget

import resources
from desktop_app.tabs.models.publish_dialog import PublishDialog
from desktop_app.widgets.export_bar import ExportDialog
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open, ask_to_save
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import message_box, show_failure
from desktop_app.widgets.preferences import remember_and_save
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.analyses.study import Study, read_study, save_study
from engine.analyses.study_run import Step, run_study
from engine.analyses.workspace import Workspace
from engine.cohort.loading import load_cohort
from engine.errors import Refusal
from engine.progress import Progress
from engine.settings import load_preferences

MOST_RECENT = 8
COHORT_TAB = 1


class StudyCommands(QObject):
    def __init__(
        self, window: QMainWindow, tabs: QTabWidget, runner: JobRunner, show_calculator: Callable[[Path], object]
    ) -> None:
        super().__init__(window)
        self._window, self._tabs, self._runner, self._show_calculator = window, tabs, runner, show_calculator
        self._saver = JobRunner(window)  # its own, so that no other command can cancel a save
        self._return_to: tuple[int, str | None, object] | None = None
        self.session = Session(self)
        self.session.changed.connect(self._session_changed)
        self.session.import_wanted.connect(self._import_wanted)
        self.session.example_wanted.connect(self.open_example)
        self.session.publish_wanted.connect(self._publish)

    def new(self) -> None:
        self.once_saved(lambda: self.session.open(Workspace(Study()), None))

    def open(self, path: Path) -> None:
        self.once_saved(lambda: self._runner.start(partial(_load, path), partial(self._opened, path)))

    def open_example(self, stem: str) -> None:
        path = resources.ROOT / "examples" / f"{stem}.toml"
        self.once_saved(lambda: self._runner.start(partial(_load, path), partial(self._opened, None)))

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.session.path is None:
            self.save_as(then)
        else:
            self._save_to(self.session.path, then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        if path := ask_to_save(self._window, "Save the study", self._suggested_path(), "Studies (*.toml)"):
            self._save_to(path, then)

    def rerun(self) -> None:
        if path := ask_to_open(self._window, "Open the new export", SPREADSHEETS):
            self.session.import_wanted.emit(None, path)

    def export(self) -> None:
        study = self.session.study
        if unchecked := [name for name in study.cohorts if self.session.cohort(name) is None]:
            self.session.import_wanted.emit(unchecked[0], None)
            show_failure(self._window, Refusal("A cohort's file has yet to be checked.", "Confirm it, then export."))
            return
        self._runner.start(partial(run_study, self.session.workspace), self._offer_export)

    def once_saved(self, then: Callable[[], object]) -> None:
        """Go on, unless that would lose choices that the user wants to keep."""
        if not self.session.unsaved:
            then()
            return
        button = QMessageBox.StandardButton
        box = message_box(self._window, "Save this study first?", "Its import choices and analyses have changed.")
        box.setStandardButtons(button.Save | button.Discard | button.Cancel)
        box.button(button.Discard).setText("Do not save")

        def answered(answer: int) -> None:
            box.deleteLater()
            if answer == button.Save:
                self.save(then)
            elif answer == button.Discard:
                then()

        box.finished.connect(answered)
        box.open()

    def _suggested_path(self) -> Path:
        main = self.session.study.cohorts.get(None)
        data = None if main is None else self.session.study.folder / main.file
        if self.session.path or data is None or data.is_relative_to(resources.ROOT):
            return self.session.path or Path.home() / "Study.toml"
        return data.with_suffix(".toml")

    def _save_to(self, path: Path, then: Callable[[], object] | None) -> None:
        study = self.session.study

        def saved(_: None) -> None:
            self._remember(path)
            self.session.saved(study, path)
            if then:
                then()

        self._saver.start(lambda _progress: save_study(study, path), saved)

    def _opened(self, path: Path | None, workspace: Workspace) -> None:
        if path is not None:
            self._remember(path)
        self._return_to = None
        self.session.open(workspace, path)
        if self._tabs.currentIndex() < COHORT_TAB:
            self._tabs.setCurrentIndex(COHORT_TAB)
        self._review_next()

    def _remember(self, path: Path) -> None:
        recent = tuple(dict.fromkeys([str(path), *load_preferences().recent_studies]))
        remember_and_save(self._window, {"recent_studies": recent[:MOST_RECENT]})

    def _review_next(self) -> None:
        for name in self.session.study.cohorts:
            if self.session.cohort(name) is None:
                self.session.import_wanted.emit(name, None)
                return

    def _import_wanted(self, name: str | None, path: Path | None) -> None:
        is_example = self.session.path is None and self.session.study.cohorts and not self.session.unsaved
        if is_example and name is None and path is not None:  # its analyses are not for the user's own patients
            self.session.open(Workspace(Study()), None)
        if self._tabs.currentIndex() > COHORT_TAB:
            self._return_to = (self._tabs.currentIndex(), name, self.session.cohort(name))
        self._tabs.setCurrentIndex(COHORT_TAB)

    def _session_changed(self) -> None:
        session = self.session
        name = session.path.stem if session.path else "Untitled study" if session.study != Study() else ""
        self._window.setWindowTitle(f"{name}[*] – Survival Desk" if name else "Survival Desk[*]")
        self._window.setWindowModified(session.unsaved)
        if self._return_to is not None:
            tab, cohort, before = self._return_to
            if session.cohort(cohort) is not before:
                self._return_to = None
                self._tabs.setCurrentIndex(tab)

    def _publish(self, request: Request) -> None:
        if (draft := self.session.workspace.calculator(request)) is not None:
            dialog = PublishDialog(self._window, draft)
            dialog.published.connect(partial(self._show_after, dialog))
            dialog.open()

    def _show_after(self, dialog: PublishDialog, path: Path) -> None:
        """Taking a long form down is slow beside other work, and `destroyed` comes before its fields have gone."""
        dialog.destroyed.connect(lambda: QTimer.singleShot(0, self, lambda: self._show_calculator(path)))

    def _offer_export(self, steps: list[Step]) -> None:
        ExportDialog(self._window, [step.result for step in steps]).open()


def _load(path: Path, progress: Progress) -> Workspace:
    """The study, with those cohorts whose files are as they were. The others are for the user to review."""
    study = read_study(path)
    cohorts = {}
    for name, choices in study.cohorts.items():
        with contextlib.suppress(Refusal):
            cohort = load_cohort(choices, study.folder, progress)
            if choices.checksum in (None, cohort.source.checksum):
                cohorts[name] = cohort
    return Workspace(study, cohorts)
