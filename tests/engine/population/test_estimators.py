"""The fast sums against their definitions, and against cases solved by hand."""

import datetime as dt
import math

import numpy as np
import pytest

from engine.population.expected import MortalityRatio, ederer1, ederer2
from engine.population.follow_up import in_days
from engine.population.matching import match
from engine.population.relative import pohar_perme
from engine.population.sums import expected_deaths, weight_sums
from engine.population.yearly import yearly_curves
from engine.prediction.life_table_library import find_life_table
from engine.progress import silent
from tests.population_support import patients, random_patients, table_with
from tests.reference.cases import assert_close, table_of

STEEP = table_with(lambda year, age: 0.0001 * math.exp(0.085 * age) * (1 + 0.3 * (year % 2)))


def hazard_by_pieces(age, start, days):
    """One patient's cumulative hazard under STEEP, from a plain list of every birthday and New Year."""
    birthdays = [(whole - age) * 365.25 for whole in range(int(age) + 1, int(age) + 12)]
    new_years = [(dt.date(start.year + k, 1, 1) - start).days for k in range(1, 12)]
    edges = np.array(sorted([0, *birthdays, *new_years]))
    rates = [
        STEEP.series[0].hazard[min((start + dt.timedelta(int(day))).year - 2000, 10)][min(int(age + day / 365.25), 100)]
        for day in (edges[1:] + edges[:-1]) / 2
    ]
    return np.interp(days, edges, np.append(0, np.cumsum(np.diff(edges) * rates))) / 365.25


@pytest.mark.parametrize(("whole_days", "late"), [(True, False), (False, False), (True, True), (False, True)])
def test_sums_equal_those_over_a_patients_by_days_array(whole_days, late):
    cohort = random_patients(150, seed=whole_days + 2 * late, whole_days=whole_days, late=late)
    follow_up = match(cohort, STEEP).follow_up(np.array([1.0, 2.5]))
    days, entry = follow_up.days, follow_up.entry if late else np.zeros(len(cohort))
    hazard = np.array([hazard_by_pieces(a, s, days) for a, s in zip(cohort.age, cohort.start.tolist(), strict=True)])
    at_risk = ((entry[:, None] < days) | (entry[:, None] == 0)) & (days <= follow_up.exit[:, None])
    before = np.column_stack([hazard[:, 0], hazard[:, :-1]])

    assert expected_deaths(follow_up, silent) == pytest.approx(((hazard - before) * at_risk).sum(0), abs=1e-11)
    for power in (-1, 1):
        sums = weight_sums(follow_up, power, silent)
        assert sums.now == pytest.approx((np.exp(-power * hazard) * at_risk).sum(0), rel=1e-8)
        assert sums.step_before == pytest.approx((np.exp(-power * before) * at_risk).sum(0), rel=1e-8)
    assert ederer1(follow_up.lines, days[::200]) == pytest.approx(np.exp(-hazard[:, ::200]).mean(0), rel=1e-12)


def test_results_do_not_depend_on_how_patients_fall_into_batches():
    cohort = random_patients(300, seed=5)
    many = cohort.take(np.tile(np.arange(300), 60))
    days = in_days(np.array([1.0, 5.0]))
    few, repeated = (pohar_perme(match(each, STEEP).follow_up()).at(days) for each in (cohort, many))
    assert repeated.estimate == pytest.approx(few.estimate, rel=1e-9)
    assert repeated.se == pytest.approx(few.se / np.sqrt(60), rel=1e-9)


def test_with_a_constant_hazard_by_hand():
    cohort = patients([1, 2, 3, 4], [1, 0, 1, 0], 60.5, "2003-05-01", "male")
    times = np.array([0.0, 2.0, 4.0, 4.5])
    follow_up = match(cohort, table_with(0.1)).follow_up(times)
    expected = expected_deaths(follow_up, silent)
    assert expected.sum() == pytest.approx(1.0)  # 10 person-years at 0.1
    population = [1, math.exp(-0.2), math.exp(-0.4), math.nan]
    assert follow_up.read(ederer2(follow_up, expected), in_days(times)) == pytest.approx(population, nan_ok=True)
    net = pohar_perme(follow_up).at(in_days(times))
    observed = np.array([1, 3 / 4, 3 / 8, math.nan])
    assert net.estimate == pytest.approx(observed / population, rel=2e-4, nan_ok=True)  # a product over days
    assert net.se[2] == pytest.approx(net.estimate[2] * math.sqrt(1 / 16 + 1 / 4))


def test_a_death_on_the_first_day_counts():
    follow_up = match(patients([0, 0, 1, 1], [1, 0, 0, 0], 60, "2003-05-01", "male"), table_with(0)).follow_up()
    assert pohar_perme(follow_up).at(np.array([0.0, 300.0])).estimate == pytest.approx([0.75, 0.75])


def test_mortality_ratio_with_no_deaths_has_the_exact_upper_limit():
    ratio = MortalityRatio(0, 2.0)
    assert (ratio.estimate, ratio.lower, ratio.upper) == pytest.approx((0, 0, -math.log(0.025) / 2))


def test_hazard_at_exit_changes_on_the_birthday_and_on_new_years_day():
    table = table_with(lambda year, age: age / 1000 + (year - 2000) / 100_000)
    time = np.array([183, 184, 1460, 1461]) / 365.25
    matched = match(patients(time, 1, 60, "2003-07-01", "female"), table)
    assert matched.hazard_at_exit == pytest.approx([0.06003, 0.06004, 0.06307, 0.06407])


def test_yearly_methods_on_four_patients():
    # The third row is the output of the code of Wang and colleagues; the first two follow the formulas in the manual.
    starts = ["2015-07-01", "2018-07-01", "2019-07-01", "2021-07-01"]
    cohort = patients([4.2, 3, 1.6, 3.5], 0, [50.5, 64.5, 78.5, 70.5], starts, ["male", "female"] * 2)
    curves = yearly_curves(match(cohort, find_life_table("us")))
    expected = [
        [1, 0.985265, 0.969851, 0.953319, 0.935588],
        [1, 0.981753, 0.962012, 0.940713, 0.917990],
        [1, 0.981102, 0.970618, 0.958686, 0.952550],
    ]
    got = [curves.median_age, curves.own_age, curves.own_age_and_year]
    assert_close("expected_survival", "four_patients_yearly", got, expected, 5e-7)


def test_every_method_on_mgus2_with_the_bundled_us_table():
    rows = table_of({"data": "mgus2.csv"})
    cohort = patients(rows.death_months / 12, rows.death, rows.age + 0.5, rows.diagnosis_date, rows.sex)
    years = np.array([5, 10, 15, 20])
    matched = match(cohort, find_life_table("us"))
    curves, follow_up, days = yearly_curves(matched), matched.follow_up(years), in_days(years)
    yearly = [
        [0.796896, 0.562367, 0.322735, 0.136525],
        [0.738638, 0.466259, 0.235579, 0.085706],
        [0.771042, 0.576586, 0.430171, 0.317283],
    ]
    got = [curves.median_age[years], curves.own_age[years], curves.own_age_and_year[years]]
    assert_close("expected_survival", "mgus2_hmd_yearly", got, yearly, 5e-7)
    # R survival 3.5-3: survexp with the table's mx.
    exact = [[0.7531, 0.5459, 0.3929, 0.2806], [0.7543, 0.5461, 0.3794, 0.2542]]
    got = [follow_up.read(ederer2(follow_up, expected_deaths(follow_up, silent)), days), ederer1(matched.lines, days)]
    assert_close("expected_survival", "mgus2_hmd_exact", got, exact, 5e-4)
