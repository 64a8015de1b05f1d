"""Updating a model year by year in five ways, each judged on patients who came later."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import nan

import numpy as np

from engine.arrays import BoolArray, FloatArray, calendar_years
from engine.cohort.cohort import Cohort
from engine.cohort.selection import followed_to, start_dates
from engine.columns import take
from engine.curves.curve import Estimates
from engine.errors import Refusal, Unanswered
from engine.prediction.model import Model
from engine.progress import Progress, portion
from engine.validation.recalibration import risks_within_reach
from engine.validation.remaking import Renew
from engine.validation.scored import Scored
from engine.validation.windows import Period, started_in, within

RECENT_YEARS = 10
WAYS = {
    "original": "Original",
    "refitted": "Refitted on all",
    "recent": f"Refitted on {RECENT_YEARS} years",
    "recent_recalibrated": "That refit recalibrated",
    "recalibrated": "Original recalibrated",
}
_FEWEST_FOLLOWED = 10


@dataclass(frozen=True, slots=True)
class Recipes:
    refit: Callable[[Cohort, Progress], Model] | None  # None where the model was not fitted in this study
    recalibrate: Renew
    window_years: int
    horizon: float | None


@dataclass(frozen=True, slots=True, eq=False)
class Judged:
    """One year's updates on the patients who started in some later year, as one minus the risk."""

    year: int
    patients_year: int
    patients: int
    time: float
    observed: Estimates
    predicted: Mapping[str, float]


@dataclass(frozen=True, slots=True, eq=False)
class Updating:
    on_last: list[Judged]  # every update on the year after the last
    on_next: list[Judged]  # each on the year after its own
    failures: int


def usual_years(patients: Scored, fitted_until: int | None, longest: float) -> tuple[int, int]:
    """Up to the last year whose successors have been followed long enough to judge by."""
    cohort = patients.cohort
    started = calendar_years(start_dates(cohort))
    followed = np.unique(started[cohort.time >= min(longest, patients.survived + 5)], return_counts=True)
    last = int(followed[0][followed[1] >= _FEWEST_FOLLOWED].max(initial=started.min())) - 1
    first = fitted_until if fitted_until is not None and fitted_until < last else last - RECENT_YEARS
    first = first if first == fitted_until else max(first, int(started.min()) + 4)
    if first >= last:
        raise Refusal(
            "There are too few years of patients, followed for long enough, to show updating year by year.",
            "Give the first and last year to update in, or leave it out.",
        )
    return first, last


def update_yearly(
    original: Model,
    pool: Cohort,
    patients: Scored,
    years: tuple[int, int],
    times: FloatArray,
    recipes: Recipes,
    progress: Progress,
) -> Updating:
    """`pool` is what the updates learn from, as far as each year's end. `patients` have all their follow-up."""
    first, last = years
    started_in(patients.cohort, Period.of(last + 1, last + 1))  # refuses a year with nobody to judge by
    times = np.union1d(times, np.arange(np.floor(patients.survived) + 1, times.max()))
    on_last, on_next, failures = [], [], 0
    for year in range(first, last + 1):
        step = portion(progress, (year - first) / (last - first + 1), (year - first + 1) / (last - first + 1))
        models = dict(_updates(original, pool, year, recipes, step))
        failures += sum(model is None for model in models.values())
        on_last.append(_predictions(models, patients, last + 1, times, recipes.horizon))
        on_next.append(_predictions(models, patients, year + 1, times, recipes.horizon))
    common = np.logical_and.reduce([_comparable(each) for each in on_last])
    return Updating(
        [_judged(year, last + 1, each, times, common) for year, each in enumerate(on_last, first)],
        [_judged(year, year + 1, each, times, _comparable(each)) for year, each in enumerate(on_next, first)],
        failures,
    )


def until_end_of(pool: Cohort, year: int) -> Cohort:
    return followed_to(pool, dt.date(year, 12, 31))


def _updates(
    original: Model, pool: Cohort, year: int, recipes: Recipes, progress: Progress
) -> Iterator[tuple[str, Model | None]]:
    def step(done: float, doing: str) -> None:
        progress(0, f"Updating with the follow-up to {year}")

    def recalibrated(model: Model | None) -> Model | None:
        window = Period.of(year - recipes.window_years + 1, year)
        return None if model is None else _attempt(lambda: recipes.recalibrate(model, within(pool, window), step))

    yield "original", original
    if (refit := recipes.refit) is not None:
        yield "refitted", _attempt(lambda: refit(until_end_of(pool, year), step))
        latest = Period.of(year - RECENT_YEARS + 1, year)
        recent = _attempt(lambda: refit(until_end_of(started_in(pool, latest), year), step))
        yield "recent", recent
        yield "recent_recalibrated", recalibrated(recent)
    yield "recalibrated", recalibrated(original)


def _attempt(make: Callable[[], Model]) -> Model | None:
    """One thin year should not cost the whole display."""
    try:
        return make()
    except Unanswered:
        raise
    except Refusal:
        return None


_Predictions = tuple[int, Estimates, dict[str, FloatArray]]


def _predictions(
    models: Mapping[str, Model | None], patients: Scored, year: int, times: FloatArray, horizon: float | None
) -> _Predictions:
    rows = np.flatnonzero(calendar_years(start_dates(patients.cohort)) == year)
    predicted = {way: np.full(len(times), nan) for way in models}
    if not len(rows):
        return 0, Estimates(*np.full((4, len(times)), nan)), predicted
    inputs = take(patients.patients, rows)
    for way, model in models.items():
        if model is not None:
            predicted[way] = 1 - risks_within_reach(model, patients, inputs, times, horizon).mean(axis=1)
    return len(rows), patients.observed.take(rows).at(times).complement, predicted


def _comparable(predictions: _Predictions) -> BoolArray:
    """The times at which the observed and every update that gives anything are known."""
    _, observed, predicted = predictions
    known = [np.isfinite(values) for values in predicted.values()]
    return np.asarray(np.logical_and.reduce([np.isfinite(observed.estimate), *(each for each in known if each.any())]))


def _judged(year: int, patients_year: int, predictions: _Predictions, times: FloatArray, usable: BoolArray) -> Judged:
    size, observed, predicted = predictions

    def at_last(values: FloatArray) -> FloatArray:
        return values[usable][-1:] if usable.any() else np.array([nan])

    seen = Estimates(*map(at_last, (observed.estimate, observed.se, observed.lower, observed.upper)))
    by_way = {way: float(at_last(values)[0]) for way, values in predicted.items()}
    return Judged(year, patients_year, size, float(at_last(times)[0]), seen, by_way)
