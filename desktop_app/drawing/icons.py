"""100 people as icons. Each group differs in fill as well as colour, so that it reads in grey."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QTransform

from desktop_app.drawing.blocks import Block, beside, block_of
from desktop_app.drawing.lettering import RIGHT, Lettering
from desktop_app.drawing.looks import GRID, pen, series_colour
from desktop_app.drawing.theme import MUTED
from engine.prediction.outlook import sentences
from engine.prediction.outlook.frequencies import count_cell
from engine.prediction.outlook.snapshot import Outlook, Risks

# An icon's cell, in the units of its outline.
_WIDE, _TALL = 88.0, 100.0
_SOLID, _HOLLOW = None, ()
# The slopes of each group's stripes, in degrees.
_FILLS = (_SOLID, (45,), _HOLLOW, (45, 135), (0,), (90,), (135,), (0, 90))


class IconsDrawing:
    """A title, ten rows of ten, and beside them the counts. The rows take what room `height` leaves."""

    def __init__(self, outlook: Outlook, choice: Risks, width: float, height: float, size: int) -> None:
        self.counts = choice.people[outlook.place]
        self._text, self._bold = Lettering(size), Lettering(size, bold=True)
        self._large = Lettering(round(1.6 * size), bold=True)
        titles = [self._bold.wrap(sentences.icons_title(outlook, each), width) for each in outlook.choices]
        self._title = titles[outlook.choices.index(choice)]
        self._top = max(map(self._bold.height, titles)) + 0.5 * size  # so that two arrays stand level
        self._scale = max(min((height - self._top) / (10 * _TALL), 0.62 * width / (10 * _WIDE)), 0.01)
        self._key_left = 10 * _WIDE * self._scale + 0.9 * size
        self._key_scale = 1.75 * size / _TALL
        self._compact = len(self.counts) > 3
        indent = _WIDE * self._key_scale + 0.3 * size + (2.6 * size if self._compact else 0)
        self._text_left = self._key_left + indent
        self._names = [
            self._text.wrap(name, max(width - self._text_left, 3 * size))
            for name in sentences.group_names(outlook.calculator)
        ]
        self.width = width
        self.height = self._top + max(10 * _TALL * self._scale, sum(map(self._key_height, self._names)))

    def paint(self, painter: QPainter) -> None:
        self._bold.draw(painter, 0, 0, self._title)
        first, top = 0, self._top
        for group, (count, name) in enumerate(zip(self.counts, self._names, strict=True)):
            _paint_people(painter, group, QPointF(0, self._top), self._scale, _places(first, count))
            _paint_people(painter, group, QPointF(self._key_left, top), self._key_scale, [QPointF()])
            middle = top + _TALL * self._key_scale / 2
            if self._compact:
                self._bold.draw_level_with(painter, self._text_left - 6, middle, [count_cell(count)], RIGHT)
                self._text.draw(painter, self._text_left, middle - self._text.line_height / 2, name, colour=MUTED)
            else:
                self._large.draw_level_with(painter, self._text_left, middle, [count_cell(count)])
                self._text.draw(painter, self._text_left, middle + 0.9 * self._text.size, name, colour=MUTED)
            first, top = first + count, top + self._key_height(name)

    def _key_height(self, name: Sequence[str]) -> float:
        return self._text.height(name) + (0.7 if self._compact else 2.8) * self._text.size


def icon_arrays(outlook: Outlook, width: float, height: float, size: int) -> Block:
    """One for each choice of treatment, side by side."""
    each = (width + size) / len(outlook.choices) - size
    return beside([block_of(IconsDrawing(outlook, choice, each, height, size)) for choice in outlook.choices], size)


def faint_crowd(width: float) -> Block:
    """What stands in for the icons while there is nothing to show."""

    def paint(painter: QPainter) -> None:
        painter.scale(width / (10 * _WIDE), width / (10 * _WIDE))
        for place in _places(0, 100):
            painter.fillPath(_person().translated(place), QColor(GRID))

    return Block(width, width * _TALL / _WIDE, paint)


def icons_text(outlook: Outlook) -> str:
    """What the pictures say, for a screen reader."""
    names, lines = sentences.group_names(outlook.calculator), []
    for choice in outlook.choices:
        counts = (f"{name}: {count_cell(n)}" for name, n in zip(names, choice.people[outlook.place], strict=True))
        lines.append(f"{sentences.icons_title(outlook, choice)}. {', '.join(counts)}.")
    return "\n".join(lines)


def _places(first: int, count: int) -> list[QPointF]:
    return [QPointF(place % 10 * _WIDE, place // 10 * _TALL) for place in range(first, first + count)]


def _paint_people(painter: QPainter, group: int, corner: QPointF, scale: float, places: Sequence[QPointF]) -> None:
    slopes = _FILLS[group % len(_FILLS)]
    colour = MUTED if group == 2 else series_colour(group)
    outline, ink = QPainterPath(_person()), QPainterPath(_ink(slopes))
    painter.save()
    painter.translate(corner)
    painter.scale(scale, scale)
    for place in places:
        painter.fillPath(ink.translated(place), QColor(colour))
        if slopes is not _SOLID:
            painter.strokePath(outline.translated(place), pen(colour, 5.5))
    painter.restore()


@cache
def _person() -> QPainterPath:
    path = _body()
    path.addEllipse(QPointF(40, 23), 16, 16)
    return path


def _body() -> QPainterPath:
    path = QPainterPath()
    path.moveTo(10, 86)
    path.lineTo(10, 74)
    path.cubicTo(10, 56, 22, 47, 40, 47)
    path.cubicTo(58, 47, 70, 56, 70, 74)
    path.lineTo(70, 86)
    path.closeSubpath()
    return path


@cache
def _ink(slopes: tuple[int, ...] | None) -> QPainterPath:
    """Stripes are real shapes, because Qt's pattern brushes become bitmaps in a PDF. No face is struck out."""
    if slopes is None:
        return _person()
    ink = QPainterPath()
    for slope in slopes:
        stripes = QPainterPath()
        for offset in range(-153, 153, 17):
            stripes.addRect(QRectF(-150, offset, 300, 7 if len(slopes) == 1 else 5))
        ink = ink.united(QTransform().rotate(-slope).map(stripes).intersected(_body()))
    return ink
