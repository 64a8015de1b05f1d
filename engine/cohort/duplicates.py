"""Rows that share an ID."""

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.cohort.checks import Checks
from engine.columns import Column, Labels
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.results.phrases import rows_text
from engine.sheets.read_column import ReadColumn


def flag_duplicates(checks: Checks, entry: FloatArray | None, time: FloatArray) -> None:
    """An exact repeat goes and its first row stays. Rows that disagree all go, as nothing says which is right."""
    name = checks.roles["id"]
    ids = checks.sheet.labels(name).column
    checks.read[name] = ReadColumn(ids)
    codes = np.where(checks.considered, ids.codes, -1)
    lines = np.flatnonzero((codes >= 0) & (np.bincount(codes + 1)[codes + 1] > 1))
    _, first_places, groups = np.unique(codes[lines], return_index=True, return_inverse=True)
    firsts = lines[first_places][groups]
    if entry is not None:
        _refuse_start_stop_rows(checks, name, lines, groups, entry, time)
    differing = np.full(len(first_places), -1)  # for each repeated ID, a column in which its rows disagree
    headings = list(checks.read)
    for place, heading in reversed(list(enumerate(headings))):
        differing[groups[~_same(checks.read[heading].column, lines, firsts)]] = place
    others = np.zeros(len(codes), np.int64)
    others[firsts] = lines
    others[lines[lines != firsts]] = firsts[lines != firsts]
    conflicts = np.full(len(codes), -1)
    conflicts[lines] = differing[groups]
    rows = checks.sheet.rows
    checks.flag(
        conflicts >= 0,
        name,
        lambda line: f'the same ID as row {rows[others[line]]}, and its rows differ in "{headings[conflicts[line]]}"',
    )
    repeats = np.zeros(len(codes), bool)
    repeats[lines] = lines != firsts
    checks.flag(repeats, name, lambda line: f"an exact repeat of row {rows[others[line]]}")


def _refuse_start_stop_rows(
    checks: Checks, name: str, lines: IntArray, groups: IntArray, entry: FloatArray, time: FloatArray
) -> None:
    """Leaving such rows out as repeats would drop just those patients who lived long enough for a change."""
    order = np.lexsort((entry[lines], groups))
    lines, same_patient = lines[order], np.diff(groups[order]) == 0
    follows_on = same_patient & (entry[lines[1:]] >= time[lines[:-1]] - slack(time[lines[:-1]]))
    if follows_on.sum() > same_patient.sum() / 2:
        first = int(follows_on.argmax())
        rows = checks.sheet.rows[lines[first : first + 2]]
        raise Refusal(
            f"The file has several rows for a patient, one beginning where another ends (as in {rows_text(rows)}). "
            "Results here count rows as patients.",
            "Give each patient one row, with a landmark for what changes. To fit a model to the rows as they are, "
            f'do not choose "{name}" as the ID ("id").',
        )


def _same(column: Column, lines: IntArray, others: IntArray) -> BoolArray:
    values = column.codes if isinstance(column, Labels) else column.values
    return np.asarray((values[lines] == values[others]) | (column.take(lines).missing & column.take(others).missing))
