"""How marks are told apart: by colour, and for a grey print by dashes, symbols and hatching too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pyqtgraph import arrayToQPath
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from desktop_app.drawing.theme import PAPER
from engine.arrays import FloatArray
from engine.results.figures import Dash, Line, Mark, Points

# After Okabe and Ito's and Paul Tol's sets for colour-blind readers, darkened to 3:1 or more against white.
SERIES = (
    *("#0072b2", "#d55e00", "#008a65", "#b8578f", "#332288", "#a67c00"),
    *("#1b2733", "#2f97cf", "#882255", "#6f7d1c", "#7d5fc4", "#7a4a21"),
)
GREY = "#6b7785"
GRID = "#e6eaef"

_DASHES = {Dash.SOLID: (), Dash.DASHED: (4, 2), Dash.DOTTED: (1, 1.3), Dash.DASH_DOT: (5, 1.5, 1, 1.5)}
_SYMBOLS = ("o", "s", "t1", "d", "t", "star")  # pyqtgraph's names; filled, then hollow
# The slopes of each colour's hatching, in degrees.
_HATCHES = ((), (45,), (45, 135), (135,), (0,), (90,), (0, 90))


@dataclass(frozen=True, slots=True)
class Look:
    colour: str
    dashes: Sequence[float] = ()
    symbol: int | None = None

    def pen(self, width: float = 1.8) -> QPen:
        line = pen(self.colour, width)
        line.setDashPattern(self.dashes)
        return line


def series_colour(place: int | None) -> str:
    return GREY if place is None else SERIES[place % len(SERIES)]


def pen(colour: str, width: float = 1.0) -> QPen:
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)


def see_through(colour: str, opacity: float) -> QColor:
    faded = QColor(colour)
    faded.setAlphaF(opacity)
    return faded


def line_looks(marks: Sequence[Mark]) -> dict[Line, Look]:
    """Lines that would differ by colour alone get dashes, or symbols where dashes have a meaning or run out."""
    lines = [mark for mark in marks if isinstance(mark, Line)]
    coloured = [(line.colour, line.dash) for line in lines if line.colour is not None]
    colours = sorted({colour for colour, _ in coloured})
    all_solid = all(dash is Dash.SOLID for _, dash in coloured)
    alike = len(set(coloured)) > len({dash for _, dash in coloured})
    # Beside real points, a symbol on a line would pass for one more observation.
    has_points = any(isinstance(mark, Points) and not mark.faint for mark in marks)
    with_symbols = alike and not has_points and (not all_solid or len(colours) > len(Dash))
    looks = {}
    for line in lines:
        dash, symbol = line.dash, None
        if line.colour is not None and with_symbols:
            symbol = line.colour
        elif line.colour is not None and all_solid:
            dash = list(Dash)[colours.index(line.colour) % len(Dash)]
        looks[line] = Look(series_colour(line.colour), _DASHES[dash], symbol)
    return looks


def polyline(x: FloatArray, y: FloatArray) -> QPainterPath:
    path: QPainterPath = arrayToQPath(x, y, finiteCheck=False)
    return path


def draw_strokes(painter: QPainter, x1: FloatArray, y1: FloatArray, x2: FloatArray, y2: FloatArray) -> None:
    """Separate straight lines, from each first point to its second."""
    painter.drawLines([QLineF(*ends) for ends in np.column_stack([x1, y1, x2, y2]).tolist()])


def draw_symbols(painter: QPainter, places: Sequence[QPointF], colour: str, symbol: int, size: float = 7.0) -> None:
    hollow, shape = divmod(symbol % (2 * len(_SYMBOLS)), len(_SYMBOLS))
    size *= 1.0 if shape == 0 else 0.9 if shape == 1 else 1.2  # so that they look equally heavy
    outline = QTransform.fromScale(size, size).map(Symbols[_SYMBOLS[shape]])
    painter.setPen(pen(colour, 1.1) if hollow else pen(PAPER, 0.5))
    painter.setBrush(QColor(PAPER if hollow else colour))
    for place in places:
        painter.drawPath(outline.translated(place))


def fill_hatched(painter: QPainter, x: FloatArray, y: FloatArray, colour: int | None) -> None:
    """A polygon, hatched with lines cut to its edges.

    Qt's pattern brushes become bitmaps in a PDF, and a clip within a clip outlasts its turn in an SVG.
    """
    ink = series_colour(colour)
    slopes = () if colour is None else _HATCHES[colour % len(_HATCHES)]
    painter.fillPath(polyline(x, y), see_through(ink, 0.16 if slopes or colour is None else 0.32))
    painter.setPen(pen(ink, 0.6))
    spacing = 5.0 + 2 * len(slopes)
    for slope in slopes:
        turn = np.exp(1j * np.radians(slope))
        corners = (x + 1j * y) * turn  # turned so that the hatching lies level
        following = np.roll(corners, -1)
        levels = np.arange(np.ceil(corners.imag.min() / spacing) * spacing, corners.imag.max(), spacing)
        level, edge = np.nonzero((corners.imag < levels[:, None]) != (following.imag < levels[:, None]))
        along = (following - corners)[edge]
        crossings = corners[edge] + along * (levels[level] - corners.imag[edge]) / along.imag
        ends = crossings[np.lexsort((crossings.real, level))] / turn
        draw_strokes(painter, ends.real[::2], ends.imag[::2], ends.real[1::2], ends.imag[1::2])
