"""Importing a life table: how its files are read on the left, and the check of what that gives on the right."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from desktop_app.tabs.life_tables.import_form import ImportForm
from desktop_app.tabs.life_tables.split_page import SplitPage
from desktop_app.widgets.analysis_panel import TYPING_PAUSE_MS
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open_several
from desktop_app.widgets.job import JobBar, JobRunner
from desktop_app.widgets.messages import explain, plain_label, primary_button
from desktop_app.widgets.placeholder import Action
from desktop_app.widgets.scroller import Scroller
from engine.analyses.study import answered
from engine.errors import Question, Refusal, Unanswered
from engine.population.draft import Draft, draft_of, named_table
from engine.prediction.life_table_library import add_life_table


class ImportPage(SplitPage):
    added = Signal(str)  # the new table's name
    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.paths: Sequence[Path] = ()
        self.form = ImportForm()
        self._draft: Draft | None = None  # what the form now stands for
        self._runner = JobRunner(self)
        self._files, self._problem = plain_label("", "heading"), plain_label("", "error")
        self._add = primary_button("Add to the library")
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._lay_out()
        self._add.clicked.connect(self._save)
        self._pause.timeout.connect(self._read)
        self.form.changed.connect(self._form_changed)

    def open(self, paths: Sequence[Path]) -> None:
        self.paths = list(dict.fromkeys(paths))
        self._files.setText("\n".join(path.name for path in self.paths))
        self.form.clear()
        self._read()

    def _lay_out(self) -> None:
        more, cancel, job_bar = QPushButton("Add another file…"), QPushButton("Cancel the import"), JobBar(self._runner)
        more.clicked.connect(self._ask_for_more)
        cancel.clicked.connect(self._cancel)
        job_bar.cancelled.connect(self.cancelled)
        page = QWidget()
        fields = QVBoxLayout(page)
        fields.setContentsMargins(0, 0, 4, 0)
        for field in (self._files, more, self.form):
            fields.addWidget(field)
        fields.addStretch()
        scroller = Scroller(page)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        for widget in (scroller, job_bar, self._problem, self._add, cancel):
            self.controls.addWidget(widget)

    def _ask_for_more(self) -> None:
        if paths := ask_to_open_several(self, "Add a file to this life table", SPREADSHEETS):
            self.open([*self.paths, *paths])

    def _cancel(self) -> None:
        self._pause.stop()
        self._runner.cancel()
        self.cancelled.emit()

    def _form_changed(self) -> None:
        self._runner.cancel()
        self._say("Reading…")
        self._pause.start()

    def _read(self) -> None:
        self._pause.stop()
        self._say("Reading…")
        try:
            self._runner.start(partial(draft_of, self.paths, self.form.reading()), self._show, self._failed)
        except Refusal as refusal:
            self._failed(refusal)

    def _show(self, draft: Draft) -> None:
        self.form.show_draft(draft)
        if isinstance(draft.check, Refusal):
            self._failed(draft.check)
            return
        self._draft = draft
        self._add.setEnabled(True)
        self.show_result(draft.check)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, Unanswered):
            question = error.questions[0]
            answers: list[Action] = [(o.label, partial(self._answer, question, o.value)) for o in question.options]
            self._say(question.text, question.evidence, answers)
            if not answers or question.key == ("year",):
                self.form.unfold()
        else:
            self._say(*explain(error))

    def _answer(self, question: Question, value: object) -> None:
        self.form.show_reading(answered(self.form.reading(), question, value))
        self._read()

    def _say(self, heading: str, detail: str = "", actions: Sequence[Action] = ()) -> None:
        self._draft = None
        self._add.setEnabled(False)
        self._problem.hide()
        self.say(heading, detail, actions)

    def _save(self) -> None:
        if self._draft is not None and (table := self._draft.table) is not None:
            naming = self.form.naming()
            self._add.setEnabled(False)
            self._runner.start(lambda _: add_life_table(named_table(table, *naming)), self.added.emit, self._not_saved)

    def _not_saved(self, error: Exception) -> None:
        self._problem.setText(" ".join(explain(error)))
        self._problem.show()
        self._add.setEnabled(True)
