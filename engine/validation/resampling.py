"""Bootstrap samples: limits for a fixed model's scores, and the optimism of a model refitted in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.fitting.fit import Fit
from engine.progress import Progress, portion
from engine.validation.accuracy import Accuracy, Scores, accuracies
from engine.validation.ordering import harrell_and_slope
from engine.validation.scored import Scored, reaching, risks_of

USUAL_SAMPLES, USUAL_REFITS, FEWEST_REFITS = 1000, 200, 20
# Above this, analytic limits equal the bootstrap's, and optimism is small and varies little between refits.
LARGE_COHORT = 20_000
# Concordance and the slope cost as much again as a refit.
_REFITS_FOR_ORDERING = 100


def usual_samples(size: int) -> int:
    return USUAL_SAMPLES if size <= LARGE_COHORT else 0


def usual_refits(size: int) -> int:
    return max(FEWEST_REFITS, min(USUAL_REFITS, USUAL_REFITS * LARGE_COHORT // size))


def bootstrap(scored: Sequence[Accuracy], samples: int, random: np.random.Generator, progress: Progress) -> FloatArray:
    """Shaped samples x horizons x Scores. Censoring is estimated again in each sample."""
    follow_up = scored[0].horizon.follow_up
    scores = np.empty((samples, len(scored), len(Scores._fields)))
    for sample in range(samples):
        progress(sample / samples, "Drawing bootstrap samples")
        counts = _counts(random, len(follow_up))
        weights = follow_up.weights_in(counts)
        scores[sample] = [each.scores_in(counts, weights) for each in scored]
    return scores


@dataclass(frozen=True, slots=True, eq=False)
class Optimism:
    """By how much a model's figures on its own patients flatter it."""

    scores: FloatArray  # horizons x Scores
    harrell: float  # these two at the main horizon
    slope: float
    refits: int
    unsound: int  # of them; they are kept
    unusable: int  # gave no predictions


def optimism_of(
    fit: Fit,
    places: IntArray,
    scored: Scored,
    apparent: Sequence[Accuracy],
    main: int,
    refits: int,
    random: np.random.Generator,
    progress: Progress,
) -> Optimism:
    """Each refitted model's figures on its own sample, less those on the original patients.

    `places` are the patients' in the fit. Those who were not in it (-1) count once in every sample.
    """
    follow_up = scored.observed.follow_up
    horizons = [each.horizon for each in apparent]
    times = np.array([horizon.time for horizon in horizons])
    original = np.array([each.scores for each in apparent])
    excess_scores, excess_ordering, unsound = [], [], 0
    for done in range(refits):
        step = partial(_refitting, portion(progress, done / refits, (done + 1) / refits))
        drawn = _counts(random, len(fit.cohort))
        refit = fit.refit(drawn, portion(step, 0, 0.5))
        risks = risks_of(reaching(refit.model, times.max()), scored.outcome, scored.patients, times, scored.survived)
        step(0.75, "")
        unsound += not refit.sound
        if not np.isfinite(risks).all():
            continue
        counts = np.where(places >= 0, drawn[places], 1.0)
        weights = follow_up.weights_in(counts)
        refitted = list(accuracies(horizons, risks))
        excess = np.array([each.scores_in(counts, weights) for each in refitted]) - [each.scores for each in refitted]
        # How easy a sample happens to be averages to nothing, but would be most of the noise if it were left in.
        luck = np.array([each.scores_in(counts, weights) for each in apparent]) - original
        excess_scores.append(excess - luck)
        if done < _REFITS_FOR_ORDERING and not scored.outcome.excess:
            excess_ordering.append(harrell_and_slope(refitted[main], counts) - harrell_and_slope(refitted[main]))
    harrell, slope = _mean(excess_ordering, (2,)).tolist()
    return Optimism(_mean(excess_scores, original.shape), harrell, slope, refits, unsound, refits - len(excess_scores))


def percentiles(samples: FloatArray) -> tuple[float, float, float]:
    """The 2.5th, 50th and 97.5th, over the samples that have a value, provided that most do."""
    known = samples[np.isfinite(samples)]
    if len(known) <= len(samples) / 2:
        return np.nan, np.nan, np.nan
    lower, median, upper = np.quantile(known, [0.025, 0.5, 0.975]).tolist()
    return lower, median, upper


def _refitting(progress: Progress, done: float, doing: str) -> None:
    progress(done, "Refitting to correct for optimism")


def _counts(random: np.random.Generator, size: int) -> FloatArray:
    return np.bincount(random.integers(size, size=size), minlength=size).astype(np.float64)


def _mean(values: Sequence[FloatArray], shape: tuple[int, ...]) -> FloatArray:
    stacked = np.array(values).reshape(-1, *shape)
    known = np.isfinite(stacked)
    totals, counts = np.where(known, stacked, 0.0).sum(axis=0), known.sum(axis=0)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
