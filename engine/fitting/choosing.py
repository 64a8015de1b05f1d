"""From an analyst's choices to the terms and the causes of a model, for every family."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Column, Dates, Labels, Numbers, number_text
from engine.errors import Refusal
from engine.prediction.model import Meaning
from engine.prediction.terms import Categorical, Interaction, Numeric, Spline, Term
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import listed, quoted

EACH_CAUSE = "each"
MOST_LEVELS = 200
# Harrell's outer quantiles for each number of knots; the others are evenly spaced between them.
OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}

Knots = int | tuple[float, ...]  # how many, or where


def chosen_causes(cohort: Cohort, cause: str) -> tuple[tuple[str, ...], Meaning]:
    """The outcomes whose hazards are modelled, and what a risk built from those hazards means."""
    if cause == EACH_CAUSE:
        return cohort.causes, Meaning.COMPLETE
    cohort.events(cause)  # refuses a cause that the cohort lacks
    return (cause,), Meaning.COMPLETE if cause == ALL_CAUSES or len(cohort.causes) == 1 else Meaning.NET


def choose_terms(
    cohort: Cohort,
    predictors: Sequence[str],
    splines: Mapping[str, Knots] | None = None,
    interactions: Sequence[tuple[str, str]] = (),
    categorical: Sequence[str] = (),
) -> tuple[Term, ...]:
    """A term for each predictor, then one for each interaction. The cohort must be complete in the predictors."""
    refuse_outcome_columns(cohort, predictors)
    main = {
        name: _term(name, column, (splines or {}).get(name), name in categorical)
        for name, column in cohort.patients(predictors).items()
    }
    for first, second in interactions:
        if first == second:
            raise Refusal(f'"{first}" cannot interact with itself.', "For a curved effect, give it a spline.")
    pairs = {frozenset(pair): pair for pair in interactions}.values()
    return (*main.values(), *(Interaction((main[first], main[second])) for first, second in pairs))


def refuse_outcome_columns(cohort: Cohort, names: Sequence[str]) -> None:
    outcome = {cohort.source.roles.get(role) for role in ("status", "time", "end_date")}
    if wrong := [name for name in names if cohort.source.heading(name) in outcome]:
        raise Refusal(
            f"{quoted(wrong)} describes the outcome itself, so it cannot be used to predict it.",
            "Take it out of the model.",
        )


def _term(name: str, column: Column, knots: Knots | None, as_levels: bool) -> Numeric | Categorical | Spline:
    if isinstance(column, Dates):
        raise Refusal(f'"{name}" holds dates, which cannot be a predictor.', "Use a year or an age derived from it.")
    if isinstance(column, Labels) or as_levels:
        if knots is not None:
            raise Refusal(f'"{name}" holds categories, and a spline needs numbers.', "Take its spline away.")
        levels = column.as_labels().without_empty_levels().levels
        if len(levels) > MOST_LEVELS:
            raise Refusal(
                f'"{name}" has {len(levels):,} different values, too many to estimate an effect for each.',
                "Group its values, or take it out of the model.",
            )
        return Categorical(name, levels)
    return Numeric(name) if knots is None else Spline(name, _knots(name, column, knots))


def _knots(name: str, column: Numbers, knots: Knots) -> tuple[float, ...]:
    if (knots if isinstance(knots, int) else len(knots)) not in OUTER_QUANTILE:
        raise Refusal(f'The spline of "{name}" needs from 3 to 7 knots.')
    if not isinstance(knots, int):
        if not np.isfinite(knots).all() or (np.diff(knots) <= 0).any():
            raise Refusal(f'The knots of "{name}" must be different numbers, in rising order.')
        return tuple(map(float, knots))
    placed = _quantile_knots(column.values, knots)
    if (np.diff(placed) > 0).all():
        return tuple(placed.tolist())
    fewer = [count for count in range(3, knots) if (np.diff(_quantile_knots(column.values, count)) > 0).all()]
    raise Refusal(
        f'So many patients share a value of "{name}" that its {knots} knots coincide '
        f"({listed(map(number_text, placed))}).",
        f"Use {fewer[-1]} knots, or place them yourself."
        if fewer
        else "Place the knots yourself, or use it without a spline.",
    )


def _quantile_knots(values: FloatArray, count: int) -> FloatArray:
    outer = OUTER_QUANTILE[count]
    return np.asarray(np.quantile(values, np.linspace(outer, 1 - outer, count)))
