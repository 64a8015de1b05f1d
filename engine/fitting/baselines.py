"""What the parametric families share in estimating a baseline: where the data reach, and holding effects fixed."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.prediction.terms import Categorical, Term, columns_used
from engine.results.phrases import years

# A smooth curve may bridge a stretch with nobody at risk, or run past the last patient, for this share of its span.
LONGEST_BRIDGE = 0.05


def known_to(cohort: Cohort, terms: Sequence[Term]) -> Cohort:
    """The patients whom a model with these terms can score."""
    cohort = cohort.complete(columns_used(terms))
    for term in terms:
        if isinstance(term, Categorical):
            unknown = cohort.column(term.column).as_labels().with_levels(term.levels).missing
            cohort = cohort.leave_out(unknown, f'a level of "{term.column}" that the model does not know')
    return cohort


def followed_span(cohort: Cohort, start: float, end: float) -> tuple[float, float]:
    """The first stretch between `start` and `end` that the patients' follow-up covers, short gaps aside."""
    if cohort.entry is None or cohort.entry.max() <= start:
        return start, min(end, float(cohort.time.max()))
    order = np.argsort(cohort.entry)
    entries, reached = cohort.entry[order], np.maximum.accumulate(cohort.time[order])
    bridge = LONGEST_BRIDGE * (end - start)
    last = reached[np.append(entries[1:] - reached[:-1] > bridge, True).argmax()]
    return float(entries[0]) if entries[0] - start > bridge else start, min(end, float(last))


def recalibrated_span(cohort: Cohort, span: tuple[float, float]) -> tuple[tuple[float, float], list[str]]:
    """How much of a model's span a new baseline can serve, with the cautions that are due."""
    start, end = span
    first, last = followed_span(cohort, start, end)
    if first > start:
        raise Refusal(
            f"Nobody is followed between {years(start)} and {years(first)} from the start, "
            "so the baseline cannot be estimated there.",
            "Use a longer window, or one that includes recent patients.",
        )
    if end - last > LONGEST_BRIDGE * (end - start):
        caution = (
            f"For a stretch after {years(last)} nobody is followed, so the baseline cannot be estimated there: "
            f"the recalibrated model stops at {years(last)} instead of {years(end)}."
        )
        return (start, last), [caution]
    if years(last) == years(end):
        return span, []
    return span, [f"Follow-up ends at {years(last)}: from there to {years(end)} the curve is extrapolated."]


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
