"""People's paths through a life table, on which the rate changes at each birthday and each New Year."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray, IntArray, calendar_years
from engine.progress import Progress, silent

# No stretch this long holds two birthdays or two New Years, so each is at most three pieces of constant rate.
STRETCH_DAYS = 365
# People walked at once: few enough for the working arrays to stay in the processor's cache.
_BATCH = 8192
FOLLOWING = "Following the general population"


@dataclass(frozen=True, eq=False)
class RateGrid:
    values: FloatArray  # series x calendar years x ages; the last age stands for all higher ones
    first_year: int

    def at(self, series: IntArray, year: IntArray, age: IntArray) -> FloatArray:
        _, years, ages = self.values.shape
        return self.values[series, np.clip(year - self.first_year, 0, years - 1), np.clip(age, 0, ages - 1)]


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some people over the days from `begin` to `begin + STRETCH_DAYS` after their start."""

    begin: int
    people: IntArray
    edges: FloatArray  # 4 x people: the days on which the pieces begin and end, cut short at each one's last day
    cells: IntArray  # 3 x people: places in the flattened grid
    rates: FloatArray  # 3 x people, per day
    hazard: FloatArray  # 4 x people: accumulated from the start to each edge

    def hazard_at(self, day: float) -> FloatArray:
        within = np.minimum(self.edges[1:], day) - np.minimum(self.edges[:-1], day)
        hazard: FloatArray = self.hazard[0] + np.einsum("ij,ij->j", within, self.rates)
        return hazard


@dataclass(frozen=True, eq=False)
class LifeLines:
    grid: RateGrid
    series: IntArray  # each person's layer of the grid
    age: FloatArray  # exact years at the start
    start: IntArray  # days since 1970
    days_per_year: float = DAYS_PER_YEAR  # from one birthday to the next

    def __len__(self) -> int:
        return len(self.age)

    def take(self, which: BoolArray | IntArray) -> "LifeLines":
        return replace(self, series=self.series[which], age=self.age[which], start=self.start[which])

    @cached_property
    def start_year(self) -> IntArray:
        return calendar_year(self.start)

    def rate_at(self, days: FloatArray) -> FloatArray:
        """The yearly rate that applies to each person so many days after the start."""
        age = np.floor(self.age + days / self.days_per_year + 1e-9).astype(np.int64)
        return self.grid.at(self.series, calendar_year(self.start + np.floor(days + 1e-6).astype(np.int64)), age)

    def cumulative_hazard(self, days: FloatArray, progress: Progress = silent) -> FloatArray:
        """From the start to each person's own day."""
        total = np.zeros(len(self))
        for stretch in self.stretches(days, progress):
            total[stretch.people] = stretch.hazard[-1]
        return total

    def cumulative_hazards(self, days: FloatArray) -> FloatArray:
        """From the start to each of the same days for everyone: people x days."""
        total = np.zeros((len(days), len(self)))
        for place, people, hazard in self.hazards_on(days):
            total[place, people] = hazard
        return total.T

    def hazards_on(self, days: FloatArray, progress: Progress = silent) -> Iterator[tuple[int, IntArray, FloatArray]]:
        """The same in parts, for sums that need no such array: a day's place, some people, and their hazards."""
        stretch_of = np.maximum(np.ceil(days / STRETCH_DAYS) - 1, 0) * STRETCH_DAYS
        for stretch in self.stretches(np.full(len(self), max(days.max(initial=0), 1)), progress):
            for place in np.flatnonzero(stretch_of == stretch.begin).tolist():
                yield place, stretch.people, stretch.hazard_at(days[place])

    def stretches(self, last_day: FloatArray, progress: Progress = silent) -> Iterator[Stretch]:
        """Everyone's path to their own last day, in exact pieces. Each person's stretches come in order."""
        needed = np.ceil(last_day / STRETCH_DAYS).astype(np.int16)
        longest_first = np.argsort(-needed, kind="stable")
        for done in range(0, len(self), _BATCH):
            progress(done / len(self), FOLLOWING)
            people = longest_first[done : done + _BATCH]
            yield from self._walk(people, last_day[people], needed[people])

    def _walk(self, people: IntArray, last_day: FloatArray, needed: IntArray) -> Iterator[Stretch]:
        _, years, ages = self.grid.values.shape
        rates = self.grid.values.ravel() / self.days_per_year
        year, start = self.start_year[people], self.start[people].astype(np.float64)
        first_year = int(year.min())
        year -= first_year
        calendar = np.arange(first_year, first_year + int(year.max()) + int(needed[0]) + 2)
        next_new_year = new_year_day(calendar + 1).astype(np.float64)
        row = np.clip(calendar - self.grid.first_year, 0, years - 1) * ages
        layer = self.series[people] * (years * ages)
        age = np.floor(self.age[people]).astype(np.int64)
        birthday = (age + 1 - self.age[people]) * self.days_per_year
        cell, hazard = layer + row[year] + np.minimum(age, ages - 1), np.zeros(len(people))
        for number, count in enumerate(np.searchsorted(-needed, -np.arange(needed[0])).tolist()):
            begin, end = number * STRETCH_DAYS, (number + 1) * STRETCH_DAYS
            year, age, birthday = year[:count], age[:count], birthday[:count]
            new_year = next_new_year.take(year) - start[:count]
            edges, cells = np.empty((4, count)), np.empty((3, count), np.int64)
            edges[0] = begin
            np.minimum(last_day[:count], end, out=edges[3])
            np.minimum(np.minimum(birthday, new_year), edges[3], out=edges[1])
            np.minimum(np.maximum(birthday, new_year), edges[3], out=edges[2])

            has_birthday = birthday <= end
            older = has_birthday & (age < ages - 1)
            age, year = age + older, year + (new_year <= end)
            cells[0] = cell[:count]
            cells[2] = cell = layer[:count] + row.take(year) + np.minimum(age, ages - 1)
            cells[1] = np.where(birthday < new_year, cells[0] + older, cell - older)
            birthday = birthday + has_birthday * self.days_per_year

            piece_rates, accumulated = rates.take(cells), np.empty((4, count))
            accumulated[0] = hazard[:count]
            np.multiply(edges[1:] - edges[:-1], piece_rates, out=accumulated[1:])
            for edge in (1, 2, 3):
                accumulated[edge] += accumulated[edge - 1]
            hazard = accumulated[3]
            yield Stretch(begin, people[:count], edges, cells, piece_rates, accumulated)


def calendar_year(days: IntArray) -> IntArray:
    """Of days since 1970."""
    if not len(days):
        return days
    # Converting each day of the span once is several times as fast as converting every patient's.
    first = int(days.min())
    span = np.arange(first, int(days.max()) + 1).astype("datetime64[D]")
    return calendar_years(span).take(days - first)


def new_year_day(years: IntArray) -> IntArray:
    """1 January of each year, in days since 1970."""
    return (years - 1970).astype("datetime64[Y]").astype("datetime64[D]").astype(np.int64)
