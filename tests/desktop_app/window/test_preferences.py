import shutil
import threading

import pytest
from PySide6.QtWidgets import QComboBox, QLineEdit

import resources
from engine import settings
from engine.settings import Preferences, load_preferences, remember, save_preferences, saved_preferences, user_folder
from tests.desktop_app.driving import choose, click, main_window, named, open_dialog, settle, type_into, visible_text
from tests.desktop_app.tabs.calculator.steps import fill


@pytest.fixture
def disk_answers(monkeypatch):
    """No preference reaches the disk until this is set."""
    answers, save = threading.Event(), settings.save_bytes
    monkeypatch.setattr(settings, "save_bytes", lambda *given, **how: answers.wait(30) and save(*given, **how))
    yield answers
    answers.set()


def test_choices_hold_before_a_slow_disk_has_saved_them(qtbot, disk_answers):
    tab = main_window(qtbot).calculator
    fill(tab, {"Calculator": "General population", "General population": "United States"})
    qtbot.waitUntil(lambda: "Which country" not in visible_text(tab))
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
