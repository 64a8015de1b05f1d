"""The import screen's right side: what is still to be answered, the problem rows, and the preview."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from desktop_app.tabs.cohort.preview import ProblemsView, RowsView
from desktop_app.widgets.fields import Choice, Text
from desktop_app.widgets.file_dialogs import ask_to_save
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import literal, plain_label, say_or_hide
from engine import SIMULATED_NOTICE
from engine.analyses.study import answered
from engine.cohort.choices import CohortChoices
from engine.cohort.draft import Draft
from engine.cohort.handouts import save_problems
from engine.errors import Question, Refusal, Unanswered
from engine.results.phrases import counted
from engine.sheets.words import text_of

_KINDS = [(None, "As found"), ("number", "Numbers"), ("date", "Dates"), ("label", "Labels")]


class FindingsPane(QWidget):
    edited = Signal(object)  # the new CohortChoices

    def __init__(self) -> None:
        super().__init__()
        self._draft: Draft | None = None
        self.choices = CohortChoices(file="")  # the latest, which the draft on show may not have caught up with
        self._saver = JobRunner(self)
        self._headline, self._notice = plain_label(role="headline"), plain_label(role="caution")
        self._obstacle = plain_label(role="caution")
        self._answers = QHBoxLayout()
        self._problems, self._rows = ProblemsView(), RowsView()
        self._agree, self._export = QCheckBox(), QPushButton("Save this list…")
        self._ask_again = QPushButton("Answer the questions again")
        change = QPushButton("Change how a column is read…")
        column = QVBoxLayout(self)
        for widget in (self._headline, self._notice, self._obstacle):
            column.addWidget(widget)
        column.addLayout(self._answers)
        column.addWidget(self._problems)
        column.addLayout(_row(self._agree, None, self._export))
        column.addWidget(self._rows, 1)
        column.addLayout(_row(change, self._ask_again, None))
        self._agree.toggled.connect(self._agreed)
        self._export.clicked.connect(self._save_problems)
        self._problems.clicked.connect(lambda index: self._go_to_problem(index.row()))
        self._ask_again.clicked.connect(self._forget_answers)
        change.clicked.connect(self._change_column)

    def show_draft(self, draft: Draft, name: str | None) -> None:
        self._draft, self.choices = draft, draft.choices
        cohort, sheet = draft.cohort, draft.sheet
        found = f"{sheet.table.file}: {counted(len(sheet.rows), 'row')}"
        if cohort is not None:
            events = counted(int(cohort.events().sum()), cohort.wording.event_noun)
            found += f", giving {counted(len(cohort), 'patient')} with {events}"
        self._headline.setText(f"{found}." if name is None else f'Cohort "{name}", from {found}.')
        notice = f"{SIMULATED_NOTICE}. {draft.notice}" if draft.choices.simulated else draft.notice
        say_or_hide(self._notice, notice)
        self.show_obstacle(draft.obstacle or _optional_question(draft))
        problems = cohort.source.problems if cohort else ()
        self._problems.show_problems(problems)
        for widget in (self._problems, self._export):
            widget.setVisible(bool(problems))
        with QSignalBlocker(self._agree):
            self._agree.setText(f"Leave out {counted(draft.rows_left_out, 'row')} that cannot be used, and go on")
            self._agree.setChecked(draft.choices.problem_rows is not None)
        self._agree.setVisible(draft.rows_left_out > 0)
        self._ask_again.setVisible(_unanswered(draft.choices) != replace(draft.choices, problem_rows=None))
        self._rows.show_draft(draft)

    def show_obstacle(self, obstacle: Refusal | None) -> None:
        while (item := self._answers.takeAt(0)) is not None:
            if (old := item.widget()) is not None:
                old.hide()
                old.deleteLater()
        self._obstacle.setVisible(obstacle is not None)
        if not isinstance(obstacle, Unanswered):
            self._obstacle.setText(str(obstacle or ""))
            return
        question = max(obstacle.questions, key=lambda question: bool(question.options))
        ask = question.text if question.options else "Say what each value means, on the left."
        self._obstacle.setText(f"{question.evidence}\n{ask}")
        for option in question.options:
            button = QPushButton(literal(option.label))
            button.clicked.connect(partial(self._answer, question, option.value))
            self._answers.addWidget(button, 0, Qt.AlignmentFlag.AlignLeft)
        self._answers.addStretch()

    def _answer(self, question: Question, answer: object, _checked: bool = False) -> None:
        self.edited.emit(answered(replace(self.choices, problem_rows=None), question, answer))

    def _agreed(self, agreed: bool) -> None:
        self.edited.emit(replace(self.choices, problem_rows="leave_out" if agreed else None))

    def _forget_answers(self) -> None:
        self.edited.emit(_unanswered(self.choices))

    def _go_to_problem(self, place: int) -> None:
        if self._draft is not None and self._draft.cohort is not None:
            problem, names = self._draft.cohort.source.problems[place], list(self._draft.sheet.columns)
            line = int(self._draft.sheet.rows.searchsorted(problem.row))
            column = names.index(problem.column) if problem.column in names else 0
            self._rows.setCurrentIndex(self._rows.model().index(line, column))

    def _save_problems(self) -> None:
        cohort = self._draft and self._draft.cohort
        if cohort and (path := ask_to_save(self, "Save the problems", "Problems to correct.xlsx", "Workbook (*.xlsx)")):
            self._saver.start(partial(save_problems, cohort.source, path), lambda _: None)

    def _change_column(self) -> None:
        if self._draft is None:
            return
        choices = self.choices
        column, kind = Choice((name, name) for name in self._draft.sheet.columns), Choice(_KINDS)
        codes = Text("For example 999; Unknown")

        def show_column() -> None:
            kind.set_value(choices.types.get(column.value()))
            codes.set_value("; ".join(map(text_of, choices.missing_codes.get(column.value(), ()))))

        def take() -> None:
            name = column.value()
            listed = tuple(code.strip() for code in (codes.value() or "").split(";") if code.strip())
            types = {key: value for key, value in {**choices.types, name: kind.value()}.items() if value}
            missing = {key: value for key, value in choices.missing_codes.items() if key != name}
            missing |= {name: listed} if listed else {}
            self.edited.emit(replace(choices, types=types, missing_codes=missing, problem_rows=None))

        column.changed.connect(show_column)
        column.box.setCurrentIndex(max(self._rows.currentIndex().column(), 0))
        show_column()
        fields = {"Column": column, "Holds": kind, "Values that mean missing": codes}
        FormDialog(self, "How a column is read", fields, take).open()


def _optional_question(draft: Draft) -> Unanswered | None:
    """One about a column that nothing needs yet."""
    for question, *_ in draft.cohort.source.questions.values() if draft.cohort else ():
        text = f"{question.text} This can wait until you use the column."
        return Unanswered([Question(question.key, text, question.evidence, question.options)])
    return None


def _unanswered(choices: CohortChoices) -> CohortChoices:
    return replace(choices.for_another_file(), checksum=choices.checksum, missing_codes={})


def _row(*widgets: QWidget | None) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        if widget is None:
            row.addStretch()
        else:
            row.addWidget(widget)
    return row
