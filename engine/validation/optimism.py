"""By how much a model's figures on its own patients flatter it, from refitting it in bootstrap samples."""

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
from engine.validation.accuracy import Accuracy, accuracies
from engine.validation.ordering import Ordering
from engine.validation.resampling import SETTLED, drawn_counts
from engine.validation.scored import Scored, reaching, risks_of

# Concordance and the slope cost as much again as a refit.
REFITS_FOR_ORDERING = 100


@dataclass(frozen=True, slots=True, eq=False)
class Optimism:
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
    step = partial(_refitting, progress, 0.0)
    ordering = None if scored.outcome.excess else Ordering(apparent[main].horizon, step)
    risks_after = _refitted_risks(fit, places, scored, apparent)
    excess_scores: list[FloatArray] = []
    excess_ordering: list[FloatArray] = []
    unsound, done = 0, 0
    while done < refits.stop and not (len(excess_scores) >= refits.start and _has_settled(excess_scores)):
        step = partial(_refitting, progress, done / refits.stop)
        step()
        (drawn,), done = drawn_counts(random, len(fit.cohort), 1), done + 1
        try:
            refit = fit.refit(drawn, step)
        except Refusal:
            continue
        unsound += not refit.sound
        if not np.isfinite(risks := risks_after(refit.model, step)).all():
            continue
        counts = np.where(places >= 0, drawn.take(places), 1.0)
        sample, excess = scored.observed.follow_up.samples(counts[None]), []
        for place, each in enumerate(accuracies((unchanged.horizon for unchanged in apparent), risks)):
            step()
            # How easy a sample happens to be averages to nothing, but would be most of the noise if it were left in.
            luck = apparent[place].scores_in(sample)[0] - apparent[place].scores
            excess.append(each.scores_in(sample)[0] - each.scores - luck)
            if ordering and place == main and len(excess_ordering) < REFITS_FOR_ORDERING:
                excess_ordering.append(np.subtract(*ordering.in_sample_and_original(each, counts, step)))
        excess_scores.append(np.array(excess))
    if not excess_scores:
        return None
    of_ordering = _mean(excess_ordering) if excess_ordering else np.full(3, np.nan)
    return Optimism(_mean(excess_scores), of_ordering, done, unsound, done - len(excess_scores))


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


def _mean(values: Sequence[FloatArray]) -> FloatArray:
    """Over the refits that have a value."""
    known = np.isfinite(values)
    totals, counts = np.where(known, values, 0.0).sum(axis=0), known.sum(axis=0)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
