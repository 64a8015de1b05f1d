"""The joinpoint survival likelihood, maximised for thousands of sets of joinpoints side by side.

The log hazard is an intercept for the interval plus a broken line in the year, so the information matrix needs only
row and column sums of an interval-by-year table, and the intercepts can be eliminated before solving.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.trends.series import Series

NO_HAZARD = -30.0  # the intercept of an interval without excess deaths
CELLS_IN_CACHE = 60_000
LARGEST_STEP = 2.0  # in any year's log hazard
MOST_ROUNDS = 300
RIDGE = 1e-9
LEEWAY = 4.0  # of log likelihood, for a fit that is crossing a plateau
NEAR_ENOUGH = 1e-7  # a fit that runs out of rounds this close is within 0.001 standard errors of its maximum


@dataclass(frozen=True, slots=True, eq=False)
class Trials:
    """A row for each set of joinpoints."""

    hinges: IntArray  # years after the first at which a slope begins; the first is 0
    intercepts: FloatArray
    slopes: FloatArray  # the first slope, then each change in it

    def take(self, rows: BoolArray | IntArray | slice) -> "Trials":
        return Trials(self.hinges[rows], self.intercepts[rows], self.slopes[rows])

    def moved(self, steps: FloatArray) -> "Trials":
        """An intercept's step multiplies its hazard by 1 + step. The likelihood is concave in that hazard, so it
        reaches zero in one step if it belongs there, and comes back in one if it does not."""
        count = self.intercepts.shape[1]
        factors = np.maximum(1 + steps[:, :count], np.exp(2 * NO_HAZARD))
        return Trials(
            self.hinges, np.maximum(self.intercepts + np.log(factors), NO_HAZARD), self.slopes + steps[:, count:]
        )


class Likelihood:
    def __init__(self, series: Series) -> None:
        self.at_risk = series.grid(series.at_risk, 0.0)
        self.died = series.grid(series.died, 0.0)
        self.expected = series.grid(series.expected, 0.5)
        self.survivors = self.at_risk - self.died
        years = np.arange(self.at_risk.shape[1], dtype=np.float64)
        self.ramps = np.maximum(years - years[:, None], 0.0)  # ramps[t] is the hinge at year t
        everyone = np.where(self.at_risk > 0, self.at_risk, 1.0)
        saturated = xlogy(self.survivors, self.survivors / everyone) + xlogy(self.died, self.died / everyone)
        self._constant = float((self.survivors * np.log(self.expected) - saturated).sum())
        self._rounding = 1e-14 * float(self.at_risk.sum())

    def flat(self, hinges: IntArray) -> Trials:
        """No trend, and each interval's overall hazard, kept clear of zero."""
        survival = self.survivors.sum(axis=1) / (self.at_risk * self.expected).sum(axis=1)
        intercepts = np.log(np.maximum(-np.log(survival), 0.001))
        return Trials(hinges, np.tile(intercepts, (len(hinges), 1)), np.zeros(hinges.shape))

    def hazards(self, trials: Trials) -> FloatArray:
        """By trial, interval and year."""
        trend = trials.slopes[:, None, :] @ self.ramps[trials.hinges]
        hazards: FloatArray = np.exp(trials.intercepts)[:, :, None] * np.exp(np.clip(trend, -100, 100))
        return hazards

    def cells(self, hazards: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each trial's log likelihood, and each cell's score and information for its log hazard."""
        living = np.exp(-hazards)
        living *= self.expected
        dying = (1 + 1e-15) - living
        loglik = np.log(dying).reshape(len(hazards), -1) @ self.died.ravel()
        loglik += self._constant - hazards.reshape(len(hazards), -1) @ self.survivors.ravel()
        rate = hazards / dying
        expected_loss = hazards * self.at_risk
        living *= rate
        living *= expected_loss
        rate *= self.died
        rate -= expected_loss
        return loglik, rate, living

    def maximise(
        self,
        start: Trials,
        tolerance: float,
        each_round: Callable[[], None],
        to_beat: float | None = None,
    ) -> tuple[Trials, FloatArray, BoolArray]:
        """Fisher scoring with step halving: the fits, their log likelihoods, and which have converged.

        With `to_beat`, a fit is abandoned once it is plainly out of reach of that and of the best of the others.
        """
        fits = Trials(start.hinges, start.intercepts.copy(), start.slopes.copy())
        loglik, steps, promised = self._look(fits)
        for _ in range(MOST_ROUNDS):
            each_round()
            running = promised >= tolerance
            if to_beat is not None:
                # Scoring expects to gain half of `promised`. This allows eight times as much, and the leeway.
                running &= loglik + 4 * promised + LEEWAY >= max(to_beat, loglik.max())
            rows = np.flatnonzero(running)
            if not len(rows):
                break
            trials = fits.take(rows).moved(steps[rows])
            found = self._look(trials)
            better = found[0] >= loglik[rows] - self._rounding
            improved, worsened = rows[better], rows[~better]
            # In overdispersed data full steps can swing about the maximum by less than rounding will show.
            swinging = ((found[1] * steps[rows]).sum(axis=1) < 0) & (found[2] > promised[rows] / 2)
            found[1][swinging] /= 2
            fits.intercepts[improved], fits.slopes[improved] = trials.intercepts[better], trials.slopes[better]
            loglik[improved], steps[improved], promised[improved] = (values[better] for values in found)
            steps[worsened] /= 2
        return fits, loglik, promised < max(tolerance, NEAR_ENOUGH)

    def _look(self, trials: Trials) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Log likelihoods, scoring steps, and the score times the step."""
        size = max(CELLS_IN_CACHE // self.at_risk.size, 1)
        with np.errstate(all="ignore"):
            parts = [
                self._step(trials.take(slice(first, first + size))) for first in range(0, len(trials.hinges), size)
            ]
        loglik, steps, promised = (np.concatenate(values) for values in zip(*parts, strict=True))
        return np.where(np.isnan(loglik + promised), -np.inf, loglik), steps, promised

    def _step(self, trials: Trials) -> tuple[FloatArray, FloatArray, FloatArray]:
        loglik, score, weight = self.cells(self.hazards(trials))
        ramps = self.ramps[trials.hinges]
        across = ramps.transpose(0, 2, 1)
        over_intervals, over_years = np.ones(score.shape[1]), np.ones(score.shape[2])
        own_score, own_weight = score @ over_years, weight @ over_years + 1e-300
        slope_score = (ramps @ (over_intervals @ score)[:, :, None])[:, :, 0]
        cross = weight @ across

        vanishing = own_score <= -own_weight  # its own step would take this interval's hazard to zero or below
        per_weight = np.where(vanishing, 0.0, 1 / own_weight)
        carried = (cross * per_weight[:, :, None]).transpose(0, 2, 1)
        information = (ramps * (over_intervals @ weight)[:, None, :]) @ across - carried @ cross
        diagonal = np.einsum("tkk->tk", information)
        diagonal += RIDGE + 1e-12 * np.abs(diagonal).max(axis=1, keepdims=True)
        slope_step = np.linalg.solve(information, slope_score[:, :, None] - carried @ own_score[:, :, None])
        reach = np.abs(across @ slope_step).max(axis=1, keepdims=True)
        full_step = (own_score - (cross @ slope_step)[:, :, 0]) * per_weight - vanishing
        # At the floor there is nothing more to gain by going down.
        full_step[vanishing & (trials.intercepts <= NO_HAZARD)] = 0.0
        promised = (own_score * full_step).sum(axis=1) + (slope_score * slope_step[:, :, 0]).sum(axis=1)

        slope_step *= np.minimum(LARGEST_STEP / reach, 1.0)
        own_step = (own_score - (cross @ slope_step)[:, :, 0]) * per_weight - vanishing
        return loglik, np.concatenate([own_step, slope_step[:, :, 0]], axis=1), promised
