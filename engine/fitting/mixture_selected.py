"""The mixture model that a selection ends with, fitted to the whole cohort."""

from dataclasses import dataclass

import msgspec

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.fit import Fit, Refit
from engine.fitting.mixture import fit_mixture
from engine.fitting.selection import Selection, Stepwise, with_term
from engine.prediction.mixture import PARAMETERS, MixtureModel, Structure
from engine.prediction.terms import Interaction, columns_used
from engine.progress import Progress, portion
from engine.results.phrases import listed

_OVERFITTED = (
    "The terms were selected on these same patients, so their effects look larger and surer than they are. "
    "Validate the model before relying on it."
)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class SelectedFit(Fit):
    """Its `columns` include the candidates that were dropped, since a refit may choose them."""

    selection: Selection


class SelectedModelRefused(Refusal):
    """The selection ran, but the predictors that it kept cannot be fitted."""

    def __init__(self, refusal: Refusal, selection: Selection, cohort: Cohort) -> None:
        super().__init__(refusal.cause, refusal.remedy)
        self.selection, self.cohort = selection, cohort


def fit_selected(stepwise: Stepwise, selection: Selection, progress: Progress) -> SelectedFit:
    """An interaction is often chosen because of a nearly empty cell. One that cannot be estimated is left out."""
    interactions = [
        (place, term)
        for (place, term), _ in selection.chosen.most_common()
        if isinstance(term, Interaction) and selection.keeps(place, term) and term not in selection.forced[place]
    ]
    structure = tuple(
        tuple(term for term in terms if (place, term) not in interactions)
        for place, terms in enumerate(selection.structure)
    )

    def fitted(structure: Structure, step: int) -> Fit:
        share = portion(progress, step / (len(interactions) + 1), (step + 1) / (len(interactions) + 1))
        return fit_mixture(stepwise.cohort, structure, stepwise.distribution, stepwise.main, share)

    try:
        fit = fitted(structure, 0)
    except Refusal as refusal:
        raise SelectedModelRefused(refusal, selection, stepwise.cohort) from refusal
    unfit = []
    for step, (place, term) in enumerate(interactions, 1):
        larger = with_term(structure, place, term)
        try:
            fit, structure = fitted(larger, step), larger
        except Refusal:
            unfit.append(f'"{term.label}" in {PARAMETERS[place]}')
    cautions = [_OVERFITTED, *fit.cautions]
    if unfit:
        cautions.append(
            f"Most samples chose {listed(unfit)}, but some combination of values has too few patients to estimate "
            "that, so the model goes without."
        )
    model = fit.model
    assert isinstance(model, MixtureModel)

    def refit(weights: FloatArray, progress: Progress) -> Refit:
        """One pass stands in for the whole selection."""
        ended = stepwise.one_pass(weights, progress)
        parameters = ended.problem.parameters(ended.maximum.estimate)
        return Refit(msgspec.structs.replace(model, covariance=None, **parameters), ended.sound)

    return SelectedFit(
        model=model,
        cohort=fit.cohort,
        columns=columns_used(selection.terms),
        estimates=fit.estimates,
        refit=refit,
        terms=fit.terms,
        cautions=cautions,
        notes=fit.notes,
        unpublishable=fit.unpublishable,
        selection=selection,
    )
