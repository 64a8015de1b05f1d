from dataclasses import replace

import numpy as np
import pytest

from engine.cohort.cohort import SEXES
from engine.columns import Labels, patients_from
from engine.errors import Refusal
from engine.fitting.royston_parmar import recalibrate
from engine.population.matching import match
from engine.prediction.calculator_file import read_calculator, save_calculator
from engine.prediction.life_table_library import find_life_table
from engine.prediction.model import Meaning
from engine.progress import silent
from engine.results.display import result_json, result_text
from tests.parametric_support import weibull_cohort, with_columns
from tests.support import column, make_cohort, run_analyses
from tests.trap_samples import trap

SPLINE = {"kind": "royston_parmar", "predictors": ["age", "group"]}
MIXTURE = {"kind": "mixture", "predictors": ["age", "group"]}
COHORT = weibull_cohort(1200, 1)


@pytest.mark.parametrize(
    "analysis", [SPLINE | {"cause": "each", "time_varying": {"age": 1}}, MIXTURE | {"phi": ["age"]}]
)
def test_a_published_model_predicts_what_the_fit_predicted(analysis, tmp_path):
    findings = run_analyses(COHORT, analysis | {"splines": {"age": 3}, "interactions": [["age", "group"]]})
    save_calculator(findings.calculator, tmp_path / "model.sdcalc")
    reopened, patients, times = (
        read_calculator(tmp_path / "model.sdcalc"),
        COHORT.patients(["age", "group"]),
        np.array([4.0]),
    )
    np.testing.assert_allclose(
        reopened.model.risk(patients, times), findings.fit.model.risk(patients, times), rtol=1e-12
    )
    assert [each.name for each in reopened.inputs] == ["age", "group"]
    low, high = reopened.model.checked_ranges["age"]
    assert low <= reopened.inputs[0].minimum < reopened.inputs[0].maximum <= high
    assert {"fit", "coefficients"} <= result_json(findings.result)["tables"].keys()
    assert "nan" not in result_text(findings.result).split()


@pytest.mark.parametrize("analysis", [{"kind": "royston_parmar"}, {"kind": "mixture", "distribution": "weibull"}])
def test_a_model_needs_no_predictors(analysis):
    findings = run_analyses(COHORT, analysis)
    observed, fitted = findings.result.figures[-1].marks[:2]
    assert fitted.y[-1] == pytest.approx(observed.y[-1], abs=0.03)


def test_a_time_varying_effect_is_shown_as_a_curve_and_never_as_one_ratio():
    result = run_analyses(COHORT, SPLINE | {"cause": "cancer", "df": 2, "time_varying": {"group": 1}}).result
    assert column(result, "ratios", "term") == ["age"]
    assert column(result, "coefficients", "term")[3:] == [
        "age",
        "group=b",
        "group=c",
        "group=b*time:s1",
        "group=c*time:s1",
    ]
    assert "one clear predictor" not in result.headline
    for row in result.table("time_varying_ratios").rows:
        assert row["lower"] < np.exp({"group=b": 0.6, "group=c": -0.4}[row["term"]]) < row["upper"]
    whole, change = result.table("time_varying_tests").rows
    assert (whole["df"], change["df"]) == (4, 2)
    assert whole["p"] < 1e-6 < 0.01 < change["p"]
    assert "hazard_ratio_cancer_group" in [figure.name for figure in result.figures]


def test_time_varying_terms_are_shown_in_words():
    result = run_analyses(COHORT, SPLINE | {"cause": "cancer", "df": 2, "time_varying": {"group=b": 1}}).result
    assert set(column(result, "time_varying_ratios", "label")) == {"group: b", "group: c"}
    assert column(result, "knots", "label") == ["baseline", "group: b"]
    assert column(result, "knots", "spline") == ["baseline", "group=b"]
    assert "group=" not in result_text(result) + result.methods


def test_an_excess_hazard_recovers_what_was_added_to_the_life_tables():
    random, size = np.random.default_rng(2), 6000
    sex, start = Labels(random.integers(2, size=size), SEXES), np.full(size, np.datetime64("2005-01-01"))
    cohort = make_cohort(
        np.full(size, 5.0), np.zeros(size), {"sex": sex}, start=start, age=random.uniform(60, 85, size), sex=sex
    )
    grid = np.linspace(0, 5, 251)
    hazards = match(cohort, find_life_table("us")).cumulative_hazards(grid) + 0.1 * grid
    reached = (hazards < random.exponential(size=size)[:, None]).sum(axis=1)
    cohort = replace(cohort, time=np.minimum((reached - random.random(size)) / 50, 5), status=1 * (reached <= 250))
    analysis = {"kind": "royston_parmar", "predictors": ["sex"], "df": 2, "life_table": "us"}
    fit = run_analyses(cohort, analysis).fit
    model = fit.model
    assert (model.meaning, model.life_table) == (Meaning.NET, "us")
    for each in (model, recalibrate(model, cohort, silent, fit.background).model):
        risk = each.risk(patients_from([{"sex": "male"}]), np.array([5.0])).item()
        assert risk == pytest.approx(1 - np.exp(-0.5), abs=0.03)
    with pytest.raises(Refusal, match="every cause"):
        run_analyses(cohort, analysis | {"cause": "dead"})
    with pytest.raises(Refusal, match='"sex" = "male" die no more often'):
        run_analyses(replace(cohort, status=cohort.status * ((sex.codes == 1) | (np.arange(size) % 20 == 0))), analysis)


