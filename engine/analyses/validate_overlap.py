"""Whose patients a model of any kind was made from, and how to make it again from a sample of them."""

from engine.analyses.recalibrate import RecalibrateRequest
from engine.analyses.request import Context, NamedModel
from engine.analyses.template import TemplateRequest
from engine.cohort.cohort import Cohort
from engine.fitting.fit import Fit
from engine.fitting.mixture_selected import SelectedFit
from engine.fitting.templates import eligibility, mapping, recipe
from engine.prediction.calculator import Calculator
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.progress import Progress
from engine.validation.assessment import Overlap
from engine.validation.eligibility import eligible
from engine.validation.overlap import may_be_its_own, places_in_fit
from engine.validation.remaking import variants_as_fit

_ONE_PASS = "In each refit, one stepwise pass stood in for the whole selection."
_FIXED_SCORE = "The refits kept the weights and classes of the derived score."


def overlap_of(named: NamedModel, cohort: Cohort, context: Context, progress: Progress) -> Overlap:
    request, fit = named.request, named.fit
    if isinstance(request, RecalibrateRequest):
        parent = overlap_of(context.model(request.model, progress), cohort, context, progress)
        fit = request.as_fit(named.calculator.model, parent.fit, context, progress)
        overlap = Overlap(fit, places_in_fit(fit, cohort), shortcut=parent.shortcut)
        # It keeps its parent's effects, so the parent's patients are its own, even those that cannot be resampled.
        return Overlap(suspected=True) if parent.suspected or parent.shared > overlap.shared else overlap
    shortcut = _ONE_PASS if isinstance(fit, SelectedFit) else ""
    if isinstance(request, TemplateRequest):
        fit = _template_fit(request, named.calculator, context, progress)
        shortcut = _FIXED_SCORE if isinstance(fit.model, OptionalBlocksModel) and fit.model.scores else ""
    if fit is None:
        return Overlap(suspected=may_be_its_own(named.calculator.origin, cohort))
    return Overlap(fit, places_in_fit(fit, cohort), shortcut=shortcut)


def _template_fit(request: TemplateRequest, calculator: Calculator, context: Context, progress: Progress) -> Fit:
    template = recipe.find_template(request.template, context.path(request.template))
    cohort = eligibility.with_two_causes(request.patients(context, progress))
    mapped = mapping.map_variables(template, cohort, request.columns, request.levels)
    cohort, _ = eligibility.eligible(template, cohort, mapped, request.years, request.keep_unknown)
    inputs = eligible(calculator, cohort, {}, calculator.model.span[0])
    return variants_as_fit(calculator, inputs.under_input_names(cohort))
