"""Each value of a column as a date in every order, and what that shows about the column."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from engine.arrays import DAY, BoolArray, DateArray, IntArray
from engine.progress import Progress, portion, silent
from engine.sheets.calendar_days import NO_DATE, calendar_parts, dates_from
from engine.sheets.date_text import date_candidates
from engine.sheets.grid import Cell, Cells
from engine.sheets.numbers import number_readings
from engine.sheets.words import text_of

DateOrder = Literal["dmy", "mdy", "ymd"]
ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

# What databases and Excel show for a date that was never entered.
_PLACEHOLDERS = np.array(["1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "2099-12-31"], "datetime64[D]")
_SIX_DIGITS = re.compile("[0-9]{3,6}")
_EARLIEST, _LATEST = np.datetime64("1850-01-01"), np.datetime64("2199-12-31")


@dataclass(frozen=True, slots=True, eq=False)
class DateReadings:
    """Arrays have a row for each distinct value, and where they have columns, one for each of ORDERS."""

    dates: DateArray
    short_year: BoolArray
    is_date_cell: BoolArray
    is_day_number: BoolArray  # Excel's count of days
    counts: IntArray

    @property
    def readable(self) -> BoolArray:
        return np.asarray((~np.isnat(self.dates)).any(axis=1))

    @property
    def depends_on_order(self) -> BoolArray:
        days = self.dates.view(np.int64)
        return np.asarray((days != days[:, :1]).any(axis=1))

    @property
    def misfits(self) -> IntArray:
        """For each order, the cells that are dates only in another."""
        return np.asarray(self.counts @ (np.isnat(self.dates) & self.readable[:, None]))

    @property
    def swappable(self) -> BoolArray:
        """Date cells, day numbers and dates spelled beyond doubt, whose day could be another month."""
        _, month, day = calendar_parts(self.dates[:, 0])
        return np.asarray(self.readable & ~self.depends_on_order & (day <= 12) & (day != month))

    @property
    def typed_later(self) -> BoolArray:
        """Those that Excel cannot have swapped."""
        return np.asarray(self.readable & ~self.depends_on_order & (calendar_parts(self.dates[:, 0])[2] > 12))

    @property
    def could_be_swapped(self) -> bool:
        """Of ordinary dates, three in five have a day above 12."""
        return bool(self.swappable.sum() > 5 * self.typed_later.sum())

    @property
    def looks_swapped(self) -> bool:
        """Excel makes dates of the texts that fit its own order, wrongly, and leaves the others as text."""
        late_in_month = np.isnat(self.dates[self.depends_on_order, :2]).any(axis=1)
        return self.could_be_swapped and bool(late_in_month.sum() > 5 * (~late_in_month).sum())


@dataclass(frozen=True, slots=True, eq=False)
class DateEvidence:
    """What all the file's date columns show together."""

    misfits: IntArray
    looks_swapped: bool

    @classmethod
    def of(cls, columns: Iterable[DateReadings]) -> "DateEvidence":
        all_columns = list(columns)
        misfits = sum((column.misfits for column in all_columns), np.zeros(len(ORDERS), np.int64))
        return cls(misfits, any(column.looks_swapped for column in all_columns))


def date_readings(cells: Cells, from_1904: bool, progress: Progress = silent) -> DateReadings:
    cells = _with_six_digit_dates_split(cells)
    batches = map(_candidates_of, cells.batches(portion(progress, 0, 0.8)))
    year, month, day = np.concatenate([np.empty((0, 3, 3), np.int32), *batches]).transpose(2, 0, 1)
    if (year[month > 0] > 2400).all():  # Thailand counts Buddhist years
        year = year - 543 * (month > 0)
    short_year = (year < 100) & (month > 0)
    dates = dates_from(np.where(short_year, year + 2000, year), month, day)
    future = short_year & (dates > np.datetime64(dt.date.today()))
    dates[future] = dates_from(year[future] + 1900, month[future], day[future])
    dates[is_placeholder(dates)] = NO_DATE

    undated = ~month.any(axis=1)
    days = np.full(len(undated), np.nan)
    numbers = number_readings(cells.only(undated), portion(progress, 0.8, 0.9))
    days[undated] = np.fmax(numbers.point, numbers.comma)
    # Smaller numbers are likelier to be years or codes than days of the early 1900s.
    is_day_number = (days > 2200) & (days < 73_000) & (days != 9999)
    epoch = np.datetime64("1904-01-01" if from_1904 else "1899-12-30")
    dates[is_day_number] = (epoch + days[is_day_number].astype(np.int64) * DAY)[:, None]
    is_date_cell = cells.which(lambda value: isinstance(value, dt.date), portion(progress, 0.9, 1))
    is_date_cell &= ~np.isnat(dates[:, 0])
    return DateReadings(dates, short_year, is_date_cell, is_day_number, cells.counts)


def is_placeholder(dates: DateArray) -> BoolArray:
    return (dates < _EARLIEST) | (dates > _LATEST) | np.isin(dates, _PLACEHOLDERS)


def _candidates_of(values: Sequence[Cell]) -> IntArray:
    parts = chain.from_iterable(chain.from_iterable(map(date_candidates, values)))
    return np.fromiter(parts, np.int32, 9 * len(values)).reshape(-1, 3, 3)


def _with_six_digit_dates_split(cells: Cells) -> Cells:
    """311222, in a column of such. As numbers some lose a leading zero, and would pass for Excel's day numbers."""
    sample = [text for value in cells.values[:200] if _SIX_DIGITS.fullmatch(text := text_of(value))]
    # 201012 among its like is a year and a month.
    if sum(len(text) == 6 for text in sample) <= min(len(cells.values), 200) / 4 or all(
        text.startswith(("19", "20")) for text in sample if len(text) == 6
    ):
        return cells

    def split(value: Cell) -> Cell:
        text = text_of(value)
        return "{}{}/{}{}/{}{}".format(*text.zfill(6)) if _SIX_DIGITS.fullmatch(text) else value

    return Cells(cells.codes, [split(value) for value in cells.values])
