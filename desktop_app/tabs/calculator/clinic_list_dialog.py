"""A clinic list: open a spreadsheet, match its columns, and take away a workbook or a page for each patient."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QStackedWidget, QVBoxLayout, QWidget

from desktop_app.drawing.pages import paint_pages, paper_named
from desktop_app.drawing.patient_page import patient_pages, save_patient_pages
from desktop_app.tabs.calculator.clinic_list_form import ClinicListForm
from desktop_app.tabs.calculator.dialogs import Button, Dialog
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open, ask_to_save
from desktop_app.widgets.job import JobBar, JobRunner
from desktop_app.widgets.messages import explain, plain_label, say_or_hide
from desktop_app.widgets.placeholder import Placeholder
from desktop_app.widgets.printing import ask_for_printer
from desktop_app.widgets.scroller import Scroller
from desktop_app.widgets.table_view import TableView, copying, put_on_clipboard
from engine import SIMULATED_NOTICE
from engine.analyses.clinic_list import ClinicList, score_sheet
from engine.analyses.study import answered
from engine.errors import Question, Refusal, Unanswered
from engine.prediction.calculator import Calculator
from engine.prediction.general_population import with_population
from engine.prediction.outlook.sentences import model_name
from engine.prediction.surroundings import Surroundings
from engine.progress import Progress
from engine.results.phrases import capitalised, counted
from engine.sheets.choices import ReadingChoices
from engine.sheets.reading import FOUND, read_sheet
from engine.sheets.sheet import Sheet
from engine.sheets.workbook import save_workbook


class ClinicListDialog(Dialog):
    """Any change scores the list again, and until that is done there is nothing to export."""

    def __init__(self, parent: QWidget, calculator: Calculator, surroundings: Surroundings) -> None:
        super().__init__(parent, f"Clinic list: {model_name(calculator)}", Button.Close, (80, 48))
        self._calculator, self._surroundings = with_population(calculator, surroundings.population), surroundings
        self._path, self._choices = Path(), FOUND
        self._sheet: Sheet | None = None
        self.scored: ClinicList | None = None
        self._reader, self._runner = JobRunner(self), JobRunner(self)
        self._file, self._sheets, self._form = plain_label(role="hint"), Choice(), ClinicListForm(calculator)
        self._headline, self._cautions = plain_label(role="headline"), plain_label(role="caution")
        self._status, self._table = plain_label(role="hint"), Scroller()
        self._placeholder, self._stack = Placeholder(), QStackedWidget()
        self._open = QPushButton("&Open a spreadsheet…")
        self._outputs = [QPushButton(text) for text in ("Save the &workbook…", "Save &pages as PDF…", "P&rint pages…")]
        self._arrange()
        self._open.clicked.connect(self._ask_to_open)
        for button, action in zip(self._outputs, (self._save_workbook, self._save_pages, self._print), strict=True):
            button.clicked.connect(action)
        self._sheets.changed.connect(self._sheet_chosen)
        self._form.changed.connect(self._score)
        self.finished.connect(self._reader.cancel)
        self.finished.connect(self._runner.cancel)
        self._say("Score every row of a spreadsheet.", "It needs a row for each patient and a column for each input.")

    def _arrange(self) -> None:
        self._sheets.set_name("Sheet")
        scroll = Scroller()
        scroll.setWidget(self._form)
        left, listing, body = QWidget(), QWidget(), QWidget()
        left.setFixedWidth(18 * self.fontMetrics().height())
        parts = {
            QVBoxLayout(left): (self._open, self._file, self._sheets, scroll),
            QVBoxLayout(listing): (self._headline, self._cautions, self._table),
            QHBoxLayout(body): (left, self._stack),
        }
        for layout, widgets in parts.items():
            layout.setContentsMargins(0, 0, 0, 0)
            for widget in widgets:
                layout.addWidget(widget, int(widget is widgets[-1]))
        self._stack.addWidget(self._placeholder)
        self._stack.addWidget(listing)
        for button in self._outputs:
            self.buttons.addButton(button, self.buttons.ButtonRole.ActionRole)
        self.fill(body, JobBar(self._reader), JobBar(self._runner), self._status)
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)  # Enter in a field must not open or save anything
        self._sheets.hide()
        self._form.hide()

    def _ask_to_open(self) -> None:
        if path := ask_to_open(self, "Open a clinic list", SPREADSHEETS):
            self._read(path, FOUND)

    def _sheet_chosen(self) -> None:
        if self._sheet is not None and self._sheets.value() != self._sheet.table.grid.sheet:
            self._read(self._path, ReadingChoices(sheet=self._sheets.value()))

    def _read(self, path: Path, choices: ReadingChoices) -> None:
        self._runner.cancel()
        self._path, self._choices, self._sheet = path, choices, None
        self._file.setText(path.name)
        self._say("")
        self._reader.start(
            lambda progress: read_sheet(path, progress=progress, choices=choices), self._use, self._failed
        )

    def _use(self, sheet: Sheet) -> None:
        self._sheets.set_options((name, f"Sheet: {name}") for name in sheet.table.sheets)
        self._sheets.set_value(sheet.table.grid.sheet)
        self._sheets.setVisible(len(sheet.table.sheets) > 1)
        self._sheet = sheet
        self._form.set_sheet(sheet)
        self._form.show()
        self._score()

    def _score(self) -> None:
        if self._sheet is None:
            return
        self._runner.cancel()
        try:
            work = partial(
                score_sheet, self._calculator, self._sheet, self._form.request(self._surroundings.population)
            )
        except Refusal as refusal:
            self._failed(refusal)
        else:
            self._say("")
            self._runner.start(work, self._show, self._failed)

    def _failed(self, error: Exception) -> None:
        self._say(*explain(error))
        if isinstance(error, Unanswered):
            question = error.questions[0]
            answers = [(capitalised(o.label), partial(self._answer, question, o.value)) for o in question.options]
            self._placeholder.say(question.text, question.evidence, answers)

    def _answer(self, question: Question, value: object) -> None:
        self._read(self._path, answered(self._choices, question, value))

    def _say(self, heading: str, detail: str = "") -> None:
        self.scored = None
        self._placeholder.say(heading, detail)
        self._stack.setCurrentWidget(self._placeholder)
        self._status.clear()
        self._outputs[-1].setText("P&rint pages…")
        for button in self._outputs:
            button.setEnabled(False)

    def _show(self, scored: ClinicList) -> None:
        self.scored, result, count = scored, scored.result, len(scored.scored)
        self._headline.setText(result.headline)
        say_or_hide(self._cautions, "\n".join([*([SIMULATED_NOTICE] if result.simulated else []), *result.cautions]))
        self._table.setWidget(view := TableView(scored.preview))
        view.copy_wanted.connect(self._copy)
        self._stack.setCurrentIndex(1)
        for button, possible in zip(self._outputs, (True, count > 0, count > 0), strict=True):
            button.setEnabled(possible)
        self._outputs[-1].setText(f"P&rint {counted(count, 'page')}…")

    def _copy(self) -> None:
        if self.scored and isinstance(view := self._table.widget(), TableView):
            work, outcome = copying(view, simulated=self.scored.result.simulated)
            self._runner.start(work, partial(self._copied, outcome))

    def _copied(self, outcome: str, forms: tuple[str, str]) -> None:
        put_on_clipboard(forms)
        self._status.setText(outcome)

    def _save_workbook(self) -> None:
        if (scored := self.scored) and (path := self._ask_where("the workbook", "scored.xlsx", "Excel (*.xlsx)")):
            self._save(path, lambda progress: save_workbook([scored.result], path, progress=progress))

    def _save_pages(self) -> None:
        around = self._surroundings
        if (scored := self.scored) and (path := self._ask_where("the pages", "pages.pdf", "PDF (*.pdf)")):
            self._save(path, lambda step: save_patient_pages(path, scored.outlooks(step), around))

    def _ask_where(self, what: str, ending: str, filters: str) -> Path | None:
        return ask_to_save(self, f"Save {what}", self._path.with_name(f"{self._path.stem} {ending}"), filters)

    def _save(self, path: Path, work: Callable[[Progress], None]) -> None:
        self._runner.start(work, lambda _: self._status.setText(f'Saved as "{path.name}".'))

    def _print(self) -> None:
        around, paper = self._surroundings, paper_named(self._surroundings.paper)
        if (scored := self.scored) and (printer := ask_for_printer(self, paper)):

            def work(progress: Progress) -> None:
                paint_pages(printer, patient_pages(scored.outlooks(progress), around), paper)

            self._runner.start(work, lambda _: self._status.setText("Sent to the printer."))
