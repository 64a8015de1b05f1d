"""The one way in which work leaves the window's thread."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, QThread, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QWidget

from desktop_app.widgets.messages import show_failure
from engine.errors import Cancelled
from engine.progress import Progress

Value = TypeVar("Value")


class Job(QThread):
    """It has no parent: Qt aborts the program if a running thread is destroyed with its window."""

    progressed = Signal(float, str)

    def __init__(self, work: Callable[[Progress], object]) -> None:
        super().__init__()
        self._work = work
        self._reported = self._paused = 0.0
        self.value: object = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.value = self._work(self._progress)
        except Exception as error:
            self.error = error

    def _progress(self, done: float, doing: str) -> None:
        if self.isInterruptionRequested():
            raise Cancelled
        # Python forces a handover only from a thread that never lets go. One that lets go for an instant, in each of
        # many short NumPy calls, takes the lock straight back and can starve the window.
        if time.monotonic() - self._paused > 0.004:
            time.sleep(0.00005)
            self._paused = time.monotonic()
        if time.monotonic() - self._reported > 0.05:
            self._reported = time.monotonic()
            self.progressed.emit(done, doing)


_jobs: set[Job] = set()


def stop_all_jobs(seconds: float) -> bool:
    """Cancel every job, and say whether all have ended within the time."""
    deadline = QDeadlineTimer(round(seconds * 1000))
    for job in _jobs:
        job.requestInterruption()
    return all(job.wait(deadline) for job in _jobs)


def any_job_running() -> bool:
    return bool(_jobs)


class _Sweeper(QObject):
    def release(self) -> None:
        if isinstance(job := self.sender(), Job):
            job.wait()
            _jobs.discard(job)


_sweeper = _Sweeper()


class JobRunner(QObject):
    """Runs one job at a time for a widget. Starting another cancels the first, whose answer is then dropped."""

    busy_changed = Signal(bool)
    progressed = Signal(float, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._widget = parent
        self._current: tuple[Job, Callable[[Any], object], Callable[[Exception], object] | None] | None = None

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(
        self,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """`work` runs in a thread; `done` or `failed` (by default, a message) then runs in the window's."""
        if self._current:
            self._current[0].requestInterruption()
        job = Job(work)
        self._current = (job, done, failed)
        _jobs.add(job)
        job.progressed.connect(self._progressed)
        job.finished.connect(self._finished)
        job.finished.connect(_sweeper.release)
        self.busy_changed.emit(True)
        job.start()

    def cancel(self) -> None:
        if self._current:
            self._current[0].requestInterruption()
            self._current = None
            self.busy_changed.emit(False)

    def _progressed(self, done: float, doing: str) -> None:
        if self._current and self.sender() is self._current[0]:
            self.progressed.emit(done, doing)

    def _finished(self) -> None:
        if self._current is None or self.sender() is not self._current[0]:
            return
        (job, done, failed), self._current = self._current, None
        self.busy_changed.emit(False)
        if job.error is None:
            done(job.value)
        elif isinstance(job.error, Cancelled):
            pass
        elif failed is None:
            show_failure(self._widget, job.error)
        else:
            failed(job.error)


def in_background(widget: QWidget, work: Callable[[], Value], then: Callable[[Value], object] = lambda _: None) -> None:
    """With a runner of its own, so that no later job cancels it."""
    runner = JobRunner(widget)

    def done(value: Value) -> None:
        runner.deleteLater()
        then(value)

    runner.start(lambda _progress: work(), done)


class JobBar(QWidget):
    """Progress and Cancel, shown while a runner is busy."""

    cancelled = Signal()

    def __init__(self, runner: JobRunner) -> None:
        super().__init__()
        self.bar = QProgressBar(maximum=1000)
        self.bar.setAccessibleName("Progress")
        self.cancel = QPushButton("Cancel")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.bar, 1)
        row.addWidget(self.cancel)
        self.cancel.clicked.connect(runner.cancel)
        self.cancel.clicked.connect(self.cancelled)
        runner.progressed.connect(self._progressed)
        runner.busy_changed.connect(self._busy_changed)
        self.hide()

    def _busy_changed(self, busy: bool) -> None:
        self._progressed(0.0, "Working")
        self.setVisible(busy)

    def _progressed(self, done: float, doing: str) -> None:
        self.bar.setValue(round(1000 * done))
        self.bar.setFormat(doing)
