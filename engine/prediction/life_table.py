"""A life table: the general population's hazard of death by country, sex, age and calendar year."""

import datetime as dt
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import msgspec
import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import FloatArray, IntArray
from engine.errors import Refusal
from engine.prediction.life_table_lines import LifeLines, RateGrid
from engine.results.phrases import listed, quoted

OLDEST_AGE = 130
Sex = Literal["male", "female"]
Year = Annotated[int, msgspec.Meta(ge=1600, le=2300)]
Age = Annotated[int, msgspec.Meta(ge=0, le=OLDEST_AGE)]
Rows = tuple[tuple[Annotated[float, msgspec.Meta(ge=0)], ...], ...]

_PANDEMIC_YEARS = range(2020, 2023)
_LONGEST_SAFE_CARRY = 5


class Series(msgspec.Struct, frozen=True, kw_only=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """One sex of one population. A row holds until the next year listed, and a column until the next age."""

    country: str = ""  # empty where the source does not say
    sex: Sex
    strata: dict[str, str] = {}  # such as {"race": "Black"}; empty for the whole population
    years: tuple[Year, ...]
    last_year: Year
    ages: tuple[Age, ...]
    hazard: Rows  # per person-year, years x ages
    probability: Rows | None = None  # of dying within a year, where the source publishes it
    projected_from: Year | None = None

    def __post_init__(self) -> None:
        for rows in (self.hazard, self.hazard if self.probability is None else self.probability):
            if not rows or len(rows) != len(self.years) or {len(row) for row in rows} != {len(self.ages)}:
                raise ValueError("the rates do not have a row for each year and a column for each age")
        if not self.ages or any(list(axis) != sorted(set(axis)) for axis in (self.years, self.ages)):
            raise ValueError("the years and the ages must rise")
        if self.last_year < self.years[-1]:
            raise ValueError("the last year comes before the last row")

    @property
    def population(self) -> str:
        return ", ".join(filter(None, [self.country, *self.strata.values()]))

    @cached_property
    def hazards(self) -> FloatArray:
        return np.array(self.hazard, np.float64)

    @cached_property
    def probabilities(self) -> FloatArray:
        return -np.expm1(-self.hazards) if self.probability is None else np.array(self.probability, np.float64)

    def cells(self, years: IntArray, ages: IntArray) -> tuple[IntArray, IntArray]:
        """The rows and columns that apply. Beyond the table, the nearest year or age does."""
        rows, columns = np.searchsorted(self.years, years, "right"), np.searchsorted(self.ages, ages, "right")
        return np.maximum(rows - 1, 0), np.maximum(columns - 1, 0)

    def life_expectancy(self, year: int, age: int = 0) -> float:
        """Years left at an age under one year's rates; NaN below the table's first age."""
        hazard = self.hazards[self.cells(np.array(year), np.arange(age, max(self.ages[-1], age) + 1))]
        if age < self.ages[0] or hazard[-1] == 0:
            return np.nan
        alive = np.exp(-(np.cumsum(hazard) - hazard))
        lived = np.divide(-np.expm1(-hazard), hazard, out=np.ones_like(hazard), where=hazard > 0)
        lived[-1] = 1 / hazard[-1]
        return float(alive @ lived)

    def cautions(self, first_year: int, last_year: int) -> list[str]:
        """What could mislead when these rates are used for that span of calendar years."""
        table = f"The life table for {self.country}" if self.country else "The life table"
        found = []
        if last_year > self.last_year and self.last_year in _PANDEMIC_YEARS:
            found.append(
                f"{table} ends in {self.last_year}, when the pandemic raised mortality, and that year stands in for "
                "later ones. Expected survival may be too low."
            )
        if last_year - self.last_year > _LONGEST_SAFE_CARRY:
            found.append(f"{table} ends in {self.last_year} but is needed until {last_year}. Use a newer table.")
        if self.years[0] - first_year > _LONGEST_SAFE_CARRY:
            found.append(f"{table} begins in {self.years[0]} but is needed from {first_year}. Use a longer table.")
        if self.projected_from is not None and last_year >= self.projected_from:
            found.append(f"{table} is a projection from {self.projected_from} on.")
        return found


class LifeTable(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    title: str
    credit: str = ""  # for the About box and any report that uses the table
    notes: tuple[str, ...] = ()  # rules applied in reading it
    series: Annotated[tuple[Series, ...], msgspec.Meta(min_length=1)]

    @property
    def countries(self) -> tuple[str, ...]:
        """Those it names; none where the source does not say."""
        return tuple(sorted({series.country for series in self.series if series.country}))

    @property
    def years(self) -> tuple[int, int]:
        return min(series.years[0] for series in self.series), max(series.last_year for series in self.series)

    def series_for(self, sex: str, country: str | None = None) -> Series:
        """The whole population of one sex. `country` is one of `countries`, needed where there are several."""
        if country is None and len(self.countries) > 1:
            raise Refusal(f'"{self.title}" covers several countries.', f"Choose {quoted(self.countries, 'or')}.")
        for series in self.series:
            if series.sex == sex and not series.strata and country in (None, series.country):
                return series
        who = listed(filter(None, [f"the whole {sex} population", country]), "of")
        raise Refusal(f'"{self.title}" has no rates for {who}.', "Import a life table that has them.")

    def expected_survival(self, sex: str, age: float, start: dt.date, times: FloatArray) -> FloatArray:
        """The chance that someone of this exact age on `start` is alive so many years later."""
        series = self.series_for(sex)
        if not series.ages[0] <= age <= OLDEST_AGE:
            raise Refusal(f'"{self.title}" has no rates for the age of {age:.0f}.')
        grid = rate_grid([series], start.year, start.year + int(np.max(times, initial=0)) + 1)
        day = np.array([start], "datetime64[D]").astype(np.int64)
        lines = LifeLines(grid, np.zeros(1, np.int64), np.array([age], np.float64), day)
        return np.exp(-lines.cumulative_hazards(np.asarray(times, np.float64) * DAYS_PER_YEAR)).ravel()


def yearly_probabilities(published: FloatArray, hazard: FloatArray, ages: IntArray) -> FloatArray:
    """The published ones, but for the 1 that closes a table: that is bookkeeping, and no risk for one year.

    At 110 and over it is kept, as the program of Wang and colleagues keeps it and hardly anyone gets there.
    """
    return np.where((published < 1) | ((published == 1) & (ages >= 110)), published, -np.expm1(-hazard))


def rate_grid(series: Sequence[Series], first_year: int, last_year: int, *, probabilities: bool = False) -> RateGrid:
    """These series at every single age and year, side by side."""
    years = np.arange(first_year, last_year + 1)[:, None]
    ages = np.arange(max(one.ages[-1] for one in series) + 1)
    layers = [(one.probabilities if probabilities else one.hazards)[one.cells(years, ages)] for one in series]
    return RateGrid(np.stack(layers), first_year)
