import os
import subprocess
import sys
import tempfile

from pypdf import PdfReader
from PySide6.QtGui import QGuiApplication

from engine.settings import site_folder, user_folder
from tests.desktop_app.driving import (
    click,
    settle,
)
from tests.desktop_app.tabs.calculator.steps import OESOPHAGEAL, fill, saved_page, started


def test_no_patient_value_is_left_on_disk_but_in_the_page_asked_for(qtbot, tmp_path, monkeypatch):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for variable in ("TMPDIR", "TEMP", "TMP", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(scratch))
    tab = started(qtbot)
    fill(tab, {"Calculator": "Early breast"})
    fill(tab, {"Calculator": "Oesophageal", "General population": "United States"})
    fill(tab, OESOPHAGEAL | {"Age at surgery": "63.217", "Patient label": "Zelda Quist"})
    settle(qtbot)
    click(tab, "Copy note")
    text = saved_page(qtbot, tab, monkeypatch, tmp_path / "page.pdf").extract_text()
    for words in (text, QGuiApplication.clipboard().text()):
        assert {"Zelda", "63.217"} <= set(words.split())
    tab.close()
    left = [path for folder in (tmp_path, user_folder(), site_folder()) for path in folder.rglob("*") if path.is_file()]
    values = [text.encode(encoding) for text in ("Zelda", "63.217", "quamous") for encoding in ("utf-8", "utf-16-le")]
    others = [path for path in left if path.name != "page.pdf"]
    assert [path for path in others if any(value in path.read_bytes() for value in values)] == []
    assert {path.name for path in others} <= {"preferences.json", "QtProject.conf"}  # Qt's own, for its file dialog
    assert (user_folder() / "preferences.json").read_text() == '{"calculator":"oesophageal","life_table":"us"}'
    assert "Zelda" not in str(PdfReader(tmp_path / "page.pdf").metadata)


def test_the_file_dialog_leaves_no_folder_name_behind(tmp_path):
    script = """
import sys
from desktop_app.application import start_qt
start_qt(with_display=False)
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget
from desktop_app.widgets.file_dialogs import ask_to_save
window = QWidget()
QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
QTimer.singleShot(0, lambda: QApplication.activeModalWidget().accept())
assert ask_to_save(window, "Save", sys.argv[1], "PDF (*.pdf)")
QTimer.singleShot(0, QApplication.quit)
QApplication.exec()
settings = QSettings(QSettings.Scope.UserScope, "QtProject")
assert settings.allKeys()
assert "Zelda" not in str([settings.value(key) for key in settings.allKeys()])
"""
    (tmp_path / "Zelda").mkdir()
    command = [sys.executable, "-c", script, tmp_path / "Zelda" / "page.pdf"]
    subprocess.run(command, check=True, timeout=60, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)})
