"""One group's life table by year of diagnosis, and the choice of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.errors import Refusal
from engine.results.result import Sample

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
    at_risk: FloatArray  # with those who were lost counting for part of the interval
    expected: FloatArray  # survival over the interval; 1 unless the statistic is relative
    observed: FloatArray  # the statistic over the interval; NaN where the study's end cut it short
    cumulative: FloatArray  # the same from diagnosis

    def __len__(self) -> int:
        return len(self.year)

    @property
    def ends_a_year(self) -> BoolArray:
        return np.not_equal(np.diff(self.year, append=self.year[-1:] + 1), 0)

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

    def log_variance_after(self, survived: int) -> FloatArray:
        """Greenwood's, for the logarithm of `observed_after`."""
        survivors = np.where(self.at_risk > self.died, self.at_risk - self.died, np.nan)
        return self._running(np.add, self.died / self.at_risk / survivors, survived)

    def running_product(self, survived: int) -> FloatArray:
        return self._running(np.multiply, self.observed, survived)

    def _running(self, combine: np.ufunc, values: FloatArray, survived: int) -> FloatArray:
        """Over each year's intervals; NaN from the first that is absent or incomplete."""
        cells = np.full((self.interval.max() + 1, np.ptp(self.year) + 1), np.nan)
        place = (self.interval, self.year - self.year.min())
        cells[place] = values
        cells[: survived + 1] = combine.identity
        return np.asarray(combine.accumulate(cells)[place])


def series_of(
    year: IntArray,
    interval: IntArray,
    alive: FloatArray,
    died: FloatArray,
    lost: FloatArray,
    expected: FloatArray,
    observed: FloatArray | None = None,
    cumulative: FloatArray | None = None,
    at_risk: FloatArray | None = None,
) -> Series:
    """What the source does not give is worked out from the counts, by the actuarial method."""
    at_risk = alive - lost / 2 if at_risk is None else at_risk
    if observed is None:
        cut_short = (lost > 0) & (alive - died - lost < 1e-9 * alive)
        observed = np.where(cut_short, np.nan, (1 - died / at_risk) / expected)
    given = observed if cumulative is None else cumulative
    series = Series(year, interval, alive, died, lost, at_risk, expected, observed, given)
    series = series.take(np.lexsort((interval, year)))
    return series if cumulative is not None else replace(series, cumulative=series.running_product(0))


@dataclass(frozen=True, slots=True, eq=False)
class GroupedData:
    """All that the trends need, from whichever source."""

    groups: Mapping[str, Series]  # without groups, one named "all"
    by: str  # what divides the groups; empty without any
    statistic: Statistic
    sample: Sample
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()
    methods: str = ""
    subject: str = ""  # what all the rows have in common, where they were chosen from more
    landmark: int = 0  # whole years that every patient had survived before counting began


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
        absent = np.setdiff1d(np.arange(self.conditional_on + 1, chosen.interval.max()), chosen.interval)
        if len(absent):
            raise Refusal(
                f"There is no row for year {absent[0]} of follow-up, but there are rows for later ones.",
                "Intervals must be numbered 1, 2, 3 and so on, and each must be one year long.",
            )
        return chosen


def while_any_survive(series: Series) -> Series:
    """Without the first interval that nobody survived, whose hazard would be infinite, and those after it."""
    first = series.interval.min()
    fatal = np.bincount(series.interval - first, series.at_risk - series.died) <= 0
    if fatal[0]:
        raise Refusal("No patient survived the first year of follow-up, so there is no trend to estimate.")
    return series.take(series.interval < first + fatal.argmax()) if fatal.any() else series
