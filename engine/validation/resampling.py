"""Bootstrap samples: limits for a fixed model's scores, and the optimism of a model refitted in each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import take
from engine.errors import Refusal
from engine.fitting.fit import Fit
from engine.prediction.model import Model
from engine.progress import Progress
from engine.validation.accuracy import Accuracy, Scores, accuracies
from engine.validation.ordering import Ordering
from engine.validation.scored import Scored, reaching, risks_of

USUAL_SAMPLES, USUAL_REFITS, FEWEST_REFITS = 1000, 200, 20
# Above this, analytic limits equal the bootstrap's, and refitting may stop once the correction has settled.
LARGE_COHORT = 20_000
SETTLED = 1e-4  # the Monte Carlo error of the corrected AUC and Brier score
# Concordance and the slope cost as much again as a refit.
REFITS_FOR_ORDERING = 100
_COUNTS_AT_ONCE = 60_000


def usual_samples(size: int) -> int:
    return USUAL_SAMPLES if size <= LARGE_COHORT else 0


def bootstrap(scored: Sequence[Accuracy], samples: int, random: np.random.Generator, progress: Progress) -> FloatArray:
    """Shaped samples x horizons x Scores. Censoring is estimated again in each sample."""
    follow_up = scored[0].horizon.follow_up
    scores = np.empty((samples, len(scored), len(Scores._fields)))
    for first in range(0, samples, at_once := max(_COUNTS_AT_ONCE // len(follow_up), 1)):
        progress(first / samples, "Drawing bootstrap samples")
        drawn = follow_up.samples(_counts(random, len(follow_up), min(at_once, samples - first)))
        for place, each in enumerate(scored):
            scores[first : first + at_once, place] = each.scores_in(drawn)
    return scores


@dataclass(frozen=True, slots=True, eq=False)
class Optimism:
    """By how much a model's figures on its own patients flatter it."""

    scores: FloatArray  # horizons x Scores
    ordering: FloatArray  # Harrell's C, Uno's C and the slope, at the main horizon
    refits: int
    unsound: int  # of them; they are kept
    unusable: int  # gave no predictions


def optimism_of(
    fit: Fit,
    places: IntArray,
    scored: Scored,
    apparent: Sequence[Accuracy],
    main: int,
    refits: range,
    random: np.random.Generator,
    progress: Progress,
) -> Optimism | None:
    """Each refitted model's figures on its own sample, less those on the original patients; None if none could score.

    `places` are the patients' in the fit. Those who were not in it (-1) count once in every sample.
    There are at least `refits.start` refits, and up to `refits.stop` for as long as the mean has not settled.
    """
    follow_up = scored.observed.follow_up
    horizons, original = [each.horizon for each in apparent], np.array([each.scores for each in apparent])
    risks_after = _refitted_risks(fit, places, scored, apparent)
    excess_scores: list[FloatArray] = []
    excess_ordering: list[FloatArray] = []
    ordering = None if scored.outcome.excess else Ordering(horizons[main])
    unsound, done = 0, 0
    while done < refits.stop and not (len(excess_scores) >= refits.start and _has_settled(excess_scores)):
        step = partial(_refitting, progress, done / refits.stop)
        drawn, done = _counts(random, len(fit.cohort), 1)[0], done + 1
        try:
            refit = fit.refit(drawn, step)
        except Refusal:
            continue
        unsound += not refit.sound
        if not np.isfinite(risks := risks_after(refit.model, step)).all():
            continue
        counts = np.where(places >= 0, drawn[places], 1.0)
        sample, excess = follow_up.samples(counts[None]), np.empty(original.shape)
        for place, (each, unchanged) in enumerate(zip(accuracies(horizons, risks), apparent, strict=True)):
            step()
            # How easy a sample happens to be averages to nothing, but would be most of the noise if it were left in.
            luck = unchanged.scores_in(sample) - original[place]
            excess[place] = each.scores_in(sample) - each.scores - luck
            if ordering and place == main and len(excess_ordering) < REFITS_FOR_ORDERING:
                excess_ordering.append(np.subtract(*ordering.in_sample_and_original(each, counts, step)))
        excess_scores.append(excess)
    if not excess_scores:
        return None
    unusable = done - len(excess_scores)
    return Optimism(_mean(excess_scores, original.shape), _mean(excess_ordering, (3,)), done, unsound, unusable)


def percentiles(samples: FloatArray) -> tuple[float, float, float]:
    """The 2.5th, 50th and 97.5th, over the samples that have a value, provided that most do."""
    known = samples[np.isfinite(samples)]
    if len(known) <= len(samples) / 2:
        return np.nan, np.nan, np.nan
    lower, median, upper = np.quantile(known, [0.025, 0.5, 0.975]).tolist()
    return lower, median, upper


def _refitted_risks(
    fit: Fit, places: IntArray, scored: Scored, apparent: Sequence[Accuracy]
) -> Callable[[Model, Progress], FloatArray]:
    """A selection may choose a column that the final model dropped, and that only its own patients need have."""
    times = np.array([each.horizon.time for each in apparent])
    dropped = take(fit.cohort.patients(name for name in fit.columns if name not in scored.patients), places)

    lacking = np.logical_or.reduce([places < 0, *(column.missing for column in dropped.values())])

    def risks(model: Model, progress: Progress) -> FloatArray:
        willing = reaching(model, times.max())
        found = risks_of(willing, scored.outcome, dropped | scored.patients, times, scored.survived, progress)
        return np.where(lacking, [each.risk for each in apparent], found) if dropped else found

    return risks


def _has_settled(excess_scores: Sequence[FloatArray]) -> bool:
    errors = np.std(excess_scores, axis=0)[:, :2] / np.sqrt(len(excess_scores))
    return not (errors > SETTLED).any()


def _refitting(progress: Progress, done: float, *_of_one_step: object) -> None:
    progress(done, "Refitting to correct for optimism")


def _counts(random: np.random.Generator, size: int, samples: int) -> FloatArray:
    """Shaped samples x patients."""
    drawn = random.integers(size, size=(samples, size))
    return np.array([np.bincount(rows, minlength=size) for rows in drawn], np.float64)


def _mean(values: Sequence[FloatArray], shape: tuple[int, ...]) -> FloatArray:
    stacked = np.array(values).reshape(-1, *shape)
    known = np.isfinite(stacked)
    totals, counts = np.where(known, stacked, 0.0).sum(axis=0), known.sum(axis=0)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
