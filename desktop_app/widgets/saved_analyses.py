"""Choosing among a study's analyses of some kinds."""

from dataclasses import replace
from itertools import count

import msgspec
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QMenu, QPushButton, QWidget

from desktop_app.widgets.fields import Choice
from desktop_app.widgets.messages import show_failure
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.errors import Refusal
from engine.results.phrases import quoted


class SavedAnalyses(QWidget):
    """The current name is that of a saved analysis, or a fresh one that joins the study when it first runs."""

    chosen = Signal()

    def __init__(self, session: Session, kinds: tuple[str, ...], noun: str) -> None:
        super().__init__()
        self._session, self._kinds, self._noun = session, kinds, noun
        self.name = ""
        self.choice = Choice()
        self.choice.set_name(f"{noun} shown")
        self.new = QPushButton("New")
        self.new.setToolTip("Keep this one in the study and start another from its settings")
        menu = QMenu(self)
        menu.addAction("Rename…", self._ask_for_name)
        menu.addAction("Remove from the study", self._remove_current)
        self.more = QPushButton("More")
        self.more.setMenu(menu)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.choice, 1)
        for button in (self.new, self.more):
            button.setFixedWidth(self.fontMetrics().horizontalAdvance("More") * 2)
            row.addWidget(button)
        self.choice.changed.connect(lambda: self.choose(self.choice.value()))
        self.new.clicked.connect(lambda: self.choose(self._fresh_name()))

    @property
    def request(self) -> Request | None:
        request = self._session.study.analysis(self.name)
        return request if request and request.kind in self._kinds else None

    def choose(self, name: str | None = None) -> None:
        """Without a name, the first that is saved."""
        self.name = name or next(iter(self._names()), None) or self._fresh_name()
        self.refresh()
        self.chosen.emit()

    def refresh(self) -> None:
        if self.request is None and self._session.study.analysis(self.name):
            self.name = self._fresh_name()
        with QSignalBlocker(self.choice):
            self.choice.set_options((name, name) for name in dict.fromkeys([*self._names(), self.name]))
            self.choice.set_value(self.name)
        for control in (self.new, self.more):
            control.setEnabled(self.request is not None)

    def _names(self) -> list[str]:
        return [request.name for request in self._session.study.analyses if request.kind in self._kinds]

    def _fresh_name(self) -> str:
        names = (f"{self._noun} {number}" for number in count(1))
        return next(name for name in names if self._session.study.analysis(name) is None)

    def _is_in_use(self) -> bool:
        users = [request.name for request in self._session.study.analyses if self.name in request.models_used()]
        if users:
            show_failure(self, Refusal(f'"{self.name}" is used by {quoted(users)}.', "Change or remove that first."))
        return bool(users)

    def _ask_for_name(self) -> None:
        if not self._is_in_use():
            dialog = QInputDialog(self)
            dialog.setWindowTitle("Rename")
            dialog.setLabelText("Name")
            dialog.setTextValue(self.name)
            dialog.textValueSelected.connect(self._rename_current)
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _rename_current(self, typed: str) -> None:
        study, old, name = self._session.study, self.name, typed.strip()
        if name in ("", old):
            return
        if study.analysis(name):
            show_failure(self, Refusal(f'The study already has an analysis named "{name}".'))
            return
        renamed = (msgspec.structs.replace(r, name=name) if r.name == old else r for r in study.analyses)
        self._session.set_study(replace(study, analyses=tuple(renamed)))
        self.choose(name)

    def _remove_current(self) -> None:
        if not self._is_in_use():
            self._session.set_study(self._session.study.without_analysis(self.name))
            self.choose()
