"""Finding the table among a sheet's titles, notes and totals."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.errors import Refusal
from engine.results.phrases import capitalised, rows_text
from engine.sheets.grid import Cell, Cells, Grid
from engine.sheets.words import heading_key, means_missing, means_unknown, text_of

_LINES_SEARCHED = 200
_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|totalt|totale|totaal|sum|summa|summe|suma|gesamt|insgesamt|mean|average|median|count|"
    r"min(imum)?|max(imum)?|sd|st(d|andard)?\.? ?dev\w*|mittelwert|medel|moyenne|médiane|media|promedio|średnia|"
    r"ogółem|razem|toplam|ortalama|celkem|összesen|yhteensä|итого|всего|среднее|합계|총계|평균|合計|平均|合计|总计)\b.*|"
    r"n ?=.*|以上.*"
)
_REMARK = re.compile(r"(?i)[*#†(©]|-{2,}|(note|source|quelle|källa|end)s?\b|\w+:")
_NUMERIC = re.compile(r"[-+]?\d[\d\s.,:/-]*")
_VALUE_LIKE = re.compile(r"[<>~]?\s*\d+(?!\d*\s*=)|[^\W\d]+[-_]?\d+$")  # "12 months", "<0.5", "P001"; not "1 = yes"
_RULER = re.compile(r"[-=_:+ ]{2,}")


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    header_row: int  # 0 when the table has no headings
    places: dict[str, int]  # heading -> the grid's column
    lines: IntArray  # the grid's lines that hold records
    overflowing: IntArray  # places in `lines` of text rows whose values have run into the wrong columns
    notes: tuple[str, ...]

    def count_of(self, wanted: Collection[str]) -> int:
        return len({heading_key(name) for name in wanted} & {heading_key(name) for name in self.places})


def find_layout(grid: Grid, header_row: int | None, wanted: Collection[str] = ()) -> Layout:
    """`wanted` are headings that the caller knows to be there."""
    written = np.flatnonzero(grid.filled)
    if len(written) < 2:
        raise Refusal("It holds no table: there are no rows below a row of headings.")
    used = _used_columns(grid, written)
    first, headings, last = _find_headings(grid, written, used, header_row, wanted)
    lines, notes = _records(grid, written[written > last], headings, len(used), first)
    if not len(lines):
        raise Refusal("It holds no table: there are no rows below the row of headings.")
    if 0 <= first < last:
        notes.append(f"The headings were taken from rows {grid.rows[first]} and {grid.rows[last]}.")
    elif first > written[0]:
        notes.append(f"The headings were taken from row {grid.rows[first]}; the rows above it were passed over.")
    return Layout(
        int(grid.rows[first]) if first >= 0 else 0,
        _places(grid, headings, lines),
        lines,
        np.flatnonzero(_misaligned(grid, lines, last)),
        tuple(notes),
    )


def _used_columns(grid: Grid, written: IntArray) -> list[int]:
    """Those that belong to the table, rather than holding a remark beside it."""
    counts = [np.count_nonzero(column.codes[written[:2_000]] >= 0) for column in grid.columns]
    return [place for place, count in enumerate(counts) if count >= 0.3 * max(counts)]


def _find_headings(
    grid: Grid, written: IntArray, used: list[int], header_row: int | None, wanted: Collection[str]
) -> tuple[int, list[str], int]:
    """The first line of the headings, the headings, and their last line."""
    if header_row is not None:
        if header_row == 0:
            return -1, [""] * len(grid.columns), -1
        if header_row not in grid.rows[written]:
            raise Refusal(f"Row {header_row} is empty, so it cannot hold the headings.", "Choose another heading row.")
        return _headings_at(grid, int(np.searchsorted(grid.rows, header_row)), used)
    opening: list[int] = written[:_LINES_SEARCHED].tolist()
    wide = [line for line in opening if sum(grid.columns[place].codes[line] >= 0 for place in used) > len(used) / 2]
    candidates = [line for line in wide if _is_heading(grid.line(line))]
    # Lines that begin with # are comments, unless the headings themselves are written so.
    plain = [line for line in wide if not _texts(grid, line)[0].startswith("#")]
    if plain and plain[0] in candidates:
        candidates = [line for line in candidates if line >= plain[0]]
    if wide and not candidates:
        candidates = [] if _is_like_next(grid, wide[0]) else wide[:1]
    elif wide and candidates[0] > wide[0] and wide[0] in plain and not _is_like_next(grid, wide[0]) and len(used) > 3:
        candidates.insert(0, wide[0])
    if candidates and not all(_headings_at(grid, candidates[0], used)[1][place] for place in used):
        # Lines such as "Exported by: ..." above a narrow table look like headings, but leave columns without one.
        whole = [line for line in candidates if all(grid.columns[place].codes[line] >= 0 for place in used)]
        candidates = [line for line in whole[:1] if not _is_like_next(grid, line)] or candidates
    choices = [_headings_at(grid, line, used) for line in (*candidates[:1], *(opening[:40] if wanted else ()))]
    keys = {heading_key(name) for name in wanted}
    none = (-1, [""] * len(grid.columns), -1)
    return max(
        choices if candidates else [none, *choices], key=lambda choice: len(keys & set(map(heading_key, choice[1])))
    )


def _texts(grid: Grid, line: int) -> list[str]:
    return ["" if cell is None else " ".join(text_of(cell).split()) for cell in grid.line(line)]


def _is_word(cell: Cell | None) -> bool:
    return isinstance(cell, str) and not _NUMERIC.fullmatch(cell) and not means_missing(cell)


def _is_heading(cells: list[Cell | None]) -> bool:
    return all(_is_word(cell) or cell == "#" for cell in cells if cell is not None)


def _is_like_next(grid: Grid, line: int) -> bool:
    """Whether it holds words in just the columns where the following lines do, as a record would."""
    if line + 1 == len(grid.rows):
        return False
    following = [grid.line(later) for later in range(line + 1, min(line + 6, len(grid.rows)))]
    return all(
        any(_is_word(later[place]) for later in following) or all(later[place] is None for later in following)
        for place, cell in enumerate(grid.line(line))
        if _is_word(cell)
    )


def _headings_at(grid: Grid, line: int, used: list[int]) -> tuple[int, list[str], int]:
    upper = _texts(grid, line)
    gaps = [place for place in used if not upper[place]]
    if gaps and line + 2 < len(grid.rows) and _is_heading(grid.line(line + 1)):
        lower = _texts(grid, line + 1)
        if all(lower[place] for place in gaps) and not _is_like_next(grid, line + 1):
            return line, _joined(upper, lower), line + 1
    if gaps and line and grid.filled[line - 1] > 1:
        upper = [own or above for own, above in zip(upper, _texts(grid, line - 1), strict=True)]
    return line, [upper[0].removeprefix("#").strip() or upper[0], *upper[1:]], line


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A merged heading is stored in its first cell, and covers the headings below it up to the next."""
    headings, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or group if below else ""
        headings.append(f"{group} {below}".strip() if below else above)
    return headings


