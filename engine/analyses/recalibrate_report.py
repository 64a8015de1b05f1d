"""A recalibration's Result, and its words."""

from collections.abc import Iterator

import numpy as np

from engine.analyses import recalibrate_plots, recalibrate_tables
from engine.analyses.model_request import ModelRequest
from engine.analyses.recalibrate_findings import Recalibrated
from engine.analyses.request import Findings
from engine.analyses.validate_text import per_hundred, scoring_cautions, scoring_notes, setting
from engine.fitting.reach import reach_notes
from engine.prediction.model import Meaning
from engine.results.phrases import counted, listed, years
from engine.results.result import Result
from engine.validation.outcomes import different_event
from engine.validation.recalibration import Comparison
from engine.validation.updating import RECENT_YEARS

EVENTS_FOR_A_STEADY_BASELINE = 100
_COMPARED = ("cohort", "recalibrated")


def findings(found: Recalibrated) -> Findings:
    parent, target = found.parent, found.comparison.target
    samples = [found.fit.cohort.sample("Recalibrated to"), target.cohort.sample("Judged on")]
    result = Result(
        title=f"Recalibration of {parent.calculator.title}",
        headline=_headline(found),
        figures=list(recalibrate_plots.figures(found)),
        tables=list(recalibrate_tables.tables(found)),
        cautions=list(dict.fromkeys(_cautions(found))),
        notes=[*found.fit.notes, *scoring_notes(parent.calculator, target), *_notes(found)],
        methods=_methods(found),
        samples=[*([parent.fit.cohort.sample("Fitted on")] if parent.fit else []), *samples],
        simulated_model=parent.calculator.origin.simulated,
    )
    return Findings(result, found.calculator, _unpublishable(found))


def _unpublishable(found: Recalibrated) -> str:
    inherited = found.parent.fit.unpublishable if found.parent.fit else ""
    return found.fit.unpublishable or inherited or different_event(found.parent.calculator, found.fit.cohort)


def _headline(found: Recalibrated) -> str:
    comparison, target = found.comparison, found.comparison.target
    before, after = _predicted(comparison, comparison.main)
    observed = per_hundred(float(target.observed.at(np.array([comparison.main])).estimate[0]))
    seen = f"the data give {observed}" if target.outcome.meaning is Meaning.NET else f"{observed} occurred"
    whose = f"patients of {found.target_period}" if found.target_period else "of these patients"
    reading = (
        f"{setting(target, comparison.main)}, the original model predicts {before} {target.outcome.events} per 100 "
        f"{whose}. Recalibrated{f' to {found.window}' if found.window else ''}, it predicts {after}; {seen}."
    )
    # The newest patients have been followed the least, but the long run is what a recalibration is for.
    known = np.isfinite(sum(comparison.versions[name].marginal.estimate for name in _COMPARED))
    if (last := float(comparison.times[known].max(initial=0))) <= comparison.main:
        return reading
    before, after = _predicted(comparison, last)
    return f"{reading} By {years(last)}, beyond their follow-up, it predicts {after} instead of {before}."


def _predicted(comparison: Comparison, time: float) -> Iterator[str]:
    place = np.searchsorted(comparison.grid, time)
    return (per_hundred(1 - comparison.versions[name].curve[place]) for name in _COMPARED)


def _cautions(found: Recalibrated) -> Iterator[str]:
    comparison, window, target = found.comparison, found.window, found.target_period
    yield from scoring_cautions(found.parent.calculator, comparison.target)
    yield from found.cautions
    yield from found.fit.cautions
    yield from filter(None, [_unpublishable(found)])
    if window is None or target is None or target.first <= window.last:
        yield (
            "The patients it is judged on overlap the follow-up it was recalibrated to, so close agreement is to be "
            "expected. Only later patients can show that it holds."
        )
    if sum(part.events for part in found.fit.estimates) < EVENTS_FOR_A_STEADY_BASELINE:
        yield (
            f"The new baseline rests on under {EVENTS_FOR_A_STEADY_BASELINE} {found.fit.cohort.wording.event_noun}s, "
            "so chance moves it a good deal. A longer window, or more patients, would steady it."
        )
    for name, version in comparison.versions.items():
        if len(beyond := comparison.times[np.isnan(version.marginal.estimate)]):
            yield (
                f"The {found.labels[name].lower()} model is not estimable at {listed(map(years, beyond.tolist()))}: "
                f"it reaches to {years(version.end)}."
            )


def _notes(found: Recalibrated) -> Iterator[str]:
    comparison = found.comparison
    past = {
        found.labels[name].lower(): version.end
        for name, version in comparison.versions.items()
        if np.isfinite(version.marginal.estimate[comparison.times > version.end + 1e-6]).any()
    }
    if past:
        ends = listed(f"{end:.4g} years for the {name} model" for name, end in past.items())
        yield f"Follow-up ends at {ends}. Figures for later times are extrapolated."
    if np.isnan(comparison.observed.estimate).any():
        longest = years(float(comparison.target.cohort.time.max()))
        yield f"The patients it is judged on were followed for {longest} at most, so nothing is observed after that."
    if not isinstance(found.parent.request, ModelRequest):
        yield "There is no period model: that needs an original fitted in this study, and not by a template."
    yield from reach_notes(found.fit.model, found.calculator.model)
    if found.updating is not None and found.updating.failures:
        yield f"{counted(found.updating.failures, 'yearly update')} could not be fitted, and left a gap."


def _methods(found: Recalibrated) -> str:
    comparison, sample = found.comparison, found.fit.cohort
    inside = f" in {found.window}, with delayed entry" if found.window else ""
    sentences = [
        f'Temporal recalibration of "{found.parent.calculator.title}" (Booth, Rutherford and Lambert, 2018). '
        "Its effects were held fixed, and the baseline of each outcome was estimated again from the follow-up of "
        f"{counted(len(sample), 'patient')}{inside}."
    ]
    if found.period is not None:
        sentences.append("The period model estimated both effects and baseline from that same follow-up.")
    whose = f" who started in {found.target_period}" if found.target_period else ""
    sentences.append(
        f"Predictions were averaged over {counted(len(comparison.target.cohort), 'patient')}{whose} and compared with "
        f"their {comparison.target.observed.estimator} estimate, overall and in groups cut at the quantiles of the "
        f"original model's risk at {years(comparison.main)}."
    )
    if found.updating is not None:
        refitted = f", refitted on all data or on the latest {RECENT_YEARS} years' patients," if found.period else ""
        sentences.append(
            f"For each year from {found.updating.on_last[0].year} to {found.updating.on_last[-1].year} the model was "
            f"left alone{refitted} or recalibrated, using only the follow-up to that year's end."
        )
    return " ".join(sentences)
