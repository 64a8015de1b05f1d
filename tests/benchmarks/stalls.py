"""How long the main window goes without answering."""

import time

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from desktop_app.application import start_qt
from desktop_app.window.event_loop import guarded_window
from tests.desktop_app.driving import is_quiet


def quiet_window():
    start_qt(with_display=False)
    window = guarded_window()
    window.showNormal()
    window.resize(1366, 700)
    timed()
    return window


def timed(*actions):
    """Each in turn, once the last has ended. The seconds for them all, and the longest gap between a timer's ticks."""
    loop, ticks, waiting, failures = QEventLoop(), [time.perf_counter()], list(actions), []

    def tick():
        ticks.append(time.perf_counter())
        if len(ticks) % 10 == 0 and is_quiet():
            try:
                waiting.pop(0)() if waiting else loop.quit()
            except Exception as error:  # the window would only show it
                failures.append(error)
                loop.quit()

    timer = QTimer(interval=2, timeout=tick)
    timer.start()
    loop.exec()
    timer.stop()
    if failures:
        raise failures[0]
    return ticks[-1] - ticks[0], float(np.diff(ticks).max())
