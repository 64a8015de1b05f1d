import math

import numpy as np
import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from engine import DEVICE_NOTICE, SIMULATED_NOTICE, __version__
from engine.errors import Cancelled
from engine.results.result import Result
from engine.results.tables import Field, Style, Table
from engine.sheets import workbook
from engine.sheets.workbook import save_workbook
from tests.sample_results import CHECKSUM, patient_list, sample_result


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.xlsx"


def sheets(path):
    with CalamineWorkbook.from_path(path) as book:
        return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def column_result(values, style=Style.TEXT, titles=("T",)):
    rows = [{"v": value} for value in values]
    return Result("R", "", tables=[Table(title, title, (Field("v", "V", style),), rows) for title in titles])


def test_tables_keep_their_numbers_and_text_stays_text(path):
    save_workbook([sample_result()], path)
    notice, heading, first, second, *_ = openpyxl.load_workbook(path)["Survival by group"].rows
    assert notice[0].value == SIMULATED_NOTICE
    assert heading[4].value == "Alive at 5 years (95% CI): lower limit"
    assert [cell.value for cell in first] == ["=1+1", 3, "2 (67%)", 2 / 3, 1 / 3, 2.5 / 3, 0.3]
    assert (first[0].data_type, first[0].quotePrefix, first[3].number_format) == ("s", True, "0.0%")
    assert second[0].value == "<b>bold</b>"
    about = str(sheets(path)["About"])
    assert all(text in about for text in (CHECKSUM, __version__, DEVICE_NOTICE, SIMULATED_NOTICE, "Kaplan-Meier"))


def test_any_number_reads_back_exactly(path):
    random = np.random.default_rng(1)
    values = random.normal(size=2500) * 10.0 ** random.integers(-30, 30, 2500)
    save_workbook([column_result([*values, math.nan, math.inf, [1995.0, 0.1]], Style.NUMBER)], path)
    assert [row[0] for row in sheets(path)["T"][1:]] == [*values, "not estimable", "∞", "1995, 0.1"]


def test_any_text_reads_back_exactly(path):
    random = np.random.default_rng(2)
    pieces = ["=", "<", "&", '"', " ", "\n", "\r", "\x01", "_x0041_", "é", "위암", "😀", "]]>", "007"]
    values = ["".join(random.choice(pieces, 5)) for _ in range(300)]
    save_workbook([column_result(values)], path)
    assert [row[0] for row in sheets(path)["T"][1:]] == values


def test_sheet_names_are_made_safe_and_distinct(path):
    titles = ["a/b: [c]?", "About", "history", "'?'", "x" * 40, "X" * 41, "😀" * 20, 'R&D "1"']
    save_workbook([column_result([1], titles=titles)], path)
    expected = ["a b c", "About (2)", "history (2)", "Table", "x" * 31, "X" * 27 + " (2)", "😀" * 15, 'R&D "1"']
    assert list(sheets(path))[1:] == expected


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(path, monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_PER_SHEET", 2)
    save_workbook([column_result([1, 2, 3])], path)
    assert list(sheets(path).values())[1:] == [[["V"], [1], [2]], [["V"], [3]]]


def test_hiding_small_counts_leaves_out_patients_and_tables_for_scripts(path):
    result = sample_result(tables=[*sample_result().tables, Table("fit", "", (), [{"events": 3}])])
    save_workbook([result], path)
    assert sheets(path)["fit"][1:] == [["events"], [3]]
    save_workbook([result], path, hide_small_counts=True)
    book = sheets(path)
    assert list(book) == ["About", "Survival by group", "Who was used and who was left o"]
    assert book["Survival by group"][2][1:3] == ["<5", "<5"]
    assert "rows 17" not in str(book)


def test_cancelling_leaves_the_old_file_and_nothing_else(path):
    def cancel_half_way(done, doing):
        if done > 0.5:
            raise Cancelled

    path.write_bytes(b"old")
    with pytest.raises(Cancelled):
        save_workbook([sample_result(tables=[patient_list(3000)])], path, progress=cancel_half_way)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}
