import numpy as np
import pytest

from engine.columns import patients_from, take
from engine.errors import Refusal
from engine.prediction.calculator_file import read_calculator, save_calculator
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.snapshot import Consultation
from engine.prediction.publishing import with_flags_as_choices
from tests.hazards_support import competing_cohort
from tests.support import make_cohort, run_analyses


def fitted(cohort, kind="cox", **options):
    return run_analyses(cohort, {"kind": kind, "predictors": ["x"], **options})


@pytest.mark.parametrize("kind", ["cox", "fine_gray", "royston_parmar"])
def test_a_calculator_stops_where_ten_patients_remain_and_agrees_with_the_fit_until_then(kind):
    cohort = competing_cohort()
    findings, tenth = fitted(cohort, kind), np.sort(cohort.time)[-10]
    model, patients, times = findings.calculator.model, take(cohort.patients(["x"]), slice(5)), np.array([1, tenth])
    assert model.span == (0, tenth)
    assert findings.fit.model.span[1] == cohort.time.max()
    np.testing.assert_allclose(model.risk(patients, times), findings.fit.model.risk(patients, times), rtol=1e-12)
    with pytest.raises(Refusal, match="no further"):
        model.risk(patients, times + 0.01)
    assert any("A calculator stops at" in note for note in findings.result.notes)


def test_a_well_populated_horizon_is_kept():
    findings = fitted(competing_cohort(), horizon=3)
    assert findings.calculator.model.span == (0, 3)
    assert not any("A calculator" in note for note in findings.result.notes)


def test_each_stratum_stops_by_itself():
    cohort = competing_cohort()
    tenths = tuple(np.sort(members.time)[-10] for members in cohort.groups("centre").values())
    assert fitted(cohort, strata="centre").calculator.model.strata_followed_to == tenths


def test_a_death_among_the_first_two_to_enter_does_not_halve_everyones_survival():
    time, entry = np.r_[0.5, np.linspace(2, 9, 59)], np.r_[0, 0, np.ones(58)]
    cohort = make_cohort(time, np.arange(60) % 2 == 0, {"x": np.arange(60) % 7}, entry=entry)
    model = fitted(cohort).calculator.model
    assert model.span[0] == 0.5
    assert model.risk(patients_from([{"x": 3}]), np.array([1.5])).item() == 0
    assert "Set a landmark" in fitted(cohort, "fine_gray").unpublishable


def test_nine_patients_make_no_calculator():
    cohort = make_cohort(np.arange(1, 10), np.ones(9), {"x": [3, 1, 4, 1, 5, 9, 2, 6, 5]})
    assert "never 10 patients" in fitted(cohort).unpublishable


@pytest.mark.parametrize("kind", ["cox", "royston_parmar"])
def test_a_flag_published_as_a_choice_predicts_the_same(kind, tmp_path):
    cohort = competing_cohort()
    findings = fitted(make_cohort(cohort.time, cohort.events(), {"x": cohort.column("x").values > 0}), kind)
    save_calculator(with_flags_as_choices(findings.calculator), tmp_path / "flag.sdcalc")
    calculator = read_calculator(tmp_path / "flag.sdcalc")
    assert [choice.value for choice in calculator.inputs[0].choices] == ["0", "1"]
    for value in (0, 1):
        shown = calculate(calculator, Consultation(answers={"x": str(value)}, times=(2.0,))).risks.by_outcome[-1, 0]
        assert shown == pytest.approx(findings.fit.model.risk(patients_from([{"x": value}]), np.array([2.0])).item())


def test_a_calculator_never_claims_a_whole_year_that_it_would_refuse():
    assert fitted(competing_cohort(), horizon=2.997).calculator.model.span[1] == 2.99
