import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop_app.tabs.calculator.tab import CalculatorTab
from desktop_app.tabs.models.publish_dialog import PublishDialog
from desktop_app.tabs.models.publish_inputs import InputTable
from desktop_app.tabs.models.tab import ModelsTab
from engine.analyses.study import Study, request_from
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.columns import patients_from
from engine.prediction.calculator_file import read_calculator
from engine.prediction.inputs import Choice, ChoiceInput
from engine.prediction.library import user_calculators_folder
from tests.desktop_app.driving import (
    button,
    choose,
    click,
    go_to,
    named,
    on_screen,
    open_dialog,
    session_with,
    settle,
    tick,
    type_into,
    visible_text,
)
from tests.simulated_registry import simulated_cohort
from tests.support import make_cohort, run_analyses


@pytest.fixture(scope="module")
def cohort():
    return simulated_cohort(1500)


@pytest.fixture
def tab(qtbot, cohort):
    return on_screen(qtbot, ModelsTab(session_with(cohort)))


def fit(qtbot, tab, *predictors):
    tick(tab, "Predictors", *predictors)
    click(tab, "Fit the model")
    settle(qtbot)
    assert tab.currentWidget().findings, visible_text(tab)
    return tab.currentWidget().findings


def terms(findings):
    return [row["term"] for row in findings.result.table("coefficients").rows]


def test_each_of_many_inputs_is_published_and_asked_for_in_order(qtbot):
    random = np.random.default_rng(1)
    columns = {f"x{n}": random.normal(size=600) for n in range(40)}
    cohort = make_cohort(random.exponential(size=600), np.ones(600), columns)
    draft = run_analyses(cohort, {"kind": "cox", "predictors": list(columns)}).calculator
    window = on_screen(qtbot, QWidget())
    dialog = PublishDialog(window, draft)
    dialog.show()
    type_into(dialog, "Who it is for", "Anyone")
    click(dialog, "The rest are known")
    with qtbot.waitSignal(dialog.published) as published:
        click(dialog, "Publish")
    calculator = on_screen(qtbot, CalculatorTab())
    calculator.open_file(published.args[0])
    settle(qtbot)
    type_into(calculator, "Years since diagnosis", "0")
    named(calculator, "X0", QLineEdit).setFocus()
    for name in columns:
        assert calculator.results.outlook is None
        assert calculator.focusWidget().accessibleName() == name.upper()
        QTest.keyClicks(calculator.focusWidget(), "0\t")
    assert calculator.results.outlook is not None
    click(calculator, "New patient")
    assert calculator.results.outlook is None


def test_an_empty_tab_says_what_it_is_for_and_offers_the_example(qtbot):
    session = session_with()
    tab = on_screen(qtbot, ModelsTab(session))
    assert "Fit a model to see" in visible_text(tab)
    with qtbot.waitSignal(session.example_wanted):
        click(tab, "Try with example data")


@pytest.mark.parametrize("kind", ["Cox", "Fine-Gray", "Royston-Parmar", "Mixture"])
def test_each_family_is_fitted_from_its_defaults(qtbot, tab, kind):
    choose(tab, "Kind of model", kind)
    findings = fit(qtbot, tab, "age", "sex")
    assert kind in findings.result.title
    assert tab.currentWidget().form.table()["cause"] == ("each" if kind in ("Fine-Gray", "Mixture") else "all")
    assert any(term.endswith("sex=Female") for term in terms(findings))
    assert button(tab, "Publish as calculator").isEnabled()


def test_a_result_goes_when_the_form_or_the_cohort_changes(qtbot, tab, cohort):
    panel, first = tab.currentWidget(), fit(qtbot, tab, "age")
    tick(tab, "Predictors", "stage")
    assert panel.findings is None
    assert not panel.view.isVisible()
    assert not panel.publish_button.isVisible()
    tick(tab, "Predictors", "stage")
    assert panel.findings is first
    panel.session.set_cohort(None, CohortChoices(file="next.csv"), cohort.take(np.arange(700)))
    assert panel.findings is None
    settle(qtbot)
    assert panel.findings.result.samples[0].used == 700


def test_an_edit_during_a_fit_drops_its_answer(qtbot, tab):
    tick(tab, "Predictors", "age")
    click(tab, "Fit the model")
    tick(tab, "Predictors", "sex")
    settle(qtbot)
    assert tab.currentWidget().findings is None
    assert tab.currentWidget().session.study.analyses == ()


def test_cancel_changes_nothing_and_the_fit_can_be_started_again(qtbot, tab):
    tick(tab, "Predictors", "age")
    click(tab, "Fit the model")
    click(tab, "Cancel")
    settle(qtbot)
    assert "Cancelled" in visible_text(tab)
    assert tab.currentWidget().session.study.analyses == ()
    assert terms(fit(qtbot, tab)) == ["age"]


