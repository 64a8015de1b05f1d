"""The table of a web page, which hospital systems export under an .xls name."""

import io
from collections.abc import Iterator
from dataclasses import replace
from html.parser import HTMLParser

from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.sheets.grid import Grid
from engine.sheets.limits import MOST_COLUMNS
from engine.sheets.row_grid import grid_from_rows


def read_web_page(text: io.TextIOWrapper, size: int, progress: Progress) -> Grid:
    grid = grid_from_rows(_rows(text, size, portion(progress, 0, 0.95)), portion(progress, 0.95, 1))
    if not grid.columns:
        raise Refusal("It is a web page or XML with no table that can be read.", "Open it in Excel and save as .xlsx.")
    return replace(grid, encoding=text.encoding)


def _rows(text: io.TextIOWrapper, size: int, progress: Progress) -> Iterator[list[str]]:
    table, done = _TableParser(), 0
    while piece := text.read(100_000):
        progress(done / size, "Reading the rows")
        table.feed(piece)
        done += len(piece)
        yield from table.finished
        table.finished.clear()
    table.close()
    table.end_row()
    yield from table.finished


class _TableParser(HTMLParser):
    """End tags may be left out, so a cell or row also ends where the next begins."""

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[list[str]] = []
        self._row: dict[int, str] = {}
        self._next = 0
        self._open: int | None = None
        self._covered_until: dict[int, int] = {}  # column -> the first row below a cell that spans several
        self._row_number = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr":
            self.end_row()
        elif tag in ("td", "th"):
            spans = {key: min(int(value), MOST_COLUMNS) for key, value in attrs if value and value.isdecimal()}
            while self._covered_until.get(self._next, 0) > self._row_number:
                self._next += 1
            self._open = self._next
            self._row[self._open] = ""
            self._next += max(spans.get("colspan", 1), 1)
            for column in range(self._open, self._next):
                self._covered_until[column] = self._row_number + spans.get("rowspan", 1)
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._open = None
        elif tag in ("tr", "table"):
            self.end_row()

    def handle_data(self, data: str) -> None:
        if self._open is not None:
            self._row[self._open] += data

    def end_row(self) -> None:
        if self._row:
            self.finished.append([" ".join(self._row.get(column, "").split()) for column in range(self._next)])
            self._row_number += 1
        self._row, self._next, self._open = {}, 0, None
