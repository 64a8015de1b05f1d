"""Finding the tables on a sheet of a life-table file: their headings, and what is written above them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from engine.arrays import IntArray
from engine.population.layout import Layout
from engine.population.vocabulary import age_of, role_of, span_in
from engine.sheets.grid import Cell, Cells, Grid
from engine.sheets.words import heading_key, text_of

_MOST_LINES_ABOVE = 40
_FEWEST_AGES_ACROSS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Headed:
    heading: str
    above: str  # a heading that spans several columns, such as "Males"
    letter: str
    cells: Cells  # those beneath the heading


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    file: str
    sheet: str | None
    title: str  # everything written above the headings
    columns: Sequence[Headed]
    rows: IntArray  # as Excel numbers them

    @property
    def place(self) -> str:
        return f'sheet "{self.sheet}" of "{self.file}"' if self.sheet else f'"{self.file}"'

    def cell(self, column: Headed, line: int) -> str:
        return f'cell {column.letter}{self.rows[line]} (row {self.rows[line]}, "{column.heading}") in {self.place}'


def find_blocks(file: str, grid: Grid, layout: Layout, *, guess: bool) -> list[Block]:
    """Several where tables stand side by side. With `guess`, headings need not be recognised as a life table's."""
    lines = [grid.line(line) for line in range(min(len(grid.rows), max(_MOST_LINES_ABOVE, layout.header_row or 0) + 1))]
    top = _heading_line(grid, lines, layout, guess)
    if top is None:
        return []
    headings, above, first = _texts(lines[top]), _texts(lines[top - 1]) if top else [""] * len(lines[0]), top + 1
    if first < len(lines) and _continues_headings(lines[top], lines[first], layout):
        above, headings = (
            headings,
            [lower or upper for lower, upper in zip(_texts(lines[first]), headings, strict=True)],
        )
        first += 1
    spanning = [next(filter(None, above[place::-1]), "") for place in range(len(above))]
    body = np.arange(first, len(grid.rows))
    columns = [
        Headed(heading, over, letter, cells.take(body))
        for heading, over, letter, cells in zip(headings, spanning, grid.letters, grid.columns, strict=True)
    ]
    title = " ".join(word for line in lines[:top] for text in _texts(line) for word in text.split())
    tables = [[column for column in columns if column.heading]]
    if sum(_is_age_heading(heading, layout) for heading in headings) > 1:
        starts = [place for place, heading in enumerate(headings) if heading == tables[0][0].heading]
        # Each ends at its first unheaded column: some workbooks have rough working further right.
        runs = (columns[begin:end] for begin, end in pairwise([*starts, len(columns)]))
        tables = [list(takewhile(lambda column: column.heading, run)) for run in runs]
    return [Block(file, grid.sheet, title, table, grid.rows[body]) for table in tables if len(table) > 1]


def _heading_line(grid: Grid, lines: Sequence[Sequence[Cell | None]], layout: Layout, guess: bool) -> int | None:
    if layout.header_row is not None:
        return next((place for place in range(len(lines)) if grid.rows[place] == layout.header_row), None)
    filled = [[cell for cell in line if cell is not None] for line in lines]
    found = None
    for place, cells in enumerate(filled):
        if _heads_ages(grid, place, layout) or _lists_ages(cells):
            found = place  # a title split at its spaces may hold the word "age" too, so the last one counts
        elif found is not None and any(age_of(cell) is not None for cell in cells):
            break
    if found is not None or not guess:
        return found
    data = next((place for place, cells in enumerate(filled) if len(cells) > 1 and sum(map(_is_number, cells)) > 1), 0)
    return max((place for place in range(data) if len(filled[place]) > 1), default=data if filled else None)


def _heads_ages(grid: Grid, line: int, layout: Layout) -> bool:
    if grid.filled[line] < 2:
        return False
    for column in grid.columns:
        if _is_age_heading(column.at(line), layout):
            below = (column.at(place) for place in range(line + 1, min(line + 8, len(grid.rows))))
            if any(cell is not None and age_of(cell) is not None for cell in below):
                return True
    return False


def _lists_ages(cells: Sequence[Cell]) -> bool:
    ages = [age for cell in cells if (age := age_of(cell)) is not None]
    return len(ages) >= max(_FEWEST_AGES_ACROSS, len(cells) - 6) and all(a < b for a, b in pairwise(ages))


def _continues_headings(upper: Sequence[Cell | None], lower: Sequence[Cell | None], layout: Layout) -> bool:
    """Whether "Age" spans two lines, the second of which holds headings and not rates."""
    beneath_age = [below for cell, below in zip(upper, lower, strict=True) if _is_age_heading(cell, layout)]
    cells = [cell for cell in lower if cell is not None]
    return beneath_age[:1] == [None] and len(cells) > 1 and all(span_in(c) or not _is_number(c) for c in cells)


def _is_age_heading(cell: Cell | None, layout: Layout) -> bool:
    if cell is None:
        return False
    return (
        role_of(cell) == "age" if layout.columns.age is None else heading_key(cell) == heading_key(layout.columns.age)
    )


def _is_number(cell: Cell) -> bool:
    return text_of(cell).lstrip("-.,")[:1].isdigit()


def _texts(line: Sequence[Cell | None]) -> list[str]:
    return ["" if cell is None else text_of(cell) for cell in line]
