"""Choosing a model from anywhere, and matching its causes to a cohort's."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton

from desktop_app.widgets.fields import Choice, FormField
from desktop_app.widgets.file_dialogs import ask_to_open
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import explain, plain_label
from desktop_app.widgets.session import Session
from engine.analyses.request import NamedModel
from engine.prediction.calculator import Calculator
from engine.prediction.calculator_file import SUFFIX
from engine.prediction.general_population import GeneralPopulationModel
from engine.prediction.library import Entry, Shelf, built_in_entries, library_entries
from engine.register import gives_model
from engine.validation.recalibration import is_recalibratable


class ModelChoice(Choice):
    """The study's models, then the library's, then any file. `calculator` is the chosen one, once it has been read."""

    read = Signal()

    def __init__(self, session: Session, *, nothing: str = "", to_recalibrate: bool = False) -> None:
        super().__init__()
        self.calculator: Calculator | None = None
        self._session, self._nothing, self._to_recalibrate = session, nothing, to_recalibrate
        self._entries = built_in_entries()
        self._elsewhere: dict[str, str] = {}  # labels for what a study or the user named outside the library
        self._asked: object = None
        self._library_runner, self._model_runner = JobRunner(self), JobRunner(self)
        self._problem = plain_label("", "error")
        self._problem.hide()
        opener = QPushButton("Open a calculator file…")
        self.column_layout.setSpacing(2)
        self.column_layout.addWidget(self._problem)
        self.column_layout.addWidget(opener)
        opener.clicked.connect(self._open_file)
        self.changed.connect(self._read_chosen)
        self.refresh()

    def refresh(self) -> None:
        options: dict[str | None, str] = {None: self._nothing or "Choose a model…"}
        options |= {name: name for name in self._own_models()}
        for entry in self._entries:
            if entry.calculator is not None and self._suits(entry.calculator):
                key = entry.calculator.name if entry.shelf is Shelf.BUILT_IN else str(entry.path)
                options.setdefault(key, f"{entry.calculator.title} ({entry.shelf.lower()})")
        self.set_options((options | {k: v for k, v in self._elsewhere.items() if k not in options}).items())
        self._read_chosen()

    def set_value(self, value: Any) -> None:
        if value is not None and self._session.study.analysis(value) is None:
            self._elsewhere.setdefault(value, value)
        super().set_value(value)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._library_runner.start(library_entries, self._offer_library)
        self._read_chosen()

    def offer_own_model(self) -> None:
        """Someone who has just fitted a model has most likely come to check that one."""
        if self.value() is None and (own := self._own_models()):
            self.set_value(own[-1])

    def _own_models(self) -> list[str]:
        models = (request for request in self._session.study.analyses if gives_model(request.kind))
        return [request.name for request in models if not (self._to_recalibrate and request.kind == "recalibrate")]

    def _suits(self, calculator: Calculator) -> bool:
        if self._to_recalibrate:
            return is_recalibratable(calculator.model)
        return not isinstance(calculator.model, GeneralPopulationModel)

    def _offer_library(self, entries: list[Entry]) -> None:
        self._entries = entries
        self.refresh()

    def _open_file(self) -> None:
        if path := ask_to_open(self, "Open a calculator", f"Calculators (*{SUFFIX});;All files (*)"):
            self._elsewhere[str(path)] = path.name
            self.refresh()
            self.set_value(str(path))

    def _read_chosen(self) -> None:
        """Reading may mean fitting, or waiting for a network share, so it is done in the background."""
        workspace, name = self._session.workspace, self.value()
        request = None if name is None else workspace.study.analysis(name)
        findings = request and workspace.known(request)
        asked = (name, request, findings or (request and workspace.cohorts.get(request.cohort)))
        if asked != self._asked:
            self._model_runner.cancel()
            self._problem.hide()
            self._asked, self.calculator = asked, findings.calculator if findings else None
            self.read.emit()
        unread = name is not None and self.calculator is None and self._problem.isHidden()
        if unread and self.isVisible() and not self._model_runner.busy:
            self._model_runner.start(lambda progress: workspace.model(name, progress), self._found, self._failed)

    def _found(self, named: NamedModel) -> None:
        self.calculator = named.calculator
        self.read.emit()

    def _failed(self, error: Exception) -> None:
        self._problem.setText(explain(error)[0])
        self._problem.show()


class CauseMatcher(FormField):
    """Its value is a study file's `causes`: only what the user has stated."""

    def __init__(self) -> None:
        super().__init__()
        self._subject: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
        self._stated: dict[str, Any] = {}
        self._rows: dict[str, Choice] = {}

    def set_subject(self, outcomes: tuple[str, ...], causes: tuple[str, ...]) -> None:
        """The model's causes and the cohort's. What was stated is kept where both still have it."""
        if (outcomes, causes) != self._subject:
            self._subject, stated = (outcomes, causes), self.value() or {}
            known = {
                k: v for k, v in stated.items() if k in outcomes and {*([v] if isinstance(v, str) else v)} <= {*causes}
            }
            self._build(known)

    def value(self) -> Any:
        return dict(self._stated) or None

    def set_value(self, value: Any) -> None:
        self._build(dict(value or {}))

    def _build(self, stated: dict[str, Any]) -> None:
        for row in self._rows.values():
            row.hide()
            row.deleteLater()
        outcomes, causes = self._subject
        self._rows = {name: Choice([(None, "Find it by name"), *((c, c) for c in causes)]) for name in outcomes}
        for name, row in self._rows.items():
            row.column_layout.insertWidget(0, plain_label(f'The model\'s cause "{name}"'))
            row.column_layout.setSpacing(2)
            row.set_name(f"Cause for {name}")
            row.set_value(stated.get(name))
            row.changed.connect(self._row_changed)
            self.column_layout.addWidget(row)
        before, self._stated = self._stated, stated
        if stated != before:
            self.changed.emit()

    def _row_changed(self) -> None:
        self._stated = {name: row.value() for name, row in self._rows.items() if row.value() is not None}
        self.changed.emit()
