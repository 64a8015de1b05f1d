"""Labels beside the marks that they name, moved apart just enough not to overlap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter

from desktop_app.drawing import looks
from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.looks import Look, series_colour
from desktop_app.drawing.marks import GUIDE, Canvas, heights
from desktop_app.drawing.scales import Scale
from desktop_app.drawing.theme import INK, MUTED
from engine.results.figures import Area, Guide, Line, Mark, Points

KEY_WIDTH = 22.0
_GAP = 13.0  # wide enough that a key is not taken for more of its line
_AROUND_TEXT = _GAP + KEY_WIDTH + 6
_LEADING = 3.0

Keyed = Line | Points | Area | Guide


def spread(wanted: Sequence[float], sizes: Sequence[float], low: float, high: float) -> list[float]:
    """Centres for boxes in a row: in their order, not overlapping, and as near as they can be to where wanted."""
    blocks: list[tuple[list[int], float]] = []  # boxes that touch, and where the first begins
    for index in sorted(range(len(wanted)), key=wanted.__getitem__):
        members = [index]
        while True:
            ends = np.cumsum([sizes[member] for member in members])
            best = np.mean([wanted[m] + sizes[m] / 2 - end for m, end in zip(members, ends, strict=True)])
            start = max(min(float(best), high - float(ends[-1])), low)
            if not blocks or blocks[-1][1] + sum(sizes[member] for member in blocks[-1][0]) <= start:
                break
            members = blocks.pop()[0] + members
        blocks.append((members, start))
    centres = [0.0] * len(wanted)
    for members, start in blocks:
        for member in members:
            centres[member] = start + sizes[member] / 2
            start += sizes[member]
    return centres


def draw_key(painter: QPainter, mark: Keyed, line_looks: Mapping[Line, Look], left: float, y: float) -> None:
    """A small sample of a mark."""
    centre = QPointF(left + KEY_WIDTH / 2, y)
    if isinstance(mark, Area):
        outline = centre.x() + 9.0 * np.array([-1, 1, 1, -1, -1]), y + 6.0 * np.array([-1, -1, 1, 1, -1])
        looks.fill_hatched(painter, *outline, mark.colour)
        painter.strokePath(looks.polyline(*outline), looks.pen(series_colour(mark.colour), 0.8))
    elif isinstance(mark, Points):
        looks.draw_symbols(painter, [centre], series_colour(mark.colour), mark.colour or 0, 4 if mark.faint else 7)
    else:
        look = line_looks[mark] if isinstance(mark, Line) else GUIDE
        painter.setPen(look.pen() if isinstance(mark, Line) else look.pen(1.0))
        painter.drawLine(QLineF(left, y, left + KEY_WIDTH, y))
        if look.symbol is not None:
            looks.draw_symbols(painter, [centre], look.colour, look.symbol)


@dataclass(frozen=True, slots=True)
class _Label:
    mark: Keyed
    lines: list[str]


class MarginLabels:
    """To the right of a plot, each level with the end of its mark.

    No line joins the two: after a curve that ends early, it would look like more of the curve.
    """

    def __init__(self, marks: Sequence[Mark], lettering: Lettering, most_width: float) -> None:
        self._lettering = lettering
        named = [mark for mark in marks if isinstance(mark, Keyed) and mark.label]
        self._labels = [
            _Label(mark, lettering.wrap(mark.label, most_width - _AROUND_TEXT))
            for mark in named
            if not (isinstance(mark, Guide) and mark.x is not None)
        ]
        text_width = lettering.widest(line for label in self._labels for line in label.lines)
        self.width = text_width + _AROUND_TEXT if self._labels else 0.0
        self._sizes = [lettering.height(label.lines) + _LEADING for label in self._labels]
        self.height = sum(self._sizes)

    def paint(self, canvas: Canvas, line_looks: Mapping[Line, Look], top: float, bottom: float) -> None:
        wanted = [_last_height(label.mark, canvas.x, canvas.y) for label in self._labels]
        left = canvas.x.end + _GAP
        for label, y in zip(self._labels, spread(wanted, self._sizes, top, bottom), strict=True):
            draw_key(canvas.painter, label.mark, line_looks, left, y)
            colour = MUTED if isinstance(label.mark, Guide) else INK
            self._lettering.draw_level_with(canvas.painter, left + KEY_WIDTH + 5, y, label.lines, colour=colour)


def _last_height(mark: Keyed, x: Scale, y: Scale) -> float:
    """Where a mark ends or leaves the plot."""
    if isinstance(mark, Guide):
        across, values = Canvas.guide_points(mark, x, y)
    else:
        across, values = mark.x, (mark.lower + mark.upper) / 2 if isinstance(mark, Area) else mark.y
    known = np.flatnonzero((across[: len(values)] <= x.high) & ~np.isnan(values))
    if not len(known):
        return y.start
    last = values[known[np.argmax(across[known]) if isinstance(mark, Points) else -1]]
    if isinstance(mark, Line) and not np.isnan(leaving := heights(across, values, np.array([x.high]), mark.steps)[0]):
        last = leaving
    return y.place(last)
