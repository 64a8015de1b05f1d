"""The form of the Validate page."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from desktop_app.tabs.validation.check_form import CheckForm, Matching
from desktop_app.tabs.validation.model_fields import ModelChoice
from desktop_app.widgets.cohort_fields import ColumnChoice
from desktop_app.widgets.fields import Choice, Number, NumberList
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.analyses.study import as_table
from engine.analyses.validate import FITTED_PATIENTS, MAIN_COHORT
from engine.validation.recalibration import is_recalibratable
from engine.validation.resampling import USUAL_REFITS, USUAL_SAMPLES

_WHOSE_PATIENTS = ("cohort", "keep", "followed_to")


class ValidateForm(CheckForm):
    recalibration_wanted = Signal()

    kinds = ("validate",)
    noun = "Validation"
    purpose = "Check whether a model's predictions hold for your patients."
    action = "Validate"
    example = "breast_cancer"
    each_cause = True

    def __init__(self, session: Session) -> None:
        super().__init__(session, ModelChoice(session))
        self._own_patients = QPushButton("Use the patients it was fitted to")
        self._own_patients.clicked.connect(self._use_own_patients)
        self.body.addWidget(self._own_patients)
        self.add_outcome()
        self.add("times", "At (years from the start)", NumberList("Chosen to suit the follow-up"))
        self._survived = self.add("survived", "Already survived (years)", Number("None"))
        self.add_matching()

        section = self.add_section("Compare and break down")
        self.add("group", "Results by", ColumnChoice("No subgroups"), section)
        self._rival = self.add("compare_with", "A second model", ModelChoice(session, nothing="None"), section)
        self._rival_cohort = self.add("compare_cohort", "Or a second cohort", Choice([(None, "None")]), section)
        self._rival_section = self.add_section("Match the second one's inputs")
        self._rival_matching = Matching(self, self._rival_section, "compare_")

        section = self.add_section()
        outside = Choice([("score", "Score and list them"), ("leave_out", "Leave them out")])
        self.add("outside_range", "Patients outside the fitted range", outside, section)
        self.add("groups", "Groups of risk for calibration", Number("10", whole=True), section)
        self.add("bootstrap", "Bootstrap samples", Number(f"Usually {USUAL_SAMPLES:,}", whole=True), section)
        self.add("refits", "Refits to correct for optimism", Number(f"Usually {USUAL_REFITS}", whole=True), section)
        self.add("seed", "Seed", Number("1", whole=True), section)
        self.add_patient_options()
        self._recalibrate = QPushButton("Recalibrate this model…")
        self._recalibrate.clicked.connect(self.recalibration_wanted)
        self._publish = QPushButton("Publish this model…")
        self._publish.setToolTip("Its calculator records the validations that have been run")
        self._publish.clicked.connect(lambda: session.publish_wanted.emit(self._publishable()))
        for button in (self._recalibrate, self._publish):
            self.body.addWidget(button)

        self._rival.read.connect(self.fit_to_model)
        self._rival_cohort.changed.connect(self.fit_to_model)
        self.fields["keep"].changed.connect(self.fit_to_model)

    def refresh(self) -> None:
        super().refresh()
        others = [name for name in self.session.study.cohorts if name != self.cohort_name]
        options = [(None, "None"), (FITTED_PATIENTS, "The patients it was fitted to")]
        self._rival_cohort.set_options(
            [*options, *((name or MAIN_COHORT, name or "The main cohort") for name in others)]
        )
        self._rival.refresh()

    def fit_to_model(self) -> None:
        super().fit_to_model()
        calculator, second = self.model.calculator, self._rival_cohort.value()
        if calculator is not None:
            self._survived.edit.setPlaceholderText(f"{start:g}" if (start := calculator.model.span[0]) else "None")
        self._publish.setVisible(self._publishable() is not None)
        self._recalibrate.setVisible(calculator is not None and is_recalibratable(calculator.model))
        fitted = self._as_fitted()
        unfiltered = bool(fitted.get("keep")) and not self.fields["keep"].value()
        self._own_patients.setVisible(unfiltered and fitted["cohort"] == self.cohort_name)

        by_model, by_cohort = self._rival.value() is not None, second not in (None, FITTED_PATIENTS)
        self._rival_section.setVisible(by_model or by_cohort)
        for key in ("compare_inputs", "compare_causes"):
            self.show_field(key, by_model or by_cohort)
        if by_cohort:
            self._rival_matching.show(calculator, self.session.cohort(None if second == MAIN_COHORT else second))
        else:
            self._rival_matching.show(self._rival.calculator, self.cohort)

    def _publishable(self) -> Request | None:
        """The model's analysis, if it is of this study and can become a calculator."""
        request = self.session.study.analysis(self.model.value() or "")
        return request if request and self.session.workspace.calculator(request) else None

    def _as_fitted(self) -> dict[str, Any]:
        """The options that chose the model's own patients, if it is of this study."""
        request = self.session.study.analysis(self.model.value() or "")
        return {} if request is None else {key: as_table(request).get(key) for key in _WHOSE_PATIENTS}

    def _use_own_patients(self) -> None:
        for key, value in self._as_fitted().items():
            self.fields[key].set_value(value)
