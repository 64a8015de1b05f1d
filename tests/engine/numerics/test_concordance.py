import numpy as np
import pytest

from engine.numerics.concordance import concordance


def test_by_hand():
    # The event at 1 beats two and ties one. That at 2 loses to the censoring at 2 and beats the last.
    found = concordance(np.array([1.0, 2, 2, 3]), np.array([1, 1, 0, 1], bool), np.array([3.0, 2, 3, 1]))
    assert found.estimate == pytest.approx(3.5 / 5)


def test_no_comparable_pair_is_not_estimable():
    assert np.isnan(concordance(np.ones(3), np.ones(3, bool), np.arange(3.0)).estimate)
    assert np.isnan(concordance(np.arange(3.0), np.zeros(3, bool), np.arange(3.0)).estimate)


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_counting_every_pair(seed):
    random = np.random.default_rng(seed)
    time, event, risk = random.integers(1, 12, 90) * 1.0, random.random(90) < 0.6, random.integers(0, 9, 90) * 1.0
    entry, stratum = np.floor(time * random.random(90)) * (seed % 2), random.integers(0, 1 + seed % 3, 90)
    weights = random.integers(0, 3, 90) * 1.0
    later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = (event & (time <= 9))[:, None] & later & (entry < time[:, None]) & (stratum == stratum[:, None])
    agree = pairs * (np.sign(risk[:, None] - risk) + 1) / 2
    total = weights @ pairs @ weights
    estimate = weights @ agree @ weights / total
    influence = (agree + agree.T - estimate * (pairs | pairs.T)) @ weights / total
    found = concordance(time, event, risk, entry=entry, stratum=stratum, weights=weights, horizon=9)
    assert (found.estimate, found.se) == pytest.approx((estimate, np.sqrt(weights @ influence**2)))
