"""Blocks of text and pictures, set one under another and carried on to the next page when one is full."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.theme import INK


@dataclass(frozen=True, slots=True)
class Block:
    """`draw` starts from (0, 0)."""

    height: float
    draw: Callable[[QPainter], object]


class Flow:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.pages: list[list[tuple[float, Block]]] = [[]]
        self.used = 0.0

    @property
    def room(self) -> float:
        return self.height - self.used

    def new_page(self) -> None:
        if self.pages[-1]:
            self.pages.append([])
        self.used = 0.0

    def reserve(self, height: float) -> None:
        """Keep what follows together, as far as a page allows."""
        if min(height, self.height) > self.room:
            self.new_page()

    def skip(self, height: float) -> None:
        if self.pages[-1]:
            self.used += height

    def add(self, block: Block) -> None:
        self.reserve(block.height)
        self.pages[-1].append((self.used, block))
        self.used += block.height

    def text_height(self, text: str, lettering: Lettering) -> float:
        return lettering.height(lettering.wrap(text, self.width))

    def text(self, text: str, lettering: Lettering, colour: str = INK) -> None:
        lines = lettering.wrap(text, self.width)
        self.reserve(lettering.height(lines[:3]))
        for line in lines:
            self.add(Block(lettering.line_height, partial(lettering.draw, x=0, top=0, lines=[line], colour=colour)))

    def panel(self, text: str, lettering: Lettering, ink: str, paper: str) -> None:
        """Text on a tint, with a bar at its side that shows in grey too."""

        def draw(lines: list[str], painter: QPainter) -> None:
            height = lettering.height(lines) + 10
            painter.fillRect(QRectF(0, 0, self.width, height), QColor(paper))
            painter.fillRect(QRectF(0, 0, 3, height), QColor(ink))
            lettering.draw(painter, 11, 5, lines, colour=ink)

        lines = lettering.wrap(text, self.width - 20)
        for start in range(0, len(lines), 20):
            part = lines[start : start + 20]
            self.add(Block(lettering.height(part) + 10, partial(draw, part)))

    def paint(self, painter: QPainter, page: int, corner: QPointF) -> None:
        for top, block in self.pages[page]:
            painter.save()
            painter.translate(corner.x(), corner.y() + top)
            block.draw(painter)
            painter.restore()
