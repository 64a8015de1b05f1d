import datetime as dt
import math

import numpy as np
import pytest

from engine.errors import Refusal
from engine.prediction import life_table_library as library
from engine.prediction.life_table import LifeTable
from tests.population_support import series_of, table_with
from tests.reference.cases import assert_close

# As release 1 wrote it. Every later release must read it.
STORED = """{"format":1,"life_table":{"title":"Simulated","credit":"Nobody","notes":["A note"],"series":[
{"country":"Atlantis","sex":"male","strata":{"region":"North"},"years":[2000,2005],"last_year":2009,"ages":[0,1,5],
"hazard":[[0.1,0.2,0.3],[0.4,0.5,0.6]],"probability":[[0.1,0.2,0.3],[0.3,0.4,0.5]],"projected_from":2005}]}}"""


@pytest.mark.parametrize(
    ("name", "year", "expected"),
    [
        ("us", 2019, [76.44, 81.48, 18.31, 20.91]),
        ("us", 2022, [74.88, 80.28, 17.65, 20.22]),
        ("us-nchs", 2023, [75.81, 81.07, 18.19, 20.70]),
        ("finland", 2013, [77.83, 83.82, 17.80, 21.49]),
        ("denmark", 2012, [78.06, 82.03, 17.42, 20.11]),
    ],
)
def test_bundled_tables_give_the_known_life_expectancies(name, year, expected):
    table = library.find_life_table(name)
    got = [table.series_for(sex).life_expectancy(year, age) for age in (0, 65) for sex in ("male", "female")]
    assert_close("life_expectancy", f"{name}_{year}", got, expected, 0.02)
    assert table.credit


def test_life_expectancy_under_a_constant_hazard_is_its_inverse():
    assert series_of(0.05).life_expectancy(2005, 30) == pytest.approx(20)


def test_one_persons_survival_by_hand():
    table = table_with(lambda year, age: age / 1000 + (year - 2000) / 100)
    # From 1 October 2001: 92 days at 0.07, then in 2002 to the birthday at 0.08, then at 0.081.
    hazard = (92 * 0.07 + (182.625 - 92) * 0.08 + 182.625 * 0.081) / 365.25
    got = table.expected_survival("male", 60.5, dt.date(2001, 10, 1), np.array([0.0, 1.0]))
    assert got == pytest.approx([1, math.exp(-hazard)], rel=1e-12)


def test_no_other_country_or_sex_stands_in():
    table = LifeTable(title="Two", series=(series_of(0.1, country="Atlantis"), series_of(0.2, country="Mu")))
    assert table.series_for("male", "Mu").hazard[0][0] == 0.2
    for sex, country in [("male", None), ("male", "Lemuria"), ("female", "Mu")]:
        with pytest.raises(Refusal):
            table.series_for(sex, country)


def test_the_first_stored_format_opens_from_the_site_folder():
    (folder := library.site_life_tables_folder()).mkdir()
    (folder / "Atlantis.json").write_text(STORED)
    [series] = library.find_life_table("atlantis").series
    assert series.hazards[series.cells(np.array([1990, 2004, 2030]), np.array([0, 4, 90]))].tolist() == [0.1, 0.2, 0.6]
    assert [entry.origin for entry in library.life_table_entries()] == ["built in"] * 4 + ["site"]


def test_imported_tables_are_remembered_and_never_replace_another():
    tables = [LifeTable(title=title, series=(series_of(0.1),)) for title in ("US", "../US", "대한민국")]
    names = [library.add_life_table(table) for table in tables]
    assert names == ["us-2", "us-3", "대한민국"]
    assert [library.find_life_table(name) for name in names] == tables
    library.remove_life_table(library.life_table_entries()[-1])
    assert "대한민국" not in library.life_table_names()


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"format":1', '"format":2', "newer"),
        ("[0.4,0.5,0.6]", "[0.4,0.5]", "damaged"),
        ("[0.4,0.5,0.6]", "[0.4,-0.5,0.6]", "damaged"),
        ("}]}}", "", "damaged"),
    ],
)
def test_a_bad_stored_table_is_listed_with_its_problem(old, new, why):
    (folder := library.user_life_tables_folder()).mkdir()
    (folder / "bad.json").write_text(STORED.replace(old, new))
    entry = library.life_table_entries()[-1]
    assert entry.table is None
    assert why in entry.problem
