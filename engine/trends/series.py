"""One group's life table by year of diagnosis, and the choice of its rows."""

from dataclasses import dataclass, fields, replace
from enum import Enum

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.errors import Refusal

MOST_YEARS = 150
MOST_INTERVALS = 100


class Statistic(Enum):
    RELATIVE = "relative survival"
    CAUSE_SPECIFIC = "cause-specific survival"
    OVERALL = "survival"


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """A row for each year of diagnosis and year of follow-up (interval), sorted by both."""

    year: IntArray
    interval: IntArray  # from 1
    alive: FloatArray  # at its start
    died: FloatArray
    lost: FloatArray
    expected: FloatArray  # survival over the interval; 1 unless the statistic is relative
    observed: FloatArray  # the statistic over the interval; NaN where the study's end cut it short
    cumulative: FloatArray  # the same from diagnosis

    def __len__(self) -> int:
        return len(self.year)

    @property
    def at_risk(self) -> FloatArray:
        """Those who were lost count for half the interval."""
        return self.alive - self.lost / 2

    @property
    def ends_a_year(self) -> BoolArray:
        return np.diff(self.year, append=-1) != 0

    def take(self, rows: BoolArray | IntArray) -> "Series":
        return Series(*(getattr(self, field.name)[rows] for field in fields(self)))

    def grid(self, values: FloatArray, empty: float) -> FloatArray:
        """Some value of each row, by interval and year, each from its lowest."""
        cells = np.full((np.ptp(self.interval) + 1, np.ptp(self.year) + 1), empty, np.float64)
        cells[self.interval - self.interval.min(), self.year - self.year.min()] = values
        return cells

    def observed_after(self, survived: int) -> FloatArray:
        """For each row, the observed statistic among those who had survived so many years."""
        return self.cumulative if survived == 0 else self.running_product(survived)

    def running_product(self, survived: int) -> FloatArray:
        """NaN from the first interval of a year that is absent or incomplete."""
        cells = np.full((self.interval.max() + 1, np.ptp(self.year) + 1), np.nan)
        place = (self.interval, self.year - self.year.min())
        cells[place] = self.observed
        cells[: survived + 1] = 1.0
        return np.cumprod(cells, axis=0)[place]


def series_of(
    year: IntArray,
    interval: IntArray,
    alive: FloatArray,
    died: FloatArray,
    lost: FloatArray,
    expected: FloatArray,
    observed: FloatArray | None = None,
    cumulative: FloatArray | None = None,
) -> Series:
    """Observed values are worked out from the counts unless the source gives its own."""
    if observed is None:
        cut_short = (lost > 0) & (alive - died - lost < 1e-9 * alive)
        observed = np.where(cut_short, np.nan, (1 - died / (alive - lost / 2)) / expected)
    series = Series(
        year, interval, alive, died, lost, expected, observed, observed if cumulative is None else cumulative
    )
    series = series.take(np.lexsort((interval, year)))
    return series if cumulative is not None else replace(series, cumulative=series.running_product(0))


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    years: tuple[int, int] | None = None
    max_interval: int | None = None
    drop_incomplete_intervals: bool = False
    conditional_on: int = 0
    delete_last_interval: bool = False

    def of(self, series: Series) -> Series:
        first, last = self.years or (series.year.min(), series.year.max())
        kept = (series.year >= first) & (series.year <= last) & (series.interval > self.conditional_on)
        kept &= series.interval <= (self.max_interval or MOST_INTERVALS)
        if self.drop_incomplete_intervals:
            kept &= ~np.isnan(series.observed)
        chosen = series.take(kept)
        if self.delete_last_interval:
            chosen = chosen.take(~chosen.ends_a_year)
        if not len(chosen):
            raise Refusal(
                "Nothing is left after choosing the years and the length of follow-up.",
                f"The data cover diagnoses in {series.year.min()} to {series.year.max()} "
                f"and years {series.interval.min()} to {series.interval.max()} of follow-up.",
            )
        return chosen
