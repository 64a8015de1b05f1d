"""Building many widgets a few at a time between events, since all at once would stall the window."""

from collections import deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QTimer, Signal

Step = Callable[[], object]


class Turns(QObject):
    ended = Signal()

    def __init__(self, parent: QObject, steps_each: int) -> None:
        super().__init__(parent)
        self._steps_each = steps_each
        self._steps: deque[Step] = deque()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._take_turn)

    @property
    def busy(self) -> bool:
        return bool(self._steps)

    def start(self, steps: Iterable[Step]) -> None:
        """The first turn is taken at once. Any earlier steps are dropped."""
        self._steps = deque(steps)
        self._take_turn()

    def stop(self) -> None:
        self._steps.clear()

    def finish(self) -> None:
        while self._steps:
            self._take_turn()

    def _take_turn(self) -> None:
        if not self._steps:
            return
        for _ in range(min(self._steps_each, len(self._steps))):
            self._steps.popleft()()
        if self._steps:
            self._timer.start()
        else:
            self.ended.emit()
