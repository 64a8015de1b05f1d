"""A model set against patients: what it predicts for each, beside what became of them."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.columns import Column, Patients, count_of, take
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.population.matching import Matched
from engine.prediction.cox import CoxModel
from engine.prediction.model import Model, StoredModel
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.progress import Progress, silent
from engine.results.phrases import rows_text, years
from engine.validation.censoring import FollowUp
from engine.validation.eligibility import Eligible
from engine.validation.observed import Observed, population_from
from engine.validation.outcomes import Outcome

ENTERED_LATE = "entered follow-up later than the time from which the model predicts"
# Identical patients can differ in the last bits of their risks, and must still count as tied.
_DECIMALS = 12
_RISKS_AT_ONCE = 240_000


@dataclass(frozen=True, eq=False)
class Scored:
    model: Model
    outcome: Outcome
    eligible: Eligible
    cohort: Cohort  # all under observation at `survived`
    survived: float
    matched: Matched | None = None  # for an excess hazard

    @cached_property
    def patients(self) -> dict[str, Column]:
        return self.eligible.patients(self.cohort)

    @cached_property
    def observed(self) -> Observed:
        population = None if self.matched is None else population_from(self.matched.of(self.cohort), self.survived)
        return Observed(FollowUp(self.cohort.time, self.outcome.status(self.cohort)), self.survived, population)

    @property
    def longest(self) -> float:
        """The last time at which prediction and observation can be compared."""
        return min(float(self.cohort.time.max()), end_of(self.model))

    def risks(self, times: FloatArray, progress: Progress = silent) -> FloatArray:
        """Shaped times x patients."""
        risks = risks_of(self.model, self.outcome, self.patients, times, self.survived, progress)
        if (unanswered := np.isnan(risks).any(axis=0)).any():
            raise Refusal(
                f"The model gives no prediction for the values in {rows_text(self.cohort.rows[unanswered])}.",
                "Check those values, or keep only the other patients.",
            )
        return risks


def risks_of(
    model: Model, outcome: Outcome, patients: Patients, times: FloatArray, survived: float, progress: Progress = silent
) -> FloatArray:
    """Shaped times x patients."""
    size, block = count_of(patients), _RISKS_AT_ONCE // max(len(times), 8)
    risks = np.empty((len(times), size))
    for first in range(0, size, block):
        progress(first / size, "Scoring the patients")
        some = slice(first, first + block)
        risks[:, some] = outcome.risk_of(model, model.risk(take(patients, some), times, survived)).T.round(_DECIMALS)
    return risks


def observed_from(cohort: Cohort, survived: float) -> Cohort:
    """Those under observation at a time. Anyone who entered later was chosen for having lived longer."""
    cohort = from_landmark(cohort, survived)
    if cohort.entry is None:
        return cohort
    late = cohort.entry > survived + slack(survived)
    if late.all():
        raise Refusal(
            f"Every patient entered follow-up later than {years(survived)} after the start, so none can show "
            "what happens from then on.",
            f"Start from a time already survived; half had entered by {years(float(np.median(cohort.entry)))}.",
        )
    return cohort.leave_out(late, ENTERED_LATE)


def end_of(model: Model) -> float:
    """The last time at which it answers for everyone."""
    if isinstance(model, OptionalBlocksModel):
        return min(model.span[1], *(end_of(variant.model) for variant in model.variants))
    return min((model.span[1], *(model.strata_followed_to if isinstance(model, CoxModel) else ())))


def reaching(model: Model, time: float) -> Model:
    """The same model, willing to answer up to a time a little past the end of its own follow-up."""
    if isinstance(model, OptionalBlocksModel):
        variants = tuple(msgspec.structs.replace(each, model=reaching(each.model, time)) for each in model.variants)
        model = msgspec.structs.replace(model, variants=variants)
    if isinstance(model, CoxModel) and model.strata:
        model = msgspec.structs.replace(
            model, strata_followed_to=tuple(max(end, time) for end in model.strata_followed_to)
        )
    if time <= model.span[1] or not isinstance(model, StoredModel):
        return model
    return msgspec.structs.replace(model, span=(model.span[0], time))
