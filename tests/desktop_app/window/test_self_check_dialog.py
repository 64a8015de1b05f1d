from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from desktop_app.window.self_check_dialog import SelfCheckDialog
from engine.analyses import self_check
from tests.desktop_app.driving import answer_file_dialogs, click, on_screen, open_dialog, settle, visible_text


def opened(qtbot):
    window = on_screen(qtbot, QWidget())
    dialog = SelfCheckDialog(window)
    dialog.show()
    return window, dialog


def test_it_runs_at_once_and_saves_its_report(qtbot, tmp_path, monkeypatch):
    _window, dialog = opened(qtbot)
    settle(qtbot)
    assert "All 17 checks passed" in visible_text(dialog)
    answer_file_dialogs(monkeypatch, tmp_path / "filed.pdf")
    click(dialog, "Save PDF")
    settle(qtbot)
    assert "All 17 checks passed" in " ".join(PdfReader(tmp_path / "filed.pdf").pages[0].extract_text().split())
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert open_dialog() is None


def test_cancel_closes_it_and_ends_the_job(qtbot):
    _window, dialog = opened(qtbot)
    click(dialog, "Cancel")
    settle(qtbot)
    assert open_dialog() is None


def test_a_damaged_installation_is_explained(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(self_check, "FOLDER", tmp_path)
    _window, dialog = opened(qtbot)
    settle(qtbot)
    assert "could not be run" in visible_text(dialog)
    assert "study.toml" in visible_text(dialog)
