import json
from dataclasses import replace

import numpy as np
import pytest

from engine.columns import Labels
from engine.errors import Refusal
from engine.fitting.templates.mapping import with_columns
from engine.prediction.calculator_file import read_calculator, save_calculator
from engine.progress import silent
from engine.results.display import result_text
from tests.hazards_support import COLUMNS, competing_cohort
from tests.simulated_registry import simulated_cohort
from tests.support import SAMPLES, column_of, make_cohort, run_analyses
from tests.trap_samples import trap

both_kinds = pytest.mark.parametrize("kind", ["cox", "fine_gray"])


def fitted(cohort, predictors, kind="cox", **options):
    return run_analyses(cohort, {"kind": kind, "predictors": list(predictors), **options})


def adding(cohort, **columns):
    return with_columns(cohort, {name: column_of(values) for name, values in columns.items()})


@both_kinds
def test_the_univariable_column_is_the_model_of_that_term_on_the_same_patients(kind):
    cohort = competing_cohort(grain=0.1)
    cohort = adding(cohort, x=np.where(np.arange(400) < 30, np.nan, cohort.column("x").values))
    result = fitted(cohort, ["x", "arm"], kind, cause="each").result
    alone = fitted(cohort.take(np.arange(30, 400)), ["arm"], kind, cause="each").result
    assert [row["n"] for row in result.table("fit").rows] == [370, 370]
    beside = [row["univariable_upper"] for row in result.table("ratios").rows if row["term"] != "x"]
    assert beside == pytest.approx([row["upper"] for row in alone.table("ratios").rows], rel=1e-7)


def test_splines_and_interactions_are_tested_as_terms_and_drawn():
    result = fitted(competing_cohort(), COLUMNS, splines={"x": 4}, interactions=[["arm", "centre"]]).result
    degrees = {row["term"]: row["df"] for row in result.table("term_tests").rows}
    assert degrees == {"x": 3, "x (departure from a straight line)": 2, "arm": 2, "centre": 1, "arm*centre": 2}
    figures = {figure.name: figure for figure in result.figures}
    assert "forest_all" in figures
    curve = figures["spline_all_x"].marks[1]
    assert np.interp(np.median(competing_cohort().column("x").values), curve.x, curve.y) == pytest.approx(1)


def test_an_effect_that_fades_is_cautioned_and_its_plot_falls():
    random = np.random.default_rng(1)
    x = random.integers(0, 2, 1500)
    early = random.exponential(1 / np.where(x, 1.5, 0.3))
    time = np.where(early < 0.5, early, 0.5 + random.exponential(3, 1500))
    result = fitted(make_cohort(time, np.ones(1500), {"x": x}), ["x"]).result
    assert "changes over time" in result.cautions[0]
    smooth = result.figures[-1].marks[-1].y
    assert smooth[0] > 1 > abs(smooth[-150])


@both_kinds
@pytest.mark.parametrize("predictors", [[], ["x"]])
def test_the_smallest_models_give_a_result_and_a_calculator(kind, predictors, tmp_path):
    cohort = make_cohort([1, 1, 1, 1], [1, 1, 0, 0], {"x": [0, 2, 1, 3]})
    findings = fitted(cohort, predictors, kind)
    assert "4 patients" in result_text(findings.result)
    save_calculator(findings.calculator, tmp_path / "small.sdcalc")
    model = read_calculator(tmp_path / "small.sdcalc").model
    assert np.isfinite(model.risk_se(cohort.patients(predictors), np.array([1.0]))).all()


