"""Every case of the JPSurv reference, through the `trends` analysis as a study file asks for it."""

import json

import numpy as np
import pytest

from engine.progress import silent
from engine.trends.seerstat import read_export
from tests.reference.cases import assert_close
from tests.support import SHARED, needs_shared, run_analyses

pytestmark = needs_shared
FOLDER = SHARED / "reference" / "joinpoint"
REFERENCE = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {"cases": [], "imports": []}
TOLERANCES = {
    "loglik_aic_bic_abs": ("loglik", "aic", "bic"),
    "alpha_abs": ("alpha_first_year",),
    "slope_abs": ("slope", "slope_changes"),
    "survival_abs": ("survival", "interval_survival"),
    "trend_abs": ("estimate", "endpoint_estimate"),
    "limits_abs": ("lower", "upper"),
    "se_rel": ("se", "slope_se", "slope_changes_se", "survival_se", "interval_survival_se", "endpoint_se"),
    "dispersion_rel": ("dispersion",),
    "criterion_abs": ("criterion",),
}


def run(case, **options):
    table = {"kind": "trends", "file": str(FOLDER / case["file"]), "filter": case["filter"]}
    return run_analyses(None, table | case["options"] | options).result


def assert_agrees(case, got, expected):
    for key, value in expected.items():
        name = next((name for name, keys in TOLERANCES.items() if key in keys), None)
        if name is not None:
            allowed = (REFERENCE["tolerance"] | case.get("tolerance", {}))[name]
            limits = (allowed, 0) if name.endswith("_abs") else (0, allowed)
            assert_close("joinpoint", case["id"], got[key], value, *limits, f"{key} of {expected}")
        elif "jpsurv" not in key:  # those record its defects
            assert np.array_equal(got[key], value), key


def row_like(result, table, expected):
    keys = [key for key in ("year", "interval", "from", "to") if key in expected]
    (row,) = (row for row in result.table(table).rows if all(row[key] == expected[key] for key in keys))
    return row


def model_on_show(result, part="all"):
    (row,) = (row for row in result.table("models").rows if row["shown"] and row["part"] == part)
    terms = [term for term in result.table("coefficients").rows if term["part"] == part]
    slopes = [term for term in terms if term["term"].startswith("slope")]
    return row | {
        "slope": slopes[0]["estimate"],
        "slope_se": slopes[0]["se"],
        "slope_changes": [term["estimate"] for term in slopes[1:]],
        "slope_changes_se": [term["se"] for term in slopes[1:]],
        "alpha_first_year": [term["estimate"] for term in terms[len(slopes) :]],
    }


def cases_with(key):
    return pytest.mark.parametrize("case", [c for c in REFERENCE["cases"] if key in c], ids=lambda case: case["id"])


@cases_with("models")
def test_the_best_model_for_each_number_of_joinpoints(case):
    models = run(case).table("models").rows
    assert [list(row["joinpoints"]) for row in models] == [model["joinpoints"] for model in case["models"]]
    assert [list(row["joinpoints"]) for row in models if row["selected"]] == [case["selected_joinpoints"]]
    assert {row["rows_used"] for row in models} == {case["rows_used"]}
    for model in case["models"]:
        count = model["n_joinpoints"]
        assert_agrees(case, model_on_show(run(case, max_joinpoints=count, show_joinpoints=count)), model)


@cases_with("selected")
def test_predictions_and_trend_measures(case):
    selected = dict(case["selected"])
    for row in selected.pop("conditional_derived", ()):
        got = row_like(run(case, survived=row["given"]), "predicted", row)
        assert_agrees(case, got | {"given": row["given"]}, row)
    spans = [[row["from"], row["to"]] for row in selected.get("aac_s_range", ())]
    result = run(case, trend_years=spans[0] if spans else None)
    for table, rows in selected.items():
        for row in rows:
            assert_agrees(case, row_like(result, table, row), row)


@cases_with("cutpoints")
def test_relaxed_proportionality(case):
    rows = run(case).table("cutpoints").rows
    assert [row["cutpoint"] for row in rows if row["selected"]] == [case["selected_cutpoint"]]
    for row, expected in zip(rows, case["cutpoints"], strict=True):
        assert_agrees(case, row, {key: expected[key] for key in ("cutpoint", "criterion")})
        result = run(case, show_cutpoint=row["cutpoint"])
        assert_agrees(case, model_on_show(result, "early" if row["cutpoint"] else "all"), expected["early"])
        if expected["late"]:
            assert_agrees(case, model_on_show(result, "late"), expected["late"])


@pytest.mark.parametrize("expected", REFERENCE["imports"], ids=lambda expected: expected["file"])
def test_seerstat_exports_are_read_whole(expected):
    file = read_export(FOLDER / expected["file"], silent)
    values = {role: file.numbers(name).values for role, name in file.roles.items() if role != "year"}
    years = sorted(map(int, file.labels(file.roles["year"]).levels))
    assert len(file.rows) == expected["life_page_rows"]
    assert [years[0], years[-1]] == expected["years"]
    assert values["interval"].max() == expected["max_interval"]
    assert all(values[role].sum() == expected[f"sum_{role}"] for role in ("alive", "died", "lost"))
    survival = values["expected"].sum() / file.units["expected"] if "expected" in values else len(file.rows)
    assert survival == pytest.approx(expected["sum_expected"], abs=1e-6)
