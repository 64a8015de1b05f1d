"""The window's life, from showing it to the last job's end."""

import gc
import os
import sys
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMessageBox

from desktop_app.error_log import log_error
from desktop_app.widgets.job import stop_all_jobs
from desktop_app.widgets.messages import show_failure
from desktop_app.window.main_window import MainWindow

PATIENCE_SECONDS = 3.0


class Guard(QObject):
    """Keeps the window alive through what would otherwise end the program."""

    _went_wrong = Signal(object)

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._went_wrong.connect(self._report, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = lambda _kind, error, _trace: self._went_wrong.emit(error)
        # Python collects in whichever thread is allocating, and a worker that destroys a widget crashes.
        gc.disable()
        gc.freeze()
        self._ticks = 0
        timer = QTimer(self, interval=1000)
        timer.timeout.connect(self._collect)
        timer.start()

    def _report(self, error: BaseException) -> None:
        if isinstance(QApplication.activeModalWidget(), QMessageBox):  # an error in painting would bury the screen
            log_error(error)
        else:
            show_failure(self._window, error)

    def _collect(self) -> None:
        self._ticks += 1
        gc.collect(2 if self._ticks % 120 == 0 else 1 if self._ticks % 10 == 0 else 0)


def guarded_window() -> MainWindow:
    # A busy worker then hands the interpreter back to the window sooner: one repaint may ask for it a hundred times.
    sys.setswitchinterval(0.0002)
    window = MainWindow()
    Guard(window)
    spare = window.screen().availableSize() - window.size()
    if spare.height() < 3 * window.fontMetrics().height():  # no room for the title bar
        window.showMaximized()
    else:
        window.show()
    return window


def run_window(file: Path | None) -> None:
    window = guarded_window()
    if file is not None:
        window.open_file(file.absolute())
    QApplication.exec()
    if not stop_all_jobs(PATIENCE_SECONDS):
        os._exit(0)  # a job is stuck in the system, as on a share that has gone; no save is ever half done
