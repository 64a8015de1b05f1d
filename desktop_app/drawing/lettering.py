"""Plain text, measured and drawn the same on every device."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QTextLayout, QTextOption

from desktop_app.drawing.theme import FONT_FAMILY, INK

# The share of a text's width that lies to the left of its anchor.
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class Lettering:
    """One size and weight of type. `size` is in the painter's units, so it ignores the device's resolution."""

    def __init__(self, size: int, *, bold: bool = False) -> None:
        self.size = size
        self.line_height = 1.35 * size
        self.font = QFont(FONT_FAMILY)
        self.font.setPixelSize(size)
        self.font.setBold(bold)
        # Hinted letters do not grow in proportion, so a line measured here would not fit when scaled.
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self.font.setFeature(QFont.Tag("liga"), 0)  # a joined "fi" defeats searching and copying in a PDF
        self._metrics = QFontMetricsF(self.font)

    def width(self, text: str) -> float:
        return self._metrics.horizontalAdvance(text)

    def widest(self, texts: Iterable[str]) -> float:
        return max(map(self.width, texts), default=0.0)

    def wrap(self, text: str, width: float) -> list[str]:
        """Lines no wider than `width`, broken between words where possible."""
        return [line for paragraph in text.splitlines() for line in self._wrap_paragraph(paragraph, width)]

    def _wrap_paragraph(self, text: str, width: float) -> list[str]:
        if self.width(text) <= width + 0.01:
            return [text]
        layout = QTextLayout(text, self.font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        units = text.encode("utf-16-le")  # what Qt counts in
        lines = []
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start = 2 * line.textStart()
            lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le").rstrip())
        layout.endLayout()
        return lines

    def draw(
        self, painter: QPainter, x: float, top: float, lines: Sequence[str], align: float = LEFT, colour: str = INK
    ) -> None:
        """`lines` go one under another from `top`, each `line_height` tall."""
        painter.setFont(self.font)
        painter.setPen(QColor(colour))
        baseline = top + (self.line_height + self._metrics.capHeight()) / 2
        for line in lines:
            painter.drawText(QPointF(x - align * self.width(line) if align else x, baseline), line)
            baseline += self.line_height

    def draw_level_with(
        self, painter: QPainter, x: float, y: float, lines: Sequence[str], align: float = LEFT, colour: str = INK
    ) -> None:
        self.draw(painter, x, y - self.height(lines) / 2, lines, align, colour)

    def height(self, lines: Sequence[str]) -> float:
        return len(lines) * self.line_height
