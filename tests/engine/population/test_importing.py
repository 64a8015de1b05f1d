"""One simulated table, saved in every layout and with every fault."""

import math

import msgspec
import numpy as np
import openpyxl
import pandas as pd
import pytest

from engine.errors import Refusal, Unanswered
from engine.population.importing import import_life_table
from engine.population.layout import Layout
from tests.support import REFERENCE

YEARS, AGES, SEXES = (2018, 2019, 2020), range(101), ("male", "female")


def rate(sex, year, age):
    return float(f"{0.00005 * math.exp(0.09 * age) * (1.4 if sex == 'male' else 1) * 0.99 ** (year - 2018):.8f}")


def long_rows(years=YEARS, ages=AGES):
    return [[sex, year, age, rate(sex, year, age)] for sex in SEXES for year in years for age in ages]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(files, **answers):
        files = files if isinstance(files, dict) else {"table.csv": text(files)}
        for name, content in files.items():
            if content is not None:
                (tmp_path / name).write_text(content, encoding="utf-8")
        return import_life_table([tmp_path / name for name in files], msgspec.convert(answers, Layout))

    return read


def assert_is_the_table(table, last_age=100):
    assert table.years == (2018, 2020)
    for sex in SEXES:
        expected = [[rate(sex, year, age) for age in range(last_age + 1)] for year in YEARS]
        np.testing.assert_allclose(table.series_for(sex).hazards[:, : last_age + 1], expected, rtol=1e-6)


def asked(read, files, **answers):
    with pytest.raises(Unanswered) as stop:
        read(files, **answers)
    return stop.value.questions[0]


HEADINGS = ["sex", "year", "age", "hazard"]


@pytest.mark.parametrize(
    ("heading", "convert", "answers"),
    [
        ("hazard", lambda h: h, {}),
        ("mx", lambda h: h, {}),
        ("qx", lambda h: -math.expm1(-h), {}),
        ("prob", lambda h: math.exp(-h), {}),
        ("rate", lambda h: h * 1000, {"quantity": "mx_per_1000"}),
        ("value", lambda h: h / 365.25, {"quantity": "hazard_per_day"}),
    ],
)
def test_each_quantity_in_a_long_table(read, heading, convert, answers):
    rows = [[*HEADINGS[:3], heading], *([*row[:3], convert(row[3])] for row in long_rows())]
    assert_is_the_table(read(rows, **answers))
    if answers:
        assert asked(read, rows).key == ("quantity",)


def test_rates_per_thousand_headed_mx_are_asked_about(read):
    assert asked(read, [HEADINGS, *([*row[:3], row[3] * 1000] for row in long_rows())]).key == ("quantity",)


def test_survivors_and_the_open_age_group(read):
    def lx(sex, year, age):
        return 1e5 * math.exp(-sum(rate(sex, year, younger) for younger in range(age)))

    rows = [[*row[:3], 7, lx(*row[:3]), 1 / row[3]] for row in long_rows()]
    assert_is_the_table(read([[*HEADINGS[:3], "Lx", "lx", "ex"], *rows]))
    table = read([[*HEADINGS[:3], "qx"], *([*r[:3], 1 if r[2] == 100 else -math.expm1(-r[3])] for r in long_rows())])
    assert_is_the_table(table, 99)
    assert table.series[0].hazard[0][100] == table.series[0].hazard[0][99]


def test_deaths_and_person_years_mapped_by_hand(read):
    rows = [["k", "p", "a", "D", "Y"], *([*row[:3], row[3] * 5000, 5000] for row in long_rows())]
    assert asked(read, rows).key == ("columns", "age")
    assert_is_the_table(read(rows, columns={"sex": "k", "year": "p", "age": "a", "deaths": "D", "person_years": "Y"}))


def test_a_european_export_with_a_title_merged_labels_and_a_footnote(read):
    rows = [
        [
            {"male": "Männer", "female": "Frauen"}[s] if a == 0 else "",
            y if a == 0 else "",
            f"{a} Jahre",
            f"{h:.8f}".replace(".", ","),
        ]
        for s, y, a, h in long_rows()
    ]
    content = text([["Sterbetafel"], [], ["Geschlecht", "Jahr", "Alter", "mx"], *rows, [], ["Stand: 2021"]], ";")
    assert_is_the_table(read({"tafel.csv": content}))


