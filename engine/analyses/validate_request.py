"""What validating and recalibrating share: a model, and how its inputs and causes are found in a cohort."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import msgspec

from engine.analyses.matching_request import MatchingRequest
from engine.analyses.request import Context, NamedModel
from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep, keep
from engine.errors import Refusal
from engine.population.matching import Matched, Matching
from engine.population.sources import match_request
from engine.prediction.input_matching import InputMatches
from engine.prediction.model import Model
from engine.progress import Progress
from engine.results.phrases import listed, years
from engine.validation.eligibility import eligible
from engine.validation.outcomes import life_table_of, outcome_for
from engine.validation.scored import Scored, observed_from
from engine.validation.windows import is_calendar_filter

Horizons = Annotated[tuple[Annotated[float, msgspec.Meta(gt=0, le=1000)], ...], msgspec.Meta(max_length=60)]


class ModelCheckRequest(MatchingRequest, frozen=True, kw_only=True):
    model: str
    cause: str | None = None  # by default, all that the model covers
    times: Horizons = ()
    inputs: InputMatches = {}
    causes: dict[str, str | tuple[str, ...]] = {}  # the model's cause -> the cohort's
    groups: Annotated[int, msgspec.Meta(ge=2, le=50)] = 10  # of predicted risk, for calibration

    life_table: str | None = None  # for a model of the excess hazard; by default its own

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
        patients = replace(patients, cautions=(*patients.cautions, *_unlike_its_own(named, patients.cohort)))
        matched = self.matched(named, patients.cohort, context, progress)
        return Scored(
            model, outcome, patients, patients.cohort if matched is None else matched.cohort, survived, matched
        )

    def matched(self, named: NamedModel, cohort: Cohort, context: Context, progress: Progress) -> Matched | None:
        if (life_table := life_table_of(named.calculator.model)) is None:
            if self.life_table is not None:
                raise Refusal("This model is not of an excess hazard, so it takes no life table.", "Remove life_table.")
            return None
        answers = self.answers(named, cohort, context, progress)
        return match_request(answers, self.life_table or life_table, cohort, context.path, progress)

    def answers(self, named: NamedModel, cohort: Cohort, context: Context, progress: Progress) -> Matching:
        """About matching to the life table: its own, and for the model's table those already given for the model."""
        own, theirs = msgspec.convert(self, Matching, from_attributes=True), named.request
        if theirs is None or self.life_table not in (None, life_table_of(named.calculator.model)):
            return own
        if isinstance(theirs, ModelCheckRequest):
            given = theirs.answers(context.model(theirs.model, progress), cohort, context, progress)
        else:
            given = msgspec.convert(theirs, Matching, from_attributes=True)
        if theirs.cohort != self.cohort and cohort.country is not None:  # these patients say where they are from
            given = msgspec.structs.replace(given, country=None)
        stated = {key: value for key, value in msgspec.structs.asdict(own).items() if value}
        return msgspec.structs.replace(given, **stated)

    def times_after(self, survived: float) -> Sequence[float]:
        if self.times and min(self.times) <= survived:
            raise Refusal(
                f"The predictions start from {years(survived)}, so {years(min(self.times))} is too early to compare.",
                "Times count from the start of follow-up: give only later ones.",
            )
        return sorted(set(self.times))


def model_filters(named: NamedModel) -> list[Keep]:
    """Those that chose who a fitted model's patients were, rather than when they started."""
    if named.request is None or named.fit is None:
        return []
    return [rule for rule in named.request.keep if not is_calendar_filter(rule, named.fit.cohort)]


def _unlike_its_own(named: NamedModel, cohort: Cohort) -> list[str]:
    rules = model_filters(named)
    with suppress(Refusal):  # this file lacks the column, or nobody in it passes
        if len(keep(cohort, rules)) == len(cohort):
            return []
    return [
        f"The model was fitted only to patients for whom {listed(map(str, rules))}, and not all of these are known "
        "to be such. To compare like with like, keep the same patients here."
    ]


def model_of(named: NamedModel) -> Model:
    """A calculator's copy of a fitted model has coarser errors, so that it holds no patient's values."""
    return named.calculator.model if named.fit is None else named.fit.model
