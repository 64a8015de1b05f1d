import numpy as np
import pytest

from engine.errors import Cancelled
from engine.numerics.concordance import Pairs
from engine.numerics.dominance import dominated_sums
from engine.numerics.partial_likelihood import EventTimes, FollowUp
from engine.numerics.ranking import ranking_of
from engine.progress import silent


def concordance(time, event, risk, *, weights=None, horizon=np.inf, uno=False, progress=silent, **design):
    times = EventTimes(FollowUp(time, event & (time <= horizon), **design), weights)
    return Pairs(times, uno=uno).with_errors(ranking_of(risk), progress)[uno]


@pytest.mark.parametrize("points", [0, 300, 32_000, 40_000])
@pytest.mark.parametrize("keys", [1, 2, 7, 256, 257, 200_000])
def test_dominated_sums_agree_with_looking_at_every_point(keys, points):
    random = np.random.default_rng(keys)
    key, weights = random.integers(keys, size=points), random.normal(size=(points, 2))
    asked, ends = random.integers(keys + 1, size=50), random.integers(points + 1, size=(2, 50))
    ends[:, :4] = np.minimum([0, 16_000, 16_001, points], points)
    ends.sort()
    lower = key < asked[:, None]
    before = (np.arange(points) < ends[:, :, None]).mean(axis=0)
    found = dominated_sums(key, weights.T, asked, ends, lambda _: None)
    np.testing.assert_allclose(found, [(lower * before @ weights).T, (lower @ weights).T], atol=1e-10)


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


@pytest.mark.parametrize("uno", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_competing_events_agree_with_weighting_every_pair(seed, uno):
    random = np.random.default_rng(seed)
    time, status, risk = random.integers(1, 12, 90) * 1.0, random.integers(3, size=90), random.integers(0, 9, 90) * 1.0
    stays = [
        1 - ((time == t) & (status == 0)).sum() / ((time > t) | ((time == t) & (status == 0))).sum() for t in range(11)
    ]
    weight = 1 / np.cumprod(stays)[time.astype(int) - 1] if uno else np.ones(90)
    later = (time > time[:, None]) | ((time == time[:, None]) & (status != 1))
    pairs = later * weight[:, None] ** 2 + ((time < time[:, None]) & (status == 2)) * np.outer(weight, weight)
    pairs *= ((status == 1) & (time <= 9))[:, None]
    agree = pairs * (np.sign(risk[:, None] - risk) + 1) / 2
    estimate = agree.sum() / pairs.sum()
    influence = (agree + agree.T - estimate * (pairs + pairs.T)).sum(axis=1) / pairs.sum()
    found = concordance(time, status == 1, risk, competing=status == 2, horizon=9, uno=uno)
    assert (found.estimate, found.se) == pytest.approx((estimate, np.linalg.norm(influence)))


def test_censoring_moves_harrells_but_not_unos_with_competing_events():
    random = np.random.default_rng(1)
    risk = random.normal(size=40_000)
    times = random.exponential([np.full(40_000, 0.7), np.exp(-1.5 * risk), np.full(40_000, 2.0)])

    def of(times, uno):
        status = times.argmin(axis=0)
        return concordance(times.min(axis=0), status == 1, risk, competing=status == 2, horizon=1.5, uno=uno).estimate

    truth = of(times * [[1e9], [1], [1]], False)
    assert of(times, True) == pytest.approx(truth, abs=0.005)
    assert of(times, False) > truth + 0.01


def test_it_can_be_cancelled_part_of_the_way():
    def cancel(done, doing):
        if done > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        concordance(np.arange(99.0), np.ones(99, bool), np.arange(99.0), progress=cancel)
