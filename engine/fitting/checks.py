"""Why a model cannot be fitted, or should be doubted, in terms of the user's columns and levels."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from engine.arrays import IntArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.numerics.newton import Maximum
from engine.prediction.terms import Categorical, Interaction, Term
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import counted, listed, quoted

EVENTS_PER_PARAMETER = 10
MOST_LEVELS_NAMED = 5


def events_named(cohort: Cohort, cause: str) -> str:
    """ "deaths", or 'deaths from "cancer"'."""
    plural = f"{cohort.wording.event_noun}s"
    if cause == ALL_CAUSES or len(cohort.causes) == 1:
        return plural
    return f'{plural} {"from" if cohort.wording.is_death else "of"} "{cause}"'


def require_events(cohort: Cohort, cause: str, terms: Sequence[Term] = ()) -> None:
    """Refuse a cause that nobody had, and a level (or pair of interacting levels) in which nobody had it."""
    events, noun = cohort.events(cause), events_named(cohort, cause)
    if not events.any():
        raise Refusal(
            f"There are no {noun} among the {counted(len(cohort), 'patient')}.",
            "Choose another outcome, include more patients or follow-up, or check what each status value means.",
        )
    with_event = cohort.take(events) if terms else cohort
    for term in terms:
        parts = term.of if isinstance(term, Interaction) else (term,)
        factors = [part for part in parts if isinstance(part, Categorical)]
        if len(factors) < len(parts) or (had := _cell_counts(with_event, factors)).all():
            continue
        patients = _cell_counts(cohort, factors)
        if (empty := np.flatnonzero((had == 0) & (patients > 0))).size:
            cells = list(product(*([f'"{part.column}" = "{level}"' for level in part.levels] for part in factors)))
            named = [f"the {counted(patients[k], 'patient')} with {' and '.join(cells[k])}" for k in empty]
            more = ["those at other levels"] if len(named) > MOST_LEVELS_NAMED else []
            raise Refusal(
                f"There are no {noun} among {listed(named[:MOST_LEVELS_NAMED] + more, 'or')}, "
                "so the effect of that level cannot be estimated.",
                f'Merge the level with another, leave those patients out, or take "{term.label}" out of the model.',
            )


def _cell_counts(cohort: Cohort, factors: Sequence[Categorical]) -> IntArray:
    """How many patients have each combination of levels."""
    cell, cells = np.zeros(len(cohort), np.int64), 1
    for factor in factors:
        codes = cohort.column(factor.column).as_labels().with_levels(factor.levels).codes
        cell, cells = cell * len(factor.levels) + codes, cells * len(factor.levels)
    return np.bincount(cell, minlength=cells)


def require_convergence(maximum: Maximum, names: Sequence[str], cohort: Cohort, cause: str) -> None:
    """Refuse a fit that ran away or stalled. `names` has one for each parameter."""
    if runaway := [name for name, diverging in zip(names, maximum.diverging, strict=True) if diverging]:
        raise Refusal(
            f"The effect of {quoted(runaway)} cannot be estimated: it separates the patients, so that the "
            f"{events_named(cohort, cause)} all fall on one side of it and its estimate grows without limit.",
            "Merge sparse levels, or take it out of the model.",
        )
    if not maximum.converged:
        with np.errstate(invalid="ignore"):
            loosest = names[int(np.nan_to_num(np.diag(maximum.covariance), nan=np.inf).argmax())]
        raise Refusal(
            f'The model of {events_named(cohort, cause)} cannot be fitted: the data say too little about "{loosest}".',
            "Take it out, use a simpler model, or include more patients.",
        )


def few_events(cohort: Cohort, cause: str, parameters: int) -> list[str]:
    """A caution, if one is due."""
    events = int(cohort.events(cause).sum())
    if events >= EVENTS_PER_PARAMETER * parameters:
        return []
    return [
        f"There are only {events:,} {events_named(cohort, cause)} for {counted(parameters, 'coefficient')} "
        f"({events / parameters:.1f} each, where {EVENTS_PER_PARAMETER} is a usual minimum). "
        "The effects are probably exaggerated: use fewer predictors, and validate the model."
    ]
