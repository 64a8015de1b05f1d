"""Results as an Excel workbook: a sheet of words, then a sheet for each table, with every digit kept."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from engine import DEVICE_NOTICE, SIMULATED_NOTICE
from engine.files import save_bytes
from engine.progress import Progress, silent
from engine.results.display import provenance, value_text
from engine.results.result import Result
from engine.results.small_counts import as_shared
from engine.results.tables import Cell, Field, Style, Table
from engine.sheets.xlsx_writer import MOST_ROWS, Heading, Prose, Value, Worksheet, sheet_name, xlsx_bytes

_ROWS_PER_SHEET = MOST_ROWS - 2
_ROWS_MEASURED = 50


def save_workbook(
    results: Sequence[Result], path: Path, *, hide_small_counts: bool = False, progress: Progress = silent
) -> None:
    taken: set[str] = set()
    about_name = sheet_name("About", taken)
    about: list[Sequence[Value]] = []
    sheets: list[Worksheet] = []
    for number, result in enumerate((as_shared(result, hide_small_counts) for result in results), 1):
        about += _introduction(result)
        for table in result.tables:
            for start in range(0, len(table.rows), _ROWS_PER_SHEET):
                title = table.title or table.name
                name = sheet_name(f"{number} {title}" if len(results) > 1 else title, taken)
                sheets.append(_table_sheet(name, table, start, result.simulated))
                about.append([f"Sheet: {name}", Prose(f"{title}. {table.note}" if table.note else title)])
        about += [*_labelled("Source", provenance(result)), []]
    about.append([None, Prose(DEVICE_NOTICE)])
    words = Worksheet(about_name, (40, 110), ("General", "General"), about, len(about))
    save_bytes(path, xlsx_bytes([words, *sheets], progress))


def _labelled(label: str, texts: Sequence[str]) -> list[Sequence[Value]]:
    return [[label, Prose(text)] for text in texts if text]


def _introduction(result: Result) -> list[Sequence[Value]]:
    return [
        [Heading(result.title), Heading(SIMULATED_NOTICE) if result.simulated else None],
        *_labelled("Finding", [result.headline]),
        *_labelled("Caution", result.cautions),
        *_labelled("Note", result.notes),
        *_labelled("Methods", [result.methods]),
    ]


def _columns(table: Table) -> Iterator[Field]:
    """Each limit of an interval has a column of its own. A table for scripts is headed by its keys."""
    if not table.fields:
        keys = dict.fromkeys(key for row in table.rows for key in row)
        yield from (Field(key, key, missing="") for key in keys)
    for field in table.fields:
        yield field
        for key, side in zip(field.limits or (), ("lower", "upper"), strict=False):
            yield replace(field, key=key, label=f"{field.label}: {side} limit", missing="")


def _number_format(field: Field) -> str:
    def fixed(decimals: int) -> str:
        return "0." + "0" * decimals if decimals > 0 else "0"

    match field.style:
        case Style.PERCENT:
            return f"{fixed(field.decimals - 1)}%"
        case Style.NUMBER:
            least = f"{10.0**-field.decimals:.{field.decimals}f}"
            return f"[>={least}]{fixed(field.decimals)};[<=-{least}]-{fixed(field.decimals)};General"
        case Style.P_VALUE:
            return "[<0.001]0.0E+00;0.000"
        case _:
            return "General"


def _value(cell: Cell, field: Field) -> Value:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if type(cell) is str or type(cell) is int or (type(cell) is float and math.isfinite(cell)):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        return ", ".join(f"{item:.17g}" if item == int(item) else str(item) for item in cell) or "none"
    return value_text(cell, field) or None


def _table_sheet(name: str, table: Table, start: int, simulated: bool) -> Worksheet:
    columns, stop = list(_columns(table)), min(start + _ROWS_PER_SHEET, len(table.rows))

    def values(index: int) -> list[Value]:
        row = table.rows[index]
        return [_value(row[field.key], field) if field.key in row else None for field in columns]

    widths = [min(max(len(field.label) + 3, 12), 24) for field in columns]
    for index in range(start, min(start + _ROWS_MEASURED, stop)):
        lengths = [min(len(value) + 2, 60) if isinstance(value, str) else 0 for value in values(index)]
        widths = list(map(max, widths, lengths))
    top: list[Sequence[Value]] = [[SIMULATED_NOTICE]] if simulated else []
    top.append([Heading(field.label) for field in columns])
    rows = chain(top, map(values, range(start, stop)))
    return Worksheet(name, widths, [*map(_number_format, columns)], rows, len(top) + stop - start, len(top))
