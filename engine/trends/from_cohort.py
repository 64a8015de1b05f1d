"""Counting a cohort's patients by year of diagnosis and year of follow-up."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import start_dates
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.population.matching import Matched
from engine.prediction.life_table_lines import calendar_year
from engine.progress import Progress
from engine.trends.series import MOST_INTERVALS, MOST_YEARS, Series, series_of

PATIENTS_AT_ONCE = 20_000
STEPS = 12  # in a year, for the shape of the hazard within it
STEADYING = 20  # patients' worth of the year's mean hazard added to each step, for those with few or none at risk
# The actuarial half is kept until its errors, in standard errors of the hazards, have this sum of squares.
MOST_ACTUARIAL_ERROR = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Counted:
    series: Series
    actuarial: bool  # whether the lost count for half their interval, or else for the risk that they came through


def diagnosis_years(cohort: Cohort) -> IntArray:
    return calendar_year(start_dates(cohort).astype(np.int64))


def count_cohort(
    cohort: Cohort, event: BoolArray, matched: Matched | None, max_interval: int | None, progress: Progress
) -> Counted:
    """Interval j holds the times in (j - 1, j]. A patient who enters late counts from the next whole interval."""
    year = diagnosis_years(cohort)
    if np.ptp(year) >= MOST_YEARS:
        raise Refusal(f"The years of diagnosis run from {year.min()} to {year.max()}.", "Check the start dates.")
    last = np.maximum(np.ceil(cohort.time - slack(cohort.time)), 1).astype(np.int64)
    first = np.ones_like(last)
    if cohort.entry is not None:
        first += np.ceil(cohort.entry - slack(cohort.entry)).astype(np.int64)
    intervals = min(int(last.max()), max_interval or MOST_INTERVALS)
    shape = (int(np.ptp(year)) + 1, intervals + 2)
    row = (year - year.min()) * shape[1]
    seen = first <= last

    def sums(interval: IntArray, values: FloatArray | BoolArray) -> FloatArray:
        cells = row + np.minimum(interval, intervals + 1)
        return np.bincount(cells, values * seen, shape[0] * shape[1]).astype(np.float64).reshape(shape)

    alive = np.cumsum(sums(first, seen) - sums(last + 1, seen), axis=1)[:, 1:-1]
    leaves_within = ~event & (cohort.time < last - slack(cohort.time))
    died, lost = sums(last, event)[:, 1:-1], sums(last, leaves_within)[:, 1:-1]
    # At a closing date the half overstates survival, most in the latest years, and so invents a trend.
    remaining = _hazard_remaining(cohort, event, last) * (event | leaves_within)
    exposure = alive - sums(last, remaining)[:, 1:-1]
    hazards = np.pad(np.clip(died / np.maximum(exposure, 1e-9), 1e-9, 30), ((0, 0), (1, 1)), constant_values=1)
    hazard = hazards.ravel()[row + np.minimum(last, intervals + 1)]
    exact = alive - sums(last, leaves_within * np.expm1(-hazard * remaining) / np.expm1(-hazard))[:, 1:-1]
    halves, dying = alive - lost / 2, died > 0
    actuarial = bool(died[dying] @ np.log(halves[dying] / exact[dying]) ** 2 <= MOST_ACTUARIAL_ERROR)
    at_risk = halves if actuarial else np.maximum(exact, died)
    expected = alive if matched is None else _expected_survivors(matched, year, first, last, intervals, progress)

    used = at_risk > 1e-9
    if not used.any():
        raise Refusal("Nobody was followed from the start of a year of follow-up.")
    years, places = np.nonzero(used)
    counts = (alive[used], died[used], lost[used], expected[used] / alive[used])
    return Counted(series_of(years + year.min(), places + 1, *counts, at_risk=at_risk[used]), actuarial)


def _hazard_remaining(cohort: Cohort, event: BoolArray, last: IntArray) -> FloatArray:
    """For each patient, the share of their last interval's hazard that falls after their exit, in all years pooled."""
    count = int(last.max()) * STEPS
    step = np.clip(np.ceil((cohort.time - slack(cohort.time)) * STEPS), 1, count).astype(np.int64) - 1
    leaving = np.bincount(step, minlength=count)
    if cohort.entry is not None:
        leaving = leaving - np.bincount((cohort.entry * STEPS).astype(np.int64), minlength=count + 1)[1 : count + 1]
    at_risk = np.cumsum(leaving[::-1])[::-1].reshape(-1, STEPS)
    events = np.bincount(step, event, count).reshape(-1, STEPS)
    usual = events.sum(axis=1, keepdims=True) / np.maximum(at_risk.sum(axis=1, keepdims=True), 1) + 1e-9
    hazards = (events + STEADYING * usual) / (at_risk + STEADYING)
    shares = np.cumsum(hazards / hazards.sum(axis=1, keepdims=True))
    passed: FloatArray = np.interp(cohort.time, np.arange(count + 1) / STEPS, np.append(0, shares))
    return np.clip(last - passed, 0, 1)


def _expected_survivors(
    matched: Matched, year: IntArray, first: IntArray, last: IntArray, intervals: int, progress: Progress
) -> FloatArray:
    """Of those alive at each interval's start, how many of their matches would see its end (Ederer II)."""
    survivors = np.zeros((int(np.ptp(year)) + 1, intervals))
    order, first_year = np.argsort(last, kind="stable"), year.min()
    for start in range(0, len(order), PATIENTS_AT_ONCE):
        progress(start / len(order), "Working out expected survival")
        rows = order[start : start + PATIENTS_AT_ONCE]
        ends = np.arange(1, min(last[rows[-1]], intervals) + 1)
        hazards = np.diff(matched.take(rows).cumulative_hazards(ends.astype(np.float64)), axis=1, prepend=0)
        chances = np.exp(-hazards) * ((ends >= first[rows, None]) & (ends <= last[rows, None]))
        cells = (year[rows, None] - first_year) * intervals + ends - 1
        survivors += np.bincount(cells.ravel(), chances.ravel(), survivors.size).reshape(survivors.shape)
    return survivors
