import math

import pytest
from PySide6.QtTest import QTest

from desktop_app.tabs.life_tables.tab import LifeTablesTab
from engine.analyses.study import request_from
from engine.prediction.life_table_library import find_life_table, life_table_names, read_stored
from tests.desktop_app.driving import (
    LEFT,
    answer_file_dialogs,
    button,
    choose,
    click,
    drop,
    go_to,
    on_screen,
    open_dialog,
    session_with,
    settle,
    tick,
    type_into,
    visible_text,
)
from tests.population_support import patients, random_patients


@pytest.fixture
def open_tab(qtbot):
    def open_tab(cohort=None, session=None):
        tab = on_screen(qtbot, LifeTablesTab(session or session_with(cohort)))
        settle(qtbot)
        return tab

    return open_tab


def write_table(path, headings, hazards):
    lines = (
        f"{sex},{year},{age},{rate}" for sex, rate in hazards.items() for year in (2000, 2001) for age in range(101)
    )
    path.write_text("\n".join([headings, *lines]))
    return path


def pick_from_library(qtbot, tab, row):
    listing = tab.library.list
    QTest.mouseClick(listing.viewport(), LEFT, pos=listing.visualItemRect(listing.item(row)).center())
    settle(qtbot)


def tables(tab):
    return {table.name: table.rows for table in tab.panel.findings.result.tables}


def test_no_country_is_assumed_and_each_view_follows_the_form(qtbot, open_tab):
    tab = open_tab(random_patients(200, seed=1))
    assert tab.panel.findings is None
    assert "Choose the life table" in visible_text(tab)

    choose(tab, "Life table", "United States (Human")
    choose(tab, "Compare groups of", "arm")
    choose(tab, "Expected curve", "Yearly")
    settle(qtbot)
    assert {row["group"] for row in tables(tab)["smr"]} == {"A", "B"}
    assert "yearly" in tables(tab)["survival"][0]

    choose(tab, "Show", "Relative")
    choose(tab, "Standardise for age", "ICSS 1")
    click(tab, "More options")
    type_into(tab, "Period approach: calendar years", "2003-2008")
    assert tab.panel.findings is None
    settle(qtbot)
    assert {"crude", "standardised", "intervals"} <= tables(tab).keys()

    type_into(tab, "Period approach: calendar years", "")
    choose(tab, "Show", "One patient")
    type_into(tab, "The patient's row in the spreadsheet", "5")
    settle(qtbot)
    assert "row 5" in tab.panel.findings.result.headline

    choose(tab, "Show", "Ways of matching")
    settle(qtbot)
    assert "patient" not in tables(tab)
    assert {row["shift"] for row in tables(tab)["age_shift"]} == {-15, 0, 15}


def test_leaving_patients_out_needs_agreement_for_each_choice_of_table(qtbot, open_tab):
    tab = open_tab(patients([2, 3, 4], 1, 70, "2005-01-01", "male", ["Finland", "Suomi", "Denmark"]))
    choose(tab, "Life table", "Finland")
    settle(qtbot)
    click(tab, "Finland")  # what "Suomi" means
    settle(qtbot)
    assert 'Row 4: the life table has no country "Denmark"' in visible_text(tab)
    click(tab, "Leave out 1 patient")
    settle(qtbot)
    assert tab.panel.findings.result.samples[0].used == 2

    choose(tab, "Life table", "Denmark")
    settle(qtbot)
    assert tab.panel.findings is None

    choose(tab, "Life table", "Several")
    tick(tab, "Life tables", "Finland (old: ends in 2013)", "Denmark (old: ends in 2012)")
    settle(qtbot)
    assert tab.panel.findings.result.samples[0].used == 3


def test_a_saved_request_is_shown_unchanged(qtbot, open_tab):
    session = session_with(random_patients(200, seed=1))
    options = {"life_table": "us-nchs", "standard": "icss2", "period": [2003, 2008], "unmatched": "leave_out"}
    request = request_from({"name": "Saved", "kind": "population", "patient_row": 3, **options})
    session.set_study(session.study.with_analysis(request))
    tab = open_tab(session=session)
    assert tab.form.request("Saved") == request
    assert session.study.analyses == (request,)
    assert "standardised" in tables(tab)


