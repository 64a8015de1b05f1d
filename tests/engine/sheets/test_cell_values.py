"""How typed values are understood, one small column at a time."""

import csv
import datetime as dt

import numpy as np
import pytest

from engine.columns import Labels
from engine.sheets.choices import ReadingChoices
from engine.sheets.labels import in_natural_order
from engine.sheets.reading import read_sheet


@pytest.fixture
def read(tmp_path):
    def read(values, beside=None, separator=";", **choices):
        path = tmp_path / "cells.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = zip(values, beside or ["a"] * len(values), strict=True)
            csv.writer(file, delimiter=separator).writerows([("x", "other"), *rows])
        return read_sheet(path, choices=ReadingChoices(**choices))

    return read


def keys_asked(sheet):
    return [question.key for question in sheet.questions.get("x", ())]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0,435", "1,286"], [0.435, 1.286]),
        (["1,286", "2,5"], [1.286, 2.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1 234", "12\xa0000", "1'500"], [1234, 12000, 1500]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1,5", "2.25"], [1.5, 2.25]),
        (["−3", "1e3", ".5", "１２"], [-3, 1000, 0.5, 12]),
        (["7", "NA", "#NULL!", "[Not Available]"], [7, np.nan, np.nan, np.nan]),
        ([f"{size} mm" for size in range(10, 25)], range(10, 25)),
    ],
)
def test_numbers_with_one_reading(read, values, expected):
    sheet = read(values)
    np.testing.assert_array_equal(sheet.columns["x"].values, list(expected))
    assert (sheet.questions, sheet.problems) == ({}, ())


@pytest.mark.parametrize(
    ("values", "separator"), [(["1,286", "2,100"], ","), (["1.286", "2.100"], ";"), (["1.286", "987"], ",")]
)
def test_a_mark_that_could_be_either_is_asked_about(read, values, separator):
    assert keys_asked(read(values, separator=separator)) == [("decimal_marks", "x")]
    firsts = {read(values, decimal_marks={"x": mark}).columns["x"].values[0] for mark in ".,"}
    assert firsts == {1.286, 1286}


def test_another_column_settles_the_mark(read):
    sheet = read(["1,286", "2,100"], beside=["0,5", "7,25"])
    assert (sheet.columns["x"].values.tolist(), sheet.questions) == ([1.286, 2.1], {})


def test_an_open_top_group_makes_labels_rather_than_missing_numbers(read):
    assert read(["0", "1", "2", "3+"] * 5).columns["x"].levels == ("0", "1", "2", "3+")


def test_many_values_below_a_limit_are_asked_about(read):
    assert keys_asked(read([f"{n}.5" for n in range(20)] + ["<0.5"] * 6)) == [("types", "x")]


@pytest.mark.parametrize(
    ("values", "asked"),
    [
        ([*range(30, 95), 99], False),
        ([*range(30, 95), 999], True),
        ([1, 2, 3] * 9 + [9], True),
        ([*range(40), -1], True),
    ],
)
def test_codes_for_missing_are_those_that_stand_apart(read, values, asked):
    assert bool(keys_asked(read(values))) == asked


@pytest.mark.parametrize(
    "text",
    [
        *("2014-03-05", "2014/3/5", "20140305", "2014-03-05T23:10:00Z", "2014-03-05 11:10 PM", "2014. 3. 5."),
        *("5 Mar 2014", "05MAR2014", "05-Mar-14", "March 5th, 2014", "Wednesday, March 5, 2014", "5. März 2014"),
        *("5 mars 2014", "5 de marzo de 2014", "5 марта 2014 г.", "2014년 3월 5일", "2014年3月5日", "41703"),
    ],
)
def test_spellings_of_one_date(read, text):
    sheet = read([text, "2015-01-20"])
    assert (sheet.columns["x"].values[0], sheet.questions) == (dt.date(2014, 3, 5), {})


@pytest.mark.parametrize(
    "text", ["2014", "Mar 2014", "2014-03", "2013-02-30", "9999-12-31", "1900-01-01", "5 Mar 2014?"]
)
def test_what_is_no_whole_real_date_is_listed(read, text):
    sheet = read([text, *["2015-01-20"] * 5])
    assert sheet.columns["x"].missing.tolist() == [True, *[False] * 5]
    assert [problem.row for problem in sheet.problems] == [2]


def test_the_order_of_dates_is_asked_only_when_nothing_settles_it(read):
    values = ["01/02/2014", "03/04/2015"]
    assert keys_asked(read(values)) == [("date_order",)]
    assert read(values, date_order="mdy").columns["x"].values[0] == dt.date(2014, 1, 2)
    settled = read(values, beside=["25/12/1950", "01/01/1951"])
    assert (settled.columns["x"].values[0], settled.questions) == (dt.date(2014, 2, 1), {})


def test_dates_in_both_orders_are_asked_about(read):
    assert keys_asked(read(["25/01/2014", "01/25/2014", "02/03/2014"] * 4)) == [("date_order",)]


def test_an_old_answer_does_not_overrule_what_a_new_file_proves(read):
    sheet = read(["01/25/2014", "02/03/2014"] * 4, date_order="dmy")
    assert sheet.columns["x"].values[1] == dt.date(2014, 2, 3)


def test_none_is_a_label_and_spellings_are_merged(read):
    column = read(["None", "Mild", "mild ", "Mild", "MILD.", "NA", ""]).columns["x"]
    assert (column.levels, column.codes.tolist()) == (("None", "Mild"), [0, 1, 1, 1, 1, -1, -1])


def test_a_dash_beside_a_plus_is_a_result(read):
    column = read(["+", "-", "+"]).columns["x"]
    assert isinstance(column, Labels)
    assert not column.missing.any()


@pytest.mark.parametrize(
    "levels",
    [
        ["I", "IIA", "IIB", "IV", "V", "IX", "Unknown"],
        ["T2", "T10"],
        ["No", "Yes"],
        ["<=20", "20-50", ">50"],
        ["Localized", "Regional", "Distant"],
    ],
)
def test_natural_order(levels):
    assert in_natural_order(reversed(levels)) == levels
