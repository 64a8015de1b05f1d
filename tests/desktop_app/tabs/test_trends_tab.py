import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

import resources
from desktop_app.tabs.trends.tab import TrendsTab
from engine.analyses.study import read_study
from engine.analyses.workspace import Workspace
from tests.desktop_app.driving import (
    LEFT,
    answer_file_dialogs,
    choose,
    click,
    on_screen,
    session_with,
    settle,
    tick,
    type_into,
)
from tests.simulated_registry import simulated_cohort
from tests.simulated_trends import simulate, two_cancers


@pytest.fixture
def open_table(qtbot, monkeypatch, tmp_path):
    def opened(tab, table, name="grouped.csv"):
        table.to_csv(tmp_path / name, index=False)
        answer_file_dialogs(monkeypatch, tmp_path / name)
        click(tab, "Open grouped data")
        settle(qtbot)

    return opened


def tab_for(qtbot, cohort=None):
    tab = on_screen(qtbot, TrendsTab(session_with(cohort)))
    settle(qtbot)
    return tab


def test_the_empty_tab_offers_the_example_which_opens_unchanged(qtbot):
    tab = tab_for(qtbot)
    with qtbot.waitSignal(tab.session.example_wanted) as wish:
        click(tab, "Try with example data")
    tab.session.open(Workspace(read_study(resources.ROOT / "examples" / f"{wish.args[0]}.toml")), None)
    settle(qtbot)
    assert tab.findings.result.simulated
    assert not tab.session.unsaved


def test_a_file_is_opened_and_one_group_chosen(qtbot, open_table):
    tab = tab_for(qtbot)
    open_table(tab, two_cancers())
    assert tab.findings.result.title == "Trends in relative survival, by cancer"
    tick(tab, "cancer", "Simulated B")
    type_into(tab, "Years of diagnosis", "1990-2015")
    choose(tab, "Most joinpoints (turns in the trend)", "1")
    assert tab.findings is None
    settle(qtbot)
    (request,) = tab.session.study.analyses
    assert (request.filter, request.years, request.max_joinpoints) == ({"cancer": ("Simulated B",)}, (1990, 2015), 1)
    assert tab.findings.result.headline.count("From ") == 2

    open_table(tab, simulate(relative=False), "other.csv")
    (request,) = tab.session.study.analyses
    assert (request.filter, request.years, request.max_joinpoints) == ({}, None, 1)
    assert tab.findings.result.title == "Trends in cause-specific survival"


def test_unknown_headings_are_mapped_in_the_form_or_by_answering(qtbot, open_table):
    tab = tab_for(qtbot)
    open_table(tab, simulate().rename(columns={"died": "tote", "expected": "erwartet"}))
    assert "number who died" in tab.placeholder.text
    choose(tab, "Died", "tote")
    settle(qtbot)
    click(tab.placeholder, "erwartet (0.969")
    settle(qtbot)
    assert tab.findings.result.title == "Trends in relative survival"
    assert tab.form.fields["columns"].value() == {"died": "tote", "expected": "erwartet"}


def test_a_corrected_file_of_the_same_name_is_read_again(qtbot, open_table):
    tab = tab_for(qtbot)
    open_table(tab, simulate().assign(died=-1))
    assert "cannot be a count" in tab.placeholder.text
    open_table(tab, simulate(last=2015))
    assert "2015" in tab.findings.result.headline
    open_table(tab, simulate(last=2017))
    assert "2017" in tab.findings.result.headline


def test_a_dropped_file_is_opened(qtbot, tmp_path):
    tab, files = tab_for(qtbot), QMimeData()
    simulate().to_csv(tmp_path / "dropped.csv", index=False)
    files.setUrls([QUrl.fromLocalFile(tmp_path / "dropped.csv")])
    how = (Qt.DropAction.CopyAction, files, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(tab, QDragEnterEvent(QPointF(tab.rect().center()), *how))
    QApplication.sendEvent(tab, QDropEvent(QPointF(tab.rect().center()), *how))
    settle(qtbot)
    assert tab.findings.result.samples[0].file == "dropped.csv"


def test_the_cohort_gives_overall_cause_specific_or_relative_trends(qtbot, open_table):
    tab = tab_for(qtbot, simulated_cohort(3000, first_year=2005))
    assert tab.findings.result.title == "Trends in survival"
    choose(tab, "Outcome", "One cause: cancer")
    settle(qtbot)
    assert tab.findings.result.title == "Trends in cause-specific survival"
    click(tab, "Relative to the general population")
    assert "Choose the life table" in tab.placeholder.text
    choose(tab, "Life table", "United States")
    settle(qtbot)
    assert tab.findings.result.title == "Trends in relative survival"

    open_table(tab, simulate())
    assert tab.findings.result.samples[0].file == "grouped.csv"
    click(tab, "Use the open cohort instead")
    settle(qtbot)
    assert tab.findings.result.simulated