def test_numbers_in_scientific_notation(read):
    assert_is_the_table(read([HEADINGS, *([s, f"{y:.3E}", f"{a:.2E}", f"{h:.8E}"] for s, y, a, h in long_rows())]))


def test_hmd_death_rates_with_gaps_above_100(read):
    def line(year, age):
        rates = [f"{rate(sex, year, age):.8f}" if age < 108 else "." for sex in ("female", "male")]
        return [" ", year, "110+" if age == 110 else age, *rates, "0.5"]

    body = text(
        [["", "Year", "Age", "Female", "Male", "Total"], *(line(y, a) for y in YEARS for a in range(111))], "   "
    )
    title = "Atlantis, Outer Isles, Death rates (period 1x1), \tLast modified: 01 Jan 2024;  Methods Protocol: v6\n\n"
    table = read({"download.txt": title + body})
    assert_is_the_table(table)
    assert (table.countries, table.series[0].ages[-1]) == (("Atlantis, Outer Isles",), 100)
    assert "above the age of 100" in table.notes[0]
    assert_is_the_table(read({"Mx_1x1.txt": body}))
    assert asked(read, {"download.txt": body}).key == ("quantity",)


def test_a_pair_of_files_by_sex_keeps_the_published_probabilities(read):
    def file(sex):
        return text(
            [["Year", "Age", "mx", "qx"], *([y, a, h, h / (1 + h / 2)] for s, y, a, h in long_rows() if s == sex)]
        )

    table = read({"mltper_1x1.txt": file("male"), "fltper_1x1.txt": file("female")})
    assert_is_the_table(table)
    assert table.series[0].probability[0][90] == pytest.approx(1 / (1 / rate("male", 2018, 90) + 0.5))
    unnamed = {"a.txt": file("female"), "b.txt": file("male")}
    assert_is_the_table(read(unnamed, sex_codes=asked(read, unnamed).options[1].value))


def test_stata_popmort_asks_for_the_sex_codes_and_drops_copied_years(read, tmp_path):
    rows = [[s, y, a, rate(s, min(y, 2020), a)] for s, y, a, _ in long_rows(range(2018, 2030))]
    frame = pd.DataFrame(rows, columns=["sex", "_year", "_age", "rate"])
    frame.assign(sex=(frame.sex == "female") + 1, prob=np.exp(-frame.rate)).to_stata(
        tmp_path / "p.dta", write_index=False
    )
    assert asked(read, {"p.dta": None}).key == ("sex_codes",)
    assert_is_the_table(read({"p.dta": None}, sex_codes={"male": 1, "female": 2}))


