"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import contextlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.sheets import xlsx_survey
from engine.sheets.grid import Grid, column_letter, grid_from
from engine.sheets.limits import check_size

ZIP_SIGNATURE, COMPOUND_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, EOFError, KeyError, ValueError, RuntimeError)


def list_sheets(content: bytes) -> dict[str, bool]:
    """Each worksheet's name, and whether it is visible."""
    with _refusing_damage(content):
        if content.startswith(ZIP_SIGNATURE):
            check_size(sum(part.file_size for part in _archive(content).infolist()), "The workbook unpacks to")
        sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheets_metadata
    return {sheet.name: sheet.visible == Visibility.Visible for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet}


def read_worksheet(content: bytes, sheet: str, progress: Progress) -> Grid:
    with _refusing_damage(content):
        if not content.startswith(ZIP_SIGNATURE) or xlsx_survey.WORKBOOK_PART not in _archive(content).namelist():
            return _read(content, sheet, progress)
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


def _read(content: bytes, name: str, progress: Progress) -> Grid:
    sheet = _parsed(content, name, portion(progress, 0, 0.7))
    if sheet.start is None or sheet.end is None:
        return Grid([], np.arange(0), [], name)
    grid = grid_from(sheet.iter_rows(preserve_errors=True), sheet.height, portion(progress, 0.7, 1))
    last_row, last_column = sheet.end
    return replace(
        grid,
        sheet=name,
        rows=grid.rows + (last_row + 1 - len(grid.rows)),
        letters=[column_letter(place) for place in range(last_column + 1 - len(grid.columns), last_column + 1)],
    )


def _parsed(content: bytes, name: str, progress: Progress) -> CalamineSheet:
    """The parser offers no place to cancel, so it works in a thread that can be walked away from."""
    pool = ThreadPoolExecutor(1)
    parsing = pool.submit(
        lambda: CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(name, load_merged_cells=False)
    )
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
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in content:
            raise Refusal(
                "The workbook needs a password.",
                "Open it in Excel, remove the password under File, Info, Protect Workbook, and save a copy.",
            ) from error
        raise Refusal(
            "It is damaged or incomplete, or not a workbook.",
            "Copy or export it again. If Excel can open it, save it from there as .xlsx.",
        ) from error
