"""The library, "About this model" and the settings."""

import datetime as dt
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QImageReader, QTextBlockFormat, QTextCharFormat
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from desktop_app.drawing.theme import ERROR_INK
from desktop_app.tabs.calculator.parts import row_of
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.file_dialogs import ask_to_open
from desktop_app.widgets.messages import plain_label, show_failure
from engine import SIMULATED_NOTICE
from engine.errors import Refusal
from engine.prediction.about import about_sections
from engine.prediction.calculator import Calculator
from engine.prediction.calculator_file import SUFFIX
from engine.prediction.library import Entry, search, user_calculators_folder
from engine.prediction.outlook.sentences import model_name
from engine.settings import load_preferences, load_site

Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, buttons: Button, lines: tuple[int, int]) -> None:
        """`lines` is its size in line heights."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize((QSize(*lines) * self.fontMetrics().height()).boundedTo(parent.window().size() * 0.94))
        self.buttons = QDialogButtonBox(buttons)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def fill(self, *widgets: QWidget) -> None:
        column = QVBoxLayout(self)
        for widget in (*widgets, self.buttons):
            column.addWidget(widget)


class LibraryDialog(Dialog):
    chosen = Signal(object)  # an Entry
    file_chosen = Signal(object)

    def __init__(self, parent: QWidget, entries: Sequence[Entry]) -> None:
        super().__init__(parent, "Calculator library", Button.Open | Button.Cancel, (42, 30))
        self._entries, self._found = entries, list[Entry]()
        self._search = QLineEdit(placeholderText="Search by name, illness or source")
        self._search.setAccessibleName("Search")
        self._list = QListWidget()
        self._list.setWordWrap(True)
        self._list.setAlternatingRowColors(True)
        self._list.setStyleSheet("QListView::item { padding: 5px; }")
        self._list.setAccessibleName("Calculators")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.buttons.addButton("From a &file…", QDialogButtonBox.ButtonRole.ResetRole).clicked.connect(self._ask)
        where = plain_label(f'Calculator files in "{user_calculators_folder()}" are listed as yours.', "hint")
        self.fill(self._search, self._list, where)
        self._search.textChanged.connect(self._list_entries)
        self._list.currentRowChanged.connect(self._row_chosen)
        self._list.itemDoubleClicked.connect(self.accept)
        self._list_entries()

    def set_entries(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._list_entries()

    def accept(self) -> None:
        if (entry := self._usable()) is not None:
            super().accept()
            self.chosen.emit(entry)

    def _usable(self) -> Entry | None:
        row = self._list.currentRow()
        return self._found[row] if 0 <= row < len(self._found) and self._found[row].calculator else None

    def _row_chosen(self) -> None:
        self.buttons.button(Button.Open).setEnabled(self._usable() is not None)

    def _list_entries(self) -> None:
        self._list.clear()
        self._found = search(self._entries, self._search.text())
        for entry in self._found:
            if calculator := entry.calculator:
                simulated = f"{SIMULATED_NOTICE}. " if calculator.origin.simulated else ""
                QListWidgetItem(
                    f"{model_name(calculator)} · {entry.shelf}: {entry.path.name}\n{simulated}{calculator.for_whom}",
                    self._list,
                )
            else:
                item = QListWidgetItem(f"Cannot be used · {entry.shelf}\n{entry.refusal}", self._list)
                item.setForeground(QColor(ERROR_INK))
        self._list.setCurrentRow(0)
        self._row_chosen()

    def _ask(self) -> None:
        if path := ask_to_open(self, "Open a calculator", f"Calculators (*{SUFFIX});;All files (*)"):
            self.reject()
            self.file_chosen.emit(path)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, calculator: Calculator) -> None:
        super().__init__(parent, "About this model", Button.Close, (44, 33))
        browser = QTextBrowser()
        browser.setAccessibleName("About this model")
        browser.document().setDocumentMargin(14)
        cursor, plain, bold = browser.textCursor(), QTextCharFormat(), QTextCharFormat()
        bold.setFontWeight(700)
        near, apart = QTextBlockFormat(), QTextBlockFormat()
        near.setTopMargin(4)
        apart.setTopMargin(14)
        for place, (heading, paragraphs) in enumerate(about_sections(calculator, dt.date.today()).items()):
            if place:
                cursor.insertBlock(apart)
            cursor.insertText(heading, bold)
            for paragraph in paragraphs:
                cursor.insertBlock(near)
                cursor.insertText(paragraph, plain)
        browser.moveCursor(cursor.MoveOperation.Start)
        self.fill(plain_label(model_name(calculator), "title"), browser)


class SettingsDialog(Dialog):
    """What the site has set is shown, and cannot be changed here."""

    changed = Signal(object)  # the new preferences, by name

    def __init__(self, parent: QWidget) -> None:
        site, own = load_site(), load_preferences()
        super().__init__(parent, "Page settings", Button.Save | Button.Cancel, (32, 9))
        self._hospital = QLineEdit(site.hospital or own.hospital or "")
        self._logo = QLineEdit(site.logo or own.logo or "", placeholderText="none")
        browse = QPushButton("Choose…", autoDefault=False)
        browse.clicked.connect(self._ask_for_logo)
        self._paper = Choice([(None, "As usual in this country"), ("A4", "A4"), ("Letter", "Letter")])
        self._paper.set_value(site.paper or own.paper)
        for field, value in ((self._hospital, site.hospital), (self._logo, site.logo), (self._paper, site.paper)):
            field.setEnabled(not value)
        browse.setEnabled(not site.logo)
        self._hospital.setAccessibleName("Hospital name")
        self._logo.setAccessibleName("Logo")
        self._paper.set_name("Paper")
        fields = QWidget()
        form = QFormLayout(fields)
        form.addRow("Hospital name", self._hospital)
        form.addRow("Logo", row_of(QWidget(), self._logo, browse))
        form.addRow("Paper", self._paper)
        fixed = "Greyed settings are set for the whole site." if site.hospital or site.logo or site.paper else ""
        self.fill(fields, plain_label(fixed, "hint"))

    def accept(self) -> None:
        logo = self._logo.text().strip()
        if logo and self._logo.isEnabled() and not QImageReader(logo).canRead():
            show_failure(self, Refusal(f'"{logo}" cannot be read as a picture.', "Choose a PNG or JPEG file."))
            return
        values = {
            "hospital": (self._hospital, self._hospital.text().strip() or None),
            "logo": (self._logo, logo or None),
            "paper": (self._paper, self._paper.value()),
        }
        self.changed.emit({name: value for name, (field, value) in values.items() if field.isEnabled()})
        super().accept()

    def _ask_for_logo(self) -> None:
        if path := ask_to_open(self, "Choose a logo", "Pictures (*.png *.jpg *.jpeg *.svg)"):
            self._logo.setText(str(path))
