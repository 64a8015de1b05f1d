"""A sheet's cells as they were saved. A column holds a repeated value once, so later steps work on few."""

import datetime as dt
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count, islice, pairwise, zip_longest
from typing import Any, TypeVar

import numpy as np
from python_calamine import CellError

from engine.arrays import BoolArray, IntArray
from engine.progress import Progress, portion
from engine.sheets.limits import check_extent
from engine.sheets.packed import PackedValues, TextArray, first_places, may_be_packed, packed

Cell = str | float | bool | dt.date
Scalar = TypeVar("Scalar", bound=np.generic)

_CELLS_AT_ONCE = 10_000  # few enough to stay in the processor's cache
_MOST_REMEMBERED = 50_000
_MANY_VALUES = 1_000  # beyond this, arrays find a column's repeats faster than a dictionary does
_BATCHES_IN_RUN = 500
_PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    codes: IntArray  # places in `values`, -1 for an empty cell
    values: Sequence[Cell]

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def at(self, line: int) -> Cell | None:
        code = self.codes[line]
        return None if code < 0 else self.values[code]

    def take(self, lines: IntArray) -> "Cells":
        """These lines, and only the values that occur in them."""
        codes = self.codes[lines]
        used = np.zeros(len(self.values) + 1, bool)
        used[codes] = True
        return Cells(codes, self.values).only(used[:-1])

    def only(self, kept: BoolArray) -> "Cells":
        """With every other value emptied."""
        if kept.all():
            return self
        places = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, np.int32(-1))
        if isinstance(self.values, PackedValues):
            return Cells(self.spread(places, -1), self.values.only(kept))
        values: list[Cell] = []
        for start in range(0, len(kept), _CELLS_AT_ONCE):
            part = slice(start, start + _CELLS_AT_ONCE)
            values += compress(self.values[part], kept[part].tolist())
        return Cells(self.spread(places, -1), values)

    def spread(self, per_value: np.ndarray[Any, np.dtype[Scalar]], empty: object) -> np.ndarray[Any, np.dtype[Scalar]]:
        """From one entry for each distinct value to one for each line."""
        return np.concatenate([per_value, np.array([empty], per_value.dtype)])[self.codes]

    def batches(self) -> Iterator[Sequence[Cell]]:
        """The distinct values, in runs short enough that no call on one stalls the window."""
        return (self.values[start : start + 2_000] for start in range(0, len(self.values), 2_000))


@dataclass(frozen=True, eq=False)
class Grid:
    columns: Sequence[Cells]
    rows: IntArray  # Excel's number for each line
    letters: Sequence[str]  # Excel's name for each column
    lengths: IntArray  # how many cells each line was written with, empty ones too
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    hidden_rows: Sequence[int] = ()
    uncalculated: Mapping[str, Sequence[int]] = field(default_factory=dict)  # column letter -> rows
    dates_from_1904: bool = False

    @cached_property
    def filled(self) -> IntArray:
        """How many cells of each line hold something."""
        filled = np.zeros(len(self.rows), np.int32)
        for column in self.columns:
            filled += column.codes >= 0
        return filled

    def line(self, line: int) -> list[Cell | None]:
        return [column.at(line) for column in self.columns]


