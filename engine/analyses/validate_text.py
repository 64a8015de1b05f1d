"""A validation in words."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.cohort.cohort import Cohort
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator, Validation
from engine.prediction.model import Meaning
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import capitalised, counted, listed, quoted, years
from engine.validation.assessment import Assessment, Measure, Performance
from engine.validation.outcomes import different_event
from engine.validation.resampling import LARGE_COHORT, SETTLED
from engine.validation.scored import ENTERED_LATE, Scored, end_of
from engine.validation.validated import Validated

EVENTS_FOR_PRECISION = 100
FEW_STILL_FOLLOWED = 10
_CLEARLY = 3  # standard errors, since there are many groups


def per_hundred(risk: float, *, precise: bool = False) -> str:
    return f"{100 * risk:z.{1 if precise or abs(risk) < 0.0995 else 0}f}"


def setting(scored: Scored, time: float) -> str:
    """How a sentence about risks begins: "By 5 years after surgery, among those alive at 1 year"."""
    wording = scored.outcome.wording
    among = f", among those {wording.event_free} at {years(scored.survived)}" if scored.survived else ""
    net = f", if no other cause of {wording.event} existed" if scored.outcome.meaning is Meaning.NET else ""
    return f"By {years(time)} after {wording.start}{among}{net}"


def not_estimable(scored: Scored, time: float) -> str:
    # Rounded down, so that the figure can be typed back in.
    longest = years(float(np.floor((scored.longest + slack(scored.longest)) * 100)) / 100)
    why = "the model predicts no further" if end_of(scored.model) <= scored.longest else "nobody was followed further"
    return f"Results at {years(time)} are not estimable. The longest horizon that is estimable is {longest}: {why}."


def headline(found: Validated) -> str:
    assessment, main = found.assessment, found.assessment.main
    if main is None:
        return not_estimable(assessment.scored, assessment.times[0])
    sentences = [_reading(assessment, main), _verdict(assessment, main), _ranking(assessment, main)]
    if found.rival and np.isfinite((gap := found.auc_difference(main.time)).estimate):
        side = f"{'for' if found.rival.paired else 'in'} {found.sides[1]}"
        direction = "higher" if gap.estimate >= 0 else "lower"
        chance = "within" if not (gap.limits[0] > 0 or gap.limits[1] < 0) else "more than"
        sentences.append(f"That is {abs(gap.estimate):.3f} {direction} than {side}, which is {chance} chance.")
    return " ".join(filter(None, sentences))


def record(found: Validated) -> Validation | None:
    """What a calculator of this model should say about it."""
    assessment, main = found.assessment, found.assessment.main
    cohort = assessment.scored.cohort
    if main is None or different_event(found.calculator, cohort):
        return None
    who = counted(len(cohort), "simulated patient" if cohort.source.simulated else "patient")
    own = "" if assessment.overlap.external else ", from the data it was made with"
    summary = " ".join(filter(None, [_reading(assessment, main), _ranking(assessment, main)]))
    return Validation(
        cohort=f"{who} in {cohort.source.file}{own}", external=assessment.overlap.external, summary=summary
    )


def cautions(found: Validated) -> Iterator[str]:
    assessment, scored = found.assessment, found.assessment.scored
    yield from scoring_cautions(found.calculator, scored)
    if (fit := assessment.overlap.fit) and scored.outcome.cause == ALL_CAUSES:
        yield from _other_causes_counted(fit.cohort, scored.cohort)
    if (own := _own_patients(assessment)) and assessment.main:
        yield own
    if found.rival is not None:
        theirs = found.rival.assessment
        yield from scoring_cautions(found.rival.calculator, theirs.scored)
        if not theirs.overlap.external and theirs.optimism is None:
            yield f"The AUC of {found.sides[1]} is from the model's own patients, and is not corrected for optimism."
    if assessment.main is None:
        return
    yield from (not_estimable(scored, time) for time in assessment.times if assessment.at(time) is None)
    if (cases := assessment.main.accuracy.horizon.cases) < EVENTS_FOR_PRECISION:
        yield (
            f"There were under {EVENTS_FOR_PRECISION} {scored.outcome.events} by {years(assessment.main.time)}, "
            "so every figure is imprecise: read the intervals."
            if cases
            else f"There were no {scored.outcome.events} by {years(assessment.main.time)}, so there is no AUC."
        )
    if scored.outcome.excess and any(_outlives_life_table(each) for each in assessment.estimable):
        yield (
            "Some of these patients die less often than the life table expects, so their observed net risk is below "
            "zero and the AUC is inflated, even past 1. Check that the life table is that of their own population."
        )
    horizons = [each.accuracy.horizon for each in assessment.estimable]
    if thin := [years(each.time) for each in horizons if each.event_free < FEW_STILL_FOLLOWED and each.censored]:
        yield f"Fewer than {FEW_STILL_FOLLOWED} patients were followed beyond {listed(thin)}: prefer a shorter horizon."


def scoring_cautions(calculator: Calculator, scored: Scored) -> Iterator[str]:
    cohort = scored.cohort
    if mismatch := different_event(calculator, cohort):
        yield mismatch
    yield from scored.eligible.cautions
    outside = {
        each.input.name: np.isin(cohort.lines, each.lines) for each in scored.eligible.outside if len(each.lines)
    }
    if outside := {name: which for name, which in outside.items() if which.any()}:
        count = int(np.logical_or.reduce(list(outside.values())).sum())
        yield (
            f"For {counted(count, 'patient')}, {quoted(outside, 'or')} lies outside the range the model was fitted to. "
            "They were scored as they are, and are listed below."
        )
    late = sum(len(each.rows) for each in cohort.exclusions if each.reason == ENTERED_LATE)
    if late:
        yield (
            f"{capitalised(counted(late, 'patient'))} entered follow-up late and had to be left out: the measures "
            "need everyone under observation from the same time. A longer time already survived takes in more."
        )


def scoring_notes(calculator: Calculator, scored: Scored) -> Iterator[str]:
    cohort, outcome = scored.cohort, scored.outcome
    others = [cause for cause in cohort.causes if cause not in outcome.counted]
    fate = "censoring" if outcome.meaning is Meaning.NET else "competing"
    counted_as = f"Counted as {outcome.events}: {quoted(outcome.counted) or 'none of the causes'}."
    yield counted_as + (f" Treated as {fate}: {quoted(others)}." if others else "")
    if scored.matched is not None:
        table = scored.matched.table
        yield f"Deaths expected in the general population were taken away, using {table.title}. {table.credit}".strip()
    if calculator.wording.start != cohort.wording.start:
        yield f"The model counts time from {calculator.wording.start}, so the cohort's follow-up must start then too."
    not_for = f" It is not for: {calculator.not_for}" if calculator.not_for else ""
    yield f"The model is for: {calculator.for_whom}{not_for} Only what its inputs show of this could be checked."


def notes(found: Validated) -> Iterator[str]:
    assessment, effort, optimism = found.assessment, found.assessment.effort, found.assessment.optimism
    yield from scoring_notes(found.calculator, assessment.scored)
    if assessment.main is None:
        return
    if effort.quick:
        yield (
            f"With no bootstrap samples, a cohort of over {LARGE_COHORT:,} gets the main measures only. Leave the "
            "number of samples unset to add concordance, the slope, the curves and the patients' characteristics."
        )
    elif not effort.samples and len(assessment.scored.cohort) > LARGE_COHORT:
        yield "In a cohort this large, intervals come from standard errors, since a bootstrap would give the same."
    if optimism and optimism.refits < effort.refits.stop:
        yield (
            f"Refitting stopped after {optimism.refits} of {effort.refits.stop} samples: in a cohort this large, the "
            f"correction for optimism had by then a standard error under {SETTLED}."
        )
    yield from _approximation(assessment)
    if optimism and optimism.unsound:
        yield f"{optimism.unsound} of the {optimism.refits} refits had a term that did not settle. They were kept."
    if optimism and optimism.unusable:
        yield f"{optimism.unusable} of the {optimism.refits} refits gave no usable predictions, and were not used."
    if assessment.scored.outcome.excess:
        yield "Concordance and the slope are not estimable, since which deaths are the excess ones is not known."
    if untested := [years(each.time) for each in assessment.estimable if np.isnan(each.test.p)]:
        yield (
            f"The calibration test is not estimable at {listed(untested)}: there are too few groups of risk, or one "
            "has no events, only events or too short a follow-up. Fewer, larger groups may allow it."
        )


def methods(found: Validated) -> str:
    assessment, scored = found.assessment, found.assessment.scored
    effort, optimism = assessment.effort, assessment.optimism
    kind = "External validation" if assessment.overlap.external else "Internal validation"
    among = f" who were {scored.outcome.wording.event_free} at {years(scored.survived)}" if scored.survived else ""
    sentences = [
        f'{kind} of "{found.calculator.title}" ({found.calculator.origin.source}) on '
        f"{counted(len(scored.cohort), 'patient')}{among}, for the {scored.outcome.risk_name} by "
        f"{listed(map(years, assessment.times))}. Patients lacking an input were left out; nothing was imputed.",
        "The cumulative/dynamic AUC, the Brier score and net benefit were weighted by the inverse of the Kaplan-Meier "
        "probability of being uncensored, which assumes that censoring is unrelated to risk"
        + (", and survivors by the inverse of their expected survival." if scored.outcome.excess else ".")
        + (" Patients with a competing event were controls." if scored.observed.competing else ""),
        f"Observed risks are {scored.observed.estimator} estimates, overall and in up to {effort.groups} groups cut at "
        "the quantiles of predicted risk.",
    ]
    if not effort.quick:
        sentences.append("The smooth calibration curve is a weighted logistic spline in the log odds of that risk.")
    if not (effort.quick or scored.outcome.excess):
        family = "Fine-Gray" if scored.observed.competing else "Cox"
        sentences.append(f"The slope is the {family} coefficient of log(−log(1 − risk)), censored at the horizon.")
    sentences.append(
        f"Intervals for the AUC and the Brier score are percentiles of {effort.samples:,} bootstrap samples "
        f"(seed {effort.seed[0]})."
        if effort.samples
        else "Intervals for the AUC and the Brier score come from influence functions that allow for the weights."
    )
    if optimism:
        sentences.append(
            f"Optimism was estimated by refitting the model in {optimism.refits} bootstrap samples, and taken from "
            "the estimates and their limits. Choices made by the analyst were not repeated."
        )
        sentences += _approximation(assessment)
    if found.rival:
        how = "paired, on those whom both models score" if found.rival.paired else "between independent cohorts"
        sentences.append(f"The difference in AUC is {how}.")
    return " ".join(sentences)


def _approximation(assessment: Assessment) -> Iterator[str]:
    if assessment.optimism and assessment.overlap.selected:
        yield "In each refit one stepwise pass stood in for the whole selection, so the correction is approximate."


def _reading(assessment: Assessment, main: Performance) -> str:
    scored, observed = assessment.scored, main.observed
    lower, upper = float(observed.lower[0]), float(observed.upper[0])
    just_outside = not lower <= main.expected <= upper and per_hundred(main.expected) in map(
        per_hundred, (lower, upper)
    )
    shown = partial(per_hundred, precise=upper - lower < 0.02 or just_outside)
    interval = f" (95% interval {shown(lower)} to {shown(upper)})" if lower < upper else ""
    count = shown(float(observed.estimate[0]))
    seen = f"the data give {count}" if scored.outcome.meaning is Meaning.NET else f"{count} occurred"
    predicted = f"{shown(main.expected)} {scored.outcome.events} per 100"
    return f"{setting(scored, main.time)}, the model predicts {predicted}; {seen}{interval}."


def _verdict(assessment: Assessment, main: Performance) -> str:
    lower, upper = float(main.observed.lower[0]), float(main.observed.upper[0])
    if not lower < upper:
        return ""
    if lower <= main.expected <= upper:
        if not assessment.overlap.external:
            return ""
        uneven = main.test.p < 0.05
        return "Overall the two agree, within chance" + (", but not at every level of risk." if uneven else ".")
    slightly = "slightly " if abs(main.observed.estimate[0] - main.expected) < 0.05 * main.expected else ""
    return f"It {slightly}{'overstates' if main.expected > upper else 'understates'} these patients' risk."


def _ranking(assessment: Assessment, main: Performance) -> str:
    if np.isnan(main.auc.estimate):
        return ""
    if assessment.optimism:
        return f"Its AUC is {_with_limits(main.auc)}, corrected for optimism from an apparent {main.auc.apparent:.2f}."
    return f"Its {'' if assessment.overlap.external else 'apparent '}AUC is {_with_limits(main.auc)}."


def _outlives_life_table(performance: Performance) -> bool:
    groups = performance.calibration.observed
    return performance.auc.apparent > 1 or bool((groups.estimate < -_CLEARLY * groups.se).any())


def _with_limits(measure: Measure) -> str:
    lower, upper = measure.limits
    if 0 <= measure.estimate <= 1:
        lower, upper = max(lower, 0), min(upper, 1)
    return f"{measure.estimate:.2f}" + (f" ({lower:.2f} to {upper:.2f})" if lower < upper else "")


def _other_causes_counted(fitted: Cohort, cohort: Cohort) -> Iterator[str]:
    theirs, ours = ({cause.casefold() for cause in each.causes} for each in (fitted, cohort))
    if theirs < ours or ours < theirs:
        yield (
            f"The model was fitted to {quoted(fitted.causes)}, but this cohort's events are {quoted(cohort.causes)}. "
            "Check that both cover the same events."
        )


def _own_patients(assessment: Assessment) -> str:
    overlap, size = assessment.overlap, len(assessment.scored.cohort)
    if overlap.external:
        return ""
    if overlap.suspected:
        who = "The model was made from this file, so these may be its own patients."
    elif overlap.shared == size:
        who = "The model was fitted to these same patients."
    else:
        who = f"The model was fitted to {overlap.shared:,} of these {size:,} patients."
    if assessment.optimism:
        return f"{who} Even corrected for optimism, that cannot show how it does elsewhere or later."
    return f"{who} The figures are apparent: they are not corrected for optimism, and flatter it."
