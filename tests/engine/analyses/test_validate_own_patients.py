"""Models that are harder to refit, or whose patients are harder to recognise."""

import re
from dataclasses import replace

import numpy as np
import pytest

from engine.columns import Labels, Numbers
from engine.fitting.templates.mapping import with_columns
from engine.results.small_counts import as_shared
from engine.validation.resampling import LARGE_COHORT
from tests.engine.validation.simulated import as_file, registry
from tests.simulated_registry import simulated_cohort
from tests.support import run_analyses

COX = {"name": "model", "kind": "cox", "predictors": ["x", "stage"]}
CHECK = {"kind": "validate", "model": "model", "times": [3], "bootstrap": 0, "refits": 20}


def first(findings, table="metrics"):
    return findings.result.table(table).rows[0]


def with_noise(cohort, count):
    random = np.random.default_rng(0)
    noise = {f"z{place}": Numbers(random.normal(size=len(cohort))) for place in range(count)}
    return with_columns(cohort, noise), list(noise)


def test_a_selection_is_repeated_with_the_candidates_that_it_dropped():
    cohort, noise = with_noise(registry(600, 1), 4)
    cohort.source.columns["z3"].values[:30] = np.nan
    model = {"name": "model", "kind": "mixture", "predictors": ["x"], "landmark": 0, "distribution": "weibull"}
    selected = model | {"candidates": noise, "bootstrap": 5}
    assert "z3" not in [item.name for item in run_analyses(cohort, selected).calculator.inputs]
    findings = run_analyses(cohort, selected, CHECK | {"refits": 10})
    row, unselected = first(findings), first(run_analyses(cohort, model, CHECK | {"refits": 10}))
    assert row["n"] == 600
    assert row["auc_apparent"] - row["auc"] > unselected["auc_apparent"] - unselected["auc"] + 0.003
    assert not any("not used" in note for note in findings.result.notes)
    assert any("approximate" in note for note in findings.result.notes)


def test_a_recalibrated_model_has_its_parents_optimism():
    cohort, noise = with_noise(registry(400, 1), 12)
    parent = COX | {"predictors": ["x", *noise]}
    update = {"name": "update", "kind": "recalibrate", "model": "model", "window": [2008, 2016]}
    before = first(run_analyses(cohort, parent, CHECK))
    after = first(run_analyses(cohort, parent, update, CHECK | {"model": "update"}))
    assert after["auc"] == pytest.approx(before["auc"])
    assert after["auc"] < after["auc_apparent"] - 0.01


def test_a_model_recalibrated_elsewhere_is_corrected_for_its_baseline_alone():
    update = {"name": "update", "kind": "recalibrate", "model": "model", "cohort": "ours"}
    check = CHECK | {"model": "update", "cohort": "ours", "refits": 100}
    row = first(run_analyses(registry(500, 1), COX, update, check, ours=registry(150, 2)))
    assert row["auc"] == pytest.approx(row["auc_apparent"])
    assert row["brier"] > row["brier_apparent"]
    theirs = run_analyses(registry(500, 1), COX, update, check | {"cohort": None}, ours=registry(150, 2))
    assert "apparent AUC" in theirs.result.headline


def test_a_template_is_corrected_as_the_same_cox_model_would_be():
    cohort = simulated_cohort(1500)
    optional = ["bmi", "metabolic_syndrome", "smoking", "drinking", "activity", "surgery", "chemotherapy"]
    template = {"name": "model", "kind": "template", "columns": dict.fromkeys([*optional, "radiotherapy"], "")}
    cox = COX | {"predictors": ["age", "sex", "stage", "location", "comorbidity"], "cause": "each"}
    got = first(run_analyses(cohort, template, CHECK))
    same = first(run_analyses(cohort, cox | {"keep": [{"column": "age", "min": 31}]}, CHECK))
    assert got["auc"] < got["auc_apparent"]
    assert (got["auc"], got["brier"]) == pytest.approx((same["auc"], same["brier"]), abs=1e-6)


