"""Choosing patients, and the part of their follow-up that counts."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import BoolArray, DateArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Column, Dates, Labels, Numbers
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.results.phrases import quoted, suggestion, years
from engine.sheets.calendar_days import years_between
from engine.sheets.words import Value, folded, text_of


class Keep(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A filter. Its bounds are inclusive."""

    column: str
    values: tuple[Value, ...] | None = None
    min: float | dt.date | None = None
    max: float | dt.date | None = None

    def __str__(self) -> str:
        parts = [] if self.values is None else [quoted(map(text_of, self.values), "or")]
        parts += [] if self.min is None else [f"at least {text_of(self.min)}"]
        parts += [] if self.max is None else [f"at most {text_of(self.max)}"]
        return f"{self.column} is {' and '.join(parts) or 'known'}"


def keep(cohort: Cohort, filters: Iterable[Keep]) -> Cohort:
    for rule in filters:
        cohort = cohort.complete([rule.column])
        cohort = cohort.leave_out(~_passes(cohort, rule), f"outside the filter ({rule})")
    return cohort


def to_horizon(cohort: Cohort, horizon: float) -> Cohort:
    """Censor follow-up after so many years."""
    return _censor(cohort, horizon, f"follow-up begins after {years(horizon)}")


def followed_to(cohort: Cohort, date: dt.date) -> Cohort:
    """Censor follow-up after a date. An event on that day counts."""
    cohort = with_start_dates(cohort)
    cohort = cohort.leave_out(_years_until(cohort, date) < 0, f"started after {date}")
    return _censor(cohort, _years_until(cohort, date), f"follow-up begins after {date}")


def followed_from(cohort: Cohort, date: dt.date) -> Cohort:
    """Count follow-up after a date only, by delayed entry."""
    cohort = with_start_dates(cohort)
    return _enter(cohort, _years_until(cohort, date), f"follow-up ended by {date}")


def from_landmark(cohort: Cohort, landmark: float) -> Cohort:
    """Keep those still followed after so many years. The clock goes on counting from the start."""
    if landmark <= cohort.landmark:
        return cohort
    return replace(_enter(cohort, landmark, f"follow-up ended within {years(landmark)}"), landmark=landmark)


def start_dates(cohort: Cohort) -> DateArray:
    if cohort.start is None:
        raise Refusal(
            f'This needs the date on which each patient\'s follow-up began, and "{cohort.source.file}" gives none.',
            "Choose a start date, or a start year, among the cohort's columns.",
        )
    return cohort.start


def require_levels(name: str, labels: Labels, values: Iterable[Value]) -> None:
    known = set(map(folded, labels.levels))
    for value in values:
        if folded(value) not in known:
            raise Refusal(f'No patient has "{text_of(value)}" in "{name}".', suggestion(text_of(value), labels.levels))


def with_start_dates(cohort: Cohort) -> Cohort:
    """Beside a follow-up time the start may be missing, and then nothing says where a date falls in it."""
    return cohort.leave_out(np.isnat(start_dates(cohort)), "no start date")


def _years_until(cohort: Cohort, date: dt.date) -> FloatArray:
    return years_between(start_dates(cohort), np.datetime64(date, "D"))


def _censor(cohort: Cohort, end: FloatArray | float, reason: str) -> Cohort:
    later = cohort.time > end + slack(end)
    cut = replace(cohort, time=np.where(later, end, cohort.time), status=np.where(later, 0, cohort.status))
    if cut.entry is None:
        return cut
    return cut.leave_out((cut.entry > 0) & (cut.entry >= cut.time - slack(cut.time)), reason)


def _enter(cohort: Cohort, begin: FloatArray | float, reason: str) -> Cohort:
    entry = np.maximum(np.zeros(len(cohort)) if cohort.entry is None else cohort.entry, begin)
    return replace(cohort, entry=entry).leave_out((entry > 0) & (cohort.time <= entry + slack(entry)), reason)


def _passes(cohort: Cohort, rule: Keep) -> BoolArray:
    column = cohort.column(rule.column)
    passes = np.ones(len(cohort), bool)
    if rule.values is not None:
        labels = column.as_labels()
        # A misspelt level would otherwise drop its patients without a word.
        require_levels(rule.column, cohort.source.columns[rule.column].as_labels(), rule.values)
        wanted = {folded(value) for value in rule.values}
        passes &= np.array([folded(level) in wanted for level in labels.levels])[labels.codes]
    if rule.min is not None:
        passes &= _beyond(column, rule.min, rule) >= 0
    if rule.max is not None:
        passes &= _beyond(column, rule.max, rule) <= 0
    return passes


def _beyond(column: Column, bound: float | dt.date, rule: Keep) -> FloatArray:
    if isinstance(column, Labels) and all(level.isdecimal() for level in column.levels):
        column = Numbers(np.array([*column.levels, np.nan], float)[column.codes])
    if isinstance(column, Dates) and isinstance(bound, dt.date):
        return (column.values - np.datetime64(bound, "D")) / np.timedelta64(1, "D")
    if isinstance(column, Numbers) and not isinstance(bound, dt.date):
        return column.values - bound
    holds = "dates" if isinstance(column, Dates) else "numbers" if isinstance(column, Numbers) else "labels"
    raise Refusal(
        f'"{rule.column}" holds {holds}, which cannot be compared with {text_of(bound)}.',
        "Give numbers as bounds for numbers, dates for dates, and a list of values for labels.",
    )
