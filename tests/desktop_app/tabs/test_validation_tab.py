import datetime as dt
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QComboBox

from desktop_app.tabs.validation.tab import ValidationTab
from engine.analyses.study import Study, request_from
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.columns import Numbers
from engine.prediction.calculator_file import save_calculator
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    go_to,
    named,
    on_screen,
    session_with,
    settle,
    type_into,
    visible_text,
)
from tests.engine.validation.simulated import oesophagectomies, registry
from tests.support import run_analyses

COX = {"name": "Ours", "kind": "cox", "predictors": ["x", "stage"], "cause": "cancer", "horizon": 5}


def tab_with(qtbot, cohort, *tables, **others):
    session = session_with(cohort, **others)
    session.set_study(replace(session.study, analyses=tuple(map(request_from, tables))))
    tab = on_screen(qtbot, ValidationTab(session))
    settle(qtbot)
    return tab, session


def pick(qtbot, tab, name, text):
    choose(tab, name, text)
    settle(qtbot)


def run(qtbot, panel):
    click(panel, panel.form.action)
    settle(qtbot)
    return panel.findings


def test_a_published_model_is_validated_recalibrated_and_offered_for_publishing(qtbot):
    tab, session = tab_with(qtbot, oesophagectomies(600, 1, pace=0.5))
    assert "Choose a model" in visible_text(tab)
    pick(qtbot, tab, "Model", "Oesophageal")
    assert "overstates" in run(qtbot, tab.validating).result.headline

    pick(qtbot, tab, "Outcome", "One cause: cancer")
    assert tab.validating.findings is None
    assert "deaths from cancer" in run(qtbot, tab.validating).result.headline

    click(tab, "Recalibrate this model")
    settle(qtbot)
    assert run(qtbot, tab.currentWidget()).calculator.origin.parent == "oesophageal 1.0"
    with qtbot.waitSignal(session.publish_wanted) as wanted:
        click(tab, "Publish as calculator")
    assert wanted.args[0].kind == "recalibrate"


def test_a_second_spreadsheet_becomes_the_external_cohort_and_is_matched_by_hand(qtbot, monkeypatch, tmp_path):
    tab, session = tab_with(qtbot, registry(500, 1), COX)
    pick(qtbot, tab, "Model", "Ours")
    answer_file_dialogs(monkeypatch, tmp_path / "Elsewhere.xlsx")
    with qtbot.waitSignal(session.import_wanted) as wanted:
        click(tab, "Open another spreadsheet")
    assert wanted.args == ["Elsewhere", tmp_path / "Elsewhere.xlsx"]

    other = registry(500, 2)
    columns = {"marker": other.source.columns["x"], "stage": Numbers(other.source.columns["stage"].codes + 1.0)}
    coded = replace(other, causes=("tumour", "rest"), source=replace(other.source, columns=columns))
    session.set_cohort("Elsewhere", CohortChoices(file="Elsewhere.xlsx"), coded)
    settle(qtbot)
    assert named(tab, "Patients", QComboBox).currentText() == "Elsewhere"
    choose(tab, "Column for X", "marker")
    choose(tab, "Stage: 1", "early")
    choose(tab, "Stage: 2", "late")
    type_into(tab, "At (years from the start)", "4")
    assert run(qtbot, tab.validating) is None
    click(tab, "tumour")
    settle(qtbot)

    check = {"kind": "validate", "model": "Ours", "cohort": "other", "times": [4]}
    expected = run_analyses(registry(500, 1), COX, check, other=other)
    assert tab.validating.findings.result.headline == expected.result.headline
    assert named(tab, "Cause for cancer", QComboBox).currentText() == "tumour"


