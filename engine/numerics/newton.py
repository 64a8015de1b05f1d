"""The one likelihood maximiser."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.progress import Progress, silent

# Parameters -> (log likelihood, score, information). A log likelihood that is not finite marks a forbidden point.
Likelihood = Callable[[FloatArray], tuple[float, FloatArray, FloatArray]]

MOST_HALVINGS = 30
# Too slight a pull towards zero to move an estimate that the data determine.
_TETHER = 1e-5
# A standardised effect with a variance above this is held by the tether rather than by the data.
_LOOSE_VARIANCE = 100.0


@dataclass(frozen=True, slots=True, eq=False)
class Maximum:
    estimate: FloatArray
    loglik: float
    covariance: FloatArray
    converged: bool
    diverging: BoolArray  # parameters that were still running away when the likelihood had levelled off


@dataclass(slots=True)
class Pulse:
    """A progress callback that a long likelihood can repeat between blocks of rows, so that Cancel is prompt."""

    progress: Progress
    done: float = 0.0
    doing: str = "Fitting"

    def __call__(self, done: float, doing: str) -> None:
        self.done, self.doing = max(done, self.done), doing
        self.again()

    def again(self) -> None:
        self.progress(self.done, self.doing)


def maximise(
    likelihood: Likelihood,
    start: FloatArray,
    progress: Progress = silent,
    *,
    tolerance: float = 1e-10,
    most_iterations: int = 60,
    metric: FloatArray | None = None,
) -> Maximum:
    """Newton's method with step halving, until a step promises less than `tolerance` of log likelihood.

    Parameters should be on comparable scales (standardise the design), since `diverging` judges their steps.
    With a `metric`, no step has step @ metric @ step above one, so none leaps onto a distant plateau.
    """
    estimate = np.array(start, np.float64)
    with np.errstate(all="ignore"):
        loglik, score, information = likelihood(estimate)
        for iteration in range(1, most_iterations + 1):
            progress(iteration / (iteration + 3), "Fitting")
            covariance, concave = _inverse(information)
            step = covariance @ score
            promised = float(score @ step)
            if not np.isfinite(loglik + promised):
                break
            if metric is not None:
                step = step / max(1.0, float(step @ metric @ step)) ** 0.5
            if promised < tolerance:
                # Towards an infinite estimate the gain fades while the steps stay large.
                diverging = np.abs(step) > max(1e-3, 100 * tolerance**0.5)
                return Maximum(estimate + step, loglik, covariance, concave, diverging)
            rounding = 1e-13 * (abs(loglik) + 1)
            for _ in range(MOST_HALVINGS):
                trial = likelihood(estimate + step)
                if np.isfinite(trial[0]) and trial[0] >= loglik - rounding:
                    break
                step = step / 2
                progress(iteration / (iteration + 3), "Fitting")
            else:
                break
            estimate = estimate + step
            loglik, score, information = trial
    return Maximum(estimate, loglik, covariance, False, np.abs(step) > 1e-3)


def holding(likelihood: Likelihood, values: FloatArray, free: BoolArray) -> Likelihood:
    """The likelihood of the `free` parameters alone, with the others held at their `values`."""

    def of_free(estimate: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        every = values.copy()
        every[free] = estimate
        loglik, score, information = likelihood(every)
        return loglik, score[free], information[np.ix_(free, free)]

    return of_free


def tethered(likelihood: Likelihood, effects: BoolArray) -> Likelihood:
    """For resamples: an effect that would run away stays finite, and one that nobody informs goes to zero."""
    pull = _TETHER * effects

    def with_tether(estimate: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        loglik, score, information = likelihood(estimate)
        return loglik - float(pull @ estimate**2) / 2, score - pull * estimate, information + np.diag(pull)

    return with_tether


def is_sound(maximum: Maximum, effects: BoolArray) -> bool:
    """Whether a tethered fit converged, with nothing running away or held by the tether alone."""
    loose = np.diag(maximum.covariance)[effects] > _LOOSE_VARIANCE
    return maximum.converged and not maximum.diverging.any() and not loose.any()


def _inverse(information: FloatArray) -> tuple[FloatArray, bool]:
    """Invert with unit diagonal; where the surface is not concave, mirror it so that the step still climbs."""
    if not np.isfinite(information).all():
        return np.full_like(information, np.nan), False
    scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-150))
    scaling = np.outer(scale, scale)
    scaled = information * scaling
    with suppress(np.linalg.LinAlgError):  # the usual case, at a third of the cost
        root = np.linalg.inv(np.linalg.cholesky(scaled))
        if (inverse := root.T @ root).trace() < 1e10:
            return inverse * scaling, True
    values, vectors = np.linalg.eigh(scaled)
    return (vectors / np.maximum(np.abs(values), 1e-14)) @ vectors.T * scaling, bool((values > 1e-14).all())
