"""The life tables at hand, with a check of each, and the way to add more."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QMessageBox, QPushButton, QStackedWidget

from desktop_app.tabs.life_tables.import_page import ImportPage
from desktop_app.tabs.life_tables.split_page import SplitPage
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open_several, ask_to_save
from desktop_app.widgets.job import JobRunner, in_background
from desktop_app.widgets.messages import message_box, plain_label, primary_button
from engine.population.summary import summary_of
from engine.prediction.life_table_library import (
    SUFFIX,
    LifeTableEntry,
    life_table_entries,
    remove_life_table,
    save_stored,
)

_WHERE_TO_GET = (
    "Human Mortality Database, mortality.org (about 40 countries; free account): choose the country, then "
    '"Death rates, 1x1", or "Life tables, 1x1" for both females and males.\n\n'
    'United Kingdom: the workbook "National life tables" from the Office for National Statistics, ons.gov.uk.\n\n'
    "Any other country: its statistics office, or the United Nations' World Population Prospects, "
    "population.un.org/wpp. A cancer registry may have a Stata popmort file.\n\n"
    "Drop the files here as they were downloaded. Any table by sex, age and year will do."
)


class LibraryPage(QStackedWidget):
    changed = Signal()  # `entries`
    use_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[LifeTableEntry] = ()
        self.list = QListWidget()
        self.list.setAccessibleName("Life tables")
        self.list.setWordWrap(True)
        self.list.setSpacing(self.fontMetrics().descent())
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page = SplitPage()
        self._use, self._remove = QPushButton("Use this table"), QPushButton("Remove…")
        self._copy = QPushButton("Save a copy…")
        self._files, self._summaries = JobRunner(self), JobRunner(self)
        self._lay_out()
        self.list.currentRowChanged.connect(self._show_chosen)
        self._use.clicked.connect(lambda: self.use_wanted.emit(self._chosen.name))
        self._copy.clicked.connect(self._save_copy)
        self._remove.clicked.connect(self._ask_to_remove)
        self._show_chosen()
        self.reload()

    @cached_property
    def importer(self) -> ImportPage:
        """Built when first wanted, so that the tab opens without a stall."""
        importer = ImportPage()
        importer.added.connect(self.reload)
        importer.cancelled.connect(lambda: self.setCurrentWidget(self.page))
        self.addWidget(importer)
        return importer

    def import_files(self, paths: Sequence[Path]) -> None:
        """While an import is open, more files join it: the other sex's, say."""
        if paths:
            self.importer.open([*(self.importer.paths if self.currentWidget() is self.importer else ()), *paths])
            self.setCurrentWidget(self.importer)

    def reload(self, choose: str | None = None) -> None:
        def show(entries: list[LifeTableEntry]) -> None:
            self.list.clear()
            self.entries = entries
            self.list.addItems([f"{entry.title}\n{_details(entry)}" for entry in entries])
            if choose is not None:
                self.list.setCurrentRow([entry.name for entry in entries].index(choose))
                self.setCurrentWidget(self.page)
            self.changed.emit()

        self._files.start(lambda _progress: life_table_entries(), show)

    @property
    def _chosen(self) -> LifeTableEntry:
        return self.entries[self.list.currentRow()]

    def _lay_out(self) -> None:
        add, where = primary_button("Import a life table…"), QPushButton("Where to get one")
        add.clicked.connect(self._ask_for_files)
        where.clicked.connect(lambda: self.list.setCurrentRow(-1))
        for widget in (add, where, plain_label("Life tables", "heading"), self.list, self._use):
            self.page.controls.addWidget(widget)
        pair = QHBoxLayout()
        pair.addWidget(self._copy)
        pair.addWidget(self._remove)
        self.page.controls.addLayout(pair)
        self.addWidget(self.page)

    def _ask_for_files(self) -> None:
        self.import_files(ask_to_open_several(self, "Choose the life table's file, or one for each sex", SPREADSHEETS))

    def _show_chosen(self) -> None:
        entry = self._chosen if self.list.currentRow() >= 0 else None
        table = entry.table if entry else None
        self._use.setEnabled(table is not None)
        self._copy.setEnabled(table is not None)
        self._remove.setEnabled(entry is not None and entry.origin == "imported")
        self._summaries.cancel()
        if entry is None:
            self.page.say("Where to get a country's life table", _WHERE_TO_GET)
        elif table is None:
            self.page.say("This life table cannot be used.", entry.problem)
        else:
            self.page.say("")
            self._summaries.start(lambda _progress: summary_of(table, entry.name), self.page.show_result)

    def _save_copy(self) -> None:
        table, suggested = self._chosen.table, f"{self._chosen.name}{SUFFIX}"
        title = "Save a copy, for a colleague or the site's life-tables folder"
        if table is not None and (path := ask_to_save(self, title, suggested, f"Life tables (*{SUFFIX})")):
            in_background(self, lambda: save_stored(table, path), lambda _: self.reload())

    def _ask_to_remove(self) -> None:
        entry = self._chosen
        box = message_box(
            self, f'Remove "{entry.title}"?', "Studies that use it will not run until it is imported again."
        )
        remove = box.addButton("Remove", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        remove.clicked.connect(lambda: self._files.start(lambda _: remove_life_table(entry), lambda _: self.reload()))
        box.open()


def _details(entry: LifeTableEntry) -> str:
    years = "Cannot be used" if entry.table is None else "{} to {}".format(*entry.table.years)
    return f"{years}, {entry.origin}"
