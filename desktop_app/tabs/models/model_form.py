"""The form for fitting a model of any family."""

from pkgutil import resolve_name
from typing import Any

from desktop_app.tabs.models.term_fields import Interactions, Splines, TimeVarying
from desktop_app.widgets.cohort_fields import CauseChoice, ColumnChecklist, ColumnChoice
from desktop_app.widgets.fields import Choice, Number, NumberList, Tick
from desktop_app.widgets.life_table_fields import OptionalTableChoice
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.kinds import MODEL_FAMILIES
from engine.analyses.request import Request
from engine.columns import Numbers
from engine.errors import Refusal
from engine.fitting.choosing import EACH_CAUSE
from engine.prediction.wording import ALL_CAUSES

_REQUESTS: dict[str, type[Request]] = {kind: resolve_name(name) for kind, (name, _) in MODEL_FAMILIES.items()}
_BY_CAUSE_ONLY = ("fine_gray", "mixture")
_PREDICTOR_KEYS = ("predictors", "chance", "timing", "gamma", "phi", "rho", "candidates")


class ModelForm(RequestForm):
    """It has every family's fields, and shows those that are keys of the chosen family's request."""

    kinds = tuple(MODEL_FAMILIES)
    noun = "Model"
    purpose = "Fit a model to see what goes with a better or worse outcome, and turn it into a calculator."
    action = "Fit the model"
    example = "breast_cancer"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._kind = self.add(
            "kind", "Kind of model", Choice((kind, title) for kind, (_, title) in MODEL_FAMILIES.items())
        )
        self._cause = self.add("cause", "Outcome", CauseChoice(each=True))
        self.add("predictors", "Predictors", ColumnChecklist())
        distributions = [("log_logistic", "Log-logistic"), ("weibull", "Weibull"), ("gompertz", "Gompertz")]
        self.add("distribution", "Distribution", Choice(distributions), hint="All three are compared by AIC.")
        self._add_terms()
        self._add_family_options()
        self.add_patient_options()
        self._kind.changed.connect(self._kind_changed)
        self._kind.box.activated.connect(self._kind_picked)
        self._kind_changed()

    def refresh(self) -> None:
        super().refresh()
        if "life_table" in _REQUESTS[self._kind.value()].__struct_fields__ and self.isVisible():
            self._life_table.read_library()

    def table(self) -> dict[str, Any]:
        if not self._predictors() and self._kind.value() in ("cox", "fine_gray"):
            raise Refusal("Tick at least one predictor.")
        return super().table()

    def _add_terms(self) -> None:
        section = self.add_section("Curved effects and interactions")
        self.add("splines", "", Splines(self._predictors), section)
        self.add("interactions", "", Interactions(self._predictors), section)
        self.add("time_varying", "", TimeVarying(self._predictors), section)
        self.add("categorical", "Numbers that are codes for levels", ColumnChecklist((Numbers,), 4), section)

    def _add_family_options(self) -> None:
        shared = set(self.fields)
        self._options = section = self.add_section("Options of this kind of model")
        self.add("strata", "A separate baseline for each", ColumnChoice(), section)
        self.add("ties", "Tied times", Choice([("efron", "Efron"), ("breslow", "Breslow")]), section)
        scales = [("km", "Kaplan-Meier"), ("identity", "Years"), ("log", "Log years")]
        self.add("ph_time", "Time in tests of proportional hazards", Choice(scales), section)
        self.add("plot_every_term", "", Tick("Schoenfeld plot of every term"), section)
        self.add("scale", "Scale", Choice([("hazard", "Proportional hazards"), ("odds", "Proportional odds")]), section)
        self.add("df", "Degrees of freedom (1 to 10)", Number("4", whole=True), section)
        self.add("knots", "Or knots, in years", NumberList("Placed by the data"), section)
        self._life_table = self.add("life_table", "Excess hazard over a life table", OptionalTableChoice("No"), section)
        for key, label in {
            "chance": "Also predicting which cause (α)",
            "timing": "Also predicting how soon (η)",
            "gamma": "How soon, for the main cause (γ)",
            "phi": "Shape (φ)",
            "rho": "Shape, for the main cause (ρ)",
            "candidates": "Candidates for stepwise selection",
        }.items():
            self.add(key, label, ColumnChecklist(most_lines=4), section)
        self.add("bootstrap", "Samples for the selection", Number("100", whole=True), section)
        self._option_keys = self.fields.keys() - shared

    def _predictors(self) -> list[str]:
        keys = [key for key in _PREDICTOR_KEYS if key in _REQUESTS[self._kind.value()].__struct_fields__]
        return list(dict.fromkeys(name for key in keys for name in self.fields[key].value()))

    def _kind_picked(self) -> None:
        """Some families have no model of all causes as one, and the form must not seem to ask for it."""
        if self._kind.value() in _BY_CAUSE_ONLY and self._cause.value() == ALL_CAUSES and self._cause.box.count() > 1:
            self._cause.set_value(EACH_CAUSE)

    def _kind_changed(self) -> None:
        defaults = _REQUESTS[self._kind.value()](name="")
        for key in self.fields.keys() - {"kind", "cohort"}:
            self.show_field(key, key in defaults.__struct_fields__)
        self._options.setVisible(not self._option_keys.isdisjoint(defaults.__struct_fields__))
        for key, otherwise in {"horizon": "All of it", "landmark": "None"}.items():
            if isinstance(field := self.fields[key], Number):
                field.edit.setPlaceholderText(f"{default:g}" if (default := getattr(defaults, key)) else otherwise)
        self.refresh()
        self.changed.emit()
