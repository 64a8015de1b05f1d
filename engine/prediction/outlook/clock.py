"""Which times a calculator answers for, and times in words."""

import math

import numpy as np

from engine import DAYS_PER_YEAR
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning, Model
from engine.prediction.outlook.snapshot import Horizon
from engine.prediction.predict_breast import PredictBreastModel
from engine.prediction.wording import Wording
from engine.results.phrases import counted, years

MOST_TIMES = 15
_YEARS_AHEAD = (1, 2, 3, 5, 10)


def starts_today(wording: Wording) -> bool:
    return wording.start == "today"


def asks_survived(calculator: Calculator) -> bool:
    return calculator.model.meaning is not Meaning.ONE_AMONG_OTHERS and not starts_today(calculator.wording)


def counts_whole_years(calculator: Calculator) -> bool:
    return isinstance(calculator.model, PredictBreastModel)


def checked_survived(calculator: Calculator, survived: float) -> float:
    """Refuse a time survived for which the calculator has no outlook."""
    (first, last), wording = calculator.model.span, calculator.wording
    if survived < 0:
        raise Refusal(f"The time since {wording.start} cannot be less than zero.")
    if survived < first - slack(first):
        raise Refusal(
            f"This model is for patients who have already survived {after(first, wording)}.",
            "It has no figures for anyone earlier than that.",
        )
    if survived >= last - slack(last):
        raise Refusal(
            f"This model predicts no further than {after(last, wording)}.",
            "It has no figures for anyone who has come that far.",
        )
    return calculator.model.check_times(np.array([last]), survived)


def yearly_times(model: Model, survived: float) -> list[float]:
    """Each whole year ahead; of a long span, the first ten and then every fifth."""
    last = model.span[1]
    whole = range(math.floor(survived + slack(survived)) + 1, math.floor(last + slack(last)) + 1)
    kept = whole if len(whole) <= MOST_TIMES else [*whole[:10], *(year for year in whole[10:] if year % 5 == 0)]
    return [float(year) for year in kept[:MOST_TIMES]] or [last]


def headline_time(calculator: Calculator, survived: float, times: list[float]) -> float:
    """The calculator's favourite time or, once that is under a year away, a multiple of five years."""
    ahead = [time for time in times if time >= max(survived + 1, calculator.headline_at)]
    return next((time for time in ahead if time == calculator.headline_at or time % 5 == 0), max(times))


def horizons(survived: float, times: list[float]) -> tuple[Horizon, ...]:
    """A patient who has come some way asks about the next years; a clinician, about years since the start."""
    from_now = [Horizon(survived + count, count) for count in _YEARS_AHEAD if 0 < survived <= max(times) - count]
    return (*from_now, *map(Horizon, times))


def horizon_name(horizon: Horizon, wording: Wording) -> str:
    return f"{counted(horizon.ahead, 'year')} from now" if horizon.ahead else after(horizon.at, wording)


def completed_months(time: float) -> int:
    return math.floor(12 * time + 1e-6)


def elapsed(time: float) -> str:
    """As an age is given, in completed years and months."""
    whole, months = divmod(completed_months(time), 12)
    parts = [counted(count, unit) for count, unit in ((whole, "year"), (months, "month")) if count]
    return " ".join(parts) or counted(round(time * DAYS_PER_YEAR), "day")


def duration(time: float) -> str:
    return elapsed(time) if _whole_months(time) else years(time)


def ahead(survived: float, at: float) -> str:
    """The time between the two, such that the three times in a sentence add up."""
    if at - survived < 0.5 and not _whole_months(survived):  # a part of a month is then too much to round away
        return counted(round((at - survived) * DAYS_PER_YEAR), "day")
    if _whole_months(at) and completed_months(survived) and at > survived:
        return elapsed(at - completed_months(survived) / 12)
    return elapsed(at - survived)


def after(time: float, wording: Wording, words: str = "") -> str:
    return f"{words or duration(time)} {'from' if starts_today(wording) else 'after'} {wording.start}"


def _whole_months(time: float) -> bool:
    return abs(12 * time - round(12 * time)) < 1e-6
