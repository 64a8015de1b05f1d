"""Each shortcut for large columns gives what the general way does."""

import csv
import datetime as dt

import numpy as np
import pytest

from engine.arrays import DAY
from engine.columns import Labels
from engine.progress import silent
from engine.sheets import grid, packed
from engine.sheets.grid import Cells, grid_from
from engine.sheets.numbers import number_readings
from engine.sheets.packed import PackedValues
from engine.sheets.reading import read_sheet

ROWS = 4_000
PACKABLE = ["", "NA", "<0.5", "999", "-0", ".5", "007", "1,286", "1|2", "x" * 24]
UNPACKABLE = [" 1.5", "1.5 ", "not done", "1\n2", "1\x002", "5\x00", "é", "\xa0", "x" * 25]


def columns_of(seed, strays):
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
        "ward": [f"W{number}" for number in random.integers(0, 1_500, ROWS)],
    }
    for cells in columns.values():
        for line in random.integers(0, ROWS, 60):
            cells[line] = PACKABLE[random.integers(len(PACKABLE))]
        for stray in strays:
            cells[10] = cells[random.integers(ROWS - 100, ROWS)] = stray
        cells[20] = " early é "
    return columns


def contents(cells):
    return cells.codes.tolist(), list(cells.values)


def findings(sheet):
    columns = [
        (column.codes.tolist(), column.levels) if isinstance(column, Labels) else column.values.tobytes()
        for column in sheet.columns.values()
    ]
    return list(sheet.columns), columns, sheet.rows.tolist(), sheet.questions, sheet.problems, sheet.notes


@pytest.fixture
def both_ways(monkeypatch):
    def both_ways(work):
        monkeypatch.setattr(grid, "_BATCHES_IN_RUN", 2)
        fast = work()
        monkeypatch.setattr(grid, "_MANY_VALUES", np.inf)
        return fast, work()

    return both_ways


@pytest.mark.parametrize("strays", [[], *([stray] for stray in [*UNPACKABLE, 1.5, True, dt.date(2020, 1, 2)])])
def test_packed_columns_hold_the_same_cells(both_ways, strays):
    rows = list(zip(*columns_of(1, strays).values(), strict=True))
    fast, general = both_ways(lambda: grid_from(rows, ROWS, silent))
    assert [contents(cells) for cells in fast.columns] == [contents(cells) for cells in general.columns]
    assert {isinstance(cells.values, PackedValues) for cells in fast.columns} == {not strays}


@pytest.mark.parametrize(("seed", "remembered"), [(2, 50_000), (3, 50_000), (4, 2_100)])
def test_packed_columns_give_the_same_sheet(both_ways, monkeypatch, tmp_path, seed, remembered):
    monkeypatch.setattr(grid, "_MOST_REMEMBERED", remembered)
    columns, path = columns_of(seed, []), tmp_path / "wide.csv"
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    rows[3_000], rows[3_500] = rows[3_000][:3], [*rows[3_500], "1"]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *rows, ["Total", "12.5"]])
    fast, general = both_ways(lambda: read_sheet(path))
    assert findings(fast) == findings(general)
    assert fast.problems
    assert isinstance(fast.table.grid.columns[2].values, PackedValues)


def test_texts_that_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(packed, "_MIXER", np.uint64(0))  # only the last eight letters count
    texts = [f"{first:08}{last}" for first, last in np.random.default_rng(5).integers(0, 9, (300, 2))]
    assert packed.first_places(np.array(texts, np.bytes_)).tolist() == [texts.index(text) for text in texts]


def test_packed_values_are_indexed_as_a_list_is():
    values, listed = PackedValues(["é", 1.5], np.array([b"a", b"bc", b"d"])), ["é", 1.5, "a", "bc", "d"]
    bounds = [None, *range(-6, 7)]
    slices = [slice(start, stop, step) for start in bounds for stop in bounds for step in (None, 2, -1)]
    for place in [*range(-5, 5), *slices]:
        assert values[place] == listed[place]


@pytest.mark.parametrize("odd", ["1", "-0", "-0.0", ".5", "5.", "007", "9007199254740993", "1" * 40, "1e-05"])
def test_plain_numbers_are_rounded_as_float_rounds_them(odd):
    random = np.random.default_rng(6)
    numbers = (random.normal(size=600) * 10.0 ** random.integers(-20, 20, 600)).tolist()
    texts = [*(f"{number:{form}}" for number in numbers for form in ("", ".4f", ".25e")), odd]
    read = number_readings(Cells(np.arange(len(texts)), texts)).point
    assert read.tobytes() == np.array([float(text) for text in texts]).tobytes()