@pytest.mark.parametrize(
    ("predictors", "options", "named"),
    [
        (["x", "twice"], {}, '"twice" repeats "x"'),
        (["x", "tenth"], {}, '"tenth" is constant'),
        (["x", "side"], {"strata": "centre"}, "repeats the strata"),
        (["x", "centre"], {"strata": "centre"}, "both a predictor and the strata"),
        (["x", "order"], {}, '"order" cannot be estimated'),
        (["x", "spared"], {}, '"spared" cannot be estimated'),
        (["x", "spared"], {"categorical": ["spared"]}, '"spared" = "1"'),
        (["arm", "merged"], {"interactions": [["arm", "merged"]]}, "No patient has the combination"),
        (["spared"], {"splines": {"spared": 4}}, "knots coincide"),
        (["x"], {"splines": {"x": [1, 0, 2]}}, "rising order"),
        (["x"], {"splines": {"x": [5, 6, 7]}}, "beyond the patients' values"),
        (["spared"], {"splines": {"spared": [0, 0.5, 1]}}, "too few different values"),
        (["arm"], {"splines": {"arm": 3}}, "holds categories"),
        (["arm"], {"splines": {"x": 3}}, "not a predictor"),
        (["x"], {"interactions": [["x", "x"]]}, "itself"),
        (["x"], {"categorical": ["x"]}, "400 different values"),
        (["huge"], {}, "too large"),
        (["day"], {}, "holds dates"),
        (["x"], {"cause": "cancr"}, 'mean "cancer"'),
    ],
)
def test_what_cannot_be_fitted_is_named(predictors, options, named):
    cohort = competing_cohort()
    x, centre = cohort.column("x").values, cohort.column("centre")
    cohort = adding(
        cohort,
        twice=2 * x + 1,
        tenth=np.full(400, 0.1),
        side=centre.codes,
        order=-cohort.time,
        spared=(cohort.status == 0) & (x > 0.8),
        merged=Labels(centre.codes * (cohort.column("arm").codes < 2), centre.levels),
        huge=x * 1e200,
        day=np.arange(400).astype("datetime64[D]"),
    )
    with pytest.raises(Refusal, match=named):
        fitted(cohort, predictors, **options)


def test_a_predictor_that_never_varies_within_a_risk_set_is_refused():
    entry = np.repeat([0.0, 1, 2], 4)
    cohort = make_cohort(entry + 1, np.tile([1, 1, 0, 0], 3), {"period": entry}, entry=entry)
    with pytest.raises(Refusal, match='"period"'):
        fitted(cohort, ["period"])


def test_without_its_two_redundant_columns_the_collinear_sample_gives_the_clean_model():
    (expected,) = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["values"]["clean"]["cox"]
    cohort = trap("trap_5_collinear")
    cohort = adding(cohort, male=cohort.column("sex").with_levels(["Female", "Male"]).codes)
    (part,) = fitted(cohort, ["age", "male", "stage"]).fit.estimates
    assert part.values == pytest.approx(list(expected["coef"].values()), abs=1e-6)
    assert part.se == pytest.approx(list(expected["se"].values()), abs=1e-6)


@both_kinds
def test_the_sample_traps(kind):
    with pytest.raises(Refusal, match=r'no deaths.*7 patients with "complete_response" = "Yes"'):
        fitted(trap("trap_4_separation"), ["age", "complete_response"], kind)
    with pytest.raises(Refusal, match=r'"operated" is constant.*"metastasis" repeats "stage"'):
        fitted(trap("trap_5_collinear"), ["stage", "metastasis", "operated"], kind)
    with pytest.raises(Refusal, match='no deaths from "other"'):
        fitted(trap("trap_7_short_follow_up"), ["age"], kind, cause="other")
    with pytest.raises(Refusal, match="outcome itself"):
        fitted(trap("clean"), ["status"], kind)
    result = fitted(trap("trap_2_death_on_day_of_surgery"), ["age", "stage"], kind, cause="cancer").result
    assert result.table("fit").rows[0]["n"] == 60
    assert any("day zero" in note for note in result.notes)
    assert any("only 31 deaths" in caution for caution in result.cautions)


