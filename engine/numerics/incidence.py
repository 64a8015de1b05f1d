"""The risk of each cause from proportional cause-specific hazards, by the product limit.

Patient i's hazard of cause k jumps by scores[i, k] x jumps[j, k] at the jth time. Where those add up to more than
one, everyone left has an event then, shared among the causes in proportion.

A few patients are taken through every jump. For many, the jumps are cut into short stretches, over each of which
a risk is a polynomial in the scores: it is found from a few made-up patients, and then serves for all.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.numerics import polynomials
from engine.numerics.blocks import row_blocks

# Over a stretch of at most this much hazard, a polynomial of this degree is right to rounding error.
STRETCH, DEGREE = 0.5, 8
# Keeps rounding from carrying the sum of the risks past one.
JUST_UNDER_ONE = 1 - 1e-11
_MOST_CELLS_COUNTED = 400  # for each patient: smaller blocks lose more to Python than they gain from the cache
# Rough costs, in units of one patient's one jump.
_COST_OF_PREPARING, _COST_OF_PREPARING_A_STRETCH = 60_000, 8000


class ProductLimit:
    """The risks after each number of jumps in `taken`. It keeps its polynomials for the next patients."""

    def __init__(self, jumps: FloatArray, taken: IntArray) -> None:
        self._ends = np.array(sorted({0, *taken.tolist()}))
        self._places = self._ends.searchsorted(taken)
        self._jumps = jumps[: self._ends[-1]].T.copy()
        self._stretches: dict[int, _Stretches] = {}

    def risks(self, scores: FloatArray) -> FloatArray:
        """Shaped causes x len(taken) x patients, for scores shaped causes x patients."""
        (causes, patients), steps = scores.shape, self._jumps.shape[1]
        per_score = np.zeros((causes, len(self._ends), patients))
        if patients * steps > 2 * _COST_OF_PREPARING:
            self._in_groups(scores, per_score[:, 1:])
        elif steps:
            per_score[:, 1:] = _jump_by_jump(scores, self._jumps, self._ends[:-1])
        per_score *= JUST_UNDER_ONE * scores[:, None]
        return per_score.take(self._places, axis=1)

    def _in_groups(self, scores: FloatArray, out: FloatArray) -> None:
        """Patients with hazards of like size share polynomials: the lower those are, the fewer stretches they need."""
        totals = np.maximum(self._jumps.sum(axis=1, keepdims=True), 1e-100)
        powers = (np.frexp(np.maximum((scores * totals).max(axis=0), 0.5))[1] + 1) // 2
        for power in np.bincount(powers).nonzero()[0].tolist():
            group, highest = (powers == power).nonzero()[0], 4.0**power / totals
            cuts = _stretch_ends(highest[:, 0] @ self._jumps, self._ends)
            if not _polynomials_are_quicker(len(group), len(cuts) - 1, *self._jumps.shape):
                out[:, :, group] = _jump_by_jump(scores.take(group, axis=1), self._jumps, self._ends[:-1])
                continue
            if power not in self._stretches:
                self._stretches[power] = _stretches_of(self._jumps, highest, cuts, self._ends)
            out[:, :, group] = self._stretches[power].risks_per_score(scores.take(group, axis=1))


def _jump_by_jump(scores: FloatArray, jumps: FloatArray, starts: IntArray) -> FloatArray:
    """Each risk over its score by the end of each run of jumps, shaped causes x runs x patients."""
    runs = np.empty((len(jumps), scores.shape[1], len(starts)))
    may_pass_one = (scores.max(axis=1, initial=0) @ jumps > 1).any()
    for rows in row_blocks(scores.shape[1], jumps.shape[1]):
        total = scores[:, rows].T @ jumps
        staying, reached = 1 - total, np.empty_like(total)
        if may_pass_one:
            np.maximum(staying, 0.0, out=staying)
        reached[:, 0] = 1.0
        staying[:, :-1].cumprod(axis=1, out=reached[:, 1:])
        if may_pass_one:
            reached /= np.maximum(total, 1.0, out=total)
        for own, out in zip(jumps, runs, strict=True):
            np.add.reduceat(np.multiply(reached, own, out=total), starts, axis=1, out=out[rows])
    return runs.cumsum(axis=2).transpose(0, 2, 1)


@dataclass(frozen=True, slots=True, eq=False)
class _Stretches:
    highest: FloatArray  # for each cause, the score up to which the polynomials hold
    coefficients: FloatArray  # stretches x causes x monomials: of a risk over its score, from the stretch's start
    closing: list[int]  # how many stretches have passed where each risk is asked for

    def risks_per_score(self, scores: FloatArray) -> FloatArray:
        stretches, causes, terms = self.coefficients.shape
        found = np.zeros((len(self.closing) + 1, *scores.shape))
        for rows in row_blocks(scores.shape[1], min(terms + causes * stretches, _MOST_CELLS_COUNTED) // 2):
            own = scores[:, rows]
            monomials = polynomials.monomials(2 * own / self.highest - 1, DEGREE)
            per_score = (self.coefficients.reshape(-1, terms) @ monomials).reshape(stretches, *own.shape)
            staying = 1 - np.einsum("ki,ski->si", own, per_score)
            if staying.min() < 0:
                per_score /= np.maximum(1 - staying, 1.0)[:, None]
                np.maximum(staying, 0.0, out=staying)
            for earlier, later in pairwise(staying):
                later *= earlier
            per_score[1:] *= staying[:-1, None]
            for place, (first, end) in enumerate(pairwise([0, *self.closing])):
                np.add(found[place, :, rows], per_score[first:end].sum(axis=0), out=found[place + 1, :, rows])
        return found[1:].transpose(1, 0, 2)


def _stretches_of(jumps: FloatArray, highest: FloatArray, cuts: IntArray, ends: IntArray) -> _Stretches:
    causes, start = len(jumps), np.zeros(1, np.intp)
    scores = highest * (polynomials.nodes(causes, DEGREE) + 1) / 2
    values = np.empty((len(cuts) - 1, *scores.shape))
    for place, (first, end) in enumerate(pairwise(cuts.tolist())):
        own = jumps[:, first:end]
        # A lone jump is capped for each patient, later: a polynomial could not follow that.
        values[place] = own if end == first + 1 else _jump_by_jump(scores, own, start)[:, 0]
    coefficients = polynomials.through(values.reshape(-1, scores.shape[1]), causes, DEGREE).reshape(values.shape)
    return _Stretches(highest, coefficients, cuts.searchsorted(ends[1:]).tolist())


def _stretch_ends(total: FloatArray, ends: IntArray) -> IntArray:
    """A jump that is large by itself is a stretch by itself, so that it can be capped."""
    filled = np.floor(np.minimum(total, 1.0).cumsum() / STRETCH)
    is_cut = np.concatenate([[True], filled[:1] > 0, filled[1:] > filled[:-1]])
    is_cut[:-1] |= total > STRETCH
    is_cut[ends] = True
    return is_cut.nonzero()[0]


def _polynomials_are_quicker(patients: int, stretches: int, causes: int, steps: int) -> bool:
    terms = polynomials.term_count(causes, DEGREE)
    preparing = _COST_OF_PREPARING + stretches * _COST_OF_PREPARING_A_STRETCH + terms * steps + terms**3 / 150
    each = terms / 6 + stretches * (1 + causes * terms / 30)
    return preparing + patients * each < patients * steps
