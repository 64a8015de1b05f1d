"""Help > Self-check: runs the reference cases and shows the report."""

from importlib import import_module

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from desktop_app.widgets.job import JobBar, JobRunner
from desktop_app.widgets.messages import explain, plain_label
from engine.progress import Progress
from engine.results.result import Result


class SelfCheckDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Self-check")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._runner = JobRunner(self)
        self._status = plain_label("Recomputing a reference case for every method…", "heading")
        self._status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        bar = JobBar(self._runner)
        bar.cancelled.connect(self.reject)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)
        self._column = QVBoxLayout(self)
        self._column.addWidget(self._status, 1)
        self._column.addWidget(bar)
        self._column.addWidget(close)
        line = self.fontMetrics().height()
        self.resize(self.screen().availableSize().boundedTo(QSize(52 * line, 38 * line)) * 0.95)
        self.finished.connect(self._runner.cancel)
        self._runner.start(_checked, self._show, self._failed)

    def _show(self, result: Result) -> None:
        from desktop_app.widgets.result_view import ResultView

        view = ResultView()
        view.bar.hide_small_counts.hide()
        view.show_result(result)
        self._status.hide()
        self._column.insertWidget(0, view, 1)
        view.scroller.setFocus()

    def _failed(self, error: Exception) -> None:
        self._status.setText("\n\n".join(["The self-check could not be run.", *explain(error)]))


def _checked(progress: Progress) -> Result:
    """The engine and the drawing code are slow to load, so they are loaded here, off the window's thread."""
    progress(0.0, "Starting")
    from desktop_app.drawing.report import report_bytes
    from engine.analyses.self_check import run_self_check

    import_module("desktop_app.widgets.result_view")
    return run_self_check(report_bytes, progress).result
