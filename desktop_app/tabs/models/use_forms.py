"""The forms that use models already fitted: predictions and comparisons."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QSizePolicy

from desktop_app.widgets.cohort_fields import ColumnChoice
from desktop_app.widgets.fields import Checklist, Choice, FormField, Number, NumberList, Tick
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.item_list import ItemList
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.model_request import ModelRequest
from engine.analyses.predict import profile_text
from engine.analyses.request import NamedModel
from engine.cohort.cohort import Cohort
from engine.columns import patients_from
from engine.errors import Refusal
from engine.prediction.input_checks import check_inputs, range_text
from engine.prediction.inputs import Input, NumberInput
from engine.register import gives_model


class ProfileList(ItemList):
    def __init__(self, session: Session, model: Callable[[], str | None]) -> None:
        super().__init__("Add a patient profile…")
        self._session, self._model = session, model
        self._runner = JobRunner(self)

    def describe(self, item: Any) -> str:
        return profile_text(item)

    def ask(self, cohort: Cohort) -> None:
        workspace, name = self._session.workspace, self._model()
        if name is not None:
            self._runner.start(lambda progress: workspace.model(name, progress), self._ask_about)

    def _ask_about(self, named: NamedModel) -> None:
        fields = {item.name: _field_for(item) for item in named.calculator.inputs}
        for name, value in (self.value() or [{}])[-1].items():  # profiles mostly differ in one thing
            if name in fields:
                fields[name].set_value(value)

        def take() -> None:
            profile = {name: value for name, field in fields.items() if (value := field.value()) is not None}
            if problems := check_inputs(named.calculator, patients_from([profile]), 1).problems:
                raise Refusal(problems[0].reason)
            self.append(profile)

        labels = [item.label + (" (optional)" if item.block else "") for item in named.calculator.inputs]
        labels = labels if len(set(labels)) == len(labels) else list(fields)
        FormDialog(self, "Patient profile", dict(zip(labels, fields.values(), strict=True)), take).open()


def _field_for(item: Input) -> FormField:
    if isinstance(item, NumberInput):
        return Number(range_text(item))
    unanswered = [] if item.tick_box else [(None, "Choose…")]
    return Choice([*unanswered, *((choice.value, choice.label) for choice in item.choices)])


class PredictForm(RequestForm):
    kinds = ("predict",)
    noun = "Prediction"
    purpose = "See what a model predicts for chosen patients, or on average for the cohort and its groups."
    action = "Predict"
    example = "breast_cancer"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._model = self.add("model", "Model", Choice())
        hint = "With none, the cohort's patients are averaged."
        self._profiles = self.add("profiles", "Profiles", ProfileList(session, self._model.value), hint=hint)
        self._group = self.add("group", "Average by", ColumnChoice("Everyone together"))
        self.add("adjusted", "", Tick("Adjust for the other predictors"))
        self.add("times", "At these years", NumberList("1, 3, 5, 10"))
        self.add("survived", "Having already survived (years)", Number("From the start"))
        self.add("rmst_to", "Restricted mean up to (years)", Number("Not wanted"))
        self.add_patient_options()
        self._profiles.changed.connect(self._show_what_applies)
        self._group.changed.connect(self._show_what_applies)
        self._show_what_applies()

    def refresh(self) -> None:
        super().refresh()
        self._model.set_options((r.name, r.name) for r in self.session.study.analyses if gives_model(r.kind))

    def table(self) -> dict[str, Any]:
        if self._model.value() is None:
            raise Refusal("Fit a model first.")
        return super().table()

    def _show_what_applies(self) -> None:
        self.show_field("group", not self._profiles.value())
        self.show_field("adjusted", not self._profiles.value() and self._group.value() is not None)
        self.changed.emit()


class CompareForm(RequestForm):
    kinds = ("compare",)
    noun = "Comparison"
    purpose = "Compare fitted models on the same patients, by AIC, BIC and likelihood ratio."
    action = "Compare"
    example = "breast_cancer"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._models = self.add("models", "Models", Checklist())
        self._models.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.add_patient_options()

    def refresh(self) -> None:
        super().refresh()
        self._models.set_options((r.name, r.name) for r in self.session.study.analyses if isinstance(r, ModelRequest))

    def table(self) -> dict[str, Any]:
        if len(self._models.value()) < 2:
            raise Refusal(
                "Tick two or more fitted models.", 'To keep one and fit another, press "New" beside its name.'
            )
        return super().table()
