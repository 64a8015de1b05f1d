"""Whose patients a model of any kind was made from, and how to make it again from a sample of them."""

from engine.analyses.recalibrate import RecalibrateRequest
from engine.analyses.request import Context, NamedModel
from engine.cohort.cohort import Cohort
from engine.fitting.mixture_selected import SelectedFit
from engine.progress import Progress
from engine.validation.overlap import Overlap, may_be_its_own, places_in_fit


def overlap_of(named: NamedModel, cohort: Cohort, context: Context, progress: Progress) -> Overlap:
    request, fit = named.request, named.fit
    if isinstance(request, RecalibrateRequest):
        parent = overlap_of(context.model(request.model, progress), cohort, context, progress)
        fit = request.as_fit(named.calculator.model, parent.fit, context, progress)
        overlap = Overlap(fit, places_in_fit(fit, cohort), selected=parent.selected)
        # It keeps its parent's effects, so the parent's patients are its own, even those that cannot be resampled.
        return Overlap(suspected=True) if parent.suspected or parent.shared > overlap.shared else overlap
    if fit is None:
        return Overlap(suspected=may_be_its_own(named.calculator.origin, cohort))
    return Overlap(fit, places_in_fit(fit, cohort), selected=isinstance(fit, SelectedFit))
