"""The mixture competing-risks analysis."""

from dataclasses import replace
from typing import Annotated, ClassVar

import msgspec

from engine.analyses import mixture_tables
from engine.analyses.asks import Ask, Control
from engine.analyses.fit_against_observed import fit_against_observed
from engine.analyses.model_request import FamilyReport, ModelRequest
from engine.analyses.request import Context, Findings, Years
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark, to_horizon
from engine.errors import Refusal
from engine.fitting.baselines import known_to
from engine.fitting.choosing import EACH_CAUSE
from engine.fitting.fit import Fit
from engine.fitting.mixture import fit_mixture
from engine.fitting.mixture_problem import outcomes_of
from engine.fitting.mixture_selected import SelectedFit, SelectedModelRefused, fit_selected
from engine.fitting.selection import ENTRY_P, Stepwise
from engine.numerics.distributions import DISTRIBUTION_NAMES, Distribution
from engine.prediction.mixture import MixtureModel, Structure, distinct_terms
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.phrases import capitalised, counted, listed, quoted, years
from engine.results.result import Result

TITLE = "Mixture competing-risks model"
_DISTRIBUTIONS = {str(key): capitalised(name) for key, name in DISTRIBUTION_NAMES.items()}


class MixtureRequest(ModelRequest, frozen=True, kw_only=True, tag="mixture"):
    """`predictors` are in both alpha and eta. `cause` names the main cause, by default the cohort's first."""

    by_cause_only: ClassVar[bool] = True

    landmark: Years | None = 1.0
    horizon: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = 5.0
    distribution: Annotated[
        Distribution, Ask("Distribution", _DISTRIBUTIONS, hint="All three are compared by AIC.", folded=False)
    ] = "log_logistic"
    chance: Annotated[tuple[str, ...], Ask("Also predicting which cause (α)", Control.PREDICTORS)] = ()
    timing: Annotated[tuple[str, ...], Ask("Also predicting how soon (η)", Control.PREDICTORS)] = ()
    gamma: Annotated[tuple[str, ...], Ask("How soon, for the main cause (γ)", Control.PREDICTORS)] = ()
    phi: Annotated[tuple[str, ...], Ask("Shape (φ)", Control.PREDICTORS)] = ()
    rho: Annotated[tuple[str, ...], Ask("Shape, for the main cause (ρ)", Control.PREDICTORS)] = ()
    # Tested in every parameter; the predictors above are forced.
    candidates: Annotated[tuple[str, ...], Ask("Candidates for stepwise selection", Control.PREDICTORS)] = ()
    bootstrap: Annotated[int, msgspec.Meta(ge=1, le=10_000), Ask("Samples for the selection", Control.WHOLE_NUMBER)] = (
        100
    )
    seed: Annotated[int, msgspec.Meta(ge=0)] = 1

    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(name for names in self._predictors() for name in names), *self.candidates]))

    def patients(self, context: Context, progress: Progress) -> Cohort:
        if self.landmark is not None and self.horizon is not None and self.landmark >= self.horizon:
            raise Refusal(
                f"The horizon ({years(self.horizon)}) must come after the landmark ({years(self.landmark)}).",
                "Both count from the start. Set an earlier landmark, such as 0, or a later horizon.",
            )
        return super().patients(context, progress)

    def fit(self, cohort: Cohort, context: Context, progress: Progress) -> Fit:
        cohort = self._followed(cohort).complete(self.columns())
        main = cohort.causes[0] if self.cause in (ALL_CAUSES, EACH_CAUSE) else self.cause
        forced = self._structure(cohort)
        if not self.candidates:
            return fit_mixture(cohort, forced, self.distribution, main, progress)
        candidates = [term for term in self.terms(cohort, self.columns()) if term.label in self.candidates]
        stepwise = Stepwise(cohort, forced, candidates, self.distribution, main, portion(progress, 0, 0.02))
        selection = stepwise.select(self.bootstrap, self.seed, portion(progress, 0.02, 0.95))
        return fit_selected(stepwise, selection, portion(progress, 0.95, 1))

    def fit_like(self, model: MixtureModel, cohort: Cohort, progress: Progress) -> Fit:
        """The terms that a selection ended with, fitted to other patients without selecting again."""
        cohort = known_to(self._followed(cohort), distinct_terms(model.structure))
        return fit_mixture(cohort, model.structure, self.distribution, model.outcomes[0], progress)

    def report(self, fit: Fit, context: Context, progress: Progress) -> FamilyReport:
        model = fit.model
        assert isinstance(model, MixtureModel)
        compared, finding = mixture_tables.distributions(fit, model, portion(progress, 0, 0.4))
        figures, tables, notes = mixture_tables.effects(fit, model, portion(progress, 0.4, 0.9))
        status = outcomes_of(fit.cohort, model.outcomes[0], model.span[0]).cause
        followed = f"It covers follow-up from {years(model.span[0])} to {years(model.span[1])}."
        terms = mixture_tables.clearest(fit, model)
        if isinstance(fit, SelectedFit):
            tables.insert(0, mixture_tables.frequencies(fit.selection))
            terms = mixture_tables.kept_in_words(fit.selection.forced, model.structure)
        return FamilyReport(
            title=TITLE,
            methods=self._methods(model),
            finding=" ".join(filter(None, [followed, terms, finding])),
            figures=[fit_against_observed(fit, status, portion(progress, 0.9, 1)), *figures],
            tables=[*tables, compared],
            notes=notes,
        )

    def run(self, context: Context, progress: Progress) -> Findings:
        try:
            findings = super().run(context, progress)
        except SelectedModelRefused as refused:
            kept = mixture_tables.kept_in_words(refused.selection.forced, refused.selection.structure)
            result = Result(
                title=TITLE,
                headline=f"{kept} That model cannot be fitted.",
                tables=[mixture_tables.frequencies(refused.selection)],
                cautions=[str(refused)],
                methods=self._selection_methods(),
                samples=[refused.cohort.sample()],
            )
            return Findings(result, unpublishable=str(refused))
        calculator = findings.calculator
        assert calculator is not None
        assert isinstance(calculator.model, MixtureModel)
        inputs = tuple(each for each in calculator.inputs if each.name in calculator.model.columns)
        tables = sorted(findings.result.tables, key=lambda table: table.name in ("fit", "coefficients"))
        result = replace(findings.result, tables=tables)
        return replace(findings, result=result, calculator=msgspec.structs.replace(calculator, inputs=inputs))

    def _followed(self, cohort: Cohort) -> Cohort:
        return from_landmark(cohort if self.horizon is None else to_horizon(cohort, self.horizon), self.landmark or 0.0)

    def _predictors(self) -> tuple[tuple[str, ...], ...]:
        return (self.predictors + self.chance, self.predictors + self.timing, self.gamma, self.phi, self.rho)

    def _structure(self, cohort: Cohort) -> Structure:
        """An interaction goes into every parameter that holds both of its predictors."""
        self.terms(cohort, self.columns())
        for pair in self.interactions:
            if not any(set(pair) <= set(names) for names in self._predictors()):
                raise Refusal(
                    f"{quoted(pair)} cannot interact: no parameter of the model has both as predictors.",
                    "Put both under chance, or both under timing.",
                )
        return tuple(self.terms(cohort, list(dict.fromkeys(names))) if names else () for names in self._predictors())

    def _methods(self, model: MixtureModel) -> str:
        main, other = model.outcomes
        return (
            "A mixture competing-risks model (Xie and colleagues, Int J Surg 2023;109:1141) was fitted by maximum "
            f'likelihood, from several starting points. The chance that the event is "{main}" rather than "{other}" '
            f"was logistic in alpha. The time to each, counted from {years(model.span[0])} after the start and known "
            f"to the day, was {DISTRIBUTION_NAMES[model.distribution]}, with level eta and shape phi, to which gamma "
            f'and rho were added for "{main}". {self._selection_methods()}'
        ).strip()

    def _selection_methods(self) -> str:
        if not self.candidates:
            return ""
        return (
            f"In each of {counted(self.bootstrap, 'bootstrap sample')} (seed {self.seed}), {listed(self.candidates)} "
            "were tested in turn in eta, alpha, phi, gamma and rho, and then interactions within each parameter but "
            f"rho; a term stayed if its likelihood-ratio test gave p < {ENTRY_P}. Terms chosen in more than half of "
            "the samples were kept."
        )
