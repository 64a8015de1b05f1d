"""What a fitted model says: survival in any year, and how fast it changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from engine.arrays import FloatArray, IntArray
from engine.curves.curve import Estimates
from engine.curves.kaplan_meier import Mean
from engine.numerics.inference import Z95
from engine.trends.fit import JoinpointFit


@dataclass(frozen=True, slots=True)
class Change(Mean):
    """The mean change per year of diagnosis, from one year to another."""

    first: int
    last: int

    @property
    def direction(self) -> str:
        return "increasing" if self.lower > 0 else "decreasing" if self.upper < 0 else "no clear change"


@dataclass(frozen=True, eq=False)
class Trend:
    """One model, or independent ones for early and late follow-up. Survival runs over the intervals in (after, to]."""

    parts: tuple[JoinpointFit, ...]

    @property
    def first_year(self) -> int:
        return min(part.breaks[0] for part in self.parts)

    @property
    def last_year(self) -> int:
        return max(part.breaks[-1] for part in self.parts)

    def breaks(self, after: int, to: int) -> list[int]:
        """The ends of the segments of that survival."""
        involved = [part for part in self.parts if part.intervals[0] <= to and part.intervals[-1] > after]
        return [self.first_year, *sorted({year for part in involved for year in part.joinpoints}), self.last_year]

    def survival(self, years: IntArray, after: int, to: int) -> Estimates:
        estimate, gradient = self._survival(years, after, to)
        se = self._se(gradient)
        return Estimates(estimate, se, estimate - Z95 * se, estimate + Z95 * se)

    def absolute_changes(self, after: int, to: int) -> list[Change]:
        """The average absolute change in survival, in each segment."""
        return [self.change_between(*ends, after, to) for ends in pairwise(self.breaks(after, to))]

    def change_between(self, first: int, last: int, after: int, to: int) -> Change:
        return self._weighted(first, last, np.array([first, last]), np.array([-1, 1]) / (last - first), after, to)

    def averaged_change(self, first: int, last: int, after: int, to: int) -> Change:
        """The segments' own changes, each weighted by its overlap with these years."""
        breaks = np.array(self.breaks(after, to))
        shares = np.diff(np.clip(breaks, first, last)) / (last - first) / np.diff(breaks)
        return self._weighted(first, last, breaks, -np.diff(shares, prepend=0, append=0), after, to)

    def relative_changes(self, after: int, to: int) -> Iterator[Change]:
        """The mean yearly change in survival as a share of itself, in each segment."""
        for first, last in pairwise(self.breaks(after, to)):
            hazard, gradient = self._hazard(np.arange(first, last + 1), after, to)
            ratios = np.exp(np.minimum(-np.diff(hazard), 100))
            slope = -ratios @ np.diff(gradient, axis=0) / len(ratios)
            yield Change(float(ratios.mean() - 1), float(self._se(slope)), first, last)

    @cached_property
    def _covariance(self) -> FloatArray:
        return np.asarray(block_diag(*(part.covariance for part in self.parts)), np.float64)

    def _hazard(self, years: IntArray, after: int, to: int) -> tuple[FloatArray, FloatArray]:
        hazards, gradients = zip(*(part.cumulative_hazard(years, after, to) for part in self.parts), strict=True)
        return np.sum(hazards, axis=0), np.hstack(gradients)

    def _survival(self, years: IntArray, after: int, to: int) -> tuple[FloatArray, FloatArray]:
        hazard, gradient = self._hazard(years, after, to)
        survival = np.exp(-hazard)
        return survival, -survival[:, None] * gradient

    def _weighted(self, first: int, last: int, years: IntArray, weights: FloatArray, after: int, to: int) -> Change:
        survival, gradient = self._survival(years, after, to)
        return Change(float(weights @ survival), float(self._se(weights @ gradient)), first, last)

    def _se(self, gradient: FloatArray) -> FloatArray:
        """Undefined for what rests only on intervals without any hazard, at the edge of what the model allows."""
        variance = (gradient @ self._covariance * gradient).sum(axis=-1)
        return np.where(gradient.any(axis=-1), np.sqrt(np.maximum(variance, 0)), np.nan)


def hazard_changes(fit: JoinpointFit) -> Iterator[Change]:
    """The yearly change in the hazard as a share of itself, in each segment. It is the same in every interval."""
    of_slopes = fit.covariance[len(fit.intercepts) :, len(fit.intercepts) :]
    for count, (first, last) in enumerate(pairwise(fit.breaks), 1):
        ratio = float(np.exp(fit.slopes[:count].sum()))
        yield Change(ratio - 1, ratio * float(np.sqrt(of_slopes[:count, :count].sum())), first, last)
