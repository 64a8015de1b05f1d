import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.errors import Refusal
from engine.prediction.wording import Wording
from engine.results.display import result_json, result_text
from tests.reference.cases import assert_close, assert_matches, cases, cohort_of
from tests.support import SAMPLES, make_cohort, run_analyses

SAMPLE_VALUES = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["values"]


def curves(cohort, **options):
    return run_analyses(cohort, {"kind": "curves", **options}).result


def rows_of(result, table, **where):
    rows = result_json(result)["tables"][table]
    return [row for row in rows if all(row[key] == value for key, value in where.items())]


def small_cohort(**fields):
    columns = {"arm": ["a", "a", "a", "b", "b", "b"]}
    time = np.array([20, 80, 900, 30, 400, 1500]) / 365.25
    return make_cohort(time, [1, 2, 0, 1, 1, 0], columns, ("cancer", "other"), **fields)


@cases("kaplan_meier")
def test_the_analysis_gives_the_reference_curves(case):
    scale = 1 if max(case["times"]) < 1000 else 1 / 365.25  # a study file's times are at most 1,000
    cohort = cohort_of(case)
    cohort = replace(cohort, time=cohort.time * scale, entry=None if cohort.entry is None else cohort.entry * scale)
    options = {"group": case["group"], "strata": case.get("strata"), "times": [t * scale for t in case["times"]]}
    result = curves(cohort, **options, rmst_to=case["rmst_to"] * scale if "rmst_to" in case else None)
    conditional = curves(cohort, **options, survived=case.get("landmark", 0) * scale)
    for group, expected in case["expected"]["groups"].items():
        for found, key in ((result, "curve"), (conditional, "conditional")):
            if key in expected:
                table = pd.DataFrame(rows_of(found, "survival", group=group)).tail(len(expected[key]["time"]))
                got = table.assign(survival=table["estimate"], time=table["time"] / scale).to_dict("list")
                assert_matches(case, got, expected=expected[key])
        if "rmst" in expected:
            (mean,) = rows_of(result, "restricted_mean", group=group)
            assert_matches(case, {key: mean[key] / scale for key in ("estimate", "se")}, expected=expected["rmst"])
    if "logrank" in case["expected"]:
        (test,) = rows_of(result, "tests", test="log_rank", cause="all")
        assert_matches(case, test, expected=case["expected"]["logrank"], skip=["table"])


def sample_cohort(name):
    table = pd.read_csv(SAMPLES / name, keep_default_na=False)
    if name.startswith("trap_1"):
        return make_cohort(table["time"] / 12, table["status"] == 1, causes=("cancer", "other"))
    if name.startswith("trap_3"):
        table = table.drop(np.array([4, 15, 17, 29, 43, 52, 62]) - 2)
    if name.startswith("trap_6"):
        time = table["follow_up_years"]
    else:
        time = (pd.to_datetime(table["last_contact_date"]) - pd.to_datetime(table["surgery_date"])).dt.days / 365.25
    status = np.select([table["status"] == "Alive", table["status"] == "Died of cancer"], [0, 1], 2)
    return make_cohort(time, status, {"stage": table["stage"].to_numpy()}, ("cancer", "other"))


@pytest.mark.parametrize(
    ("file", "values"),
    [
        ("clean.csv", "clean"),
        ("clean.csv", "visible_rows"),
        ("trap_1_status_1_2.csv", "months_all_cause"),
        ("trap_2_death_on_day_of_surgery.csv", "same_day"),
        ("trap_3_impossible_rows.csv", "usable_rows"),
        ("trap_4_separation.csv", "separation"),
        ("trap_5_collinear.csv", "collinear"),
        ("trap_6_tied_knots.csv", "whole_years"),
        ("trap_7_short_follow_up.csv", "short"),
    ],
)
def test_the_sample_cohorts(file, values):
    keep = [{"column": "stage", "values": ["I", "II", "III"]}] if values == "visible_rows" else []
    result = curves(sample_cohort(file), times=[1, 3, 5], keep=keep)
    for time, expected in SAMPLE_VALUES[values]["at_years"].items():
        (row,) = rows_of(result, "survival", time=float(time))
        cancer, other = (risk["estimate"] for risk in rows_of(result, "incidence", time=float(time)))
        got = row | {"survival": row["estimate"], "cif_disease": cancer, "cif_other": other}
        if expected is None:
            assert [got[key] for key in ("survival", "se", "lower", "upper", "cif_disease", "cif_other")] == [None] * 6
        else:
            assert_close("kaplan_meier", values, [got[key] for key in expected], list(expected.values()), 5.1e-7)


def test_deaths_on_the_day_of_surgery_stay_in_and_are_named():
    result = curves(sample_cohort("trap_2_death_on_day_of_surgery.csv"), times=[0])
    (row,) = rows_of(result, "survival")
    assert (row["at_risk"], row["estimate"]) == (60, pytest.approx(0.95))
    assert "rows 3, 5, 6 and 40" in " ".join(result.notes)
    assert result.figures[0].marks[0].y[:2].tolist() == pytest.approx([1, 0.95])


