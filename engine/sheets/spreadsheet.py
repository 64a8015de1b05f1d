"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import contextlib
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, PasswordError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

from engine.errors import Refusal
from engine.progress import Progress
from engine.sheets.extents import XLSB_WORKBOOK_PART, Extent, ods_extents, xls_extents, xlsb_extents
from engine.sheets.grid import Grid
from engine.sheets.limits import check_size
from engine.sheets.workbook_parser import awaited, parsing, read_cells
from engine.sheets.xlsx import read_xlsx
from engine.sheets.xlsx_parts import WORKBOOK_PART

ZIP_SIGNATURE, COMPOUND_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, struct.error, EOFError, OSError)
_DAMAGE_IN_PARTS = (LookupError, ValueError, RuntimeError)  # a part is absent, garbled or encrypted


@dataclass(frozen=True, slots=True)
class SheetEntry:
    visible: bool
    extent: Extent  # empty for .xlsx


def list_sheets(content: bytes, progress: Progress) -> dict[str, SheetEntry]:
    with _refusing_damage(content):
        extents = dict(enumerate(_extents(content)))
        sheets = awaited(parsing(content, lambda workbook: workbook.sheets_metadata), len(content), progress)
    return {
        sheet.name: SheetEntry(sheet.visible == Visibility.Visible, extents.get(place, Extent()))
        for place, sheet in enumerate(sheets)
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def read_worksheet(content: bytes, sheet: str, entry: SheetEntry, progress: Progress) -> Grid:
    with _refusing_damage(content):
        if content.startswith(ZIP_SIGNATURE) and WORKBOOK_PART in _archive(content).namelist():
            return read_xlsx(content, sheet, progress)
        grid = read_cells([content], 1, sheet, progress)
    return replace(grid, hidden_rows=entry.extent.hidden_rows, dates_from_1904=entry.extent.dates_from_1904)


def _extents(content: bytes) -> list[Extent]:
    """None for .xlsx, whose sheets are surveyed one at a time."""
    if not content.startswith(ZIP_SIGNATURE):
        return xls_extents(content)
    archive = _archive(content)
    check_size(sum(part.file_size for part in archive.infolist()), "The workbook unpacks to")
    if XLSB_WORKBOOK_PART in archive.namelist():
        return xlsb_extents(archive)
    return ods_extents(archive) if "content.xml" in archive.namelist() else []


def _archive(content: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(content))


@contextlib.contextmanager
def _refusing_damage(content: bytes) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, *_DAMAGE_IN_PARTS) as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in content:
            raise Refusal(
                "The workbook needs a password.",
                "Open it in Excel, remove the password under File, Info, Protect Workbook, and save a copy.",
            ) from error
        raise Refusal(
            "It is damaged or incomplete, or not a workbook.",
            "Copy or export it again. If Excel can open it, save it from there as .xlsx.",
        ) from error
