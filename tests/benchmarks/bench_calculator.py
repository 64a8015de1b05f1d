"""The clinician's waits: an edit, a page, and a long list. The local models are fitted to simulated patients."""

import csv
import datetime as dt
import tempfile
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np
import pytest

from desktop_app.application import start_qt
from engine.analyses.clinic_list import ListRequest, score_sheet
from engine.prediction.calculator_file import save_calculator
from engine.prediction.general_population import find_population
from engine.prediction.outlook import clock
from engine.prediction.outlook.calculation import calculate
from engine.prediction.surroundings import Surroundings
from engine.progress import silent
from engine.sheets.reading import read_sheet
from tests.benchmarks.harness import COLON_ROWS, Measurement, best_time
from tests.calculator_support import any_consultation, calculator_of

BUILT_IN = ("oesophageal", "predict-breast-3.1", "predict-breast-2.2", "general-population")
KINDS = (*BUILT_IN, "cox", "cox_each", "fine_gray", "royston_parmar", "mixture", "blocks")
LIST_ROWS = 100_000


def measure():
    start_qt(with_display=False)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SURVIVAL_DESK_HOME", folder)
        patch.setenv("SURVIVAL_DESK_SITE", folder)
        Path(folder, "site.toml").write_text('life_table = "us"')
        for kind in KINDS:
            calculator = calculator_of(kind, COLON_ROWS)
            yield Measurement(f"Calculator: an edit redrawn, {kind}", _edit(calculator, Path(folder)), limit=0.03)
        for kind in BUILT_IN[:2]:
            yield Measurement(f"Calculator: a PDF page, {kind}", _page(calculator_of(kind), Path(folder)), limit=0.3)
        for kind in (*BUILT_IN[:2], "cox", "cox_each", "royston_parmar"):
            seconds = _list(calculator_of(kind, COLON_ROWS), Path(folder))
            remark = "each from their own time survived; without reading the file"
            yield Measurement(f"Calculator: {LIST_ROWS:,} patients scored, {kind}", seconds, limit=2.0, remark=remark)


def _edit(calculator, folder):
    from PySide6.QtWidgets import QApplication, QLineEdit

    from desktop_app.tabs.calculator.input_form import InputForm
    from desktop_app.tabs.calculator.tab import CalculatorTab
    from desktop_app.widgets.job import any_job_running

    save_calculator(calculator, folder / "timed.sdcalc")
    tab = CalculatorTab()
    tab.resize(1366, 680)
    tab.show()
    tab.open_file(folder / "timed.sdcalc")
    while any_job_running():
        QApplication.processEvents()
    consultation = any_consultation(calculator, np.random.default_rng(5))
    edits = {edit.accessibleName().split()[0]: edit for edit in tab.findChildren(QLineEdit)}
    if clock.asks_survived(calculator):
        edits["Years"].setText("1")
    tab.findChild(InputForm).set_answers(dict(consultation.answers))
    ages = cycle(("61", "62", "73"))

    def edit():
        edits["Age"].setText(next(ages))
        for _ in range(2):  # the layout, then the painting that it asks for
            QApplication.processEvents()

    seconds = median(best_time(edit, 1) for _ in range(15))
    assert tab.results.outlook is not None, tab.results.placeholder.text
    tab.close()
    return seconds


def _page(calculator, folder):
    from desktop_app.drawing.patient_page import save_patient_pages

    outlook = calculate(calculator, any_consultation(calculator, np.random.default_rng(5)), find_population("us"))
    return best_time(lambda: save_patient_pages(folder / "page.pdf", [(outlook, "")], Surroundings()))


def _list(calculator, folder):
    random, names = np.random.default_rng(6), [item.name for item in calculator.inputs]
    patients = [any_consultation(calculator, random).answers for _ in range(200)]
    yearly = clock.counts_whole_years(calculator)
    survived = random.integers(0, 5, LIST_ROWS) if yearly else random.integers(366, 1800, LIST_ROWS)
    with (folder / "list.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, [*names, "since"])
        writer.writeheader()
        writer.writerows({**patient, "since": time} for patient, time in zip(cycle(patients), survived.tolist()))
    sheet = read_sheet(folder / "list.csv")
    unit, table = "years" if yearly else "days", find_population("us")
    request = ListRequest(at=5, survived="since", unit=unit, inputs={}, today=dt.date.today(), population=table)
    assert len(score_sheet(calculator, sheet, request, silent).scored) == LIST_ROWS
    return best_time(lambda: score_sheet(calculator, sheet, request, silent), 1)
