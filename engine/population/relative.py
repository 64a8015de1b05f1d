"""Survival with the general population's mortality taken away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Estimates
from engine.numerics.inference import Z95
from engine.population.follow_up import FollowUp, per_head, surviving
from engine.population.sums import weight_sums
from engine.progress import Progress, silent


def with_limits(estimate: FloatArray, se: FloatArray) -> Estimates:
    """Limits on the log scale, since relative survival may exceed 1. There are none at 0, or before any death."""
    with np.errstate(all="ignore"):
        spread = np.where((estimate > 0) & (se > 0), np.exp(Z95 * se / estimate), np.nan)
        return Estimates(estimate, se, estimate / spread, estimate * spread)


def unknown(count: int) -> Estimates:
    return Estimates(*np.full((4, count), np.nan))


@dataclass(frozen=True, slots=True, eq=False)
class NetCurve:
    follow_up: FollowUp
    survival: FloatArray  # on the grid
    log_variance: FloatArray

    def at(self, days: FloatArray) -> Estimates:
        """NaN beyond follow-up."""
        survival = self.follow_up.read(self.survival, days)
        return with_limits(survival, survival * np.sqrt(self.follow_up.read(self.log_variance, days)))


def pohar_perme(follow_up: FollowUp, progress: Progress = silent) -> NetCurve:
    """Net survival as a product over days, each patient weighted by one over their expected survival."""
    sums = weight_sums(follow_up, -1, progress)
    dying = sums.at_exit * follow_up.died
    # A weight grows at its patient's population hazard, so the log of their sum grows by the weighted mean hazard.
    population = np.log1p(per_head(sums.now - sums.step_before, sums.step_before))
    excess = per_head(follow_up.sets.exits(dying), sums.now) - population
    variance = np.cumsum(per_head(follow_up.sets.exits(dying**2), sums.now**2))
    return NetCurve(follow_up, surviving(excess), variance)


def ederer2_product(follow_up: FollowUp, expected_deaths: FloatArray) -> NetCurve:
    """Ederer II relative survival as R's relsurv forms it: a product that moves only when a patient leaves."""
    leaving = np.flatnonzero(follow_up.sets.exits())
    population = np.cumsum(per_head(expected_deaths, follow_up.at_risk))
    excess = per_head(follow_up.deaths, follow_up.at_risk)
    excess[leaving] -= np.diff(population[leaving], prepend=0)
    return NetCurve(follow_up, surviving(excess), np.cumsum(per_head(follow_up.deaths, follow_up.at_risk**2)))


def crude_probabilities(follow_up: FollowUp, expected_deaths: FloatArray) -> tuple[FloatArray, FloatArray]:
    """On the grid: the risks of death from the disease, and from other causes, in the presence of each other."""
    survival = surviving(per_head(follow_up.deaths, follow_up.at_risk))
    other = np.cumsum(np.append(1.0, survival[:-1]) * per_head(expected_deaths, follow_up.at_risk))
    return 1 - survival - other, other


def standardised(parts: Sequence[Estimates], weights: Sequence[float]) -> Estimates:
    """The weighted mean over age groups."""
    shares = np.array(weights)
    estimates, errors = np.array([part.estimate for part in parts]), np.array([part.se for part in parts])
    return with_limits(shares @ estimates, np.sqrt(shares**2 @ errors**2))
