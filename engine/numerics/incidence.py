"""The risk of each cause from proportional cause-specific hazards, by the product limit.

Patient i's hazard of cause k jumps by scores[i, k] x jumps[j, k] at the jth time. Where those add up to more than
one, everyone left has an event then, shared among the causes in proportion.
"""

from functools import cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.numerics.blocks import row_blocks

# Over a stretch of at most this much hazard, a power series of this degree is right to 3e-10.
STRETCH, DEGREE = 0.5, 9
# Keeps rounding from carrying the sum of the risks past one.
JUST_UNDER_ONE = 1 - 1e-11


def product_limit_risks(scores: FloatArray, jumps: FloatArray, taken: IntArray) -> FloatArray:
    """Risks after each number of jumps in `taken`, shaped patients x len(taken) x causes."""
    (patients, causes), steps = scores.shape, int(taken.max(initial=0))
    risks = np.zeros((patients, len(taken), causes))
    if not steps:
        return risks
    jumps, ends = jumps[:steps], np.unique(taken[taken > 0])
    totals = np.maximum(jumps.sum(axis=0), 1e-100)
    hazards = scores * totals
    # Patients with hazards of like size share a series, and the lower those are, the fewer stretches it needs.
    size = np.ceil(np.log2(np.maximum(hazards.max(axis=1), 1.0)) / 2).astype(np.intp)
    for power in np.unique(size).tolist():
        group, bound = np.flatnonzero(size == power), 4.0**power
        scaled, scaled_jumps = hazards[group] / bound, (jumps / totals * bound).T.copy()
        cuts = _stretch_ends(scaled_jumps.sum(axis=0), ends)
        series = _series(scaled_jumps, cuts) if _series_is_quicker(len(group), steps, len(cuts), causes) else None
        starts = np.r_[0, (ends if series is None else np.searchsorted(cuts, ends) + 1)[:-1]]
        width = steps if series is None else max(series.shape[1:])
        for rows in row_blocks(len(group), width):
            by_end = _accumulate(scaled[rows], scaled_jumps, series, starts)
            risks[group[rows]] = by_end[:, np.searchsorted(np.r_[0, ends], taken)]
    return risks


def _accumulate(scores: FloatArray, jumps: FloatArray, series: FloatArray | None, starts: IntArray) -> FloatArray:
    """Risks before the first of `starts` and at the end of each run of steps, a step being a jump or a stretch."""
    per_score = jumps[:, None, :] if series is None else _monomials(scores) @ series
    total = scores @ jumps if series is None else np.einsum("ik,kis->is", scores, per_score)
    reached = np.ones_like(total)
    np.cumprod(np.maximum(1 - total[:, :-1], 0.0), axis=1, out=reached[:, 1:])
    reached /= np.maximum(total, 1.0)
    risks = np.zeros((len(scores), len(starts) + 1, len(jumps)))
    for cause, part in enumerate(per_score):
        runs = np.add.reduceat(reached * part, starts, axis=1)
        risks[:, 1:, cause] = runs.cumsum(axis=1) * (JUST_UNDER_ONE * scores[:, cause, None])
    return risks


def _stretch_ends(total: FloatArray, ends: IntArray) -> IntArray:
    """A jump that is large by itself is a stretch by itself, so that it can be capped."""
    filled = np.floor(np.cumsum(np.minimum(total, 1.0)) / STRETCH)
    cuts = np.concatenate([np.flatnonzero(np.diff(filled, prepend=0)) + 1, np.flatnonzero(total > STRETCH), ends])
    return np.unique(cuts[cuts > 0])


def _series_is_quicker(patients: int, steps: int, stretches: int, causes: int) -> bool:
    """By a rough count of passes over an array."""
    terms = comb(DEGREE + causes, causes)
    preparing = terms * steps * (4 * causes + 4) + 300_000
    each = 3 * terms + stretches * causes * (8 + terms / 15)
    return preparing + patients * each < patients * steps * (6 + 2 * causes)


def _series(jumps: FloatArray, cuts: IntArray) -> FloatArray:
    """Coefficients, causes x monomials x stretches, of a stretch's risk of a cause over that cause's score."""
    starts, causes = np.r_[0, cuts[:-1]], len(jumps)
    first = np.repeat(starts, cuts - starts)
    surviving = np.ones((1, jumps.shape[1]))  # one degree of the chance of reaching each jump from its stretch's start
    series = []
    for raised in _raisings(causes):
        lost = np.zeros((raised.max() + 1, jumps.shape[1]))
        flows = surviving * jumps[:, None, :]
        series.append(np.add.reduceat(flows, starts, axis=2))
        for places, flow in zip(raised, flows, strict=True):
            lost[places] += flow
        lost[:, cuts - 1] = 0.0
        before = lost.cumsum(axis=1) - lost
        surviving = before.take(first, axis=1) - before
    series.append(np.add.reduceat(surviving * jumps[:, None, :], starts, axis=2))
    return np.concatenate(series, axis=1)


def _monomials(scores: FloatArray) -> FloatArray:
    degrees = [np.ones((1, len(scores)))]
    for raised in _raisings(scores.shape[1]):
        higher = np.empty((raised.max() + 1, len(scores)))
        for places, score in zip(raised, scores.T, strict=True):
            higher[places] = degrees[-1] * score
        degrees.append(higher)
    return np.concatenate(degrees).T


@cache
def _raisings(causes: int) -> list[IntArray]:
    """For each degree and cause, where that degree's monomials fall among the next when multiplied by its score."""
    degrees = [list(combinations_with_replacement(range(causes), degree)) for degree in range(DEGREE + 1)]
    places = {monomial: place for degree in degrees for place, monomial in enumerate(degree)}
    return [
        np.array([[places[tuple(sorted((*monomial, cause)))] for monomial in degree] for cause in range(causes)])
        for degree in degrees[:-1]
    ]