@both_kinds
def test_the_draft_calculator_describes_the_data_and_predicts_what_the_fit_did(kind, tmp_path):
    cohort = simulated_cohort(1500)
    cohort = replace(cohort, source=replace(cohort.source, simulated=True))
    findings = fitted(cohort, ["age", "sex", "stage"], kind, cause="each", horizon=5, splines={"age": 3})
    save_calculator(findings.calculator, tmp_path / "draft.sdcalc")
    reopened = read_calculator(tmp_path / "draft.sdcalc")
    age, sex, stage = reopened.inputs
    assert (age.name, age.role, sex.role, stage.role) == ("age", "age", "sex", None)
    assert age.minimum <= cohort.column("age").values.min() < age.minimum + 0.1
    assert {choice.value: choice.sex for choice in sex.choices} == {"Male": "male", "Female": "female"}
    origin = reopened.origin
    assert (origin.patients, origin.years[0], origin.simulated) == (1500, 2014, True)
    assert (origin.data_checksum, reopened.model.span) == (cohort.source.checksum, (0, 5))
    patients, times = cohort.patients(findings.fit.columns), np.array([1.0, 5.0])
    np.testing.assert_array_equal(reopened.model.risk(patients, times), findings.fit.model.risk(patients, times))


def test_people_see_words_and_scripts_the_raw_terms():
    options = {"predictors": ["x", "arm", "centre"], "splines": {"x": 3}, "interactions": [["arm", "centre"]]}
    table = run_analyses(competing_cohort(), {"kind": "cox", **options}).result.table("coefficients")
    shown = {row["term"]: row[table.fields[0].key] for row in table.rows}
    assert shown["x:s2"] == "x, spline part 2"
    assert shown["arm=b"] == "arm: b"
    assert shown["arm=c*centre=south"] == "arm: c × centre: south"


def test_a_number_in_the_hundreds_has_its_ratio_per_hundred():
    cohort = competing_cohort()
    wide = make_cohort(cohort.time, cohort.events(), {"x": 300 * cohort.column("x").values})
    result = run_analyses(wide, {"kind": "cox", "predictors": ["x"]}).result
    (row,), (coefficient,) = result.table("ratios").rows, result.table("coefficients").rows
    assert (row["per"], row["against"]) == (100, "100 less")
    assert row["ratio"] == pytest.approx(np.exp(100 * coefficient["estimate"]))
    assert (result.figures[0].rows[0].label, result.figures[0].rows[0].estimate) == ("x, per 100", row["ratio"])


def test_the_term_most_in_doubt_is_plotted_unless_all_are_asked_for():
    def plotted(**options):
        result = run_analyses(competing_cohort(), {"kind": "cox", "predictors": ["x", "arm"], **options}).result
        by_p = sorted(result.table("ph_tests").rows[:-1], key=lambda row: row["p"])
        return [figure.name for figure in result.figures[1:]], [f"schoenfeld_all_{row['term']}" for row in by_p]

    names, ranked = plotted()
    assert names == ranked[:1]
    assert plotted(plot_every_term=True)[0] == ranked


def test_the_outcome_is_no_predictor_however_it_is_capitalised():
    cohort = competing_cohort()
    cohort = replace(cohort, source=replace(cohort.source, roles={"time": "x"}))
    with pytest.raises(Refusal, match="outcome itself"):
        run_analyses(cohort, {"kind": "cox", "predictors": ["X"]})


def test_a_sandwich_that_vanishes_is_refused_and_not_shown_as_certainty():
    cohort = make_cohort([1, 1, 1, 1], [1, 1, 1, 1], {"x": [0, 0, 1, 1]}, ("cancer", "other"))
    with pytest.raises(Refusal, match='too little about "x"'):
        fitted(cohort, ["x"], "fine_gray", cause="cancer")


@both_kinds
def test_resamples_of_a_tiny_cohort_always_give_risks(kind):
    random = np.random.default_rng(3)
    fit = fitted(competing_cohort(25, seed=7), ["x", "centre"], kind, cause="cancer").fit
    refits = [fit.refit(random.multinomial(25, np.full(25, 0.04)) * 1.0, silent) for _ in range(60)]
    risks = np.array([refit.model.risk(fit.cohort.patients(fit.columns), np.array([1.0])) for refit in refits])
    assert ((risks >= 0) & (risks <= 1)).all()
    assert not all(refit.sound for refit in refits)
