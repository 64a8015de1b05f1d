"""A glance at each column: its type, its range and how much of it is missing."""

from dataclasses import dataclass

import numpy as np

from engine.columns import Column, Labels, Numbers
from engine.sheets.choices import Kind
from engine.sheets.sheet import Sheet


@dataclass(frozen=True, slots=True)
class ColumnSummary:
    name: str
    kind: Kind
    span: str
    missing: int


def summaries(sheet: Sheet) -> list[ColumnSummary]:
    return [_summary(name, column) for name, column in sheet.columns.items()]


def _summary(name: str, column: Column) -> ColumnSummary:
    missing = int(np.count_nonzero(column.missing))
    if isinstance(column, Labels):
        few = ", ".join(column.levels[:20])
        return ColumnSummary(name, "label", few if len(few) <= 24 else f"{len(column.levels):,} different", missing)
    if isinstance(column, Numbers):
        numbers = column.values[~column.missing]
        return ColumnSummary(name, "number", f"{numbers.min():g} to {numbers.max():g}" if len(numbers) else "", missing)
    dates = column.values[~column.missing]
    return ColumnSummary(name, "date", f"{dates.min()} to {dates.max()}" if len(dates) else "", missing)
