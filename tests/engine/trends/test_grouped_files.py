import gzip

import numpy as np
import pytest

from engine.errors import Refusal, Unanswered
from engine.progress import silent
from engine.sheets.choices import ReadingChoices
from engine.trends.from_file import grouped_data
from engine.trends.grouped_file import GroupedColumns
from engine.trends.grouped_table import open_grouped
from engine.trends.series import Statistic
from tests.simulated_trends import series_from, simulate, two_cancers

TABLE = simulate(2005, 2019, 3, patients=1400)
BOTH = two_cancers(3)


def read(path, wanted=None, expected_over=None, **columns):
    file = open_grouped(path, ReadingChoices(), filter(None, columns.values()), silent)
    return grouped_data(file, GroupedColumns(**columns), wanted or {}, expected_over)


def saved(tmp_path, table, **options):
    table.to_csv(tmp_path / "grouped.csv", index=False, **options)
    return tmp_path / "grouped.csv"


def assert_same(series, table):
    clean = series_from(table)
    for name in ("year", "interval", "alive", "died", "lost", "expected"):
        np.testing.assert_allclose(getattr(series, name), getattr(clean, name), rtol=1e-12)


def edited(row, **cells):
    """`row` as Excel numbers it."""
    table = TABLE.astype(object)
    table.loc[row - 2, list(cells)] = list(cells.values())
    return table


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE, {}),
        (TABLE, {"sep": ";", "decimal": ",", "encoding": "utf-16"}),
        (TABLE.sample(frac=1, random_state=1).iloc[:, ::-1], {"sep": "\t"}),
        (TABLE.assign(expected=100 * TABLE["expected"]), {}),
        (TABLE.assign(expected=[f"{100 * share:.3f}%" for share in TABLE["expected"]]), {}),
        (TABLE.assign(alive=[f"{count:,}" for count in TABLE["alive"]]), {}),
        (TABLE.assign(interval=TABLE["interval"] - 1), {}),
        (TABLE.assign(interval=[f"{j - 1}-<{j} yr" for j in TABLE["interval"]]), {}),
        (TABLE.assign(remark=["checked"] + [None] * (len(TABLE) - 1), decade=TABLE["year"] // 10), {}),
        (
            TABLE,
            {"header": ["Year of diagnosis", "Interval", "Alive_at_Start", "Died", "Lost to follow-up", "Expected"]},
        ),
    ],
)
def test_a_table_reads_the_same_however_it_is_written(tmp_path, table, options):
    data = read(saved(tmp_path, table, **options))
    assert (data.statistic, list(data.groups), list(data.cautions)) == (Statistic.RELATIVE, ["all"], [])
    assert_same(data.groups["all"], TABLE)


def test_a_workbook_with_a_title(tmp_path):
    TABLE.to_excel(tmp_path / "grouped.xlsx", index=False, startrow=2, startcol=1)
    assert_same(read(tmp_path / "grouped.xlsx").groups["all"], TABLE)


def test_without_expected_survival_it_is_cause_specific(tmp_path):
    assert read(saved(tmp_path, TABLE.drop(columns="expected"))).statistic is Statistic.CAUSE_SPECIFIC
    assert (read(saved(tmp_path, TABLE), expected="").groups["all"].expected == 1).all()


def test_columns_that_are_not_recognised_are_asked_about(tmp_path):
    path = saved(tmp_path, TABLE.rename(columns={"died": "döda", "expected": "p_star"}))
    with pytest.raises(Unanswered) as stop:
        read(path)
    assert [question.key for question in stop.value.questions] == [("columns", "died"), ("columns", "expected")]
    assert_same(read(path, died="döda", expected="p_star").groups["all"], TABLE)


def test_a_table_without_headings_is_mapped_by_hand(tmp_path):
    path = saved(tmp_path, TABLE, header=False)
    names = list(open_grouped(path, ReadingChoices(), [], silent).columns)
    assert_same(read(path, **dict(zip(TABLE.columns, names, strict=True))).groups["all"], TABLE)


def test_cumulative_expected_survival_is_noticed(tmp_path):
    path = saved(tmp_path, TABLE.assign(expected=TABLE.groupby("year")["expected"].cumprod()))
    with pytest.raises(Unanswered, match="expected_over"):
        read(path)
    assert_same(read(path, expected_over="follow_up").groups["all"], TABLE)


@pytest.mark.parametrize("names", [("Simulated A", "Simulated B"), (1, 2)])
def test_groups_are_told_apart_and_never_added_up(tmp_path, names):
    path = saved(tmp_path, BOTH.assign(cancer=np.where(BOTH["cancer"] == "Simulated A", *names)))
    data = read(path)
    assert (data.by, list(data.groups)) == ("cancer", list(map(str, names)))
    assert_same(read(path, {"Cancer": names[1]}).groups["all"], BOTH[BOTH["cancer"] == "Simulated B"])
    with pytest.raises(Refusal, match="Simulated C"):
        read(path, {"cancer": "Simulated C"})


