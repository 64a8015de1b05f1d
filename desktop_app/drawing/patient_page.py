"""The page that a patient takes home. However much it holds, it is one page: the type shrinks to fit."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QImage, QPainter

from desktop_app.drawing.blocks import Block, beside, block_of, boxed, stacked, text
from desktop_app.drawing.grid_drawing import GridDrawing
from desktop_app.drawing.icons import icon_arrays
from desktop_app.drawing.lettering import CENTRE, Lettering
from desktop_app.drawing.looks import pen
from desktop_app.drawing.pages import Pages, Paint, paper_named, save_pdf
from desktop_app.drawing.plots import lay_out
from desktop_app.drawing.theme import ACCENT, CAUTION_INK, CAUTION_PAPER, ERROR_INK, ERROR_PAPER, INK, MUTED, RULE
from engine import SIMULATED_NOTICE
from engine.prediction.model import Meaning
from engine.prediction.outlook import grids, sentences
from engine.prediction.outlook.curve import outlook_curve
from engine.prediction.outlook.snapshot import Outlook
from engine.prediction.surroundings import Surroundings

WHOM_TO_ASK = "Questions? Ask the doctor or nurse who gave you this page."
_TEXT, _SMALL, _GAP, _PICTURES, _LEAST_NOTES = 11, 9, 11.0, 205.0, 46.0
_LARGEST = 1.15  # a page with little on it gets larger type
_LOGO_WIDTH, _LOGO_HEIGHT = 150.0, 46.0

# An outlook, and the label that says whose it is.
Labelled = tuple[Outlook, str]


def patient_pages(patients: Iterable[Labelled], surroundings: Surroundings) -> Paint:
    logo = QImage.fromData(surroundings.logo)

    def paint(pages: Pages) -> None:
        for place, (outlook, label) in enumerate(patients):
            if place:
                pages.new_page()
            _paint_page(pages, outlook, label, surroundings.hospital, logo)

    return paint


def save_patient_pages(path: Path, patients: Iterable[Labelled], surroundings: Surroundings) -> None:
    save_pdf(path, patient_pages(patients, surroundings), paper_named(surroundings.paper), "Patient summary")


def _paint_page(pages: Pages, outlook: Outlook, label: str, hospital: str, logo: QImage) -> None:
    painter, scale = pages.painter, _LARGEST
    while True:
        width, height = pages.rect.width() / scale, pages.rect.height() / scale
        body = stacked([_heading(outlook, label, hospital, logo, width), *_sections(outlook, width)], _GAP)
        foot = text([" ".join([*sentences.provenance(outlook.calculator), sentences.program_text()])], width, _SMALL)
        needed = body.height + _GAP + _LEAST_NOTES + foot.height
        if needed <= height:
            break
        scale *= min((height / needed) ** 0.5, 0.98)
    painter.save()
    if outlook.calculator.origin.simulated:
        _paint_watermark(painter, pages.rect)
    painter.scale(scale, scale)
    stacked([body, _notes(width, height - body.height - foot.height - 2 * _GAP), foot], _GAP).paint(painter)
    painter.restore()


def _heading(outlook: Outlook, label: str, hospital: str, logo: QImage, width: float) -> Block:
    room = width if logo.isNull() else width - _LOGO_WIDTH - _GAP
    whose = " · ".join(filter(None, [" ".join(label.split()), sentences.made_text(outlook)]))
    words = stacked(
        [
            text([hospital], room, 12, bold=True, colour=ACCENT),
            text([outlook.calculator.title], room, 21, bold=True),
            text([whose], room, 12, colour=INK if label else MUTED),
        ],
        0,
    )
    height = max(words.height, 0 if logo.isNull() else _LOGO_HEIGHT) + 7

    def paint(painter: QPainter) -> None:
        words.paint(painter)
        if not logo.isNull():
            size = logo.size().toSizeF() * min(_LOGO_WIDTH / logo.width(), _LOGO_HEIGHT / logo.height())
            painter.drawImage(QRectF(width - size.width(), 0, size.width(), size.height()), logo)
        painter.setPen(pen(ACCENT, 1.5))
        painter.drawLine(QLineF(0, height, width, height))

    return Block(width, height, paint)


def _sections(outlook: Outlook, width: float) -> list[Block]:
    simulated = [SIMULATED_NOTICE] if outlook.calculator.origin.simulated else []
    follow_on = text([sentences.follow_on(outlook)], width, 12)
    cautions = [f"Caution: {caution}" for caution in outlook.cautions]
    # Where treatments are weighed, they take the room of the years to come.
    tables = [part for grid in grids.patient_grids(outlook)[:2] for part in grid.in_parts()]
    return [
        boxed(simulated, width, 14, ERROR_INK, ERROR_PAPER),
        stacked([text([sentences.headline(outlook)], width, 15), follow_on], 4),
        boxed(cautions, width, _TEXT, CAUTION_INK, CAUTION_PAPER),
        pictures(outlook, width, _PICTURES, _TEXT),
        *(block_of(GridDrawing(grid, width, _TEXT)) for grid in tables),
        _titled("What this is based on", _inputs(sentences.entered(outlook), width)),
        _titled("Keep in mind", text([" ".join(sentences.limitations(outlook)), " ".join(outlook.notes)], width, 10)),
    ]


def pictures(outlook: Outlook, width: float, height: float, size: int) -> Block:
    """Icons beside the curve; two choices' icons instead; or, where icons would mislead, the curve alone."""
    if outlook.second is not None:
        return icon_arrays(outlook, width, height, size)
    icons = [icon_arrays(outlook, 0.46 * width, height, size)] if outlook.meaning is Meaning.COMPLETE else []
    curve = lay_out(outlook_curve(outlook), 0.53 * width if icons else width, height, size - 1)
    return beside([*icons, block_of(curve)], 0.01 * width)


def _inputs(lines: Sequence[tuple[str, str]], width: float) -> Block:
    """In columns, read downwards, with room for each value beside its name."""
    count, plain, bold = 3, Lettering(10), Lettering(10, bold=True)
    each, rows = (width - (count - 1) * 2 * _GAP) / count, -(-len(lines) // count)

    def line(name: str, value: str) -> Block:
        named = min(plain.width(name) + 1, max(each - bold.width(value) - 6, 0.45 * each))
        return beside([text([name], named, 10, colour=MUTED), text([value], each - named - 5, 10, bold=True)], 5)

    columns = [lines[first : first + rows] for first in range(0, len(lines), max(rows, 1))]
    return beside([stacked([line(*pair) for pair in column], 1) for column in columns], 2 * _GAP)


def _titled(title: str, block: Block) -> Block:
    return stacked([text([title], max(block.width, 200), _TEXT, bold=True), block], 2)


def _notes(width: float, height: float) -> Block:
    title = text([f"{WHOM_TO_ASK} Room for notes:"], width, _TEXT, bold=True)

    def paint(painter: QPainter) -> None:
        title.paint(painter)
        painter.setPen(pen(RULE, 0.8))
        for level in range(round(title.height) + 19, round(height) + 1, 22):
            painter.drawLine(QLineF(0, level, width, level))

    return Block(width, height, paint)


def _paint_watermark(painter: QPainter, rect: QRectF) -> None:
    painter.save()
    painter.translate(rect.center())
    painter.rotate(-50)
    Lettering(48, bold=True).draw_level_with(painter, 0, 0, [SIMULATED_NOTICE], CENTRE, "#f3d6d3")
    painter.restore()
