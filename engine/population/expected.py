"""The survival that the general population would have had, and the patients' deaths against its deaths."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from engine.arrays import FloatArray
from engine.numerics.inference import chi_squared_p
from engine.population.follow_up import FollowUp, per_head, surviving
from engine.population.sums import weight_sums
from engine.prediction.life_table_lines import LifeLines
from engine.progress import Progress, silent


def ederer1(lines: LifeLines, days: FloatArray, survived: float = 0.0, progress: Progress = silent) -> FloatArray:
    """The mean of everyone's expected survival from `survived` days on, whatever became of them."""
    before = lines.cumulative_hazard(np.full(len(lines), survived)) if survived else None
    total = np.zeros(len(days))
    for place, people, hazard in lines.hazards_on(np.maximum(days, survived), progress):
        total[place] += np.exp(-hazard if before is None else before[people] - hazard).sum()
    return total / len(lines)


def ederer2(follow_up: FollowUp, expected_deaths: FloatArray) -> FloatArray:
    """On the grid: from the mean hazard of those still at risk."""
    return np.exp(-np.cumsum(per_head(expected_deaths, follow_up.at_risk)))


def hakulinen(follow_up: FollowUp, closing_day: int, days: FloatArray, progress: Progress = silent) -> FloatArray:
    """Those who died are followed on to the closing day (since 1970); the rest to their last contact."""
    until_closing = np.maximum(follow_up.exit, closing_day - follow_up.lines.start)
    exit_day = np.where(follow_up.died, until_closing, follow_up.exit)
    potential = FollowUp(follow_up.lines, exit_day, follow_up.died, follow_up.entry, days)
    sums = weight_sums(potential, 1, progress)
    return potential.read(surviving(per_head(sums.step_before - sums.now, sums.step_before)), days)


@dataclass(frozen=True, slots=True)
class MortalityRatio:
    """The standardised mortality ratio, with exact Poisson limits and the one-sample log-rank test."""

    observed: int
    expected: float

    @property
    def estimate(self) -> float:
        return self._over_expected(self.observed)

    @property
    def lower(self) -> float:
        return self._over_expected(float(gammaincinv(self.observed, 0.025)) if self.observed else 0.0)

    @property
    def upper(self) -> float:
        return self._over_expected(float(gammaincinv(self.observed + 1, 0.975)))

    @property
    def chisq(self) -> float:
        return self._over_expected((self.observed - self.expected) ** 2)

    @property
    def p(self) -> float:
        return chi_squared_p(self.chisq, 1)

    def _over_expected(self, value: float) -> float:
        return value / self.expected if self.expected > 0 else np.nan
