"""The Calculator tab: choose a calculator, describe the patient, and see the outlook follow every edit."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from desktop_app.tabs.calculator.dialogs import AboutDialog, LibraryDialog, SettingsDialog
from desktop_app.tabs.calculator.parts import row_of
from desktop_app.tabs.calculator.patient_form import Incomplete, PatientForm
from desktop_app.tabs.calculator.result_pane import ResultPane
from desktop_app.tabs.calculator.stock import Stock
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.keyboard import in_tab_order
from desktop_app.widgets.messages import explain, plain_label, show_failure
from desktop_app.widgets.preferences import remember_and_save
from desktop_app.widgets.scroller import Scroller
from engine import SIMULATED_NOTICE
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.general_population import needs_population, with_population
from engine.prediction.library import Entry, Shelf, read_once
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.context import has_context
from engine.prediction.outlook.sentences import model_name
from engine.prediction.outlook.snapshot import Horizon
from engine.results.phrases import counted
from engine.settings import load_preferences

_FORM_LINES = 20, 23  # the form's least and usual width, in line heights
_FILL_IN = "Fill in the form to see the outlook."


class CalculatorTab(QWidget):
    file_opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._stock, self._opener = Stock(self), JobRunner(self)
        self._entry: Entry | None = None
        self._form: PatientForm | None = None
        self._horizon: Horizon | None = None
        # The calculator last used may be on a shelf that is still being read. Any edit ends the wait for it.
        self._awaited = load_preferences().calculator
        self._picker = Choice()
        self._picker.set_name("Calculator")
        self._picker.box.setStyleSheet("font-weight: bold;")
        self._help = plain_label(role="hint")
        self._simulated = plain_label(SIMULATED_NOTICE, "error")
        self._scroll = Scroller()
        self._library = _button("&Library…", self._show_library)
        self._about = _button("&About this model", self._show_about)
        self._new = _button("&New patient", self.new_patient)
        self._others = (_button("Clinic l&ist…", self._show_list), _button("Pa&ge settings…", self._show_settings))
        self.results = ResultPane(self._stock, lambda: self._form.label if self._form else "")
        self._arrange()
        QShortcut(QKeySequence("Ctrl+N"), self, self.new_patient)
        QShortcut(QKeySequence("Ctrl+P"), self, self.results.print_button.click)
        self._picker.changed.connect(self._picked)
        self._stock.entries_changed.connect(self._list_calculators)
        self._stock.surroundings_changed.connect(self._surroundings_changed)
        self.results.time_chosen.connect(self._time_chosen)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._explain_field)
        self._list_calculators()

    @property
    def calculator(self) -> Calculator | None:
        return self._entry.calculator if self._entry else None

    def open_file(self, path: Path) -> None:
        """A file that is refused gets a message, and the patient on screen stays."""

        def opened(calculator: Calculator) -> None:
            self._awaited = None
            self._stock.add_opened(entry := Entry(Shelf.FILE, path, calculator))
            self._choose(entry)
            self.file_opened.emit()

        self._opener.start(lambda _: read_once(path), opened)

    def new_patient(self) -> None:
        self._start_afresh()
        self._focus_form()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # other tabs publish calculators and import life tables
            self._stock.refresh()
            if self.window().focusWidget() is None:
                self._focus_form()

    def _arrange(self) -> None:
        line = self.fontMetrics().height()
        self._help.setMinimumHeight(2 * line)
        self._help.setAlignment(Qt.AlignmentFlag.AlignTop)
        left = QWidget()
        left.setMinimumWidth(_FORM_LINES[0] * line)
        left.setMaximumWidth(_FORM_LINES[1] * line)
        column = QVBoxLayout(left)
        column.setContentsMargins(12, 10, 10, 9)
        for widget in (self._picker, row_of(QWidget(), self._library, self._about), self._simulated):
            column.addWidget(widget)
        column.addWidget(self._scroll, 1)
        column.addWidget(self._help)
        column.addWidget(row_of(QWidget(), self._new, *self._others))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(left, 1)
        row.addWidget(self.results, 2)

    def _list_calculators(self) -> None:
        entries = self._stock.entries
        usable = [entry for entry in entries if entry.calculator]
        refused = len(entries) - len(usable)
        self._library.setText(f"&Library ({counted(refused, 'problem')})…" if refused else "&Library…")
        # The one in use stays listed even if its file has gone.
        listed = {entry.path: entry for entry in (*usable, *filter(None, [self._entry]))}
        with QSignalBlocker(self._picker):
            self._picker.set_options((path, _title(entry)) for path, entry in listed.items())
        if awaited := next((entry for entry in usable if _key(entry) == self._awaited), None):
            self._awaited = None
            self._use(awaited)
        elif self._entry is None and usable:
            self._use(usable[0])
        elif self._entry is None:
            self.results.say("No calculator can be used.", "The library says why.")

    def _picked(self) -> None:
        for entry in self._stock.entries:
            if entry.path == self._picker.value() and entry.calculator:
                self._choose(entry)

    def _choose(self, entry: Entry) -> None:
        self._awaited = None
        remember_and_save(self, {"calculator": _key(entry)})
        self._use(entry)

    def _use(self, entry: Entry) -> None:
        self._entry, calculator = entry, entry.calculator
        assert calculator is not None
        self._list_calculators()
        with QSignalBlocker(self._picker):
            self._picker.set_value(entry.path)
        self._simulated.setVisible(calculator.origin.simulated)
        self._start_afresh()

    def _start_afresh(self) -> None:
        if self.calculator is None:
            return
        self._form, self._horizon = PatientForm(self.calculator), None
        self._scroll.setWidget(self._form)
        self._form.changed.connect(self._edited)
        self._form.time_wanted.connect(self._time_chosen)
        self._help.clear()
        self.results.view.verticalScrollBar().setValue(0)
        self._form.building.ended.connect(self._form_grew)
        self._form_grew()

    def _form_grew(self) -> None:
        assert self._form is not None
        in_tab_order([self._about, *self._form.controls(), *self.results.controls(), self._new, *self._others])
        self._surroundings_changed()

    def _explain_field(self, _left: QWidget | None, entered: QWidget | None) -> None:
        if entered is not None and self._scroll.isAncestorOf(entered):
            self._help.setText(entered.accessibleDescription())

    def _focus_form(self) -> None:
        if self._form is not None:
            next(control for control in self._form.controls() if control.isVisibleTo(self._form)).setFocus()

    def _surroundings_changed(self) -> None:
        if (calculator := self.calculator) is not None:
            self.results.offer_populations(wanted=has_context(calculator) or needs_population(calculator))
            self._recalculate()

    def _time_chosen(self, horizon: Horizon) -> None:
        self._horizon = horizon
        self._recalculate()

    def _edited(self) -> None:
        self._awaited = None
        self._recalculate()

    def _recalculate(self) -> None:
        calculator, population = self.calculator, self._stock.surroundings.population
        if calculator is None or self._form is None:
            return
        if self._form.building.busy:
            self.results.say(_FILL_IN)
            return
        if population is None and needs_population(calculator):
            self.results.say(
                "Which country's population?",
                'Choose its life table under "General population" above. The Life tables tab imports others.',
            )
            return
        try:
            self.results.show_outlook(calculate(calculator, self._form.consultation(self._horizon), population))
        except Incomplete as incomplete:
            self.results.say(_FILL_IN, _still_needed(incomplete.missing))
        except Exception as error:  # whatever went wrong, the last figures must not stay on screen
            self.results.say(*explain(error))

    def _show_library(self) -> None:
        dialog = LibraryDialog(self, self._stock.entries)
        dialog.chosen.connect(self._choose)
        dialog.file_chosen.connect(self.open_file)
        self._stock.entries_changed.connect(dialog.set_entries)
        self._stock.refresh()
        dialog.open()

    def _show_about(self) -> None:
        if self.calculator is not None:
            AboutDialog(self, with_population(self.calculator, self._stock.surroundings.population)).open()

    def _show_settings(self) -> None:
        try:
            dialog = SettingsDialog(self)
        except Refusal as refusal:
            show_failure(self, refusal)
            return
        dialog.changed.connect(self._stock.change_settings)
        dialog.open()

    def _show_list(self) -> None:
        if (calculator := self.calculator) is not None:
            # Loaded in a job and only now, since it brings the spreadsheet reader with it.
            self._opener.start(
                lambda _: import_module("desktop_app.tabs.calculator.clinic_list_dialog"),
                lambda module: module.ClinicListDialog(self, calculator, self._stock.surroundings).open(),
            )


def _button(text: str, action: Callable[[], object]) -> QPushButton:
    button = QPushButton(text)
    button.clicked.connect(action)
    return button


def _still_needed(names: list[str], most: int = 10) -> str:
    rest = [f"and {len(names) - most} more"] if len(names) > most else []
    return "\n•  ".join(["Still needed:", *names[:most], *rest])


def _key(entry: Entry) -> str:
    return entry.path.stem if entry.shelf is Shelf.BUILT_IN else str(entry.path)


def _title(entry: Entry) -> str:
    assert entry.calculator is not None
    name = model_name(entry.calculator)
    return name if entry.shelf is Shelf.BUILT_IN else f"{name} ({entry.shelf.lower()}: {entry.path.stem})"
