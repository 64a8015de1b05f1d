import shutil

import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QTableView

from desktop_app.tabs.cohort.tab import CohortTab
from desktop_app.widgets.session import Session
from engine.progress import silent
from engine.sheets.formats import open_file
from engine.sheets.reading import read_sheet
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    go_to,
    named,
    on_screen,
    open_dialog,
    settle,
    tick,
    type_into,
    visible_text,
)
from tests.support import SAMPLES


@pytest.fixture
def session():
    return Session()


@pytest.fixture
def tab(qtbot, session):
    return on_screen(qtbot, CohortTab(session))


@pytest.fixture
def bring(qtbot, session, tab):
    def bring(path):
        session.import_wanted.emit(None, path and SAMPLES / path)
        settle(qtbot)

    return bring


@pytest.fixture
def press(qtbot, tab):
    def press(text, parent=None):
        settle(qtbot)
        click(parent or tab, text)
        settle(qtbot)

    return press


def test_a_clean_workbook_takes_two_clicks(monkeypatch, session, tab, press):
    answer_file_dialogs(monkeypatch, SAMPLES / "clean.xlsx")
    press("Open a spreadsheet")
    model = named(tab, "Preview of the file", QTableView).model()
    assert [model.index(0, column).data() for column in (0, 2, 8)] == ["000025", "1944-12-12", "1.267"]
    assert session.cohort() is None
    press("Use 60 patients")
    assert session.cohort().causes == ("cancer", "other")
    assert "60 patients" in tab.overview.result.headline


def test_codes_and_unit_are_asked_and_then_remembered(qtbot, session, tab, bring, press):
    bring("trap_1_status_1_2.csv")
    press("Months")
    assert not button(tab, "Use").isEnabled()
    choose(tab, "Meaning of 1", "Died, of any cause")
    choose(tab, "Meaning of 2", "Alive")
    press("Use")
    assert session.cohort().events().sum() == 39
    other = Session()
    second = on_screen(qtbot, CohortTab(other))
    other.import_wanted.emit(None, SAMPLES / "trap_1_status_1_2.csv")
    settle(qtbot)
    assert "remembered" in visible_text(second)
    assert "60 patients with 39 deaths" in visible_text(second)


def test_problem_rows_wait_for_agreement_and_can_be_saved(monkeypatch, tmp_path, session, tab, bring, press):
    bring("trap_3_impossible_rows.csv")
    assert not button(tab, "Use").isEnabled()
    answer_file_dialogs(monkeypatch, tmp_path / "problems.xlsx")
    press("Save this list")
    assert read_sheet(tmp_path / "problems.xlsx").columns["Row"].values.tolist() == [4, 15, 17, 29, 43, 52, 62]
    press("Leave out 7 rows")
    press("Use 54 patients")
    assert len(session.cohort()) == 54


def test_a_question_about_an_unused_column_can_be_answered_or_left(session, tab, bring, press):
    bring("16_hand_typed.xlsx")
    assert button(tab, "Use").isEnabled()
    press("Yes, the value is missing")
    press("Use")
    assert session.cohort().column("cystatin_c_mg_l").missing.sum() == 6


def test_icd_codes_are_given_their_meaning(session, tab, bring, press):
    bring("17_death_date_and_icd.xlsx")
    choose(tab, "Meaning of Every other cause", "Died of something else")
    for code in ("C15", "C16"):
        choose(tab, f"Meaning of {code}", "Died of the cancer")
    press("Use")
    assert (session.cohort().causes, session.cohort().events("cancer").sum()) == (("cancer", "other"), 31)


def test_a_changed_file_keeps_the_roles_and_asks_again(tmp_path, session, tab, bring, press):
    export = shutil.copy(SAMPLES / "10_filtered_rows.xlsx", tmp_path / "export.xlsx")
    bring(export)
    press("No, only the visible rows")
    press("Use 52 patients")
    export.chmod(0o600)
    export.write_bytes(export.read_bytes() + b" ")
    bring(None)
    assert "has changed" in visible_text(tab)
    assert named(tab, "Status", QComboBox).currentText() == "status"
    press("Yes, include them")
    press("Use 60 patients")
    assert len(session.cohort()) == 60


def test_an_unreadable_file_leaves_the_open_work(session, bring, press):
    bring("clean.csv")
    press("Use")
    bring("12_password.xlsx")
    assert "password" in open_dialog().text()
    open_dialog().accept()
    assert len(session.cohort()) == 60


def test_shaping_and_wording(qtbot, session, tab, bring, press):
    bring("clean.csv")
    press("Filters, bands")
    press("Group a number")
    choose(open_dialog(), "Column", "age")
    type_into(open_dialog(), "Bands begin at", "65")
    press("OK", open_dialog())
    press("Merge or rename")
    choose(open_dialog(), "Column", "stage")
    tick(open_dialog(), "Levels", "I", "II")
    type_into(open_dialog(), "New name", "Early")
    press("OK", open_dialog())
    press("Choose a reference")
    choose(open_dialog(), "Column", "stage")
    choose(open_dialog(), "Compare with", "IV")
    press("OK", open_dialog())
    press("Wording")
    type_into(tab, "The event is", "recurrence or death")
    press("Study end")
    type_into(tab, "Landmark (years)", "x")
    settle(qtbot)
    assert not button(tab, "Use").isEnabled()
    choose(tab, "Country", "None")
    settle(qtbot)
    assert not button(tab, "Use").isEnabled()
    type_into(tab, "Landmark (years)", "1")
    press("Use")
    cohort = session.cohort()
    assert (len(cohort), cohort.column("stage").levels) == (51, ("IV", "Early", "III"))
    assert cohort.column("age_group").levels == ("under 65", "65 or more")
    assert cohort.wording.event_free == "alive without recurrence"


def test_a_further_cohort_is_added_and_shown(monkeypatch, qtbot, session, tab, bring, press):
    bring("clean.csv")
    press("Use")
    answer_file_dialogs(monkeypatch, SAMPLES / "trap_7_short_follow_up.csv")
    next(action for action in tab.findChildren(QAction) if action.text().startswith("Add another")).trigger()
    type_into(open_dialog(), "Its name", "Later")
    press("OK", open_dialog())
    assert named(tab, "Cohort on show", QComboBox).currentText() == "Later"
    press("Use")
    assert [session.cohort(name).events().sum() for name in (None, "Later")] == [39, 10]
    choose(tab, "Cohort on show", "Main cohort")
    go_to(tab, "Import")
    settle(qtbot)
    assert "clean.csv: 60 rows" in visible_text(tab)


def test_the_blank_template(monkeypatch, tmp_path, press):
    answer_file_dialogs(monkeypatch, tmp_path / "template.xlsx")
    press("Save a blank template")
    assert open_file(tmp_path / "template.xlsx").grid(None, None, None, silent).line(0)[:3] == [
        "patient_id",
        "sex",
        "birth_date",
    ]
