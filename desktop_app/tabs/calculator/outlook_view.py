"""An outlook on screen: the sentence, then the pictures, then the tables."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from desktop_app.drawing.blocks import Block, beside, block_of, stacked
from desktop_app.drawing.grid_drawing import GridDrawing
from desktop_app.drawing.icons import icon_arrays, icons_text
from desktop_app.drawing.plots import PlotView
from desktop_app.tabs.calculator.painted import Painted
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.messages import plain_label, say_or_hide
from engine import SIMULATED_NOTICE
from engine.prediction.model import Meaning
from engine.prediction.outlook import grids, sentences
from engine.prediction.outlook.curve import outlook_curve
from engine.prediction.outlook.grids import Grid
from engine.prediction.outlook.snapshot import Outlook

_GAP = 22
_SIDE_BY_SIDE = 58  # the width, in text sizes, that the icons and the curve need together


class OutlookView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Outlook")
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so that an edit never shifts the width
        self._outlook: Outlook | None = None
        self._simulated, self._cautions = plain_label(role="error"), plain_label(role="caution")
        self.headline, self._follow_on, self._notes = plain_label(), plain_label(), plain_label(role="hint")
        self.headline.setStyleSheet("font-size: 13.5pt;")
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.icons, self._both = Painted("100 people"), Painted("100 people with each choice")
        self.curve = PlotView()
        self.tables, self.details = Painted("Tables"), Painted("Details")
        self._foldout = Foldout("For the clinician: figures before rounding")
        self._foldout.body.addWidget(self.details)
        self._foldout.button.toggled.connect(self._show_details)
        pictures = self._pictures = QHBoxLayout()
        pictures.setSpacing(_GAP)
        pictures.addWidget(self.icons, 9, Qt.AlignmentFlag.AlignTop)
        pictures.addWidget(self.curve, 11, Qt.AlignmentFlag.AlignTop)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 12, 8)
        column.setSpacing(9)
        for widget in (self._simulated, self.headline, self._follow_on, self._cautions, self._both):
            column.addWidget(widget)
        column.addLayout(pictures)
        for below in (self.tables, self._foldout, self._notes):
            column.addWidget(below)
        column.addStretch()
        self.setWidget(page)

    def controls(self) -> list[QWidget]:
        return [self, self._foldout.button]

    def show_outlook(self, outlook: Outlook | None) -> None:
        """With None, nothing of the last patient is kept."""
        self._outlook = outlook
        say_or_hide(self._simulated, SIMULATED_NOTICE if outlook and outlook.calculator.origin.simulated else "")
        say_or_hide(self.headline, sentences.headline(outlook) if outlook else "")
        say_or_hide(self._follow_on, sentences.follow_on(outlook) if outlook else "")
        say_or_hide(self._cautions, "\n".join(outlook.cautions) if outlook else "")
        say_or_hide(
            self._notes, "\n".join([*outlook.notes, " ".join(sentences.limitations(outlook))]) if outlook else ""
        )
        self.curve.show_figure(outlook_curve(outlook) if outlook else None)
        self._show_icons()
        self._show_grids(self.tables, grids.patient_grids(outlook) if outlook else [])
        self._show_details()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_icons()

    def _show_icons(self) -> None:
        outlook, size = self._outlook, self.fontInfo().pixelSize()
        height = min(max(round(0.44 * self.height()), 16 * size), 30 * size)
        self.curve.setFixedHeight(height)
        narrow, way = self.width() < _SIDE_BY_SIDE * size, QHBoxLayout.Direction
        self._pictures.setDirection(way.TopToBottom if narrow else way.LeftToRight)
        for widget, count in ((self.icons, 1), (self._both, 2)):
            if outlook is not None and outlook.meaning is Meaning.COMPLETE and len(outlook.choices) == count:
                widget.show_drawing(partial(icon_arrays, outlook, height=height, size=size), icons_text(outlook))
                widget.show()
            else:
                widget.show_drawing(None)
                widget.hide()

    def _show_details(self) -> None:
        outlook = self._outlook if self._foldout.button.isChecked() else None
        self._show_grids(self.details, grids.clinician_grids(outlook) if outlook else [])

    def _show_grids(self, widget: Painted, shown: Sequence[Grid]) -> None:
        words = "\n\n".join(grid.tabbed() for grid in shown)
        widget.show_drawing(partial(_tables, shown, self.fontInfo().pixelSize()) if shown else None, words)


def _tables(shown: Sequence[Grid], size: int, width: float) -> Block:
    """The first two side by side where both have room."""
    pair = [GridDrawing(grid, (width - _GAP) / 2, size) for grid in shown[:2]]
    if len(pair) < 2 or any(drawing.cramped for drawing in pair):
        pair = []
    rest = [block_of(GridDrawing(grid, width, size)) for grid in shown[len(pair) :]]
    return stacked([beside([block_of(drawing) for drawing in pair], _GAP), *rest], size)
