import numpy as np
import pytest

from engine.curves.aalen_johansen import incidence_curve
from engine.curves.comparison import gray, log_rank
from engine.curves.curve import tally
from engine.curves.differences import compare_counts, compare_numbers, standardised_difference_of_counts
from engine.curves.figures import RESOLUTION, curve_line, default_times, numbers_at_risk, time_axis
from engine.curves.kaplan_meier import kaplan_meier, median, restricted_mean
from engine.numerics.risk_sets import risk_sets, step_values

TIME, EVENT = np.array([3.0, 1, 2, 2, 5]), np.array([True, True, False, True, False])


def random_patients(seed, size=80):
    random = np.random.default_rng(seed)
    time = random.integers(1, 15, size).astype(float)
    entry = np.maximum(time - random.integers(1, 20, size), 0)
    return time, random.integers(0, 3, size), entry, random


def test_survival_with_a_censoring_tied_to_an_event():
    curve = kaplan_meier(TIME, EVENT)
    values = curve.at([0.5, 1, 2, 3, 5])
    assert values.estimate == pytest.approx([1, 4 / 5, 3 / 5, 3 / 10, 3 / 10])
    assert values.se[2] == pytest.approx(0.6 * np.sqrt(1 / 20 + 1 / 12))
    assert curve.at_risk([0, 2, 2.5, 6]).tolist() == [5, 4, 2, 0]
    assert median(curve).estimate == 3
    assert restricted_mean(curve, 4).estimate == pytest.approx(1 + 0.8 + 0.6 + 0.3)


def test_nothing_is_carried_beyond_follow_up():
    curve = kaplan_meier(TIME, EVENT)
    assert np.isnan([curve.at([5.01]).estimate[0], restricted_mean(curve, 5.01).estimate]).all()
    assert np.isnan(incidence_curve(tally(TIME, EVENT), 1).at([5.01]).estimate[0])


def test_a_curve_that_has_reached_zero_stays_there_without_an_interval():
    values = kaplan_meier(np.array([1.0, 2]), np.array([True, True])).at([9])
    assert values.estimate[0] == 0
    assert np.isnan([values.se, values.lower, values.upper]).all()


def test_the_median_of_a_curve_flat_at_one_half_is_the_middle_of_the_stretch():
    assert median(kaplan_meier(np.array([1.0, 2, 6, 7]), np.ones(4, bool))).estimate == 4


@pytest.mark.parametrize("seed", range(10))
def test_the_risks_and_survival_add_up_to_one(seed):
    time, status, entry, _ = random_patients(seed)
    times = np.arange(15.0)
    survival = kaplan_meier(time, status > 0, entry).at(times)
    risks = sum(incidence_curve(tally(time, status, entry), cause).at(times).estimate for cause in (1, 2))
    np.testing.assert_allclose(risks, 1 - survival.estimate, atol=1e-12)
    greenwood = kaplan_meier(time, status > 0).at(times).se
    np.testing.assert_allclose(incidence_curve(tally(time, status > 0), 1).at(times).se, greenwood, atol=1e-12)


