"""The array-level measures, by hand and by their properties."""

import numpy as np
import pytest

from engine.numerics.ranking import ranking_of
from engine.validation.accuracy import Accuracy, standard_error
from engine.validation.calibration import calibration_of, calibration_test, grouping_of, smooth_curve
from engine.validation.censoring import FollowUp, horizon_at
from engine.validation.observed import Observed
from engine.validation.ordering import Ordering
from engine.validation.resampling import bootstrap


def accuracy_of(time, status, risk, horizon):
    risk = np.array(risk, float)
    return Accuracy(horizon_at(FollowUp(np.array(time, float), np.array(status)), horizon), risk, ranking_of(risk))


def simulated(size, seed, competing=True):
    """Times in quarters and rounded risks, so that everything has ties."""
    random = np.random.default_rng(seed)
    rate = np.exp(random.normal(-1.5, 0.8, size))
    times = random.exponential([np.full(size, 6.0), 1 / rate, np.full(size, 10.0 if competing else 1e9)])
    return np.ceil(4 * times.min(axis=0)) / 4, times.argmin(axis=0), np.round(1 - np.exp(-3 * rate), 2)


def test_a_case_worked_by_hand():
    # One of four is censored at 2, so the three after that weigh 4/3 each.
    accuracy = accuracy_of([1, 2, 3, 5, 6], [1, 0, 1, 0, 1], [0.9, 0.5, 0.4, 0.4, 0.1], 4)
    assert accuracy.scores.auc == pytest.approx((1 + 4 / 3 * 0.75) / (1 + 4 / 3))
    assert accuracy.scores.brier == pytest.approx((0.1**2 + 4 / 3 * (0.6**2 + 0.4**2 + 0.1**2)) / 5)
    model, everyone = accuracy.net_benefit(np.array([0.2, 0.5]))
    assert model == pytest.approx([(7 / 3 - 4 / 3 * 0.25) / 5, 1 / 5])
    assert everyone == pytest.approx([(7 / 3 - 8 / 3 * 0.25) / 5, (7 / 3 - 8 / 3) / 5])


def test_follow_up_cut_at_the_horizon_still_has_controls():
    time, status, risk = simulated(300, 1)
    time = time + np.random.default_rng(1).uniform(0, 0.01, 300)
    whole, cut = (
        accuracy_of(time, status, risk, 3.1),
        accuracy_of(np.minimum(time, 3.1), status * (time <= 3.1), risk, 3.1),
    )
    assert cut.scores == pytest.approx(whole.scores)
    assert cut.auc_influence() == pytest.approx(whole.auc_influence())


def test_there_is_no_auc_without_cases_or_without_controls():
    assert np.isnan(accuracy_of([2, 3], [1, 1], [0.2, 0.1], 1).scores.auc)
    assert np.isnan(accuracy_of([2, 3], [1, 1], [0.2, 0.1], 3).scores.auc)


@pytest.mark.parametrize("seed", range(4))
def test_counts_are_the_same_as_repeated_rows(seed):
    time, status, risk = simulated(200, seed, competing=seed % 2)
    rows = np.random.default_rng(seed).integers(200, size=200)
    counts, accuracy = np.bincount(rows, minlength=200).astype(float), accuracy_of(time, status, risk, 3)
    repeated = accuracy_of(time[rows], status[rows], risk[rows], 3)
    samples = accuracy.horizon.follow_up.samples(np.array([counts, np.ones(200)]))
    assert accuracy.scores_in(samples) == pytest.approx(np.array([repeated.scores, accuracy.scores]))
    quick = Ordering(accuracy.horizon).in_sample_and_original(accuracy, counts)
    for (*concordances, slope), patients in zip(quick, (repeated, accuracy), strict=True):
        ordering = Ordering(patients.horizon)
        assert concordances == pytest.approx([each.estimate for each in ordering.concordances(patients)])
        assert slope == pytest.approx(ordering.slope(patients)[0], abs=2e-3)


