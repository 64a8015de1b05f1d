"""Cox models of one outcome or of each cause."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import IntArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.baselines import known_to
from engine.fitting.checks import events_named
from engine.fitting.choosing import chosen_causes, refuse_outcome_columns
from engine.fitting.coverage import coverage, require_start
from engine.fitting.fit import Fit
from engine.fitting.hazards import FollowUpOf, HazardsFit, solve, stratum_of, with_new_baselines
from engine.numerics.partial_likelihood import FollowUp
from engine.prediction.cox import CoxModel, Ties
from engine.prediction.terms import Categorical, Term, columns_used
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, silent
from engine.results.phrases import quoted


def fit_cox(
    cohort: Cohort,
    terms: Sequence[Term],
    cause: str = ALL_CAUSES,
    *,
    strata: str | None = None,
    ties: Ties = "efron",
    progress: Progress = silent,
) -> HazardsFit:
    """The cohort must be complete in the terms' columns and the strata."""
    causes, meaning = chosen_causes(cohort, cause)
    layers = stratum = None
    if strata is not None:
        refuse_outcome_columns(cohort, [strata])
        layers = Categorical(strata, cohort.column(strata).as_labels().without_empty_levels().levels)
        stratum = stratum_of(cohort, layers).codes
    solved = solve(cohort, terms, causes, _follow_up(cohort, stratum, ties), progress, stratum)
    covered = coverage(cohort, stratum)
    model = CoxModel(
        meaning=meaning,
        outcomes=causes,
        span=covered.span,
        terms=tuple(terms),
        centre=solved.design.centre,
        hazards=solved.hazards,
        ties=ties,
        strata=layers,
        strata_followed_to=covered.ends if layers else (),
    )
    return solved.as_fit(model, _inputs(model), covered.cautions, _eventless_strata(model, cohort))


def recalibrate(model: CoxModel, cohort: Cohort, progress: Progress) -> Fit:
    """Keep the effects, and estimate the baselines again from a cohort that may enter late."""
    cohort, stratum = known_to(cohort, _with_strata(model)), None
    if model.strata:
        labels = stratum_of(cohort, model.strata)
        if absent := [level for level, count in zip(labels.levels, labels.counts, strict=True) if not count]:
            raise Refusal(
                f'No patient has {quoted(absent, "or")} in "{model.strata.column}", so that stratum\'s baseline '
                "cannot be estimated again.",
                "Choose a longer window.",
            )
        stratum = labels.codes
    covered = coverage(cohort, stratum)
    last_begun = f' with "{labels.levels[covered.last_begun]}" in "{model.strata.column}"' if model.strata else ""
    require_start(covered, model.span[0], f"Nobody{last_begun}")
    updated = msgspec.structs.replace(
        model, span=(model.span[0], covered.span[1]), strata_followed_to=covered.ends if model.strata else ()
    )
    follow_up_of, unpublishable = _follow_up(cohort, stratum, model.ties), _eventless_strata(model, cohort)
    return with_new_baselines(updated, cohort, _inputs(model), follow_up_of, covered.cautions, progress, unpublishable)


def _follow_up(cohort: Cohort, stratum: IntArray | None, ties: Ties) -> FollowUpOf:
    return lambda cause: FollowUp(cohort.time, cohort.events(cause), cohort.entry, stratum, ties == "efron")


def _inputs(model: CoxModel) -> tuple[str, ...]:
    return columns_used(_with_strata(model))


def _with_strata(model: CoxModel) -> list[Term]:
    return [*model.terms, *([model.strata] if model.strata else [])]


def _eventless_strata(model: CoxModel, cohort: Cohort) -> str:
    """They do the coefficients no harm, but their patients would be told that they run no risk."""
    if model.strata is None:
        return ""
    labels = stratum_of(cohort, model.strata)
    for cause in model.outcomes:
        if empty := np.flatnonzero(labels.take(cohort.events(cause)).counts == 0).tolist():
            return (
                f'There are no {events_named(cohort, cause)} where "{model.strata.column}" is '
                f"{quoted((labels.levels[code] for code in empty), 'or')}, so the model gives those patients a risk "
                "of zero and cannot become a calculator. Merge those strata with others."
            )
    return ""
