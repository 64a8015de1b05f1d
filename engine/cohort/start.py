"""When each patient's follow-up began, and at what age."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from engine.arrays import DAY, DateArray, FloatArray, IntArray
from engine.cohort.checks import Checks
from engine.columns import Dates, number_text
from engine.errors import Refusal
from engine.sheets.calendar_days import NO_DATE, calendar_parts, dates_from, years_between
from engine.sheets.read_column import ReadColumn
from engine.spelling import month_named

OLDEST = 120  # years


@dataclass(frozen=True, slots=True, eq=False)
class Start:
    dates: DateArray
    earliest: DateArray  # before `dates` where only the year or month is known
    column: str


def flag_future(checks: Checks, dates: DateArray, column: str) -> None:
    # A day's grace, for a file from another time zone.
    checks.flag(dates > np.datetime64(dt.date.today()) + DAY, column, lambda line: f"{dates[line]} is in the future")


def read_start(checks: Checks) -> Start | None:
    if "start_date" in checks.roles:
        name, dates = checks.roles["start_date"], checks.dates("start_date")
        _refuse_foreign_day_numbers(checks, name, dates)
        checks.flag_unreadable("start_date")
        flag_future(checks, dates, name)
        return Start(dates, dates, name)
    if "start_year" not in checks.roles:
        return None
    name, years = checks.roles["start_year"], checks.numbers("start_year", 0, 0)
    checks.flag_unreadable("start_year")
    known = (years >= 1850) & (years <= dt.date.today().year) & (years % 1 == 0)
    checks.flag(~known & ~np.isnan(years), name, lambda line: f"{number_text(years[line])} is not a possible year")
    year, month = np.where(known, years, 2000).astype(np.int64), _months(checks)
    ones = np.ones_like(year)
    earliest = np.where(known, dates_from(year, np.maximum(month, 1), ones), NO_DATE)
    checks.notes.append(
        "The start was taken as the 15th of its month, or as 2 July where only the year is known."
        if "start_month" in checks.roles
        else "Only the year of the start is known, so its middle, 2 July, was used."
    )
    middle = np.where(month > 0, earliest + 14 * DAY, dates_from(year, 7 * ones, 2 * ones))
    return Start(np.where(known, middle, NO_DATE), earliest, name)


def read_age(checks: Checks, start: Start | None) -> FloatArray | None:
    """Exact age at the start. A birth date gives it; a column of ages fills in where there is none."""
    stated = _stated_age(checks) if "age" in checks.roles else None
    if "birth_date" not in checks.roles or start is None:
        return stated
    name, born = checks.roles["birth_date"], checks.dates("birth_date")
    checks.flag_unreadable("birth_date")
    if checks.read[name].century_assumed is not None:
        born = _born_before(checks, name, born, start.dates)
    age = years_between(born, start.dates)
    checks.flag(age < 0, name, lambda line: f"born on {born[line]}, after the start on {start.dates[line]}")
    checks.flag(age > OLDEST, name, lambda line: f"born on {born[line]}, so {age[line]:.0f} years old at the start")
    return age if stated is None else np.where(np.isnan(age), stated, age)


def _stated_age(checks: Checks) -> FloatArray:
    name, age = checks.roles["age"], checks.numbers("age", 0, OLDEST)
    impossible = (age < 0) | (age > OLDEST)
    if np.count_nonzero(impossible) > len(age) / 2:
        raise Refusal(f'Most values of "{name}" are not possible ages in years.', "Choose a column of years.")
    checks.flag(impossible, name, lambda line: f"{number_text(age[line])} is not a possible age")
    if (age % 1 > 0).any():
        return age
    if "birth_date" not in checks.roles:
        checks.notes.append(f'"{name}" holds completed years, so half a year is added when life tables are matched.')
    return age + 0.5


def _born_before(checks: Checks, name: str, born: DateArray, start: DateArray) -> DateArray:
    read = checks.read[name]
    assumed = np.asarray(read.century_assumed)
    year, month, day = calendar_parts(born)
    born = np.where(assumed & (born > start), dates_from(year - 100, month, day), born)
    age = years_between(born, start)
    if np.count_nonzero(age < 20) < 0.05 * len(age):
        checks.flag(
            assumed & (age < 10),
            name,
            lambda line: f"the year has two digits, and the age could be {int(age[line])} or {int(age[line]) + 100}",
        )
    notes = [note for note in read.notes if not note.startswith("Two-digit")]
    notes.append(f'Two-digit years in "{name}" were put in the latest century that has the birth before the start.')
    checks.read[name] = ReadColumn(Dates(born), read.unreadable, read.questions, tuple(notes))
    return born


def _months(checks: Checks) -> IntArray:
    """0 where the month is not known."""
    if "start_month" not in checks.roles:
        return np.zeros(len(checks.unusable), np.int64)
    name = checks.roles["start_month"]
    labels = checks.sheet.labels(name).column
    numbers = [int(level) if level.isdecimal() else month_named(level.strip(".")) for level in labels.levels]
    month = np.array([*(number if 1 <= number <= 12 else -1 for number in numbers), 0])[labels.codes]
    checks.flag(month < 0, name, lambda line: f'"{labels.levels[labels.codes[line]]}" is not a month')
    return np.where(month > 0, month, 0)


def _refuse_foreign_day_numbers(checks: Checks, name: str, dates: DateArray) -> None:
    """Stata, SAS and R count days from 1960 or 1970. Read as Excel's, they fall 60 or 70 years too early."""
    readings = checks.sheet.as_dates(name)
    early = np.count_nonzero(dates < np.datetime64("1968-01-01"))
    if readings.is_day_number[readings.readable].all() and early > len(dates) / 2:
        raise Refusal(
            f'"{name}" holds plain numbers. As Excel\'s day numbers they would mostly be dates before 1968, '
            "so they may count from another day, or not be dates at all.",
            "Export them written as dates.",
        )
