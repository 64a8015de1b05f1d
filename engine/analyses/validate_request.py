"""What validating and recalibrating share: a model, and how its inputs and causes are found in a cohort."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from engine.analyses.request import Context, NamedModel, Request
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.population.matching import Matched, Matching
from engine.population.sources import match_request
from engine.prediction.input_matching import InputMatches
from engine.prediction.model import Model
from engine.progress import Progress
from engine.results.phrases import years
from engine.validation.eligibility import eligible
from engine.validation.outcomes import life_table_of, outcome_for
from engine.validation.scored import Scored, observed_from

Horizons = Annotated[tuple[Annotated[float, msgspec.Meta(gt=0, le=1000)], ...], msgspec.Meta(max_length=60)]


class ModelCheckRequest(Request, frozen=True, kw_only=True):
    model: str
    cause: str | None = None  # by default, all that the model covers
    times: Horizons = ()
    inputs: InputMatches = {}
    causes: dict[str, str | tuple[str, ...]] = {}  # the model's cause -> the cohort's
    groups: Annotated[int, msgspec.Meta(ge=2, le=50)] = 10  # of predicted risk, for calibration

    # For a model of the excess hazard. By default they are the model's own.
    life_table: str | None = None
    country: str | None = None
    match_on: dict[str, str] = {}
    spellings: dict[str, str] = {}
    unmatched: Literal["leave_out"] | None = None

    def models_used(self) -> tuple[str, ...]:
        return (self.model,)

    def scored(
        self,
        named: NamedModel,
        cohort: Cohort,
        survived: float,
        context: Context,
        progress: Progress,
        *,
        leave_out_outside: bool = False,
    ) -> Scored:
        """The patients on whom a model can be checked, from a time already survived."""
        calculator, model = named.calculator, model_of(named)
        outcome = outcome_for(calculator, self.cause, cohort, self.causes)
        cohort = observed_from(cohort, survived)
        patients = eligible(calculator, cohort, self.inputs, survived, leave_out_outside=leave_out_outside)
        matched = self.matched(named, patients.cohort, context, progress)
        return Scored(
            model, outcome, patients, patients.cohort if matched is None else matched.cohort, survived, matched
        )

    def matched(self, named: NamedModel, cohort: Cohort, context: Context, progress: Progress) -> Matched | None:
        if (own_table := life_table_of(named.calculator.model)) is None:
            if self.life_table is not None:
                raise Refusal("This model is not of an excess hazard, so it takes no life table.", "Remove life_table.")
            return None
        theirs = named.request
        if self.life_table is not None or theirs is None or isinstance(theirs, ModelCheckRequest):
            return match_request(self, self.life_table or own_table, cohort, context.path, progress)
        answers = {key: value for key in Matching.__struct_fields__ if (value := getattr(self, key))}
        theirs = msgspec.structs.replace(theirs, **{k: v for k, v in answers.items() if k in theirs.__struct_fields__})
        return match_request(theirs, own_table, cohort, context.path, progress)

    def times_after(self, survived: float) -> Sequence[float]:
        if self.times and min(self.times) <= survived:
            raise Refusal(
                f"The predictions start from {years(survived)}, so {years(min(self.times))} is too early to compare.",
                "Times count from the start of follow-up: give only later ones.",
            )
        return sorted(set(self.times))


def model_of(named: NamedModel) -> Model:
    """A calculator's copy of a fitted model has coarser errors, so that it holds no patient's values."""
    return named.calculator.model if named.fit is None else named.fit.model
