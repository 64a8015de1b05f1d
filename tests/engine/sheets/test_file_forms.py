"""Any clean table, written in any form, reads back equal; what cannot be read is refused by its cause."""

import csv
import datetime as dt
import html
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from engine.columns import Labels
from engine.errors import Cancelled, Refusal, Unanswered
from engine.sheets import limits
from engine.sheets.choices import ReadingChoices
from engine.sheets.reading import read_sheet
from tests.support import SAMPLES

SAVED = Path(__file__).parent / "saved"  # invented patients, in workbooks saved by LibreOffice 7.4
WORDS = ["Död i cancer", "Lätt; övrig", 'said "no"', "None", "=1+1", "<b>", "Måttlig, svår"]


def random_table(random):
    count = int(random.integers(30, 80))
    return {
        "id": [f"{number:06}" for number in random.permutation(5000)[:count]],
        "born": [dt.date(1930, 1, 1) + dt.timedelta(int(days)) for days in random.integers(0, 20_000, count)],
        "lab": [None if random.random() < 0.1 else round(float(v), 3) for v in random.uniform(0.1, 3, count)],
        "days": [int(days) for days in random.integers(0, 5000, count)],
        "group": [WORDS[place] for place in random.integers(0, len(WORDS), count)],
    }


def rows_of(table):
    return [list(table), *map(list, zip(*table.values(), strict=True))]


def write_text(table, path, random):
    separator = str(random.choice([",", ";", "\t", "|"]))
    mark = "," if separator != "," and random.random() < 0.5 else "."
    pattern = str(random.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y", "%d/%m/%Y 00:00"]))

    def spelled(value):
        if isinstance(value, dt.date):
            return value.strftime(pattern)
        return str(value).replace(".", mark) if isinstance(value, float) else value

    text = io.StringIO(newline="")
    text.write(str(random.choice(["", f"sep={separator}\n", "Audit of patients\n\n", "# exported\n# by us\n"])))
    writer = csv.writer(text, delimiter=separator, lineterminator=str(random.choice(["\n", "\r\n"])))
    writer.writerows([map(spelled, row) for row in rows_of(table)])
    writer.writerows([[], ["Total", len(table["id"])], ["Source: the registry"]][: random.integers(0, 4)])
    path.write_bytes(text.getvalue().encode(str(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))))


def workbook_of(rows, top=1, left=1):
    workbook = openpyxl.Workbook()
    for row, cells in enumerate(rows, top):
        for column, value in enumerate(cells, left):
            cell = workbook.active.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type = "s"
    return workbook


def write_xlsx(table, path, random):
    workbook_of(rows_of(table), int(random.integers(1, 5)), int(random.integers(1, 4))).save(path)


def write_web_page(table, path, _):
    rows = ("".join(f"<td>{html.escape('' if v is None else str(v))}" for v in row) for row in rows_of(table))
    path.write_text("<html><table><tr>" + "<tr>".join(rows) + "</table>", encoding="utf-8")


def write_stata(table, path, _):
    frame = pd.DataFrame(table).assign(born=pd.to_datetime(table["born"]))
    frame = frame.astype({"lab": "float32", "group": "category"})
    frame.to_stata(path, write_index=False, version=118, convert_dates={"born": "td"})


