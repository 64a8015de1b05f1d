"""Finding the table among a sheet's titles, notes and totals."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.errors import Refusal
from engine.sheets.grid import Grid
from engine.sheets.headings import find_headings
from engine.sheets.records import find_records
from engine.sheets.words import heading_key


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    header_row: int  # 0 when the table has no headings
    places: dict[str, int]  # heading -> the grid's column
    lines: IntArray  # the grid's lines that hold records
    overflowing: IntArray  # places in `lines` of text rows whose values have run into the wrong columns
    notes: tuple[str, ...]

    def count_of(self, wanted: Collection[str]) -> int:
        return len({heading_key(name) for name in wanted} & {heading_key(name) for name in self.places})


def find_layout(grid: Grid, header_row: int | None, wanted: Collection[str] = ()) -> Layout:
    """`wanted` are headings that the caller knows to be there."""
    written = np.flatnonzero(grid.filled)
    if len(written) < 2:
        raise Refusal("It holds no table: there are no rows below a row of headings.")
    used = _used_columns(grid, written)
    first, headings, last = find_headings(grid, written, used, header_row, wanted)
    lines, notes = find_records(grid, written[written > last], headings, len(used), first)
    if not len(lines):
        raise Refusal("It holds no table: there are no rows below the row of headings.")
    if 0 <= first < last:
        notes.append(f"The headings were taken from rows {grid.rows[first]} and {grid.rows[last]}.")
    elif first > written[0]:
        notes.append(f"The headings were taken from row {grid.rows[first]}; the rows above it were passed over.")
    return Layout(
        int(grid.rows[first]) if first >= 0 else 0,
        _places(grid, headings, lines),
        lines,
        np.flatnonzero(_misaligned(grid, lines, last)),
        tuple(notes),
    )


def _used_columns(grid: Grid, written: IntArray) -> list[int]:
    """Those that belong to the table, rather than holding a remark beside it."""
    counts = [np.count_nonzero(column.codes[written[:2_000]] >= 0) for column in grid.columns]
    return [place for place, count in enumerate(counts) if count >= 0.3 * max(counts)]


def _places(grid: Grid, headings: list[str], lines: IntArray) -> dict[str, int]:
    repeats = Counter(headings)
    places = {}
    for place, (heading, letter) in enumerate(zip(headings, grid.letters, strict=True)):
        if heading:
            places[f"{heading} (column {letter})" if repeats[heading] > 1 else heading] = place
        elif (grid.columns[place].codes[lines] >= 0).any():
            places[f"Column {letter}"] = place
    return places


def _misaligned(grid: Grid, lines: IntArray, heading_line: int) -> BoolArray:
    """A separator too many or too few pushes the rest of a row into the wrong columns."""
    misaligned = np.zeros(len(lines), bool)
    if not grid.separator or heading_line < 0:
        return misaligned
    lengths, expected = grid.lengths[lines], int(grid.lengths[heading_line])
    for column in grid.columns[expected:]:
        misaligned |= column.codes[lines] >= 0
    if np.count_nonzero(lengths == expected) >= 0.8 * len(lines):
        # Some programs leave off a row's empty cells at the end. This one does not, if it ever wrote one.
        writes_empty_ends = ((lengths == expected) & (grid.columns[expected - 1].codes[lines] < 0)).any()
        misaligned |= (lengths > expected) | ((lengths < expected) & writes_empty_ends)
    return misaligned