def test_a_workbook_with_overlapping_periods_and_the_sexes_side_by_side(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on age", "mx is the central rate"])
    for year in YEARS:
        sheet = book.create_sheet(f"{year - 1}-{year + 1}")
        sheet.append(["National Life Tables, Atlantis, period expectation of life"])
        sheet.append(["Males", None, None, "Females"])
        sheet.append(["age", "mx", None, "age", "mx", None, "rate", "age"])
        for age in AGES:
            sheet.append([age, rate("male", year, age), None, age, rate("female", year, age), None, 0.3, age])
    book.save(tmp_path / "t.xlsx")
    table = read({"t.xlsx": None})
    assert_is_the_table(table)
    assert table.countries == ("Atlantis",)


def test_wide_layouts(read):
    by_year = [["sex", "age", *YEARS], *([s, a, *(rate(s, y, a) for y in YEARS)] for s in SEXES for a in AGES)]
    by_age = [["year", "sex", *AGES], *([y, s, *(rate(s, y, a) for a in AGES)] for s in SEXES for y in YEARS)]
    two_lines = [
        ["Age", "Men", "", "", "Women", "", ""],
        ["", *YEARS, *YEARS],
        *([a, *(rate(s, y, a) for s in SEXES for y in YEARS)] for a in AGES),
    ]
    by_sex = [["year", "age", "one", "two"], *([y, a, *(rate(s, y, a) for s in SEXES)] for y in YEARS for a in AGES)]
    for rows in (by_year, by_age, two_lines):
        assert_is_the_table(read(rows, quantity="mx"))
    assert_is_the_table(read(by_sex, quantity="mx", columns={"male": "one", "female": "two"}))


def test_abridged_probabilities_over_adjoining_periods(read):
    ages = ["<1", "1-4", *(f"{age}-{age + 4}" for age in range(5, 85, 5)), "85+"]
    rows = [["age", "2010-2015", "2015-2020"], *([age, *((1, 1) if "+" in age else (0.1, 0.2))] for age in ages)]
    table = read({"qxF.csv": text(rows).replace("age", "sex,age").replace("\n", "\nfemale,").removesuffix("female,")})
    series = table.series_for("female")
    got = series.hazards[series.cells(np.array([2014, 2014, 2015, 2015]), np.array([0, 4, 69, 99]))]
    assert got == pytest.approx([-math.log(0.9), -math.log(0.9) / 4, -math.log(0.8) / 5, -math.log(0.8) / 5])
    assert (table.years, "approximate" in table.notes[0]) == ((2010, 2019), True)


def test_a_further_column_is_a_stratum_or_a_filter(read):
    regions = {"North": 1, "South": 2}
    rows = [
        ["code", "region", *HEADINGS],
        *([k, r, *row[:3], row[3] * k] for r, k in regions.items() for row in long_rows()),
    ]
    assert [series.strata for series in read(rows).series] == [{"region": r} for r in regions for _ in SEXES]
    assert_is_the_table(read(rows, filter={"region": "north"}))


def test_isolated_years_are_interpolated_but_a_hole_is_asked_about(read):
    isolated = read([HEADINGS, *long_rows([2018, 2020])])
    assert isolated.series[0].hazard[1][90] == pytest.approx(rate("male", 2019, 90), rel=1e-6)
    holed = [HEADINGS, *long_rows([2016, 2017, 2019, 2020])]
    assert "2018" in asked(read, holed).evidence
    assert read(holed, missing_years="interpolate").series[0].years == (2016, 2017, 2018, 2019, 2020)


def test_a_table_with_no_year_asks_for_it(read):
    rows = [["sex", "age", "mx"], *([s, a, h] for s, _, a, h in long_rows([2019]))]
    assert asked(read, {"table 2019.csv": text(rows)}).options[0].value == 2019
    assert read(rows, year=2019).years == (2019, 2019)


@pytest.mark.parametrize(
    ("heading", "place", "value", "words"),
    [
        ("hazard", 3, "", "Cell D173 .* male, age 70, 2019, is empty"),
        ("hazard", 3, "high", 'Cell D173 .* "high", which is not a number'),
        ("hazard", 3, -0.1, "Cell D173 .* negative"),
        ("hazard", 3, 27.3, "Cell D173 .* too high"),
        ("hazard", 3, 0, "Cell D173 .* zeros real"),
        ("qx", 3, 1.2, "Cell D173 .* cannot be above 1"),
        ("qx", 3, 1, "Cell D173 .* nobody survives"),
        ("hazard", 2, "seventy", 'Cell C173 .* "seventy", which is not an age'),
        ("hazard", 2, 71, "two different numbers for male, age 71, 2019: cell D173 .* cell D174"),
        ("hazard", 1, 19, 'Cell B173 .* "19", which is not a year'),
        ("hazard", 0, "Total", "no line for male, age 70, 2019"),
    ],
)
def test_a_fault_is_named_by_its_cell(read, heading, place, value, words):
    rows = long_rows()
    rows[171][place] = value
    with pytest.raises(Refusal, match=words):
        read([[*HEADINGS[:3], heading], *rows])


@pytest.mark.parametrize("lacking", [[70], [99], [2], [61, 62, 63, 64]])
def test_an_age_missing_from_every_year_is_refused(read, lacking):
    with pytest.raises(Refusal, match=f"no line for male, age {lacking[0]}"):
        read([HEADINGS, *long_rows(ages=[age for age in AGES if age not in lacking])])


@pytest.mark.parametrize("content", ["\n", "hello\n", "age,sex\n", "a,b\n1,2\n", "sex,year,age,hazard\n", "1,2\n3,4\n"])
def test_what_is_no_life_table_is_refused(read, content):
    with pytest.raises(Refusal):
        read({"table.csv": content})


def test_a_cohort_dropped_by_mistake_is_recognised():
    with pytest.raises(Refusal, match="list of patients"):
        import_life_table([REFERENCE / "data" / "colon.csv"], Layout())
