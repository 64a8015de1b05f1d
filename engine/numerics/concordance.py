"""Harrell's and Uno's C with their standard errors, in n log n time."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.risk_sets import RiskSets, risk_sets, slack
from engine.progress import Progress, portion, silent

_DOING = "Comparing pairs of patients"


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
    competing: BoolArray | None = None,
    weights: FloatArray | None = None,
    horizon: float = np.inf,
    uno: bool = False,
    with_se: bool = True,
    progress: Progress = silent,
) -> Concordance:
    """The share of pairs in which the patient with the higher risk had the event first, by `horizon`.

    A censoring tied with an event counts as later, tied events are not compared, and tied risks score a half.
    After a `competing` event a patient can never be a case, so outlasts them all (Wolbers).
    `weights` count copies of a row. Uno's pairs are weighted for censoring, and for late entry if there is any.
    The error is the infinitesimal jackknife's.
    """
    progress(0, _DOING)
    size, sets = len(time), risk_sets(time, entry, stratum)
    progress(0, _DOING)
    copies = np.ones(size) if weights is None else weights
    layer = np.zeros(size, np.intp) if stratum is None else stratum
    rank = np.unique(risk, return_inverse=True)[1].astype(np.int32)
    # On this clock a censoring comes just after the events of its time, and an entry after both.
    leaves, end = 2 * sets.last + ~event, 2 * sets.bounds[layer + 1]
    enters = 2 * (sets.bounds[layer] if sets.before is None else np.maximum(sets.bounds[layer], sets.before + 1))
    cases = np.flatnonzero(event & (time <= horizon + slack(horizon)))
    ended = event if competing is None else event | competing
    unseen = _one_over_observed(sets, ended, copies)[sets.last] if uno else np.ones(size)

    # Who is compared with a case, from when and until when, and the two sides' factors in the pair's weight.
    spells = [(np.arange(size), enters, leaves, np.ones(size), unseen[cases] ** 2)]
    if competing is not None and (gone := np.flatnonzero(competing)).size:
        spells.append((gone, leaves[gone], end[gone] - 1, unseen[gone], unseen[cases]))
    as_other, as_case = np.zeros((2, size)), np.zeros((2, len(cases)))  # the pairs that agree, and all pairs
    for place, (rows, start, stop, own_factor, case_factor) in enumerate(spells):
        step = portion(progress, place / len(spells), (place + 1) / len(spells))
        points = leaves[cases], rank[cases], copies[cases] * case_factor
        lower, tied, pairs = _ranked_sums(*points, start, stop, rank[rows], portion(step, 0, 0.4))
        as_other[:, rows] += own_factor * np.array([pairs - lower - tied / 2, pairs])
        if with_se:
            others, after = (rank[rows], copies[rows] * own_factor), (leaves[cases] + 1, end[cases], rank[cases])
            later = _ranked_sums(stop, *others, *after, portion(step, 0.4, 0.8))
            if place or sets.before is not None:
                later -= _ranked_sums(start, *others, *after, portion(step, 0.8, 1))
            as_case += case_factor * np.array([later[0] + later[1] / 2, later[2]])

    agreeing, total = (as_other @ copies).tolist()
    if not total > 0:
        return Concordance(np.nan, np.nan)
    estimate = agreeing / total
    as_other[:, cases] += as_case
    influence = as_other[0] - estimate * as_other[1]
    return Concordance(estimate, float(np.sqrt(copies @ influence**2)) / total if with_se else np.nan)


def _one_over_observed(sets: RiskSets, ended: BoolArray, copies: FloatArray) -> FloatArray:
    """1 / G(t-) up to a constant, since the number at risk is n S(t-) G(t-)."""
    at_risk = np.maximum(sets.at_risk(copies), 1e-100)
    factors = 1 - sets.exits(copies * ended) / at_risk
    parts = np.split(factors, sets.bounds[1:-1])
    survival = np.concatenate([np.cumprod(np.r_[1.0, part])[:-1] for part in parts])
    size = np.repeat(np.add.reduceat(sets.exits(copies), sets.bounds[:-1]), np.diff(sets.bounds))
    return np.asarray(size * survival / at_risk)


def _ranked_sums(
    key: IntArray,
    rank: IntArray,
    weight: FloatArray,
    start: IntArray,
    end: IntArray,
    asked: IntArray,
    progress: Progress,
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
    bits = int(max(rank.max(initial=0), asked.max(initial=0))).bit_length()
    for bit in reversed(range(bits)):
        progress(1 - (bit + 1) / bits, _DOING)
        is_zero, asks_one = rank & (1 << bit) == 0, (asked >> bit) & 1
        below += within(weight * is_zero) * asks_one
        np.cumsum(is_zero, out=zeros[1:])
        moves, side = np.concatenate([zeros, zeros[-1] + places - zeros]), asks_one * len(zeros)
        low, high = moves[low + side], moves[high + side]
        order = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        rank, weight = rank[order], weight[order]
    return np.array([below, within(weight), everything])
