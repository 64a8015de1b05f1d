"""Two patients, and the steps that the Calculator tab's tests share."""

from pypdf import PdfReader
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QLineEdit

from desktop_app.tabs.calculator.tab import CalculatorTab
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    on_screen,
    settle,
    shown,
    type_into,
)

OESOPHAGEAL = {
    "Years since surgery": "1",
    "Age at surgery": "65",
    "Sex": "Male",
    "Over 12 years of education": "No",
    "Tumour type": "Squamous",
    "Chemotherapy before surgery": "No",
    "Pathological stage": "0–I",
    "Resection margin": "R0",
    "Reoperation within 30 days": "No",
}
BREAST = {
    "Calculator": "Early breast cancer: PREDICT 3.1",
    "Years since surgery": "0",
    "Age at diagnosis": "57",
    "Past the menopause": "Yes",
    "Current smoker": "No",
    "ER status": "Positive",
    "PR status": "Positive",
    "HER2 status": "Negative",
    "Ki-67 status": "Negative",
    "Invasive size": "20",
    "Grade": "2",
    "Found by": "Symptoms",
    "Positive nodes": "2",
    "Radiotherapy": "No",
    "Hormone therapy": "5 years",
    "Chemotherapy": "3rd",
    "Bisphosphonates": "No",
}


def started(qtbot):
    tab = on_screen(qtbot, CalculatorTab())
    tab.activateWindow()
    qtbot.waitUntil(tab.isActiveWindow)
    settle(qtbot)
    return tab


def fill(parent, answers):
    for name, text in answers.items():
        typed = any(edit.accessibleName() == name for edit in shown(parent, QLineEdit))
        (type_into if typed else choose)(parent, name, text)


def offers_output(tab):
    (state,) = {button(tab, text).isEnabled() for text in ("Print", "Save as PDF", "Copy note")}
    return state


def saved_page(qtbot, tab, monkeypatch, path):
    answer_file_dialogs(monkeypatch, path)
    click(tab, "Save as PDF")
    settle(qtbot)
    (page,) = PdfReader(path).pages
    return page


def print_to(monkeypatch, path):
    def accept(dialog):
        dialog.printer().setOutputFileName(str(path))
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", accept)
