from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import xlogy

from engine.errors import Cancelled, Refusal
from engine.progress import silent
from engine.trends.cutpoints import splits
from engine.trends.likelihood import Likelihood
from engine.trends.search import Spacing, search
from engine.trends.series import Selection, while_any_survive
from engine.trends.trend import Trend, hazard_changes
from tests.simulated_trends import series_from, simulate

TURNING = series_from(simulate(1990, 2019, slopes={1990: 0.01, 2000: -0.08, 2008: 0.0}))


def design(series, joinpoints):
    ramps = np.maximum(series.year[:, None] - np.array([series.year[0], *joinpoints]), 0)
    return np.column_stack([series.interval[:, None] == np.unique(series.interval), ramps])


def plain_loglik(parameters, series, x):
    """The likelihood row by row, as it is defined."""
    p = series.expected * np.exp(-np.exp(x @ parameters))
    n, d = series.at_risk, series.died
    return (xlogy(n - d, p) + xlogy(d, 1 - p) - xlogy(n - d, (n - d) / n) - xlogy(d, d / n)).sum()


def test_the_true_joinpoints_are_found():
    fit = search(TURNING, Spacing()).selected
    assert fit.joinpoints == pytest.approx((2000, 2008), abs=1)
    assert [change.estimate for change in hazard_changes(fit)] == pytest.approx([0.01, -0.077, 0], abs=0.006)


def test_the_maximum_and_its_covariance_are_those_of_the_plain_likelihood():
    fit = search(TURNING, Spacing(max_joinpoints=2)).selected
    x, found = design(TURNING, fit.joinpoints), np.append(fit.intercepts, fit.slopes)
    assert fit.loglik == pytest.approx(plain_loglik(found, TURNING, x), abs=1e-7)
    polished = minimize(lambda b: -plain_loglik(b, TURNING, x), found, method="Nelder-Mead")
    assert -polished.fun < fit.loglik + 1e-7
    hazard, n = np.exp(x @ found), TURNING.at_risk
    p = TURNING.expected * np.exp(-hazard)
    dispersion = ((n - TURNING.died - n * p) ** 2 / (n * p * (1 - p))).sum() / (len(x) - len(found))
    np.testing.assert_allclose(
        fit.covariance, dispersion * np.linalg.inv(x.T * (n * p * hazard**2 / (1 - p)) @ x), 1e-6
    )
    assert fit.bic == pytest.approx(8 * np.log(n.sum()) - 2 * fit.loglik)


@pytest.mark.parametrize("spacing", [Spacing(), Spacing(min_from_start=1, min_between=0, min_to_end=2)])
def test_the_sets_are_exactly_those_that_the_spacing_allows(spacing):
    allowed = [
        (0, *years)
        for years in combinations(range(spacing.min_from_start, 20 - spacing.min_to_end), 3)
        if all(later - earlier > spacing.min_between for earlier, later in pairwise(years))
    ]
    assert list(map(tuple, np.concatenate(list(spacing.sets(20, 3, at_once=7))))) == allowed
    assert spacing.count(20, 3) == len(allowed)


@pytest.mark.parametrize("seed", range(12))
def test_abandoning_hopeless_sets_never_loses_the_best(seed):
    random = np.random.default_rng(seed)
    patients, hazard = random.choice([20, 200, 5000]), random.choice([0.01, 0.1, 1.0])
    series = while_any_survive(series_from(simulate(2000, 2019, 4, patients, None, hazard, seed % 3 > 0, seed)))
    likelihood = Likelihood(series)
    (every_set,) = Spacing().sets(20, 2, at_once=1000)
    _, loglik, _ = likelihood.maximise(likelihood.flat(every_set), 1e-9, lambda: None)
    assert search(series, Spacing(max_joinpoints=2)).fits[2].loglik >= loglik.max() - 1e-4


@pytest.mark.parametrize("spacing", [Spacing(), Spacing(min_from_start=1, min_between=0, min_to_end=1)])
def test_the_sets_tried_first_are_the_allowed_ones_that_extend_the_winner(spacing):
    (allowed,) = spacing.sets(20, 3, at_once=10_000)
    extending = [row for row in allowed.tolist() if {5, 12} <= set(row)]
    assert spacing.with_one_more(20, np.array([0, 5, 12])).tolist() == extending


