"""What the window remembers holds at once, whatever the disk does."""

import shutil
import threading

import pytest
from PySide6.QtWidgets import QComboBox, QLineEdit

import resources
from engine import files
from engine.cohort.draft import first_draft
from engine.progress import silent
from engine.settings import Preferences, load_preferences, remember, save_preferences, saved_preferences, user_folder
from tests.desktop_app.driving import (
    choose,
    click,
    drop,
    main_window,
    named,
    open_dialog,
    settle,
    type_into,
    visible_text,
)
from tests.desktop_app.tabs.calculator.steps import fill
from tests.support import SAMPLES


@pytest.fixture
def disk_answers(monkeypatch):
    """No save ends until this is set."""
    answers = threading.Event()
    monkeypatch.setattr(files, "fsync", lambda _file: answers.wait(60))
    yield answers
    answers.set()


def test_choices_hold_before_a_slow_disk_has_saved_them(qtbot, disk_answers):
    tab = main_window(qtbot).calculator
    fill(tab, {"Calculator": "General population", "General population": "United States"})
    qtbot.waitUntil(lambda: "Which country" not in visible_text(tab), timeout=30_000)
    for before, after in (("", "First Clinic"), ("First Clinic", "Second Clinic")):
        click(tab, "Page settings")
        assert named(open_dialog(), "Hospital name", QLineEdit).text() == before
        type_into(open_dialog(), "Hospital name", after)
        click(open_dialog(), "Save")
    chosen = Preferences(calculator="general-population", life_table="us", hospital="Second Clinic")
    assert (load_preferences(), saved_preferences()) == (chosen, Preferences())
    disk_answers.set()
    settle(qtbot)
    assert saved_preferences() == chosen


def test_a_slow_disk_loses_no_recent_study(qtbot, disk_answers, tmp_path):
    folder = shutil.copytree(resources.ROOT / "examples", tmp_path / "examples")
    window, studies = main_window(qtbot), [folder / "breast_cancer.toml", folder / "simulated_trends.toml"]
    for study in studies:
        window.open_file(study)
        qtbot.waitUntil(lambda study=study: study.stem in window.windowTitle(), timeout=30_000)
    disk_answers.set()
    settle(qtbot)
    assert saved_preferences().recent_studies == tuple(str(study) for study in reversed(studies))


def test_roles_are_remembered_before_a_slow_disk_has_saved_them(qtbot, disk_answers, monkeypatch, tmp_path):
    first, second = main_window(qtbot), main_window(qtbot)
    drop(first, SAMPLES / "clean.xlsx")
    settle(qtbot)
    click(first, "Use 60 patients")
    drop(second, SAMPLES / "clean.csv")
    qtbot.waitUntil(lambda: "were remembered" in visible_text(second), timeout=30_000)
    assert not list(user_folder().glob("column-roles/*.json"))
    disk_answers.set()
    settle(qtbot)
    monkeypatch.setenv("SURVIVAL_DESK_HOME", str(shutil.copytree(user_folder(), tmp_path / "after a restart")))
    assert first_draft(SAMPLES / "clean.csv", None, silent).notice.startswith("Roles and labels were remembered")


def test_a_population_holds_and_can_be_dropped_where_nothing_can_be_saved(qtbot):
    (user_folder() / "preferences.json").mkdir()
    tab = main_window(qtbot).calculator
    choose(tab, "Calculator", "General population")
    for name, asks in (("United States", False), ("Choose…", True)):
        choose(tab, "General population", name)
        settle(qtbot)
        assert named(tab, "General population", QComboBox).currentText().startswith(name)
        assert ("Which country" in visible_text(tab)) == asks


def test_two_windows_keep_their_own_choices_and_save_only_what_they_change():
    remember(life_table="us")
    save_preferences(["life_table"])
    (user_folder() / "preferences.json").write_text('{"life_table": "finland", "hospital": "Example Clinic"}')
    remember(paper="A4")
    save_preferences(["paper"])
    assert load_preferences() == Preferences(life_table="us", paper="A4")
    assert saved_preferences() == Preferences(life_table="finland", hospital="Example Clinic", paper="A4")
