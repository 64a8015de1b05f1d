import datetime as dt

import openpyxl
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from desktop_app.widgets.table_view import TableView
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    named,
    open_dialog,
    settle,
    visible_text,
)
from tests.desktop_app.tabs.calculator.steps import (
    fill,
    print_to,
)


def test_a_clinic_list_from_spreadsheet_to_workbook_and_pages(qtbot, tab, tmp_path, monkeypatch):
    (tmp_path / "list.csv").write_text(
        "Name;Age;Gender;education_over_12;histology;chemotherapy;stage;margin;reoperation;Operated\n"
        f"Åsa;65,5;K;no;Squamous;NO;II;R0;no;01/02/{dt.date.today().year - 3}\n"
        f"=Bo;95;M;no;squamous;no;II;R0;no;03/04/{dt.date.today().year - 3}\n"
        f"Cai;70;M;no;squamous;no;III;R0;no;05/06/{dt.date.today().year - 3}\n",
        encoding="utf-8",
    )
    click(tab, "Clinic list")
    settle(qtbot)
    dialog = open_dialog()
    answer_file_dialogs(monkeypatch, tmp_path / "list.csv")
    click(dialog, "Open a spreadsheet")
    settle(qtbot)
    fill(dialog, {"Patient label": "Name", "Time since surgery": "From the dates in Operated"})
    settle(qtbot)
    assert 'input "sex"' in visible_text(dialog)
    choose(dialog, "Column for Sex", "Gender")
    fill(dialog, {"Sex: K": "Female", "Sex: M": "Male"})
    settle(qtbot)
    assert not button(dialog, "Save the workbook").isEnabled()
    click(dialog, "Day")
    settle(qtbot)
    assert "2 of 3 rows scored" in visible_text(dialog)
    for text, name in (("Save the workbook", "out.xlsx"), ("Save pages", "out.pdf")):
        answer_file_dialogs(monkeypatch, tmp_path / name)
        click(dialog, text)
        settle(qtbot)
    _, first, second, _ = openpyxl.load_workbook(tmp_path / "out.xlsx")["Patients"].iter_rows()
    assert sum(cell.value for cell in first[2:5]) == pytest.approx(1)
    assert (second[1].value, second[1].data_type, second[2].value) == ("=Bo", "s", None)
    assert "30 to 90" in second[5].value
    pages = [page.extract_text().split() for page in PdfReader(tmp_path / "out.pdf").pages]
    assert [("Åsa" in words, "Female" in words) for words in pages] == [(True, True), (False, False)]
    print_to(monkeypatch, tmp_path / "printed.pdf")
    click(dialog, "Print 2 pages")
    settle(qtbot)
    assert len(PdfReader(tmp_path / "printed.pdf").pages) == 2
    QTest.keyClick(named(dialog, "Patients", TableView), Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle(qtbot)
    assert "Åsa" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()
    answer_file_dialogs(monkeypatch, tmp_path / "list.csv")
    click(dialog, "Save the workbook")
    settle(qtbot)
    assert "never saved over" in open_dialog().text()
    open_dialog().reject()
    assert (tmp_path / "list.csv").read_text(encoding="utf-8").startswith("Name;")
    dialog.reject()
