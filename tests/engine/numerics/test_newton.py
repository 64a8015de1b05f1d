import numpy as np
import pytest

from engine.numerics.newton import holding, is_sound, maximise, tethered

BOTH = np.array([True, True])


def binomial(successes, trials=10.0):
    """Two independent log odds."""
    successes = np.array(successes, float)

    def likelihood(log_odds):
        chance = 1 / (1 + np.exp(-log_odds))
        loglik = (successes * log_odds - trials * np.logaddexp(0, log_odds)).sum()
        return float(loglik), successes - trials * chance, np.diag(trials * chance * (1 - chance))

    return likelihood


def test_estimates_and_variances_by_hand():
    maximum = maximise(binomial([2, 5]), np.array([5.0, -5.0]))
    assert maximum.converged
    assert maximum.estimate == pytest.approx([np.log(2 / 8), 0], abs=1e-9)
    assert np.diag(maximum.covariance) == pytest.approx([1 / 2 + 1 / 8, 1 / 5 + 1 / 5], rel=1e-4)


def test_only_the_parameter_that_runs_away_is_marked_and_a_tether_holds_it():
    assert maximise(binomial([0, 5]), np.zeros(2)).diverging.tolist() == [True, False]
    held = maximise(tethered(binomial([0, 2]), BOTH), np.zeros(2))
    assert held.converged
    assert not is_sound(held, BOTH)
    assert held.estimate[1] == pytest.approx(np.log(2 / 8), abs=1e-4)


def test_holding_leaves_the_other_parameters_alone():
    maximum = maximise(holding(binomial([2, 5]), np.array([0.0, 3.0]), np.array([True, False])), np.zeros(1))
    assert maximum.loglik == pytest.approx(binomial([2, 5])(np.array([np.log(2 / 8), 3.0]))[0])


def test_short_steps_climb_the_nearest_peak_of_a_surface_that_is_not_concave():
    def waves(x):
        return float(np.cos(x[0])), -np.sin(x), np.cos(x)[:, None]

    start = np.array([np.pi / 2 + 0.05])
    assert abs(maximise(waves, start).estimate[0]) > 6
    assert maximise(waves, start, metric=np.eye(1)).estimate[0] == pytest.approx(0, abs=1e-9)
