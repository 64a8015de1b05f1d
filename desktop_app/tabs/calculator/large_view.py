"""The outlook in large type, to turn towards the patient."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QDialog, QPushButton, QVBoxLayout, QWidget

from desktop_app.drawing.blocks import Block, boxed, stacked, text
from desktop_app.drawing.icons import icons_text
from desktop_app.drawing.patient_page import pictures
from desktop_app.drawing.theme import CAUTION_INK, CAUTION_PAPER, ERROR_INK, ERROR_PAPER, MUTED
from engine import SIMULATED_NOTICE
from engine.prediction.model import Meaning
from engine.prediction.outlook import sentences
from engine.prediction.outlook.snapshot import Outlook


class LargeView(QDialog):
    """It blocks the form while it is open, so it cannot go stale."""

    def __init__(self, parent: QWidget, outlook: Outlook) -> None:
        super().__init__(parent)
        self._outlook = outlook
        self.setWindowTitle(sentences.model_name(outlook.calculator))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        icons = icons_text(outlook) if outlook.meaning is Meaning.COMPLETE else ""
        self.setAccessibleDescription(" ".join([sentences.headline(outlook), *outlook.cautions, icons]))
        self._close = QPushButton("Close (Esc)")
        self._close.clicked.connect(self.reject)
        QVBoxLayout(self).addWidget(self._close, 0, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight)
        self.setGeometry(parent.window().geometry())

    def paintEvent(self, event: QPaintEvent) -> None:
        margin = 0.03 * self.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(QPointF(margin, margin / 2))
            _large(self._outlook, self.width() - 2 * margin, self._close.y() - margin / 2).paint(painter)


def _large(outlook: Outlook, width: float, height: float) -> Block:
    size = max(round(min(width / 62, height / 34)), 8)
    simulated = [SIMULATED_NOTICE] if outlook.calculator.origin.simulated else []
    words = [
        boxed(simulated, width, size, ERROR_INK, ERROR_PAPER),
        text([sentences.headline(outlook)], width, round(1.5 * size)),
        text([sentences.follow_on(outlook)], width, size),
        boxed(outlook.cautions, width, round(0.85 * size), CAUTION_INK, CAUTION_PAPER),
    ]
    small_print = f"{sentences.limitations(outlook)[0]} {sentences.model_name(outlook.calculator)}."
    foot = text([small_print], width, round(0.8 * size), colour=MUTED)
    room = max(height - stacked([*words, foot], size / 2).height - size, 6 * size)
    return stacked([*words, pictures(outlook, width, room, size), foot], size / 2)
