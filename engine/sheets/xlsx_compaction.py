"""Closing up an .xlsx sheet's empty rows and columns.

The reader allocates a sheet's whole rectangle, so one stray cell far from the table would take gigabytes.
"""

import re
import zipfile
from dataclasses import dataclass, replace

import numpy as np

from engine.progress import Progress
from engine.sheets.grid import Grid, column_letter
from engine.sheets.limits import check_extent
from engine.sheets.xlsx_parts import whole_rows, with_sheet
from engine.sheets.xlsx_survey import column_number

_ADDRESSED_TAG = re.compile(rb"""(<(?:\w+:)?(?:c|row)(?=\s)[^>]*?)\sr=["']([A-Z]*)(\d+)["']""")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^>]*?(?:/>|></(?:\w+:)?c>)")


@dataclass(frozen=True, slots=True)
class Compacted:
    content: bytes
    rows: list[int]  # where each row was
    letters: dict[str, str]  # and each column

    def restored(self, grid: Grid) -> Grid:
        """With the rows and columns named as in the user's file."""
        rows = np.array(self.rows, np.int64)[grid.rows - 1]
        return replace(grid, rows=rows, letters=[self.letters[moved] for moved in grid.letters])


def compacted(archive: zipfile.ZipFile, part: zipfile.ZipInfo, progress: Progress) -> Compacted:
    used_rows: set[bytes] = set()
    used_columns: set[bytes] = set()
    for xml in whole_rows(archive, part, progress):
        for _, letters, row in _ADDRESSED_TAG.findall(_EMPTY_CELL.sub(b"", xml)):
            if letters:
                used_columns.add(letters)
                used_rows.add(row)
    check_extent(len(used_rows), len(used_columns))
    new_rows = {row: b"%d" % place for place, row in enumerate(sorted(used_rows, key=int), 1)}
    new_columns = {
        letters: column_letter(place).encode() for place, letters in enumerate(sorted(used_columns, key=column_number))
    }

    def moved(tag: re.Match[bytes]) -> bytes:
        return b'%s r="%s%s"' % (tag[1], new_columns.get(tag[2], b""), new_rows.get(tag[3], b"1"))

    closed_up = (_ADDRESSED_TAG.sub(moved, _EMPTY_CELL.sub(b"", xml)) for xml in whole_rows(archive, part, progress))
    return Compacted(
        with_sheet(archive, part, closed_up, packed=True),
        [int(row) for row in new_rows],
        {new.decode(): old.decode() for old, new in new_columns.items()},
    )
