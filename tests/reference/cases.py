"""Reads the reference cases, and compares results with them at their own tolerances."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from engine.prediction.terms import Term, columns_used
from tests.support import make_cohort

FOLDER = Path(__file__).parent
# method -> case -> [values compared, largest difference, largest share of the tolerance], for docs/verification.md
DIFFERENCES = defaultdict(lambda: defaultdict(lambda: [0, 0.0, 0.0]))


def cases(method, *only):
    """Parametrise a test with each `case` of expected/<method>.json, or those named."""
    loaded = json.loads((FOLDER / "expected" / f"{method}.json").read_text(encoding="utf-8"))
    loaded = [case for case in loaded if case["id"] in only] if only else loaded
    return pytest.mark.parametrize("case", [{**case, "method": method} for case in loaded], ids=lambda case: case["id"])


@cache
def _read(name):
    return pd.read_csv(FOLDER / "data" / name, keep_default_na=False, na_values=[""])


def dates(values):
    return np.asarray(values, dtype=object).astype("datetime64[D]")


def terms_of(case):
    return msgspec.convert(case.get("terms", []), tuple[Term, ...])


def table_of(case):
    """The case's data: derived, filtered, and complete in the columns it uses."""
    table = _read(case["data"]).copy()
    functions = {
        "min": np.minimum,
        "max": np.maximum,
        "log": np.log,
        "days": lambda date: dates(date).astype(float),
        "year": lambda date: dates(date).astype("datetime64[Y]").astype(float) + 1970,
    }

    def evaluate(expression):
        with np.errstate(all="ignore"):
            return eval(expression, functions, {name: table[name].to_numpy() for name in table})

    for name, expression in case.get("derive", {}).items():
        table[name] = evaluate(expression)
    if "filter" in case:
        table = table[evaluate(case["filter"])]
    used = [case.get("outcome", {}).get(key) for key in ("time", "status", "entry")]
    used += [case.get("group"), case.get("strata"), *columns_used(terms_of(case))]
    return table.dropna(subset=[name for name in used if name])


def cohort_of(case):
    """The case's patients, with times in the case's own unit."""
    table, outcome = table_of(case), case["outcome"]
    causes = outcome.get("causes", ["event"])
    if "causes" in outcome:
        status = sum((table[outcome["status"]] == cause) * code for code, cause in enumerate(causes, 1))
    else:
        status = table[outcome["status"]].isin(outcome["event"])
    time, limit = table[outcome["time"]].to_numpy(float), outcome.get("censor_at", np.inf)
    status, time = np.where(time > limit, 0, status), np.minimum(time, limit)
    entry = table[outcome["entry"]].to_numpy(float) if "entry" in outcome else None
    columns = {name: dates(table[name]) if name.endswith("_date") else table[name].to_numpy() for name in table}
    return make_cohort(time, status, columns, causes, entry=entry).take(time > (0 if entry is None else entry))


def assert_matches(case, got, *, expected=None, skip=()):
    """Every expected value must be in `got`, nested alike, but for the keys named in `skip`."""

    def compare(got, expected, tolerance, path):
        if isinstance(expected, dict):
            for key in expected.keys() - set(skip):
                assert key in got, f"{path}.{key} was not computed"
                compare(got[key], expected[key], case["tolerance"].get(key, tolerance), f"{path}.{key}")
        elif isinstance(expected, list) and expected and isinstance(expected[0], dict | list):
            for place, pair in enumerate(zip(got, expected, strict=True)):
                compare(*pair, tolerance, f"{path}[{place}]")
        elif isinstance(np.ravel(np.array(expected, object))[0], str):
            assert np.ravel(got).tolist() == np.ravel(expected).tolist(), path
        else:
            assert_close(case["method"], case["id"], got, expected, tolerance["abs"], tolerance["rel"], path)

    compare(got, case["expected"] if expected is None else expected, case["tolerance"]["default"], case["id"])


def assert_close(method, case_id, got, expected, absolute, relative=0.0, what=""):
    """Compare numbers (None stands for undefined), and record the difference for the verification page."""
    got, expected = np.ravel(np.array(got, float)), np.ravel(np.array(expected, float))
    assert got.shape == expected.shape, what
    np.testing.assert_allclose(got, expected, rtol=relative, atol=absolute, err_msg=what)
    known = np.isfinite(expected)
    difference = np.abs(got[known] - expected[known])
    allowed = np.maximum(absolute + relative * np.abs(expected[known]), 1e-300)
    record = DIFFERENCES[method][case_id]
    record[0] += int(known.sum())
    record[1] = max(record[1], float((difference / np.maximum(np.abs(expected[known]), 1)).max(initial=0)))
    record[2] = max(record[2], float((difference / allowed).max(initial=0)))
