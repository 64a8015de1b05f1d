import re
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import resources
from desktop_app.widgets.job import any_job_running, stop_all_jobs
from desktop_app.window.main_window import EXAMPLES, TABS
from engine import DEVICE_NOTICE
from engine.analyses.study import read_study
from engine.settings import saved_preferences, site_folder
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    click,
    drop,
    findings_on_show,
    go_to,
    main_window,
    menu,
    open_dialog,
    settle,
    tick,
    visible_text,
)
from tests.support import SAMPLES


@pytest.fixture
def window(qtbot):
    return main_window(qtbot)


@pytest.fixture
def at_work(qtbot, window, tmp_path):
    """The breast cancer study, from a folder of its own, with a change that is not saved."""
    folder = shutil.copytree(resources.ROOT / "examples", tmp_path / "work")
    drop(window, folder / "breast_cancer.toml")
    settle(qtbot)
    go_to(window, "Models")
    settle(qtbot)
    assert not window.isWindowModified()
    tick(window, "Predictors", "grade")
    click(window, "Fit the model")
    settle(qtbot)
    assert window.isWindowModified()
    return folder


def test_the_window_opens_on_the_calculator_without_the_registrys_libraries():
    script = """
import sys
from desktop_app.application import start_qt
start_qt(with_display=False)
from PySide6.QtTest import QTest
from desktop_app.window.main_window import MainWindow
from desktop_app.widgets.job import stop_all_jobs
window = MainWindow()
window.show()
QTest.qWait(300)
stop_all_jobs(10)
print(window.calculator.isVisible(), [name for name in ("pandas", "scipy", "python_calamine") if name in sys.modules])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=resources.ROOT.parent)
    assert run.stdout.strip() == "True []", run.stderr


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_opens_unchanged_and_its_analyses_show_themselves(qtbot, window, example):
    menu(window, "File", "Open an example", EXAMPLES[example])
    settle(qtbot)
    pages = {"cox": "Models", "validate": "Validation", "population": "Life tables", "trends": "Trends"}
    for page in dict.fromkeys(pages[r.kind] for r in window.study.session.study.analyses if r.kind in pages):
        go_to(window, page)
        settle(qtbot)
        assert findings_on_show(window).result.simulated == example.startswith("simulated")
    assert not window.isWindowModified()


def test_ones_own_spreadsheet_starts_afresh_after_an_example(qtbot, window):
    menu(window, "File", "Open an example", "Breast")
    settle(qtbot)
    drop(window, resources.ROOT / "examples" / "simulated_registry.csv")
    settle(qtbot)
    click(window, "Use 6,000 patients")
    study = window.study.session.study
    assert (list(study.cohorts), study.analyses) == ([None], ())
    assert study.cohorts[None].simulated


def test_looking_through_the_tabs_leaves_nothing_to_save(qtbot, window):
    menu(window, "File", "Open an example", "Breast")
    for tab in TABS:
        settle(qtbot)
        go_to(window, tab.title)
    settle(qtbot)
    assert findings_on_show(window).result.title.startswith("Trends")
    assert not window.isWindowModified()


def test_closing_asks_before_choices_are_lost(qtbot, window, at_work):
    window.close()
    click(open_dialog(), "Cancel")
    assert window.isVisible()
    window.close()
    click(open_dialog(), "Save")
    qtbot.waitUntil(window.isHidden)
    assert "grade" in read_study(at_work / "breast_cancer.toml").analysis("Node-positive").predictors
    settle(qtbot)
    assert saved_preferences().recent_studies == (str(at_work / "breast_cancer.toml"),)


def test_a_save_that_fails_keeps_the_window_and_the_work(qtbot, window, at_work):
    shutil.rmtree(at_work)
    window.close()
    click(open_dialog(), "Save")
    settle(qtbot)
    assert "could not be saved" in open_dialog().text()
    click(open_dialog(), "OK")
    assert window.isVisible()
    assert window.isWindowModified()


def test_a_study_is_never_saved_over_its_spreadsheet(qtbot, window, at_work, monkeypatch):
    before = (at_work / "gbsg.csv").read_bytes()
    answer_file_dialogs(monkeypatch, at_work / "gbsg.csv")
    menu(window, "File", "Save study as")
    settle(qtbot)
    click(open_dialog(), "OK")
    assert (at_work / "gbsg.csv").read_bytes() == before


def test_an_unreadable_file_is_explained_and_the_work_is_kept(qtbot, window, at_work):
    findings = findings_on_show(window)
    drop(window, SAMPLES / "12_password.xlsx")
    settle(qtbot)
    assert "password" in visible_text(open_dialog() or window)
    if open_dialog():
        click(open_dialog(), "OK")
    go_to(window, "Models")
    assert findings_on_show(window) is findings


def test_a_changed_spreadsheet_must_be_confirmed_before_any_result(qtbot, window, at_work, monkeypatch):
    go_to(window, "Cohort")
    drop(window, at_work / "rotterdam.csv")
    settle(qtbot)
    click(window, "Use 2,982 patients")
    menu(window, "File", "Save study")
    settle(qtbot)
    lines = (at_work / "rotterdam.csv").read_text().splitlines()
    (at_work / "rotterdam.csv").write_text("\n".join(lines[:2001]))
    menu(window, "File", "Open a recent study", str(at_work))
    settle(qtbot)
    assert "has changed" in visible_text(window)
    assert window.study.session.cohort() is None
    assert button(window, "Use 2,000 patients").isEnabled()


def test_closing_during_a_fit_is_safe(qtbot, window, at_work):
    tick(window, "Predictors", "pgr")
    click(window, "Fit the model")
    assert any_job_running()
    window.close()
    click(open_dialog(), "Do not save")
    assert window.isHidden()
    assert stop_all_jobs(10)
    settle(qtbot)


def test_faulty_site_settings_are_named_and_show_no_more_than_the_calculator(qtbot):
    (site_folder() / "site.toml").write_text("calculator_only = yes")
    window = main_window(qtbot)
    assert "site.toml" in open_dialog().text()
    while open_dialog():
        click(open_dialog(), "OK")
    assert window.tabs.count() == 1


def test_f1_opens_the_current_tabs_page(qtbot, window):
    for tab in TABS:
        go_to(window, tab.title)
        settle(qtbot)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        QTest.keyClick(window, Qt.Key.Key_F1)
        assert open_dialog().browser.source().fileName() == tab.manual_page
        assert len(open_dialog().browser.toPlainText()) > 500
        click(open_dialog(), "Close")


def test_every_link_in_the_manual_leads_to_a_page_and_every_page_is_listed():
    pages, linked = set(resources.MANUAL.rglob("*.md")), set()
    for page in pages:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).is_file(), f"{page.name}: {target}"
            linked.add((page.parent / target).resolve())
    assert {page.name for page in pages if page.resolve() not in linked} <= {"index.md"}


def test_about_gives_the_notice_and_the_credits(window):
    menu(window, "Help", "About")
    assert all(words in visible_text(open_dialog()) for words in (DEVICE_NOTICE, "Human Mortality Database", "LGPL"))
    click(open_dialog(), "Close")