def test_the_mixture_defaults_are_the_papers_and_a_landmark_of_zero_is_kept():
    assert run_analyses(COHORT, MIXTURE).fit.model.span == (1, 5)
    findings = run_analyses(COHORT, MIXTURE | {"landmark": 0, "horizon": 8, "cause": "other"})
    assert (findings.fit.model.span, findings.fit.model.outcomes) == ((0, 8), ("other", "cancer"))
    assert column(findings.result, "fit", "n") == [1200]


def test_mixture_ratios_and_distributions_follow_from_the_fits():
    result = run_analyses(COHORT, MIXTURE).result
    coefficients = {row["term"]: row["estimate"] for row in result.table("coefficients").rows}
    assert column(result, "chance_ratios", "ratio")[1] == pytest.approx(np.exp(coefficients["alpha:group=b"]))
    assert column(result, "timing_ratios", "ratio")[0] == pytest.approx(np.exp(-coefficients["eta:age"]))
    alone = run_analyses(COHORT, MIXTURE | {"predictors": ["age"]}).result
    assert column(result, "timing_ratios", "univariable_ratio")[0] == pytest.approx(
        column(alone, "timing_ratios", "ratio")[0]
    )
    weibull = run_analyses(COHORT, MIXTURE | {"distribution": "weibull"}).result
    assert column(result, "distributions", "aic")[:2] == pytest.approx(
        column(result, "fit", "aic") + column(weibull, "fit", "aic")
    )


SELECTION = {"kind": "mixture", "predictors": ["age"], "candidates": ["group", "noise"], "bootstrap": 5, "landmark": 0}
NOISY = with_columns(COHORT, noise=np.random.default_rng(4).normal(size=1200))


def test_a_selected_model_asks_only_for_what_it_kept_and_is_selected_again_in_a_refit():
    findings = run_analyses(NOISY, SELECTION)
    rows = {row["term"]: row for row in findings.result.table("selection").rows}
    assert (rows["age"]["alpha"], rows["group"]["eta"], rows["noise"]["kept"]) == (1, 1, "")
    assert [each.name for each in findings.calculator.inputs] == ["age", "group"]
    cohort = findings.fit.cohort
    tilted = np.exp(cohort.column("noise").values * np.where(cohort.events(), 0.5, -0.5))
    assert "noise" in findings.fit.refit(tilted, silent).model.columns


def test_a_selected_model_that_runs_away_keeps_its_frequencies_and_shows_no_estimates():
    in_b = NOISY.column("group").codes == 1
    findings = run_analyses(
        replace(NOISY, status=np.where(in_b, 1, NOISY.status), time=np.minimum(NOISY.time, np.where(in_b, 4.9, 99))),
        SELECTION | {"chance": ["group"]},
    )
    assert [table.name for table in findings.result.tables] == ["selection"]
    assert findings.calculator is None
    assert '"group" = "b"' in findings.unpublishable


@pytest.mark.parametrize(
    ("analysis", "named"),
    [
        (SPLINE | {"df": 11}, "df"),
        (SPLINE | {"time_varying": {"grop": 1}}, '"group"'),
        (SPLINE | {"time_varying": {"group=a": 1}}, "reference level"),
        (SPLINE | {"life_table": "us"}, "age"),
        (MIXTURE | {"horizon": 1}, "landmark"),
        (MIXTURE | {"cause": "heart"}, '"heart"'),
        (MIXTURE | {"distribution": "normal"}, "distribution"),
        ({"kind": "mixture", "chance": ["age"], "timing": ["group"], "interactions": [["age", "group"]]}, "interact"),
        ({"kind": "mixture", "splines": {"age": 3}}, "not a predictor"),
    ],
)
def test_bad_options_are_refused_by_name(analysis, named):
    with pytest.raises(Refusal, match=named):
        run_analyses(COHORT, analysis)


@pytest.mark.parametrize("analysis", [{"kind": "royston_parmar", "df": 2}, {"kind": "mixture", "landmark": 0}])
class TestTraps:
    def test_deaths_on_the_day_of_surgery_stay_in(self, analysis):
        result = run_analyses(trap("trap_2"), analysis | {"horizon": 20}).result
        assert (column(result, "fit", "n"), column(result, "fit", "events")) == ([60], [39])
        assert any("5, 6" in note and "on the day" in note for note in result.notes)

    def test_a_level_without_deaths_is_named(self, analysis):
        with pytest.raises(Refusal, match='no deaths among the 7 patients with "complete_response" = "Yes"'):
            run_analyses(trap("trap_4"), analysis | {"predictors": ["age", "complete_response"]})

    def test_repeated_and_constant_columns_are_named(self, analysis):
        with pytest.raises(Refusal, match=r'"operated" is constant.*"metastasis" repeats "stage"'):
            run_analyses(trap("trap_5"), analysis | {"predictors": ["stage", "metastasis", "operated"]})

    def test_short_follow_up_has_no_other_deaths(self, analysis):
        with pytest.raises(Refusal, match='no deaths from "other"'):
            run_analyses(trap("trap_7"), analysis | {"cause": "other"})


def test_whole_years_tie_the_knots_and_fewer_are_offered():
    cohort = trap("trap_6", time="follow_up_years", time_unit="years")
    with pytest.raises(Refusal, match=r"coincide.* (\d) will do") as refused:
        run_analyses(cohort, {"kind": "royston_parmar", "df": 5})
    fewer = int(refused.value.remedy.split()[-3])
    assert column(run_analyses(cohort, {"kind": "royston_parmar", "df": fewer}).result, "fit", "events") == [30]
