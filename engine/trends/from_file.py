"""From a grouped file's columns to checked life tables, one for each group."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.errors import Option, Question, Refusal, Unanswered
from engine.results.phrases import capitalised, counted, listed, rows_text
from engine.results.result import Sample
from engine.trends.grouped_file import ROLES, GroupedColumns, GroupedFile
from engine.trends.groups import Filter, dividers, filter_notes, members, passing
from engine.trends.roles import require_roles, roles_of
from engine.trends.series import MOST_INTERVALS, MOST_YEARS, GroupedData, Series, Statistic, series_of

ExpectedOver = Literal["interval", "follow_up"]

LOWEST_USUAL_EXPECTED = 0.5
# "<1 yr", "1-<2 yr", "1 to 2": the last number is the interval's.
_SPAN = re.compile(r"(?i)(?:\d+ ?(?:-|–|to) ?)?<? ?(\d+) ?(?:y|yrs?|years?)?")


def grouped_data(
    file: GroupedFile, chosen: GroupedColumns, wanted: Filter, expected_over: ExpectedOver | None
) -> GroupedData:
    roles = roles_of(file, chosen)
    require_roles(file, roles)
    roles = {role: name for role, name in roles.items() if name}
    notes, cautions = list(file.notes), []
    kept = passing(file, wanted)
    notes += filter_notes(wanted)

    values = {role: file.numbers(name).values for role, name in roles.items() if role not in ("year", "interval")}
    values["year"], values["interval"] = _years(file, roles["year"]), _intervals(file, roles["interval"])
    if empty := [roles[role] for role in ROLES if role in values and np.isnan(values[role]).all()]:
        raise Refusal(f'"{empty[0]}" of "{file.name}" is empty.', "Fill it in, or choose another column.")
    if "expected" not in roles and file.statistic is None:
        notes.append("With no expected survival, the deaths are taken to be those from the disease alone.")
    values.setdefault("expected", np.ones(len(kept)))
    if file.variables is not None and (pooled := kept & np.isnan(values["year"])).any():
        notes.append(f"{counted(int(pooled.sum()), 'row')} for several years together were passed over.")
        kept &= ~pooled
    kept &= values["alive"] != 0
    blank = np.isnan([values[role] for role in ("alive", "died", "lost", "expected")]).any(axis=0)
    if len(gaps := file.rows[kept & blank]):
        cautions.append(f"Left out, because a count or the expected survival is missing: {rows_text(gaps)}.")
    kept &= ~blank
    if not kept.any():
        raise Refusal(f'No row of "{file.name}" has the counts that are needed.', "Check the columns and the filter.")
    values = {role: column[kept] for role, column in values.items()}
    rows = file.rows[kept]
    _check(file.name, roles, values, rows)
    if values["interval"].min() == 0:
        values["interval"] = values["interval"] + 1
        notes.append("The intervals are numbered from 0 in the file, and from 1 here.")
    for role in ("expected", "observed", "cumulative"):
        if role in roles:
            values[role] = values[role] / file.units.get(role, 100 if (values[role] > 2).mean() > 0.3 else 1)
    if "expected" in roles:
        _check_expected(file.name, roles["expected"], values["expected"], rows)

    labels = {name: file.labels(name).take(kept) for name in dividers(file, roles)}
    by = {name: column for name, column in labels.items() if np.ptp(column.codes)}
    subject = ", ".join(column.levels[column.codes[0]] for name, column in labels.items() if name not in by)
    groups, unbalanced = {}, []
    for label, lines in members(by, len(rows)).items():
        lines = lines[np.lexsort((values["interval"][lines], values["year"][lines]))]
        part = {role: column[lines] for role, column in values.items()}
        groups[label] = series = _series(file.name, part, rows[lines])
        unbalanced += rows[lines][1:][_follows(series) & _do_not_add_up(series)].tolist()
    if unbalanced:
        cautions.append(
            f"{capitalised(rows_text(np.sort(unbalanced)))}: the number alive is not that of the interval before, less "
            "those who died or were lost. Check the counts, and that each column has the right role."
        )
    if any(map(_has_short_intervals, groups.values())):
        cautions.append(
            "Each earlier year of diagnosis has several more intervals, as if they were shorter than a year. "
            "These results are right only if every interval is one year long."
        )
    if "expected" in roles and file.statistic is None:
        groups = _over_intervals(groups, roles["expected"], expected_over)
    statistic = file.statistic or (Statistic.RELATIVE if "expected" in roles else Statistic.CAUSE_SPECIFIC)
    sample = Sample(file.name, file.checksum, used=0)  # how many are used depends on the rows chosen later
    return GroupedData(groups, listed(by), statistic, sample, cautions, notes, subject=subject)


def _years(file: GroupedFile, name: str) -> FloatArray:
    if file.variables is None:
        return file.numbers(name).values
    labels = file.labels(name)
    years = [float(level) if level.isdecimal() else np.nan for level in labels.levels]
    if np.isnan(years).all():
        raise Refusal(f'"{name}" does not hold single years.', "Export the data by single year of diagnosis.")
    return np.array([*years, np.nan])[labels.codes]


def _intervals(file: GroupedFile, name: str) -> FloatArray:
    labels = file.labels(name)
    spans = [_SPAN.fullmatch(level) for level in labels.levels]
    if all(spans):
        return np.array([*(float(span[1]) for span in spans if span), np.nan])[labels.codes]
    return file.numbers(name).values


def _refuse_rows(file: str, wrong: BoolArray, rows: IntArray, fault: str, remedy: str = "Correct the file.") -> None:
    if wrong.any():
        raise Refusal(f'In "{file}", {rows_text(np.sort(rows[wrong]))}: {fault}.', remedy)


def _check(file: str, roles: Mapping[str, str], values: Mapping[str, FloatArray], rows: IntArray) -> None:
    for role in ("year", "interval"):
        column = values[role]
        _refuse_rows(file, np.isnan(column), rows, f'"{roles[role]}" is empty', "Fill it in on every row.")
        wrong = (column != np.floor(column)) | (column < 0) | (column > 9999)
        _refuse_rows(file, wrong, rows, f'"{roles[role]}" is not a whole number of years')
    strays = np.abs(values["year"] - np.median(values["year"])) > MOST_YEARS / 2
    _refuse_rows(file, strays, rows, f'"{roles["year"]}" is far from the other years')
    remedy = "Intervals must be numbered 1, 2, 3 and so on, and each must be one year long."
    _refuse_rows(file, values["interval"] >= MOST_INTERVALS, rows, f'"{roles["interval"]}" is too high', remedy)
    for role in ("alive", "died", "lost"):
        _refuse_rows(file, (values[role] < 0) | (values[role] > 1e10), rows, f'"{roles[role]}" cannot be a count')
    too_many = values["died"] + values["lost"] > values["alive"] * (1 + 1e-9)
    fault = f'"{roles["died"]}" and "{roles["lost"]}" add up to more than "{roles["alive"]}"'
    _refuse_rows(file, too_many, rows, fault, "Correct the counts, or check that each column has the right role.")


def _check_expected(file: str, name: str, expected: FloatArray, rows: IntArray) -> None:
    remedy = "It must be the chance of surviving the interval, as a proportion or a percentage throughout."
    _refuse_rows(file, (expected <= 0.02) | (expected > 1), rows, f'"{name}" cannot be an expected survival', remedy)
    if expected.max() < LOWEST_USUAL_EXPECTED:
        raise Refusal(f'"{name}" of "{file}" is too low to be an expected survival.', remedy)


def _series(file: str, values: Mapping[str, FloatArray], rows: IntArray) -> Series:
    year, interval = values["year"].astype(np.int64), values["interval"].astype(np.int64)
    repeated = np.flatnonzero((np.diff(year) == 0) & (np.diff(interval) == 0))
    if len(repeated):
        first = repeated[0]
        pair = rows_text(rows[first : first + 2])
        raise Refusal(
            f'In "{file}", {pair} are both for {year[first]}, interval {interval[first]}.',
            "Remove the repeats, or fill in a column that says on every row which group it belongs to.",
        )
    counts = (values["alive"], values["died"], values["lost"], values["expected"])
    return series_of(year, interval, *counts, values.get("observed"), values.get("cumulative"))


def _follows(series: Series) -> BoolArray:
    """For each row but the first, whether the row before is the previous interval of its year."""
    return np.equal(np.diff(series.year), 0) & np.equal(np.diff(series.interval), 1)


def _do_not_add_up(series: Series) -> BoolArray:
    return np.abs((series.alive - series.died - series.lost)[:-1] - series.alive[1:]) > 0.5


def _has_short_intervals(series: Series) -> bool:
    """With a common closing date, a year's earlier diagnosis adds one yearly interval, but twelve monthly ones."""
    added = -np.diff(series.interval[series.ends_a_year][-3:])
    return len(added) == 2 and bool(added[0] == added[1] > 1)


