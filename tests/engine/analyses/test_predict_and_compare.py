import math
from dataclasses import replace

import numpy as np
import pytest

from engine import DAYS_PER_YEAR
from engine.errors import Refusal
from engine.prediction.terms import columns_used
from tests.reference.cases import assert_close, cases, cohort_of, terms_of
from tests.support import make_cohort, run_analyses


def column(findings, table, key, **where):
    rows = findings.result.table(table).rows
    return [row[key] for row in rows if where.items() <= row.items()]


@pytest.fixture(scope="module")
def cohort():
    random = np.random.default_rng(4)
    x, group = random.normal(size=600), random.choice(["a", "b", "c"], 600)
    x += group == "b"
    first, second = random.exponential(6 / np.exp(0.6 * x)), random.exponential(12, 600)
    time = np.minimum(np.minimum(first, second), 8)
    status = np.where(time == 8, 0, np.where(first < second, 1, 2))
    gappy = np.where(random.random(600) < 0.1, np.nan, random.normal(size=600))
    return make_cohort(time, status, {"x": x, "group": group, "gappy": gappy}, ("cancer", "other"))


def model(name="m", kind="cox", predictors=("x", "group"), **options):
    return {"name": name, "kind": kind, "predictors": list(predictors), **options}


@cases("cox", "rotterdam_efron")
def test_profiles_agree_with_r(case):
    in_days = cohort_of(case)
    cohort, names = replace(in_days, time=in_days.time / DAYS_PER_YEAR), columns_used(terms_of(case))
    asked = {
        "kind": "predict",
        "model": "m",
        "profiles": [{name: profile[name] for name in names} for profile in case["profiles"]],
        "times": [time / DAYS_PER_YEAR for time in case["times"]],
        "rmst_to": case["rmst_to"] / DAYS_PER_YEAR,
    }
    findings, profiles = run_analyses(cohort, model(predictors=names), asked), case["expected"]["profiles"]
    for ours, theirs in {"estimate": "survival", "se": "se", "lower": "lower", "upper": "upper"}.items():
        expected = [profile["curve"][theirs] for profile in profiles]
        assert_close("cox", case["id"], column(findings, "survival", ours), expected, 1e-8, 1e-6, ours)
    means = np.array(column(findings, "restricted_mean", "estimate")) * DAYS_PER_YEAR
    assert means == pytest.approx([profile["rmst"] for profile in profiles], rel=1e-6)


@cases("royston_parmar", "brcancer_hazard_df3")
def test_averages_and_adjusted_curves_agree_with_r(case):
    fitted = model(kind="royston_parmar", predictors=columns_used(terms_of(case)), df=3)
    asked, expected = {"kind": "predict", "model": "m", "times": case["times"][:4]}, case["expected"]
    overall = run_analyses(cohort_of(case), fitted, asked)
    adjusted = run_analyses(cohort_of(case), fitted, asked | {"group": "hormonal", "adjusted": True})
    groups = [(overall, "all", expected["marginal"])] + [(adjusted, g, v) for g, v in expected["standardised"].items()]
    for findings, group, values in groups:
        for ours, theirs in {"estimate": "survival", "se": "se"}.items():
            got = column(findings, "survival", ours, group=group)
            assert_close("royston_parmar", case["id"], got, values[theirs][:4], 1e-6, 1e-4, ours)


def test_adjusting_removes_a_difference_that_another_predictor_explains(cohort):
    def gap(adjusted):
        asked = {"kind": "predict", "model": "m", "group": "group", "adjusted": adjusted, "times": [3]}
        a, b, _ = column(run_analyses(cohort, model(), asked), "survival", "estimate")
        return a - b

    assert gap(False) > 0.1 > abs(gap(True))


def test_conditional_survival_and_causes_add_up(cohort):
    asked = {"kind": "predict", "model": "m", "profiles": [{"x": 0.5, "group": "b"}], "times": [2, 5]}
    at_2, at_5 = column(run_analyses(cohort, model(cause="each"), asked), "survival", "estimate")
    later = run_analyses(cohort, model(cause="each"), asked | {"survived": 2, "times": [5]})
    assert column(later, "survival", "estimate") == pytest.approx([at_5 / at_2])
    assert sum(column(later, "risk", "estimate")) == pytest.approx(1 - at_5 / at_2)


def test_each_kind_of_risk_gives_only_what_it_supports(cohort):
    asked, fine_gray = {"kind": "predict", "model": "m"}, model(kind="fine_gray", cause="cancer")
    assert [table.name for table in run_analyses(cohort, fine_gray, asked).result.tables] == ["risk"]
    for beyond_it in ({"survived": 1}, {"rmst_to": 5}):
        with pytest.raises(Refusal, match="one cause"):
            run_analyses(cohort, fine_gray, asked | beyond_it)
    assert "if no other cause" in run_analyses(cohort, model(cause="cancer"), asked).result.headline


