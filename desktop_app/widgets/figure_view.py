"""A figure in a scrolling page, as tall as its labels and rows need at the page's width."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from desktop_app.drawing.plots import PlotView
from engine.results.figures import Figure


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
            self.setFixedHeight(self.needed_height(self.width()))
