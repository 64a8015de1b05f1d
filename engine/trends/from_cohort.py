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
# How far from mid-interval the lost may leave, on average, before the actuarial half no longer describes them.
OFF_CENTRE = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Counted:
    series: Series
    off_centre: int  # rows in which the lost count for the time they were followed, instead of half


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
    followed = sums(last, leaves_within * (cohort.time - last + 1))[:, 1:-1]
    # A closing date in mid-year leaves the last patients with far less, or far more, than half an interval.
    off_centre = np.abs(followed - lost / 2) > np.maximum(OFF_CENTRE * lost, 4 * np.sqrt(lost / 12))
    at_risk = alive - np.where(off_centre, lost - followed, lost / 2)
    expected = alive if matched is None else _expected_survivors(matched, year, first, last, intervals, progress)

    used = at_risk > 1e-9
    if not used.any():
        raise Refusal("Nobody was followed from the start of a year of follow-up.")
    years, places = np.nonzero(used)
    counts = (alive[used], died[used], lost[used], expected[used] / alive[used])
    return Counted(series_of(years + year.min(), places + 1, *counts, at_risk=at_risk[used]), int(off_centre.sum()))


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
