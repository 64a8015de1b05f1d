"""What the parametric families share in estimating a baseline again with the effects fixed."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.fitting.checks import EVENTS_PER_PARAMETER, events_named
from engine.fitting.coverage import coverage, require_start
from engine.prediction.terms import Categorical, Term, columns_used
from engine.results.phrases import years

# A smooth curve may run past the last patient's follow-up for this share of its span.
_LONGEST_OVERRUN = 0.05


def known_to(cohort: Cohort, terms: Sequence[Term]) -> Cohort:
    """The patients whom a model with these terms can score."""
    cohort = cohort.complete(columns_used(terms))
    for term in terms:
        if isinstance(term, Categorical):
            unknown = cohort.column(term.column).as_labels().with_levels(term.levels).missing
            cohort = cohort.leave_out(unknown, f'a level of "{term.column}" that the model does not know')
    return cohort


def recalibrated_span(cohort: Cohort, span: tuple[float, float]) -> tuple[tuple[float, float], list[str]]:
    """How much of a model's span a new baseline can serve, with the cautions that are due."""
    start, end = span
    covered = coverage(cohort)
    require_start(covered, start)
    last = covered.span[1]
    if end - last > _LONGEST_OVERRUN * (end - start):
        caution = (
            f"Nobody is followed just after {years(last)}, so the baseline cannot be estimated there: "
            f"the recalibrated model stops at {years(last)} instead of {years(end)}."
        )
        return (start, last), [caution]
    if last >= end or years(last) == years(end):
        return span, []
    return span, [f"Follow-up ends at {years(last)}: from there to {years(end)} the curve is extrapolated."]


def thin_baseline(cohort: Cohort, cause: str, coefficients: int) -> list[str]:
    """A caution, if one is due."""
    if (events := int(cohort.events(cause).sum())) >= EVENTS_PER_PARAMETER * coefficients:
        return []
    return [
        f"The new baseline has {coefficients} coefficients and rests on only {events:,} "
        f"{events_named(cohort, cause)}, so it may follow chance. A longer window would steady it."
    ]


def with_held_uncertainty(information: FloatArray, free: BoolArray, earlier: FloatArray) -> FloatArray:
    """The covariance of all coefficients when the `free` ones were estimated with the others held.

    `earlier` is the covariance from the fit that gave the held ones. An error in those moves the free estimates
    too, and the information says how far.
    """
    held = ~free
    own = np.linalg.inv(information[np.ix_(free, free)])
    response = np.eye(len(free))[:, held]
    response[free] = -own @ information[np.ix_(free, held)]
    covariance: FloatArray = response @ earlier[np.ix_(held, held)] @ response.T
    covariance[np.ix_(free, free)] += own
    return covariance


def uncertainty_note(included: bool) -> str:
    errors = "The standard errors of the new baseline's coefficients treat the fixed effects as known."
    if included:
        return f"{errors} Intervals for predictions do include the uncertainty of those effects."
    return f"{errors} The original model gives no variances for those effects, so predictions have no intervals."