def test_the_error_of_incidence_under_delayed_entry_is_that_of_r():
    entry, time = np.array([[2.0, 0, 0, 0, 3, 3, 2, 2, 1, 3, 3, 0], [9, 1, 4, 3, 13, 5, 3, 7, 2, 4, 7, 3]])
    status = np.array([0, 1, 2, 1, 1, 2, 2, 2, 1, 2, 2, 1])
    found = incidence_curve(tally(time, status, entry), 1).at(np.array([1.0, 2, 3, 7]))
    # survfit(Surv(entry, time, factor(status)) ~ 1, id = 1:12), with survival 3.5-3
    np.testing.assert_allclose(found.estimate, [0.25, 0.4375, 0.625, 0.625])
    np.testing.assert_allclose(found.se, [0.21650635094611, 0.256744948830547, 0.171163299220364, 0.171163299220364])


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_error_of_incidence_sums_the_squares_of_each_patients_influence(seed, late):
    random = np.random.default_rng(seed)
    entry = random.integers(-3, 5, 80).clip(0) * 1.0 * late
    time, status = entry + random.integers(1, 9, 80), random.integers(4, size=80)

    def curve(weights):
        return incidence_curve(tally(time, status, entry, weights), 1)

    influence = [(curve(1 + step).estimate - curve(1 - step).estimate) / 2e-5 for step in 1e-5 * np.eye(80)]
    np.testing.assert_allclose(curve(None).se, np.linalg.norm(influence, axis=0), atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_weights_are_repeats_and_the_risk_set_is_a_plain_count(seed):
    time, status, entry, random = random_patients(seed)
    weights, times = random.integers(0, 3, len(time)), random.permutation(np.arange(1, 16.0))
    weighted = incidence_curve(tally(time, status, entry, weights.astype(float)), 1)
    repeated = incidence_curve(tally(time.repeat(weights), status.repeat(weights), entry.repeat(weights)), 1)
    np.testing.assert_allclose(weighted.at(times).estimate, repeated.at(times).estimate, atol=1e-12)
    np.testing.assert_allclose(weighted.at(times).se, repeated.at(times).se, atol=1e-12)
    assert weighted.at_risk(times).tolist() == [weights[(entry < t) & (t <= time)].sum() for t in times]


def test_stratified_tests_agree_with_r():
    random = np.random.default_rng(3)
    time, status, group, stratum = (random.integers(0, top, 90) for top in (14, 4, 3, 2))
    entry = np.maximum(time - random.integers(1, 12, 90), 0).astype(float)
    sets = risk_sets(time.astype(float), None, stratum)
    # cmprsk: cuminc(time, status, group, stratum)$Tests
    expected = [2.65928690833, 8.82463279127, 1.41419717107]
    assert [gray(sets, status, group, cause).chisq for cause in (1, 2, 3)] == pytest.approx(expected, rel=1e-10)
    # survival: coxph(Surv(entry, time + 1, status > 0) ~ factor(group) + strata(stratum), ties = "exact")$score
    assert log_rank(risk_sets(time + 1.0, entry, stratum), status > 0, group).chisq == pytest.approx(0.720633633225)


def test_a_group_that_left_before_any_event_takes_no_degree_of_freedom():
    time, event = np.array([0.5, 1, 2, 3, 4]), np.array([False, True, True, True, True])
    three = log_rank(risk_sets(time), event, np.array([2, 0, 1, 0, 1]))
    two = log_rank(risk_sets(time[1:]), event[1:], np.array([0, 1, 0, 1]))
    assert (three.df, three.chisq) == (1, pytest.approx(two.chisq))
    assert np.isnan(log_rank(risk_sets(time), np.zeros(5, bool), np.array([0, 0, 1, 0, 1])).p)


@pytest.mark.parametrize(
    ("counts", "test", "p"),
    [  # R: chisq.test and fisher.test
        ([[30, 19, 22], [17, 22, 40]], "Chi-squared", pytest.approx(0.01330673654042)),
        ([[3, 9], [7, 2]], "Fisher's exact", pytest.approx(0.02997312285238)),
        ([[3, 1, 4], [1, 5, 9], [2, 6, 0]], "Fisher's, by simulation", pytest.approx(0.008574901603, abs=0.002)),
    ],
)
def test_tables_of_counts_agree_with_r(counts, test, p):
    found = compare_counts(np.array(counts))
    assert (found.test, found.p) == (test, p)


def test_the_rank_test_corrects_for_ties():
    # Ranks 1, 2.5 | 2.5, 4 about their mean 2.5: 3 * (2 * 2 * 0.75²) / 4.5 = 1.5 on one degree of freedom.
    assert compare_numbers([np.array([1.0, 2]), np.array([2.0, 3])]).p == pytest.approx(0.2206713619)


def test_the_standardised_difference_of_two_levels_is_that_of_proportions():
    expected = 0.3 / np.sqrt((0.2 * 0.8 + 0.5 * 0.5) / 2)
    assert standardised_difference_of_counts(np.array([[2, 8], [10, 10]])) == pytest.approx(expected)


def test_a_large_curve_is_thinned_without_a_visible_change():
    random = np.random.default_rng(1)
    curve = kaplan_meier(random.exponential(3, 50_000), random.random(50_000) < 0.7)
    line = curve_line(curve)
    assert len(line.x) <= 2 * RESOLUTION + 2
    assert len(line.censored) <= 151
    assert np.abs(step_values(line.x, line.y, curve.times) - curve.estimate).max() <= 1 / RESOLUTION


def test_times_and_numbers_at_risk_follow_the_length_of_follow_up():
    assert default_times(6.2) == (1, 3, 5)
    assert default_times(0.35)[-1] == 0.35
    curve = kaplan_meier(TIME[TIME > 1], EVENT[TIME > 1], np.ones(4))
    at_risk = numbers_at_risk({"all": curve}, time_axis(5, since=1, step=1))
    assert (at_risk.times, at_risk.groups) == ([1, 2, 3, 4, 5], [("all", [4, 4, 2, 1, 1])])