def test_a_dropped_file_is_asked_about_checked_remembered_and_used(qtbot, open_tab, tmp_path):
    tab = open_tab(patients([2, 3], 1, 70, "2000-01-01", "male"))
    drop(tab, write_table(tmp_path / "popmort.csv", "sex,year,age,rate", {1: 50, 2: 40}))
    for answer in ("Death rate per 1,000", "1 is male"):
        settle(qtbot)
        assert not button(tab, "Add to the library").isEnabled()
        click(tab, answer)
    settle(qtbot)
    assert "20.0 years for men and 25.0 years for women" in visible_text(tab)
    click(tab, "Add to the library")
    settle(qtbot)
    assert "Type the country" in visible_text(tab)
    type_into(tab, "Country", "Atlantis")
    click(tab, "Add to the library")
    settle(qtbot)
    assert find_life_table("atlantis-2000-2001").countries == ("Atlantis",)

    click(tab, "Use this table")
    settle(qtbot)
    assert tables(tab)["smr"][0]["expected"] == pytest.approx(0.05 * 5)


def test_a_file_with_unknown_headings_is_mapped_by_hand(qtbot, open_tab, tmp_path, monkeypatch):
    tab = open_tab()
    answer_file_dialogs(monkeypatch, write_table(tmp_path / "t.csv", "who,when,old,risk", {"X": 0.1, "Y": 0.05}))
    go_to(tab, "Library of life tables")
    click(tab, "Import a life table")
    settle(qtbot)
    click(tab, "Map the file by hand")
    for name, heading in {
        "Age": "old",
        "Calendar year": "when",
        "Sex": "who",
        "The numbers are": "Probability of dying (qx)",
    }.items():
        choose(tab, name, heading)
    for name, text in {"Code for men": "X", "Code for women": "Y", "Country": "Mu", "Name": "Mu <b>"}.items():
        type_into(tab, name, text)
    settle(qtbot)
    click(tab, "Add to the library")
    settle(qtbot)
    assert find_life_table("mu-b").series_for("male").hazard[0][0] == pytest.approx(-math.log(0.9))
    assert "Mu <b>" in visible_text(tab)


def test_the_second_sex_can_be_dropped_later_and_a_bad_file_changes_nothing(qtbot, open_tab, tmp_path):
    tab = open_tab()
    go_to(tab, "Library of life tables")
    assert "mortality.org" in visible_text(tab)
    drop(tab, write_table(tmp_path / "a.csv", "sex,year,age,qx", {"male": 0.05}))
    settle(qtbot)
    assert "no rates for women" in visible_text(tab)
    drop(tab, write_table(tmp_path / "b.csv", "sex,year,age,qx", {"female": -0.04}))
    settle(qtbot)
    assert "Cell D2" in visible_text(tab)
    click(tab, "Cancel the import")
    assert life_table_names() == ["denmark", "finland", "us", "us-nchs"]


def test_a_copy_is_saved_imported_and_removed(qtbot, open_tab, tmp_path, monkeypatch):
    tab = open_tab()
    go_to(tab, "Library of life tables")
    pick_from_library(qtbot, tab, 0)
    assert not button(tab, "Remove").isEnabled()
    answer_file_dialogs(monkeypatch, tmp_path / "copy.json")
    click(tab, "Save a copy")
    settle(qtbot)
    assert read_stored(tmp_path / "copy.json") == find_life_table("denmark")

    drop(tab, tmp_path / "copy.json")
    settle(qtbot)
    click(tab, "Add to the library")
    settle(qtbot)
    assert len(life_table_names()) == 5
    click(tab, "Remove")
    click(open_dialog(), "Remove")
    settle(qtbot)
    assert len(life_table_names()) == tab.library.list.count() == 4
