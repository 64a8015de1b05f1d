"""Harrell's and Uno's C with their standard errors, in n log n time."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.risk_sets import RiskSets, risk_sets, slack


@dataclass(frozen=True, slots=True)
class Concordance:
    estimate: float  # NaN where no pair can be compared
    se: float


def concordance(
    time: FloatArray,
    event: BoolArray,
    risk: FloatArray,
    *,
    entry: FloatArray | None = None,
    stratum: IntArray | None = None,
    weights: FloatArray | None = None,
    horizon: float = np.inf,
    uno: bool = False,
    with_se: bool = True,
) -> Concordance:
    """The share of pairs in which the patient with the higher risk had the event first, by `horizon`.

    A censoring tied with an event counts as later, tied events are not compared, and tied risks score a half.
    `weights` count copies of a row. Uno's pairs are weighted for censoring, and for late entry if there is any.
    The error is the infinitesimal jackknife's.
    """
    sets = risk_sets(time, entry, stratum)
    copies = np.ones(len(time)) if weights is None else weights
    rank = np.unique(risk, return_inverse=True)[1].astype(np.int32)
    # On this clock a censoring comes just after the events of its time, and an entry after both.
    leaves = 2 * sets.last + ~event
    first = np.zeros(len(time), np.int64) if stratum is None else sets.bounds[stratum]
    enters = 2 * (first if sets.before is None else np.maximum(first, sets.before + 1))
    cases = np.flatnonzero(event & (time <= horizon + slack(horizon)))
    pair_weight = _uno_weights(sets, event, copies)[sets.last[cases]] if uno else np.ones(len(cases))

    lower, tied, pairs = _ranked_sums(leaves[cases], rank[cases], copies[cases] * pair_weight, enters, leaves, rank)
    agreeing = pairs - lower - tied / 2
    total = float(copies @ pairs)
    if not total > 0:
        return Concordance(np.nan, np.nan)
    estimate = float(copies @ agreeing) / total
    if not with_se:
        return Concordance(estimate, np.nan)

    end = 2 * (np.full(len(cases), len(sets.times)) if stratum is None else sets.bounds[stratum[cases] + 1])
    later = _ranked_sums(leaves, rank, copies, leaves[cases] + 1, end, rank[cases])
    if sets.before is not None:
        later -= _ranked_sums(enters, rank, copies, leaves[cases] + 1, end, rank[cases])
    influence = agreeing - estimate * pairs
    influence[cases] += pair_weight * (later[0] + later[1] / 2 - estimate * later[2])
    return Concordance(estimate, float(np.sqrt(copies @ influence**2)) / total)


def _uno_weights(sets: RiskSets, event: BoolArray, copies: FloatArray) -> FloatArray:
    """1 / G(t-)^2 up to a constant, since the number at risk is n S(t-) G(t-)."""
    at_risk = np.maximum(sets.at_risk(copies), 1e-100)
    factors = 1 - sets.exits(copies * event) / at_risk
    parts = np.split(factors, sets.bounds[1:-1])
    survival = np.concatenate([np.cumprod(np.r_[1.0, part])[:-1] for part in parts])
    size = np.repeat(np.add.reduceat(sets.exits(copies), sets.bounds[:-1]), np.diff(sets.bounds))
    return np.asarray((size * survival / at_risk) ** 2)


def _ranked_sums(
    key: IntArray, rank: IntArray, weight: FloatArray, start: IntArray, end: IntArray, asked: IntArray
) -> FloatArray:
    """Among points with start <= key < end: the weight ranked below `asked`, level with it, and in all.

    A wavelet matrix: the points are split by each bit of their rank in turn, and every range follows its own rank.
    """
    order = np.argsort(key)
    rank, weight = rank[order], weight[order]
    keys_below = np.r_[0, np.bincount(key, minlength=int(end.max(initial=0))).cumsum()]
    low, high = keys_below[start], keys_below[end]
    running, zeros = np.zeros(len(key) + 1), np.zeros(len(key) + 1, np.intp)

    def within(values: FloatArray) -> FloatArray:
        np.cumsum(values, out=running[1:])
        return np.asarray(running[high] - running[low])

    everything, below, places = within(weight), np.zeros(len(asked)), np.arange(len(key) + 1)
    for bit in reversed(range(int(max(rank.max(initial=0), asked.max(initial=0))).bit_length())):
        is_zero, asks_one = rank & (1 << bit) == 0, (asked >> bit) & 1
        below += within(weight * is_zero) * asks_one
        np.cumsum(is_zero, out=zeros[1:])
        moves, side = np.concatenate([zeros, zeros[-1] + places - zeros]), asks_one * len(zeros)
        low, high = moves[low + side], moves[high + side]
        order = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        rank, weight = rank[order], weight[order]
    return np.array([below, within(weight), everything])