@pytest.mark.parametrize(
    "cells",
    [
        {"died": "<5"},
        {"died": -1},
        {"died": 99999},
        {"expected": 1.3},
        {"expected": 97.1},
        {"expected": 0},
        {"year": None},
        {"year": 206},
        {"interval": 1.5},
        {"interval": 1},
    ],
)
def test_a_faulty_cell_is_refused_by_its_row(tmp_path, cells):
    with pytest.raises(Refusal, match=r"rows? (5 and )?6\b"):
        read(saved(tmp_path, edited(6, **cells)))


def test_a_missing_count_or_counts_that_do_not_add_up_are_pointed_out(tmp_path):
    data = read(saved(tmp_path, edited(6, lost=None)))
    assert (len(data.groups["all"]), "row 6" in data.cautions[0]) == (len(TABLE) - 1, True)
    assert "Row 7" in read(saved(tmp_path, edited(6, lost=99))).cautions[0]


def test_intervals_shorter_than_a_year_are_pointed_out(tmp_path):
    halves = simulate(1990, 2019, 10).query("year % 2 == 0").eval("year = 1000 + year // 2")
    assert "shorter than a year" in read(saved(tmp_path, halves)).cautions[0]


def export(
    folder, delimiter="tab", labels=False, percent=False, packed=False, names=False, months=12, missing="period"
):
    """The simulated groups as SEER*Stat would export them, with a summary page and an incomplete interval."""
    variables = ["Page type", "Cancer", "Year of diagnosis 1975+", "Interval", "Alive at Start", "Died"]
    variables += ["Lost to Followup", "Expected Survival (Interval)", "Relative Survival (Interval)"]
    formats = {
        "Page type": {0: "Life Page", 1: "Summary Page"},
        "Cancer": {0: "Simulated B", 1: "Simulated A"},
        "Year of diagnosis 1975+": {0: "1980-2019"} | {year - 1979: str(year) for year in range(1980, 2020)},
        "Interval": {1: "<1 yr", 2: "1-<2 yr", 3: "2-<3 yr"},
    }
    lines = ["[System]", r"Output filename=C:\elsewhere\100%=other.txt", "[Session Options]"]
    lines += ["Statistic=Relative Survival", f"MonthsPerInterval={months}"]
    lines += [f"RatesDisplayedAs={'Percents' if percent else 'Proportions'}", "[Export Options]"]
    lines += [f"GZipped={str(packed).lower()}", f"Variable format={'quotedlabels' if labels else 'numeric'}"]
    lines += [f"Field delimiter={delimiter}", f"Missing character={missing}", "[Life Page Variables]"]
    for number, name in enumerate(variables, 1):
        lines += [f"Var{number}Name={name}", f"Var{number}Base=Something else"]
    for name, meanings in formats.items():
        lines += [f"[Format={name}]", *(f"{code}={label}" for code, label in meanings.items())]
    (folder / "export.dic").write_bytes("\r\n".join(lines).encode())

    records = [[1, 0, 1, 1, 100], [0, 0, 0, 1, 9000, 900, 9, 0.5, 0.5]]
    for row in BOTH.itertuples():
        rates = [row.expected, None if row.year == 2019 else (1 - row.died / row.alive) / row.expected]
        rates = [{"period": ".", "space": " "}[missing] if r is None else r * (100 if percent else 1) for r in rates]
        records.append(
            [0, int(row.cancer[-1] == "A"), row.year - 1979, row.interval, row.alive, row.died, row.lost, *rates]
        )
    if labels:
        records = [[*(f'"{m[code]}"' for m, code in zip(formats.values(), r, strict=False)), *r[4:]] for r in records]
    separator = {"tab": "\t", "comma": ",", "semi-colon": ";", "space": " "}[delimiter]
    data = "".join(separator.join(map(str, record)) + "\r\n" for record in [variables] * names + records).encode()
    (folder / ("export.gz" if packed else "export.txt")).write_bytes(gzip.compress(data) if packed else data)
    return folder / "export.dic"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": "comma", "labels": True, "names": True},
        {"delimiter": "semi-colon", "percent": True, "packed": True, "missing": "space"},
        {"delimiter": "space", "labels": True, "missing": "space"},
    ],
)
def test_every_form_of_seerstat_export(tmp_path, options):
    data = read(export(tmp_path, **options))
    assert (data.statistic, data.by, list(data.groups)) == (
        Statistic.RELATIVE,
        "Cancer",
        ["Simulated B", "Simulated A"],
    )
    for name, series in data.groups.items():
        assert_same(series, BOTH[BOTH["cancer"] == name])
        assert series.year[np.isnan(series.observed)].tolist() == [2019]


def test_either_file_of_an_export_opens_it(tmp_path):
    assert read(export(tmp_path)).sample.checksum == read(tmp_path / "export.txt").sample.checksum


def test_an_export_that_cannot_be_used_says_why(tmp_path):
    with pytest.raises(Refusal, match="MonthsPerInterval=6"):
        read(export(tmp_path, months=6))
    path, data = export(tmp_path), tmp_path / "export.txt"
    data.write_bytes(data.read_bytes()[:-20])
    with pytest.raises(Refusal, match=f"Row {len(BOTH) + 2} "):
        read(path)
    data.unlink()
    with pytest.raises(Refusal, match=r"export\.txt"):
        read(path)