def test_both_concordances_are_corrected_with_competing_events_too():
    cohort, noise = with_noise(registry(400, 1), 12)
    model = COX | {"kind": "fine_gray", "cause": "cancer", "predictors": ["x", *noise]}
    row = first(run_analyses(cohort, model, CHECK), "concordance")
    assert row["uno_c_corrected"] < row["uno_c"] - 0.01
    assert row["uno_c_corrected"] == pytest.approx(row["harrell_c_corrected"], abs=0.005)


def test_a_large_cohort_stops_refitting_only_once_the_correction_has_settled():
    check = {"kind": "validate", "model": "model", "times": [3]}
    findings = run_analyses(registry(LARGE_COHORT + 1, 1), COX, check)
    assert any("stopped after 20 of 200" in note for note in findings.result.notes)
    few_events = run_analyses(
        registry(LARGE_COHORT + 1, 1), COX | {"horizon": 0.02}, check | {"times": [0.015], "bootstrap": 30}
    )
    assert "in 30 bootstrap samples" in few_events.result.methods


@pytest.mark.parametrize(("numbered", "scale"), [(False, 1), (True, 25)])
def test_its_own_patients_are_recognised_in_a_later_export(numbered, scale):
    def export(cohort, name, lines):
        ids = Numbers(cohort.lines * 1.0) if numbered else Labels.of(f"P{line}" for line in cohort.lines)
        cohort = as_file(with_columns(cohort, {"id": ids}), name)
        return replace(cohort, source=replace(cohort.source, roles={"id": "id"})).take(lines)

    size, check = 600 * scale, CHECK | {"cohort": "new", "refits": 0}
    old = export(registry(size, 1), "old", np.arange(400))
    findings = run_analyses(old, COX, check, new=export(registry(size, 1), "new", np.arange(100, size)))
    assert not findings.validation.external
    assert any(f"300 of these {size - 100:,} patients" in text for text in findings.result.cautions)
    numbered_alike = export(registry(size, 2), "elsewhere", np.arange(size))
    assert run_analyses(old, COX, check, new=numbered_alike).validation.external


def test_hiding_small_counts_covers_the_cautions():
    cohort = registry(300, 1)
    x = cohort.source.columns["x"].values
    x[:2] = 9
    late = replace(cohort, entry=np.where(np.isin(cohort.lines, [2, 3, 4]), cohort.time / 2, 0))
    result = run_analyses(late, COX | {"keep": [{"column": "x", "max": 3}]}, CHECK | {"refits": 0}).result
    counts = re.compile(r"(?<![\d.])[1-4] patients")
    assert len(counts.findall(" ".join(result.cautions))) == 2
    assert not counts.search(" ".join(as_shared(result, True).cautions))


def test_patients_whom_the_models_filter_would_have_left_out_are_cautioned():
    late = {"keep": [{"column": "stage", "values": ["late"]}]}

    def cautioned(model, check):
        tables = COX | {"predictors": ["x"]} | model, CHECK | {"cohort": "other"} | check
        cautions = run_analyses(registry(300, 1), *tables, other=registry(300, 2)).result.cautions
        return any("fitted only to patients for whom" in text for text in cautions)

    assert cautioned(late, {})
    assert not cautioned(late, late)
    assert not cautioned({"keep": [{"column": "start", "max": "2008-01-01"}]}, {})


def test_a_treatment_that_is_not_known_yet_leaves_nobody_out():
    def scored(cohort, **options):
        health = dict.fromkeys(["bmi", "metabolic_syndrome", "smoking", "drinking", "activity", "radiotherapy"], "")
        template = {"name": "model", "kind": "template", "columns": health}
        return first(
            run_analyses(simulated_cohort(3000), template, CHECK | {"cohort": "other"} | options, other=cohort)
        )

    whole = as_file(simulated_cohort(1000, seed=2), "other")
    surgery = whole.source.columns["surgery"]
    patchy = with_columns(whole, {"surgery": Labels(np.where(whole.time < 2, -1, surgery.codes), surgery.levels)})
    assert scored(patchy)["observed"] == scored(whole)["observed"]
    assert scored(patchy, survived=1)["n"] == (whole.time >= 2).sum()
