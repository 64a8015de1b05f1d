"""Fitting and recalibrating proportional hazards, for Cox and Fine-Gray models alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import msgspec
import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.columns import Labels
from engine.fitting.checks import few_events, require_convergence, require_events
from engine.fitting.design import Design, row_major_design, standardised_design
from engine.fitting.fit import Estimates, Fit, Refit
from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood, Point
from engine.numerics.regression import Regression, regress, regress_again
from engine.prediction.hazards import Baseline, Hazard, HazardsModel
from engine.prediction.terms import Categorical, Interaction, Term, design_slices
from engine.progress import Progress, portion

FollowUpOf = Callable[[str], FollowUp]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class HazardsFit(Fit):
    """A fit that keeps its workings, for the checks and the univariable models that follow it."""

    model: HazardsModel
    design: Design  # its rows, and the regressions', are in order of time
    regressions: tuple[Regression, ...]

    def alone(self, term: Term, progress: Progress) -> list[Estimates]:
        """Each cause's model with this term only."""
        columns = design_slices(self.terms)[self.terms.index(term)]
        matrix, scale = np.ascontiguousarray(self.design.matrix[:, columns]), self.design.scale[columns]
        interacts = any(isinstance(other, Interaction) for other in self.terms)
        estimates = []
        for cause, full in zip(self.model.outcomes, self.regressions, strict=True):
            began = time.perf_counter()
            single = regress(full.point.times, matrix, progress, None if interacts else full.estimate[columns])
            if not single.sound:  # correlated predictors can make the full model's coefficient a poor start
                single = regress(full.point.times, matrix, progress)
            estimates.append(_estimates(single, term.names, scale, self.cohort, cause, began))
        return estimates


@dataclass(frozen=True, slots=True, eq=False)
class Solved:
    """Each cause's regression, before a family wraps them in its model."""

    cohort: Cohort
    order: IntArray  # of the patients in the design
    design: Design
    regressions: tuple[Regression, ...]
    estimates: tuple[Estimates, ...]
    hazards: tuple[Hazard, ...]

    def as_fit(
        self, model: HazardsModel, columns: tuple[str, ...], cautions: Sequence[str], unpublishable: str = ""
    ) -> HazardsFit:
        def refit(weights: FloatArray, progress: Progress) -> Refit:
            hazards, sound = [], True
            for hazard, regression in zip(model.hazards, self.regressions, strict=True):
                estimate, point, converged = regress_again(regression, weights[self.order], progress)
                baselines = _baselines(point, len(hazard.baselines), None)
                coefficients = estimate / self.design.scale
                hazards.append(msgspec.structs.replace(hazard, coefficients=coefficients, baselines=baselines))
                sound &= converged
            return Refit(msgspec.structs.replace(model, hazards=tuple(hazards)), sound)

        if model.span[0] >= model.span[1]:
            unpublishable = "The model covers no stretch of follow-up, so it cannot become a calculator."
        sparse = [text for cause in model.outcomes for text in few_events(self.cohort, cause, len(self.design.scale))]
        return HazardsFit(
            model=model,
            cohort=self.cohort,
            columns=columns,
            estimates=self.estimates,
            refit=refit,
            terms=self.design.terms,
            cautions=(*cautions, *sparse),
            notes=_day_zero_notes(self.cohort),
            unpublishable=unpublishable,
            design=self.design,
            regressions=self.regressions,
        )


def solve(
    cohort: Cohort,
    terms: Sequence[Term],
    causes: Sequence[str],
    follow_up_of: FollowUpOf,
    progress: Progress,
    stratum: IntArray | None = None,
) -> Solved:
    for cause in causes:
        require_events(cohort, cause)
    # In order of time, the sums over risk sets run along memory instead of jumping about in it.
    progress(0, "Sorting the patients")
    began = time.perf_counter()
    order = np.argsort(cohort.time if stratum is None else cohort.time + stratum * (cohort.time.max() + 1))
    sorting = time.perf_counter() - began
    progress(0, "Sorting the patients")
    design = standardised_design(
        terms, cohort.take(order), None if stratum is None else stratum[order], portion(progress, 0, 0.1)
    )
    for cause in causes:
        progress(0.1, "Checking the predictors")
        require_events(cohort, cause, terms)
    strata = 1 if stratum is None else int(stratum.max()) + 1
    regressions, estimates, hazards = [], [], []
    for place, cause in enumerate(causes):
        began = time.perf_counter() - (sorting + design.seconds) / len(causes)
        step = portion(portion(progress, 0.1, 1), place / len(causes), (place + 1) / len(causes))
        regression = regress(EventTimes(follow_up_of(cause).take(order)), design.matrix, step)
        part = _estimates(regression, design.names, design.scale, cohort, cause, began)
        baselines = _baselines(regression.point, strata, design.scale)
        regressions.append(regression)
        estimates.append(part)
        hazards.append(Hazard(coefficients=part.values, covariance=part.covariance, baselines=baselines))
    return Solved(cohort, order, design, tuple(regressions), tuple(estimates), tuple(hazards))


