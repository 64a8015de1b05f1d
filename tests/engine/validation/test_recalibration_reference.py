"""temporal_recalibration.json through the analysis. The families test their own coefficients against it."""

import datetime as dt

import numpy as np
import pytest

from tests.reference.cases import assert_matches, cases, dates, table_of
from tests.support import make_cohort, run_analyses

MODELS = ("cohort", "period", "recalibrated")


def recalibrated(case, family):
    """The case counts years of 365.24 days, so its times are converted to ours."""
    table, outcome, samples = table_of(case), case["outcome"], case["samples"]
    start, end = dates(table[outcome["start_date"]]), dates(table[outcome["exit_date"]])
    status = np.select([table["status"] == "dead_cancer", table["status"] == "dead_other"], [1, 2])
    columns = {"start": start} | {name: table[name].to_numpy() for name in ("age", "sex", "stage")}
    cohort = make_cohort((end - start).astype(float) / 365.25, status, columns, ("cancer", "other"), start=start)

    def day(sample, key):
        return dt.date.fromisoformat(samples[sample][key])

    model = {
        "name": "model",
        "cause": "cancer",
        "predictors": [term["column"] for term in case["terms"]],
        "splines": {term["column"]: term["knots"] for term in case["terms"] if term["type"] == "spline"},
        "keep": [{"column": "start", "min": day("cohort", "diagnosed_from"), "max": day("cohort", "diagnosed_to")}],
        "followed_to": day("cohort", "followed_to"),
        "horizon": case["max_followup_days"] / 365.25,
    }
    request = {
        "kind": "recalibrate",
        "model": "model",
        "window": [day("window", "followed_from"), day("window", "followed_to")],
        "target": [day("target", "diagnosed_from"), day("target", "diagnosed_to")],
        "times": [time * case["days_per_year"] / 365.25 for time in case["times"]],
        "groups": case["risk_groups"],
    }
    return run_analyses(cohort, model | family, request).result


def column(rows, key, **where):
    return [row[key] for row in rows if all(row[name] == value for name, value in where.items())]


@cases("temporal_recalibration")
def test_royston_parmar(case):
    result, expected = recalibrated(case, {"kind": "royston_parmar", "df": case["df"]}), case["expected"]
    marginal, calibration = result.table("marginal").rows, result.table("calibration").rows
    to_their_years = 365.25 / case["days_per_year"]
    got = {
        "samples": {
            row["sample"]: row | {"person_time": row["person_years"] * to_their_years}
            for row in result.table("samples").rows
        },
        "observed": {key: column(marginal, key, model="observed") for key in ("se", "lower", "upper")}
        | {"survival": column(marginal, "estimate", model="observed"), "time": case["times"]},
        "calibration": {key: column(calibration, key) for key in ("n", "observed", *MODELS)},
        "marginal": {model: column(marginal, "estimate", model=model) for model in MODELS},
    }
    wanted = {key: expected[key] for key in ("samples", "observed", "calibration")}
    wanted["marginal"] = {model: expected["royston_parmar"][model]["marginal_survival"] for model in MODELS}
    assert_matches(case, got, expected=wanted)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@cases("temporal_recalibration")
def test_cox(case, ties):
    marginal = recalibrated(case, {"kind": "cox", "ties": ties}).table("marginal").rows
    got = {model: column(marginal, "estimate", model=model) for model in MODELS}
    wanted = {model: case["expected"]["cox"][ties][model]["marginal_survival"] for model in MODELS}
    assert_matches(case, got, expected=wanted)
