"""A large sheet, parsed in sections, gives the grid that it gives whole."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pytest

from engine.errors import Cancelled, Refusal
from engine.progress import silent
from engine.sheets import workbook_parser, xlsx, xlsx_parts
from engine.sheets.formats import open_file

SHEET = "xl/worksheets/sheet1.xml"
REWRITES = {
    "as saved": lambda xml: xml,
    "prefixed": lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    "indented": lambda xml: xml.replace(b"<row", b"\n  <row"),
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
    "some rows numbered": lambda xml: re.sub(rb' r="([A-Z]+\d+|\d*[1-9])"', b"", xml),
}


@pytest.fixture
def read(monkeypatch, tmp_path):
    monkeypatch.setattr(xlsx_parts, "_BYTES_AT_ONCE", 1_500)

    def read(workbook, count, rewrite=REWRITES["as saved"], progress=silent):
        workbook.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target:
            for name in source.namelist():
                target.writestr(name, rewrite(source.read(name)) if name == SHEET else source.read(name))
        monkeypatch.setattr(xlsx, "section_count", lambda archive, part: count)
        grid = open_file(tmp_path / "a.xlsx").grid(None, None, None, progress)
        cells = {
            f"{letter}{row}": column.at(line)
            for letter, column in zip(grid.letters, grid.columns, strict=True)
            for line, row in enumerate(grid.rows)
            if column.at(line) is not None
        }
        return cells, list(grid.letters), grid.rows.tolist(), grid.hidden_rows, grid.uncalculated

    return read


def patchy_workbook(seed):
    """Each run of rows has its own first and last column, and some runs are missing."""
    random, workbook = np.random.default_rng(seed), openpyxl.Workbook()
    for top in np.flatnonzero(random.random(12) < 0.8) * 40 + 3:
        left, width = random.integers(2, 6), random.integers(2, 6)
        for row in range(top, top + 40):
            for column in range(left, left + width):
                value = ["tomorrow>", "<row r='9'>", row * 0.5, f"P{row}", "=1+1", "#N/A"][random.integers(6)]
                workbook.active.cell(row, column, value)
            workbook.active.row_dimensions[row].hidden = row % 50 == 0
    workbook.create_sheet("other")["A1"] = "x"
    return workbook


@pytest.mark.parametrize("form", REWRITES)
@pytest.mark.parametrize(("seed", "count"), [(1, 2), (2, 8)])
def test_sections_give_the_whole_sheet(read, monkeypatch, form, seed, count):
    whole = read(patchy_workbook(seed), 1, REWRITES[form])
    assert read(patchy_workbook(seed), count, REWRITES[form]) == whole
    monkeypatch.setattr(workbook_parser, "_CELLS_IN_ONE_CALL", 0)
    assert read(patchy_workbook(seed), count, REWRITES[form]) == whole
    assert len(whole[0]) > 500


def test_a_stray_cell_in_the_last_section_is_never_given_to_the_parser(read):
    workbook = patchy_workbook(3)
    cells = read(workbook, 1)[0]
    workbook.active["XFD900000"] = "stray"
    assert read(workbook, 8)[0] == cells | {"XFD900000": "stray"}


def test_rows_out_of_order_are_refused_rather_than_misplaced(read):
    def first_row_last(xml):
        first = re.search(rb"<row.*?</row>", xml)[0]
        return xml.replace(first, b"").replace(b"</sheetData>", first + b"</sheetData>")

    with pytest.raises(Refusal, match="damaged"):
        read(patchy_workbook(4), 4, first_row_last)


def test_progress_never_goes_back_and_can_cancel(read):
    shares = []
    read(patchy_workbook(5), 8, progress=lambda done, doing: shares.append(done))
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1

    def cancel(done, doing):
        if done > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        read(patchy_workbook(5), 8, progress=cancel)
