"""The fitted trends with the user's choice of what to show, which the words, tables and plots all follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.prediction.wording import Wording
from engine.trends.group_trend import GroupTrend
from engine.trends.search import Spacing
from engine.trends.series import GroupedData, Selection, Statistic

USUAL_INTERVALS = (1, 5, 10)
HEADLINE_INTERVAL = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class TrendsView:
    data: GroupedData
    wording: Wording
    groups: Sequence[GroupTrend]
    spacing: Spacing
    selection: Selection
    max_cutpoint: int
    survived: int  # every survival shown is among those who had survived so many years
    projected_years: int
    trend_years: tuple[int, int] | None
    wanted_intervals: Sequence[int]
    wanted_years: Sequence[int]

    @property
    def several(self) -> bool:
        return len(self.data.groups) > 1

    @property
    def statistic(self) -> str:
        if self.data.statistic is Statistic.OVERALL and not self.wording.is_death:
            return f"survival without {self.wording.event}"
        return self.data.statistic.value

    @property
    def hazard(self) -> str:
        kinds = {Statistic.RELATIVE: "excess hazard", Statistic.CAUSE_SPECIFIC: "cause-specific hazard"}
        return kinds.get(self.data.statistic, "hazard")

    @property
    def patients(self) -> int:
        firsts = (g.series.alive[np.diff(g.series.year, prepend=-1) != 0].sum() for g in self.groups)
        return round(float(sum(firsts)))

    @cached_property
    def intervals(self) -> list[int]:
        """The lengths of follow-up on show. Every group reaches the first of them."""
        shortest = min(group.last_interval for group in self.groups)
        longest = max(group.last_interval for group in self.groups)
        wanted = sorted({j for j in self.wanted_intervals if self.survived < j <= longest})
        if wanted and wanted[0] <= shortest:
            return wanted
        usual = {self.survived + j for j in USUAL_INTERVALS} | {min(shortest, self.survived + HEADLINE_INTERVAL)}
        return sorted(j for j in usual if j <= shortest)

    @property
    def main_interval(self) -> int:
        reached = [j for j in self.intervals if all(j <= group.last_interval for group in self.groups)]
        return min(reached, key=lambda j: abs(j - self.survived - HEADLINE_INTERVAL))

    @cached_property
    def years(self) -> list[int]:
        """The years of diagnosis whose whole curves are drawn."""
        first = max(group.trend.first_year for group in self.groups)
        last = min(group.trend.last_year for group in self.groups)
        if wanted := sorted({year for year in self.wanted_years if first <= year <= last + self.projected_years}):
            return wanted
        return sorted({first, (first + last) // 2, last})

    def covers_trend_years(self, group: GroupTrend) -> bool:
        span, trend = self.trend_years, group.trend
        return span is not None and trend.first_year <= span[0] and span[1] <= trend.last_year

    def survival_name(self, interval: int) -> str:
        if self.survived:
            return f"{self.statistic} from year {self.survived} to year {interval}"
        return f"{interval}-year {self.statistic}"