@pytest.mark.parametrize(
    "fault", [{"profiles": [{"x": 50, "group": "a"}]}, {"profiles": [{"x": 0}]}, {"times": [9]}, {"rmst_to": 9}]
)
def test_nothing_is_extrapolated_or_assumed(cohort, fault):
    with pytest.raises(Refusal):
        run_analyses(cohort, model(), {"kind": "predict", "model": "m"} | fault)


def test_models_are_compared_on_the_patients_they_share(cohort):
    small, large = model("small", predictors=["x"]), model("large", predictors=["x", "group", "gappy"])
    findings = run_analyses(cohort, small, large, {"kind": "compare", "models": ["small", "large"]})
    shared = cohort.complete(["gappy"])
    logliks = [run_analyses(shared, one).fit.estimates[0].loglik for one in (small, large)]
    assert column(findings, "models", "n") == [len(shared)] * 2
    assert column(findings, "models", "aic") == pytest.approx([2 - 2 * logliks[0], 8 - 2 * logliks[1]])
    assert column(findings, "models", "bic")[0] == pytest.approx(math.log(shared.events().sum()) - 2 * logliks[0])
    (test,) = findings.result.table("tests").rows
    assert (test["df"], test["chisq"]) == (3, pytest.approx(2 * (logliks[1] - logliks[0])))


def test_only_a_model_within_another_is_tested(cohort):
    models = [model("line", predictors=["x"]), model("curve", predictors=["x"], splines={"x": 4})]
    models.append(model("apart", predictors=["group"]))
    findings = run_analyses(cohort, *models, {"kind": "compare", "models": [one["name"] for one in models]})
    assert [(row["smaller"], row["larger"]) for row in findings.result.table("tests").rows] == [("line", "curve")]


@pytest.mark.parametrize(
    "other", [{"kind": "royston_parmar"}, {"cause": "cancer"}, {"horizon": 3}, {"strata": "group"}]
)
def test_likelihoods_of_different_things_are_not_compared(cohort, other):
    first, second = model("first", predictors=["x"]), model("second", predictors=["x"]) | other
    with pytest.raises(Refusal, match="cannot be compared"):
        run_analyses(cohort, first, second, {"kind": "compare", "models": ["first", "second"]})


def test_a_stratified_model_predicts_by_default_as_far_as_its_shortest_stratum(cohort):
    short = cohort.column("group").codes == 0
    cohort = replace(cohort, time=np.where(short, np.minimum(cohort.time, 4), cohort.time))
    findings = run_analyses(cohort, model(predictors=["x"], strata="group"), {"kind": "predict", "model": "m"})
    assert column(findings, "survival", "time") == [1, 3]


def test_figures_from_the_thin_end_of_follow_up_carry_a_caution(cohort):
    cohort = replace(cohort, time=np.where(np.arange(600) < 3, 12.0, cohort.time))
    usual, far = (run_analyses(cohort, model(), {"kind": "predict", "model": "m", "times": t}) for t in ([], [10]))
    assert (column(usual, "survival", "time"), usual.result.cautions) == ([1, 3, 5], [])
    assert "beyond 8 years" in far.result.cautions[0]


@pytest.mark.parametrize("cause", ["all", "each"])
def test_the_restricted_mean_of_very_many_is_that_of_every_curve(cohort, cause, monkeypatch):
    asked = model(cause=cause), {"kind": "predict", "model": "m", "rmst_to": 7, "survived": 1}
    (exact,) = column(run_analyses(cohort, *asked), "restricted_mean", "estimate")
    monkeypatch.setattr("engine.prediction.averages.MOST_EXACT_CELLS", 1)
    (quick,) = column(run_analyses(cohort, *asked), "restricted_mean", "estimate")
    assert 0 < abs(quick - exact) < 0.5 / DAYS_PER_YEAR


@pytest.mark.parametrize(
    ("small", "large", "df"),
    [
        (model("a", predictors=["x"], ph_time="log"), model("b"), 2),
        (model("a", "royston_parmar", df=1), model("b", "royston_parmar", df=3), 2),
        (
            model("a", interactions=[["x", "group"]]),
            model("b", predictors=["x", "group", "gappy"], interactions=[["group", "x"]]),
            1,
        ),
    ],
)
def test_a_model_within_another_is_tested_however_it_is_written(cohort, small, large, df):
    findings = run_analyses(cohort, small, large, {"kind": "compare", "models": ["a", "b"]})
    assert column(findings, "tests", "df") == [df]
