"""A Table on screen. A short one is shown whole; a long one scrolls, and only the rows in sight are formatted."""

import html
import math
from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QAbstractTableModel, QMimeData, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QSizePolicy, QTableView

from desktop_app.drawing.lettering import Lettering
from desktop_app.drawing.table_layout import PADDING, cell_lines, column_needs, column_widths
from desktop_app.drawing.theme import INK, PAPER
from engine.errors import Refusal
from engine.progress import Progress
from engine.results.clipboard import clipboard_forms
from engine.results.display import cell_text
from engine.results.phrases import counted
from engine.results.tables import Style, Table

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()
_DISPLAY, _ALIGNMENT, _TIP = (
    int(role) for role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.TextAlignmentRole, Qt.ItemDataRole.ToolTipRole)
)
_MOST_SHOWN_WHOLE = 60
_ROWS_IN_SIGHT = 15
_MOST_CELLS_COPIED = 100_000
_CELLS_MEASURED = 1200
_ROW_PADDING = 8
# Qt adds three units of its own at each side of a cell's text.
_STYLE = f"""
QTableView {{ background: {PAPER}; }}
QTableView::item {{ padding: 0 {PADDING - 4:.0f}px; }}
QHeaderView {{ background: {PAPER}; }}
QHeaderView::section {{
    background: {PAPER}; border: none; border-bottom: 1px solid {INK}; padding: 3px {PADDING - 1:.0f}px;
}}
"""


class TableModel(QAbstractTableModel):
    def __init__(self, table: Table, parent: QTableView) -> None:
        super().__init__(parent)
        self.headings = [field.label for field in table.fields]
        self.wrapped: list[list[str]] = []  # a short table's cells, broken into lines
        self._row_count = len(table.rows)
        side = Qt.AlignmentFlag
        self._sides = [side.AlignLeft if field.style is Style.TEXT else side.AlignRight for field in table.fields]
        self._alignments = [int(each | side.AlignVCenter) for each in self._sides]

        @lru_cache(maxsize=200)
        def texts(index: int) -> list[str]:
            row = table.rows[index]
            return [cell_text(row, field) for field in table.fields]

        self.texts = texts

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role == _DISPLAY:
            return (self.wrapped[index.row()] if self.wrapped else self.texts(index.row()))[index.column()]
        if role == _ALIGNMENT:
            return self._alignments[index.column()]
        if role == _TIP and self._row_count > _MOST_SHOWN_WHOLE:  # where long text is cut short
            return f"<p>{html.escape(self.texts(index.row())[index.column()])}</p>"
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == _ALIGNMENT:
            return int(self._sides[section] | Qt.AlignmentFlag.AlignBottom)
        return self.headings[section] if role == _DISPLAY else None


class TableView(QTableView):
    copy_wanted = Signal()

    def __init__(self, table: Table) -> None:
        super().__init__(showGrid=False)
        self.table = table
        self._whole = len(table.rows) <= _MOST_SHOWN_WHOLE
        self._fitted_width = 0
        size = self.fontInfo().pixelSize()
        self._text, self._bold = Lettering(size), Lettering(size, bold=True)
        stride = max(len(table.rows) * len(table.fields) // _CELLS_MEASURED, 1)
        measured = [table.rows[index] for index in range(len(table.rows) - 1, -1, -1 if self._whole else -stride)]
        self._needs = column_needs(table.fields, measured, self._text, self._bold)
        self._model = TableModel(table, self)

        self.setStyleSheet(_STYLE)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlternatingRowColors(True)
        self.setFont(self._text.font)
        self.setAccessibleName(table.title)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        bar = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(bar.ScrollBarAlwaysOff if self._whole else bar.ScrollBarAlwaysOn)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self._row_height(1))
        columns.setFont(self._bold.font)
        # A header that follows the selection asks about every selected row whenever it is painted.
        columns.setHighlightSections(False)
        columns.setSectionsClickable(False)
        self.setModel(self._model)

    def chosen_rows(self) -> range:
        """The selected rows, if there are several, and otherwise all."""
        for span in self.selectionModel().selection().toList():
            if span.height() > 1:
                return range(span.top(), span.bottom() + 1)
        return range(len(self.table.rows))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted_width != self.width():
            self._fitted_width = self.width()
            self._fit()
        super().resizeEvent(event)

    def _row_height(self, lines: int) -> int:
        return max(lines, 1) * math.ceil(self._text.line_height) + _ROW_PADDING

    def _fit(self) -> None:
        fields, bar = self.table.fields, self.verticalScrollBar().sizeHint().width()
        available = self.width() - (0 if self._whole else bar)
        # A long table's rows have one line each, so it scrolls sideways before it cuts a number short.
        least = 0 if self._whole else sum(need.whole_numbers for need in self._needs)
        needed = column_widths(self._needs, max(available, least))
        stretch = min(max(available / sum(needed), 1.0), 1.6)
        widths = [int(width * stretch) for width in needed]
        for place, width in enumerate(widths):
            self.setColumnWidth(place, width)
        headings = [self._bold.wrap(f.label, width - 2 * PADDING) for f, width in zip(fields, widths, strict=True)]
        self._model.headings = ["\n".join(lines) for lines in headings]
        height = self._row_height(max(map(len, headings)))
        self.horizontalHeader().setFixedHeight(height)
        if self._whole:
            self._wrap_cells(widths)
        height += self.verticalHeader().length() if self._whole else _ROWS_IN_SIGHT * self._row_height(1)
        self.setFixedHeight(height + (bar if sum(widths) > available else 0))

    def _wrap_cells(self, widths: list[int]) -> None:
        wrapped = []
        for row in range(len(self.table.rows)):
            cells = zip(self._model.texts(row), self.table.fields, widths, strict=True)
            lines = [cell_lines(cell, field, width, self._text) for cell, field, width in cells]
            wrapped.append(["\n".join(each) for each in lines])
            self.setRowHeight(row, self._row_height(max(map(len, lines))))
        self._model.wrapped = wrapped


def copying(view: TableView, *, simulated: bool) -> tuple[Callable[[Progress], tuple[str, str]], str]:
    """A job that gives what `put_on_clipboard` takes, and what to say afterwards."""
    table, rows = view.table, view.chosen_rows()

    def work(_progress: Progress) -> tuple[str, str]:
        if len(rows) * len(table.fields) > _MOST_CELLS_COPIED:
            raise Refusal(f"{len(rows):,} rows are too many to copy.", "Save the table as a workbook, or select fewer.")
        return clipboard_forms(table, rows, simulated)

    return work, f"Copied {counted(len(rows), 'row')}."


def put_on_clipboard(forms: tuple[str, str]) -> None:
    content = QMimeData()
    content.setHtml(forms[0])
    content.setText(forms[1])
    QApplication.clipboard().setMimeData(content)
