"""Finding the headings among a sheet's opening lines."""

import re
from collections.abc import Collection

import numpy as np

from engine.arrays import IntArray
from engine.errors import Refusal
from engine.sheets.grid import Cell, Grid
from engine.sheets.words import heading_key, means_missing, text_of

LINES_SEARCHED = 200
NUMERIC = re.compile(r"[-+]?\d[\d\s.,:/-]*")


def find_headings(
    grid: Grid, written: IntArray, used: list[int], header_row: int | None, wanted: Collection[str]
) -> tuple[int, list[str], int]:
    """The first line of the headings, the headings, and their last line."""
    if header_row is not None:
        if header_row == 0:
            return -1, [""] * len(grid.columns), -1
        if header_row not in grid.rows[written]:
            raise Refusal(f"Row {header_row} is empty, so it cannot hold the headings.", "Choose another heading row.")
        return _headings_at(grid, int(np.searchsorted(grid.rows, header_row)), used)
    opening: list[int] = written[:LINES_SEARCHED].tolist()
    wide = [line for line in opening if sum(grid.columns[place].codes[line] >= 0 for place in used) > len(used) / 2]
    candidates = [line for line in wide if _is_heading(grid, line)]
    # Lines that begin with # are comments, unless the headings themselves are written so.
    plain = [line for line in wide if not text_of(grid.columns[0].at(line)).lstrip().startswith("#")]
    if plain and plain[0] in candidates:
        candidates = [line for line in candidates if line >= plain[0]]
    if wide and not candidates:
        candidates = [] if _is_like_next(grid, wide[0]) else wide[:1]
    elif wide and candidates[0] > wide[0] and wide[0] in plain and not _is_like_next(grid, wide[0]) and len(used) > 3:
        candidates.insert(0, wide[0])
    if candidates and not all(_headings_at(grid, candidates[0], used)[1][place] for place in used):
        # Lines such as "Exported by: ..." above a narrow table look like headings, but leave columns without one.
        whole = [line for line in candidates if all(grid.columns[place].codes[line] >= 0 for place in used)]
        candidates = [line for line in whole[:1] if not _is_like_next(grid, line)] or candidates
    choices = [_headings_at(grid, line, used) for line in (*candidates[:1], *(opening[:40] if wanted else ()))]
    keys = {heading_key(name) for name in wanted}
    none = (-1, [""] * len(grid.columns), -1)
    return max(
        choices if candidates else [none, *choices], key=lambda choice: len(keys & set(map(heading_key, choice[1])))
    )


def line_texts(grid: Grid, line: int) -> list[str]:
    return ["" if cell is None else " ".join(text_of(cell).split()) for cell in grid.line(line)]


def is_word(cell: Cell | None) -> bool:
    return isinstance(cell, str) and not NUMERIC.fullmatch(cell) and not means_missing(cell)


def _is_heading(grid: Grid, line: int) -> bool:
    cells = (column.at(line) for column in grid.columns)
    return all(is_word(cell) or cell == "#" for cell in cells if cell is not None)


def _is_like_next(grid: Grid, line: int) -> bool:
    """Whether it holds words in just the columns where the following lines do, as a record would."""
    if line + 1 == len(grid.rows):
        return False
    following = [grid.line(later) for later in range(line + 1, min(line + 6, len(grid.rows)))]
    return all(
        any(is_word(later[place]) for later in following) or all(later[place] is None for later in following)
        for place, cell in enumerate(grid.line(line))
        if is_word(cell)
    )


def _headings_at(grid: Grid, line: int, used: list[int]) -> tuple[int, list[str], int]:
    upper = line_texts(grid, line)
    gaps = [place for place in used if not upper[place]]
    if gaps and line + 2 < len(grid.rows) and _is_heading(grid, line + 1):
        lower = line_texts(grid, line + 1)
        if all(lower[place] for place in gaps) and not _is_like_next(grid, line + 1):
            return line, _joined(upper, lower), line + 1
    if gaps and line and grid.filled[line - 1] > 1:
        upper = [own or above for own, above in zip(upper, line_texts(grid, line - 1), strict=True)]
    return line, [upper[0].removeprefix("#").strip() or upper[0], *upper[1:]], line


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A merged heading is stored in its first cell, and covers the headings below it up to the next."""
    headings, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or group if below else ""
        headings.append(f"{group} {below}".strip() if below else above)
    return headings
