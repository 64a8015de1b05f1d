"""Files as other countries, other programs and a passage through Excel leave them."""

import datetime as dt

import pytest

from engine.sheets.choices import ReadingChoices
from engine.sheets.reading import read_sheet
from tests.support import SAMPLES

PATIENTS = "P1,30,dead,a,1,2 / P2,41,alive,a,1,2 / P3,52,dead,b,1,2"
HEADINGS = "id,days,status,arm,x,y"


@pytest.fixture
def read(tmp_path):
    def read(rows, **choices):
        (tmp_path / "a.csv").write_text(rows.replace(" / ", "\n"), encoding="utf-8")
        return read_sheet(tmp_path / "a.csv", choices=ReadingChoices(**choices))

    return read


def column_of(*values):
    return "n;x / " + " / ".join(f"{place};{value}" for place, value in enumerate(values))


@pytest.mark.parametrize(
    "text",
    [
        *("平成26年5月17日", "H26.5.17", "17/5/2557", "17 MAYIS 2014", "17 května 2014", "17 V 2014", "17 touko 2014"),
        *("17.05.2014 09.30", "17/05/2014 09h30", "17-MAY-14 12.00.00.000000 AM", "2014/05/17 上午 12:00:00"),
        *("Sat May 17 00:00:00 CEST 2014", "samedi 17 mai 2014", "20140517093000", "20140517.0"),
    ],
)
def test_spellings_of_a_date(read, text):
    assert read(column_of(text, text)).dates("x").column.values.tolist() == [dt.date(2014, 5, 17)] * 2


def test_six_digit_dates_are_never_excel_day_numbers(read):
    dates = read(column_of(311299, 240784, 30514)).dates("x").column.values.tolist()
    assert dates == [dt.date(1999, 12, 31), dt.date(1984, 7, 24), dt.date(2014, 5, 3)]


@pytest.mark.parametrize("values", [(201012, 200903), ("3 x 14", "2 x 20")])
def test_months_of_a_year_and_sizes_are_not_dates(read, values):
    assert read(column_of(*values)).dates("x").column.missing.all()


@pytest.mark.parametrize(
    "swapped", [["2014-07-03"], [41823], [*(f"2014-07-0{day}" for day in range(3, 10)), "2020-01-31"]]
)
def test_exchanged_day_and_month_are_noticed_in_any_form(read, swapped):
    rows = column_of(*swapped, "24/07/2014", "13/01/2015")
    assert [q.key for q in read(rows, date_order="dmy").dates("x").questions] == [("day_month_swapped",)]
    dates = read(rows, day_month_swapped=True).dates("x").column
    assert (dates.values[0].item(), dates.missing.any()) == (dt.date(2014, 3, 7), False)


def test_decimals_that_excel_took_for_thousands_are_asked_about(read):
    rows = column_of(1267, "0.719", 1043, "1.27", 2115)
    assert [question.key for question in read(rows).questions["x"]] == [("decimal_marks", "x")]
    assert read(rows, decimal_marks={"x": "."}).columns["x"].values.tolist() == [1.267, 0.719, 1.043, 1.27, 2.115]
    assert read(rows, decimal_marks={"x": ","}).columns["x"].values.tolist() == [1267, 0.719, 1043, 1.27, 2115]


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (("1.234", 987, 120, 365, 400, 730), 1234),
        (("1,267E+00", "2,5E-01"), 1.267),
        (("7.612e-05", "1.234"), 7.612e-05),
    ],
)
def test_numbers_that_need_no_question(read, values, first):
    sheet = read(column_of(*values))
    assert (sheet.columns["x"].values[0], sheet.questions) == (first, {})


@pytest.mark.parametrize(
    "rows",
    [
        f"{HEADINGS} / ,(days),,,mg/L, / {PATIENTS}",
        f"{HEADINGS} / Patient,Days followed,Vital status,Arm,1 = yes,Dose / {PATIENTS}",
        f"{HEADINGS} / {PATIENTS} / Max,52,,,1,2",
        f"{HEADINGS} / {PATIENTS} / Σύνολο,123,,,,",
        f"{HEADINGS} / {PATIENTS} / ,123,,,,",
        '"days" "status" / "1" 30 1 / "2" 41 0 / "7" 52 1',
        "days status / 1 30 1 / 2 41 0 / 3 52 1",
        'id,days / ="01",="30" / ="02",="41" / ="03",="52"',
    ],
)
def test_what_surrounds_the_patients_changes_nothing(read, rows):
    assert read(rows).columns["days"].values.tolist() == [30, 41, 52]


@pytest.mark.parametrize(
    "rows", ["Ann,lost,,,, / Bo,3,dead,a,1,2 / Cy,4,dead,a,1,2 / Di,5,dead,a,1,2", f"{PATIENTS} / Max,52,dead,b,1,2"]
)
def test_a_first_or_last_patient_is_not_taken_for_a_caption(read, rows):
    assert len(read(f"{HEADINGS} / {rows}").rows) == 4


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    assert len(read("id,days,lab / 1,30,1,5 / 2,41,0,7").table.layout.overflowing) == 2


def test_turkish_capitals_are_the_same_label(read):
    assert read(column_of("Yaşıyor", "YAŞIYOR", "İyi", "iyi")).columns["x"].counts.tolist() == [2, 2]


@pytest.mark.parametrize(("word", "encoding"), [("Größe", "cp1252"), ("stężenie", "cp1250"), ("年齢", "cp932")])
def test_one_foreign_heading_in_an_english_file(tmp_path, word, encoding):
    (tmp_path / "a.csv").write_text((SAMPLES / "clean.csv").read_text().replace("country", word), encoding=encoding)
    assert list(read_sheet(tmp_path / "a.csv").columns)[-1] == word
