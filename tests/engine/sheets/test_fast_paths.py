"""Each shortcut for large columns gives what the general way does."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from engine.arrays import DAY
from engine.columns import Labels
from engine.errors import Refusal
from engine.progress import silent
from engine.sheets import delimited, packed, row_grid, text_grid
from engine.sheets.date_text import date_candidates
from engine.sheets.grid import Cells
from engine.sheets.layout import find_layout
from engine.sheets.numbers import number_readings
from engine.sheets.packed import PackedTexts
from engine.sheets.reading import FOUND, read_sheet
from engine.sheets.row_grid import grid_from_rows
from engine.sheets.sheet import Sheet
from engine.sheets.text_blocks import split_block

ROWS = 4_000
STRAYS = ["", "NA", "<0.5", "999", "-0", ".5", "007", "1,286", "1|2", " 1.5", "1.5 ", "not done", "1\n2", "é", "\xa0"]
STRAYS += ["1\x002", "5\x00", '5" tall', "x" * 8, "x" * 32, "x" * 33, "é" * 17, " " * 40, "1" * 40]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_LETTERS_AT_ONCE", 3_000)
    monkeypatch.setattr(text_grid, "_ROWS_IN_RUN", 700)


def plain_rows(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True))


def fast_grid(text):
    return delimited.read_delimited(delimited.open_text(text.encode(), "utf-8"), 1, ",", silent)


def contents(grid):
    return grid.lengths.tolist(), [(cells.codes.tolist(), list(cells.values)) for cells in grid.columns]


def findings(sheet):
    columns = [
        (column.codes.tolist(), column.levels) if isinstance(column, Labels) else column.values.tobytes()
        for column in sheet.columns.values()
    ]
    return list(sheet.columns), columns, sheet.rows.tolist(), sheet.questions, sheet.problems, sheet.notes


def messy_table(seed):
    random = np.random.default_rng(seed)
    deviates = random.normal(size=ROWS)
    days = np.datetime64("2000-01-01") + random.integers(0, 3_000, ROWS) * DAY
    columns = {
        "ID": [f"P{number:08}" for number in random.integers(0, 20 * ROWS, ROWS)],
        "Size (µm), as measured at the first visit": [f"{value:.3f}" for value in deviates],
        "full": [repr(value) for value in (deviates * 10.0 ** random.integers(-9, 9, ROWS)).tolist()],
        "comma": [f"{value:.3f}".replace(".", ",") for value in deviates + 9],
        "2019": [str(number) for number in random.integers(0, 2_500, ROWS)],
        "day": [str(day) for day in days],
        "ward": [f"W{number}" for number in random.integers(0, 20, ROWS)],
        "key": [f"{number:x>36}" for number in random.integers(0, ROWS, ROWS)],
    }
    for cells in columns.values():
        for line in random.integers(0, ROWS // 2, 40):
            cells[line] = STRAYS[random.integers(len(STRAYS))]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    rows[3_000], rows[3_200], rows[3_300], rows[3_500] = rows[3_000][:3], [], list(columns), [*rows[3_500], "1"]
    return [list(columns), *rows, ["Total", "12.5"]]


@pytest.mark.parametrize(
    ("seed", "ending", "quoting"),
    [(1, "\n", csv.QUOTE_MINIMAL), (2, "\r\n", csv.QUOTE_MINIMAL), (3, "\r", csv.QUOTE_ALL)],
)
def test_a_text_file_gives_the_sheet_that_its_rows_do(tmp_path, seed, ending, quoting):
    text = io.StringIO()
    csv.writer(text, lineterminator=ending, quoting=quoting).writerows(messy_table(seed))
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    fast = read_sheet(tmp_path / "a.csv")
    grid = replace(grid_from_rows(plain_rows(text.getvalue()), silent), separator=",")
    general = Sheet(replace(fast.table, grid=grid, layout=find_layout(grid, None)), FOUND, silent)
    assert contents(fast.table.grid) == contents(grid)
    assert findings(fast) == findings(general)
    assert fast.problems
    assert isinstance(fast.table.grid.columns[2].values, PackedTexts)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_any_text_is_split_as_the_csv_module_splits_it(separator):
    random, split = np.random.default_rng(7), 0
    pieces = ["a", "é", " ", "\0", "\n", "\r", "\r\n", '"', '""', '"a,\r\n\tb"', '"a"","""', *[separator] * 4]
    for _ in range(4_000):
        text = "".join(pieces[place] for place in random.integers(0, len(pieces), random.integers(1, 9)))
        if block := split_block(text, separator):
            split += 1
            spans = zip(block.starts, block.sizes, strict=True)
            cells = (block.content[start : start + size].decode() for start, size in spans)
            assert [[next(cells) for _ in range(length)] for length in block.lengths] == plain_rows(text, separator)
    assert split > 1_500


