"""The delta method for risks built from proportional hazards."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.numerics.blocks import row_blocks


@dataclass(frozen=True, slots=True, eq=False)
class Steps:
    """Each cause's baseline over consecutive steps of time; the causes are the first axis."""

    hazard: FloatArray
    variance: FloatArray  # of the hazard, given the coefficients
    drift: FloatArray  # minus the hazard's derivative in each coefficient


def summed_risk_uncertainty(
    design: FloatArray, scores: FloatArray, steps: Steps, asked: IntArray
) -> tuple[FloatArray, FloatArray]:
    """For the sum of the patients' risks at the end of each step in `asked`, by outcome and then for all together:

    the variance due to the baselines (asked x outcomes), and the gradient in each cause's coefficients
    (causes x asked x outcomes x coefficients). Within a step the causes' hazards are taken to be in proportion.
    """
    causes, count = steps.hazard.shape
    # The derivative of the risk at a time in an earlier step's hazard is at_step - at_time.
    at_step, at_time = np.zeros((causes, count, causes + 1)), np.zeros((causes, len(asked), causes + 1))
    gradient = np.zeros((causes, len(asked), causes + 1, design.shape[1]))
    for rows in row_blocks(len(scores), count * (causes + 1)):
        own, shared, remaining = _derivatives(scores[rows], steps.hazard)
        for cause, hazard in enumerate(steps.hazard):
            score = scores[rows, cause]
            step = shared.copy()
            step[:, :, [cause, -1]] += own[:, :, None]
            at_step[cause] += np.tensordot(score, step, 1)
            at_time[cause] -= np.tensordot(score, remaining[:, asked], 1)
            by_score = (step * hazard[:, None]).cumsum(axis=1) + remaining * hazard.cumsum()[:, None]
            gradient[cause] += np.tensordot(by_score[:, asked], design[rows] * score[:, None], (0, 0))

    def so_far(per_step: FloatArray) -> FloatArray:
        return per_step.cumsum(axis=1)[:, asked]

    weight, drift = steps.variance[:, :, None], steps.drift[:, :, None, :]
    variance = so_far(weight * at_step**2) - 2 * at_time * so_far(weight * at_step) + at_time**2 * so_far(weight)
    gradient -= so_far(at_step[..., None] * drift) - at_time[..., None] * so_far(drift)
    return np.maximum(variance.sum(axis=0), 0.0), gradient


def _derivatives(scores: FloatArray, hazard: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Per unit of a patient's hazard in a step: its own cause's gain, what every outcome shares, and the risk left."""
    by_cause = scores[:, None, :] * hazard.T
    total = by_cause.sum(axis=2)
    by_outcome = np.concatenate([by_cause, total[:, :, None]], axis=2)
    reached = np.exp(total - total.cumsum(axis=1))
    safe = np.maximum(total, 1e-7)
    happens = -np.expm1(-safe) / safe
    slope = (np.exp(-safe) - happens) / safe
    risk = by_outcome * (reached * happens)[:, :, None]
    # Counting the risk still to come, not that so far, keeps precision for patients who are sure to have an event.
    remaining = np.zeros_like(risk)
    remaining[:, :-1] = risk[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return reached * happens, by_outcome * (reached * slope)[:, :, None] - remaining, remaining