def test_a_sample_without_cases_or_without_anyone_followed_long_enough_has_no_scores():
    accuracy = accuracy_of([1, 2, 5, 6], [1, 0, 0, 1], [0.9, 0.5, 0.4, 0.1], 4)
    counts = np.array([[0.0, 1, 3, 0], [2, 2, 0, 0], [0, 0, 0, 0]])
    expected = [[np.nan, 0.4**2, np.nan], [np.nan] * 3, [np.nan] * 3]
    np.testing.assert_allclose(accuracy.scores_in(accuracy.horizon.follow_up.samples(counts)), expected)
    for sample in counts[[0, 2]]:
        assert np.isnan(Ordering(accuracy.horizon).in_sample_and_original(accuracy, sample)[0]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_auc_is_the_area_under_the_roc_curve_and_the_weights_give_the_observed_risk(seed):
    accuracy = accuracy_of(*simulated(400, seed), 3)
    false, true = accuracy.roc()
    assert np.trapezoid(true, false) == pytest.approx(accuracy.scores.auc)
    observed = Observed(accuracy.horizon.follow_up, 0).at(np.array([3.0])).estimate
    assert accuracy.weighted[0].mean() == pytest.approx(observed[0])


def test_the_bootstrap_agrees_with_the_standard_errors():
    accuracy = accuracy_of(*simulated(800, 5), 3)
    spread = bootstrap([accuracy], 600, np.random.default_rng(0), lambda *_: None)[:, 0].std(axis=0)
    errors = [standard_error(accuracy.auc_influence()), standard_error(accuracy.brier_influence())]
    assert spread[:2] == pytest.approx(errors, rel=0.1)


def test_a_ranking_is_reused_only_where_it_holds():
    first = ranking_of(np.array([0.1, 0.3, 0.3, 0.2]))

    def ranks(*risks):
        everyone = ranking_of(np.array(risks), first).among(np.ones(4, bool))
        return everyone.ranks[np.argsort(everyone.rows)].tolist()

    assert ranks(0.2, 0.5, 0.5, 0.4) == [0, 2, 2, 1]
    assert ranks(0.2, 0.5, 0.5, 0.2) == [0, 1, 1, 0]
    assert ranks(0.9, 0.6, 0.5, 0.4) == [3, 2, 1, 0]


def test_equal_risks_stay_in_one_group():
    risk = np.repeat([0.1, 0.2, 0.6], [50, 15, 35])
    observed = Observed(FollowUp(np.arange(1.0, 101), np.ones(100, int)), 0)
    assert [len(rows) for rows in grouping_of(ranking_of(risk), observed, 10).members] == [50, 15, 35]


def calibration_with(distort, seed, size):
    random = np.random.default_rng(seed)
    rate = np.exp(random.normal(-1.8, 0.6, size))
    times = random.exponential([np.full(size, 8.0), 1 / rate])
    observed, risk = Observed(FollowUp(times.min(axis=0), times.argmin(axis=0)), 0), distort(1 - np.exp(-3 * rate))
    accuracy = Accuracy(observed.horizon(3), risk, ranking_of(risk))
    grouping = grouping_of(accuracy.ranking, observed, 10)
    return accuracy, grouping, calibration_of(grouping, risk, 3)


def test_the_smooth_curve_finds_a_known_distortion():
    curve = smooth_curve(*calibration_with(np.square, 1, 30_000))
    assert np.abs(curve.observed - np.sqrt(curve.predicted)).mean() < 0.01
    assert curve.mean_gap > 0.2
    assert smooth_curve(*calibration_with(lambda risk: risk, 1, 30_000)).mean_gap < 0.01


def test_the_smooth_curve_does_not_depend_on_the_order_of_patients_with_equal_risks():
    time, status, risk = simulated(3000, 1)

    def curve(rows):
        accuracy = accuracy_of(time[rows], status[rows], risk[rows].round(1).clip(0.05, 0.95), 3)
        grouping = grouping_of(accuracy.ranking, Observed(accuracy.horizon.follow_up, 0), 10)
        return smooth_curve(accuracy, grouping, calibration_of(grouping, accuracy.risk, 3)).observed

    assert curve(np.argsort(time)) == pytest.approx(curve(np.arange(3000)))


def test_the_calibration_test_seldom_rejects_a_true_model_and_rejects_a_false_one():
    def p(distort, seed):
        return calibration_test(calibration_with(distort, seed, 2000)[2], binomial=False, own_patients=False).p

    assert np.mean([p(lambda risk: risk, seed) < 0.05 for seed in range(100)]) < 0.15
    assert p(lambda risk: 0.8 * risk, 0) < 0.001
