"""Pieces of a patient's page or screen that know their size, and ways to put them together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.looks import pen
from desktop_app.drawing.theme import INK


class Drawn(Protocol):
    width: float
    height: float

    def paint(self, painter: QPainter) -> None: ...


@dataclass(frozen=True, slots=True)
class Block:
    """It paints from (0, 0). One with no height takes no room."""

    width: float
    height: float
    paint: Callable[[QPainter], None]


def block_of(drawing: Drawn) -> Block:
    return Block(drawing.width, drawing.height, drawing.paint)


def text(paragraphs: Sequence[str], width: float, size: int, *, bold: bool = False, colour: str = INK) -> Block:
    lettering = Lettering(size, bold=bold)
    lines = [line for paragraph in paragraphs for line in lettering.wrap(paragraph, width)]
    return Block(width, lettering.height(lines), lambda painter: lettering.draw(painter, 0, 0, lines, colour=colour))


def boxed(paragraphs: Sequence[str], width: float, size: int, ink: str, paper: str) -> Block:
    """Outlined as well as tinted, so that it stands out in grey."""
    padding = size / 2
    inside = text(paragraphs, width - 3 * padding, size, colour=ink)
    height = inside.height and inside.height + 2 * padding

    def paint(painter: QPainter) -> None:
        painter.setPen(pen(ink, 0.8))
        painter.setBrush(QColor(paper))
        painter.drawRoundedRect(QRectF(0.5, 0.5, width - 1, height - 1), 3, 3)
        painter.translate(1.5 * padding, padding)
        inside.paint(painter)

    return Block(width, height, paint)


def stacked(blocks: Sequence[Block], gap: float) -> Block:
    blocks = [block for block in blocks if block.height]
    height = max(sum(block.height + gap for block in blocks) - gap, 0)
    return Block(max((block.width for block in blocks), default=0), height, _in_turn(blocks, gap, down=True))


def beside(blocks: Sequence[Block], gap: float) -> Block:
    width = max(sum(block.width + gap for block in blocks) - gap, 0)
    return Block(width, max((block.height for block in blocks), default=0), _in_turn(blocks, gap, down=False))


def _in_turn(blocks: Sequence[Block], gap: float, *, down: bool) -> Callable[[QPainter], None]:
    def paint(painter: QPainter) -> None:
        offset = 0.0
        for block in blocks:
            painter.save()
            painter.translate(0 if down else offset, offset if down else 0)
            block.paint(painter)
            painter.restore()
            offset += (block.height if down else block.width) + gap

    return paint
