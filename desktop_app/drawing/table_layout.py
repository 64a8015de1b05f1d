"""Column widths for a table, on the screen and on the page. Words wrap; numbers do only as a last resort."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from desktop_app.drawing.lettering import Lettering
from engine.results.display import cell_text
from engine.results.tables import Field, Row, Style

# Each side of a cell's text.
PADDING = 8.0


@dataclass(frozen=True, slots=True)
class ColumnNeeds:
    """Widths with padding, from the most cramped to the most comfortable."""

    squeezed: float  # a line may end after any word: only to keep the whole table in sight
    least: float  # intervals go under their values
    whole_numbers: float  # only words wrap
    whole_cells: float  # only the heading wraps
    unwrapped: float


def column_needs(fields: Sequence[Field], rows: Sequence[Row], text: Lettering, bold: Lettering) -> list[ColumnNeeds]:
    needs = []
    for field in fields:
        cells = {cell_text(row, field) for row in rows}
        whole = text.widest(cells)
        words = min(bold.widest(field.label.split()), 12 * text.size)
        longest_word = min(text.widest({word for cell in cells for word in cell.split()}), 14 * text.size)
        squeezed = min(whole, max(longest_word, 5 * text.size))
        if field.style is Style.TEXT:
            least = min(whole, max(longest_word, 10 * text.size))
            numbers = least
        else:
            halves = {part for cell in cells for part in cell.replace(" (", "\n(").splitlines()}
            least, numbers = min(text.widest(halves), 14 * text.size), min(whole, 22 * text.size)
        widths = np.maximum.accumulate([max(squeezed, words), least, numbers, whole, bold.width(field.label)])
        needs.append(ColumnNeeds(*(widths + 2 * PADDING + 1).tolist()))
    return needs


def column_widths(needs: Sequence[ColumnNeeds], available: float) -> list[float]:
    """The most comfortable widths that fit, or the least if none do."""
    steps = np.array([astuple(need) for need in needs]).T
    widths = steps[0 if steps[0].sum() <= available else 1].copy()
    for wanted in steps[1:]:
        # Small wants are met in full first, so that one long column does not make all the others wrap.
        order = np.argsort(wanted - widths)
        for served, place in enumerate(order):
            share = max(available - widths.sum(), 0) / (len(order) - served)
            widths[place] = min(wanted[place], widths[place] + share)
    return [float(width) for width in widths]


def cell_lines(cell: str, field: Field, width: float, text: Lettering) -> list[str]:
    room = width - 2 * PADDING
    if field.style is not Style.TEXT and text.width(cell) > room:
        cell = cell.replace(" (", "\n(", 1)
    return text.wrap(cell, room)
