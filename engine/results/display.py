"""Results in words and figures for people, and as JSON for scripts."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from numbers import Real

import numpy as np

from engine import SIMULATED_NOTICE, __version__
from engine.results.phrases import counted, rows_text
from engine.results.result import Result, Sample
from engine.results.tables import Cell, Field, Row, Share, Style, Table

_TEXT_WIDTH = 100
_MOST_TEXT_ROWS = 200


def is_missing(value: Cell) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def rounded_text(value: float, decimals: int = 2) -> str:
    """Fixed decimals, or more where they would show a small number as zero."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return f"{0:.{decimals}f}"
    if abs(value) >= 1e12 or (decimals and abs(value) < 1e-6):
        return f"{value:.1e}"
    if decimals and abs(value) < 10.0**-decimals:
        return f"{value:.{1 - math.floor(math.log10(abs(value)))}f}"
    return f"{value:z{',' if abs(value) >= 10_000 else ''}.{decimals}f}"


def percent_text(share: float, decimals: int = 1) -> str:
    """Never rounds to 0% or 100%, which would read as certainty."""
    if math.isinf(share):
        return rounded_text(share)
    least, shown = 10.0**-decimals, round(100 * share, decimals)
    if shown == 0 and share > 1e-12:
        return f"<{least:.{decimals}f}%"
    if shown == 100 and share < 1 - 1e-12:
        return f">{100 - least:.{decimals}f}%"
    return f"{100 * share:z.{decimals}f}%"


def p_value_text(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    if round(p, 3) == 0.05 and p < 0.05:  # rounding must not carry it to the usual threshold
        return f"{math.floor(p * 1e4) / 1e4:.4f}"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def value_text(value: Cell, field: Field) -> str:
    """One value in its field's style, without any interval."""
    if isinstance(value, str):
        return value
    if value is None or is_missing(value):
        return field.missing
    if isinstance(value, Share):
        return f"{value.count:,} ({percent_text(value.count / value.total, 0)})" if value.total else f"{value.count:,}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Sequence | np.ndarray):
        return ", ".join(value_text(item, field) for item in value) or "none"
    number = float(value)
    match field.style:
        case Style.COUNT if number.is_integer():
            return f"{int(number):,}"
        case Style.WHOLE | Style.TEXT:
            return f"{number:z.15g}" if number.is_integer() else f"{number:z.10g}"
        case Style.TIME:
            text = rounded_text(number, field.decimals)
            return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
        case Style.PERCENT:
            return percent_text(number, max(field.decimals - 1, 0))
        case Style.P_VALUE:
            return p_value_text(number)
        case _:
            return rounded_text(number, field.decimals)


def cell_text(row: Row, field: Field) -> str:
    """What people see in a table: the value, then its interval in brackets."""
    if field.key not in row:
        return ""
    value = row[field.key]
    text = value_text(value, field)
    if field.limits is None or isinstance(value, str) or is_missing(value):
        return text
    limits = [row.get(key) for key in field.limits]
    if all(map(is_missing, limits)):
        return text
    lower, upper = (value_text(limit, field) for limit in limits)
    return f"{text} ({lower} to {upper})"


def shown_tables(result: Result) -> list[Table]:
    """The tables that have something to show to people."""
    return [table for table in result.tables if table.fields and len(table.rows)]


def sample_sentences(sample: Sample) -> Iterator[str]:
    yield f'{sample.role or "Used"}: {counted(sample.used, "patient")} from "{sample.file}".'
    for exclusion in sample.exclusions:
        if count := len(exclusion.rows):
            verb = "was" if count == 1 else "were"
            reason = exclusion.reason.rstrip(".")
            yield f"{counted(count, 'patient')} {verb} left out: {reason} ({rows_text(exclusion.rows)})."


def samples_table(result: Result) -> Table:
    """Who was used, and who was left out at each step."""
    rows: list[Row] = []
    for sample in result.samples:
        rows += [
            {
                "who": f"Left out: {exclusion.reason}",
                "patients": len(exclusion.rows),
                "rows": rows_text(exclusion.rows, most=5),
            }
            for exclusion in sample.exclusions
            if len(exclusion.rows)
        ]
        rows.append({"who": f'{sample.role or "Used"}: patients in "{sample.file}"', "patients": sample.used})
    fields = [Field("who", "Step"), Field("patients", "Patients", Style.COUNT)]
    if any("rows" in row for row in rows):
        fields.append(Field("rows", "In the spreadsheet"))
    return Table("patients", "Who was used and who was left out", tuple(fields), rows)


def table_text(table: Table) -> str:
    lines = [[field.label for field in table.fields]]
    shown = min(len(table.rows), _MOST_TEXT_ROWS)
    lines += [[cell_text(table.rows[index], field) for field in table.fields] for index in range(shown)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    text = [
        "  ".join(
            cell.ljust(width) if field.style is Style.TEXT else cell.rjust(width)
            for cell, width, field in zip(line, widths, table.fields, strict=True)
        ).rstrip()
        for line in lines
    ]
    if shown < len(table.rows):
        text.append(f"The first {shown} of {len(table.rows):,} rows. --json and --xlsx give them all.")
    return "\n".join([table.title, *text, *textwrap.wrap(table.note, _TEXT_WIDTH)])


def result_text(result: Result) -> str:
    def paragraphs(texts: Sequence[str]) -> str:
        return "\n".join(textwrap.fill(text, _TEXT_WIDTH) for text in texts)

    parts = [
        f"{result.title}\n{'=' * len(result.title)}",
        SIMULATED_NOTICE if result.simulated else "",
        paragraphs([result.headline]),
        paragraphs([f"Caution: {caution}" for caution in result.cautions]),
        *map(table_text, shown_tables(result)),
        paragraphs([sentence for sample in result.samples for sentence in sample_sentences(sample)]),
        paragraphs(result.notes),
        paragraphs([f"Methods: {result.methods}"] if result.methods else []),
    ]
    return "\n\n".join(filter(None, parts))


def _json_value(value: object) -> object:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.generic | np.ndarray):
        return _json_value(value.tolist())
    if value is None or isinstance(value, str | Real):
        return value
    if isinstance(value, Share):
        return {"count": int(value.count), "total": int(value.total)}
    return [_json_value(item) for item in value] if isinstance(value, Sequence) else str(value)


def result_json(result: Result) -> dict[str, object]:
    """Every key of every row at full precision, and everything that a reader would be told."""
    tables = {
        table.name: [{key: _json_value(value) for key, value in row.items()} for row in table.rows]
        for table in result.tables
    }
    notes = [
        *([SIMULATED_NOTICE] if result.simulated else []),
        *result.cautions,
        *result.notes,
        *(sentence for sample in result.samples for sentence in sample_sentences(sample)),
    ]
    return {"tables": tables, "notes": notes}


def provenance(result: Result) -> list[str]:
    """What someone needs in order to repeat the work."""
    files = dict.fromkeys((sample.file, sample.checksum) for sample in result.samples if sample.checksum)
    sums = [f'Checksum of "{file}": {checksum}' for file, checksum in files]
    return [f"Computed by Survival Desk {__version__}.", *sums]
