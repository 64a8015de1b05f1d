"""Cox and Fine-Gray regression on arrays."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import FloatArray
from engine.numerics.newton import Maximum, Pulse, maximise
from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood, Point
from engine.numerics.sandwich import score_variance
from engine.progress import Progress, portion, silent

# Newton's last step squares this, and the information is taken again after it.
TOLERANCE = 1e-7
ABSURD_EFFECT = 10.0  # a log hazard ratio for one standard deviation
ROWS_WORTH_A_TRIAL = 20_000
TRIAL_STRIDE = 12
SLIGHT_MOVE = 0.05  # in any patient's log hazard ratio


@dataclass(frozen=True, slots=True, eq=False)
class Regression:
    maximum: Maximum  # its covariance is the inverse of the information
    covariance: FloatArray  # the one to report: the sandwich, for Fine-Gray
    point: Point  # at the estimate

    @property
    def estimate(self) -> FloatArray:
        return self.maximum.estimate

    @property
    def se(self) -> FloatArray:
        return np.sqrt(np.diag(self.covariance))

    @property
    def sound(self) -> bool:
        return self.maximum.converged and not self.maximum.diverging.any()


def regress(
    times: EventTimes, matrix: FloatArray, progress: Progress = silent, start: FloatArray | None = None
) -> Regression:
    """`matrix` is centred and row-major."""
    progress = pulse = Pulse(progress)
    likelihood = PartialLikelihood(times, matrix, pulse.again)
    if start is None:
        start = _trial_estimate(times.follow_up, matrix, portion(progress, 0, 0.1))
    maximum = maximise(likelihood, start, portion(progress, 0.1, 0.9), tolerance=TOLERANCE)
    with np.errstate(all="ignore"):
        point = Point(likelihood, maximum.estimate)
        if not maximum.converged:
            # Perfect separation overflows on its way to infinity, and drags the other estimates along.
            size = np.abs(maximum.estimate)
            diverging = size >= max(size.max(initial=0) / 2, ABSURD_EFFECT)
            return Regression(replace(maximum, diverging=diverging), maximum.covariance, point)
        information = point.information()
        progress(0.9, "Estimating standard errors")
        # At a true maximum the last, tiny step leaves the curvature as it was; towards infinity it keeps fading.
        change = np.diag(maximum.covariance @ information @ maximum.covariance) / np.diag(maximum.covariance)
        diverging = ~(np.abs(change - 1) < 0.05)
        if diverging.any():
            return Regression(replace(maximum, diverging=diverging), maximum.covariance, point)
        inverse = np.asarray(np.linalg.inv(information), np.float64)
        # A predictor that never varies within a risk set has only rounding error for information.
        informed = bool((np.diag(inverse) * times.events.sum() < 1e13).all())
        maximum = replace(maximum, loglik=point.loglik, covariance=inverse, converged=informed, diverging=diverging)
        if times.follow_up.competing is None:
            return Regression(maximum, inverse, point)
        spread = inverse @ score_variance(point, portion(progress, 0.9, 1))
        # With next to no events the sandwich can vanish in some direction, which would read as certainty.
        varies = np.isfinite(spread).all() and np.linalg.eigvals(spread).real.min(initial=1) > 1e-8
        return Regression(replace(maximum, converged=informed and bool(varies)), spread @ inverse, point)


def regress_again(original: Regression, weights: FloatArray, progress: Progress) -> tuple[FloatArray, Point, bool]:
    """The estimate for a resample, the likelihood there, and whether it is sound."""
    pulse, (rows, times) = Pulse(progress), original.point.times.resampled(weights)
    likelihood = PartialLikelihood(times, original.point.matrix.take(rows, axis=0))
    pulse.again()
    # Too weak to move an estimate that exists, this keeps one finite when the sample lacks a level or its events.
    anchor = 1e-8 * np.linalg.inv(original.maximum.covariance)
    curved_at, curvature = None, anchor

    def anchored(coefficients: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        nonlocal curved_at, curvature
        point, shift = Point(likelihood, coefficients), coefficients - original.estimate
        pulse.again()
        # The information is most of the work, and hardly changes while no patient's risk does.
        if curved_at is None or not np.abs(point.predictor - curved_at).max(initial=0) < SLIGHT_MOVE:
            curved_at, curvature = point.predictor, point.information() + anchor
        return point.loglik - float(shift @ anchor @ shift) / 2, point.score() - anchor @ shift, curvature

    maximum = maximise(anchored, _first_guess(original, likelihood), pulse, tolerance=1e-5)
    informed = np.diag(maximum.covariance) < 1e3 * np.diag(original.maximum.covariance)
    with np.errstate(all="ignore"):
        if np.isfinite((point := Point(likelihood, maximum.estimate)).loglik):
            return maximum.estimate, point, maximum.converged and bool(informed.all())
    return original.estimate, Point(likelihood, original.estimate), False  # it ran away too far to give any risks


def _first_guess(original: Regression, resample: PartialLikelihood) -> FloatArray:
    """A Newton step with the original's information, unless that is too long to trust."""
    with np.errstate(all="ignore"):
        step = original.maximum.covariance @ Point(resample, original.estimate).score()
    return original.estimate + step if step @ step < 1 else original.estimate


def _trial_estimate(follow_up: FollowUp, matrix: FloatArray, progress: Progress) -> FloatArray:
    """A fit to a fraction of a large cohort saves about half of the steps on all of it."""
    zeros = np.zeros(matrix.shape[1])
    if len(matrix) < ROWS_WORTH_A_TRIAL:
        return zeros
    rows = slice(None, None, TRIAL_STRIDE)
    likelihood = PartialLikelihood(EventTimes(follow_up.take(rows)), np.ascontiguousarray(matrix[rows]))
    trial = maximise(likelihood, zeros, progress, tolerance=1.0, most_iterations=12)
    if not trial.converged:
        return zeros
    # An effect that the fraction cannot tell from zero may be wild, as for a rare level.
    return np.where(trial.estimate**2 > 4 * np.diag(trial.covariance), trial.estimate, 0.0)
