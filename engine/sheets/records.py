"""Telling a table's records from the units above them and the totals and notes below."""

import re

import numpy as np

from engine.arrays import IntArray
from engine.results.phrases import capitalised, rows_text
from engine.sheets.grid import Cell, Cells, Grid
from engine.sheets.headings import LINES_SEARCHED, NUMERIC, is_word, line_texts
from engine.sheets.words import means_unknown, text_of

_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|totalt|totale|totaal|sum|summa|summe|suma|gesamt|insgesamt|mean|average|median|count|"
    r"min(imum)?|max(imum)?|sd|st(d|andard)?\.? ?dev\w*|mittelwert|medel|moyenne|médiane|media|promedio|średnia|"
    r"ogółem|razem|toplam|ortalama|celkem|összesen|yhteensä|итого|всего|среднее|합계|총계|평균|合計|平均|合计|总计)\b.*|"
    r"n ?=.*|以上.*"
)
_REMARK = re.compile(r"(?i)[*#†(©]|-{2,}|(note|source|quelle|källa|end)s?\b|\w+:")
_VALUE_LIKE = re.compile(r"[<>~]?\s*\d+(?!\d*\s*=)|[^\W\d]+[-_]?\d+$")  # "12 months", "<0.5", "P001"; not "1 = yes"
_RULER = re.compile(r"[-=_:+ ]{2,}")


def find_records(
    grid: Grid, lines: IntArray, headings: list[str], width: int, first: int
) -> tuple[IntArray, list[str]]:
    start, end = 0, len(lines)
    if end and all(_RULER.fullmatch(text) for text in line_texts(grid, lines[0]) if text):
        start = 1
    while start < min(end - 2, 3) and first >= 0 and _describes_columns(grid, lines[start : start + LINES_SEARCHED]):
        start += 1
    while end > start and len(lines) - end < LINES_SEARCHED and _is_footer(grid, lines[start:end], width):
        end -= 1
    notes = []
    if start:
        notes.append(f"Passed over as units or descriptions below the headings: {rows_text(grid.rows[lines[:start]])}.")
    if end < len(lines):
        notes.append(f"Passed over as totals or notes below the table: {rows_text(grid.rows[lines[end:]])}.")
    lines = lines[start:end]
    if first >= 0 and sum(map(bool, headings)) > 1:
        repeats = lines
        for column in grid.columns:
            repeats = repeats[column.codes[repeats] == column.codes[first]]
        if len(repeats):
            notes.append(f"{capitalised(rows_text(grid.rows[repeats]))}: the headings again, passed over.")
            lines = np.setdiff1d(lines, repeats, assume_unique=True)
    return lines, notes


def _describes_columns(grid: Grid, lines: IntArray) -> bool:
    """Whether the first of `lines` has only words of its own, one of them over a column of numbers or dates."""
    line, others = int(lines[0]), lines[1:]
    written = [(column, cell) for column in grid.columns if (cell := column.at(line)) is not None and cell != "-"]
    if not all(is_word(cell) for _, cell in written) or _shares_a_label(grid, line, others):
        return False
    captions = [_is_caption(cell, column.take(others)) for column, cell in written]
    # A patient who is only named, with "lost" for a time, has one.
    return sum(captions) > (grid.columns[0].at(line) is not None and not all(captions))


def _shares_a_label(grid: Grid, line: int, others: IntArray) -> bool:
    """As a patient does, with "Alive" or "Male"."""
    return any(is_word(column.at(line)) and column.codes[line] in column.codes[others] for column in grid.columns)


def _is_caption(cell: Cell, others: Cells) -> bool:
    """Whether it is plain words, among values that nearly all have digits."""
    with_digits = np.array([any(map(str.isdigit, text_of(value))) for value in others.values], bool)
    is_plain = is_word(cell) and not means_unknown(str(cell)) and not _VALUE_LIKE.match(str(cell))
    return is_plain and others.counts[with_digits].sum() > 0.8 * others.counts.sum()


def _is_footer(grid: Grid, lines: IntArray, width: int) -> bool:
    """Whether the last of `lines` is no record. In doubt it is one, and is listed as a problem if it is incomplete."""
    line = int(lines[-1])
    place, text = next((place, text) for place, text in enumerate(line_texts(grid, line)) if text)
    column = grid.columns[place]
    is_sparse = grid.filled[line] <= max(1, min(2, width // 2)) and width > 1
    recent = lines[-LINES_SEARCHED:]
    earlier = recent[grid.filled[recent] > width / 2]
    earlier = earlier[earlier < line]
    if _SUMMARY.fullmatch(text):
        # "Total" is also a kind of operation, and "Max" a name.
        is_listed = np.count_nonzero(column.codes[lines] == column.codes[line]) > 1
        return bool(is_sparse or not (is_listed or _shares_a_label(grid, line, earlier)))
    if not is_sparse:
        return False
    if width > 4 and not _shares_a_label(grid, line, earlier):
        # A caption in any language, or a bare sum under a later column.
        is_bare_sum = place > 0 and all(NUMERIC.fullmatch(text) for text in line_texts(grid, line) if text)
        if (is_bare_sum and (grid.columns[0].codes[earlier] >= 0).all()) or _is_caption(text, column.take(earlier)):
            return True
    last_full = recent[grid.filled[recent] > grid.filled[line]][-1:]
    follows_gap = bool(len(last_full)) and grid.rows[line] - grid.rows[last_full[0]] > np.sum(recent > last_full[0])
    return bool(follows_gap or _REMARK.match(text) or len(text.split()) > 2)
