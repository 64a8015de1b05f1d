"""Figures on any painter, and in a pyqtgraph view. The screen, the page and saved pictures share one drawing.

Axes are drawn by the same mapping as the marks and not by pyqtgraph's AxisItem, which slips against its curves
on a device whose resolution differs from the screen's, and cannot be drawn outside the window's thread.
"""

import html
import math

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip

from desktop_app.drawing.forest_drawing import ForestDrawing
from desktop_app.drawing.plot_drawing import PlotDrawing
from desktop_app.drawing.theme import PAPER
from engine.results.figures import Figure, Plot

Drawing = PlotDrawing | ForestDrawing
TEXT_SIZE = 12
_SMALLEST_TEXT = 4
_BAND = 720  # a taller figure, such as a long forest, is drawn a part at a time as it comes into sight


def lay_out(figure: Figure, width: float, height: float | None = None, text_size: int = TEXT_SIZE) -> Drawing:
    """With no height, the figure takes what it needs. In too little, its text shrinks and never overlaps."""
    for size in range(text_size, min(text_size, _SMALLEST_TEXT) - 1, -1):
        drawing: Drawing
        if isinstance(figure, Plot):
            drawing = PlotDrawing(figure, width, height, size)
        else:
            drawing = ForestDrawing(figure, width, height, size)
        if drawing.fits:
            break
    return drawing


def paint_drawing(painter: QPainter, corner: QPointF, drawing: Drawing) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(corner)
    drawing.paint(painter)
    painter.restore()


class PlotView(pg.GraphicsView):  # type: ignore[misc]  # pyqtgraph has no type information
    """Shows one figure, with values on hover. It neither pans nor zooms, and leaves the wheel to the page."""

    def __init__(self) -> None:
        self._figure: Figure | None = None
        self._drawing: Drawing | None = None
        self._bands: dict[int, QPixmap] = {}
        super().__init__(useOpenGL=False, background=PAPER)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def figure(self) -> Figure | None:
        return self._figure

    @property
    def text_size(self) -> int:
        """A little under the interface's own, whose size the user's system decides."""
        return max(int(self.fontInfo().pixelSize()) - 1, 11)

    @property
    def drawing(self) -> Drawing | None:
        if self._drawing is None and self._figure is not None:
            self._drawing = lay_out(self._figure, self.width(), self.height(), self.text_size)
        return self._drawing

    def show_figure(self, figure: Figure | None) -> None:
        self._figure = figure
        self.setAccessibleName(figure.title if figure else "")
        self._redraw()

    def clear(self) -> None:
        self.show_figure(None)

    def needed_height(self, width: int) -> int:
        return math.ceil(lay_out(self._figure, width, None, self.text_size).height) if self._figure else 0

    def sizeHint(self) -> QSize:
        return QSize(36 * self.text_size, 22 * self.text_size)

    def minimumSizeHint(self) -> QSize:
        return QSize(18 * self.text_size, 12 * self.text_size)

    def _redraw(self) -> None:
        self._drawing, self._bands = None, {}
        self.viewport().update()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        """From pictures kept between repaints, so that scrolling costs no drawing."""
        if (drawing := self.drawing) is None:
            return
        painter.save()
        painter.resetTransform()
        exposed = self.mapFromScene(rect).boundingRect().intersected(self.rect())
        for top in range(exposed.top() // _BAND * _BAND, exposed.bottom() + 1, _BAND):
            picture = self._bands.get(top)
            if picture is None or picture.devicePixelRatio() != self.devicePixelRatioF():
                picture = self._bands[top] = self._band(drawing, top)
            painter.drawPixmap(0, top, picture)
        painter.restore()

    def _band(self, drawing: Drawing, top: int) -> QPixmap:
        size, ratio = QSize(self.width(), min(_BAND, self.height() - top)), self.devicePixelRatioF()
        picture = QPixmap(size * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(PAPER)
        with QPainter(picture) as painter:
            painter.setClipRect(0, 0, size.width(), size.height())
            paint_drawing(painter, QPointF(0, -top), drawing)
        return picture

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        lines = self.drawing.readout(event.position()) if self.drawing else []
        text = f"<p style='white-space: pre'>{'<br>'.join(map(html.escape, lines))}</p>" if lines else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def leaveEvent(self, event: QEvent) -> None:
        QToolTip.hideText()
