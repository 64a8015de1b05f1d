"""A Forest laid out in a given width: labels, intervals on a shared axis, and the numbers."""

import math
from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from desktop_app.drawing import looks
from desktop_app.drawing.lettering import CENTRE, RIGHT, Lettering
from desktop_app.drawing.marks import GUIDE
from desktop_app.drawing.plot_drawing import TICK, paint_x_axis
from desktop_app.drawing.scales import Scale, scale_for
from desktop_app.drawing.theme import INK, MUTED, PANEL
from engine.results.display import percent_text, rounded_text
from engine.results.figures import Forest, ForestRow

_PADDING = 6.0
_INDENT = 12.0
_INK = looks.SERIES[0]


class ForestDrawing:
    """With no `height`, it takes what its rows need. It never stretches them to fill more."""

    def __init__(self, forest: Forest, width: float, height: float | None, size: int) -> None:
        self._forest = forest
        self._text, self._bold = Lettering(size), Lettering(size, bold=True)
        rows = forest.rows
        self._labels = [self._lettering(row).wrap(row.label, width * 0.36 - _INDENT * row.indented) for row in rows]
        self._numbers = [self._text.wrap(_row_text(row, forest), width * 0.3) for row in rows]
        labels_width = max(
            (
                self._lettering(row).widest(lines) + _INDENT * row.indented
                for row, lines in zip(rows, self._labels, strict=True)
            ),
            default=0.0,
        )
        numbers_width = self._text.widest(line for lines in self._numbers for line in lines)
        left, right = labels_width + 4 * _PADDING, width - numbers_width - 4 * _PADDING
        self.x = _scale(forest, min(max(int((right - left) / size / 3.6), 3), 9)).between(left, right)
        self._title = self._text.wrap(forest.axis.title, right - left + 2 * min(left, width - right))
        self.row_heights = [
            max(len(label), len(numbers), 1) * self._text.line_height + size / 2
            for label, numbers in zip(self._labels, self._numbers, strict=True)
        ]
        self.width = width
        self.height = sum(self.row_heights) + TICK + 10 + self._text.line_height + self._text.height(self._title)
        self.fits = height is None or self.height <= height + 0.01

    def _lettering(self, row: ForestRow) -> Lettering:
        return self._bold if is_heading(row) else self._text

    def readout(self, place: QPointF) -> list[str]:
        top, heading = 0.0, ""
        for row, height in zip(self._forest.rows, self.row_heights, strict=True):
            heading = heading if row.indented else row.label
            if top <= place.y() < top + height and not is_heading(row):
                return [f"{heading}: {row.label}" if row.indented else row.label, _row_text(row, self._forest)]
            top += height
        return []

    def paint(self, painter: QPainter) -> None:
        rows, x = self._forest.rows, self.x
        top, shaded, middles = 0.0, False, []
        for row, height in zip(rows, self.row_heights, strict=True):
            shaded = shaded if row.indented else not shaded
            if shaded:
                # Overlapping a little, or a pale seam shows between the rows of one variable.
                painter.fillRect(QRectF(0, top, self.width, height + 0.5), QColor(PANEL))
            middles.append(top + height / 2)
            top += height
        if x.holds(self._forest.no_effect):
            painter.setPen(GUIDE.pen(1.0))
            painter.drawLine(QLineF(x.place(self._forest.no_effect), 0, x.place(self._forest.no_effect), top + 4))
        wanted, tallest = painter.clipBoundingRect(), max(self.row_heights, default=0)
        for row, label, numbers, y in zip(rows, self._labels, self._numbers, middles, strict=True):
            if painter.hasClipping() and not wanted.top() - tallest < y < wanted.bottom() + tallest:
                continue
            self._lettering(row).draw_level_with(painter, _PADDING + _INDENT * row.indented, y, label)
            colour = INK if _known(row.estimate) else MUTED
            self._text.draw_level_with(painter, self.width - _PADDING, y, numbers, RIGHT, colour)
            self._paint_estimate(painter, row, y)
        labelled = x.legible_ticks([self._text.width(text) + 7 for _, text in x.ticks])
        bottom = paint_x_axis(painter, x, top + 4, labelled, self._text)
        self._text.draw(painter, (x.start + x.end) / 2, bottom, self._title, CENTRE)

    def _paint_estimate(self, painter: QPainter, row: ForestRow, y: float) -> None:
        """An arrowhead says that the interval goes on beyond the axis."""
        x = self.x
        if len(limits := _known(row.lower, row.upper)) == 2:
            ends = [min(max(x.place(limit), x.start), x.end) for limit in limits]
            painter.setPen(looks.pen(_INK, 1.5))
            painter.drawLine(QLineF(ends[0], y, ends[1], y))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(_INK))
        for value in _known(row.estimate, row.lower, row.upper):
            if not x.holds(value):
                tip, back = (x.start - 3, 7) if value < x.low else (x.end + 3, -7)
                painter.drawPolygon([QPointF(tip, y), QPointF(tip + back, y - 3.5), QPointF(tip + back, y + 3.5)])
        if row.estimate is not None and x.holds(row.estimate):
            looks.draw_symbols(painter, [QPointF(x.place(row.estimate), y)], _INK, symbol=1, size=8.5)


def is_heading(row: ForestRow) -> bool:
    return row.estimate is None and not row.text and not row.indented


def with_fixed_axis(forest: Forest) -> Forest:
    """So that its parts on different pages can be compared."""
    scale = _scale(forest, 5)
    return replace(forest, axis=replace(forest.axis, limits=(scale.low, scale.high)))


def _known(*values: float | None) -> list[float]:
    return [value for value in values if value is not None and not math.isnan(value)]


def _row_text(row: ForestRow, forest: Forest) -> str:
    if row.text or row.estimate is None:
        return row.text
    if math.isnan(row.estimate):
        return "not estimable"
    text = percent_text if forest.axis.percent else rounded_text
    limits = _known(row.lower, row.upper)
    return text(row.estimate) + (f" ({text(limits[0])} to {text(limits[1])})" if len(limits) == 2 else "")


def _scale(forest: Forest, most_ticks: int) -> Scale:
    """One very wide interval is cut short, and does not squeeze all the others."""
    estimates = _known(forest.no_effect, *(row.estimate for row in forest.rows))
    limits = _known(*(limit for row in forest.rows for limit in (row.lower, row.upper)))
    if forest.axis.log:
        low, high = min(estimates), max(estimates)
        limits = [limit if low / 8 <= limit <= high * 8 else min(max(limit, low / 2), high * 2) for limit in limits]
    return scale_for(forest.axis, [estimates, limits], most_ticks)
