import csv
import datetime as dt

import numpy as np
import pytest

from engine.analyses.clinic_list import ListRequest, score_sheet
from engine.analyses.study import answered
from engine.errors import Unanswered
from engine.prediction.general_population import find_population
from engine.prediction.outlook import clock
from engine.prediction.outlook.calculation import calculate
from engine.progress import silent
from engine.sheets.reading import FOUND, read_sheet
from tests.calculator_support import (
    BREAST_PATIENT,
    EVERY_KIND,
    LOCAL_PATIENT,
    PAPER_PATIENT,
    any_consultation,
    calculator_of,
)


def scored(tmp_path, kind, rows, choices=FOUND, **options):
    with (path := tmp_path / "list.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    request = ListRequest(**{"at": 5, "survived": "since", "inputs": {}, "today": dt.date(2025, 6, 1), **options})
    return score_sheet(calculator_of(kind), read_sheet(path, choices=choices), request, silent)


def reasons(listed):
    why = listed.scores.reasons
    return [why.levels[code] if code >= 0 else "" for code in why.codes]


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_each_row_gets_the_figure_that_the_calculator_gives_it_alone(kind, tmp_path):
    calculator, random = calculator_of(kind), np.random.default_rng(3)
    at = 15 if clock.counts_whole_years(calculator) else min(6, calculator.model.span[1])
    patients = [any_consultation(calculator, random) for _ in range(15)]
    listed = scored(
        tmp_path, kind, [{**each.answers, "since": each.survived} for each in patients], at=at, unit="years"
    )
    assert reasons(listed) == [""] * 15
    for patient, risks, (page, _) in zip(patients, listed.scores.risks, listed.outlooks(silent), strict=True):
        alone = calculate(calculator, patient)
        np.testing.assert_allclose(risks, alone.risks.by_outcome[alone.grid == at][0], atol=1e-12)
        np.testing.assert_allclose(risks, page.risks.by_outcome[page.place], atol=1e-12)


def test_a_row_that_outlives_the_general_population_says_so(tmp_path):
    # From year 3 to 5 the model gives a man of 85 about 85%, and the life table under 75%.
    rows = [{**PAPER_PATIENT, "age": age, "since": 3} for age in (85, 65, 20)]
    cautions = scored(tmp_path, "oesophageal", rows, unit="years", population=find_population("us")).scores.cautions
    assert cautions.missing.tolist() == [False, True, True]
    assert "better survival than the general population" in cautions.levels[cautions.codes[0]]


def test_predict_counts_completed_years_from_a_date(tmp_path):
    rows = [{**BREAST_PATIENT, "since": date} for date in ("2023-06-01", "2023-06-02", "2025-04-20")]
    listed = scored(tmp_path, "predict-breast-3.1", rows, at=10)
    assert (reasons(listed), listed.survived.tolist()) == ([""] * 3, [2, 1, 0])
    assert listed.scores.risks[2].sum() == pytest.approx(1 - 0.9279, abs=5e-5)


def test_rows_that_cannot_be_scored_get_a_reason_and_no_number(tmp_path):
    changes = {
        "": {"age": "80"},
        "30 to 90": {"age": "25"},
        '"sixty"': {"age": "sixty"},
        'cannot be "IIIb"': {"stage": "IIIb"},
        "Sex has no value": {"sex": ""},
        "already survived 1 year": {"since": "2024-06-02"},
        "no further than 5 years": {"since": "2019-01-15"},
        "already come 4 years": {"since": "2021-01-15"},
        "time since surgery has no value": {"since": ""},
    }
    rows = [
        {"name": f"=P{n}", **PAPER_PATIENT, "since": "2024-06-01", **each} for n, each in enumerate(changes.values())
    ]
    listed = scored(tmp_path, "oesophageal", rows, at=4, label="name")
    for expected, reason in zip(changes, reasons(listed), strict=True):
        assert expected in reason
    assert np.isnan(listed.scores.risks).all(axis=1).tolist() == [False] + [True] * 8
    first, second = (list(row.values()) for row in listed.result.tables[0].rows[:2])
    assert first[:2] == [2, "=P0"]
    assert "usual range of 45 to 75" in first[6]
    assert second[2:5] == [None] * 3
    assert [label for _, label in listed.outlooks(silent)] == ["=P0"]


def test_ambiguous_dates_are_asked_about(tmp_path):
    rows = [{**PAPER_PATIENT, "since": date} for date in ("01/06/2023", "02/07/2023")]
    with pytest.raises(Unanswered) as asked:
        scored(tmp_path, "oesophageal", rows)
    assert scored(tmp_path, "oesophageal", rows, answered(FOUND, asked.value.questions[0], "dmy")).survived[0] == 2


def test_a_short_stratum_does_not_stop_the_others(tmp_path):
    listed = scored(tmp_path, "strata", [LOCAL_PATIENT, LOCAL_PATIENT | {"stage": "early"}], at=8, survived=0.0)
    assert "predicts no further for them" in reasons(listed)[0]
    assert listed.scored.tolist() == [1]
