import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from desktop_app.widgets.export_bar import ExportDialog
from desktop_app.widgets.figure_view import FigureView
from desktop_app.widgets.result_view import ResultView
from desktop_app.widgets.table_view import TableView
from engine import SIMULATED_NOTICE
from engine.sheets.reading import read_sheet
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    named,
    on_screen,
    settle,
    shown,
    visible_text,
)
from tests.sample_results import forest, patient_list, sample_result, stacked_plot
from tests.support import SAMPLES


@pytest.fixture
def view(qtbot):
    view = on_screen(qtbot, ResultView())
    view.show_result(sample_result())
    settle(qtbot)
    yield view
    QApplication.clipboard().clear()


def first_row(view):
    model = named(view, "Survival by group", TableView).model()
    return [model.index(0, column).data() for column in range(3)]


def choose_from_menu(place):
    for key in [Qt.Key.Key_Down] * (place + 1) + [Qt.Key.Key_Return]:
        QTest.keyClick(QApplication.activePopupWidget(), key)


def test_a_result_is_shown_in_order_and_as_plain_text(view):
    text = visible_text(view)
    parts = ["Five years after", SIMULATED_NOTICE, "Only 3", "Hazard ratios", "by group", "left out", "Kaplan-Meier"]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert {label.textFormat() for label in shown(view, QLabel)} == {Qt.TextFormat.PlainText}
    assert first_row(view) == ["=1+1", "3", "2 (67%)"]


def test_clearing_leaves_nothing_to_see_or_print(view, qtbot):
    view.show_result(sample_result())
    view.clear()
    assert visible_text(view) == ""
    settle(qtbot)
    assert not shown(view, FigureView)
    assert not button(view, "Print").isEnabled()


def test_a_long_result_is_built_bit_by_bit_and_can_be_jumped_through(view, qtbot):
    view.show_result(sample_result(figures=[replace(stacked_plot(), title=f"Plot {n}") for n in range(12)]))
    assert not shown(view, FigureView)
    choose(view, "Go to", "Figure: Plot 9")
    settle(qtbot)

    def in_sight():
        return [p.figure.title for p in shown(view, FigureView) if not p.viewport().visibleRegion().isEmpty()]

    qtbot.waitUntil(lambda: in_sight()[:1] == ["Plot 9"])
    assert view.contents.currentText() == "Figure: Plot 9"
    view.scroller.verticalScrollBar().setValue(0)
    assert view.contents.currentText() == "Summary"


def test_a_figure_is_as_tall_as_its_rows_need(view, qtbot):
    view.show_result(sample_result(figures=[forest(1), forest(25)]))
    settle(qtbot)
    short, long = shown(view, FigureView)
    assert long.height() > 10 * short.height()
    assert long.drawing.row_heights[0] == short.drawing.row_heights[0]


def test_the_wheel_over_a_plot_scrolls_the_page(view):
    plot = shown(view, FigureView)[0]
    before = plot.grab().toImage()
    QTest.wheelEvent(view.windowHandle(), QPointF(plot.mapTo(view, QPoint(200, 100))), QPoint(0, -120))
    assert view.scroller.verticalScrollBar().value() > 0
    assert plot.grab().toImage() == before


