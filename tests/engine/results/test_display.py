import json
import math

import numpy as np
import pytest

from engine import SIMULATED_NOTICE
from engine.results.clipboard import clipboard_forms
from engine.results.display import cell_text, result_json, result_text, rounded_text
from engine.results.tables import Field, Share, Style, Table
from tests.sample_results import group_table, patient_list, sample_result


@pytest.mark.parametrize(
    ("style", "value", "text"),
    [
        (Style.COUNT, np.int64(180462), "180,462"),
        (Style.COUNT, 12.345, "12.35"),
        (Style.WHOLE, 2019.0, "2019"),
        (Style.NUMBER, -1.234, "-1.23"),
        (Style.NUMBER, -0.0, "0.00"),
        (Style.NUMBER, 0.00123, "0.0012"),
        (Style.NUMBER, 12345.678, "12,345.68"),
        (Style.NUMBER, math.inf, "∞"),
        (Style.NUMBER, np.float32("nan"), "not estimable"),
        (Style.NUMBER, None, "not estimable"),
        (Style.NUMBER, Share(12, 60), "12 (20%)"),
        (Style.NUMBER, Share(1, 1000), "1 (<1%)"),
        (Style.NUMBER, Share(0, 0), "0"),
        (Style.TIME, 10.0, "10"),
        (Style.TIME, 2.5, "2.5"),
        (Style.PERCENT, 0.4351, "43.5%"),
        (Style.PERCENT, 0.99996, ">99.9%"),
        (Style.PERCENT, 0.00004, "<0.1%"),
        (Style.PERCENT, 1.0, "100.0%"),
        (Style.PERCENT, 1.0002, "100.0%"),
        (Style.PERCENT, 0.0, "0.0%"),
        (Style.P_VALUE, 0.00099, "<0.001"),
        (Style.P_VALUE, 0.04997, "0.0499"),
        (Style.P_VALUE, 0.314, "0.31"),
        (Style.TEXT, np.True_, "yes"),
        (Style.WHOLE, [1995, 2003], "1995, 2003"),
        (Style.WHOLE, [], "none"),
    ],
)
def test_a_value_is_shown_in_its_style(style, value, text):
    assert cell_text({"v": value}, Field("v", "", style)) == text


def test_an_interval_follows_its_value():
    field = Field("v", "", Style.NUMBER, limits=("a", "b"), missing="not reached")
    assert cell_text({"v": 2, "a": 1, "b": 3}, field) == "2.00 (1.00 to 3.00)"
    assert cell_text({"v": 2, "a": 1, "b": math.nan}, field) == "2.00 (1.00 to not reached)"
    assert cell_text({"v": 2, "a": None}, field) == "2.00"
    assert cell_text({}, field) == ""


def test_shown_numbers_read_back_close_and_never_as_zero():
    random = np.random.default_rng(1)
    for value in (random.normal(size=500) * 10.0 ** random.integers(-12, 15, 500)).tolist():
        shown = float(rounded_text(value).replace(",", ""))
        assert shown * value > 0
        assert shown == pytest.approx(value, rel=0.05, abs=0.005)


def test_json_keeps_every_digit_and_key_and_holds_no_nan():
    row = {"a": np.float64(1 / 3), "b": math.nan, "c": np.array([1.0, np.inf]), "d": np.int32(7), "e": np.False_}
    plain = result_json(sample_result(tables=[Table("t", "", (), [row])]))
    assert json.loads(json.dumps(plain, allow_nan=False))["tables"] == {
        "t": [{"a": 1 / 3, "b": None, "c": [1.0, None], "d": 7, "e": False}]
    }
    assert plain["notes"][0] == SIMULATED_NOTICE
    assert "3 patients were left out: stage is missing (rows 17, 40 and 41)." in plain["notes"]


def test_text_aligns_columns_and_says_when_a_table_is_cut_short():
    text = result_text(sample_result(tables=[patient_list(250)]))
    assert "Patient   Row   Risk\n--------  ---  -----\nP0000000    2  33.3%" in text
    assert "The first 200 of 250 rows" in text
    assert SIMULATED_NOTICE in text


def test_copied_cells_stay_text():
    marked_up, plain = clipboard_forms(group_table(), range(2), simulated=True)
    assert plain.splitlines()[1] == "'=1+1\t3\t2 (67%)\t66.7% (33.3% to 83.3%)\t0.30"
    assert plain.endswith(SIMULATED_NOTICE)
    assert "<b>" not in marked_up
    cells = {
        cell.split(">")[1].removesuffix("</td"): "mso-number-format" in cell for cell in marked_up.split("<td")[1:]
    }
    assert cells["=1+1"]
    assert cells["&lt;b&gt;bold&lt;/b&gt;"]
    assert not cells["103"]


@pytest.mark.parametrize(
    ("cell", "pasted"),
    [
        ("a\t=1\nb", "a =1 b"),
        (" +1+1", "'+1+1"),
        ('"=1"', '\'"=1"'),
        ("-1.5", "-1.5"),
        ("-1 (-2 to 0)", "−1 (−2 to 0)"),
    ],
)
def test_plain_text_starts_no_formula_and_no_new_cell(cell, pasted):
    table = Table("t", "", (Field("v", "V"),), [{"v": cell}])
    assert clipboard_forms(table, [0], simulated=False)[1] == f"V\n{pasted}"