def stratum_of(cohort: Cohort, strata: Categorical) -> Labels:
    return cohort.column(strata.column).as_labels().with_levels(strata.levels)


def with_new_baselines(
    model: HazardsModel,
    cohort: Cohort,
    columns: tuple[str, ...],
    follow_up_of: FollowUpOf,
    cautions: Sequence[str],
    progress: Progress,
    unpublishable: str = "",
) -> Fit:
    """The model's effects held fixed, and its baselines estimated from this cohort."""
    matrix, unit = row_major_design(model.terms, cohort, progress), np.ones(len(model.centre))
    matrix -= model.centre

    def estimated(cause: str, hazard: Hazard, weights: FloatArray) -> tuple[Hazard, Estimates]:
        began, rows = time.perf_counter(), np.flatnonzero(weights)
        times = EventTimes(follow_up_of(cause).take(rows), weights[rows])
        point = Point(PartialLikelihood(times, matrix[rows]), hazard.coefficients)
        baselines = _baselines(point, len(hazard.baselines), unit)
        events, seconds = round(times.events.sum()), time.perf_counter() - began
        part = Estimates(cause, len(cohort), events, (), np.empty(0), np.empty((0, 0)), point.loglik, seconds)
        return msgspec.structs.replace(hazard, baselines=baselines), part

    def recalibrated(weights: FloatArray, progress: Progress) -> tuple[HazardsModel, tuple[Estimates, ...]]:
        progress(0.5, "Estimating the baseline again")
        parts = [estimated(*pair, weights) for pair in zip(model.outcomes, model.hazards, strict=True)]
        hazards = tuple(hazard for hazard, _ in parts)
        return msgspec.structs.replace(model, hazards=hazards).pooled(), tuple(part for _, part in parts)

    for cause in model.outcomes:
        require_events(cohort, cause)
    updated, estimates = recalibrated(np.ones(len(cohort)), progress)
    return Fit(
        updated,
        cohort,
        columns,
        estimates,
        lambda weights, progress: Refit(recalibrated(weights, progress)[0], True),
        terms=model.terms,
        cautions=cautions,
        notes=("The recalibrated model's intervals include the uncertainty of the effects that were held fixed.",),
        unpublishable=unpublishable,
    )


def _estimates(
    regression: Regression, names: tuple[str, ...], scale: FloatArray, cohort: Cohort, cause: str, began: float
) -> Estimates:
    require_convergence(regression.maximum, names, cohort, cause)
    events = round(regression.point.times.events.sum())
    values, covariance = regression.estimate / scale, regression.covariance / np.outer(scale, scale)
    seconds = time.perf_counter() - began
    return Estimates(cause, len(cohort), events, names, values, covariance, regression.maximum.loglik, seconds)


def _baselines(point: Point, strata: int, scale: FloatArray | None) -> tuple[Baseline, ...]:
    """`scale` turns the likelihood's columns into the predictors' units; without it, the drift is left at zero."""
    sets, width = point.times.sets, point.matrix.shape[1]
    variance = point.over_turns(0, 2)
    drift = None if scale is None else point.risk_set_means(2) * scale

    def cumulative(jumps: FloatArray) -> FloatArray:
        return np.concatenate([np.zeros((1, *jumps.shape[1:])), jumps.cumsum(axis=0)])

    # A resample may lack the last strata.
    bounds = np.pad(sets.bounds[:-1], (0, strata + 2 - len(sets.bounds)), mode="edge")
    baselines = []
    for first, end in pairwise(bounds.tolist()):
        hazard = cumulative(point.hazard[first:end])
        baselines.append(
            Baseline(
                times=sets.times[first:end],
                hazard=hazard,
                variance=cumulative(variance[first:end]),
                drift_at=hazard[:1] if drift is None else hazard,
                drift=np.zeros((1, width)) if drift is None else cumulative(drift[first:end]),
            )
        )
    return tuple(baselines)


def _day_zero_notes(cohort: Cohort) -> list[str]:
    count = int(((cohort.time == 0) & cohort.events()).sum())
    if not count:
        return []
    return [
        f"{cohort.wording.event_noun.capitalize()}s on day zero ({count:,}) are kept: "
        "everyone who starts then counts as at risk on that day."
    ]
