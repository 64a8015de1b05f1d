"""A table in the two forms that Word and Excel paste."""

import html
import re
from collections.abc import Iterable

from engine import SIMULATED_NOTICE
from engine.results.display import cell_text
from engine.results.tables import Style, Table

_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?(e[+-]\d+)?%?")
_NEGATIVE_WITH_INTERVAL = re.compile(r"-[\d.,%]+ \(")
# Excel's mark for a cell that holds text, without which "=1+1" is worked out and "1-2" becomes a date.
_AS_TEXT = r"mso-number-format:'\@';"


def clipboard_forms(table: Table, rows: Iterable[int], simulated: bool) -> tuple[str, str]:
    """HTML, and text separated by tabs."""
    lines = [[field.label for field in table.fields]]
    lines += [[cell_text(row, field) for field in table.fields] for row in map(table.rows.__getitem__, rows)]
    notes = [text for text in (table.note, SIMULATED_NOTICE if simulated else "") if text]
    styles = [field.style for field in table.fields]
    marked_up = "".join(
        f"<tr>{''.join(_html_cell(cell, style, number == 0) for cell, style in zip(line, styles, strict=True))}</tr>"
        for number, line in enumerate(lines)
    )
    below = "".join(f'<p style="{_AS_TEXT}">{html.escape(note)}</p>' for note in notes)
    return (
        f'<meta charset="utf-8"><table style="border-collapse:collapse">{marked_up}</table>{below}',
        "\n".join("\t".join(map(_plain_cell, line)) for line in [*lines, *([note] for note in notes)]),
    )


def _html_cell(text: str, style: Style, heading: bool) -> str:
    is_number = style is not Style.TEXT and _NUMBER.fullmatch(text)
    look = f"{'' if is_number else _AS_TEXT}text-align:{'left' if style is Style.TEXT else 'right'};padding:1pt 6pt"
    if heading:
        return f'<th style="{look};border-bottom:1px solid">{html.escape(text)}</th>'
    return f'<td style="{look}">{html.escape(text)}</td>'


def _plain_cell(text: str) -> str:
    text = " ".join(text.split())
    if _NEGATIVE_WITH_INTERVAL.match(text):
        return text.replace("-", "−")  # a true minus sign starts no formula
    # A leading quotation mark would be stripped, uncovering whatever follows it.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) and not _NUMBER.fullmatch(text) else text
