"""One figure as a picture of its own, 18 cm wide: the full width of a journal's page."""

import math
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from desktop_app.drawing.flow import Flow
from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.page_figures import NOTE_SIZE, add_figure
from desktop_app.drawing.pages import UNITS_PER_INCH, pdf_writer
from desktop_app.drawing.theme import ERROR_INK, PAPER
from engine import SIMULATED_NOTICE
from engine.errors import Refusal
from engine.files import save_bytes
from engine.results.figures import Figure

DOTS_PER_INCH = 400
_WIDTH, _MARGIN = 680, 10


class _Picture:
    def __init__(self, figure: Figure, simulated: bool) -> None:
        self._flow = Flow(_WIDTH - 2 * _MARGIN, math.inf)
        add_figure(self._flow, figure)
        if simulated:
            self._flow.text(SIMULATED_NOTICE, Lettering(NOTE_SIZE, bold=True), ERROR_INK)
        self.size = QSize(_WIDTH, math.ceil(self._flow.used) + 2 * _MARGIN)

    def paint(self, device: QPaintDevice, dots_per_inch: int) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(dots_per_inch / UNITS_PER_INCH, dots_per_inch / UNITS_PER_INCH)
            painter.fillRect(QRectF(QPointF(), self.size), PAPER)
            self._flow.paint(painter, 0, QPointF(_MARGIN, _MARGIN))


def figure_image(figure: Figure, simulated: bool) -> QImage:
    picture = _Picture(figure, simulated)
    image = QImage(picture.size * (DOTS_PER_INCH / UNITS_PER_INCH), QImage.Format.Format_RGB32)
    np.frombuffer(image.bits(), np.uint8)[:] = 255  # unlike QImage.fill, this lets the window's thread run
    picture.paint(image, DOTS_PER_INCH)
    image.setDotsPerMeterX(math.ceil(DOTS_PER_INCH / 0.0254))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def save_figure(figure: Figure, path: Path, *, simulated: bool) -> None:
    """In the format that the name's ending asks for. Safe on any thread."""
    buffer = QBuffer()
    match path.suffix.lower():
        case ".png":
            QImageWriter(buffer, b"png").write(figure_image(figure, simulated))
        case ".svg":
            picture = _Picture(figure, simulated)
            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default version cannot clip
            drawing.setOutputDevice(buffer)
            drawing.setResolution(UNITS_PER_INCH)
            drawing.setSize(picture.size)
            drawing.setViewBox(QRectF(QPointF(), picture.size))
            drawing.setTitle(figure.title)
            picture.paint(drawing, UNITS_PER_INCH)
        case ".pdf":
            picture = _Picture(figure, simulated)
            inches = QSizeF(picture.size) / UNITS_PER_INCH
            page = QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
            writer = pdf_writer(buffer, page, figure.title)
            picture.paint(writer, writer.resolution())
        case _:
            raise Refusal(f'A figure cannot be saved as "{path.name}".', "End the name with .png, .svg or .pdf.")
    save_bytes(path, bytes(buffer.data().data()))
