"""Lines, bands, areas and points, drawn between two scales."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from desktop_app.drawing import looks
from desktop_app.drawing.looks import Look, draw_strokes, pen, polyline, series_colour
from desktop_app.drawing.scales import Scale
from desktop_app.drawing.thinning import one_per_cell, runs, thinned
from engine.arrays import FloatArray
from engine.results.figures import Area, Guide, Line, Points

GUIDE = Look(looks.GREY, (4, 3))
_MOST_DOTS = 4000
_MOST_CENSOR_MARKS = 50  # more are drawn finer, so that the line still shows


def heights(x: FloatArray, y: FloatArray, at: FloatArray, steps: bool) -> FloatArray:
    """A curve's values at some x, NaN where it is not drawn. `x` ascends."""
    if not len(y):
        return np.full(len(at), np.nan)
    values = y[np.clip(np.searchsorted(x, at, "right") - 1, 0, len(y) - 1)] if steps else np.interp(at, x, y)
    return np.where((at >= x[0]) & (at <= x[-1]), values, np.nan)


@dataclass(frozen=True, slots=True)
class Canvas:
    painter: QPainter
    x: Scale
    y: Scale

    @property
    def box(self) -> QRectF:
        return QRectF(QPointF(self.x.start, self.y.end), QPointF(self.x.end, self.y.start))

    def band(self, line: Line, opacity: float) -> None:
        if line.band is not None:
            for outline in self._between(line.x, *line.band, line.steps):
                self.painter.fillPath(polyline(*outline), looks.see_through(series_colour(line.colour), opacity))

    def area(self, area: Area) -> None:
        for outline in self._between(area.x, area.lower, area.upper, area.steps):
            looks.fill_hatched(self.painter, *outline, area.colour)
        self._curve(area.x, area.upper, area.steps, pen(series_colour(area.colour), 1.2))

    def guide(self, guide: Guide) -> None:
        self._curve(*self.guide_points(guide, self.x, self.y), False, GUIDE.pen(1.0))

    @staticmethod
    def guide_points(guide: Guide, x: Scale, y: Scale) -> tuple[FloatArray, FloatArray]:
        if guide.x is not None:
            return np.full(2, guide.x), np.array([y.low, y.high])
        if guide.y is not None:
            return np.array([x.low, x.high]), np.full(2, guide.y)
        diagonal = np.linspace(max(x.low, y.low), min(x.high, y.high), 2 if x.axis.log == y.axis.log else 100)
        return diagonal, diagonal

    def line(self, line: Line, look: Look) -> None:
        self._curve(line.x, line.y, line.steps, look.pen())
        if line.censored is not None:
            x, y = self._visible(line.censored, heights(line.x, line.y, line.censored, line.steps))
            kept = one_per_cell(x, y, 1.0)
            dense = len(kept) > _MOST_CENSOR_MARKS
            kept = one_per_cell(x, np.zeros(len(x)), 3.0) if dense else kept
            reach, x, y = 2.5 if dense else 3.5, x[kept], y[kept]
            self.painter.setPen(pen(look.colour, 0.5 if dense else 1.0))
            draw_strokes(self.painter, x, y - reach, x, y + reach)
        if look.symbol is not None and len(line.x):
            # Staggered, so that the symbols of neighbouring lines do not pile up.
            first, last = np.clip(self.x.places(line.x[[0, -1]]), self.x.start, self.x.end)
            places = first + (last - first) * (np.arange(4) + 0.3 + look.symbol % 4 * 0.18) / 4
            at = np.array([self.x.value_at(place) for place in places])
            self._symbols(*self._visible(at, heights(line.x, line.y, at, line.steps)), look.colour, look.symbol)

    def error_bars(self, points: Points) -> None:
        if points.limits is None:
            return
        x, lower, upper = self.x.places(points.x), *map(self.y.places, points.limits)
        known = ~np.isnan(x + lower + upper)
        x, lower, upper = x[known], lower[known], upper[known]
        self.painter.setPen(pen(series_colour(points.colour), 1.0))
        for bars in ((x, lower, x, upper), (x - 2.5, lower, x + 2.5, lower), (x - 2.5, upper, x + 2.5, upper)):
            draw_strokes(self.painter, *bars)

    def points(self, points: Points) -> None:
        x, y = self._visible(points.x, points.y)
        colour = series_colour(points.colour)
        if len(x) > _MOST_DOTS:  # an even sample shows where the cloud is dense, and the grid keeps its outliers
            kept = np.union1d(np.linspace(0, len(x) - 1, _MOST_DOTS // 2).astype(int), one_per_cell(x, y, 9.0))
            x, y = x[kept], y[kept]
        if not points.faint and len(x) <= _MOST_DOTS / 8:
            self._symbols(x, y, colour, points.colour or 0)
            return
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(looks.see_through(colour, 0.3 if points.faint else 0.8))
        for across, down in zip(x.tolist(), y.tolist(), strict=True):
            self.painter.drawEllipse(QPointF(across, down), 1.7, 1.7)

    def _symbols(self, x: FloatArray, y: FloatArray, colour: str, symbol: int) -> None:
        looks.draw_symbols(self.painter, list(map(QPointF, x.tolist(), y.tolist())), colour, symbol)

    def _visible(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        inside = self.x.holds(x) & self.y.holds(y)
        return self.x.places(x[inside]), self.y.places(y[inside])

    def _traced(self, x: FloatArray, y: FloatArray, run: slice, steps: bool) -> tuple[FloatArray, FloatArray]:
        across = x[run.start : run.stop + steps]  # the last step lasts until the x at which the curve breaks off
        across = across[:-1] if np.isnan(across[-1]) else across
        return thinned(self.x.places(across), self.y.places(y[run]), steps)

    def _curve(self, x: FloatArray, y: FloatArray, steps: bool, line: QPen) -> None:
        for run in runs(x[: len(y)], y):
            across, down = self._traced(x, y, run, steps)
            if len(across) == 1:  # a lone value would otherwise not show
                across, down = across + np.array([-1.0, 1.0]), np.repeat(down, 2)
            self.painter.strokePath(polyline(across, down), line)

    def _between(
        self, x: FloatArray, lower: FloatArray, upper: FloatArray, steps: bool
    ) -> Iterator[tuple[FloatArray, FloatArray]]:
        """The outline of each unbroken stretch."""
        for run in runs(x[: len(lower)], lower, upper):
            (out_x, out_y), (back_x, back_y) = self._traced(x, upper, run, steps), self._traced(x, lower, run, steps)
            yield np.append(out_x, back_x[::-1]), np.append(out_y, back_y[::-1])
