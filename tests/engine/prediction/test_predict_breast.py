import csv
from pathlib import Path

import numpy as np
import pytest

from engine.columns import Labels, take
from engine.errors import Refusal
from engine.prediction.input_checks import check_inputs
from engine.prediction.library import find_calculator
from tests.reference.cases import assert_close
from tests.support import REFERENCE

TOLERANCE = 1e-5  # percentage points, as the cases are rounded
STEPS = ("os_surgery", "os_r", "os_rh", "os_rhc", "os_rhct")
TREATMENTS = {"radiotherapy": "no", "hormone_years": "0", "chemo_generation": "0", "trastuzumab": "no"}


def cases(version, survived):
    with (REFERENCE / "predict-breast" / "cases.csv").open(encoding="utf-8") as file:
        rows = [
            row for row in csv.DictReader(file) if (row["model"], row["years_survived"]) == (version, str(survived))
        ]
    assert len(rows) == (102 if survived else 200)
    return rows


def scored(version, rows, **changes):
    calculator = find_calculator(f"predict-breast-{version}", Path())
    given = {item.name: Labels.of((row | changes)[item.name] or None for row in rows) for item in calculator.inputs}
    checked = check_inputs(calculator, given, len(rows))
    assert checked.problems == ()
    return calculator.model, checked.patients


def expected(rows, name, times):
    return np.array([[float(row[f"{name}_{time:g}"] or "nan") for time in times] for row in rows])


@pytest.mark.parametrize(("version", "survived"), [("3.1", 0), ("3.1", 5), ("2.2", 0)])
def test_every_value_of_the_authors_cases(version, survived):
    rows, compared = cases(version, survived), 0

    def compare(name, got, times):
        nonlocal compared
        wanted = expected(rows, name, times)
        given = ~np.isnan(wanted)
        compared += given.sum()
        case = f"version {version}, {survived} years survived"
        assert_close("predict_breast", case, 100 * got[given], wanted[given], TOLERANCE, what=name)

    model, patients = scored(version, rows)
    yearly, fifths = np.arange(survived + 1.0, 16), np.arange(survived + 5.0, 16, 5)
    compare("os", 1 - model.risk(patients, yearly, survived).sum(axis=2), yearly)
    by_cause = model.risk(patients, fifths, survived)
    compare("dead_breast", by_cause[:, :, 0], fifths)
    compare("dead_other", by_cause[:, :, 1], fifths)
    for place, step in enumerate(STEPS):
        _, some = scored(version, rows, bisphosphonates="no", **dict(list(TREATMENTS.items())[place:]))
        compare(step, 1 - model.risk(some, fifths, survived).sum(axis=2), fifths)
        if place == 0:
            compare("os_no_breast", model.survival_without_the_cancer(some, fifths, survived), fifths)
    assert compared == sum(bool(v) for row in rows for k, v in row.items() if k.startswith(("os_", "dead_")))


def test_version_2_conditions_by_division_where_the_authors_subtract():
    rows, times = cases("2.2", 5), np.array([10.0, 15.0])
    model, patients = scored("2.2", rows)
    alive = 1 - model.risk(patients, times, 5).sum(axis=2)
    from_surgery = 1 - model.risk(patients, np.array([5.0, 10, 15])).sum(axis=2)
    np.testing.assert_allclose(alive * from_surgery[:, :1], from_surgery[:, 1:], atol=1e-12)
    # With their other-cause survival in place of ours, the authors' figures come back: nothing else differs.
    ours, theirs = model.survival_without_the_cancer(patients, times, 5), expected(rows, "os_no_breast", times)
    np.testing.assert_allclose(alive / ours * theirs, expected(rows, "os", times), atol=TOLERANCE)
    assert (theirs >= 100 * ours - TOLERANCE).all()


def test_risks_are_straight_between_whole_years():
    model, patients = scored("3.1", cases("3.1", 0)[:5])
    zero, half, one, later, two = model.risk(patients, np.array([0, 0.5, 1, 1.25, 2])).transpose(1, 0, 2)
    assert (zero == 0).all()
    np.testing.assert_allclose(half, one / 2)
    np.testing.assert_allclose(later, 0.75 * one + 0.25 * two)


def test_part_of_a_year_survived_is_refused():
    model, patients = scored("3.1", cases("3.1", 0)[:1])
    with pytest.raises(Refusal, match="whole years"):
        model.risk(patients, np.array([10.0]), 2.5)


@pytest.mark.parametrize("name", ["age", "er", "grade", "size_mm", "nodes", "smoker", "chemo_generation"])
def test_a_missing_input_gives_no_number(name):
    model, patients = scored("3.1", cases("3.1", 0)[:2])
    column = patients[name]
    blank = Labels(np.array([-1, column.codes[1]]), column.levels) if isinstance(column, Labels) else None
    patients[name] = blank or type(column)(np.array([np.nan, column.values[1]]))
    risks = model.risk(patients, np.array([10.0]))
    assert np.isnan(risks[0]).all()
    np.testing.assert_allclose(risks[1:], model.risk(take(patients, slice(1, 2)), np.array([10.0])))
