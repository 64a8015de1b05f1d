"""Stretches of the calendar: the follow-up that a recalibration uses, and the patients it is judged on."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import calendar_years
from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep, followed_from, followed_to, keep, start_dates
from engine.columns import Dates, Numbers
from engine.errors import Refusal

USUAL_WINDOW_YEARS = 2


@dataclass(frozen=True, slots=True)
class Period:
    first: dt.date
    last: dt.date

    @classmethod
    def of(cls, first: dt.date | int, last: dt.date | int) -> Self:
        """A calendar year is included whole."""
        period = cls(
            dt.date(first, 1, 1) if isinstance(first, int) else first,
            dt.date(last, 12, 31) if isinstance(last, int) else last,
        )
        if period.first > period.last:
            raise Refusal(f"The period from {first} to {last} ends before it begins.", "Give the earlier date first.")
        return period

    @property
    def years(self) -> float:
        return ((self.last - self.first).days + 1) / DAYS_PER_YEAR

    def __str__(self) -> str:
        if self != Period.of(self.first.year, self.last.year):
            return f"{self.first} to {self.last}"
        return "–".join(map(str, dict.fromkeys((self.first.year, self.last.year))))


def followed_over(cohort: Cohort) -> Period:
    """From the first start to the last day of follow-up."""
    starts = start_dates(cohort)
    ends = starts + np.round(cohort.time * DAYS_PER_YEAR).astype("timedelta64[D]")
    return Period(_as_date(np.nanmin(starts)), _as_date(np.nanmax(ends)))


def latest_window(cohort: Cohort, followed_until: dt.date | None) -> Period:
    """The last two years of follow-up, lengthened if need be to hold a year of new patients."""
    last = followed_over(cohort).last
    if followed_until and (followed_until - last).days < DAYS_PER_YEAR:
        last = followed_until
    elif last.month == 12:  # follow-up closed at the end of the year, whoever was seen last
        last = last.replace(day=31)
    first, needed = _years_before(last, USUAL_WINDOW_YEARS), _years_before(_as_date(np.nanmax(start_dates(cohort))), 1)
    return (
        Period(first, last)
        if first <= needed
        else Period.of(needed.year, last if last == followed_until else last.year)
    )


def newest_in(cohort: Cohort, window: Period) -> Period:
    """The part of a window in which patients started."""
    last_year = _as_date(np.nanmax(start_dates(cohort))).year
    return window if not window.first.year <= last_year < window.last.year else Period.of(window.first, last_year)


def year_after(window: Period) -> Period:
    return Period(window.last + dt.timedelta(1), _years_before(window.last, -1) - dt.timedelta(1))


def within(cohort: Cohort, window: Period) -> Cohort:
    """The follow-up that falls inside a window: earlier patients enter it late."""
    covered = followed_over(cohort)
    if window.first >= covered.last or window.last <= covered.first:
        raise Refusal(
            f"Nobody was followed in {window}: follow-up runs from {covered}.", "Choose a window within that."
        )
    return followed_from(followed_to(cohort, window.last), window.first)


def started_in(cohort: Cohort, period: Period) -> Cohort:
    starts = start_dates(cohort)
    inside = (starts >= np.datetime64(period.first)) & (starts <= np.datetime64(period.last))
    if not inside.any():
        raise Refusal(
            f"No patient's follow-up began in {period}.",
            f"The start dates run from {np.nanmin(starts)} to {np.nanmax(starts)}.",
        )
    return cohort.leave_out(~inside, f"did not start in {period}")


def is_calendar_filter(rule: Keep, cohort: Cohort) -> bool:
    """Whether it picks patients by when they started, rather than by who they are."""
    column = cohort.column(rule.column)
    if cohort.start is None or rule.column in map(cohort.source.roles.get, ("start_date", "start_year")):
        return cohort.start is not None
    known = ~column.missing & ~np.isnat(cohort.start)
    if isinstance(column, Dates):
        return np.array_equal(column.values[known], cohort.start[known])
    if not isinstance(column, Numbers) or not known.any():
        return False
    return bool((np.abs(column.values[known] - calendar_years(cohort.start[known])) <= 1).all())


def like_those_fitted(cohort: Cohort, filters: Sequence[Keep], fitted: Cohort) -> Cohort:
    """Those who pass a model's filters, and those who fail only by having started after its patients."""
    calendar = [rule for rule in filters if is_calendar_filter(rule, cohort)]
    cohort = keep(cohort, [rule for rule in filters if rule not in calendar])
    if not calendar:
        return cohort
    earliest = np.nanmin(start_dates(fitted))
    return cohort.leave_out(start_dates(cohort) < earliest, f"started before the model's patients ({earliest})")


def without_passed_over(cohort: Cohort, fitted: Cohort) -> Cohort:
    """Less those who started in time to be among a model's patients, and yet are not."""
    in_time = start_dates(cohort) <= np.nanmax(start_dates(fitted))
    return cohort.leave_out(in_time & ~np.isin(cohort.lines, fitted.lines), "left out when the model was fitted")


def _as_date(day: np.datetime64) -> dt.date:
    return dt.date.fromisoformat(str(day))


def _years_before(last: dt.date, years: int) -> dt.date:
    """The first day of so many years that end on `last`."""
    following = last + dt.timedelta(1)
    day = 28 if (following.month, following.day) == (2, 29) else following.day
    return following.replace(year=following.year - years, day=day)