def _over_intervals(groups: dict[str, Series], name: str, over: ExpectedOver | None) -> dict[str, Series]:
    """Expected survival from diagnosis, mistaken for the interval's, would make the patients look cured."""
    if over is None and any(map(_looks_cumulative, groups.values())):
        options = (Option("From diagnosis (cumulative)", "follow_up"), Option("Over each interval alone", "interval"))
        evidence = f'"{name}" falls so fast from one interval to the next that it looks cumulative.'
        text = "Over what time is the expected survival given?"
        raise Unanswered([Question(("expected_over",), text, evidence, options, about_cohort=False)])
    if over != "follow_up":
        return groups
    return {label: _uncumulated(series, name) for label, series in groups.items()}


def _looks_cumulative(series: Series) -> bool:
    second = np.flatnonzero(_follows(series) & (series.interval[1:] == 2)) + 1
    hazard = -np.log(series.expected)
    return bool(hazard[second].sum() > 1.6 * hazard[second - 1].sum())


def _uncumulated(series: Series, name: str) -> Series:
    follows = np.append(False, _follows(series))
    expected = series.expected / np.where(follows, np.roll(series.expected, 1), 1.0)
    if (wrong := np.flatnonzero((~follows & (series.interval > 1)) | (expected > 1))).size:
        raise Refusal(
            f'"{name}" cannot be cumulative in {series.year[wrong[0]]}, interval {series.interval[wrong[0]]}: '
            "it rises there, or the interval before is missing."
        )
    return series_of(series.year, series.interval, series.alive, series.died, series.lost, expected)
