"""Whether a column holds numbers, dates or labels."""

import re

import numpy as np

from engine.arrays import BoolArray
from engine.errors import Option, Question
from engine.results.phrases import quoted
from engine.sheets.choices import Kind
from engine.sheets.date_readings import date_readings
from engine.sheets.grid import Cells
from engine.sheets.numbers import NumberReadings, number_readings
from engine.sheets.words import means_missing, means_unknown, text_of

_SAMPLED = 300
_MOST_CODES = 10  # more different numbers than this are measurements
_PADDED_ID = re.compile(r"0\d{4,}|\d{16,}")


def likely_kind(cells: Cells) -> Kind:
    """From cells spread evenly over the column, so that a million names are never tried as dates."""
    known = np.ones(len(cells.values), bool)
    for code in np.flatnonzero(cells.counts > cells.counts.sum() / 50).tolist():
        known[code] = not means_unknown(text_of(cells.values[code]))
    lines = np.flatnonzero(cells.spread(known, False))
    if not len(lines):
        return "label"
    sample = cells.take(lines[:: len(lines) // _SAMPLED + 1])

    def share(which: BoolArray) -> float:
        return float(sample.counts[which].sum() / sample.counts.sum())

    is_number, dates = number_readings(sample).readable, date_readings(sample, False)
    spelled_out = share(dates.readable & ~is_number)
    if spelled_out >= 0.5 or (spelled_out > 0 and share(dates.readable) >= 0.8):
        return "date"
    if share(dates.readable & ~dates.is_day_number & ~dates.depends_on_order) >= 0.8:
        return "date"
    if any(isinstance(value, str) and _PADDED_ID.fullmatch(value) for value in sample.values):
        return "label"
    return "number" if share(is_number) >= 0.5 else "label"


def holds_codes(cells: Cells, readings: NumberReadings) -> bool:
    """Whether its few numbers are levels beside others, as in 1, 2, 3a, 3b or 0, 1, 2, 3+."""
    if np.count_nonzero(readings.readable) > _MOST_CODES or (np.fmax(readings.point, readings.comma) % 1 > 0).any():
        return False
    return any(not means_missing(text_of(value)) for value in cells.only(~readings.readable).values)


def kind_question(name: str, cells: Cells, readings: NumberReadings) -> Question | None:
    """Asked when reading it as numbers would lose more than a few stray cells."""
    codes = np.flatnonzero(~readings.readable).tolist()
    words = {code: text for code in codes if not means_unknown(text := text_of(cells.values[code]))}
    lost = int(cells.counts[list(words)].sum())
    if lost <= max(3, 0.05 * cells.counts.sum()):
        return None
    return Question(
        ("types", name),
        f'Does "{name}" hold numbers or labels?',
        f'{lost:,} cells of "{name}" are not numbers: {quoted(words.values(), most=4)}.',
        (Option("Numbers; those cells count as missing", "number"), Option("Labels", "label")),
    )