def write_ods(table, path, _, hidden=(), after=""):
    def cell(value):
        if isinstance(value, str):
            return (
                f'<table:table-cell office:value-type="string"><text:p>{html.escape(value)}</text:p></table:table-cell>'
            )
        if isinstance(value, dt.date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'
        return (
            "<table:table-cell/>"
            if value is None
            else f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        )

    shown = dict.fromkeys(hidden, ' table:visibility="filter"')
    rows = "".join(
        f"<table:table-row{shown.get(row, '')}>{''.join(map(cell, cells))}</table:table-row>"
        for row, cells in enumerate(rows_of(table), 1)
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<doc><table:table table:name="S">{rows}{after}</table:table></doc>')


def write_xlsb(table, path, _, stray=None, hidden=(), from_1904=False):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def cell(column, value):
        if isinstance(value, str | dt.date):
            return record(6, struct.pack("<II", column, 0) + wide(str(value)))
        return b"" if value is None else record(5, struct.pack("<IId", column, 0, value))

    lines = {row: b"".join(cell(*each) for each in enumerate(cells)) for row, cells in enumerate(rows_of(table))}
    lines |= {stray[0]: cell(stray[1], "x")} if stray else {}
    cells = b"".join(
        record(0, struct.pack("<I7xB5x", row, 16 * (row + 1 in hidden))) + line for row, line in lines.items()
    )
    extent = struct.pack("<4I", 0, max(lines), 0, stray[1] if stray else len(table) - 1)
    sheet = record(156, struct.pack("<II", 0, 1) + wide("r1") + wide("S"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "xl/workbook.bin", record(153, struct.pack("<I8x", from_1904)) + sheet + record(144) + record(132)
        )
        link = '<Relationship Id="r1" Target="worksheets/sheet1.bin" Type="http://a/worksheet"/>'
        archive.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")
        root = '<Relationship Id="r1" Target="xl/workbook.bin" Type="http://a/relationships/officeDocument"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        archive.writestr("xl/worksheets/sheet1.bin", record(148, extent) + record(145) + cells + record(146))


def values_of(column):
    if isinstance(column, Labels):
        return [column.levels[code] for code in column.codes]
    return [None if missing else value for value, missing in zip(column.values.tolist(), column.missing, strict=True)]


@pytest.mark.parametrize(
    ("write", "seed"),
    [(write_text, seed) for seed in range(40)]
    + [
        (write, seed) for write in (write_xlsx, write_web_page, write_stata, write_ods, write_xlsb) for seed in range(3)
    ],
)
def test_a_clean_table_reads_back_equal(tmp_path, write, seed):
    random = np.random.default_rng(seed)
    table, path = random_table(random), tmp_path / "name says nothing.xls"
    write(table, path, random)
    sheet = read_sheet(path)
    assert {name: values_of(column) for name, column in sheet.columns.items()} == table
    assert (sheet.questions, sheet.problems) == ({}, ())


@pytest.fixture
def table():
    return random_table(np.random.default_rng(1))


@pytest.mark.parametrize("address", ["XFD5000", "Z1048576", "XFD1048576"])
def test_a_stray_cell_in_xlsx_changes_nothing(tmp_path, table, address):
    workbook = workbook_of(rows_of(table), top=3, left=2)
    workbook.active[address] = "x"
    workbook.active.row_dimensions[6].hidden = True
    workbook.save(tmp_path / "stray.xlsx")
    sheet = read_sheet(tmp_path / "stray.xlsx")
    assert {name: values_of(column) for name, column in sheet.columns.items()} == table
    assert (sheet.rows[0], sheet.rows[sheet.hidden].tolist()) == (4, [6])


def test_a_stray_cell_in_ods_or_xlsb_is_named(tmp_path, table):
    stray = '<table:table-cell table:number-columns-repeated="25"/><table:table-cell office:value-type="float"/>'
    gap = f'<table:table-row table:number-rows-repeated="{1_048_574 - len(table["id"])}"><table:table-cell/>'
    write_ods(table, tmp_path / "a", None, after=f"{gap}</table:table-row><table:table-row>{stray}</table:table-row>")
    write_xlsb(table, tmp_path / "b", None, stray=(4999, 16383))
    for name, address in (("a", "Z1048576"), ("b", "XFD5000")):
        with pytest.raises(Refusal, match=address):
            read_sheet(tmp_path / name)


@pytest.mark.parametrize("write", [write_ods, write_xlsb])
def test_hidden_rows_are_noticed(tmp_path, table, write):
    write(table, tmp_path / "a", None, hidden=(3, 9))
    sheet = read_sheet(tmp_path / "a")
    assert sheet.rows[sheet.hidden].tolist() == [3, 9]


@pytest.mark.parametrize(("name", "count"), [("hidden_rows.xls", 60), ("hidden_rows_short.xls", 9)])
def test_hidden_rows_in_xls_saved_by_libreoffice_are_noticed(name, count):
    sheet = read_sheet(SAVED / name)
    assert (len(sheet.rows), sheet.rows[sheet.hidden].tolist()) == (count, [3, 9])


def test_bare_day_numbers_follow_the_workbooks_date_system(tmp_path):
    write_xlsb({"id": ["a", "b"], "day": [40_000, 40_001]}, tmp_path / "a", None, from_1904=True)
    assert read_sheet(tmp_path / "a").dates("day").column.values[0].item() == dt.date(2013, 7, 7)


def test_a_stray_cell_in_xls_is_named():
    with pytest.raises(Refusal, match="IV65536"):
        read_sheet(SAVED / "stray_cell.xls")


def test_hidden_sheets_are_passed_over_and_twin_sheets_asked_about(tmp_path, table):
    workbook, path = workbook_of(rows_of(table)), tmp_path / "a.xlsx"
    twin = workbook.copy_worksheet(workbook.active)
    twin.append(rows_of(table)[1])
    twin.sheet_state = "hidden"
    workbook.save(path)
    assert len(read_sheet(path, wanted=["id"]).rows) == len(table["id"])
    twin.sheet_state = "visible"
    workbook.save(path)
    with pytest.raises(Unanswered) as asked:
        read_sheet(path, wanted=["id"])
    assert asked.value.questions[0].key == ("sheet",)


def test_a_table_without_headings_keeps_its_first_row(tmp_path, table):
    workbook_of(rows_of(table)[1:]).save(tmp_path / "a.xlsx")
    assert values_of(read_sheet(tmp_path / "a.xlsx").columns["Column A"]) == table["id"]


def test_repeated_headings_are_told_apart(tmp_path):
    (tmp_path / "a.csv").write_text("id,age,age\nA,50,61\nB,52,63\n")
    assert list(read_sheet(tmp_path / "a.csv").columns) == ["id", "age (column B)", "age (column C)"]


def test_a_last_patient_with_an_operation_called_total_stays(tmp_path):
    (tmp_path / "a.csv").write_text("operation,age,days\nTotal,50,7\nPartial,52,8\nTotal,60,9\n")
    assert len(read_sheet(tmp_path / "a.csv").rows) == 3


def test_cells_separated_by_runs_of_spaces(tmp_path):
    (tmp_path / "a.txt").write_text("Rates, by age\n\n  Year   Age   Rate\n  1990     0   0.005\n  1990  110+   .\n")
    columns = read_sheet(tmp_path / "a.txt").columns
    assert [values_of(columns[name]) for name in columns] == [[1990, 1990], ["0", "110+"], [0.005, None]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"id,age\n", "no table"),
        (b'id,note\n1,"open\n2,b\n3,c\n', "Row 2 has a quotation mark"),
        (b"<stata_dta><header>", "Stata"),
        (b"a" + b",a" * 2000 + b"\n1\n", "2,000 columns"),
        (b"a,b\n" + b"1,2\n" * 5_000_500, "5,000,000 rows"),
        ((SAMPLES / "12_password.xlsx").read_bytes(), "password"),
        ((SAMPLES / "clean.xlsx").read_bytes()[:4000], "damaged"),
        ((SAMPLES / "14_excel_97.xls").read_bytes()[:3000], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        read_sheet(tmp_path / "a.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 20_000)
    with pytest.raises(Refusal, match="unpacks"):
        read_sheet(SAMPLES / "clean.xlsx")


@pytest.mark.parametrize("name", ["clean.xlsx", "14_excel_97.xls", "15_libreoffice.ods", "clean.csv"])
def test_damage_never_gives_anything_but_a_table_or_a_refusal(tmp_path, name):
    random, refused = np.random.default_rng(0), 0
    for _ in range(25):
        content = np.frombuffer((SAMPLES / name).read_bytes(), np.uint8).copy()
        content[random.integers(0, len(content), 6)] = random.integers(0, 256, 6)
        (tmp_path / name).write_bytes(content.tobytes())
        try:
            assert len(read_sheet(tmp_path / name).rows) > 0
        except Refusal:
            refused += 1
    assert refused


def test_a_wrong_encoding_is_named():
    with pytest.raises(Refusal, match="encoding"):
        read_sheet(SAMPLES / "01_swedish.csv", choices=ReadingChoices(encoding="utf-8"))


def test_reading_can_be_cancelled():
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_sheet(SAMPLES / "clean.xlsx", progress=cancel)


def test_a_first_accent_far_down_the_file_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("n,town\n" + "1,Stockholm and around\n" * 20_000 + "2,Malmö\n", encoding="utf-8")
    assert read_sheet(tmp_path / "a.csv").columns["town"].levels[0] == "Malmö"


def test_lines_about_the_export_are_not_taken_for_headings(tmp_path):
    (tmp_path / "a.csv").write_text("Report:,Audit\nDate:,2020-01-01\n\nid,days,status\n1,3,0\n2,4,1\n3,4,1\n")
    assert list(read_sheet(tmp_path / "a.csv").columns) == ["id", "days", "status"]
