"""A recalibrated model as a `Fit` that repeats both its parent's fit and its own in a bootstrap sample."""

from collections.abc import Callable

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.fitting.fit import Fit, Refit
from engine.fitting.templates.mapping import with_columns
from engine.prediction.model import Model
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
