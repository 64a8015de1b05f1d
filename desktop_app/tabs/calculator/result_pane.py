"""The right half of the tab: the outlook or the reason why there is none, and what can be done with it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from desktop_app.drawing.icons import faint_crowd
from desktop_app.drawing.pages import paper_named
from desktop_app.drawing.patient_page import patient_pages, save_patient_pages
from desktop_app.tabs.calculator.large_view import LargeView
from desktop_app.tabs.calculator.outlook_view import OutlookView
from desktop_app.tabs.calculator.painted import Painted
from desktop_app.tabs.calculator.stock import Stock
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.file_dialogs import ask_to_save
from desktop_app.widgets.job import in_background
from desktop_app.widgets.messages import plain_label, primary_button, say_or_hide
from desktop_app.widgets.placeholder import Placeholder
from desktop_app.widgets.printing import PrintPreview
from engine.prediction.outlook import clock
from engine.prediction.outlook.records import record_note
from engine.prediction.outlook.snapshot import Outlook


class ResultPane(QWidget):
    """Screen, note and page all come from `outlook`, and while there is none nothing can be copied or printed."""

    time_chosen = Signal(object)  # a Horizon

    def __init__(self, stock: Stock, patient_label: Callable[[], str]) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self._stock, self._patient_label = stock, patient_label
        self.outlook: Outlook | None = None
        self.view, self.placeholder, self._stack = OutlookView(), Placeholder(), QStackedWidget()
        self._waiting, crowd, line = QWidget(), Painted(""), self.fontMetrics().height()
        crowd.setFixedWidth(12 * line)
        crowd.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        crowd.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        crowd.show_drawing(faint_crowd)
        waiting = QHBoxLayout(self._waiting)
        waiting.setContentsMargins(2 * line, 0, 0, line)
        waiting.addWidget(crowd)
        waiting.addWidget(self.placeholder)
        self._stack.addWidget(self._waiting)
        self._stack.addWidget(self.view)
        self._at, self._population = Choice(), Choice()
        self._population_label = QLabel("General population")
        self._hide, self._large = QCheckBox("Hi&de results"), QPushButton("Large &type")
        self._copy, self._pdf = QPushButton("&Copy note"), QPushButton("&Save as PDF…")
        self.print_button = primary_button("&Print…")
        self._problems, self._status = plain_label(role="caution"), plain_label(role="hint")
        self._status.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._at.set_name("Outlook at")
        self._population.set_name("General population")
        self._at.box.setMinimumContentsLength(17)
        self._population.setMaximumWidth(20 * line)
        self._arrange()
        self._connect()

    def _arrange(self) -> None:
        top, bottom, column = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        caption = QLabel("&Outlook at")
        caption.setBuddy(self._at.box)
        top.addWidget(caption)
        top.addWidget(self._at)
        top.addSpacing(12)
        top.addWidget(self._population_label)
        top.addWidget(self._population, 1)
        top.addStretch()
        bottom.addWidget(self._hide)
        bottom.addWidget(self._large)
        bottom.addStretch()
        for button in (self._copy, self._pdf, self.print_button):
            bottom.addWidget(button)
        column.setContentsMargins(20, 10, 12, 9)
        column.setSpacing(9)
        column.addLayout(top)
        column.addWidget(self._problems)
        column.addWidget(self._stack, 1)
        column.addWidget(self._status)
        column.addLayout(bottom)

    def _connect(self) -> None:
        self._at.changed.connect(lambda: self.time_chosen.emit(self._at.value()))
        self._population.changed.connect(lambda: self._stock.choose_population(self._population.value()))
        self._hide.toggled.connect(self._present)
        self._large.clicked.connect(self._show_large)
        self._copy.clicked.connect(self._copy_note)
        self._pdf.clicked.connect(self._save_pdf)
        self.print_button.clicked.connect(self._print)
        self._problems.hide()

    def controls(self) -> list[QWidget]:
        """What takes the keyboard, in reading order."""
        bottom = (self._hide, self._large, self._copy, self._pdf, self.print_button)
        return [self._at.box, self._population.box, *self.view.controls(), *bottom]

    def show_outlook(self, outlook: Outlook | None) -> None:
        self.outlook = outlook
        with QSignalBlocker(self._at):
            offered = (
                [(h, clock.horizon_name(h, outlook.calculator.wording)) for h in outlook.horizons] if outlook else []
            )
            self._at.set_options(offered)
            self._at.set_value(outlook and outlook.horizon)
        say_or_hide(self._status, "")
        self._present()

    def say(self, heading: str, detail: str = "") -> None:
        self.placeholder.say(heading, detail)
        self.show_outlook(None)

    def offer_populations(self, *, wanted: bool) -> None:
        stock = self._stock
        with QSignalBlocker(self._population):
            self._population.set_options([(None, "Choose…"), *stock.populations.items()])
            self._population.set_value(stock.population_name)
        self._population.setEnabled(not stock.population_is_fixed)
        for widget in (self._population, self._population_label):
            widget.setVisible(wanted)
        say_or_hide(self._problems, "\n".join(stock.surroundings.problems))

    def _present(self) -> None:
        ready = self.outlook is not None
        shown = ready and not self._hide.isChecked()
        if ready and not shown:
            self.placeholder.say("The results are ready, and hidden.", 'Untick "Hide results" to show them.')
        self.view.show_outlook(self.outlook if shown else None)
        self._stack.setCurrentWidget(self.view if shown else self._waiting)
        self._large.setEnabled(shown)
        for control in (self._at, self._copy, self._pdf, self.print_button):
            control.setEnabled(ready)

    def _show_large(self) -> None:
        if self.outlook is not None:
            LargeView(self, self.outlook).open()

    def _copy_note(self) -> None:
        if self.outlook is not None:
            QGuiApplication.clipboard().setText(record_note(self.outlook, self._patient_label()))
            say_or_hide(self._status, "The note is on the clipboard.")

    def _save_pdf(self) -> None:
        if self.outlook is None:
            return
        page, surroundings = [(self.outlook, self._patient_label())], self._stock.surroundings
        # The suggested name holds no label: file names end up in lists of recent files.
        if path := ask_to_save(self, "Save the patient's page", "Patient summary.pdf", "PDF (*.pdf)"):
            in_background(self, lambda: save_patient_pages(path, page, surroundings), lambda _: self._saved(path))

    def _saved(self, path: Path) -> None:
        say_or_hide(self._status, f'Saved as "{path.name}".')

    def _print(self) -> None:
        if self.outlook is not None:
            surroundings = self._stock.surroundings
            pages = patient_pages([(self.outlook, self._patient_label())], surroundings)
            PrintPreview(self, pages, paper_named(surroundings.paper)).open()
