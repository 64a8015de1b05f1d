"""Reading an .xlsx sheet, which is surveyed on its way to the parser."""

import io
import zipfile
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from engine.progress import Progress, portion
from engine.sheets.grid import Grid
from engine.sheets.workbook_parser import read_cells
from engine.sheets.xlsx_compaction import compacted
from engine.sheets.xlsx_parts import WORKBOOK_PART, sheet_part, whole_rows
from engine.sheets.xlsx_sections import section_count, sections
from engine.sheets.xlsx_survey import SparseSheet, Survey


def read_xlsx(content: bytes, sheet: str, progress: Progress) -> Grid:
    archive = zipfile.ZipFile(io.BytesIO(content))
    part, progress = sheet_part(archive, sheet), _never_back(progress)
    surveying, reading = portion(progress, 0, 0.2), portion(progress, 0.2, 1)
    survey, count = Survey(archive.read(WORKBOOK_PART), part.file_size), section_count(archive, part)
    pieces = survey.passing(whole_rows(archive, part, surveying))
    try:
        workbooks: Iterable[bytes] = [content]
        if count > 1:
            workbooks = sections(archive, part, pieces, count)
        else:
            deque(pieces, maxlen=0)  # the survey alone
        grid = read_cells(workbooks, count, sheet, reading)
    except SparseSheet:
        compact = compacted(archive, part, surveying)
        grid = compact.restored(read_cells([compact.content], 1, sheet, reading))
    return replace(
        grid, hidden_rows=survey.hidden_rows, uncalculated=survey.uncalculated(), dates_from_1904=survey.dates_from_1904
    )


def _never_back(progress: Progress) -> Progress:
    """For steps that take turns: it stays at the furthest that any has reported."""
    furthest = (0.0, "Opening the sheet")

    def report(done: float, doing: str) -> None:
        nonlocal furthest
        if done > furthest[0]:
            furthest = done, doing
        progress(*furthest)

    return report
