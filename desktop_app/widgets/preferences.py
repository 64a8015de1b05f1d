"""Saving preferences in the background: the disk may be slow, and a profile may lie on a share."""

from collections import deque
from collections.abc import Callable, Mapping
from threading import Lock

from PySide6.QtWidgets import QWidget

from desktop_app.widgets.job import JobRunner
from engine.progress import Progress
from engine.settings import remember

_waiting: deque[Mapping[str, object]] = deque()
_saving = Lock()


def remember_soon(widget: QWidget, changes: Mapping[str, object], then: Callable[[], object] = lambda: None) -> None:
    _waiting.append(changes)
    runner = JobRunner(widget)

    def saved(_: None) -> None:
        runner.deleteLater()
        then()

    runner.start(_save_oldest, saved)


def _save_oldest(_progress: Progress) -> None:
    """Not its own, since threads need not run in the order in which they were started."""
    with _saving:
        remember(**_waiting.popleft())
