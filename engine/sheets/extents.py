"""How far the cells of .ods and .xlsb sheets reach, and which rows of an .ods are hidden.

The reader allocates a sheet's whole rectangle, so this must be known before it starts.
"""

import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field

from engine.errors import Refusal
from engine.sheets.grid import column_letter
from engine.sheets.limits import check_extent

_ROW_START = re.compile(rb"<table:table-row(?=[ />])")
_REPEATED = re.compile(rb'-repeated="(\d{1,9})"')
_ROW_RECORD, _CELL_RECORDS, _DIMENSION_RECORD = 0, range(2, 12), 148
_SMALL = 2_000_000  # cells; any rectangle up to this is harmless


@dataclass(slots=True)
class Extent:
    rows: int = 0
    columns: int = 0
    written_rows: int = 0
    hidden_rows: list[int] = field(default_factory=list)

    def check(self) -> None:
        if self.rows * self.columns > _SMALL and (self.rows > 10 * self.written_rows or self.columns > 2_000):
            raise Refusal(
                f"A sheet reaches to {column_letter(self.columns - 1)}{self.rows}, far outside its table.",
                "Delete the stray cell there, or save the workbook as .xlsx.",
            )
        check_extent(self.rows, self.columns)


def ods_extents(archive: zipfile.ZipFile) -> list[Extent]:
    """One for each sheet, in the workbook's order."""
    extents: list[Extent] = []
    row = 0
    for xml in _ods_rows(archive):
        if extents:
            tag = xml[: xml.find(b">")]
            repeats = int(found[1]) if (found := _REPEATED.search(tag)) else 1
            row += repeats
            if (last := xml.rfind(b"office:value-type=")) >= 0:
                _add_ods_row(extents[-1], xml[: xml.find(b">", last)], row, repeats)
                if re.search(rb'visibility="(collapse|filter)"', tag):
                    extents[-1].hidden_rows += range(row - repeats + 1, row + 1)
        for _ in range(xml.count(b"<table:table ")):
            extents.append(Extent())
            row = 0
    return extents


def check_xlsb(archive: zipfile.ZipFile) -> None:
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.bin", name):
            _xlsb_extent(archive.read(name)).check()


def _ods_rows(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """The XML before the first row, then from the start of each row to that of the next."""
    unfinished = b""
    with archive.open("content.xml") as stream:
        while piece := stream.read(max(250_000, len(unfinished))):
            *whole, unfinished = _ROW_START.split(unfinished + piece)
            yield from whole
    yield unfinished


def _add_ods_row(extent: Extent, cells: bytes, row: int, repeats: int) -> None:
    width = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
    width += sum(int(count) - 1 for count in re.findall(rb'columns-repeated="(\d{1,9})"', cells))
    extent.rows, extent.columns = row, max(extent.columns, width)
    extent.written_rows += repeats
    extent.check()


def _xlsb_extent(records: bytes) -> Extent:
    extent, place, row = Extent(), 0, 0
    while place < len(records):
        kind, place = _variable_number(records, place)
        size, place = _variable_number(records, place)
        if kind == _DIMENSION_RECORD:
            # Excel's own figure also counts cells that are only formatted, so it can only prove a sheet harmless.
            _, last_row, _, last_column = struct.unpack_from("<4I", records, place)
            if (last_row + 1) * (last_column + 1) <= max(_SMALL, len(records) // 4):
                break
        elif kind == _ROW_RECORD:
            row = struct.unpack_from("<I", records, place)[0] + 1
        elif kind in _CELL_RECORDS:
            extent.written_rows += row != extent.rows
            extent.rows, extent.columns = row, max(extent.columns, struct.unpack_from("<I", records, place)[0] + 1)
        place += size
    return extent


def _variable_number(records: bytes, place: int) -> tuple[int, int]:
    """Seven bits to a byte; the eighth says that another follows. Also gives the place after it."""
    number = 0
    for shift in range(0, 28, 7):
        number |= (records[place] & 0x7F) << shift
        place += 1
        if records[place - 1] < 0x80:
            break
    return number, place
