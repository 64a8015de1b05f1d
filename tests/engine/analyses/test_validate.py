from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.study import Study, request_from
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.columns import Labels, Numbers
from engine.errors import Cancelled, Refusal, Unanswered
from engine.population.matching import match
from engine.prediction.calculator_file import save_calculator
from engine.prediction.life_table_library import find_life_table
from engine.prediction.wording import Wording
from engine.results.display import result_json, result_text
from tests.engine.validation.simulated import as_file, oesophagectomies, registry
from tests.support import REFERENCE, make_cohort, run_analyses

COX = {"name": "model", "kind": "cox", "predictors": ["x", "stage"]}
CHECK = {"kind": "validate", "model": "model", "times": [5], "bootstrap": 0}
PUBLISHED = CHECK | {"model": "oesophageal"}


def external(model=None, cohort=None, **options):
    other = cohort or registry(1500, 2)
    return run_analyses(registry(1500, 1), COX | (model or {}), CHECK | {"cohort": "other"} | options, other=other)


def metrics(findings, place=0):
    return findings.result.table("metrics").rows[place]


def with_columns(cohort, without=(), **columns):
    kept = {name: column for name, column in cohort.source.columns.items() if name not in without}
    return replace(cohort, source=replace(cohort.source, columns=kept | columns))


def left_out(findings):
    return {each.reason: len(each.rows) for each in findings.result.samples[0].exclusions}


@pytest.mark.parametrize("options", [{}, {"cause": "cancer"}, {"cause": "other"}, {"survived": 2.5}])
def test_a_model_is_calibrated_on_patients_drawn_from_itself(options):
    findings = run_analyses(oesophagectomies(6000, 1), PUBLISHED | options)
    row, agreement = metrics(findings), findings.result.table("agreement").rows[0]
    assert abs(row["observed"] - row["expected"]) < 3 * row["observed_se"]
    assert agreement["p"] > 0.001
    assert agreement["mean_gap"] < 0.02


def test_a_published_model_starts_where_its_span_does_and_is_read_plainly():
    findings = run_analyses(oesophagectomies(1500, 2, pace=0.5), {"kind": "validate", "model": "oesophageal"})
    rows = findings.result.table("metrics").rows
    assert [row["time"] for row in rows] == [3, 5]
    predicted, occurred = round(100 * rows[1]["expected"]), round(100 * rows[1]["observed"])
    assert (
        f"alive at 1 year, the model predicts {predicted} deaths per 100; {occurred} occurred"
        in findings.result.headline
    )
    assert "overstates" in findings.result.headline
    assert rows[1]["auc_lower"] < rows[1]["auc_median"] < rows[1]["auc_upper"]
    assert list(left_out(findings)) == ["follow-up ended within 1 year"]
    assert findings.validation.external
    assert "simulated" in findings.validation.cohort
    with pytest.raises(Refusal, match="already survived"):
        run_analyses(oesophagectomies(200, 2), PUBLISHED | {"survived": 0})


def test_those_a_published_model_is_not_for_are_left_out_and_counted():
    cohort = oesophagectomies(400, 3)
    cohort = cohort.take(cohort.time > 1)
    age, codes = cohort.source.columns["age"].values.copy(), cohort.source.columns["histology"].codes.copy()
    age[cohort.lines[:3]], age[cohort.lines[3]], codes[cohort.lines[4:6]] = 95, np.nan, 2
    histology = Labels(codes, (*cohort.source.columns["histology"].levels, "small cell"))
    findings = run_analyses(with_columns(cohort, age=Numbers(age), histology=histology), PUBLISHED)
    assert sorted(left_out(findings).values()) == [1, 2, 3]
    assert metrics(findings)["n"] == len(cohort) - 6
    assert any("small cell" in caution for caution in findings.result.cautions)


def test_inputs_are_matched_to_other_columns_and_levels():
    cohort = registry(1500, 2)
    columns = cohort.source.columns
    renamed = with_columns(cohort, ("x", "stage"), marker=columns["x"], t=Numbers(columns["stage"].codes + 1.0))
    inputs = {"x": "marker", "stage": {"column": "t", "levels": {"early": [1], "late": [2]}}}
    assert metrics(external(cohort=renamed, inputs=inputs))["auc"] == metrics(external())["auc"]
    with pytest.raises(Refusal, match="No column"):
        external(cohort=renamed)
    with pytest.raises(Refusal, match="No patients are left"):
        external(cohort=renamed, inputs={"x": "marker", "stage": "t"})


