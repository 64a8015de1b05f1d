"""A month's name means the same in a spreadsheet and typed into a form."""

import calendar
import datetime as dt

import pytest

from engine.prediction.typed_values import typed_date
from engine.sheets.date_text import date_candidates
from engine.spelling import month_name, month_named


@pytest.mark.parametrize("month", range(1, 13))
def test_every_english_abbreviation(month):
    name = month_name(month)
    assert name == calendar.month_name[month]
    assert {month_named(name[:length]) for length in range(3, len(name) + 1)} == {month}


@pytest.mark.parametrize(("word", "month"), [("März", 3), ("AOÛT", 8), ("Okt", 10), ("dic", 12), ("MAYIS", 5)])
def test_other_languages(word, month):
    assert typed_date(f"27 {word} 2024") == dt.date(2024, month, 27)
    assert set(date_candidates(f"27 {word} 2024")) == {(2024, month, 27)}


@pytest.mark.parametrize("word", ["", "ma", "jui", "marched"])
def test_what_names_no_one_month(word):
    assert month_named(word) == 0
