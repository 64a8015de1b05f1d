"""Real files as downloaded, against the figures that their publishers print or that the same formula gives."""

import pytest

from engine.population.importing import import_life_table
from engine.population.layout import Layout
from tests.reference.cases import assert_close
from tests.support import REFERENCE, SHARED, needs_shared

SEXES = ("male", "female")
UN = "wpp2024_mxM5.txt wpp2024_mxF5.txt"
ERASMUS, ONS = "erasmus_app_life_table.csv", "ons_nationallifetables3yruk.xlsx"


def assert_life_expectancy(table, country, year, expected):
    ages = (0, 65)[: len(expected) // 2]
    got = [table.series_for(sex, country).life_expectancy(year, age) for age in ages for sex in SEXES]
    assert_close("life_expectancy", f"{table.title} {country or ''} {year}", got, expected, 0.02)


@needs_shared
@pytest.mark.parametrize(
    ("files", "country", "year", "quantity", "at_65", "expected"),
    [
        ("hmd_SWE_Mx_1x1.txt", "Sweden", 2019, "mx", (0.009929, 0.006082), (81.35, 84.74, 19.52, 22.00)),
        ("hmd_KOR_Mx_1x1.txt", "Republic of Korea", 2019, "mx", (0.009726, 0.003743), (80.35, 86.37, 19.21, 23.47)),
        (
            "hmd_FRA_mltper_1x1.txt hmd_FRA_fltper_1x1.txt",
            "France",
            2019,
            "mx",
            (0.01355, 0.00616),
            (79.75, 85.59, 19.56, 23.42),
        ),
        ("popmort2022_se.dta", None, 2019, "mx", (0.009929, 0.006082), (81.35, 84.74, 19.52, 22.00)),
        (ONS, "United Kingdom", 2019, "qx", (0.012460, 0.008113), (79.04, 82.86, 18.53, 20.97)),
        (ONS, "United Kingdom", 1981, "qx", (0.030132, 0.015561), (70.81, 76.81, 12.96, 16.91)),
        (ERASMUS, "Australia", 2019, "qx", (0.00941, 0.00568), (81.27, 85.36)),
        (ERASMUS, "Belgium", 2019, "qx", (0.01329, 0.00775), (79.59, 83.99)),
        (ERASMUS, "Canada", 2019, "qx", (0.01168, 0.00685), (80.27, 84.42)),
        (ERASMUS, "Germany", 2019, "qx", (0.01508, 0.00795), (78.82, 83.53)),
        (UN, "Sweden", 2017, "mx", (0.01268994, 0.00831714), (80.66, 84.14)),
        (UN, "Republic of Korea", 2015, "mx", (0.01705436, 0.00691264), (79.73, 86.27)),
        (UN, "Brazil", 2019, "mx", (0.02383066, 0.01373216), (72.01, 78.55)),
    ],
)
def test_published_file(files, country, year, quantity, at_65, expected):
    layout = Layout(sex_codes={"male": 1, "female": 2}) if files.endswith(".dta") else Layout()
    table = import_life_table([SHARED / "samples" / "life-tables" / name for name in files.split()], layout)
    assert_life_expectancy(table, country, year, expected)
    for sex, value in zip(SEXES, at_65, strict=True):
        series = table.series_for(sex, country)
        assert (series.hazards if quantity == "mx" else series.probabilities)[series.cells(year, 65)] == pytest.approx(
            value
        )
        assert series.projected_from == (2024 if files == UN else None)


def test_slovenia_with_its_isolated_early_years_needs_no_question():
    table = import_life_table([REFERENCE / "data" / "lifetable_slovenia.csv"], Layout())
    assert_life_expectancy(table, None, 2019, (78.00, 83.72, 17.45, 21.08))