def test_patients_outside_the_fitted_range_are_scored_unclamped_and_listed():
    def with_first_at(value, **options):
        x = registry(1500, 2).source.columns["x"].values.copy()
        x[0] = value
        return external(cohort=with_columns(registry(1500, 2), x=Numbers(x)), **options)

    low, lower = with_first_at(-3), with_first_at(-5)
    assert metrics(lower)["expected"] < metrics(low)["expected"]
    assert [(row["row"], row["value"]) for row in low.result.table("outside_range").rows] == [(2, -3)]
    assert metrics(with_first_at(-3, outside_range="leave_out"))["n"] == metrics(low)["n"] - 1 == 1499


def test_the_models_meaning_decides_what_it_is_compared_with():
    net = metrics(external({"cause": "cancer"}))
    crude = [metrics(external(model, cause="cancer")) for model in ({"cause": "each"}, {"kind": "fine_gray"})]
    assert crude[0]["observed"] == crude[1]["observed"] < net["observed"] - 0.02
    for row in (net, *crude):
        assert row["expected"] == pytest.approx(row["observed"], abs=0.04)
    each = external({"cause": "each"}, cause="each").result.table("metrics").rows
    assert [row["cause"] for row in each] == ["cancer", "other"]
    assert sum(row["observed"] for row in each) == pytest.approx(metrics(external())["observed"])


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ({}, {"cause": "cancer"}),
        ({"cause": "cancer"}, {"cause": "all"}),
        ({"kind": "fine_gray"}, {"cause": "all"}),
        ({"kind": "fine_gray"}, {"survived": 1}),
        ({}, {"survived": 5}),
        ({}, {"life_table": "us"}),
    ],
)
def test_what_a_model_cannot_answer_is_refused(model, options):
    with pytest.raises(Refusal):
        external(model, **options)


def test_causes_are_matched_by_name_or_as_stated_never_by_place():
    cohort = registry(1500, 2)
    swapped = replace(cohort, causes=("Other", "Cancer"), status=np.array([0, 2, 1])[cohort.status])
    renamed, right = replace(swapped, causes=("a", "b")), metrics(external({"cause": "cancer"}))["auc"]
    assert metrics(external({"cause": "cancer"}, swapped))["auc"] == right
    with pytest.raises(Unanswered) as stop:
        external({"cause": "cancer"}, renamed)
    assert stop.value.questions[0].key == ("causes", "cancer")
    assert metrics(external({"cause": "cancer"}, renamed, causes={"cancer": "b"}))["auc"] == right


def test_other_means_every_other_cause():
    cohort = registry(1500, 2)
    status = np.where((cohort.status == 2) & (cohort.lines % 2 == 0), 3, cohort.status)
    split = replace(cohort, causes=("cancer", "other", "heart"), status=status)
    observed = [metrics(external({"cause": "each"}, each, cause="other"))["observed"] for each in (cohort, split)]
    assert observed[0] == observed[1]


def test_counting_a_cause_that_the_model_never_saw_is_cautioned():
    cohort = registry(500, 1)
    cancer_only = replace(cohort, causes=("cancer",), status=cohort.status % 2)
    findings = run_analyses(cancer_only, COX, CHECK | {"cohort": "other"}, other=registry(500, 2))
    assert any("cover the same events" in text for text in findings.result.cautions)


def test_recurrence_against_deaths_is_cautioned_and_not_recorded():
    findings = external(cohort=replace(registry(1500, 2), wording=Wording(event="recurrence")))
    assert "recurrence" in findings.result.cautions[0]
    assert findings.validation is None


def test_a_horizon_beyond_follow_up_is_not_estimable_and_the_longest_is_named():
    findings = external(times=[2, 8], horizon=6)
    assert result_json(findings.result)["tables"]["metrics"][1]["auc"] is None
    assert metrics(findings)["auc"] > 0.6
    assert any("not estimable" in text and "6 years" in text for text in findings.result.cautions)
    nothing = external(times=[8], horizon=6)
    assert "6 years" in nothing.result.headline
    assert "not estimable" in result_text(nothing.result)
    assert nothing.validation is None


def test_late_entrants_count_only_once_they_are_under_observation():
    cohort = registry(1500, 2)
    entry = np.where(cohort.lines % 2, 1.0, 0.0)
    late = replace(cohort, entry=entry).take(cohort.time > entry)
    assert metrics(external(cohort=late))["auc"] == metrics(external(cohort=cohort.take(entry == 0)))["auc"]
    assert any("entered follow-up late" in text for text in external(cohort=late).result.cautions)
    assert metrics(external(cohort=late, survived=1))["auc"] == metrics(external(survived=1))["auc"]
    with pytest.raises(Refusal, match="entered follow-up"):
        external(cohort=late.take(late.entry > 0))


