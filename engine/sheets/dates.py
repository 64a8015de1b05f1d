"""Columns of dates: which of day, month and year comes first, and what Excel may have done to them."""

import numpy as np

from engine.arrays import BoolArray
from engine.columns import Dates
from engine.errors import Option, Question
from engine.prediction.typed_values import date_text
from engine.results.phrases import counted, listed
from engine.sheets.calendar_days import NO_DATE, calendar_parts, dates_from
from engine.sheets.date_readings import ORDERS, DateEvidence, DateOrder, DateReadings, is_placeholder
from engine.sheets.date_text import NOT_A_DATE, date_candidates
from engine.sheets.grid import Cell, Cells
from engine.sheets.read_column import ReadColumn, unreadable_lines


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
        options.append(Option(words.capitalize() + (f": {date_text(date)}" if date else ""), key))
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
    if is_placeholder(dates).any():
        return "is a placeholder, not a real date"
    return "is in another order than the other dates"
