"""The `validate` analysis: does this model fit these patients?"""

from dataclasses import replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from engine.analyses import validate_report
from engine.analyses.request import Context, Findings, NamedModel, Years
from engine.analyses.validate_overlap import overlap_of
from engine.analyses.validate_request import ModelCheckRequest, model_of
from engine.cohort.cohort import Cohort
from engine.curves.figures import default_times
from engine.errors import Refusal, Unanswered
from engine.fitting.choosing import EACH_CAUSE
from engine.prediction.input_matching import InputMatches
from engine.progress import Progress, portion
from engine.validation.assessment import Assessment, Effort, assess
from engine.validation.breakdowns import over_time, subgroups
from engine.validation.outcomes import causes_offered
from engine.validation.resampling import FEWEST_REFITS, LARGE_COHORT, USUAL_REFITS, usual_samples
from engine.validation.scored import Scored
from engine.validation.validated import Rival, Validated

Count = Annotated[int, msgspec.Meta(ge=0, le=100_000)]

MAIN_COHORT, FITTED_PATIENTS = "main", "fitted"
# A default horizon leaves at least this many patients still followed, or a tenth of a small cohort.
_FEWEST_FOLLOWED = 20


class ValidateRequest(ModelCheckRequest, frozen=True, kw_only=True, tag="validate"):
    survived: Years | None = None
    bootstrap: Count | None = None
    refits: Count | None = None
    seed: Annotated[int, msgspec.Meta(ge=0)] = 1
    outside_range: Literal["score", "leave_out"] = "score"
    group: str | None = None
    compare_with: str | None = None  # a second model, on the same patients
    compare_cohort: str | None = None  # a second cohort for the same model: a name, "main" or "fitted"
    compare_inputs: InputMatches = {}  # for either of those
    compare_causes: dict[str, str | tuple[str, ...]] = {}

    def models_used(self) -> tuple[str, ...]:
        return (self.model,) if self.compare_with is None else (self.model, self.compare_with)

    def run(self, context: Context, progress: Progress) -> Findings:
        if self.compare_with is not None and self.compare_cohort is not None:
            raise Refusal("One validation compares either two models or two cohorts.", "Make a second validation.")
        named = context.model(self.model, portion(progress, 0, 0.05))
        causes = named.calculator.model.outcomes if self.cause == EACH_CAUSE else (self.cause,)
        parts = [
            msgspec.structs.replace(self, cause=cause)._validated(
                named,
                context,
                portion(progress, 0.05 + 0.9 * place / len(causes), 0.05 + 0.9 * (place + 1) / len(causes)),
            )
            for place, cause in enumerate(causes)
        ]
        return validate_report.findings(parts, portion(progress, 0.95, 1))

    def _validated(self, named: NamedModel, context: Context, progress: Progress) -> Validated:
        preparing = portion(progress, 0, 0.05)
        cohort = self.patients(context, preparing)
        cohort.groups(self.group)  # an unsuitable column is refused before the long work
        other = named if self.compare_with is None else context.model(self.compare_with, preparing)
        earliest = max(cohort.landmark, model_of(named).span[0], model_of(other).span[0])
        survived = earliest if self.survived is None else max(self.survived, cohort.landmark)
        scored, second = self._scored(named, cohort, survived, context, preparing), None
        if self.compare_with is not None or self.compare_cohort is not None:
            scored, second = self._with_second(other, scored, context, preparing)
        longest = min(_well_followed(each) for each in (scored, second) if each)
        times = tuple(self.times_after(survived) or default_times(longest, survived))

        share = 0.85 if second is None else 0.45
        assessment = self._assessment(named, scored, times, 0, context, portion(progress, 0.05, share))
        rival = None
        if second is not None:
            paired = self.compare_with is not None  # the same stream then draws the same samples
            theirs = self._assessment(other, second, times, int(not paired), context, portion(progress, share, 0.85))
            rival = Rival(other.calculator, theirs, paired)
        by_group = [] if self.group is None else list(subgroups(assessment, self.group, portion(progress, 0.85, 0.9)))
        course = over_time(assessment, portion(progress, 0.9, 1))
        return Validated(named.calculator, assessment, course, self.group, by_group, rival)

    def _scored(
        self, named: NamedModel, cohort: Cohort, survived: float, context: Context, progress: Progress
    ) -> Scored:
        model_of(named).check_times(np.empty(0), survived)
        leave_out = self.outside_range == "leave_out"
        return self.scored(named, cohort, survived, context, progress, leave_out_outside=leave_out)

    def _with_second(
        self, other: NamedModel, scored: Scored, context: Context, progress: Progress
    ) -> tuple[Scored, Scored]:
        """The first side of a comparison, cut down if need be to those whom both models score, and the second."""
        same_model = self.compare_with is None
        cause = scored.outcome.cause if scored.outcome.cause in causes_offered(model_of(other)) else None
        request = msgspec.structs.replace(self, cause=cause, inputs=self.compare_inputs, causes=self.compare_causes)
        cohort = self._second_cohort(other, context, progress) if same_model else scored.cohort
        try:
            second = request._scored(other, cohort, scored.survived, context, progress)
        except Unanswered as stop:
            renamed = {"causes": "compare_causes"}
            asked = [
                replace(each, key=(renamed.get(each.key[0], each.key[0]), *each.key[1:])) for each in stop.questions
            ]
            raise Unanswered(asked) from None
        except Refusal as refusal:
            which = "cohort" if same_model else "model"
            remedy = refusal.remedy.replace("as inputs =", "as compare_inputs =")
            raise Refusal(f"For the second {which}: {refusal.cause}", remedy) from None
        if same_model:
            if _share_patients(scored.cohort, second.cohort):
                raise Refusal(
                    "The two cohorts share patients, so the difference between them has no valid interval.",
                    "Keep only the patients who are not in the second.",
                )
            return scored, second
        if scored.outcome.excess != second.outcome.excess or not np.array_equal(
            scored.outcome.status(second.cohort), second.outcome.status(second.cohort)
        ):
            raise Refusal(
                f"The first model predicts the {scored.outcome.risk_name} and the second the "
                f"{second.outcome.risk_name}, so they cannot be compared.",
                "Choose two models of the same outcome.",
            )
        return replace(scored, cohort=second.cohort), second

    def _second_cohort(self, named: NamedModel, context: Context, progress: Progress) -> Cohort:
        if self.compare_cohort != FITTED_PATIENTS:
            name = None if self.compare_cohort == MAIN_COHORT else self.compare_cohort
            return msgspec.structs.replace(self, cohort=name).patients(context, progress)
        if named.fit is None:
            raise Refusal("The patients this model was fitted to are not in the study.", "Name one of its cohorts.")
        return named.fit.cohort

    def _assessment(
        self,
        named: NamedModel,
        scored: Scored,
        times: tuple[float, ...],
        stream: int,
        context: Context,
        progress: Progress,
    ) -> Assessment:
        size = len(scored.cohort)
        overlap = overlap_of(named, scored.cohort, context, portion(progress, 0, 0))
        most = USUAL_REFITS if self.bootstrap is None else min(USUAL_REFITS, self.bootstrap)
        large = max(size, 0 if overlap.fit is None else len(overlap.fit.cohort)) > LARGE_COHORT
        fewest = FEWEST_REFITS if large else most
        effort = Effort(
            samples=usual_samples(size) if self.bootstrap is None else self.bootstrap,
            refits=range(fewest, most) if self.refits is None else range(self.refits, self.refits),
            groups=self.groups,
            seed=(self.seed, stream),
            quick=self.bootstrap == 0 and not self.refits and size > LARGE_COHORT,
        )
        return assess(scored, overlap, times, named.calculator.headline_at, effort, progress)


def _share_patients(first: Cohort, second: Cohort) -> bool:
    return first.source is second.source and bool(np.isin(first.lines, second.lines).any())


def _well_followed(scored: Scored) -> float:
    time = scored.cohort.time
    place = len(time) - 1 - min(_FEWEST_FOLLOWED, len(time) // 10)
    return min(float(np.partition(time, place)[place]), scored.longest)