def column_letter(place: int) -> str:
    """Counting from 0: A, B ... Z, AA."""
    return (column_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def grid_from(rows: Iterable[Sequence[object]], expected_rows: int, progress: Progress) -> Grid:
    """Rows may differ in length."""
    columns: list[_GrowingColumn] = []
    lengths = array("i")
    height, remaining = 0, iter(rows)
    while batch := list(islice(remaining, _CELLS_AT_ONCE // max(len(columns), 20) + 50)):
        lengths.extend(map(len, batch))
        width = max(lengths[height:])
        check_extent(height + len(batch), max(width, len(columns)))
        columns += (_GrowingColumn(height) for _ in range(width - len(columns)))
        cells = zip_longest(*batch, fillvalue="")
        for column in columns:
            column.extend(next(cells, ()) or [""] * len(batch))
        height += len(batch)
        progress(0.6 * min(height / max(expected_rows, 1), 1.0), "Reading the rows")
    found = []
    for start, end in pairwise(np.linspace(0.6, 1, len(columns) + 1).tolist()):
        found.append(columns.pop(0).finished(portion(progress, start, end)))
    letters = [column_letter(place) for place in range(len(found))]
    return Grid(found, np.arange(1, height + 1), letters, np.array(lengths, np.int32))


class _GrowingColumn:
    def __init__(self, empty_lines: int) -> None:
        self._places: defaultdict[object, int] = defaultdict(count(1).__next__, {"": 0})
        self._pieces: list[IntArray] = [np.zeros(empty_lines, np.int32)]
        self._waiting: list[str | Sequence[object]] = []
        self._values: list[Cell] = []
        self._stored = 0  # how many of the places are among the values already
        self._filled: list[BoolArray] = []

    def extend(self, cells: Sequence[object]) -> None:
        has_many_texts = len(self._places) > _MANY_VALUES and not self._stored and type(cells[0]) is str
        if self._waiting or (has_many_texts and isinstance(_joined(cells), str)):
            self._waiting.append(_joined(cells))
        else:
            self._look_up(cells)

    def finished(self, progress: Progress) -> Cells:
        progress(0.0, "Reading the rows")
        if runs := self._packed_runs(portion(progress, 0, 0.3)):
            return self._finished_with(runs, portion(progress, 0.3, 1))
        for done, cells in enumerate(self._waiting):
            if done % 100 == 0:
                progress(0.3 + 0.7 * done / len(self._waiting), "Reading the rows")
            self._look_up(cells.split("\0") if isinstance(cells, str) else cells)
        self._store()
        return Cells(np.concatenate(self._pieces), self._values).only(np.concatenate(self._filled))

    def _packed_runs(self, progress: Progress) -> list[TextArray]:
        """All the waiting cells, or none if some cannot be packed."""
        runs = []
        for start in range(0, len(self._waiting), _BATCHES_IN_RUN):
            progress(start / len(self._waiting), "Reading the rows")
            batches = self._waiting[start : start + _BATCHES_IN_RUN]
            texts = [batch for batch in batches if isinstance(batch, str)]
            if len(texts) < len(batches) or (run := packed("\0".join(texts))) is None:
                return []
            runs.append(run)
        return runs

    def _finished_with(self, runs: list[TextArray], progress: Progress) -> Cells:
        """Gives the runs' texts the codes that the dictionary would."""
        self._store()
        seen = {text: code for text, code in self._places.items() if type(text) is str and may_be_packed(text)}
        known, known_codes = np.array(list(seen), np.bytes_), np.array(list(seen.values()), np.int32)
        added: list[TextArray] = []
        for done, run in enumerate(runs):
            progress(done / len(runs), "Reading the rows")
            texts = np.concatenate([known, run])
            firsts = first_places(texts)
            is_first = firsts == np.arange(len(texts))
            added.append(run[is_first[len(known) :]])
            next_code = len(self._values) + sum(map(len, added[:-1]))
            codes = np.append(known_codes, np.arange(next_code, next_code + len(added[-1]), dtype=np.int32))
            self._pieces.append(codes[np.cumsum(is_first)[firsts[len(known) :]] - 1])
            if len(codes) <= _MOST_REMEMBERED:
                known, known_codes = texts[is_first], codes
        values = PackedValues(self._values, np.concatenate(added))
        filled = np.concatenate([*self._filled, np.ones(len(values) - len(self._values), bool)])
        return Cells(np.concatenate(self._pieces), values).only(filled)

    def _look_up(self, cells: Sequence[object]) -> None:
        try:
            codes = np.fromiter(map(self._places.__getitem__, cells), np.int32, len(cells))
        except TypeError:  # Excel's error values cannot be keys
            codes = np.array([self._places[c.value if isinstance(c, CellError) else c] for c in cells], np.int32)
        self._pieces.append(codes)
        # A dictionary of a million IDs stalls the window each time it grows. Headings and common values come early.
        if len(self._places) > _MOST_REMEMBERED:
            self._store()
            self._places = defaultdict(self._places.default_factory, islice(self._places.items(), 1_000))
            self._stored = len(self._places)

    def _store(self) -> None:
        new = islice(self._places, self._stored, None)
        values = [value.strip(_PADDING) if type(value) is str else _plain(value) for value in new]
        self._values += values
        self._filled.append(np.array([value != "" for value in values], bool))


def _joined(cells: Sequence[Any]) -> str | Sequence[object]:
    """As one text, which takes little memory, if that splits into the same cells again."""
    try:
        joined = "\0".join(cells)
    except TypeError:
        return cells
    return joined if joined.count("\0") == len(cells) - 1 else cells


def _plain(value: object) -> Cell:
    if isinstance(value, float | bool):
        return value
    if isinstance(value, int):
        return float(value) if abs(value) < 10**15 else str(value)
    if isinstance(value, dt.datetime):
        return value.date()
    if isinstance(value, dt.date):
        return value
    return str(value)
