import datetime as dt

import pytest

from engine.errors import Refusal
from engine.prediction.typed_values import typed_date, typed_number, years_by_anniversary


@pytest.mark.parametrize("text", ["2.5", "2,5", " 2,50 ", "+2.5", "２．５", "25e-1"])
def test_spellings_of_a_number(text):
    assert typed_number(text) == 2.5


@pytest.mark.parametrize("text", ["", "nan", "inf", "1,250", "1_0", "2 5", "2.5.1", "65 years", "1e999"])
def test_what_is_not_clearly_a_number_is_refused(text):
    with pytest.raises(Refusal):
        typed_number(text)


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-27",
        "2024/3/27",
        "20240327",
        "27.3.2024",
        "27/03/2024",
        "3/27/2024",
        "27 MAR 2024",
        "March 27th, 2024",
        "2024. 3. 27.",
    ],
)
def test_spellings_of_a_date(text):
    assert typed_date(text) == dt.date(2024, 3, 27)


def test_a_date_with_two_readings_names_both():
    with pytest.raises(Refusal, match="4 March 2024 or 3 April 2024"):
        typed_date("03/04/2024")
    assert typed_date("03.04.2024") == dt.date(2024, 4, 3)


@pytest.mark.parametrize("text", ["27/3/24", "2024-02-30", "2024-27-03", "March 2024", "27 Foo 2024", "may may 2024"])
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(Refusal):
        typed_date(text)


def test_a_year_is_complete_on_its_anniversary():
    assert years_by_anniversary(dt.date(2025, 1, 2), dt.date(2026, 1, 2)) == 1
    assert years_by_anniversary(dt.date(2024, 1, 2), dt.date(2025, 1, 1)) < 1
    assert years_by_anniversary(dt.date(2024, 2, 29), dt.date(2025, 3, 11)) == 1 + 10 / 365.25
