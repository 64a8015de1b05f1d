"""What the workbook reader does not report about an .xlsx sheet, found in one pass over its XML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from engine.sheets.limits import check_extent

_ADDRESS = re.compile(rb"""\sr=["']([A-Z]*)(\d+)["']""")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^>]*?(?:hidden=["'](?:1|true)|\sht=["']0["'])[^>]*>""")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(\s[^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?"
)


class SparseSheet(Exception):
    """Its rectangle is far larger than its contents, so the reader must not be given it."""


class Survey:
    def __init__(self, workbook_xml: bytes, sheet_size: int) -> None:
        self.dates_from_1904 = re.search(rb"""date1904=["'](1|true)""", workbook_xml) is not None
        self.hidden_rows: list[int] = []
        self._recalculates = re.search(rb"""fullCalcOnLoad=["'](1|true)""", workbook_xml) is not None
        self._results: defaultdict[bytes, dict[int, bytes | None]] = defaultdict(dict)  # of formulas, by column and row
        self._most_cells = max(1_000_000, sheet_size // 10)
        self._height = self._width = 1

    def passing(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Hands on each piece once it is known to be safe. A sparse sheet is surveyed to its end before it raises."""
        is_sparse = False
        for xml in pieces:
            self._measure(xml)
            self._note_hidden_rows_and_formulas(xml)
            is_sparse = self._height * self._width > self._most_cells or self._width > 1_000
            if not is_sparse:
                check_extent(self._height, self._width)
                yield xml
        if is_sparse:
            raise SparseSheet

    def uncalculated(self) -> dict[str, list[int]]:
        """The rows of each column whose formulas have no result."""
        rows = {letters.decode(): _uncalculated(found, self._recalculates) for letters, found in self._results.items()}
        return {letters: found for letters, found in rows.items() if found}

    def _measure(self, xml: bytes) -> None:
        last_cells = [found.groups() for row in xml.split(b"row>") if (found := _ADDRESS.match(row, row.rfind(b" r=")))]
        if last_cells:
            letters, rows = zip(*last_cells, strict=True)
            self._height = max(self._height, *map(int, rows))
            self._width = max(self._width, *map(column_number, set(letters)))

    def _note_hidden_rows_and_formulas(self, xml: bytes) -> None:
        if _holds(xml, b"n=") or (_holds(xml, b'ht="') and _holds(xml, b't="0')):
            self.hidden_rows += [int(found[2]) for tag in _HIDDEN_ROW.findall(xml) if (found := _ADDRESS.search(tag))]
        if _holds(xml, b"f>"):
            for attributes, result in _FORMULA.findall(xml):
                if cell := _ADDRESS.search(attributes):
                    self._results[cell[1]][int(cell[2])] = result or (b"" if b't="str"' in attributes else None)


def _holds(xml: bytes, mark: bytes) -> bool:
    """`mark in xml` for two or four bytes, compared as whole numbers, which is several times as fast."""
    size, kind = len(mark), f"u{len(mark)}"
    return any(
        (np.frombuffer(xml, kind, (len(xml) - offset) // size, offset) == np.frombuffer(mark, kind)[0]).any()
        for offset in range(min(size, len(xml)))
    )


def _uncalculated(results: dict[int, bytes | None], recalculates: bool) -> list[int]:
    # Some export libraries store 0 for every formula and leave the sums to Excel.
    if recalculates and set(results.values()) == {b"0"}:
        return list(results)
    return [row for row, result in results.items() if result is None]


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
