"""A grid from rows of cells of any type, as the readers of workbooks give them."""

import datetime as dt
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, islice, zip_longest

import numpy as np
from python_calamine import CellError

from engine.arrays import IntArray
from engine.progress import Progress, portion
from engine.sheets.grid import Cell, Cells, Grid
from engine.sheets.limits import check_extent
from engine.sheets.packed import PADDING

_CELLS_AT_ONCE = 10_000  # few enough to stay in the processor's cache
_MOST_REMEMBERED = 50_000


def grid_from_rows(rows: Iterable[Sequence[object]], progress: Progress) -> Grid:
    """Rows may differ in length. `progress` is for the work after the last row: their source reports its own."""
    columns: list[tuple[Codebook, list[IntArray]]] = []
    lengths = array("i")
    height, remaining = 0, iter(rows)
    while batch := list(islice(remaining, _CELLS_AT_ONCE // max(len(columns), 20) + 50)):
        lengths.extend(map(len, batch))
        width = max(lengths[height:])
        check_extent(height + len(batch), max(width, len(columns)))
        columns += ((Codebook(), [np.zeros(height, np.int32)]) for _ in range(width - len(columns)))
        cells = zip_longest(*batch, fillvalue="")
        for book, pieces in columns:
            pieces.append(book.codes(next(cells, ()) or [""] * len(batch)))
        height += len(batch)
    found: list[Cells] = []
    for book, pieces in columns:
        coded = Cells(np.concatenate(pieces), book.values())
        step = portion(progress, len(found) / len(columns), (len(found) + 1) / len(columns))
        found.append(coded.only(coded.which(lambda value: value != "", step)))
        pieces.clear()
    return Grid.of(found, np.array(lengths, np.int32))


class Codebook:
    """Numbers a column's values as they come, with 0 for an empty cell."""

    def __init__(self) -> None:
        self._codes: defaultdict[object, int] = defaultdict(count(1).__next__, {"": 0})
        self._values: list[Cell] = []
        self._stored = 0  # how many keys of `_codes` are among the values already

    def codes(self, cells: Sequence[object]) -> IntArray:
        try:
            codes = np.fromiter(map(self._codes.__getitem__, cells), np.int32, len(cells))
        except TypeError:  # Excel's error values cannot be keys
            codes = np.array([self._codes[c.value if isinstance(c, CellError) else c] for c in cells], np.int32)
        # A dictionary of a million IDs stalls the window each time it grows. Headings and common values come early.
        if len(self._codes) > _MOST_REMEMBERED:
            self._store()
            self._codes = defaultdict(self._codes.default_factory, islice(self._codes.items(), 1_000))
            self._stored = len(self._codes)
        return codes

    def values(self) -> list[Cell]:
        """What each code stands for."""
        self._store()
        return self._values

    def _store(self) -> None:
        new = islice(self._codes, self._stored, None)
        self._values += [value.strip(PADDING) if type(value) is str else _plain(value) for value in new]
        self._stored = len(self._codes)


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
