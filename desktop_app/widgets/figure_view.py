"""A figure in a scrolling page, as tall as its labels and rows need at the page's width."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy

from desktop_app.drawing.plot_drawing import PlotDrawing
from desktop_app.drawing.plots import PlotView
from engine.results.figures import Figure, Plot

_FLATTEST = 0.65  # of its usual height


class FigureView(PlotView):
    def __init__(self, figure: Figure) -> None:
        self._fitted_width = 0
        super().__init__()
        self._fit_soon = QTimer(self, singleShot=True)
        self._fit_soon.timeout.connect(self._fit)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.show_figure(figure)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # One that is out of sight waits until it is painted, so that a long page resizes as fast as a short one.
        if self.figure is not None and (not self._fitted_width or not self.viewport().visibleRegion().isEmpty()):
            self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._fitted_width != self.width():
            self._fit_soon.start()
        super().paintEvent(event)

    def _fit(self) -> None:
        if self._fitted_width != self.width():
            self._fitted_width = self.width()
            self.setFixedHeight(self._height_in_sight(self.needed_height(self.width())))

    def _height_in_sight(self, needed: int) -> int:
        """On a short screen a plot is flattened, so that it can be seen whole with its title."""
        page = self.parentWidget()
        while page is not None and not isinstance(page, QScrollArea):
            page = page.parentWidget()
        if page is None or not isinstance(self.figure, Plot):
            return needed
        room = page.height() - 3 * self.fontMetrics().height()
        if room >= needed or room < _FLATTEST * needed:
            return needed
        return room if PlotDrawing(self.figure, self.width(), room, self.text_size).fits else needed
