"""A form on the left and its result on the right, which never outlives the form's values or the cohort."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open
from desktop_app.widgets.job import JobBar, JobRunner
from desktop_app.widgets.messages import explain, primary_button
from desktop_app.widgets.placeholder import Action, Placeholder
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.result_view import ResultView
from desktop_app.widgets.saved_analyses import SavedAnalyses
from desktop_app.widgets.scroller import Scroller
from desktop_app.widgets.session import Session
from engine.analyses.request import Findings, Request
from engine.analyses.study import answered
from engine.analyses.workspace import Workspace
from engine.cohort.cohort import Cohort
from engine.cohort.loading import load_cohort
from engine.errors import Question, Refusal, Unanswered

FORM_WIDTH_IN_LINES = 17
TYPING_PAUSE_MS = 250


class AnalysisPanel(QWidget):
    def __init__(self, session: Session, form: RequestForm) -> None:
        super().__init__()
        self.session, self.form = session, form
        self.findings: Findings | None = None  # those on show
        self.runner = JobRunner(self)
        self.saved = SavedAnalyses(session, form.kinds, form.noun)
        self.run_button = primary_button(form.action)
        self.publish_button = QPushButton("Publish as calculator…")
        self.job_bar = JobBar(self.runner)
        self.placeholder, self.view = Placeholder(), ResultView()
        self._attempt: tuple[Request, Workspace] | None = None  # what is running, or last failed
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._lay_out()

        self.run_button.clicked.connect(self.run)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.run, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.publish_button.clicked.connect(lambda: session.publish_wanted.emit(self.saved.request))
        self.job_bar.cancelled.connect(self._cancelled)
        self.runner.busy_changed.connect(self.run_button.setDisabled)
        self._pause.timeout.connect(self.run)
        self.saved.chosen.connect(self._chosen)
        form.changed.connect(self._update)
        session.opened.connect(self._opened)
        session.changed.connect(self._session_changed)
        self._opened()

    def run(self) -> None:
        self._pause.stop()
        if (request := self._request()) is None or self.findings is not None:
            return
        workspace = self.session.workspace.changed_to(self.session.study.with_analysis(request))
        self._attempt = (request, workspace)
        self._say("Working…")
        self.runner.start(partial(workspace.findings, request), lambda _: self._done(request, workspace), self._failed)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._session_changed()

    def _lay_out(self) -> None:
        page = QWidget()
        fields = QVBoxLayout(page)
        fields.setContentsMargins(0, 0, 4, 0)
        fields.addWidget(self.form)
        fields.addStretch()
        scroller = Scroller(page)
        self._side = QWidget()
        self._side.setFixedWidth(FORM_WIDTH_IN_LINES * self.fontMetrics().height())
        column = QVBoxLayout(self._side)
        for widget in (self.saved, scroller, self.job_bar, self.run_button, self.publish_button):
            column.addWidget(widget)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.view)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self._side)
        row.addWidget(self._pages, 1)
        self.run_button.setHidden(self.form.live)
        self.publish_button.hide()

    def _opened(self) -> None:
        self.form.show_request(None)
        self.saved.choose()

    def _chosen(self) -> None:
        if self.saved.request is not None:
            self.form.show_request(self.saved.request)
        self._update()

    def _session_changed(self) -> None:
        if self.isVisible():  # the others catch up before they are painted
            self.saved.refresh()
            self.form.refresh()
            self._update()

    def _request(self) -> Request | None:
        """What the form asks for. If it cannot ask yet, the panel says why."""
        form, session = self.form, self.session
        waiting = form.needs_cohort and form.cohort is None
        self._side.setHidden(waiting and not any(session.study.cohorts))
        if waiting and form.cohort_name in session.study.cohorts:
            review = partial(session.import_wanted.emit, form.cohort_name, None)
            self._say("This cohort's file has yet to be checked.", "", [("Check it", review)], invite=True)
        elif waiting:
            self._say(form.purpose, "It needs a spreadsheet with a row for each patient.", self._ways_in(), invite=True)
        else:
            try:
                return form.request(self.saved.name)
            except Refusal as refusal:
                self._say(form.purpose, str(refusal), [] if session.study.cohorts else self._ways_in()[1:])
        return None

    def _ways_in(self) -> list[Action]:
        example = partial(self.session.example_wanted.emit, self.form.example)
        return [("Open a spreadsheet…", self._open_spreadsheet), ("Try with example data", example)]

    def _open_spreadsheet(self) -> None:
        if path := ask_to_open(self, "Open a spreadsheet", SPREADSHEETS):
            self.session.import_wanted.emit(None, path)

    def _update(self) -> None:
        """Show the findings that the form and the session now stand for, or none."""
        request = self._request()
        if (
            self._attempt
            and self._attempt[0] == request
            and self._attempt[1].agrees_with(self.session.workspace, request)
        ):
            return
        self._attempt = None
        self.runner.cancel()
        self._pause.stop()
        self.run_button.setEnabled(request is not None)
        if request is None:
            return
        findings = self.session.workspace.known(request)
        if findings is not None:
            self._show(findings)
        elif self.isVisible() and (self.form.live or request == self.saved.request):
            self._say("Working…")
            self._pause.start(TYPING_PAUSE_MS if self.form.live and request != self.saved.request else 0)
        else:
            self._say(self.form.purpose, f'Press "{self.form.action.replace("&", "")}" when the form is ready.')

    def _show(self, findings: Findings) -> None:
        if findings is not self.findings:
            self.findings = findings
            self.view.show_result(findings.result)
            self._pages.setCurrentWidget(self.view)
            self.publish_button.setVisible(findings.calculator is not None and not findings.unpublishable)

    def _say(self, heading: str, detail: str = "", actions: list[Action] | None = None, invite: bool = False) -> None:
        if self.findings is not None:
            self.findings = None
            self.view.clear()
        self.publish_button.hide()
        self.placeholder.say(heading, detail, actions or (), invite=invite)
        self._pages.setCurrentWidget(self.placeholder)

    def _done(self, request: Request, workspace: Workspace) -> None:
        self._attempt = None
        self.session.record(request, workspace)

    def _cancelled(self) -> None:
        self._say("Cancelled.", "Nothing was changed.", [("Start again", self.run)])

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, Unanswered):
            self._say(*explain(error))
            return
        question = error.questions[0]
        answers: list[Action] = [(o.label, partial(self._answer, question, o.value)) for o in question.options]
        if question.about_cohort and not answers:
            answers = [
                ("Answer on the Cohort tab", partial(self.session.import_wanted.emit, self._asked_of(question), None))
            ]
        self._say(question.text, question.evidence, answers)

    def _asked_of(self, question: Question) -> str | None:
        """A validation uses two cohorts, and either may be the one with the question."""
        for name, cohort in self.session.workspace.cohorts.items():
            source = cohort.source
            if question is source.sex_question or any(question in asked for asked in source.questions.values()):
                return name
        return self.form.cohort_name

    def _answer(self, question: Question, value: object) -> None:
        if not question.about_cohort:
            self.form.show_request(answered(self.form.request(self.saved.name), question, value))
            self.run()
            return
        name, study = self._asked_of(question), self.session.study
        choices = answered(study.cohorts[name], question, value)

        def loaded(cohort: Cohort) -> None:
            self.session.set_cohort(name, choices, cohort)
            self.run()

        self._say("Working…")
        self.runner.start(partial(load_cohort, choices, study.folder), loaded, self._failed)