def test_a_million_rows_are_read_only_as_they_come_into_sight(qtbot):
    class Rows(Sequence):
        read = 0

        def __len__(self):
            return 1_000_000

        def __getitem__(self, index):
            self.read += 1
            return {"id": f"P{index}", "row": index + 2, "risk": 0.5}

    rows = Rows()
    table = on_screen(qtbot, TableView(replace(patient_list(), rows=rows)))
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(5, 5))
    QTest.keyClick(table, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    table.grab()
    assert table.indexAt(QPoint(5, table.viewport().height() - 5)).data() == "P999999"
    assert rows.read < 1000


def test_a_table_or_its_selected_rows_are_copied(view, qtbot):
    click(view, "Copy Survival by group")
    settle(qtbot)
    copied = QApplication.clipboard().mimeData()
    assert copied.html().count("<tr>") == 5
    table = named(view, "Survival by group", TableView)
    table.setCurrentIndex(table.model().index(2, 0))
    QTest.keyClick(table, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle(qtbot)
    lines = QApplication.clipboard().text().splitlines()
    assert [line.split("\t")[0] for line in lines[:3]] == ["Group", "Group 2", "Group 3"]


def test_a_figure_is_copied_and_saved(view, qtbot, monkeypatch, tmp_path):
    click(view, "Copy Hazard ratios")
    settle(qtbot)
    answer_file_dialogs(monkeypatch, tmp_path / "forest.png")
    click(view, "Save Hazard ratios")
    choose_from_menu(0)
    settle(qtbot)
    assert QImage(str(tmp_path / "forest.png")).size() == QApplication.clipboard().image().size()
    assert 'Saved "forest.png".' in visible_text(view)


def test_hidden_counts_stay_hidden_on_screen_and_in_every_export(view, qtbot, monkeypatch, tmp_path):
    click(view, "Hide counts under five")
    settle(qtbot)
    assert first_row(view) == ["=1+1", "<5", "<5"]
    assert "Risk for each patient" not in visible_text(view)
    for action, name in (
        ("Save PDF", "all.pdf"),
        ("Save workbook", "all.xlsx"),
        ("Save Survival by group", "one.xlsx"),
    ):
        answer_file_dialogs(monkeypatch, tmp_path / name)
        click(view, action)
        if name == "one.xlsx":
            choose_from_menu(0)
        settle(qtbot)
    assert "Only <5 patients" in " ".join(PdfReader(tmp_path / "all.pdf").pages[0].extract_text().split())
    for name in ("all.xlsx", "one.xlsx"):
        assert openpyxl.load_workbook(tmp_path / name)["Survival by group"]["B3"].value == "<5"


def test_printing_sends_the_report(view, qtbot, monkeypatch, tmp_path):
    def print_to_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return 1

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    click(view, "Print")
    settle(qtbot)
    assert "Five years after" in " ".join(PdfReader(tmp_path / "printed.pdf").pages[0].extract_text().split())


def test_a_failed_save_gives_a_message_and_keeps_the_result(view, qtbot, monkeypatch, tmp_path):
    answer_file_dialogs(monkeypatch, tmp_path / "missing" / "report.pdf")
    click(view, "Save PDF")
    settle(qtbot)
    (box,) = shown(view, QMessageBox)
    assert "could not be saved" in box.text()
    assert "Saved" not in visible_text(view)
    assert button(view, "Save PDF").isEnabled()


def test_a_whole_study_is_exported(view, qtbot, monkeypatch, tmp_path):
    dialog = ExportDialog(view, [sample_result(), sample_result(title="Second")])
    dialog.open()
    answer_file_dialogs(monkeypatch, tmp_path / "study.xlsx")
    click(dialog, "Save workbook")
    settle(qtbot)
    assert {"1 Survival by group", "2 Survival by group"} < set(
        openpyxl.load_workbook(tmp_path / "study.xlsx").sheetnames
    )


def test_an_export_never_replaces_a_spreadsheet_that_was_read(qtbot, view, tmp_path, monkeypatch):
    source = Path(shutil.copy(SAMPLES / "clean.xlsx", tmp_path))
    read_sheet(source)
    answer_file_dialogs(monkeypatch, source)
    click(view, "Save workbook")
    settle(qtbot)
    (box,) = shown(view, QMessageBox)
    assert "never saved over" in box.text()
    box.reject()
    assert source.read_bytes() == (SAMPLES / "clean.xlsx").read_bytes()


def test_no_figure_is_drawn_squeezed_while_the_page_grows(qtbot, monkeypatch):
    room, paint = [], FigureView.paintEvent

    def watched(view, event):
        room.append(view.parentWidget().height() - view.geometry().bottom())
        paint(view, event)

    monkeypatch.setattr(FigureView, "paintEvent", watched)
    view = on_screen(qtbot, ResultView())
    view.show_result(sample_result())
    settle(qtbot)
    assert min(room) >= 0
