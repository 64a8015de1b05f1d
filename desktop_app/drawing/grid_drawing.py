"""A patient's table, drawn alike on the screen and the page."""

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from desktop_app.drawing.lettering import CENTRE, Lettering
from desktop_app.drawing.looks import pen
from desktop_app.drawing.theme import INK, MUTED, RULE
from engine.prediction.outlook.grids import Grid

_MARKED = "#e3eff8"
_SMALLEST_TEXT = 3


class GridDrawing:
    """Where the columns would not fit, the names wrap and then the type shrinks."""

    def __init__(self, grid: Grid, width: float, size: int) -> None:
        self._grid, self._heading, self._small = grid, Lettering(size, bold=True), Lettering(size - 1)
        columns = list(zip(*grid.rows, strict=True))
        for cell_size in range(size, _SMALLEST_TEXT - 1, -1):
            self._text, self._bold = Lettering(cell_size), Lettering(cell_size, bold=True)
            needed = [self._bold.widest(set(column)) + 0.6 * cell_size for column in columns]
            if sum(needed[1:]) + min(needed[0], 0.2 * width) <= width:
                break
        self.cramped = cell_size < size or sum(needed) > width
        names = min(needed[0], width - sum(needed[1:]))
        spare = min((width - names - sum(needed[1:])) / len(columns), 5 * size)
        self._widths = [each + spare for each in (names, *needed[1:])]
        self._names = [self._bold.wrap(name, self._widths[0] - 0.3 * cell_size) or [""] for name in columns[0]]
        self._title, self._note = self._heading.wrap(grid.title, width), self._small.wrap(grid.note, width)
        self._heights = [self._text.height(name) + 0.36 * size for name in self._names]
        self._top = self._heading.height(self._title) + 0.2 * size
        self.width = width
        self.height = self._top + sum(self._heights) + (self._small.height(self._note) + 3 if self._note else 1)

    def paint(self, painter: QPainter) -> None:
        grid, widths, top = self._grid, self._widths, self._top
        self._heading.draw(painter, 0, 0, self._title)
        if grid.marked is not None:
            column = QRectF(sum(widths[: grid.marked]), top, widths[grid.marked], sum(self._heights))
            painter.fillRect(column, QColor(_MARKED))
        for place, (row, name, height) in enumerate(zip(grid.rows, self._names, self._heights, strict=True)):
            lettering = self._bold if place == grid.foremost else self._text
            colour, middle, left = INK if place else MUTED, top + height / 2, widths[0]
            lettering.draw_level_with(painter, 0, middle, name, colour=colour)
            for cell, width in zip(row[1:], widths[1:], strict=True):
                lettering.draw_level_with(painter, left + width / 2, middle, [cell], CENTRE, colour)
                left += width
            top += height
            painter.setPen(pen(RULE if place else MUTED, 0.8))
            painter.drawLine(QLineF(0, top, left, top))
        self._small.draw(painter, 0, top + 3, self._note, colour=MUTED)
