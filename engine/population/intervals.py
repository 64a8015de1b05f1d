"""Ederer II relative survival from deaths and person-time in intervals of follow-up, as registries tabulate it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Estimates
from engine.population.follow_up import FollowUp
from engine.population.relative import with_limits
from engine.progress import Progress, silent


@dataclass(frozen=True, slots=True, eq=False)
class Intervals:
    """Each estimate is for the end of an interval, and is NaN from the first in which nobody was followed."""

    width: float  # years
    deaths: FloatArray
    expected_deaths: FloatArray
    person_years: FloatArray

    @property
    def observed(self) -> FloatArray:
        return np.exp(-np.cumsum(self.deaths * self._scale))

    @property
    def relative(self) -> Estimates:
        survival = np.exp(-np.cumsum((self.deaths - self.expected_deaths) * self._scale))
        return with_limits(survival, survival * np.sqrt(np.cumsum(self.deaths * self._scale**2)))

    @property
    def _scale(self) -> FloatArray:
        return self.width / np.where(self.person_years > 0, self.person_years, np.nan)


def intervals(follow_up: FollowUp, per_year: int, count: int, first: int = 0, progress: Progress = silent) -> Intervals:
    """Intervals `first` to `count - 1`. A patient's piece of one takes the population's rate at its midpoint."""
    lines, year = follow_up.lines, follow_up.lines.days_per_year
    breaks = np.round(np.arange(count + 1) * year / per_year, 6)
    entry = np.zeros(len(lines)) if follow_up.entry is None else follow_up.entry
    expected, person_years = np.zeros(count), np.zeros(count)
    for place in range(first, count):
        progress(place / count, "Counting each interval")
        begin, end = np.maximum(entry, breaks[place]), np.minimum(follow_up.exit, breaks[place + 1])
        followed = np.flatnonzero(end > begin)
        begin, end = begin[followed], end[followed]
        middle = (begin + end) / 2 / year
        # The calendar counts in years of equal length here, as in R's popEpi and Stata's strs.
        calendar = np.floor(1970 + lines.start[followed] / year + middle).astype(np.int64)
        rates = lines.grid.at(lines.series[followed], calendar, np.floor(lines.age[followed] + middle).astype(np.int64))
        person_years[place], expected[place] = (end - begin).sum() / year, (end - begin) @ rates / year
    died_in = np.maximum(np.searchsorted(breaks, follow_up.exit[follow_up.died]) - 1, 0)
    deaths = np.bincount(died_in, minlength=count)[:count].astype(np.float64)
    return Intervals(1 / per_year, deaths[first:], expected[first:], person_years[first:])