def test_every_error_is_that_of_the_numerical_gradient():
    early, late = (
        search(TURNING.take(rows), Spacing()).selected for rows in (TURNING.interval <= 2, TURNING.interval > 2)
    )

    def measures(*parts):
        trend = Trend(parts)
        changes = [*trend.absolute_changes(1, 5), *trend.relative_changes(0, 4), *hazard_changes(parts[0])]
        changes += [trend.averaged_change(1995, 2012, 0, 5), trend.change_between(1995, 2012, 0, 2)]
        survival = trend.survival(np.array([1993, 2024]), 1, 4)
        return np.array([*((c.estimate, c.se) for c in changes), *zip(survival.estimate, survival.se, strict=True)]).T

    def moved(fit, step):
        count = len(fit.intercepts)
        return replace(fit, intercepts=fit.intercepts + step[:count], slopes=fit.slopes + step[count:])

    variance = 0
    for fit, joined in ((early, lambda part: (part, late)), (late, lambda part: (early, part))):
        steps = 1e-6 * np.eye(len(fit.covariance))
        gradient = np.array([measures(*joined(moved(fit, s)))[0] - measures(*joined(moved(fit, -s)))[0] for s in steps])
        variance += np.diag(gradient.T @ fit.covariance @ gradient) / 2e-6**2
    np.testing.assert_allclose(measures(early, late)[1], np.sqrt(variance), rtol=1e-5)


def test_the_change_over_chosen_years_weights_whole_segments():
    trend = Trend((search(TURNING, Spacing()).selected,))
    first, second, _ = trend.absolute_changes(0, 5)
    expected = (2 * first.estimate + 3 * second.estimate) / 5
    assert trend.averaged_change(first.last - 2, first.last + 3, 0, 5).estimate == pytest.approx(expected)


def test_an_interval_without_excess_deaths_ends_at_zero_hazard():
    table = simulate(2000, 2019, 3)
    table.loc[table["interval"] == 2, "died"] = 5
    fit = search(series_from(table), Spacing()).selected
    assert fit.without_hazard.tolist() == [False, True, False]
    second_year = Trend((fit,)).survival(np.array([2005]), 1, 2)
    assert second_year.estimate[0] == 1
    assert np.isnan(second_year.se[0])


def test_a_slope_that_runs_off_to_infinity_is_not_chosen():
    table = simulate(2000, 2019, 2, patients=100, relative=False)
    table.loc[table["year"] > 2012, "died"] = 0
    found = search(series_from(table), Spacing(max_joinpoints=1))
    assert [fit.converged for fit in found.fits] == [True, False]
    assert found.selected.joinpoints == ()


def test_no_deaths_or_too_few_years_are_refused():
    for table in (simulate(2000, 2019, relative=False).assign(died=0), simulate(2000, 2001)):
        with pytest.raises(Refusal):
            search(series_from(table), Spacing())


def test_asking_for_more_joinpoints_than_fit_stops_short_and_says_so():
    found = search(series_from(simulate(2008, 2019)), Spacing(max_joinpoints=5))
    assert len(found.fits) == 3
    assert "3 joinpoints" in found.stopped


def test_a_search_can_be_cancelled():
    def cancel(done, doing):
        if done > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        search(series_from(simulate()), Spacing(max_joinpoints=5), cancel)


def test_a_trend_in_the_first_year_alone_is_cut_there():
    table, unchanging = simulate(2000, 2019, slopes={2000: -0.07}), simulate(2000, 2019, slopes={2000: 0}, seed=2)
    table.loc[table["interval"] > 1] = unchanging[unchanging["interval"] > 1]
    found = list(splits(series_from(table), Spacing(max_joinpoints=1), 9, silent))
    assert [split.cutpoint for split in found] == [0, 1, 2, 3, 4]
    assert min(found, key=lambda split: split.criterion).cutpoint == 1


def test_rows_are_chosen_in_the_stated_order():
    table = simulate(2010, 2019, 5)
    last = table["year"] + table["interval"] == 2020
    table.loc[last, "lost"] = table["alive"] - table["died"]
    rows = Selection(
        years=(2014, 2017), max_interval=4, drop_incomplete_intervals=True, conditional_on=1, delete_last_interval=True
    ).of(series_from(table))
    assert list(zip(rows.year, rows.interval, strict=True)) == [(2014, 2), (2014, 3), (2015, 2), (2015, 3), (2016, 2)]
