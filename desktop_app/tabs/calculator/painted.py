"""A widget that shows a drawing as wide as itself."""

import math
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop_app.drawing.blocks import Block


class Painted(QWidget):
    """Its words are there for a screen reader, and for copying."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._lay_out: Callable[[float], Block] | None = None
        self._block: Block | None = None
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        copy_text, copy_picture = QAction("Copy as text", self), QAction("Copy as a picture", self)
        copy_text.triggered.connect(lambda: QGuiApplication.clipboard().setText(self.accessibleDescription()))
        copy_picture.triggered.connect(lambda: QGuiApplication.clipboard().setPixmap(self.grab()))
        self.addActions([copy_text, copy_picture])

    def show_drawing(self, lay_out: Callable[[float], Block] | None, words: str = "") -> None:
        """`lay_out` is given the width."""
        self._lay_out = lay_out
        self.setAccessibleDescription(words)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._block is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._block.paint(painter)

    def _refresh(self) -> None:
        self._block = self._lay_out(max(self.width(), 100)) if self._lay_out else None
        self.setFixedHeight(math.ceil(self._block.height) if self._block else 0)
        self.update()
