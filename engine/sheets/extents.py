"""How far the cells of .ods, .xls and .xlsb sheets reach, and which of their rows are hidden.

The reader allocates a sheet's whole rectangle, so this must be known before it starts.
"""

import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

from engine.errors import Refusal
from engine.sheets import xls_records
from engine.sheets.grid import column_letter
from engine.sheets.limits import check_extent

_ROW_START = re.compile(rb"<table:table-row(?=[ />])")
_REPEATED = re.compile(rb'-repeated="(\d{1,9})"')
_XLSB_ROW, _XLSB_CELLS, _XLSB_SHEET, _XLSB_PROPERTIES = 0, range(2, 12), 156, 153
_XLS_ROW, _XLS_SHEET, _XLS_PASSWORD, _XLS_DATE_SYSTEM = 0x208, 0x85, 0x2F, 0x22
_XLS_CELLS = {0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}
XLSB_WORKBOOK_PART = "xl/workbook.bin"
_SMALL = 2_000_000  # cells; any rectangle up to this is harmless


@dataclass(slots=True)
class Extent:
    rows: int = 0
    columns: int = 0
    written_rows: int = 0
    hidden_rows: list[int] = field(default_factory=list)
    dates_from_1904: bool = False

    def add_cell(self, row: int, column: int) -> None:
        """Both count from 0."""
        if row >= self.rows:
            self.rows = row + 1
            self.written_rows += 1
        if column >= self.columns:
            self.columns = column + 1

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


def xlsb_extents(archive: zipfile.ZipFile) -> list[Extent]:
    workbook = archive.read(XLSB_WORKBOOK_PART)
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    extents, from_1904 = [], False
    for kind, place in _xlsb_records(workbook):
        from_1904 |= kind == _XLSB_PROPERTIES and bool(workbook[place] & 1)
        if kind == _XLSB_SHEET:
            link = workbook[place + 12 :][: 2 * struct.unpack_from("<I", workbook, place + 8)[0]].decode("utf-16-le")
            extents.append(_xlsb_extent(archive.read("xl/" + targets[link].removeprefix("/xl/"))))
    return [replace(extent, dates_from_1904=from_1904) for extent in extents]


def xls_extents(content: bytes) -> list[Extent]:
    stream = xls_records.workbook_stream(content)
    opening = list(xls_records.records(stream, 0))
    if any(kind == _XLS_PASSWORD for kind, _ in opening):
        return []  # the reader refuses it
    starts = [struct.unpack_from("<I", stream, place)[0] for kind, place in opening if kind == _XLS_SHEET]
    from_1904 = any(kind == _XLS_DATE_SYSTEM and stream[place] for kind, place in opening)
    return [replace(_xls_extent(stream, start), dates_from_1904=from_1904) for start in starts]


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


def _xls_extent(stream: bytes, start: int) -> Extent:
    extent = Extent()
    for kind, place in xls_records.records(stream, start):
        if kind in _XLS_CELLS:
            extent.add_cell(*struct.unpack_from("<HH", stream, place))
        elif kind == _XLS_ROW and stream[place + 12] & 0x20:
            extent.hidden_rows.append(struct.unpack_from("<H", stream, place)[0] + 1)
    extent.check()
    return extent


def _xlsb_extent(records: bytes) -> Extent:
    extent, row = Extent(), 0
    for kind, place in _xlsb_records(records):
        if kind in _XLSB_CELLS:
            extent.add_cell(row, struct.unpack_from("<I", records, place)[0])
        elif kind == _XLSB_ROW:
            row = struct.unpack_from("<I", records, place)[0]
            if records[place + 11] & 0x10:
                extent.hidden_rows.append(row + 1)
    extent.check()
    return extent


def _xlsb_records(records: bytes) -> Iterator[tuple[int, int]]:
    """Each record's kind, and where its body starts."""
    place = 0
    while place < len(records):
        kind, size = records[place], records[place + 1]
        if kind | size < 0x80:
            place += 2
        else:
            kind, place = _variable_number(records, place)
            size, place = _variable_number(records, place)
        yield kind, place
        place += size


def _variable_number(records: bytes, place: int) -> tuple[int, int]:
    """Seven bits to a byte; the eighth says that another follows. Also gives the place after it."""
    number = 0
    for shift in range(0, 28, 7):
        number |= (records[place] & 0x7F) << shift
        place += 1
        if records[place - 1] < 0x80:
            break
    return number, place
