"""Tests of whether groups' curves differ: log-rank, and Gray's for cumulative incidence."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.special  # noqa: F401  (for `chi_squared_p`, so that loading it is not timed as the analysis)

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.inference import chi_squared_p
from engine.numerics.risk_sets import RiskSets
from engine.progress import Progress, portion, silent


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """`chisq` and `p` are NaN when no two groups were at risk together at an event."""

    chisq: float
    df: int
    p: float
    observed: FloatArray  # events in each group
    expected: FloatArray


def log_rank(sets: RiskSets, event: BoolArray, group: IntArray) -> Comparison:
    """Groups are numbered from 0. The test is stratified if the risk sets are."""
    events = sets.exits(event)
    eventful = events > 0
    events, at_risk = events[eventful], _at_risk_by_group(sets, group, eventful)
    everyone = at_risk.sum(axis=0)
    shares = at_risk / everyone
    spread = events * (everyone - events) / np.maximum(everyone - 1, 1)
    variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return _compared(np.bincount(group, event).astype(np.float64), shares @ events, variance)


def gray(sets: RiskSets, status: IntArray, group: IntArray, cause: int, progress: Progress = silent) -> Comparison:
    """Gray's test with equal weight at all times. It is not defined for patients who enter at different times."""
    eventful = sets.exits(status > 0) > 0
    at_risk = _at_risk_by_group(sets, group, eventful)
    tested, competing = (
        np.array([sets.exits(rows & (group == code))[eventful] for code in range(len(at_risk))])
        for rows in (status == cause, (status > 0) & (status != cause))
    )
    expected, variance = np.zeros(len(at_risk)), np.zeros((len(at_risk), len(at_risk)))
    bounds = np.searchsorted(np.flatnonzero(eventful), sets.bounds).tolist()
    for start, end in pairwise(bounds):
        step = portion(progress, start / max(bounds[-1], 1), end / max(bounds[-1], 1))
        stratum = _gray_moments(at_risk[:, start:end], tested[:, start:end], competing[:, start:end], step)
        expected += stratum[0]
        variance += stratum[1]
    return _compared(tested.sum(axis=1), expected, variance)


def _gray_moments(
    at_risk: FloatArray, tested: FloatArray, competing: FloatArray, progress: Progress
) -> tuple[FloatArray, FloatArray]:
    """Expected events and their variance, from counts by group and time."""
    survival = np.cumprod(1 - _ratio(tested + competing, at_risk), axis=1, dtype=np.float64)
    survival_before = _before(survival, 1.0)
    risk_before = _before(np.cumsum(survival_before * _ratio(tested, at_risk), axis=1), 0.0)

    # Each group's size had nobody had an event, and of those, the ones still without the tested event.
    uncensored = _ratio(at_risk, survival_before)
    still_liable = uncensored * (1 - risk_before)
    pooled, events = uncensored.sum(axis=0), tested.sum(axis=0)
    pooled_risk = np.cumsum(events / pooled)
    pooled_hazard = _ratio(events / pooled, 1 - _before(pooled_risk, 0.0))

    variance = np.zeros((len(at_risk), len(at_risk)))
    for code, count in enumerate(at_risk):
        progress(code / len(at_risk), "Gray's test")
        direction = -uncensored[code] * uncensored / pooled
        direction[code] += uncensored[code]
        later = np.cumsum((direction * pooled_hazard)[:, ::-1], axis=1)[:, ::-1] - direction * pooled_hazard
        liable_per_survivor = _ratio(1 - pooled_risk, survival[code])
        alive = survival_before[code]
        own_weight = _ratio(alive * events / pooled, count) * (1 - _ratio(events - 1, pooled * alive - 1, events > 1))
        others = competing[code]
        other_weight = _ratio(alive**2 * others, count**2) * (1 - _ratio(others - 1, count - 1))
        own, other = direction + (1 - liable_per_survivor) * later, liable_per_survivor * later
        variance += (own * own_weight) @ own.T + (other * other_weight) @ other.T
    return _ratio(still_liable, still_liable.sum(axis=0)) @ events, variance


def _at_risk_by_group(sets: RiskSets, group: IntArray, times: BoolArray) -> FloatArray:
    return np.array([sets.at_risk(group == code)[times] for code in range(int(group.max()) + 1)])


def _compared(observed: FloatArray, expected: FloatArray, variance: FloatArray) -> Comparison:
    """A group that was never at risk beside another adds nothing, and no degree of freedom."""
    sizes, directions = np.linalg.eigh(variance)
    informative = np.abs(sizes) > 1e-10 * max(sizes[-1], 1.0)
    df = int(informative.sum())
    if df == 0 or (sizes[informative] < 0).any():
        return Comparison(np.nan, df, np.nan, observed, expected)
    chisq = float((((observed - expected) @ directions[:, informative]) ** 2 / sizes[informative]).sum())
    return Comparison(chisq, df, chi_squared_p(chisq, df), observed, expected)


def _ratio(above: FloatArray, below: FloatArray, where: BoolArray | bool = True) -> FloatArray:
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=(below != 0) & where)


def _before(values: FloatArray, first: float) -> FloatArray:
    """Each value just before its time."""
    return np.concatenate([np.full((*values.shape[:-1], 1), first), values], axis=-1)[..., :-1]
