"""The manual, offline."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QTextBlockFormat, QTextCursor, QTextFormat, QTextFrameFormat, QTextTable
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QTextBrowser, QVBoxLayout, QWidget

import resources
from desktop_app.drawing.theme import RULE


class Manual(QDialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Survival Desk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = QTextBrowser()
        self.browser.setAccessibleName("Manual")
        self.browser.document().setDocumentMargin(20)
        back, contents, close = (QPushButton(text, autoDefault=False) for text in ("&Back", "C&ontents", "Close"))
        buttons = QHBoxLayout()
        buttons.addWidget(back)
        buttons.addWidget(contents)
        buttons.addStretch()
        buttons.addWidget(close)
        column = QVBoxLayout(self)
        column.addWidget(self.browser)
        column.addLayout(buttons)
        back.setEnabled(False)
        back.clicked.connect(self.browser.backward)
        self.browser.backwardAvailable.connect(back.setEnabled)
        self.browser.sourceChanged.connect(self._space_out)
        contents.clicked.connect(lambda: self._go_to("index.md"))
        close.clicked.connect(self.close)
        self.resize(parent.width() * 2 // 3, parent.height() * 9 // 10)
        self._go_to(page)

    def _go_to(self, page: str) -> None:
        self.browser.setSource(QUrl.fromLocalFile(resources.MANUAL / page))

    def _space_out(self) -> None:
        """Qt sets Markdown's headings and tables tight against their neighbours."""
        document = self.browser.document()
        block = document.begin().next()
        while block.isValid():
            if block.blockFormat().hasProperty(QTextFormat.Property.HeadingLevel):
                spacing = QTextBlockFormat()
                spacing.setTopMargin(18)
                spacing.setBottomMargin(6)
                QTextCursor(block).mergeBlockFormat(spacing)
            if block.blockFormat().nonBreakableLines():  # one long line of code would make the whole page scroll
                wrapping = QTextBlockFormat()
                wrapping.setNonBreakableLines(False)
                QTextCursor(block).mergeBlockFormat(wrapping)
            block = block.next()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                look = frame.format()
                look.setCellPadding(4)
                look.setBorder(1)
                look.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                look.setBorderCollapse(True)
                look.setTopMargin(8)
                look.setBottomMargin(8)
                look.setBorderBrush(QColor(RULE))
                frame.setFormat(look)
