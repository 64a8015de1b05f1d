"""Bootstrap samples: how many, their drawing, and limits for a fixed model's scores."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import FloatArray
from engine.progress import Progress
from engine.validation.accuracy import Accuracy, Scores

USUAL_SAMPLES, USUAL_REFITS, FEWEST_REFITS = 1000, 200, 20
# Above this, analytic limits equal the bootstrap's, and refitting may stop once the correction has settled.
LARGE_COHORT = 20_000
SETTLED = 1e-4  # the Monte Carlo error of the corrected AUC and Brier score
_COUNTS_AT_ONCE = 60_000


def usual_samples(size: int) -> int:
    return USUAL_SAMPLES if size <= LARGE_COHORT else 0


def drawn_counts(random: np.random.Generator, size: int, samples: int) -> FloatArray:
    """How often each patient is drawn, shaped samples x patients."""
    drawn = random.integers(size, size=(samples, size))
    return np.array([np.bincount(rows, minlength=size) for rows in drawn], np.float64)


def bootstrap(scored: Sequence[Accuracy], samples: int, random: np.random.Generator, progress: Progress) -> FloatArray:
    """Shaped samples x horizons x Scores."""
    follow_up = scored[0].horizon.follow_up
    scores, at_once = np.empty((samples, len(scored), len(Scores._fields))), max(_COUNTS_AT_ONCE // len(follow_up), 1)
    for first in range(0, samples, at_once):
        drawn = follow_up.samples(drawn_counts(random, len(follow_up), min(at_once, samples - first)))
        for place, each in enumerate(scored):
            progress(first / samples, "Drawing bootstrap samples")
            scores[first : first + at_once, place] = each.scores_in(drawn)
    return scores


def percentiles(samples: FloatArray) -> tuple[float, float, float]:
    """The 2.5th, 50th and 97.5th, over the samples that have a value, provided that most do."""
    known = samples[np.isfinite(samples)]
    if len(known) <= len(samples) / 2:
        return np.nan, np.nan, np.nan
    lower, median, upper = np.quantile(known, [0.025, 0.5, 0.975]).tolist()
    return lower, median, upper
