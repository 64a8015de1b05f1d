"""The Cox analysis."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np

from engine.analyses import cox_checks
from engine.analyses.asks import Ask, Control
from engine.analyses.model_request import FamilyReport, ModelRequest
from engine.analyses.request import Context
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.cox import fit_cox
from engine.fitting.fit import Estimates, Fit
from engine.fitting.hazards import HazardsFit
from engine.fitting.proportionality import TimeScale
from engine.prediction.cox import CoxModel, Ties
from engine.prediction.model import Meaning, Model
from engine.prediction.terms import Term
from engine.progress import Progress, portion
from engine.results.phrases import years


class HazardsRequest(ModelRequest, frozen=True, kw_only=True):
    """What Cox and Fine-Gray requests share."""

    needs_predictors: ClassVar[bool] = True

    def fit_alone(self, term: Term, fit: Fit, context: Context, progress: Progress) -> Sequence[Estimates]:
        assert isinstance(fit, HazardsFit)
        return fit.alone(term, progress)

    def calculator_model(self, fit: Fit) -> Model:
        assert isinstance(fit, HazardsFit)
        return fit.model.pooled()


class CoxRequest(HazardsRequest, frozen=True, kw_only=True, tag="cox"):
    strata: Annotated[str | None, Ask("A separate baseline for each", Control.COLUMN)] = None
    ties: Annotated[Ties, Ask("Tied times", {"efron": "Efron", "breslow": "Breslow"})] = "efron"
    ph_time: Annotated[
        TimeScale,
        Ask("Time in tests of proportional hazards", {"km": "Kaplan-Meier", "identity": "Years", "log": "Log years"}),
    ] = "km"
    # Otherwise only the term most in doubt is plotted.
    plot_every_term: Annotated[bool, Ask("Schoenfeld plot of every term", Control.TICK)] = False

    def columns(self) -> tuple[str, ...]:
        return self.predictors if self.strata is None else (*self.predictors, self.strata)

    def fit(self, cohort: Cohort, context: Context, progress: Progress) -> Fit:
        if self.strata in self.predictors:
            raise Refusal(f'"{self.strata}" cannot be both a predictor and the strata.', "Choose one of the two.")
        cohort = cohort.complete(self.columns())
        return fit_cox(cohort, self.terms(cohort), self.cause, strata=self.strata, ties=self.ties, progress=progress)

    def report(self, fit: Fit, context: Context, progress: Progress) -> FamilyReport:
        assert isinstance(fit, HazardsFit)
        title = "Cox model" if len(fit.estimates) == 1 else "Cause-specific Cox models"
        if not fit.terms:
            return FamilyReport(title, self._methods(fit), notes=_strata_notes(fit))
        overall = cox_checks.overall_table(fit, portion(progress, 0, 0.6))
        trends = cox_checks.proportional_hazards(
            fit, self.ph_time, portion(progress, 0.6, 1), plot_all=self.plot_every_term
        )
        harrell = overall.rows[0]["harrell_c"]
        return FamilyReport(
            title,
            f"{self._methods(fit)} Proportional hazards were examined by score tests for a trend in each effect over "
            f"{cox_checks.TIME_SCALES[self.ph_time]}, and by scaled Schoenfeld residuals.",
            finding=f"Harrell's C is {harrell:.2f}." if isinstance(harrell, float) and np.isfinite(harrell) else "",
            figures=trends.figures,
            tables=[trends.table, overall],
            cautions=trends.cautions,
            notes=_strata_notes(fit),
        )

    def _methods(self, fit: Fit) -> str:
        layers = f', stratified by "{self.strata}"' if self.strata else ""
        text = f"A Cox proportional hazards model was used, with {self.ties.capitalize()}'s method for ties{layers}."
        if len(fit.estimates) > 1:
            return (
                f"{text} Each cause had its own model, with the other causes censored, and these were combined into "
                "absolute risks by the product limit."
            )
        return f"{text} Other causes were censored." if fit.model.meaning is Meaning.NET else text


def _strata_notes(fit: Fit) -> list[str]:
    model = fit.model
    assert isinstance(model, CoxModel)
    if model.strata is None or (shortest := min(model.strata_followed_to)) >= model.span[1]:
        return []
    level = model.strata.levels[model.strata_followed_to.index(shortest)]
    return [f'Each stratum is predicted only as far as it was followed: {years(shortest)} for the shortest, "{level}".']
