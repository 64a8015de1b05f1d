"""A table on the page: fitted to its width, and broken across pages with its headings repeated."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter

from desktop_app.drawing.flow import Block, Flow
from desktop_app.drawing.lettering import RIGHT, Lettering
from desktop_app.drawing.looks import GRID, pen
from desktop_app.drawing.page_figures import NOTE_SIZE, TITLE_SIZE
from desktop_app.drawing.table_layout import PADDING, ColumnNeeds, cell_lines, column_needs, column_widths
from desktop_app.drawing.theme import INK, MUTED
from engine.progress import Progress
from engine.results.display import cell_text
from engine.results.tables import Field, Row, Style, Table

MOST_ROWS = 2000
_TEXT_SIZES = (11, 10)
_ROW_PADDING = 3.0
_MOST_LINES = 40  # of one row on one page
_KEPT_WHOLE = 12  # rows


def add_table(flow: Flow, table: Table, progress: Progress) -> None:
    rows = [table.rows[index] for index in range(min(len(table.rows), MOST_ROWS))]
    for size in _TEXT_SIZES:
        progress(0.0, f"Laying out {table.title}")
        text, bold = Lettering(size), Lettering(size, bold=True)
        needs = column_needs(table.fields, rows, text, bold)
        if sum(need.whole_numbers for need in needs) <= flow.width:
            break
    for number, places in enumerate(_column_groups(table.fields, needs, flow.width)):
        widths = column_widths([needs[place] for place in places], flow.width)
        stretch = min(flow.width / sum(widths), 1.6)
        columns = [(table.fields[place], width * stretch) for place, width in zip(places, widths, strict=True)]
        flow.skip(12 if number else 0)
        title = f"{table.title} (more columns)" if number else table.title
        _add_rows(flow, title, columns, rows, text, bold, progress)
    flow.skip(5)
    if len(rows) < len(table.rows):
        shortened = f"These are the first {len(rows):,} of {len(table.rows):,} rows. The workbook holds them all."
        flow.text(shortened, Lettering(NOTE_SIZE, bold=True))
    flow.text(table.note, Lettering(NOTE_SIZE), MUTED)


def _column_groups(fields: Sequence[Field], needs: Sequence[ColumnNeeds], width: float) -> list[list[int]]:
    """Columns that cannot fit side by side go in further tables, after the columns that name each row."""
    if sum(need.squeezed for need in needs) <= width:
        return [list(range(len(fields)))]
    naming = takewhile(lambda field: field.style in (Style.TEXT, Style.TIME, Style.WHOLE), fields[:3])
    repeated = list(range(max(len(list(naming)), 1)))
    groups = [repeated.copy()]
    for place in range(len(repeated), len(fields)):
        if sum(needs[each].whole_numbers for each in [*groups[-1], place]) > width and groups[-1] != repeated:
            groups.append(repeated.copy())
        groups[-1].append(place)
    return groups


def _add_rows(
    flow: Flow,
    title: str,
    columns: Sequence[tuple[Field, float]],
    rows: Sequence[Row],
    text: Lettering,
    bold: Lettering,
    progress: Progress,
) -> None:
    labels = [bold.wrap(field.label, width - 2 * PADDING) for field, width in columns]
    deepest = max(map(len, labels))
    headings = _row_block(columns, [[""] * (deepest - len(lines)) + lines for lines in labels], bold, INK)
    blocks = []
    for row in rows:
        progress(0.0, f"Laying out {title}")
        cells = [cell_lines(cell_text(row, field), field, width, text) for field, width in columns]
        for start in range(0, max(1, *map(len, cells)), _MOST_LINES):
            blocks.append(_row_block(columns, [lines[start : start + _MOST_LINES] for lines in cells], text, GRID))
    heading = Lettering(TITLE_SIZE, bold=True)
    opening = blocks if len(blocks) <= _KEPT_WHOLE else blocks[:3]
    flow.reserve(flow.text_height(title, heading) + 40 + sum(block.height for block in [headings, *opening]))
    for number, block in enumerate(blocks):
        if not number or block.height > flow.room:
            if number:
                flow.new_page()
            flow.text(f"{title} (continued)" if number else title, heading)
            flow.skip(3)
            flow.add(headings)
        flow.add(block)


def _row_block(columns: Sequence[tuple[Field, float]], cells: list[list[str]], text: Lettering, rule: str) -> Block:
    height = max(1, *map(len, cells)) * text.line_height + 2 * _ROW_PADDING
    return Block(height, partial(_draw_row, columns, cells, text, rule, height))


def _draw_row(
    columns: Sequence[tuple[Field, float]],
    cells: list[list[str]],
    text: Lettering,
    rule: str,
    height: float,
    painter: QPainter,
) -> None:
    left = 0.0
    for (field, width), lines in zip(columns, cells, strict=True):
        if field.style is Style.TEXT:
            text.draw(painter, left + PADDING, _ROW_PADDING, lines)
        else:
            text.draw(painter, left + width - PADDING, _ROW_PADDING, lines, RIGHT)
        left += width
    painter.setPen(pen(rule, 0.8))
    painter.drawLine(QLineF(0, height, left, height))
