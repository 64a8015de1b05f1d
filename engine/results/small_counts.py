"""A Result fit to leave the hospital: counts from one to four are hidden, and nothing points to a single patient."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from engine.results.display import samples_table
from engine.results.figures import AtRisk, Figure, Forest, Mark, Remark
from engine.results.result import Result
from engine.results.tables import Cell, Row, Share, Style, Table

HIDDEN = "<5"
HIDING_NOTE = "Counts from 1 to 4 are shown as <5. Lists of patients and spreadsheet row numbers are left out."

_KINDS = "more|other|further|cancer|simulated|hidden|observed"
_COUNTED = (
    "patients?|people|person|wom[ae]n|m[ae]n|deaths?|events?|recurrences?|cases?|records?|rows?|values?"
    "|died|were|was|had|has|have|remain(?:s|ed)?|to whom|from the rest"
)
# The number in "stage 3 patients" is a name, and that in "3 deaths per 100" or "3 of 100" a rate.
_NAMES = "".join(f"(?<!{word} )" for word in ("stage", "grade", "group", "type", "class", "level", "year", "row"))
_SMALL_COUNT = re.compile(
    rf"(?<![\w.,=/–<>-]){_NAMES}[1-4](?= (?:(?:{_KINDS}) )?(?:{_COUNTED})\b(?! per | in 100)"
    r"| of (?:the|these|those|them)\b| of (?!100\b)\d[\d,]* (?:patients|deaths|events|rows)| (?:still )?at risk)"
    r"|(?<=\()[1-4](?=\) (?:are|were) )|(?<=\bn = )[1-4](?![\d,.]\d|\d)",
    re.IGNORECASE,
)
# "<5 deaths for 2 coefficients (2.0 each, ..." would give the count away.
_SHARED_OUT = re.compile(rf"({HIDDEN} [^.(]*\()[\d.]+ each")
_ROW_NUMBERS = re.compile(r"\b([Rr]ows?) \d+(?:(?:, | and )\d[\d,]*(?<!,))*(?: more)?")


def as_shared(result: Result, hide_small_counts: bool) -> Result:
    """What is shown and exported: the Result, with who was used and left out as its last table."""
    tables = [*result.tables, samples_table(result)]
    if not hide_small_counts:
        return replace(result, tables=tables)
    steps = tables.pop()
    tables.append(replace(steps, fields=steps.fields[:2]))
    return replace(
        result,
        headline=hide_in_text(result.headline),
        figures=[_hide_in_figure(figure) for figure in result.figures],
        # A table for scripts alone does not say which of its numbers are counts.
        tables=[_hide_in_table(table) for table in tables if table.fields and not table.lists_patients],
        cautions=[hide_in_text(text) for text in result.cautions],
        notes=[*map(hide_in_text, result.notes), HIDING_NOTE],
        methods=hide_in_text(result.methods),
    )


def hide_in_text(text: str) -> str:
    hidden = _SHARED_OUT.sub(rf"\1{HIDDEN} each", _SMALL_COUNT.sub(HIDDEN, text))
    return _ROW_NUMBERS.sub(r"\1 not shown", hidden)


def _is_small(count: Cell) -> bool:
    return isinstance(count, int | float | np.integer) and 0 < count < 5


def _hide_in_figure(figure: Figure) -> Figure:
    note = hide_in_text(figure.note)
    if isinstance(figure, Forest):
        rows = [replace(row, label=hide_in_text(row.label), text=hide_in_text(row.text)) for row in figure.rows]
        return replace(figure, rows=rows, note=note)
    at_risk = figure.at_risk and AtRisk(
        figure.at_risk.times,
        [
            (hide_in_text(label), [HIDDEN if _is_small(count) else count for count in counts])
            for label, counts in figure.at_risk.groups
        ],
    )
    return replace(figure, marks=[_hide_in_mark(mark) for mark in figure.marks], at_risk=at_risk, note=note)


def _hide_in_mark(mark: Mark) -> Mark:
    if isinstance(mark, Remark):
        return replace(mark, text=hide_in_text(mark.text))
    return replace(mark, label=hide_in_text(mark.label))


def _hide_in_table(table: Table) -> Table:
    counts = {key for field in table.fields if field.style is Style.COUNT for key in (field.key, *(field.limits or ()))}
    fields = tuple(replace(field, label=hide_in_text(field.label)) for field in table.fields)
    return replace(table, fields=fields, rows=_HiddenRows(table.rows, counts), note=hide_in_text(table.note))


class _HiddenRows(Sequence[Row]):
    """Rows are changed as they are read, so that a long table costs nothing until then."""

    def __init__(self, rows: Sequence[Row], counts: set[str]) -> None:
        self._rows, self._counts = rows, counts

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        if isinstance(index, slice):
            return _HiddenRows(self._rows[index], self._counts)
        return {key: self._hidden(key, cell) for key, cell in self._rows[index].items()}

    def _hidden(self, key: str, cell: Cell) -> Cell:
        if isinstance(cell, Share):
            return HIDDEN if _is_small(cell.count) or _is_small(cell.total) else cell
        if isinstance(cell, str):
            return hide_in_text(cell)
        return HIDDEN if key in self._counts and _is_small(cell) else cell
