"""Sums over those at risk on each day, from pieces of constant rate: no array is ever patients by days."""

from dataclasses import dataclass
from itertools import count
from math import factorial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from engine.arrays import FloatArray
from engine.population.follow_up import FollowUp
from engine.prediction.life_table_lines import FOLLOWING, STRETCH_DAYS
from engine.progress import Progress

_HALF = STRETCH_DAYS / 2
_PRECISION = 1e-10


def expected_deaths(follow_up: FollowUp, progress: Progress) -> FloatArray:
    """The population's hazard, summed over the patients at risk, in the step that ends at each grid time."""
    days = follow_up.days
    rate_change, unspent = np.zeros(len(days)), np.zeros(len(days))
    for stretch in follow_up.lines.stretches(follow_up.exit, progress):
        edges = follow_up.observed_edges(stretch)
        places = follow_up.after(edges).ravel()
        change = np.zeros_like(edges)
        change[:-1] = stretch.rates
        change[1:] -= stretch.rates
        np.add.at(rate_change, places, change.ravel())
        # A change within a step does not apply to the part of the step that came before it.
        np.add.at(unspent, places, change.ravel() * (edges.ravel() - days.take(places - 1)))
    expected = np.cumsum(rate_change) * np.diff(days, prepend=0) - unspent
    return np.where(follow_up.at_risk > 0, np.maximum(expected, 0), 0.0)


@dataclass(frozen=True, slots=True, eq=False)
class WeightSums:
    at_exit: FloatArray  # each patient's own weight
    now: FloatArray  # over those at risk at each grid time
    step_before: FloatArray  # over the same patients, one grid time earlier


def weight_sums(follow_up: FollowUp, power: int, progress: Progress) -> WeightSums:
    """Sums of each patient's expected survival to a power: -1 for Pohar Perme, 1 for Hakulinen.

    Within a piece a weight is C exp(rate t). Its power series about the middle of the stretch splits into a factor
    of the piece and a factor of the day, so each term needs only a running sum that pieces join and leave.
    """
    days, lines = follow_up.days, follow_up.lines
    terms = _series_terms(-power * lines.grid.values.ravel() / lines.days_per_year * _HALF)
    begins = np.arange(0, follow_up.end, STRETCH_DAYS)
    bounds = np.searchsorted(days, np.append(begins, follow_up.end), "right")
    changes = [_Changes(size + 1, terms) for size in np.diff(bounds)]
    hazard_at_exit = np.zeros(len(lines))
    for stretch in lines.stretches(follow_up.exit, progress):
        number = stretch.begin // STRETCH_DAYS
        places = (follow_up.after(follow_up.observed_edges(stretch)) - bounds[number]).astype(np.int32)
        to_middle = stretch.rates * (stretch.begin + _HALF - stretch.edges[:-1])
        weights = np.exp(-power * (stretch.hazard[:-1] + to_middle)).ravel()
        cells = stretch.cells.astype(np.int32).ravel()
        rows = np.concatenate([places[:-1].ravel(), places[1:].ravel()])
        changes[number].add(np.concatenate([weights, -weights]), rows, np.concatenate([cells, cells]))
        hazard_at_exit[stretch.people] = stretch.hazard[-1]

    now = np.zeros(len(days))
    now[0] = follow_up.at_risk[0]
    for begin, first, last, change in zip(begins, bounds[:-1], bounds[1:], changes, strict=True):
        progress(1.0, FOLLOWING)
        # Summed backwards, so that a small late risk set is not the difference of two large sums.
        running = -np.cumsum(change.total()[:0:-1], axis=0)[::-1]
        from_middle = (days[first:last] - begin - _HALF) / _HALF
        now[first:last] = np.polynomial.polynomial.polyval(from_middle, running.T, tensor=False)
    now[follow_up.at_risk == 0] = 0

    at_exit = np.exp(-power * hazard_at_exit)
    staying = now - follow_up.sets.exits(at_exit)
    if follow_up.entry is not None and (before := follow_up.sets.before) is not None:
        at_entry = np.exp(-power * lines.cumulative_hazard(follow_up.entry))
        staying += np.bincount(before + 1, at_entry, len(days) + 1)[1:]
    return WeightSums(at_exit, now, np.where(now > 0, np.append(now[0], staying[:-1]), 0.0))


class _Changes:
    """For each grid time of one stretch, the terms of the pieces that join, less those of the pieces that leave."""

    def __init__(self, times: int, terms: FloatArray) -> None:
        self._terms, self._sums = terms, np.zeros((times, terms.shape[1]))
        self._waiting: list[tuple[FloatArray, NDArray[np.int32], NDArray[np.int32]]] = []

    def add(self, weights: FloatArray, places: NDArray[np.int32], cells: NDArray[np.int32]) -> None:
        self._waiting.append((weights, places, cells))
        # Adding up takes a pass over the grid, which without tied times is far longer than one batch.
        if sum(len(waiting) for waiting, _, _ in self._waiting) >= 4 * len(self._sums):
            self.total()

    def total(self) -> FloatArray:
        if self._waiting:
            weights, places, cells = (np.concatenate(parts) for parts in zip(*self._waiting, strict=True))
            self._sums += coo_array((weights, (places, cells)), shape=(len(self._sums), len(self._terms))) @ self._terms
            self._waiting.clear()
        return self._sums


def _series_terms(exponents: FloatArray) -> FloatArray:
    """x^k / k! for each x, with as many k as the largest needs."""
    largest = float(np.abs(exponents).max())
    needed = next(k for k in count(1) if largest**k / factorial(k) < _PRECISION)
    terms = np.ones((needed, len(exponents)))
    for k in range(1, needed):
        terms[k] = terms[k - 1] * exponents / k
    return np.ascontiguousarray(terms.T)
