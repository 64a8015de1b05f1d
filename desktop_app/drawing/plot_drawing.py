"""A Plot laid out in a given size: axes, marks, labels and numbers at risk."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from desktop_app.drawing import looks
from desktop_app.drawing.labels import KEY_WIDTH, MarginLabels, draw_key, spread
from desktop_app.drawing.lettering import CENTRE, RIGHT, Lettering
from desktop_app.drawing.marks import Canvas
from desktop_app.drawing.readout import plot_readout
from desktop_app.drawing.scales import Scale, scale_for
from desktop_app.drawing.theme import INK, MUTED, PAPER
from engine.results.figures import Area, Guide, Line, Plot, Points, Remark

TICK = 4.0
_EDGE = 2.0
# The axes stand this far outside the marks, so that a curve along zero stays visible.
_OFFSET = 5.0


class PlotDrawing:
    """With no `height`, it takes what the plot needs at this width."""

    def __init__(self, plot: Plot, width: float, height: float | None, size: int) -> None:
        self._plot = plot
        self._text, self._bold = Lettering(size), Lettering(size, bold=True)
        self._looks = looks.line_looks(plot.marks)
        self._labels = MarginLabels(plot.marks, self._text, width * 0.3)
        self._uprights = [m for m in plot.marks if isinstance(m, Guide) and m.x is not None and m.label]
        line = self._text.line_height
        usual = max(min(width * (0.62 if plot.square else 0.42), size * (30 if plot.square else 25)), size * 13)
        usual = max(usual, self._labels.height - line)

        across, down = _values(plot)
        guessed_height = usual if height is None else height - 4 * line
        most_ticks = min(max(int(guessed_height / size / 2.4), 5), 8)
        y = scale_for(plot.y, down, most_ticks)
        most_ticks = most_ticks if plot.square else min(max(int((width - self._labels.width) / size / 4.2), 5), 12)
        x = scale_for(plot.x, across, most_ticks, plot.at_risk.times if plot.at_risk else ())

        self._risk_rows = self._at_risk_rows(x, width * 0.2)
        self._column_widths = [
            self._text.widest([text, *(counts[index] for _, _, counts in self._risk_rows)])
            for index, (_, text) in enumerate(x.ticks)
        ]
        self._y_title = self._text.wrap(plot.y.title, guessed_height + line)
        self._y_ticks_width = self._text.widest(text for _, text in y.ticks) + TICK + _OFFSET + 3
        first, last = (self._column_widths[0], self._column_widths[-1]) if x.ticks else (0.0, 0.0)
        self._names_width = self._text.widest(part for _, name, _ in self._risk_rows for part in name)
        risk_width = self._names_width + KEY_WIDTH + first / 2 + 16 if self._risk_rows else 0.0
        left = _EDGE + max(self._text.height(self._y_title) + 6 + self._y_ticks_width, risk_width)
        right = width - _EDGE - max(self._labels.width, last / 2, _OFFSET)
        right = max(right, left + 10)

        self._x_title = self._text.wrap(plot.x.title, right - left + 2 * min(left, width - right))
        self._upright_lines = [
            self._text.wrap(guide.label, width / len(self._uprights) - 10) for guide in self._uprights
        ]
        top = _EDGE + max([line / 2, *(self._text.height(lines) + 3 for lines in self._upright_lines)])
        below = _OFFSET + TICK + 4 + line + self._text.height(self._x_title) + _EDGE
        if self._risk_rows:
            below += line + 4 + sum(self._text.height(name) + 1 for _, name, _ in self._risk_rows)
        tall = usual if height is None else max(height - top - below, 10)
        if plot.square:
            tall = min(tall, right - left) if height is not None else max(min(tall, right - left), self._labels.height)
            right = min(right, left + tall)
        self.width = width
        self.height = top + tall + below
        self.fits = tall + line >= self._labels.height - 0.01 and tall >= 5 * size
        self.x, self.y = x.between(left, right), y.between(top + tall, top)

    def _at_risk_rows(self, x: Scale, name_width: float) -> list[tuple[str, list[str], list[str]]]:
        """Each group's label, that label wrapped, and its number under each tick."""
        at_risk = self._plot.at_risk
        if at_risk is None:
            return []
        rows = []
        for label, counts in at_risk.groups:
            texts = {t: n if isinstance(n, str) else f"{n:,}" for t, n in zip(at_risk.times, counts, strict=True)}
            rows.append((label, self._text.wrap(label, name_width) or [""], [texts.get(t, "") for t, _ in x.ticks]))
        return rows

    def readout(self, place: QPointF) -> list[str]:
        return plot_readout(self._plot, self.x, self.y, place)

    def paint(self, painter: QPainter) -> None:
        canvas = Canvas(painter, self.x, self.y)
        self._paint_y_axis(painter)
        labelled = self.x.legible_ticks([width + 7 for width in self._column_widths])
        bottom = paint_x_axis(painter, self.x, self.y.start + _OFFSET, labelled, self._text)
        middle = (self.x.start + self.x.end) / 2
        self._text.draw(painter, middle, bottom, self._x_title, CENTRE)
        self._paint_at_risk(painter, bottom + self._text.height(self._x_title), labelled)
        self._paint_marks(canvas)
        half_line = self._text.line_height / 2
        self._labels.paint(canvas, self._looks, self.y.end - half_line, self.y.start + half_line)
        self._paint_upright_labels(painter)
        self._paint_remarks(canvas)

    def _paint_y_axis(self, painter: QPainter) -> None:
        y, axis = self.y, self.x.start - _OFFSET
        for index in y.legible_ticks([self._text.size * 1.15] * len(y.ticks)):
            value, text = y.ticks[index]
            place = y.place(value)
            painter.setPen(looks.pen(looks.GRID))
            painter.drawLine(QLineF(axis, place, self.x.end, place))
            painter.setPen(looks.pen(MUTED))
            painter.drawLine(QLineF(axis - TICK, place, axis, place))
            self._text.draw_level_with(painter, axis - TICK - 3, place, [text], RIGHT)
        painter.setPen(looks.pen(MUTED))
        painter.drawLine(QLineF(axis, y.start + 0.5, axis, y.end - 0.5))
        reach = self._text.widest(self._y_title) / 2
        painter.save()
        painter.translate(self.x.start - self._y_ticks_width - 6, max((y.start + y.end) / 2, reach))
        painter.rotate(-90)
        self._text.draw(painter, 0, -self._text.height(self._y_title), self._y_title, CENTRE)
        painter.restore()

    def _paint_at_risk(self, painter: QPainter, top: float, labelled: Sequence[int]) -> None:
        if not self._risk_rows:
            return
        self._bold.draw(painter, _EDGE, top + 2, ["Number at risk"])
        top += self._text.line_height + 4
        for label, name, counts in self._risk_rows:
            middle = top + self._text.height(name) / 2
            self._text.draw(painter, _EDGE, top, name)
            for line in [line for line in self._looks if label and line.label == label][:1]:
                draw_key(painter, line, self._looks, _EDGE + self._names_width + 6, middle)
            for index in labelled:
                self._text.draw_level_with(
                    painter, self.x.place(self.x.ticks[index][0]), middle, [counts[index]], CENTRE
                )
            top += self._text.height(name) + 1

    def _paint_marks(self, canvas: Canvas) -> None:
        marks, painter = self._plot.marks, canvas.painter
        points = [mark for mark in marks if isinstance(mark, Points)]
        bands = sum(line.band is not None for line in self._looks)
        painter.save()
        painter.setClipRect(canvas.box, Qt.ClipOperation.IntersectClip)
        for mark in marks:
            if isinstance(mark, Area):
                canvas.area(mark)
            elif isinstance(mark, Line):
                canvas.band(mark, 0.16 if bands <= 4 else 0.08)
        painter.restore()
        painter.save()
        painter.setClipRect(canvas.box.adjusted(-1, -3.5, 1, 3.5), Qt.ClipOperation.IntersectClip)
        for mark in marks:
            if isinstance(mark, Guide):
                canvas.guide(mark)
        for group in points:
            canvas.error_bars(group)
            if group.faint:
                canvas.points(group)
        for line, look in self._looks.items():
            canvas.line(line, look)
        painter.restore()
        for group in points:
            if not group.faint:
                canvas.points(group)

    def _paint_upright_labels(self, painter: QPainter) -> None:
        shown = [
            (self.x.place(guide.x), lines)
            for guide, lines in zip(self._uprights, self._upright_lines, strict=True)
            if guide.x is not None and self.x.holds(guide.x)
        ]
        sizes = [self._text.widest(lines) + 10 for _, lines in shown]
        left = min(self.x.start - _OFFSET - TICK, self.width - sum(sizes))
        for (_, lines), x in zip(shown, spread([x for x, _ in shown], sizes, left, self.width), strict=True):
            self._text.draw(painter, x, self.y.end - 3 - self._text.height(lines), lines, CENTRE, MUTED)

    def _paint_remarks(self, canvas: Canvas) -> None:
        """Each just above its point, or as near as it can be while clear of the others."""
        box, taken = canvas.box, list[QRectF]()
        for remark in self._plot.marks:
            if not isinstance(remark, Remark) or not (self.x.holds(remark.x) and self.y.holds(remark.y)):
                continue
            lines = self._text.wrap(remark.text, box.width() - 6)
            width, height = self._text.widest(lines) + 6, self._text.height(lines)
            left = min(max(self.x.place(remark.x) - width / 2, box.left()), box.right() - width)
            wanted = min(max(self.y.place(remark.y) - height - 5, box.top()), box.bottom() - height)
            tops = [wanted + shift * height / 2 for shift in sorted(range(-40, 41), key=abs)]
            places = (QRectF(left, top, width, height) for top in tops if box.top() <= top <= box.bottom() - height)
            free = (place for place in places if not any(map(place.intersects, taken)))
            taken.append(place := next(free, QRectF(left, wanted, width, height)))
            canvas.painter.fillRect(place, looks.see_through(PAPER, 0.8))
            colour = INK if remark.colour is None else looks.series_colour(remark.colour)
            self._text.draw(canvas.painter, place.center().x(), place.top(), lines, CENTRE, colour)


def paint_x_axis(painter: QPainter, x: Scale, level: float, labelled: Sequence[int], text: Lettering) -> float:
    """Returns where its title may begin."""
    painter.setPen(looks.pen(MUTED))
    painter.drawLine(QLineF(x.start - 0.5, level, x.end + 0.5, level))
    places = x.places([value for value, _ in x.ticks]).tolist()
    for place in places:
        painter.drawLine(QLineF(place, level, place, level + TICK))
    for index in labelled:
        text.draw(painter, places[index], level + TICK + 1, [x.ticks[index][1]], CENTRE)
    return level + TICK + 4 + text.line_height


def _values(plot: Plot) -> tuple[list[ArrayLike], list[ArrayLike]]:
    """Everything that each axis has to reach."""
    across: list[ArrayLike] = []
    down: list[ArrayLike] = []
    for mark in plot.marks:
        across.append(math.nan if mark.x is None else mark.x)
        match mark:
            case Area():
                down += [mark.lower, mark.upper]
            case Line():
                down += [mark.y, *(mark.band or ())]
            case Points():
                down += [mark.y, *(mark.limits or ())]
            case _:
                down.append(math.nan if mark.y is None else mark.y)
    return across, down
