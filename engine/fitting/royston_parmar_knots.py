"""Where a Royston-Parmar model's knots go, and which effects get splines of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import FloatArray
from engine.errors import Refusal
from engine.prediction.royston_parmar import Layout, TimeVarying
from engine.prediction.terms import Term, design_names
from engine.results.phrases import counted, listed, suggestion, years

MOST_DF = 10
_CLOSEST_KNOTS = 1e-6


@dataclass(frozen=True, slots=True)
class Flexibility:
    df: int
    knots: Sequence[float] = ()  # in years from the start, the outer two included; they replace `df`
    time_varying: Mapping[str, int] = field(default_factory=dict)  # predictor or "column=level" -> its df


def choose_layout(
    terms: Sequence[Term], event_times: FloatArray, flexibility: Flexibility, events: str, landmark: float = 0.0
) -> Layout:
    """`event_times` count from the landmark, and `events` says in words what they are the times of."""
    log_times = np.sort(np.log(event_times))
    if flexibility.knots:
        knots = _given_knots(flexibility.knots, log_times, events, landmark)
    else:
        knots = _quantile_knots(log_times, flexibility.df, "the baseline", events, landmark)
    named = {name: (name,) for name in design_names(terms)} | {term.label: term.names for term in terms}
    varying: dict[str, TimeVarying] = {}
    for key, df in flexibility.time_varying.items():
        if key not in named:
            remedy = suggestion(key, named) if named else "Add it to the predictors."
            raise Refusal(f'"{key}" cannot vary with time: it is not in the model, or is a reference level.', remedy)
        own = _quantile_knots(log_times, df, f'the effect of "{key}"', events, landmark)
        varying |= {name: TimeVarying(name, own) for name in named[key]}
    return Layout(design_names(terms), knots, tuple(varying.values()))


def _quantile_knots(log_times: FloatArray, df: int, purpose: str, events: str, landmark: float) -> tuple[float, ...]:
    distinct = 1 + int((np.diff(log_times) > _CLOSEST_KNOTS).sum())

    def knots(df: int) -> FloatArray:
        return np.interp(np.linspace(0, len(log_times) - 1, df + 1), np.arange(len(log_times)), log_times)

    def possible(df: int) -> bool:
        return df < distinct and bool((np.diff(knots(df)) > _CLOSEST_KNOTS).all())

    if possible(df):
        return tuple(knots(df).tolist())
    fewer = next((count for count in range(df - 1, 0, -1) if possible(count)), None)
    tied = landmark + np.exp(knots(df)[1:][np.diff(knots(df)) <= _CLOSEST_KNOTS])
    places = listed(dict.fromkeys(map(years, tied.tolist())))
    fault = f"has knots that coincide, at {places}" if tied.size else "has more coefficients than that"
    raise Refusal(
        f"The {events} fall at {counted(distinct, 'different time')}, so a spline of {purpose} with "
        f"{counted(df, 'degree')} of freedom {fault}.",
        f"Use fewer degrees of freedom: {fewer} will do." if fewer else "Use a Cox model, which needs no spline.",
    )


def _given_knots(given: Sequence[float], log_times: FloatArray, events: str, landmark: float) -> tuple[float, ...]:
    if not 2 <= len(given) <= MOST_DF + 1 or not np.isfinite(given).all() or min(given) <= landmark:
        raise Refusal(f"Give from 2 to {MOST_DF + 1} knots, the two outer ones included, all after {years(landmark)}.")
    knots = np.log(np.array(given) - landmark)
    if (np.diff(knots) <= _CLOSEST_KNOTS).any():
        raise Refusal("The knots must be different times, in rising order.")
    if outside := [years(k) for k in given[1:-1] if not log_times[0] < np.log(k - landmark) < log_times[-1]]:
        first, last = (landmark + np.exp(log_times[[0, -1]])).tolist()
        raise Refusal(
            f"The knot at {listed(outside)} lies outside the {events}, which run from {years(first)} to {years(last)}.",
            "Move the inner knots between those times. Knots are in years.",
        )
    return tuple(knots.tolist())
