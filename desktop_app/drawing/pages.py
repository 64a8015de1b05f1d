"""Pages on paper or in a PDF, drawn in units of 1/96 inch whatever the screen's or the printer's resolution."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRectF
from PySide6.QtGui import QPagedPaintDevice, QPageLayout, QPageSize, QPainter, QPdfWriter
from PySide6.QtPrintSupport import QPrinter

from engine import __version__
from engine.errors import Refusal
from engine.files import save_bytes
from engine.prediction.surroundings import letterhead

UNITS_PER_INCH = 96
_MARGIN = 60.0  # 16 mm, which every printer can reach


class Paper(Enum):
    A4 = QPageSize.PageSizeId.A4
    LETTER = QPageSize.PageSizeId.Letter

    @property
    def label(self) -> str:
        return self.name.capitalize()

    @property
    def rect(self) -> QRectF:
        """The part of a page inside the margins, starting at (0, 0)."""
        size = QPageSize(self.value).size(QPageSize.Unit.Inch) * UNITS_PER_INCH
        return QRectF(0, 0, size.width() - 2 * _MARGIN, size.height() - 2 * _MARGIN)


def preferred_paper() -> Paper:
    return paper_named(letterhead().paper)


def paper_named(name: str | None) -> Paper:
    """With no name, what the country uses."""
    if name:
        return Paper[name.upper()]
    country = QLocale.Country
    letter = {country.UnitedStates, country.Canada, country.Mexico, country.Chile, country.Philippines}
    return Paper.LETTER if QLocale.system().territory() in letter else Paper.A4


@dataclass(frozen=True, slots=True)
class Pages:
    """Draw inside `rect` with `painter`. Give fonts a pixel size, as `lettering.Lettering` does, and not points."""

    painter: QPainter
    rect: QRectF
    new_page: Callable[[], object]


Paint = Callable[[Pages], None]


def paint_pages(device: QPagedPaintDevice, paint: Paint, paper: Paper) -> None:
    """Where the printer holds other paper or lies sideways, the page is scaled to fit and not cut off."""
    painter = QPainter()
    if not painter.begin(device):
        raise Refusal("The printer could not be reached.", "Choose another printer, or save a PDF and print that.")
    try:
        sheet = device.pageLayout().fullRect(QPageLayout.Unit.Inch)
        wanted = QPageSize(paper.value).size(QPageSize.Unit.Inch)
        scale = min(sheet.width() / wanted.width(), sheet.height() / wanted.height()) / UNITS_PER_INCH
        painter.scale(scale * device.logicalDpiX(), scale * device.logicalDpiY())
        painter.translate(_MARGIN, _MARGIN)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(Pages(painter, paper.rect, device.newPage))
    finally:
        painter.end()


def pdf_writer(buffer: QBuffer, size: QPageSize, title: str) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageLayout(QPageLayout(size, QPageLayout.Orientation.Portrait, QMarginsF()))
    writer.setCreator(f"Survival Desk {__version__}")
    writer.setTitle(title)
    return writer


def pdf_bytes(paint: Paint, paper: Paper, title: str = "") -> bytes:
    buffer = QBuffer()
    paint_pages(pdf_writer(buffer, QPageSize(paper.value), title), paint, paper)
    return bytes(buffer.data().data())


def save_pdf(path: Path, paint: Paint, paper: Paper, title: str = "") -> None:
    """Safe on any thread. Nothing reaches the disk until the last page is drawn."""
    save_bytes(path, pdf_bytes(paint, paper, title))


def printer_for(paper: Paper) -> QPrinter:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setFullPage(True)
    printer.setPageSize(QPageSize(paper.value))
    printer.setDocName("Survival Desk")
    return printer