def test_short_follow_up_is_said_to_be_so():
    result = curves(sample_cohort("trap_7_short_follow_up.csv"), times=[1, 3], group="stage", rmst_to=3)
    assert "not reached" in result_text(result)
    assert "not estimable" in result.cautions[0]
    assert {row["estimate"] for row in rows_of(result, "restricted_mean")} == {None}
    assert rows_of(result, "tests", cause="other")[0]["p"] is None
    assert {(row["estimate"], row["upper"]) for row in rows_of(result, "incidence", cause="other", time=1)} == {
        (0, None)
    }


def test_early_mortality_includes_the_day_itself_unless_times_are_too_coarse():
    rows = rows_of(curves(small_cohort()), "early_risk")
    assert [(row["events"], row["estimate"]) for row in rows] == [(2, pytest.approx(1 / 3)), (3, pytest.approx(0.5))]
    in_years = curves(sample_cohort("trap_6_tied_knots.csv"))
    assert [row["estimate"] for row in rows_of(in_years, "early_risk")] == [None, None]


def test_the_tests_are_one_log_rank_and_gray_for_each_cause():
    tests = rows_of(curves(small_cohort(), group="arm"), "tests")
    assert [(row["test"], row["cause"]) for row in tests] == [
        ("log_rank", "all"),
        ("gray", "cancer"),
        ("gray", "other"),
    ]
    assert rows_of(curves(small_cohort()), "tests") == []


def test_the_difference_in_restricted_means():
    first, second = rows_of(curves(small_cohort(), group="arm", rmst_to=1), "restricted_mean")
    assert first["estimate"] == pytest.approx((20 + 80 + 365.25) / 3 / 365.25)
    assert second["difference"] == pytest.approx((30 + 365.25 - 20 - 80) / 3 / 365.25)
    assert second["difference_se"] == pytest.approx(np.hypot(first["se"], second["se"]))


def test_with_nobody_seen_from_the_start_the_figures_are_called_conditional():
    result = curves(small_cohort(entry=np.array([10, 15, 50, 10, 12, 60]) / 365.25), times=[1])
    assert "Of those alive at 10 days, " in result.headline
    assert [row["estimate"] for row in rows_of(result, "early_risk")] == [None, None]


def test_late_entry_gives_no_figure_before_anyone_is_watched_and_no_gray_test():
    cohort = small_cohort(entry=np.array([10, 15, 50, 10, 12, 60]) / 365.25)
    result = curves(cohort, group="arm", times=[0.01])
    assert [row["estimate"] for row in rows_of(result, "survival")] == [None, None]
    assert [row["p"] is None for row in rows_of(result, "tests")] == [False, True, True]


def test_one_cause_is_called_cause_specific():
    result = curves(small_cohort(), cause="cancer", times=[1])
    assert rows_of(result, "survival")[0]["estimate"] == pytest.approx(2 / 3)
    assert "no other cause" in result.headline.casefold()


def test_a_recurrence_is_never_called_a_death():
    wording = Wording(event="recurrence", event_free="free of recurrence", happened="had a recurrence")
    cohort = replace(small_cohort(wording=wording), status=np.array([1, 1, 0, 1, 1, 0]), causes=("recurrence",))
    text = result_text(curves(cohort, group="arm")) + result_text(curves(cohort, survived=0.1))
    assert not any(word in text.casefold() for word in ("death", "alive", "died", "mortality"))


def test_axes_can_be_set():
    result = curves(small_cohort(), time_axis={"max": 2, "step": 0.5}, survival_axis={"min": 0.2, "step": 0.2})
    plot = result.figures[0]
    assert (plot.x.limits, plot.y.limits, plot.y.step) == ((0, 2), (0.2, 1), 0.2)
    assert plot.at_risk.groups == [("All patients", [6, 3, 3, 2, 2])]
    assert plot.marks[0].x.max() == 2


@pytest.mark.parametrize(
    "options",
    [
        {"time_axis": {"min": 3, "max": 1}},
        {"time_axis": {"step": 0.001}},
        {"survival_axis": {"max": 100}},
        {"survived": 1, "rmst_to": 1},
        {"survived": 50},
        {"cause": "stroke"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(Refusal):
        curves(small_cohort(), **options)


@pytest.mark.parametrize("seed", range(60))
def test_tiny_cohorts_of_any_shape_give_a_result(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 9))
    time = random.integers(0, 4, size) * random.choice([0.01, 1, 30])
    entry = time * random.choice([0, 0.5], size) if seed % 3 == 0 else None
    columns = {"arm": random.integers(0, 3, size), "site": random.integers(0, 2, size)}
    cohort = make_cohort(time, random.integers(0, 3, size), columns, ("cancer", "other"), entry=entry)
    result = curves(cohort, group="arm" if seed % 2 else None, strata="site")
    assert "nan" not in result_text(result)
    assert all(row["estimate"] is None or 0 <= row["estimate"] <= 1 for row in rows_of(result, "survival"))
