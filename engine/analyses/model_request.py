"""What the families of model share: the choice of terms, and the shape of the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import msgspec

from engine.analyses import model_effects
from engine.analyses.draft_calculator import draft_calculator
from engine.analyses.request import Context, Findings, Request
from engine.cohort.cohort import Cohort
from engine.errors import Refusal, Unanswered
from engine.fitting.checks import events_named
from engine.fitting.choosing import Knots, choose_terms
from engine.fitting.fit import Estimates, Fit
from engine.fitting.reach import reach_notes, well_followed
from engine.prediction.model import Meaning, Model
from engine.prediction.terms import Interaction, Spline, Term
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.figures import Figure
from engine.results.phrases import counted, listed, quoted, years
from engine.results.result import Result
from engine.results.tables import Table


@dataclass(frozen=True, slots=True, eq=False)
class FamilyReport:
    """A family's own part of the result."""

    title: str  # "Cox model"
    methods: str  # how it was fitted; the patients and the terms are described after it
    finding: str = ""  # a sentence to end the headline
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()


class ModelRequest(Request, frozen=True, kw_only=True):
    """A family implements `fit` and `report`. Options of its own reach the Models tab by an `Ask` each."""

    needs_predictors: ClassVar[bool] = False  # or the form asks for one
    by_cause_only: ClassVar[bool] = False  # it has no model of all causes as one
    has_true_likelihood: ClassVar[bool] = True  # so that likelihood-ratio tests are valid

    predictors: tuple[str, ...] = ()
    cause: str = ALL_CAUSES  # or a cause's name, or "each"
    splines: dict[str, Knots] = msgspec.field(default_factory=dict)  # predictor -> how many knots, or where
    interactions: tuple[tuple[str, str], ...] = ()  # pairs of predictors
    categorical: tuple[str, ...] = ()  # predictors whose numbers are codes for levels

    def fit(self, cohort: Cohort, context: Context, progress: Progress) -> Fit:
        """Fit to a cohort that is already filtered and censored, leaving out those with a missing value."""
        raise NotImplementedError

    def report(self, fit: Fit, context: Context, progress: Progress) -> FamilyReport:
        raise NotImplementedError

    def columns(self) -> tuple[str, ...]:
        """Those in which a patient needs a value: `fit` starts with `cohort.complete(self.columns())`."""
        return self.predictors

    def terms(self, cohort: Cohort, predictors: Sequence[str] | None = None) -> tuple[Term, ...]:
        """The terms of the predictors, or of some of `columns` with the interactions among those."""
        paired = [name for pair in self.interactions for name in pair]
        for key, names in (("splines", self.splines), ("interactions", paired), ("categorical", self.categorical)):
            if strays := [name for name in names if name not in (self.columns() if predictors else self.predictors)]:
                raise Refusal(
                    f"{quoted(strays)} is listed under {key} but is not a predictor.", "Add it to the predictors."
                )
        chosen = self.predictors if predictors is None else predictors
        pairs = [pair for pair in self.interactions if set(pair) <= set(chosen)]
        return choose_terms(cohort, chosen, self.splines, pairs, self.categorical)

    def fit_alone(self, term: Term, fit: Fit, context: Context, progress: Progress) -> Sequence[Estimates]:
        """The univariable model of one predictor, on the patients of the full model."""
        alone = msgspec.structs.replace(
            self,
            predictors=term.columns,
            splines={name: knots for name, knots in self.splines.items() if name in term.columns},
            interactions=(),
            categorical=tuple(name for name in self.categorical if name in term.columns),
        )
        return alone.fit(fit.cohort, context, progress).estimates

    def calculator_model(self, fit: Fit) -> Model:
        """The model as it may leave the hospital."""
        return fit.model

    def run(self, context: Context, progress: Progress) -> Findings:
        fit = self.fit(self.patients(context, portion(progress, 0, 0.1)), context, portion(progress, 0.1, 0.5))
        family = self.report(fit, context, portion(progress, 0.5, 0.7))
        alone, failures = self._univariable(fit, context, portion(progress, 0.7, 1))
        methods = f"{family.methods} {self._sample_and_terms(fit)}"
        sizes = listed(f"{part.events:,} {events_named(fit.cohort, part.cause)}" for part in fit.estimates)
        headline = f"{family.title} of {counted(len(fit.cohort), 'patient')} with {sizes}."
        offered, too_few = well_followed(self.calculator_model(fit), fit.cohort)
        unpublishable = fit.unpublishable or too_few
        result = Result(
            title=family.title,
            headline=" ".join(filter(None, [headline, model_effects.strongest(fit), family.finding])),
            figures=[*model_effects.figures(fit, fit.model.ratio_name), *family.figures],
            tables=[*model_effects.tables(fit, alone, fit.model.ratio_name), *family.tables],
            cautions=[*fit.cautions, *family.cautions, *filter(None, [unpublishable])],
            notes=[*_meaning_notes(fit), *fit.notes, *family.notes, *failures, *reach_notes(fit.model, offered)],
            methods=methods,
            samples=[fit.cohort.sample()],
        )
        calculator = draft_calculator(self.name, family.title, offered, fit, methods, self.keep)
        return Findings(result, calculator, unpublishable, fit)

    def _univariable(self, fit: Fit, context: Context, progress: Progress) -> tuple[list[Estimates], list[str]]:
        terms = [term for term in model_effects.estimated_terms(fit) if not isinstance(term, Interaction)]
        if len(fit.terms) == 1:
            return list(fit.estimates), []
        alone: list[Estimates] = []
        failures = []
        for place, term in enumerate(terms):
            step = portion(progress, place / len(terms), (place + 1) / len(terms))
            try:
                alone += self.fit_alone(term, fit, context, step)
            except Unanswered:
                raise
            except Refusal as refusal:
                failures.append(f'"{term.label}" has no univariable estimate. {refusal.cause}')
        return alone, failures

    def _sample_and_terms(self, fit: Fit) -> str:
        sentences = [f"It was fitted to the {counted(len(fit.cohort), 'patient')} with complete data."]
        if fit.terms:
            sentences.append(f"The terms were {listed(dict.fromkeys(map(_term_in_words, fit.terms)))}.")
        if fit.cohort.landmark > 0:
            sentences.append(f"Follow-up was counted from a landmark at {years(fit.cohort.landmark)}.")
        elif fit.cohort.entry is not None and fit.cohort.entry.any():
            sentences.append("Patients joined the risk set at their time of entry.")
        if self.horizon is not None:
            sentences.append(f"Follow-up was censored at {years(self.horizon)}.")
        return " ".join([*sentences, "Intervals (95%) and tests of terms are Wald's."])


def _term_in_words(term: Term) -> str:
    if isinstance(term, Spline):
        return f"{term.column} (a restricted cubic spline with knots at {listed(f'{k:.5g}' for k in term.knots)})"
    return f"the interaction of {listed(term.columns)}" if isinstance(term, Interaction) else term.label


def _meaning_notes(fit: Fit) -> list[str]:
    if fit.model.meaning is Meaning.NET:
        return [
            f"Its risks are net: they apply as if no other cause of {fit.cohort.wording.event} existed. "
            "For the risks that patients really face, model each cause."
        ]
    if fit.model.meaning is Meaning.ONE_AMONG_OTHERS:
        return [
            "It gives the risk of a cause from the start of follow-up only. Its risks do not combine into a survival "
            "curve: for that, or for patients who have already survived a while, use a Cox model of each cause."
        ]
    return []