def test_splines_interactions_and_filters(qtbot, tab):
    tick(tab, "Predictors", "age", "sex")
    click(tab, "Curved effects")
    for text in ("Add a curved effect", "Add an interaction"):
        click(tab, text)
        click(open_dialog(), "OK")
    click(tab, "Which patients")
    click(tab, "Add a filter")
    choose(open_dialog(), "Column", "stage")
    click(open_dialog(), "OK")
    assert "Say which values" in visible_text(open_dialog())
    tick(open_dialog(), "Keep", "Regional")
    click(open_dialog(), "OK")
    findings = fit(qtbot, tab)
    assert {"age:s3", "age:s1*sex=Female"} <= set(terms(findings))
    assert set(findings.fit.cohort.column("stage").without_empty_levels().levels) == {"Regional"}


def test_a_saved_request_comes_back_whole_with_keys_that_have_no_field(qtbot, tab, cohort):
    table = {
        "name": "Mine",
        "kind": "mixture",
        "chance": ["stage"],
        "timing": ["age"],
        "splines": {"age": [50, 60, 75]},
    }
    request = request_from(table | {"seed": 7, "landmark": 0, "keep": [{"column": "age", "max": 90}]})
    panel = tab.currentWidget()
    panel.session.open(Workspace(Study({None: CohortChoices(file="a")}, (request,)), {None: cohort}), None)
    settle(qtbot)
    assert panel.form.request("Mine") == request
    assert not panel.session.unsaved


def test_two_models_are_compared_and_one_predicts_for_a_profile(qtbot, tab):
    fit(qtbot, tab, "age")
    click(tab, "New")
    second = fit(qtbot, tab, "stage")
    go_to(tab, "Compare")
    tick(tab, "Models", "Model 1", "Model 2")
    click(tab, "Compare")
    settle(qtbot)
    assert '"Model 2" has the lowest AIC' in visible_text(tab)
    go_to(tab, "Predict")
    choose(tab, "Model", "Model 2")
    click(tab, "Add a patient profile")
    settle(qtbot)
    type_into(open_dialog(), "Age", "70")
    choose(open_dialog(), "Stage", "Regional")
    click(open_dialog(), "OK")
    type_into(tab, "At these years", "5")
    click(tab, "Predict")
    settle(qtbot)
    (row,) = tab.currentWidget().findings.result.table("survival").rows
    risk = second.fit.model.risk(patients_from([{"age": 70, "stage": "Regional"}]), np.array([5.0]))
    assert row["estimate"] == pytest.approx(1 - risk.item())


def test_many_choices_are_labelled_in_order_from_the_keyboard(qtbot, tab):
    draft = fit(qtbot, tab, "age", "chemotherapy").calculator
    centres = ChoiceInput(name="centre", label="Centre", choices=tuple(Choice(f"C{n}", "") for n in range(25)))
    table = on_screen(qtbot, InputTable(replace(draft, inputs=(centres, *draft.inputs))))
    table.activateWindow()
    qtbot.waitUntil(table.isActiveWindow)
    settle(qtbot)
    named(table, "Label for centre", QLineEdit).setFocus()
    for number in range(25):
        QTest.keyClicks(table.focusWidget(), "\t")
        QTest.keyClicks(table.focusWidget(), f"Ward {number}")
    for name in ("When centre is known", "Label for age"):
        QTest.keyClicks(table.focusWidget(), "\t")
        assert table.focusWidget().accessibleName() == name
    click(table, "The rest are known")
    assert table.edited()[0].choices == tuple(Choice(f"C{n}", f"Ward {n}") for n in range(25))


def test_publishing_asks_when_inputs_are_known_and_never_replaces_a_file(qtbot, tab):
    findings = fit(qtbot, tab, "age", "chemotherapy")

    def publish(known):
        dialog = PublishDialog(tab, findings.calculator)
        dialog.open()
        type_into(dialog, "Who it is for", "Anyone <b>simulated</b>")
        type_into(dialog, "Label for chemotherapy Yes", "Given")
        if known:
            choose(dialog, "When chemotherapy is known", known)
        click(dialog, "Publish")
        settle(qtbot)
        if open_dialog() is None:
            return "published"
        problem = visible_text(dialog)
        click(dialog, "Cancel")
        return problem

    assert "becomes known" in publish(None)
    assert "landmark of at least 0.5 years" in publish("Within 6 months")
    assert not user_calculators_folder().exists()
    assert publish("At diagnosis") == "published"
    assert "already in that folder" in publish("At diagnosis")
    (path,) = user_calculators_folder().iterdir()
    calculator, patients, times = (
        read_calculator(path),
        findings.fit.cohort.patients(findings.fit.columns),
        np.arange(6.0),
    )
    assert calculator.origin.simulated
    assert [choice.label for choice in calculator.inputs[1].choices] == ["No", "Given"]
    assert calculator.model.risk(patients, times) == pytest.approx(findings.fit.model.risk(patients, times), rel=1e-12)
