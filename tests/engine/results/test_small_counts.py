import numpy as np
import pytest

from engine.results.display import cell_text
from engine.results.figures import AtRisk, Plot
from engine.results.small_counts import HIDING_NOTE, as_shared, hide_in_text
from engine.results.tables import Field, Share, Style, Table
from tests.sample_results import ALIVE, YEARS, sample_result


def texts(table):
    return [[cell_text(row, field) for field in table.fields] for row in table.rows]


def test_counts_from_one_to_four_are_hidden_and_other_numbers_are_not():
    fields = (Field("n", "", Style.COUNT), Field("share", "", Style.NUMBER), Field("df", "", Style.WHOLE))
    rows = [{"n": n, "share": Share(n, 50), "df": 2} for n in (0, np.int64(1), 4.0, 5)]
    shared = as_shared(sample_result(tables=[Table("t", "", fields, rows)]), True)
    assert texts(shared.table("t")) == [
        ["0", "0 (0%)", "2"],
        ["<5", "<5", "2"],
        ["<5", "<5", "2"],
        ["5", "5 (10%)", "2"],
    ]
    assert HIDING_NOTE in shared.notes


def test_numbers_at_risk_are_hidden():
    plot = Plot("p", "", YEARS, ALIVE, [], AtRisk([0, 1, 2], [("A", [9, 4, 0])]))
    assert as_shared(sample_result(figures=[plot]), True).figures[0].at_risk.groups == [("A", [9, "<5", 0])]


def test_nothing_points_to_a_single_patient():
    result = sample_result()
    assert texts(as_shared(result, False).tables[-1])[0] == ["Left out: stage is missing", "3", "rows 17, 40 and 41"]
    groups, steps = as_shared(result, True).tables
    assert groups.name == "groups"
    assert texts(steps)[:2] == [["Left out: stage is missing", "<5"], ["Left out: under 18", "20"]]


@pytest.mark.parametrize(
    ("sentence", "hidden"),
    [
        ("Only 3 patients had 1 death.", "Only <5 patients had <5 death."),
        ("Only 4 deaths for 2 coefficients (2.0 each).", "Only <5 deaths for 2 coefficients (<5 each)."),
        ("2 hidden rows; 3 recurrences and 1 from the rest", "<5 hidden rows; <5 recurrences and <5 from the rest"),
        ("2 of the 60 were lost; 4 died.", "<5 of the 60 were lost; <5 died."),
        ("Deaths on day zero (2) are kept.", "Deaths on day zero (<5) are kept."),
        ("Distant (n = 4), local (n = 4,200)", "Distant (n = <5), local (n = 4,200)"),
        ("See rows 12, 15 and 1,200 more, then row 7.", "See rows not shown, then row not shown."),
    ],
)
def test_counts_in_sentences_are_hidden(sentence, hidden):
    assert hide_in_text(sentence) == hidden


@pytest.mark.parametrize(
    "sentence",
    [
        "Stage 3 patients, at 2 years",
        "13 patients, 1,203 deaths and 2.4 events",
        "3 deaths per 100; 2 occurred",
        "2 of 100 people",
    ],
)
def test_names_times_and_rates_are_left_alone(sentence):
    assert hide_in_text(sentence) == sentence
