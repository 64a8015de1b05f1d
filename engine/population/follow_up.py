"""Matched patients' follow-up on a grid of days, which every estimator here sums over."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.risk_sets import RiskSets
from engine.prediction.life_table_lines import LifeLines, Stretch

_MOST_STEPS = 6


def in_days(years: FloatArray) -> FloatArray:
    """Rounded, so that a whole number of days comes back whole from its passage through years."""
    return np.round(np.asarray(years, np.float64) * DAYS_PER_YEAR, 6)


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Times are days from each patient's start."""

    lines: LifeLines
    exit: FloatArray
    died: BoolArray
    entry: FloatArray | None = None
    wanted: FloatArray = field(default_factory=lambda: np.empty(0))  # days on which results must be exact

    def take(self, which: BoolArray | IntArray) -> "FollowUp":
        entry = None if self.entry is None else self.entry[which]
        return replace(self, lines=self.lines.take(which), exit=self.exit[which], died=self.died[which], entry=entry)

    @cached_property
    def end(self) -> float:
        return float(self.exit.max())

    @cached_property
    def days(self) -> FloatArray:
        """Every whole day until after the last exit, and each exit, entry and wanted time between them."""
        others = np.concatenate(
            [self.exit, self.wanted[self.wanted < self.end], [] if self.entry is None else self.entry]
        )
        return np.union1d(np.arange(np.floor(self.end) + 2), others[others != np.floor(others)])

    @cached_property
    def sets(self) -> RiskSets:
        before = None if self.entry is None else np.where(self.entry > 0, self.after(self.entry) - 1, -1)
        return RiskSets(self.days, np.array([0, len(self.days)]), self.after(self.exit) - 1, before)

    @cached_property
    def at_risk(self) -> FloatArray:
        return self.sets.at_risk()

    @cached_property
    def deaths(self) -> FloatArray:
        return self.sets.exits(self.died)

    def after(self, days: FloatArray) -> IntArray:
        """The place of the first grid time later than each of these, none of which is past the last exit."""
        places = self._after_slot.take((days * self._slots_per_day).astype(np.int64))
        if self._slots_per_day > 1:
            # Searching is slow, so it is kept for those with many grid times earlier in the same slot.
            flat, wanted = places.reshape(-1), days.reshape(-1)
            later = np.flatnonzero(self.days.take(flat) <= wanted)
            for _ in range(_MOST_STEPS):
                flat[later] += 1
                later = later[self.days.take(flat[later]) <= wanted[later]]
            flat[later] = np.searchsorted(self.days, wanted[later], "right")
        return places

    def observed_edges(self, stretch: Stretch) -> FloatArray:
        """A stretch's edges, with the pieces before each patient's entry shrunk to nothing."""
        if self.entry is None:
            return stretch.edges
        entry: FloatArray = np.minimum(self.entry[stretch.people], stretch.edges[-1])
        return np.maximum(stretch.edges, entry)

    def read(self, values: FloatArray, days: FloatArray) -> FloatArray:
        """A curve on the grid at some days; NaN beyond follow-up."""
        return np.where(days <= self.end, values[np.searchsorted(self.days, days, "right") - 1], np.nan)

    @cached_property
    def _slots_per_day(self) -> int:
        """Enough for most to hold no grid time, and a power of two so that scaling by it is exact."""
        per_day = len(self.days) / (self.days[-1] + 1)
        return 1 if per_day == 1 else 1 << int(np.ceil(np.log2(2 * per_day)))

    @cached_property
    def _after_slot(self) -> IntArray:
        return np.cumsum(np.bincount(np.ceil(self.days * self._slots_per_day).astype(np.int64)))


def surviving(hazards: FloatArray) -> FloatArray:
    """The product-limit curve of some steps' hazards. A negative one makes it rise."""
    return np.cumprod(np.maximum(1 - hazards, 0), dtype=np.float64)


def per_head(sums: FloatArray, heads: FloatArray) -> FloatArray:
    """Zero where nobody is at risk."""
    return np.divide(sums, heads, out=np.zeros_like(sums), where=heads > 0)
