"""The import screen. Nothing reaches the study until the user confirms it."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from desktop_app.tabs.cohort.findings_pane import FindingsPane
from desktop_app.tabs.cohort.import_form import ImportForm
from desktop_app.widgets.job import JobBar, JobRunner, in_background
from desktop_app.widgets.messages import explain, primary_button, show_failure
from desktop_app.widgets.placeholder import Action, Placeholder
from desktop_app.widgets.scroller import Scroller
from desktop_app.widgets.session import Session
from engine.cohort.choices import CohortChoices
from engine.cohort.draft import Draft, first_draft, revised
from engine.cohort.remembered import remember_choices, save_choices
from engine.errors import Refusal
from engine.results.phrases import counted

FORM_WIDTH_IN_LINES = 21
EDITING_PAUSE_MS = 150


class ImportPage(QWidget):
    confirmed = Signal(object)  # the cohort's name
    abandoned = Signal()

    def __init__(self, session: Session, ways_in: list[Action]) -> None:
        super().__init__()
        self._session, self._ways_in = session, ways_in
        self.name: str | None = None
        self.draft: Draft | None = None
        self.basis: CohortChoices | None = None  # the study's choices when this import began
        self._runner = JobRunner(self)
        self._pause = QTimer(self, singleShot=True, interval=EDITING_PAUSE_MS)
        self._form, self._pane, self._placeholder = ImportForm(), FindingsPane(), Placeholder()
        self._use, self._discard = primary_button(""), QPushButton("Discard")
        job_bar = JobBar(self._runner)
        self._lay_out(job_bar)
        self._form.edited.connect(self._edited)
        self._pane.edited.connect(self._edited)
        self._pause.timeout.connect(self._revise)
        self._use.clicked.connect(self._confirm)
        self._discard.clicked.connect(self.abandoned)
        job_bar.cancelled.connect(self._show_draft)
        self._show_draft()

    @property
    def idle(self) -> bool:
        return self.draft is None and not self._runner.busy

    def clear(self) -> None:
        self._pause.stop()
        self._runner.cancel()
        self.draft = self.basis = None
        self._show_draft()

    def open(self, name: str | None, path: Path | None) -> None:
        """Without a path, the study's own file for that cohort."""
        study = self._session.study
        basis = study.cohorts.get(name)
        earlier = basis and replace(basis, file=str((study.folder / basis.file).absolute()))
        if path is None and earlier is None:
            return
        path = path.absolute() if path else Path(earlier.file if earlier else "")
        self._pause.stop()
        self._placeholder.say(f"Reading {path.name}…")
        self._pages.setCurrentWidget(self._placeholder)
        self._runner.start(partial(first_draft, path, earlier), partial(self._opened, name, basis), self._unreadable)

    def _lay_out(self, job_bar: JobBar) -> None:
        self._scroller = scroller = Scroller(self._form)
        side, self._screen = QWidget(), QWidget()
        side.setFixedWidth(FORM_WIDTH_IN_LINES * self.fontMetrics().height())
        buttons = QHBoxLayout()
        buttons.addWidget(self._use, 1)
        buttons.addWidget(self._discard)
        left = QVBoxLayout(side)
        left.addWidget(scroller)
        left.addLayout(buttons)
        row = QHBoxLayout(self._screen)
        row.addWidget(side)
        row.addWidget(self._pane, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._placeholder)
        self._pages.addWidget(self._screen)
        column = QVBoxLayout(self)
        column.addWidget(self._pages, 1)
        column.addWidget(job_bar)
        for layout in (row, column):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)

    def _opened(self, name: str | None, basis: CohortChoices | None, draft: Draft) -> None:
        self.name, self.basis, self.draft = name, basis, draft
        self._show_draft(is_new=True)
        self._scroller.verticalScrollBar().setValue(0)

    def _unreadable(self, error: Exception) -> None:
        self._show_draft()
        if self.draft is None:
            self._placeholder.say(*explain(error), self._ways_in[:1], invite=True)
        else:
            show_failure(self, error)

    def _edited(self, edit: CohortChoices | Refusal) -> None:
        self._runner.cancel()
        self._use.setEnabled(False)
        if isinstance(edit, Refusal):
            self._pause.stop()
            self._pane.show_obstacle(edit)
        else:
            self._form.choices = self._pane.choices = edit
            self._pause.start()

    def _revise(self) -> None:
        if self.draft is not None:
            self._runner.start(partial(revised, self.draft, self._form.choices), self._revised, self._not_revised)

    def _revised(self, draft: Draft) -> None:
        self.draft = draft
        self._show_draft()

    def _not_revised(self, error: Exception) -> None:
        self._pane.show_obstacle(Refusal(*explain(error)))

    def _show_draft(self, *, is_new: bool = False) -> None:
        if (draft := self.draft) is None:
            self._placeholder.say(
                "Bring in your patients, from a spreadsheet with a row for each.",
                "Open it or drop it here, just as it is: Excel, OpenDocument, CSV or Stata. "
                "The file is never changed, and nothing leaves this computer.",
                self._ways_in,
                invite=True,
            )
            self._pages.setCurrentWidget(self._placeholder)
            return
        self._form.show_draft(draft, is_new=is_new)
        self._pane.show_draft(draft, self.name)
        self._use.setText(f"Use {counted(len(draft.cohort), 'patient')}" if draft.cohort else "Use these patients")
        self._use.setEnabled(draft.ready)
        self._pages.setCurrentWidget(self._screen)

    def _confirm(self) -> None:
        if (draft := self.draft) is not None and draft.cohort is not None:
            headings = list(draft.sheet.columns)
            remember_choices(headings, draft.choices)
            in_background(self, partial(save_choices, headings))
            self.basis = draft.choices
            self._session.set_cohort(self.name, draft.choices, draft.cohort)
            self.confirmed.emit(self.name)
