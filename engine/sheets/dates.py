"""Columns of dates: which of day, month and year comes first, and what Excel may have done to them."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np

from engine.arrays import DAY, BoolArray, DateArray, IntArray
from engine.columns import Dates
from engine.errors import Option, Question
from engine.results.phrases import counted, listed
from engine.sheets.date_text import NOT_A_DATE, date_candidates
from engine.sheets.grid import Cell, Cells
from engine.sheets.numbers import number_readings
from engine.sheets.read_column import ReadColumn, unreadable_lines
from engine.sheets.words import text_of
from engine.spelling import month_name

DateOrder = Literal["dmy", "mdy", "ymd"]
ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
NO_DATE = np.datetime64("NaT", "D")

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
        return np.asarray(self.readable & ~self.depends_on_order & (_day_of_month(self.dates[:, 0]) > 12))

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


def date_readings(cells: Cells, from_1904: bool) -> DateReadings:
    cells = _with_six_digit_dates_split(cells)
    batches = map(_candidates_of, cells.batches())
    year, month, day = np.concatenate([np.empty((0, 3, 3), np.int32), *batches]).transpose(2, 0, 1)
    if (year[month > 0] > 2400).all():  # Thailand counts Buddhist years
        year = year - 543 * (month > 0)
    short_year = (year < 100) & (month > 0)
    dates = dates_from(np.where(short_year, year + 2000, year), month, day)
    future = short_year & (dates > np.datetime64(dt.date.today()))
    dates[future] = dates_from(year[future] + 1900, month[future], day[future])
    dates[(dates < _EARLIEST) | (dates > _LATEST) | np.isin(dates, _PLACEHOLDERS)] = NO_DATE

    undated = ~month.any(axis=1)
    days = np.full(len(undated), np.nan)
    numbers = number_readings(cells.only(undated))
    days[undated] = np.fmax(numbers.point, numbers.comma)
    # Smaller numbers are likelier to be years or codes than days of the early 1900s.
    is_day_number = (days > 2200) & (days < 73_000) & (days != 9999)
    epoch = np.datetime64("1904-01-01" if from_1904 else "1899-12-30")
    dates[is_day_number] = (epoch + days[is_day_number].astype(np.int64) * DAY)[:, None]
    is_date_cell = np.array([isinstance(value, dt.date) for value in cells.values], bool) & ~np.isnat(dates[:, 0])
    return DateReadings(dates, short_year, is_date_cell, is_day_number, cells.counts)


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


def dates_from(year: IntArray, month: IntArray, day: IntArray) -> DateArray:
    """NaT where there is no such day."""
    months = ((year.astype(np.int64) - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1) * DAY
    return np.where((month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months), dates, NO_DATE)


def calendar_parts(dates: DateArray) -> tuple[IntArray, IntArray, IntArray]:
    months = dates.astype("datetime64[M]").astype(np.int64)
    return months // 12 + 1970, months % 12 + 1, _day_of_month(dates)


def read_dates(
    name: str, cells: Cells, readings: DateReadings, file: DateEvidence, given: DateOrder | None, swapped: bool | None
) -> ReadColumn[Dates]:
    orders = _possible_orders(readings, file, given)
    dates = readings.dates[:, orders[0]].copy()
    questions, notes = [], []
    if len(orders) > 1:
        questions.append(_order_question(name, cells, readings, orders))
    elif readings.depends_on_order.any():
        notes.append(f'Dates in "{name}" were read {list(ORDERS.values())[orders[0]]}.')
    if file.looks_swapped and readings.could_be_swapped:
        year, month, day = calendar_parts(dates[readings.swappable])
        changes = counted(int(cells.counts[readings.swappable].sum()), "cell")
        if swapped is None:
            questions.append(_swap_question(name, readings))
        elif swapped:
            dates[readings.swappable] = dates_from(year, day, month)
            notes.append(f'Day and month were exchanged back in {changes} of "{name}".')
    short_year = readings.short_year[:, orders[0]] & ~np.isnat(dates)
    if short_year.any():
        notes.append(f'Two-digit years in "{name}" were read as the latest such year that is not in the future.')
    notes += _conversions(name, readings, ~np.isnat(dates))
    return ReadColumn(
        Dates(cells.spread(dates, NO_DATE)),
        unreadable_lines(cells, np.isnat(dates), _why_no_date),
        tuple(questions),
        tuple(notes),
        cells.spread(short_year, False) if short_year.any() else None,
    )


def _possible_orders(readings: DateReadings, file: DateEvidence, given: DateOrder | None) -> list[int]:
    """The column's own values decide first, then the user's answer, then the other columns."""
    own, written = readings.misfits, int(readings.counts[readings.depends_on_order].sum())
    # One slip of the hand does not overturn an order, nor prove one against the user's word.
    orders = [order for order in range(len(ORDERS)) if own[order] <= max(20 * own.min(), 0.1 * written)]
    if own.min():
        orders = [order for order in orders if own[order] < written] or orders
    if given is not None and (place := list(ORDERS).index(given)) in orders:
        return [place]
    for misfits in (own, file.misfits):
        orders = [order for order in orders if misfits[order] <= 20 * misfits[orders].min()]
    days = readings.dates.view(np.int64)[:, orders]
    return orders[:1] if (days == days[:, :1]).all() else orders


def _order_question(name: str, cells: Cells, readings: DateReadings, orders: list[int]) -> Question:
    dates = readings.dates[:, orders]
    differs = (dates.view(np.int64) != dates.view(np.int64)[:, :1]).any(axis=1)
    example = int((differs * (1 + (~np.isnat(dates)).sum(axis=1))).argmax())
    options = []
    for order, date in zip(orders, dates[example].tolist(), strict=True):
        key, words = list(ORDERS.items())[order]
        options.append(
            Option(words.capitalize() + (f": {date.day} {month_name(date.month)} {date.year}" if date else ""), key)
        )
    mixed = readings.misfits[orders].min() > 0
    return Question(
        ("date_order",),
        "In which order are day, month and year written?",
        f'"{name}" has dates such as {cells.values[example]}, and '
        + ("some of its dates fit only one order and some only another." if mixed else "none settles the order."),
        tuple(options),
    )


def _swap_question(name: str, readings: DateReadings) -> Question:
    later = int(readings.counts[readings.typed_later].sum())
    every = "Nearly every" if later else "Every"
    evidence = (
        f"{every} date cell has a day of 12 or less, and {every.lower()} date left as text has a day above 12. "
        "That happens when Excel opens dates written in another country's order."
    )
    if later:
        evidence += (
            f' "{name}" also has {counted(later, "date")} that must have been typed afterwards. Others typed then '
            "would be exchanged wrongly, so a fresh export is safest."
        )
    options = (Option("Yes, exchange them back", True), Option("No, the dates are right", False))
    return Question(("day_month_swapped",), "Did Excel exchange day and month?", evidence, options)


def _conversions(name: str, readings: DateReadings, read: BoolArray) -> list[str]:
    numbers = int(readings.counts[readings.is_day_number].sum())
    texts = int(readings.counts[read & ~readings.is_date_cell].sum()) - numbers
    if not numbers and not (texts and readings.is_date_cell.any()):
        return []
    sources = {"text": texts, "Excel's day numbers": numbers}
    converted = listed(f"{counted(count, 'cell')} from {source}" for source, count in sources.items() if count)
    return [f'Converted to dates in "{name}": {converted}.']


def _why_no_date(value: Cell) -> str:
    candidates = date_candidates(value)
    if candidates == NOT_A_DATE:
        return "is not a whole date"
    year, month, day = np.array(candidates).T
    dates = dates_from(np.where(year < 100, year + 2000, year), month, day)
    if np.isnat(dates).all():
        return "is no day of the calendar"
    if ((dates < _EARLIEST) | (dates > _LATEST) | np.isin(dates, _PLACEHOLDERS)).any():
        return "is a placeholder, not a real date"
    return "is in another order than the other dates"


def _day_of_month(dates: DateArray) -> IntArray:
    return np.asarray(dates - dates.astype("datetime64[M]"), np.int64) + 1
