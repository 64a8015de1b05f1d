"""The form for fitting a model of any family."""

from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QSignalBlocker

from desktop_app.tabs.models.term_fields import Interactions, Splines, TimeVarying
from desktop_app.widgets.asked_form import asked_rows
from desktop_app.widgets.cohort_fields import CauseChoice, ColumnChecklist
from desktop_app.widgets.fields import Choice, Number
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.asks import Control, asks_of
from engine.analyses.model_request import ModelRequest
from engine.analyses.request import Request
from engine.columns import Numbers
from engine.errors import Refusal
from engine.fitting.choosing import EACH_CAUSE
from engine.prediction.wording import ALL_CAUSES
from engine.register import FAMILIES


class ModelForm(RequestForm):
    """What every family takes, and the chosen family's own options."""

    noun = "Model"
    purpose = "Fit a model to see what goes with a better or worse outcome, and turn it into a calculator."
    action = "Fit the model"
    example = "breast_cancer"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kinds = tuple(FAMILIES)
        self._requests: dict[str, type[ModelRequest]] = {k: resolve_name(each.request) for k, each in FAMILIES.items()}
        self._kind = self.add("kind", "Kind of model", Choice((kind, each.title) for kind, each in FAMILIES.items()))
        self._cause = self.add("cause", "Outcome", CauseChoice(each=True))
        self.add("predictors", "Predictors", ColumnChecklist())
        self._own_rows = {kind: asked_rows(self, request, None) for kind, request in self._requests.items()}
        self._add_terms()
        self._options = self.add_section("Options of this kind of model")
        for kind, request in self._requests.items():
            self._own_rows[kind] |= asked_rows(self, request, self._options)
        self.add_patient_options()
        self._shared_rows = self.rows
        self._kind.changed.connect(self._kind_changed)
        self._kind.box.activated.connect(self._kind_picked)
        self._kind_changed()

    def table(self) -> dict[str, Any]:
        if self._family.needs_predictors and not self._predictors():
            raise Refusal("Tick at least one predictor.")
        return super().table()

    def show_request(self, request: Request | None) -> None:
        with QSignalBlocker(self):
            for row in (row for rows in self._own_rows.values() for row in rows.values()):
                row.field.set_value(row.blank)
        super().show_request(request)

    @property
    def _family(self) -> type[ModelRequest]:
        return self._requests[self._kind.value()]

    def _add_terms(self) -> None:
        section = self.add_section("Curved effects and interactions")
        self.add("splines", "", Splines(self._predictors), section)
        self.add("interactions", "", Interactions(self._predictors), section)
        self.add("time_varying", "", TimeVarying(self._predictors), section)
        self.add("categorical", "Numbers that are codes for levels", ColumnChecklist((Numbers,), 4), section)

    def _predictors(self) -> list[str]:
        keys = [key for key, ask in asks_of(self._family).items() if ask.control is Control.PREDICTORS]
        return list(dict.fromkeys(name for key in ("predictors", *keys) for name in self.rows[key].field.value()))

    def _kind_picked(self) -> None:
        """Some families have no model of all causes as one, and the form must not seem to ask for it."""
        if self._family.by_cause_only and self._cause.value() == ALL_CAUSES and self._cause.box.count() > 1:
            self._cause.set_value(EACH_CAUSE)

    def _kind_changed(self) -> None:
        for kind, rows in self._own_rows.items():
            for row in rows.values():
                row.widget.setVisible(kind == self._kind.value())
        self.rows = self._shared_rows | self._own_rows[self._kind.value()]
        defaults = self._family(name="")
        self.show_field("time_varying", hasattr(defaults, "time_varying"))
        self._options.setVisible(any(ask.folded for ask in asks_of(self._family).values()))
        for key, otherwise in {"horizon": "All of it", "landmark": "None"}.items():
            if isinstance(field := self.fields[key], Number):
                field.edit.setPlaceholderText(f"{default:g}" if (default := getattr(defaults, key)) else otherwise)
        self.refresh()
        self.changed.emit()
