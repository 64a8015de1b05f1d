"""A worksheet's cells, from the library that parses every kind of workbook."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import repeat
from typing import TypeVar

from python_calamine import CalamineSheet, CalamineWorkbook

from engine.progress import Progress, portion
from engine.sheets.grid import Grid
from engine.sheets.row_grid import grid_from_rows

Part = TypeVar("Part")

_PARSED_AT_ONCE = 3
_CELLS_IN_ONE_CALL = 250_000  # more would stall the window


def parsing(content: bytes, take: Callable[[CalamineWorkbook], Part]) -> Future[Part]:
    """The parser offers no place to cancel, so it works in a thread that can be walked away from."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(lambda: take(CalamineWorkbook.from_filelike(_ShortReads(content))))
    pool.shutdown(wait=False)
    return future


def awaited(future: Future[Part], size: int, progress: Progress) -> Part:
    """The parser tells nothing of its progress, which is guessed from the `size` of its input."""
    done = 0.0
    while wait([future], timeout=0.1).not_done:
        done += (1 - done) * min(0.5, 1e6 / size)
        progress(done, "Opening the sheet")
    return future.result()


def read_cells(sections: Iterable[bytes], count: int, name: str, progress: Progress) -> Grid:
    """`sections` are at most `count` workbooks, in which the sheet has successive runs of its rows."""
    lefts: list[int] = []

    def rows() -> Iterator[Sequence[object]]:
        height = 0
        for done, (future, size) in enumerate(_parsing_ahead(sections, name)):
            step = portion(progress, 0.95 * done / count, 0.95 * (done + 1) / count)
            sheet = awaited(future, size, portion(step, 0, 0.7))
            if sheet.start is not None and sheet.end is not None:
                top, left = sheet.start
                if top < height:
                    raise ValueError("the rows are out of order")
                yield from repeat((), top - height)
                yield from _rows(sheet, top, left, portion(step, 0.7, 1))
                height = sheet.end[0] + 1
                lefts.append(left)

    grid = grid_from_rows(rows(), portion(progress, 0.95, 1))
    left = min(lefts, default=0)
    return replace(grid, sheet=name, columns=grid.columns[left:], letters=grid.letters[left:])


class _ShortReads(io.BytesIO):
    """The parser copies what it reads while it holds the interpreter lock."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size and min(size, 4_000_000))


def _parsing_ahead(sections: Iterable[bytes], name: str) -> Iterator[tuple[Future[CalamineSheet], int]]:
    begun: deque[tuple[Future[CalamineSheet], int]] = deque()
    for content in sections:
        begun.append(
            (parsing(content, lambda book: book.get_sheet_by_name(name, load_merged_cells=False)), len(content))
        )
        if len(begun) == _PARSED_AT_ONCE:
            yield begun.popleft()
    while begun:
        yield begun.popleft()


def _rows(sheet: CalamineSheet, top: int, left: int, progress: Progress) -> Iterator[Sequence[object]]:
    """From the first row in use, and from column A."""
    rows: Iterator[Sequence[object]]
    if sheet.height * sheet.width <= _CELLS_IN_ONE_CALL:
        rows, above = iter(sheet.to_python(preserve_errors=True)), 0
    else:
        rows, above = sheet.iter_rows(preserve_errors=True), top
    for line, row in enumerate(rows, -above):
        if line % 200 == 0:
            progress(max(line, 0) / sheet.height, "Reading the rows")
        if line >= 0:
            yield [*repeat("", left), *row] if left else row