def test_on_its_own_patients_the_default_is_corrected_and_the_apparent_is_labelled():
    cohort = registry(300, 1)
    plain = run_analyses(cohort, COX, CHECK)
    corrected = run_analyses(cohort, COX, {"kind": "validate", "model": "model", "times": [5]})
    assert metrics(corrected)["auc"] < metrics(corrected)["auc_apparent"] == metrics(plain)["auc"]
    assert metrics(corrected)["brier"] > metrics(corrected)["brier_apparent"] == metrics(plain)["brier"]
    assert "200 bootstrap samples" in corrected.result.methods
    assert "corrected" in corrected.result.headline
    assert "apparent" in plain.result.headline
    assert not corrected.validation.external


def test_noise_predictors_lose_their_apparent_skill():
    rows = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        noise = {f"z{place}": Numbers(random.normal(size=1000)) for place in range(10)}
        cohort = with_columns(registry(1000, seed, effect=0), **noise)
        rows.append(
            metrics(
                run_analyses(
                    cohort,
                    COX | {"predictors": list(noise), "horizon": 2},
                    CHECK | {"refits": 30, "times": [2], "horizon": 2},
                )
            )
        )
    assert np.mean([row["auc"] for row in rows]) < 0.54 < np.mean([row["auc_apparent"] for row in rows])


def test_its_own_patients_are_recognised_by_file_and_row(tmp_path):
    cohort, halves = registry(600, 1), [{"keep": [{"column": "x", side: 0}]} for side in ("min", "max")]
    assert run_analyses(cohort, COX | halves[0], CHECK | halves[1]).validation.external
    assert not run_analyses(cohort, COX, CHECK | {"cohort": "again"}, again=registry(600, 1)).validation.external
    other_sheet = as_file(registry(600, 2), cohort.source.checksum)
    assert run_analyses(cohort, COX, CHECK | {"cohort": "sheet"}, sheet=other_sheet).validation.external
    partly = run_analyses(cohort, COX | halves[0], CHECK | {"refits": 20})
    assert metrics(partly)["corrected"]
    assert any("of these 600 patients" in text for text in partly.result.cautions)

    save_calculator(run_analyses(cohort, COX).calculator, tmp_path / "model.sdcalc")
    from_file = CHECK | {"model": str(tmp_path / "model.sdcalc")}
    assert metrics(run_analyses(cohort, from_file))["auc"] == metrics(run_analyses(cohort, COX, CHECK))["auc"]
    assert not run_analyses(cohort, from_file).validation.external
    assert run_analyses(registry(600, 2), from_file).validation.external


def test_the_bootstrap_is_seeded():
    first, again, other = (metrics(external(bootstrap=50, seed=seed)) for seed in (1, 1, 2))
    assert first["auc_lower"] == again["auc_lower"] != other["auc_lower"]
    assert first["auc"] == other["auc"] == metrics(external())["auc"]


@pytest.mark.parametrize("samples", [0, 300])
def test_two_models_are_compared_in_pairs(samples):
    weaker = COX | {"name": "weaker", "predictors": ["x"]}
    request = CHECK | {"cohort": "other", "compare_with": "weaker", "bootstrap": samples}
    findings = run_analyses(registry(1500, 1), COX, weaker, request, other=registry(3000, 2))
    (row,) = findings.result.table("comparison").rows
    assert row["difference"] == pytest.approx(row["first_auc"] - row["second_auc"])
    assert 0 < row["difference_lower"] < row["difference"] < row["difference_upper"]
    assert row["difference_upper"] - row["difference_lower"] < 0.7 * (row["first_auc_upper"] - row["first_auc_lower"])
    with pytest.raises(Refusal, match="cannot be compared"):
        run_analyses(registry(500, 1), COX, weaker | {"cause": "cancer"}, CHECK | {"compare_with": "weaker"})


def test_two_cohorts_are_compared_side_by_side():
    findings = external(cohort=registry(1500, 2, effect=0.2), compare_cohort="fitted", bootstrap=100, refits=10)
    (row,) = findings.result.table("comparison").rows
    assert row["difference_upper"] < 0
    assert row["difference_se"] == pytest.approx(np.hypot(row["first_auc_se"], row["second_auc_se"]))
    labels = [field.label for field in findings.result.table("characteristics").fields]
    assert {"registry1.csv", "registry2.csv"} <= set(labels)
    with pytest.raises(Refusal, match="share patients"):
        run_analyses(registry(300, 1), COX, CHECK | {"compare_cohort": "main"})


