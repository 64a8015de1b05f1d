"""A large .xlsx sheet as several workbooks, each with a run of its rows, so that they can be parsed side by side."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain

from engine.sheets.xlsx_parts import shared_parts, with_sheet

_SMALL_SECTION = 4_000_000  # bytes of XML
_MOST_LARGE_SECTIONS = 6  # in a large one the parser must step over all the rows above
_ROWS_BEGIN = re.compile(rb"<(\w+:|)sheetData\s*>")
# A row without a number follows the one before, so it cannot begin a section.
_NUMBERED_ROW = re.compile(rb"""\s*<(?:\w+:)?row\s(?:[^>]*\s)?r=["']\d""")


def section_count(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """The shared parts are parsed again for each section, so a section must be much larger than they are."""
    shared = sum(other.file_size for other in shared_parts(archive, part))
    if 5 * shared <= _SMALL_SECTION:
        return part.file_size // _SMALL_SECTION + 1
    return min(part.file_size // (5 * shared) + 1, _MOST_LARGE_SECTIONS)


def sections(archive: zipfile.ZipFile, part: zipfile.ZipInfo, pieces: Iterator[bytes], count: int) -> Iterator[bytes]:
    """At most `count` workbooks, from the sheet's `whole_rows`. Every cell keeps its address."""
    carried = [next(pieces)]
    begin = _ROWS_BEGIN.search(carried[0])

    def section(first: bytes) -> Iterator[bytes]:
        size = 0
        for piece in chain([first], pieces):
            if begin and size > part.file_size / count and _NUMBERED_ROW.match(piece):
                carried.append(begin.string[: begin.end()] + piece)
                yield b"</%bsheetData></%bworksheet>" % (begin[1], begin[1])
                return
            size += len(piece)
            yield piece

    while carried:
        yield with_sheet(archive, part, section(carried.pop()), packed=False)
