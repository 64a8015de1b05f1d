"""The parts of a Result's page: words, and figures and tables that can be copied or saved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QMenu, QToolButton, QVBoxLayout, QWidget

from desktop_app.drawing.pictures import figure_image, save_figure
from desktop_app.widgets.export_bar import ExportBar
from desktop_app.widgets.figure_view import FigureView
from desktop_app.widgets.file_dialogs import ask_to_save
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.table_view import TableView, copying, put_on_clipboard
from engine import SIMULATED_NOTICE
from engine.files import file_stem
from engine.results.figures import Figure
from engine.results.result import Result
from engine.results.tables import Table

_PICTURE_KINDS = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF"}
_TABLE_KINDS = {".xlsx": "Excel workbook", ".pdf": "PDF"}


def _selectable(text: str, role: str = "") -> QLabel:
    label = plain_label(text, role)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(1)  # or one very long word widens the whole page
    return label


class Section(QWidget):
    def __init__(self, paragraphs: Sequence[tuple[str, str]] = ()) -> None:
        """Each paragraph is a text and its role."""
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        for text, role in paragraphs:
            if text:
                self.column.addWidget(_selectable(text, role))


def opening_section(result: Result) -> Section:
    notice = SIMULATED_NOTICE if result.simulated else ""
    cautions = [(caution, "caution") for caution in result.cautions]
    return Section([(result.title, "title"), (result.headline, "headline"), (notice, "error"), *cautions])


class _TitledSection(Section):
    """A title with Copy and Save, over a figure or a table and its note."""

    copy_wanted = Signal()

    def __init__(
        self, item: Figure | Table, view: QWidget, kinds: dict[str, str], save: Callable[[Path], None], bar: ExportBar
    ) -> None:
        """`save` is no slot: the section may be cleared away while the file dialog is open."""
        super().__init__()
        self._title, self._kinds, self._save_to, self._bar = item.title, kinds, save, bar
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(_selectable(item.title, "heading"), 1)
        for text, action in (("Copy", self.copy_wanted), ("Save…", self._offer_kinds)):
            button = QToolButton()
            button.setText(text)
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.setAccessibleName(f"{text.rstrip('…')} {item.title}")
            button.setProperty("role", "foldout")
            button.setDisabled(bar.runner.busy)
            bar.runner.busy_changed.connect(button.setDisabled)
            button.clicked.connect(action)
            row.addWidget(button)
        self._save_button = button
        self.column.addLayout(row)
        self.column.addWidget(view)
        if item.note:
            self.column.addWidget(_selectable(item.note, "hint"))

    def _offer_kinds(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for suffix, kind in self._kinds.items():
            menu.addAction(kind).setData(suffix)
        menu.triggered.connect(self._kind_chosen)
        menu.popup(self._save_button.mapToGlobal(self._save_button.rect().bottomLeft()))

    def _kind_chosen(self, action: QAction) -> None:
        suffix, kind = action.data(), action.text()
        if path := ask_to_save(self._bar, f"Save as {kind}", file_stem(self._title) + suffix, f"{kind} (*{suffix})"):
            self._save_to(path)


class FigureSection(_TitledSection):
    def __init__(self, figure: Figure, result: Result, bar: ExportBar) -> None:
        super().__init__(figure, FigureView(figure), _PICTURE_KINDS, self._save, bar)
        self._figure, self._simulated = figure, result.simulated
        self.copy_wanted.connect(self._copy)

    def _copy(self) -> None:
        draw = partial(figure_image, self._figure, self._simulated)
        self._bar.start(lambda _: draw(), "The figure was copied.", QApplication.clipboard().setImage)

    def _save(self, path: Path) -> None:
        save = partial(save_figure, self._figure, path, simulated=self._simulated)
        self._bar.save(path, lambda _: save())


class TableSection(_TitledSection):
    def __init__(self, table: Table, result: Result, bar: ExportBar) -> None:
        """`result` is the one that the analysis gave, and `table` is as it is shown."""
        view = TableView(table)
        super().__init__(table, view, _TABLE_KINDS, self._save, bar)
        self._table, self._view, self._result = table, view, result
        view.copy_wanted.connect(self._copy)
        self.copy_wanted.connect(self._copy)

    def _copy(self) -> None:
        if not self._bar.runner.busy:
            self._bar.start(*copying(self._view, simulated=self._result.simulated), put_on_clipboard)

    def _save(self, path: Path) -> None:
        own = [table for table in self._result.tables if table.name == self._table.name]
        self._bar.export([replace(self._result, figures=(), tables=own)], path)
