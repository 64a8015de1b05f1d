"""Someone who clicks anything at any moment must meet no error and see no stale result."""

import os
import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QPushButton,
    QTabBar,
)

import resources
from desktop_app.error_log import log_path
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.job import stop_all_jobs
from engine.analyses.workspace import Workspace
from engine.progress import silent
from engine.results.display import result_text
from tests.desktop_app.driving import LEFT, drop, main_window, menu, open_dialog, settle, shown
from tests.support import REFERENCE, SAMPLES

SEEDS = range(int(os.environ.get("SURVIVAL_DESK_FIRST_SEED", 0)), int(os.environ.get("SURVIVAL_DESK_SEEDS", 2)))
STEPS = 400
TYPED = ("", "", "", "1", "2", "5", "0", "0,5", "65", "-1", "1, 3", "2015", "2015-2019", "2018-06-30", "<b>&", "1e9")
FILES = (
    *sorted(SAMPLES.glob("*")),
    REFERENCE / "data" / "lifetable_finland.csv",
    *sorted((resources.ROOT / "examples").glob("*.csv")),
    *sorted((resources.ROOT / "calculators").glob("*")),
)


def act(chance, front):
    controls = [c for kind in (QAbstractButton, QComboBox, QLineEdit, QListWidget, QTabBar) for c in shown(front, kind)]
    controls = [c for c in controls if c.isEnabled() and not (isinstance(c, QPushButton) and c.menu())]
    if not controls:
        return
    # Without this leaning, forms would be edited for ever and seldom run.
    control = chance.choices(controls, [5 if c.property("role") in ("primary", "main") else 1 for c in controls])[0]
    if isinstance(control, QAbstractButton):
        QTest.mouseClick(control, LEFT, pos=control.rect().adjusted(0, 0, 16 - control.width(), 0).center())
    elif isinstance(control, QComboBox):
        for _ in range(chance.randint(1, 3)):
            QTest.keyClick(control, chance.choice([Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Home]))
    elif isinstance(control, QLineEdit):
        control.selectAll()
        QTest.keyClick(control, Qt.Key.Key_Delete)
        QTest.keyClicks(control, chance.choice(TYPED))
    elif isinstance(control, QTabBar):
        QTest.mouseClick(control, LEFT, pos=control.tabRect(chance.randrange(control.count())).center())
    elif control.count():
        item = control.item(chance.randrange(control.count()))
        control.scrollToItem(item)
        QTest.mouseClick(control.viewport(), LEFT, pos=control.visualItemRect(item).center())


def assert_fresh(window, checked):
    """What is on show must be what a workspace with no memory finds for the form as it stands."""
    for panel in shown(window, AnalysisPanel):
        assert panel.view.isVisible() == (panel.findings is not None)
        if panel.findings is not None:
            request, workspace = panel.form.request(panel.saved.name), panel.session.workspace
            state = (request, panel.findings, *workspace.cohorts.values(), *workspace.study.analyses)
            if checked.get(panel) != state:
                fresh = Workspace(workspace.study, workspace.cohorts).findings(request, silent)
                assert result_text(panel.findings.result) == result_text(fresh.result)
                checked[panel] = state


@pytest.mark.parametrize("seed", SEEDS)
def test_random_clicks(qtbot, monkeypatch, tmp_path, seed):
    chance, checked = random.Random(seed), {}
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(chance.choice(FILES)), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(chance.choice(FILES))], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(tmp_path / f"out.{dialog.defaultSuffix()}")])
    # The system's own dialogs block: files are accepted, and printing is declined.
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    for name in ("QPrintDialog", "QPrintPreviewDialog"):
        monkeypatch.setattr(f"PySide6.QtPrintSupport.{name}.exec", lambda _: 0)
    window = main_window(qtbot)
    menu(window, "File", "Open an example", ("Breast", "A simulated")[seed % 2])
    settle(qtbot)
    assert window.study.session.cohort() is not None
    for _ in range(STEPS):
        dialog, roll = open_dialog(), chance.random()
        if dialog is not None and roll < 0.15:
            QTest.keyClick(dialog, Qt.Key.Key_Escape)
        elif dialog is None and roll < 0.01:
            drop(window, chance.choice(FILES))
        else:
            act(chance, dialog or window)
        # Until then no job's answer is delivered, so the clicks land in mid-job and a seed always takes the same path.
        if chance.random() < 0.3:
            settle(qtbot)
        assert not log_path().exists(), log_path().read_text()
        assert_fresh(window, checked)
    for dialog in QApplication.topLevelWidgets():
        if isinstance(dialog, QDialog):
            dialog.reject()
    menu(window, "File", "Export the whole study")
    window.hide()
    assert stop_all_jobs(30)
    settle(qtbot)
    while open_dialog():
        open_dialog().reject()
