"""Saving and printing Results: one from its view, or all those of a study."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from desktop_app.drawing.pages import paint_pages, preferred_paper
from desktop_app.drawing.report import STUDY_TITLE, paint_report, save_report
from desktop_app.widgets.file_dialogs import ask_to_save
from desktop_app.widgets.job import JobBar, JobRunner, Value
from desktop_app.widgets.messages import plain_label, say_or_hide, show_failure
from desktop_app.widgets.printing import ask_for_printer
from engine.errors import Refusal
from engine.files import file_stem
from engine.progress import Progress
from engine.results.phrases import counted
from engine.results.result import Result
from engine.sheets.workbook import save_workbook

_SAVERS: dict[str, Callable[..., None]] = {".pdf": save_report, ".xlsx": save_workbook}


class ExportBar(QWidget):
    """The buttons, with progress and then the outcome beneath them. `row` takes a widget at its left."""

    def __init__(self) -> None:
        super().__init__()
        self.runner = JobRunner(self)
        self.hide_small_counts = QCheckBox("Hide counts under five")
        self.hide_small_counts.setToolTip("For sharing outside the hospital. Lists of patients are left out too.")
        self._results: Sequence[Result] = ()
        self._status = plain_label(role="hint")
        self._buttons = QWidget()
        buttons = QHBoxLayout(self._buttons)
        buttons.setContentsMargins(0, 0, 0, 0)
        buttons.addWidget(self.hide_small_counts)
        for text, action in (("Save PDF…", self._report), ("Save workbook…", self._workbook), ("Print…", self._print)):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(action)
            buttons.addWidget(button)
        self.row = QHBoxLayout()
        self.row.addWidget(self._buttons)
        column = QVBoxLayout(self)
        column.addLayout(self.row)
        column.addWidget(JobBar(self.runner))
        column.addWidget(self._status)
        self._status.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.runner.busy_changed.connect(self._enable)
        self.offer(())

    def offer(self, results: Sequence[Result]) -> None:
        self._results = results
        say_or_hide(self._status, "")
        self._enable()

    def start(
        self, work: Callable[[Progress], Value], outcome: str, then: Callable[[Value], object] | None = None
    ) -> None:
        def done(value: Value) -> None:
            if then:
                then(value)
            say_or_hide(self._status, outcome)

        say_or_hide(self._status, "")
        self.runner.start(work, done)

    def export(self, results: Sequence[Result], path: Path) -> None:
        """As a report or a workbook, by the name's ending."""
        hide = self.hide_small_counts.isChecked()
        if (save := _SAVERS.get(path.suffix.lower())) is None:
            show_failure(self, Refusal(f'Nothing was saved as "{path.name}".', "End the name with .pdf or .xlsx."))
            return
        self.save(path, lambda progress: save(results, path, hide_small_counts=hide, progress=progress))

    def save(self, path: Path, work: Callable[[Progress], object]) -> None:
        self.start(work, f'Saved "{path.name}".')

    def _enable(self) -> None:
        """Off during an export, which a second would cancel."""
        self._buttons.setEnabled(bool(self._results) and not self.runner.busy)

    def _report(self) -> None:
        self._ask_where("Save a report", ".pdf", "PDF (*.pdf)")

    def _workbook(self) -> None:
        self._ask_where("Save a workbook", ".xlsx", "Excel workbook (*.xlsx)")

    def _ask_where(self, title: str, suffix: str, filters: str) -> None:
        results = self._results
        name = file_stem(results[0].title if len(results) == 1 else STUDY_TITLE)
        if path := ask_to_save(self, title, name + suffix, filters):
            self.export(results, path)

    def _print(self) -> None:
        paint, paper = partial(paint_report, self._results, self.hide_small_counts.isChecked()), preferred_paper()
        if printer := ask_for_printer(self, paper):
            self.start(lambda progress: paint_pages(printer, partial(paint, progress), paper), "Sent to the printer.")


class ExportDialog(QDialog):
    """For several Results at once. Show it with `open()`."""

    def __init__(self, parent: QWidget, results: Sequence[Result]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export the study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.bar = ExportBar()
        self.bar.offer(results)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        self.bar.runner.busy_changed.connect(close.setDisabled)
        self.finished.connect(self.bar.runner.cancel)
        titles = [f"• {result.title}" for result in results[:12]] + (["…"] if len(results) > 12 else [])
        column = QVBoxLayout(self)
        column.addWidget(plain_label(f"The export holds {counted(len(results), 'result')}", "heading"))
        column.addWidget(plain_label("\n".join(titles)))
        column.addWidget(self.bar)
        column.addWidget(close)
