from dataclasses import replace

import numpy as np
import pytest

from engine.columns import Labels, Numbers
from engine.curves.table_one import table_one
from engine.errors import Question, Unanswered
from engine.results.display import result_json, result_text
from engine.results.tables import Share
from tests.support import make_cohort, run_analyses

COLUMNS = {
    "age": [50, 60, np.nan, 70, 80, 40],
    "stage": ["I", "II", "I", None, "I", "II"],
    "grade": [1, 2, 2, 3, 1, 1],
    "arm": ["a", "a", "a", "b", "b", None],
    "seen": np.arange("2020-01-01", "2020-01-07", dtype="datetime64[D]"),
}
COHORT = make_cohort([1, 2, 3, 4, 5, 6], [1, 0, 1, 0, 0, 1], COLUMNS)


def describe(cohort=COHORT, **options):
    return run_analyses(cohort, {"kind": "describe", **options}).result


def test_the_variables_table_by_hand():
    result = describe(variables=["age", "stage"], group="arm")
    keys = ("variable", "level", "group", "n", "missing", "mean")
    assert [tuple(row[key] for key in keys) for row in result_json(result)["tables"]["variables"]] == [
        ("age", None, "a", 2, 1, 55),
        ("age", None, "b", 2, 0, 75),
        ("stage", "I", "a", 2, 0, None),
        ("stage", "II", "a", 1, 0, None),
        ("stage", "I", "b", 1, 1, None),
        ("stage", "II", "b", 0, 1, None),
    ]
    assert [exclusion.rows.tolist() for exclusion in result.samples[0].exclusions] == [[7]]


def test_table_one_shows_missing_values_codes_as_levels_and_tests():
    rows = describe(variables=["age", "grade", "seen"], group="arm").table("table_1").rows
    by_level = {row["level"]: row for row in rows}
    assert by_level["Median (quartiles)"]["group_0"] == "65.0 (57.5 to 72.5)"
    assert by_level["Median (quartiles)"]["test"] == "Wilcoxon rank-sum"
    assert by_level["Median (quartiles)"]["smd"] == pytest.approx(20 / np.sqrt(50))
    assert by_level["Missing"]["group_1"] == Share(1, 3)
    assert by_level["2"]["group_1"] == Share(2, 3)
    assert by_level["Earliest to latest"]["group_2"] == "2020-01-04 to 2020-01-05"
    assert by_level["Died"]["group_0"] == Share(2, 5)


def test_a_column_with_an_open_question_is_asked_about_only_when_named():
    question = Question(("missing_codes", "age"), "Does 999 mean missing?")
    cohort = replace(COHORT, source=replace(COHORT.source, questions={"age": (question,)}))
    result = describe(cohort)
    assert {row["variable"] for row in result.table("variables").rows} == {"stage", "grade", "arm"}
    assert '"age"' in result.notes[0]
    with pytest.raises(Unanswered):
        describe(cohort, variables=["age"])


def test_two_cohorts_with_different_levels_stand_side_by_side():
    first, second = {"size": Labels.of(["small", "large"])}, {"size": Labels.of(["large", "huge", "huge"])}
    rows = table_one({"Fitted on": first, "Validated on": second}).rows
    assert [(row["level"], row["group_0"], row["group_1"]) for row in rows] == [
        ("", 2, 3),
        ("large", Share(1, 2), Share(1, 3)),
        ("small", Share(1, 2), Share(0, 3)),
        ("huge", Share(0, 2), Share(2, 3)),
    ]


def test_empty_and_constant_columns_are_described_without_a_test():
    columns = {"empty": Numbers(np.full(4, np.nan)), "blank": [None] * 4, "same": [12.5] * 4, "arm": list("aabb")}
    text = result_text(describe(make_cohort([1, 2, 3, 4], [0, 0, 0, 0], columns), group="arm"))
    assert "no test" in text
    assert "nan" not in text
