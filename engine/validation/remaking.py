"""Models that take more than one fit to make, as a `Fit` that repeats every step in a bootstrap sample."""

from collections.abc import Callable
from functools import cache

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.fitting.baselines import known_to
from engine.fitting.choosing import EACH_CAUSE
from engine.fitting.cox import fit_cox
from engine.fitting.fit import Fit, Refit
from engine.fitting.templates.mapping import with_columns
from engine.prediction.calculator import Calculator
from engine.prediction.cox import CoxModel
from engine.prediction.model import Model
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.progress import Progress
from engine.validation.overlap import places_in_fit

Renew = Callable[[Model, Cohort, Progress], Model]


def recalibration_as_fit(
    model: Model, original: Model, parent: Fit | None, whole: Cohort, window: Cohort, renew: Renew
) -> Fit:
    """`window` is cut from `whole`. Its patients are resampled together with any who gave the original its effects."""
    in_parent = np.full(len(whole), -1) if parent is None else places_in_fit(parent, whole)
    used = (in_parent >= 0) | np.isin(whole.lines, window.lines)
    cohort, in_parent = whole.leave_out(~used, "not used to make the model"), in_parent[used]
    shared, in_window = in_parent >= 0, np.searchsorted(cohort.lines, window.lines)
    refitted_parent = parent if shared.any() else None

    def refit(counts: FloatArray, progress: Progress) -> Refit:
        first = Refit(original, True)
        if refitted_parent is not None:
            weights = np.ones(len(refitted_parent.cohort))
            weights[in_parent[shared]] = counts[shared]
            first = refitted_parent.refit(weights, progress)
        drawn = window.take(np.repeat(np.arange(len(window)), counts[in_window].astype(np.intp)))
        return Refit(renew(first.model, drawn, progress), first.sound)

    columns = () if refitted_parent is None else refitted_parent.columns
    return Fit(model, with_columns(cohort, window.source.columns), columns, (), refit)


def variants_as_fit(calculator: Calculator, cohort: Cohort) -> Fit:
    """A template's Cox models of each cause. The weights and cuts of a derived score stay as they are."""
    model, names = calculator.model, tuple(item.name for item in calculator.inputs)
    assert isinstance(model, OptionalBlocksModel)
    scored = with_columns(cohort, model.with_scores({name: cohort.source.columns[name] for name in names}))

    @cache
    def fit_of(place: int) -> Fit:
        own = model.variants[place].model
        assert isinstance(own, CoxModel)
        return fit_cox(known_to(from_landmark(scored, own.span[0]), own.terms), own.terms, EACH_CAUSE)

    def refit(counts: FloatArray, progress: Progress) -> Refit:
        variants, sound = [], True
        for place, variant in enumerate(model.variants):
            fit = fit_of(place)
            again = fit.refit(counts[np.searchsorted(cohort.lines, fit.cohort.lines)], progress)
            variants.append(msgspec.structs.replace(variant, model=again.model))
            sound &= again.sound
        return Refit(msgspec.structs.replace(model, variants=tuple(variants)), sound)

    return Fit(model, cohort, names, (), refit)
