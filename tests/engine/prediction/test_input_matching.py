import msgspec
import pytest

from engine.errors import Refusal
from engine.prediction.input_checks import Fault
from engine.prediction.input_matching import InputMatches, input_sources, match_patients
from tests.calculator_support import calculator_of
from tests.support import column_of

COLUMNS = {"AGE": [50, 60, 120], "Gender": ["M", "Female", "x"], "code": [1, 2, 2]}


def matched(inputs):
    calculator, columns = calculator_of("cox"), {name: column_of(values) for name, values in COLUMNS.items()}
    return match_patients(
        calculator, columns, input_sources(calculator, columns, msgspec.convert(inputs, InputMatches)), 3
    )


def levels(checked, name):
    column = checked.patients[name]
    return [column.levels[code] if code >= 0 else None for code in column.codes]


def test_stated_matches_and_those_that_differ_only_in_case():
    stage = {"column": "code", "levels": {"early": [1], "Late": ["2.0"]}}
    checked = matched({"sex": {"column": "gender", "levels": {"male": ["m"]}}, "stage": stage})
    assert levels(checked, "sex") == ["male", "female", None]
    assert levels(checked, "stage") == ["early", "late", "late"]
    assert {(p.input.name, p.fault) for p in checked.problems} == {("age", Fault.OUTSIDE), ("sex", Fault.UNREADABLE)}
    assert checked.usable.tolist() == [True, True, False]


def test_one_value_for_everyone():
    assert levels(matched({"sex": "Gender", "stage": {"value": "late"}}), "stage") == ["late"] * 3


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ({}, 'inputs "sex" and "stage"'),
        ({"sx": "Gender"}, 'no input "sx"'),
        ({"sex": "Gendr", "stage": "code"}, 'Did you mean "Gender"'),
        ({"sex": {"column": "Gender", "levels": {"man": ["M"]}}, "stage": "code"}, 'no level "man"'),
        ({"sex": {"column": "Gender", "levels": {"male": ["M"], "female": ["M"]}}, "stage": "code"}, "two levels"),
        ({"sex": {"column": "Gender", "value": "male"}, "stage": "code"}, "both a column and a value"),
    ],
)
def test_a_match_that_cannot_hold_is_refused(inputs, reason):
    with pytest.raises(Refusal, match=reason):
        matched(inputs)