def test_a_calculator_file_is_validated_and_a_damaged_one_is_explained(qtbot, monkeypatch, tmp_path):
    save_calculator(run_analyses(registry(500, 1), COX).calculator, tmp_path / "good.sdcalc")
    (tmp_path / "bad.sdcalc").write_text("{")
    tab, _ = tab_with(qtbot, registry(500, 2))
    answer_file_dialogs(monkeypatch, tmp_path / "bad.sdcalc")
    click(tab, "Open a calculator file")
    settle(qtbot)
    assert "damaged" in visible_text(tab)
    answer_file_dialogs(monkeypatch, tmp_path / "good.sdcalc")
    click(tab, "Open a calculator file")
    settle(qtbot)
    assert run(qtbot, tab.validating).validation.external
    assert "damaged" not in visible_text(tab)


def test_one_click_keeps_the_patients_it_was_fitted_to(qtbot):
    tab, _ = tab_with(qtbot, registry(300, 1), COX | {"keep": [{"column": "x", "min": 0}]})
    pick(qtbot, tab, "Model", "Ours")
    click(tab, "Use the patients it was fitted to")
    click(tab, "More options")
    type_into(tab, "Bootstrap samples", "20")
    assert any("these same patients" in text for text in run(qtbot, tab.validating).result.cautions)


def test_a_window_takes_years_or_dates(qtbot):
    tab, session = tab_with(qtbot, registry(3000, 1), COX)
    go_to(tab, "Recalibrate")
    pick(qtbot, tab, "Model", "Ours")
    type_into(tab, "Use the follow-up in, from", "2011")
    assert "both ends" in visible_text(tab)
    assert not button(tab.currentWidget(), "Recalibrate").isEnabled()
    type_into(tab, "Use the follow-up in, to", "2012-06-30")
    click(tab, "Show updating year by year")
    assert run(qtbot, tab.currentWidget()).result.table("updating_on_next").rows
    assert session.study.analyses[-1].window == (2011, dt.date(2012, 6, 30))


@pytest.mark.parametrize(
    "table",
    [
        {"kind": "validate", "cause": "cancer", "cohort": "other", "group": "stage", "compare_with": "Theirs"},
        {"kind": "validate", "cohort": "other", "compare_cohort": "main", "causes": {"cancer": ["cancer", "other"]}},
        {"kind": "validate", "inputs": {"stage": {"value": "late"}}, "survived": 1, "outside_range": "leave_out"},
        {
            "kind": "recalibrate",
            "window": [2010, dt.date(2012, 1, 1)],
            "target": [2013, 2013],
            "updating": [2011, 2012],
        },
    ],
)
def test_a_saved_request_is_shown_and_run_unchanged(qtbot, table):
    tab, session = tab_with(qtbot, registry(100, 3))
    request = request_from(
        {"name": "Saved", "model": "Ours"} | ({"bootstrap": 0} if table["kind"] == "validate" else {}) | table
    )
    models = (request_from(COX), request_from(COX | {"name": "Theirs", "predictors": ["x"]}))
    cohorts = {None: registry(1500, 1), "other": registry(500, 2)}
    study = Study({name: CohortChoices(file="a.csv") for name in cohorts}, (*models, request))
    session.open(Workspace(study, cohorts), None)
    go_to(tab, table["kind"].capitalize())
    settle(qtbot)
    assert tab.currentWidget().form.request("Saved") == request
    assert tab.currentWidget().findings is not None


def test_a_validated_model_is_published_from_here_and_recalibrated_for_one_cause(qtbot):
    tab, session = tab_with(qtbot, registry(500, 1), COX | {"cause": "each"}, other=registry(500, 2))
    pick(qtbot, tab, "Model", "Ours")
    pick(qtbot, tab, "Patients", "other")
    run(qtbot, tab.validating)
    with qtbot.waitSignal(session.publish_wanted) as wanted:
        click(tab, "Publish this model")
    assert [each.external for each in session.workspace.calculator(wanted.args[0]).validations] == [True]
    click(tab, "Recalibrate this model")
    settle(qtbot)
    pick(qtbot, tab, "Outcome", "One cause: cancer")
    assert "deaths from cancer" in run(qtbot, tab.currentWidget()).result.headline