def test_a_cell_of_many_lines_may_cross_the_end_of_a_block():
    text = "a,b\n" + "".join(f'{row},"one\ntwo\r\n\nthree"\n' for row in range(600)) + "\n" * 7_000 + "x"
    assert contents(fast_grid(text)) == contents(grid_from_rows(plain_rows(text), silent))


@pytest.mark.parametrize("cell", ['"open', '"shut"early', "x" * 200_000], ids=["open", "early", "long"])
def test_a_fault_far_down_is_named_by_its_row(cell):
    with pytest.raises(Refusal, match="Row 2002 has"):
        fast_grid("a,b\n" + '1,"two\nlines"\n' * 2_000 + f"2,{cell}\n" + "3,c\n" * 50)


def test_cells_kept_as_text_lose_their_wrapping_however_they_are_quoted():
    assert list(fast_grid('id,x\n="001",1\n' + '"=""002""",1\n' * 900).columns[0].values) == ["id", "001", "002"]


@pytest.mark.parametrize("time", [" 13:05", "T00:00:00", " 23:59:59"])
def test_an_iso_date_with_a_time_is_read_as_any_other_spelling_is(time):
    assert date_candidates(f"2014-03-05{time}") == date_candidates(f"2014/03/05{time}") == ((2014, 3, 5),) * 3


def test_long_ids_that_recur_far_apart_stay_one_level(monkeypatch, tmp_path):
    monkeypatch.setattr(row_grid, "_MOST_REMEMBERED", 1_200)
    ids = [f"P{number % 3_000:040}" for number in range(6_000)]
    (tmp_path / "a.csv").write_text("".join(f"{cell},1\n" for cell in ["id", *ids, "NA"]).replace("id,1", "id,x"))
    column = read_sheet(tmp_path / "a.csv").columns["id"]
    assert (len(column.levels), column.codes[-1]) == (3_000, -1)
    assert [column.levels[code] for code in column.codes[:-1]] == ids


@pytest.mark.parametrize("hashes", [packed._hashes, lambda texts: texts.view(np.uint64)[1::2].copy()])
def test_texts_are_numbered_as_they_first_occur_even_if_they_share_a_hash(monkeypatch, hashes):
    monkeypatch.setattr(packed, "_hashes", hashes)
    texts = [b"%08d%d" % (first, last) for first, last in np.random.default_rng(5).integers(0, 30, (1_000, 2))]
    codes, distinct = packed.numbered(np.array(texts, "S16"))
    assert distinct.tolist() == list(dict.fromkeys(texts))
    assert distinct[codes].tolist() == texts


def test_packed_texts_are_indexed_as_a_list_is():
    texts = np.concatenate([np.array([b"a ", "é".encode()], "S8"), packed.references(np.array([256, 0]))])
    values, listed = PackedTexts(texts, [str(number) for number in range(257)]), ["a", "é", "256", "0"]
    bounds = [None, *range(-5, 6)]
    assert [values[place] for place in range(-4, 4)] == listed * 2
    for place in (slice(start, stop, step) for start in bounds for stop in bounds for step in (None, 2, -1)):
        assert list(values[place]) == listed[place]


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("odd", ["1", "-0", "-0.0", ".5", "5.", "007", "9007199254740993", "1" * 40, "1e-05", "1E5"])
def test_plain_numbers_are_rounded_as_float_rounds_them(odd, mark):
    random = np.random.default_rng(6)
    numbers = (random.normal(size=600) * 10.0 ** random.integers(-9, 9, 600)).tolist()
    texts = list(dict.fromkeys([*(f"{number:{form}}" for number in numbers for form in ("", ".4f", ".24e")), odd]))
    written = [text.replace(".", mark) for text in texts]
    in_file = fast_grid("".join(f'"{text}"\n' for text in written)).columns[0]
    for cells in (in_file, Cells(np.arange(len(texts)), written)):
        readings = number_readings(cells)
        read = readings.point if mark == "." else readings.comma
        assert read.tobytes() == np.array([float(text) for text in texts]).tobytes()


@pytest.mark.parametrize("odd", ["1|2", "1 2", "1-2", "-", "1e0005", "1e+999", "true", "nan", "1_0", "1]", "\x011"])
def test_what_is_no_number_is_none_among_plain_numbers(odd):
    cells = fast_grid("".join(f"{number}.25\n" for number in range(1_500)) + odd).columns[0]
    assert number_readings(cells).readable.tolist() == [True] * 1_500 + [False]
