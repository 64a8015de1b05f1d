"""One fitted joinpoint model, with its covariance."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.trends.likelihood import NO_HAZARD, Likelihood, Trials
from engine.trends.series import Series

# A hazard that changes twentyfold in a year is on its way to zero or infinity, not at a maximum.
STEEPEST_SLOPE = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class JoinpointFit:
    series: Series
    joinpoints: tuple[int, ...]
    intercepts: FloatArray  # each interval's log hazard in the first year
    slopes: FloatArray  # the first slope, then each change in it
    covariance: FloatArray  # of the intercepts and then the slopes, scaled by the dispersion
    loglik: float  # measured from the saturated model
    dispersion: float
    converged: bool

    @property
    def intervals(self) -> IntArray:
        return np.arange(self.series.interval.min(), self.series.interval.max() + 1)

    @property
    def breaks(self) -> tuple[int, ...]:
        """The ends of its segments."""
        return (int(self.series.year[0]), *self.joinpoints, int(self.series.year[-1]))

    @property
    def without_hazard(self) -> BoolArray:
        """The intervals with no (excess) deaths, whose intercepts are minus infinity."""
        return self.intercepts <= NO_HAZARD + 1

    @property
    def aic(self) -> float:
        return 2 * len(self.covariance) - 2 * self.loglik

    @property
    def bic(self) -> float:
        return len(self.covariance) * float(np.log(self.series.at_risk.sum())) - 2 * self.loglik

    def cumulative_hazard(self, years: IntArray, after: int, to: int) -> tuple[FloatArray, FloatArray]:
        """For each year, the hazard over those of its intervals in (after, to], and the gradient of that."""
        ramps = np.maximum(years[:, None] - np.array(self.breaks[:-1]), 0)
        counted = (self.intervals > after) & (self.intervals <= to) & ~self.without_hazard
        hazards = np.exp(np.minimum((ramps @ self.slopes)[:, None] + self.intercepts, 100)) * counted
        total = hazards.sum(axis=1)
        return total, np.column_stack([hazards, total[:, None] * ramps])


def fit_from(series: Series, likelihood: Likelihood, maximum: Trials, converged: bool) -> JoinpointFit:
    (hinges,), (intercepts,), (slopes,) = maximum.hinges, maximum.intercepts, maximum.slopes
    hazards = likelihood.hazards(maximum)
    (loglik,), (score,), (weight,) = likelihood.cells(hazards)
    ramps = likelihood.ramps[hinges]
    cross = weight @ ramps.T
    information = np.block([[np.diag(weight.sum(axis=1)), cross], [cross.T, ramps * weight.sum(axis=0) @ ramps.T]])
    pearson = np.divide(score**2, weight, out=np.zeros_like(weight), where=weight > 0).sum()
    dispersion = float(pearson / (len(series) - len(information)))

    free = np.append(intercepts > NO_HAZARD + 1, np.ones(len(slopes), bool))
    kept = information[np.ix_(free, free)]
    scaling = np.outer(*2 * [(np.diag(kept) + 1e-100) ** -0.5])
    converged &= bool(free[: len(intercepts)].any() and np.abs(np.cumsum(slopes)).max() < STEEPEST_SLOPE)
    converged = converged and bool(np.linalg.eigvalsh(kept * scaling)[0] > 1e-11)
    covariance = np.full_like(information, 0.0 if converged else np.nan)
    if converged:
        covariance[np.ix_(free, free)] = dispersion * np.linalg.inv(kept * scaling) * scaling
    joinpoints = tuple((series.year[0] + hinges[1:]).tolist())
    return JoinpointFit(series, joinpoints, intercepts, slopes, covariance, float(loglik), dispersion, converged)
