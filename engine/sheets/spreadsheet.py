"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import contextlib
import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import TypeVar
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.sheets import xlsx_survey
from engine.sheets.extents import XLSB_WORKBOOK_PART, Extent, ods_extents, xls_extents, xlsb_extents
from engine.sheets.grid import Grid, column_letter
from engine.sheets.limits import check_size
from engine.sheets.row_grid import grid_from_rows

ZIP_SIGNATURE, COMPOUND_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, struct.error, EOFError, OSError)
_DAMAGE_IN_PARTS = (LookupError, ValueError, RuntimeError)  # a part is absent, garbled or encrypted

Part = TypeVar("Part")


@dataclass(frozen=True, slots=True)
class SheetEntry:
    visible: bool
    extent: Extent  # empty for .xlsx


def list_sheets(content: bytes, progress: Progress) -> dict[str, SheetEntry]:
    with _refusing_damage(content):
        extents = dict(enumerate(_extents(content)))
        sheets = _parsed(content, lambda workbook: workbook.sheets_metadata, progress)
    return {
        sheet.name: SheetEntry(sheet.visible == Visibility.Visible, extents.get(place, Extent()))
        for place, sheet in enumerate(sheets)
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def read_worksheet(content: bytes, sheet: str, entry: SheetEntry, progress: Progress) -> Grid:
    with _refusing_damage(content):
        if not content.startswith(ZIP_SIGNATURE) or xlsx_survey.WORKBOOK_PART not in _archive(content).namelist():
            grid = _read(content, sheet, progress)
            return replace(grid, hidden_rows=entry.extent.hidden_rows, dates_from_1904=entry.extent.dates_from_1904)
        survey = xlsx_survey.survey(_archive(content), sheet, portion(progress, 0, 0.15))
        if survey.is_sparse:
            compact = xlsx_survey.compacted(_archive(content), sheet, portion(progress, 0.15, 0.15))
            grid = _read(compact.content, sheet, portion(progress, 0.15, 1))
            letters = {column_letter(place): letters for place, letters in enumerate(compact.letters)}
            rows = np.array(compact.rows, np.int64)[grid.rows - 1]
            grid = replace(grid, rows=rows, letters=[letters[moved] for moved in grid.letters])
        else:
            grid = _read(content, sheet, portion(progress, 0.15, 1))
    return replace(
        grid, hidden_rows=survey.hidden_rows, uncalculated=survey.uncalculated, dates_from_1904=survey.dates_from_1904
    )


def _extents(content: bytes) -> list[Extent]:
    """None for .xlsx, whose sheets are surveyed one at a time."""
    if not content.startswith(ZIP_SIGNATURE):
        return xls_extents(content)
    archive = _archive(content)
    check_size(sum(part.file_size for part in archive.infolist()), "The workbook unpacks to")
    if XLSB_WORKBOOK_PART in archive.namelist():
        return xlsb_extents(archive)
    return ods_extents(archive) if "content.xml" in archive.namelist() else []


def _read(content: bytes, name: str, progress: Progress) -> Grid:
    sheet = _parsed(
        content, lambda book: book.get_sheet_by_name(name, load_merged_cells=False), portion(progress, 0, 0.7)
    )
    if sheet.start is None or sheet.end is None:
        return Grid([], np.arange(0), [], np.arange(0), name)
    grid = grid_from_rows(sheet.iter_rows(preserve_errors=True), sheet.height, portion(progress, 0.7, 1))
    last_row, last_column = sheet.end
    return replace(
        grid,
        sheet=name,
        rows=grid.rows + (last_row + 1 - len(grid.rows)),
        letters=[column_letter(place) for place in range(last_column + 1 - len(grid.columns), last_column + 1)],
    )


def _parsed(content: bytes, take: Callable[[CalamineWorkbook], Part], progress: Progress) -> Part:
    """The parser offers no place to cancel, so it works in a thread that can be walked away from."""
    pool = ThreadPoolExecutor(1)
    parsing = pool.submit(lambda: take(CalamineWorkbook.from_filelike(io.BytesIO(content))))
    pool.shutdown(wait=False)
    done = 0.0
    while wait([parsing], timeout=0.1).not_done:
        done += (1 - done) * min(0.5, 1e6 / len(content))
        progress(done, "Opening the sheet")
    return parsing.result()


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