def test_a_subgroup_has_the_figures_it_would_have_alone():
    late = external(group="stage").result.table("subgroups").rows[1]
    alone = metrics(external(keep=[{"column": "stage", "values": ["late"]}]))
    for key in ("n", "auc", "auc_se", "brier", "observed", "expected"):
        assert late[key] == pytest.approx(alone[key])


def test_the_test_is_hosmer_lemeshow_only_when_nobody_is_censored_early():
    rows = external(times=[4, 9]).result.table("agreement").rows
    assert [row["test"] for row in rows] == ["Hosmer-Lemeshow", "Greenwood-Nam-D'Agostino"]


@pytest.mark.parametrize("survived", [0, 2])
def test_an_excess_hazard_model_is_compared_with_the_world_without_other_deaths(survived):
    random, size = np.random.default_rng(1), 6000
    age, x = random.uniform(55, 88, size), random.normal(size=size)
    people = {
        "age": age,
        "sex": Labels(np.zeros(size, int), ("male", "female")),
        "start": np.full(size, "2000-01-01", "M8[D]"),
    }
    excess = random.exponential(size=size) / (0.1 * np.exp(0.6 * x + 0.03 * (age - 70)))
    columns, grid = {"x": x, "age": age}, np.linspace(0.02, 8, 400)
    hazards = match(
        make_cohort(np.full(size, 8.0), np.zeros(size), **people), find_life_table("us")
    ).cumulative_hazards(grid)
    other = np.append(grid, 99)[(hazards < random.exponential(size=(size, 1))).sum(axis=1)]
    censored = random.uniform(3, 20, size).clip(max=8)
    time = np.minimum.reduce([excess, other, censored])
    model = {"name": "model", "kind": "royston_parmar", "predictors": ["x", "age"], "df": 1}
    cohort, request = make_cohort(time, time < censored, columns, **people), CHECK | {"survived": survived}
    net = metrics(run_analyses(cohort, model | {"life_table": "us"}, request))
    ideal = as_file(make_cohort(np.minimum(excess, 8), excess < 8, columns), "ideal")
    truth = metrics(run_analyses(ideal, model, request))
    for key in ("observed", "expected", "auc", "brier"):
        assert net[key] == pytest.approx(truth[key], abs=0.025)


def test_predict_breast_is_a_model_like_any_other():
    table = pd.read_csv(REFERENCE / "predict-breast" / "cases.csv").query("model == 3.1 and years_survived == 0")
    dies = np.random.default_rng(1).random(len(table)) > table["os_5"].to_numpy() / 100
    columns = {name: table[name].to_numpy() for name in table.loc[:, "age":"bisphosphonates"]}
    sex = Labels((np.arange(len(table)) > 0).astype(int), ("male", "female"))
    cohort = make_cohort(np.where(dies, 3, 6), dies, columns, sex=sex)
    findings = run_analyses(cohort, CHECK | {"model": "predict-breast-3.1"})
    left = np.concatenate([each.rows for each in findings.result.samples[0].exclusions]) - 2
    assert left_out(findings)["the model is for female patients"] == 1
    assert metrics(findings)["n"] > 0.9 * len(table)
    assert metrics(findings)["expected"] == pytest.approx(1 - np.delete(table["os_5"], left).mean() / 100, abs=1e-6)


def test_it_reports_progress_and_can_be_cancelled():
    requests = (request_from(COX), request_from(CHECK | {"name": "check", "bootstrap": 100}))
    workspace = Workspace(Study({None: CohortChoices(file="a.csv")}, requests), {None: registry(300, 1)})
    shares = []

    def cancel_while_refitting(done, doing):
        shares.append(done)
        if "optimism" in doing and done > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        workspace.findings(requests[1], cancel_while_refitting)
    assert len(shares) > 100
    assert 0 <= min(shares) <= max(shares) < 0.7


def test_a_model_with_hundreds_of_strata_is_validated():
    random = np.random.default_rng(3)
    x, centre = random.normal(size=9000), [f"C{number % 225}" for number in range(9000)]
    cohort = make_cohort(random.exponential(5 / np.exp(x)), np.ones(9000), {"x": x, "centre": centre})
    model = {"kind": "cox", "predictors": ["x"], "strata": "centre"}
    findings = run_analyses(cohort, model, {"kind": "validate", "model": "cox", "times": [1], "refits": 2})
    assert metrics(findings)["auc"] > 0.7
    assert findings.result.table("characteristics").rows