def _records(grid: Grid, lines: IntArray, headings: list[str], width: int, first: int) -> tuple[IntArray, list[str]]:
    start, end = 0, len(lines)
    if end and all(_RULER.fullmatch(text) for text in _texts(grid, lines[0]) if text):
        start = 1
    while start < min(end - 2, 3) and first >= 0 and _describes_columns(grid, lines[start : start + _LINES_SEARCHED]):
        start += 1
    while end > start and len(lines) - end < _LINES_SEARCHED and _is_footer(grid, lines[start:end], width):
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
    if not all(_is_word(cell) for _, cell in written) or _shares_a_label(grid, line, others):
        return False
    captions = [_is_caption(cell, column.take(others)) for column, cell in written]
    # A patient who is only named, with "lost" for a time, has one.
    return sum(captions) > (grid.columns[0].at(line) is not None and not all(captions))


def _shares_a_label(grid: Grid, line: int, others: IntArray) -> bool:
    """As a patient does, with "Alive" or "Male"."""
    return any(_is_word(column.at(line)) and column.codes[line] in column.codes[others] for column in grid.columns)


def _is_caption(cell: Cell, others: Cells) -> bool:
    """Whether it is plain words, among values that nearly all have digits."""
    with_digits = np.array([any(map(str.isdigit, text_of(value))) for value in others.values], bool)
    is_plain = _is_word(cell) and not means_unknown(str(cell)) and not _VALUE_LIKE.match(str(cell))
    return is_plain and others.counts[with_digits].sum() > 0.8 * others.counts.sum()


def _is_footer(grid: Grid, lines: IntArray, width: int) -> bool:
    """Whether the last of `lines` is no record. In doubt it is one, and is listed as a problem if it is incomplete."""
    line = int(lines[-1])
    place, text = next((place, text) for place, text in enumerate(_texts(grid, line)) if text)
    column = grid.columns[place]
    is_sparse = grid.filled[line] <= max(1, min(2, width // 2)) and width > 1
    recent = lines[-_LINES_SEARCHED:]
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
        is_bare_sum = place > 0 and all(_NUMERIC.fullmatch(text) for text in _texts(grid, line) if text)
        if (is_bare_sum and (grid.columns[0].codes[earlier] >= 0).all()) or _is_caption(text, column.take(earlier)):
            return True
    last_full = recent[grid.filled[recent] > grid.filled[line]][-1:]
    follows_gap = bool(len(last_full)) and grid.rows[line] - grid.rows[last_full[0]] > np.sum(recent > last_full[0])
    return bool(follows_gap or _REMARK.match(text) or len(text.split()) > 2)


def _places(grid: Grid, headings: list[str], lines: IntArray) -> dict[str, int]:
    repeats = Counter(headings)
    places = {}
    for place, (heading, letter) in enumerate(zip(headings, grid.letters, strict=True)):
        if heading:
            places[f"{heading} (column {letter})" if repeats[heading] > 1 else heading] = place
        elif (grid.columns[place].codes[lines] >= 0).any():
            places[f"Column {letter}"] = place
    return places


def _misaligned(grid: Grid, lines: IntArray, heading_line: int) -> BoolArray:
    """A separator too many or too few pushes the rest of a row into the wrong columns."""
    misaligned = np.zeros(len(lines), bool)
    if not grid.separator or heading_line < 0:
        return misaligned
    lengths, expected = grid.lengths[lines], int(grid.lengths[heading_line])
    for column in grid.columns[expected:]:
        misaligned |= column.codes[lines] >= 0
    if np.count_nonzero(lengths == expected) >= 0.8 * len(lines):
        # Some programs leave off a row's empty cells at the end. This one does not, if it ever wrote one.
        writes_empty_ends = ((lengths == expected) & (grid.columns[expected - 1].codes[lines] < 0)).any()
        misaligned |= (lengths > expected) | ((lengths < expected) & writes_empty_ends)
    return misaligned
