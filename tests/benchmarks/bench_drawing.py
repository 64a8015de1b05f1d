"""Drawing, showing and exporting Results."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import openpyxl

from desktop_app.application import start_qt
from engine.results.result import Result
from engine.results.tables import Field, Style, Table
from engine.sheets.workbook import save_workbook
from tests import sample_results as samples
from tests.benchmarks.harness import Measurement, best_time

STALL = 0.1


def measure():
    start_qt(with_display=False)
    yield from _plots()
    yield from _result_view()
    with tempfile.TemporaryDirectory() as folder:
        yield from _exports(Path(folder))


def _plots():
    from PySide6.QtWidgets import QApplication

    from desktop_app.drawing.plots import PlotView

    def redraw(view, figure):
        view.show_figure(figure)
        view.viewport().repaint()

    twelve = [f"Group {place}" for place in range(12)]
    for job, figure, width, limit in (
        ("a small hatched plot", samples.stacked_plot(), 450, 0.01),
        ("12 survival curves with bands", samples.survival_plot(twelve, 400), 950, STALL),
        ("3 unthinned curves of 60,000 steps", samples.survival_plot(patients=60_000), 950, STALL),
        ("a cloud of 180,000 points", samples.residual_plot(180_000), 950, STALL),
        ("a forest of 101 rows", samples.forest(25), 950, STALL),
    ):
        view = PlotView()
        view.show_figure(figure)
        view.resize(width, view.needed_height(width))
        view.show()
        QApplication.processEvents()
        yield Measurement(f"Draw {job}", best_time(partial(redraw, view, figure)), limit=limit)
        view.close()


def _result_view():
    from PySide6.QtWidgets import QApplication

    from desktop_app.widgets.result_view import ResultView
    from desktop_app.widgets.table_view import TableView

    def turn(action=lambda: None):
        """CPU seconds in which the window could not answer."""
        began = time.process_time()
        action()
        QApplication.processEvents()
        return time.process_time() - began

    million = replace(samples.patient_list(), rows=samples.patient_list(1000).rows * 1000)
    figures = [samples.survival_plot(), samples.forest(25), samples.residual_plot()] * 10
    result = samples.sample_result(figures=figures, tables=[*[samples.group_table(50)] * 20, million])
    view = ResultView()
    view.resize(1030, 680)
    turn(view.show)
    turns = [turn(partial(view.show_result, result)), *(turn() for _ in range(100))]
    yield Measurement("Show 30 figures and 21 tables: longest stall", max(turns), limit=STALL)
    yield Measurement("Resize that page", max(turn(partial(view.resize, w, 680)) for w in (900, 1000)), limit=STALL)
    yield Measurement("Clear that page", turn(view.clear), limit=STALL)
    view.close()

    table = TableView(million)
    turn(table.show)
    turns = [turn(partial(table.verticalScrollBar().setValue, row)) for row in range(0, 1_000_000, 49_999)]
    yield Measurement("Scroll a million rows: slowest frame", max(turns), limit=0.03)
    table.close()


def _exports(folder):
    from desktop_app.drawing.report import save_report

    seconds = best_time(partial(save_report, [samples.sample_result()] * 10, folder / "report.pdf"))
    yield Measurement("Save a PDF report of 10 results", seconds)

    fields = (Field("id", "Patient"), *(Field(f"risk_{n}", f"Risk {n}", Style.PERCENT) for n in range(9)))
    rows = [{"id": f"P{row}", **{f"risk_{n}": 1 / (row + n + 3) for n in range(9)}} for row in range(100_000)]
    result = Result("Clinic list", "", tables=[Table("risks", "Risks", fields, rows)])

    def with_openpyxl():
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(list(row.values()))
        book.save(folder / "peer.xlsx")

    seconds = best_time(partial(save_workbook, [result], folder / "list.xlsx"), 1)
    yield Measurement("Save a workbook of 100,000 rows by 10", seconds, "openpyxl", best_time(with_openpyxl, 1))
