"""From a registry's file to a checked cohort, and how the window behaves meanwhile."""

import gc
import time
from itertools import pairwise

import numpy as np
import pandas as pd
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from desktop_app.tabs.cohort.preview import RowsView
from desktop_app.tabs.cohort.tab import CohortTab
from desktop_app.widgets.job import any_job_running
from desktop_app.widgets.session import Session
from engine.cohort.draft import first_draft
from engine.cohort.loading import load_cohort
from engine.progress import silent
from tests.benchmarks.harness import GASTRIC_ROWS, Measurement, best_time, registry_file


def measure():
    workbook, text = registry_file(GASTRIC_ROWS, ".xlsx"), registry_file(GASTRIC_ROWS)
    for clock, timing, ratio in (
        (time.process_time, "CPU time", 1.3),
        (time.perf_counter, "by the clock, on every core", 2),
    ):
        yield Measurement(
            f".xlsx to a checked cohort, {GASTRIC_ROWS:,} rows, {timing}",
            loading_time(workbook, clock),
            "pandas with calamine, reading only",
            best_time(lambda: pd.read_excel(workbook, engine="calamine"), 2, clock),
            ratio=ratio,
        )
    yield Measurement(f"CSV to a checked cohort, {GASTRIC_ROWS:,} rows", loading_time(text))
    for decimals, precision in ((4, "4 decimals"), (17, "full precision")):
        wide = with_measurements(text, decimals)
        yield Measurement(
            f"CSV with 87 more columns at {precision} to a checked cohort, {GASTRIC_ROWS:,} rows",
            loading_time(wide),
            "pandas, reading only",
            best_time(lambda wide=wide: pd.read_csv(wide), 2),
        )
    _application = QApplication.instance() or QApplication([])
    stall, _ = imported_in_window(workbook)
    yield Measurement(f"Longest stall of the window, importing {GASTRIC_ROWS:,} rows", stall, limit=0.1)
    _, tab = imported_in_window(registry_file(1_000_000))
    yield Measurement("One scroll of the preview, 1,000,000 rows", scroll_time(tab.findChild(RowsView)), limit=0.05)


def with_measurements(registry, decimals, columns=87):
    """The registry with columns of normal deviates, kept between runs."""
    path = registry.with_stem(f"{registry.stem}_wide_{decimals}")
    if not path.exists():
        table = pd.read_csv(registry, dtype=str, keep_default_na=False)
        deviates = np.random.default_rng(1).normal(size=(len(table), columns)).round(decimals)
        draft = path.with_stem("draft_" + path.stem)
        table.join(pd.DataFrame(deviates).add_prefix("x")).to_csv(draft, index=False)
        draft.replace(path)
    return path


def loading_time(path, clock=time.process_time):
    choices = first_draft(path, None, silent).choices
    return best_time(lambda: load_cohort(choices, path.parent, silent), 2, clock)


def imported_in_window(path):
    """The longest gap between ticks of a timer, and the tab."""
    gc.disable()  # as in the program, where only the window's thread collects
    session = Session()
    tab, loop, timer, ticks = CohortTab(session), QEventLoop(), QTimer(interval=5), []
    tab.resize(1366, 680)
    tab.show()
    QApplication.processEvents()
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.timeout.connect(lambda: any_job_running() or QTimer.singleShot(100, loop.quit))
    session.import_wanted.emit(None, path)
    timer.start()
    loop.exec()
    timer.stop()
    gc.enable()
    assert tab.import_page.draft.ready
    return max(later - earlier for earlier, later in pairwise(ticks)), tab


def scroll_time(view, steps=50):
    began, bar = time.process_time(), view.verticalScrollBar()
    for step in range(1, steps + 1):
        bar.setValue(bar.maximum() * step // steps)
        view.repaint()
    return (time.process_time() - began) / steps
