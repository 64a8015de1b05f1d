"""Fine-Gray models of one cause or of each."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.baselines import known_to
from engine.fitting.choosing import EACH_CAUSE, chosen_causes
from engine.fitting.coverage import coverage, require_start
from engine.fitting.fit import Fit
from engine.fitting.hazards import FollowUpOf, HazardsFit, solve, with_new_baselines
from engine.numerics.partial_likelihood import FollowUp
from engine.numerics.risk_sets import risk_sets
from engine.prediction.fine_gray import FineGrayModel
from engine.prediction.model import Meaning
from engine.prediction.terms import Term, columns_used
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, silent
from engine.results.phrases import years


def fit_fine_gray(
    cohort: Cohort, terms: Sequence[Term], cause: str = ALL_CAUSES, *, progress: Progress = silent
) -> HazardsFit:
    """The cohort must be complete in the terms' columns. "all" fits each cause, since none competes with them all."""
    causes, _ = chosen_causes(cohort, EACH_CAUSE if cause == ALL_CAUSES else cause)
    solved = solve(cohort, terms, causes, _follow_up(cohort), progress)
    covered = coverage(cohort)
    model = FineGrayModel(
        meaning=Meaning.ONE_AMONG_OTHERS,
        outcomes=causes,
        span=covered.span,
        terms=tuple(terms),
        centre=solved.design.centre,
        hazards=solved.hazards,
    )
    return solved.as_fit(model, columns_used(terms), covered.cautions)


def recalibrate(model: FineGrayModel, cohort: Cohort, progress: Progress) -> Fit:
    """Keep the effects, and estimate the baselines again from a cohort that may enter late."""
    cohort = known_to(cohort, model.terms)
    covered = coverage(cohort)
    require_start(covered, model.span[0])
    updated = msgspec.structs.replace(model, span=(model.span[0], covered.span[1]))
    return with_new_baselines(
        updated, cohort, columns_used(model.terms), _follow_up(cohort), covered.cautions, progress
    )


def _follow_up(cohort: Cohort) -> FollowUpOf:
    _refuse_emptied_risk_set(cohort)

    def of(cause: str) -> FollowUp:
        event = cohort.events(cause)
        return FollowUp(cohort.time, event, cohort.entry, efron=False, competing=cohort.events() & ~event)

    return of


def _refuse_emptied_risk_set(cohort: Cohort) -> None:
    """Geskus's weights divide by the all-cause survival curve, which is zero from then on."""
    if cohort.entry is None or len(cohort.causes) == 1:
        return
    sets = risk_sets(cohort.time, cohort.entry)
    emptied = np.flatnonzero((sets.exits(cohort.events()) == sets.at_risk())[:-1])
    if emptied.size:
        raise Refusal(
            f"Follow-up ends in an event for everyone at risk at {years(sets.times[emptied[0]])}, before later "
            "patients have entered, so a Fine-Gray model cannot weight them.",
            "Set a landmark after that time or a horizon before it, or use a Cox model of each cause.",
        )
