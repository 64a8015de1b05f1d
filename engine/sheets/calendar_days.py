"""Arithmetic on whole columns of dates."""

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import DAY, DateArray, FloatArray, IntArray

NO_DATE = np.datetime64("NaT", "D")


def dates_from(year: IntArray, month: IntArray, day: IntArray) -> DateArray:
    """NaT where there is no such day."""
    months = ((year.astype(np.int64) - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1) * DAY
    return np.where((month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months), dates, NO_DATE)


def calendar_parts(dates: DateArray) -> tuple[IntArray, IntArray, IntArray]:
    months = dates.astype("datetime64[M]")
    years, month = np.divmod(months.astype(np.int64), 12)
    return years + 1970, month + 1, np.asarray(dates - months, np.int64) + 1


def years_between(earlier: DateArray, later: DateArray | np.datetime64) -> FloatArray:
    return (later - earlier) / DAY / DAYS_PER_YEAR
