"""One group from its life table to the model on show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.progress import Progress
from engine.trends.cutpoints import Split, splits
from engine.trends.fit import JoinpointFit
from engine.trends.search import Search, Spacing
from engine.trends.series import Selection, Series, while_any_survive
from engine.trends.trend import Trend


@dataclass(frozen=True, eq=False)
class GroupTrend:
    label: str
    series: Series  # the rows that were fitted
    fatal_interval: int | None  # one that nobody survived, where the fit had to stop
    splits: tuple[Split, ...]
    wanted_cutpoint: int | None
    wanted_joinpoints: int | None

    @property
    def selected_split(self) -> Split:
        return min(self.splits, key=lambda split: split.criterion)

    @property
    def split(self) -> Split:
        """The one on show."""
        return next((split for split in self.splits if split.cutpoint == self.wanted_cutpoint), self.selected_split)

    @cached_property
    def trend(self) -> Trend:
        return Trend(tuple(map(self._shown, self.split.searches)))

    @property
    def last_interval(self) -> int:
        return int(self.series.interval.max())

    def years(self, projected: int) -> IntArray:
        return np.arange(self.trend.first_year, self.trend.last_year + projected + 1)

    def is_projected(self, years: IntArray, interval: int) -> BoolArray:
        """Beyond the last year of diagnosis whose patients have been followed into this interval."""
        return years > int(self.series.year[self.series.interval == interval].max())

    def by_year(self, values: FloatArray, years: IntArray, interval: int) -> FloatArray:
        """A value of the series' rows, for one interval of some years. NaN where there is no row."""
        rows = self.series.interval == interval
        known = dict(zip(self.series.year[rows].tolist(), values[rows].tolist(), strict=True))
        return np.array([known.get(year, np.nan) for year in years.tolist()])

    def _shown(self, search: Search) -> JoinpointFit:
        wanted = (fit for fit in search.fits if fit.converged and len(fit.joinpoints) == self.wanted_joinpoints)
        return next(wanted, search.selected)


def group_trend(
    label: str,
    series: Series,
    selection: Selection,
    spacing: Spacing,
    max_cutpoint: int,
    progress: Progress,
    *,
    cutpoint: int | None = None,
    joinpoints: int | None = None,
) -> GroupTrend:
    chosen = selection.of(series)
    fitted = while_any_survive(chosen)
    fatal = None if len(fitted) == len(chosen) else int(fitted.interval.max()) + 1
    return GroupTrend(
        label, fitted, fatal, tuple(splits(fitted, spacing, max_cutpoint, progress)), cutpoint, joinpoints
    )
