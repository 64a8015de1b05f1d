"""Fitting and recalibrating Royston-Parmar models."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.errors import Refusal
from engine.fitting.baselines import known_to, recalibrated_span, thin_baseline, uncertainty_note, with_held_uncertainty
from engine.fitting.checks import events_named, few_events, require_convergence, require_events
from engine.fitting.choosing import chosen_causes
from engine.fitting.coverage import coverage
from engine.fitting.design import Design, standardised_design
from engine.fitting.extremes import accepted_ranges, lowest
from engine.fitting.fit import Estimates, Fit, Refit
from engine.fitting.royston_parmar_curve import CurveProblem, curve_problem
from engine.fitting.royston_parmar_knots import Flexibility, choose_layout
from engine.fitting.royston_parmar_likelihood import FollowUp
from engine.fitting.runaways import flattest_direction, levels_moved
from engine.numerics.links import Scale
from engine.numerics.newton import Maximum, Pulse, holding, is_sound, maximise, tethered
from engine.population.matching import Matched
from engine.prediction.model import Meaning
from engine.prediction.royston_parmar import Curve, Layout, RoystonParmarModel
from engine.prediction.terms import Term, design_matrix
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.phrases import counted, listed, rows_text, years

# Ends the name of a time-varying effect's constant, which is no ratio by itself and must not be shown as one.
VARYING_CONSTANT = "*time:s0"
HALF_A_DAY = 0.5 / DAYS_PER_YEAR
_CHECKS_BETWEEN_KNOTS = 50


@dataclass(frozen=True, slots=True, eq=False)
class Background:
    life_table: str  # as the study names it
    matched: Matched


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class RoystonParmarFit(Fit):
    model: RoystonParmarModel
    background: Background | None


@dataclass(frozen=True, slots=True, eq=False)
class _Solved:
    problem: CurveProblem
    working: FloatArray
    free: BoolArray
    curve: Curve
    estimates: Estimates


def fit_royston_parmar(
    cohort: Cohort,
    terms: Sequence[Term],
    cause: str,
    scale: Scale,
    flexibility: Flexibility,
    progress: Progress,
    background: Background | None = None,
) -> RoystonParmarFit:
    """The cohort must be complete in the terms' columns. With a background, the hazard is the excess over it."""
    outcomes, meaning = chosen_causes(cohort, cause)
    for outcome in outcomes:
        require_events(cohort, outcome, terms)
    design = standardised_design(terms, cohort)
    solved, cautions = [], []
    for place, outcome in enumerate(outcomes):
        pulse = Pulse(portion(progress, place / len(outcomes), (place + 1) / len(outcomes)))
        began = time.perf_counter() - design.seconds
        follow_up = _follow_up(cohort, outcome, background, cohort.landmark)
        event_times, named = follow_up.time[follow_up.event], events_named(cohort, outcome)
        layout = choose_layout(terms, event_times, flexibility, named, cohort.landmark)
        problem = curve_problem(scale, layout, follow_up, design, pulse)
        maximum = problem.solve(pulse)
        _require_maximum(maximum, problem, design, cohort, outcome)
        curve = problem.curve(maximum.estimate, maximum.covariance)
        assert curve.covariance is not None
        events, seconds = int(follow_up.event.sum()), time.perf_counter() - began
        names = coefficient_names(layout)
        estimates = Estimates(
            outcome, len(cohort), events, names, curve.coefficients, curve.covariance, maximum.loglik, seconds
        )
        solved.append(_Solved(problem, maximum.estimate, np.ones(len(names), bool), curve, estimates))
        cautions += few_events(cohort, outcome, len(names) - 1)

    covered = coverage(cohort)
    varying = {each.name for each in solved[0].curve.varying}
    model = RoystonParmarModel(
        meaning=meaning if background is None else Meaning.NET,
        outcomes=outcomes,
        span=covered.span,
        scale=scale,
        terms=tuple(terms),
        curves=tuple(each.curve for each in solved),
        landmark=cohort.landmark,
        life_table=None if background is None else background.life_table,
        checked_ranges=accepted_ranges([term for term in terms if varying & set(term.names)], cohort),
    )
    return _fit_of(model, cohort, solved, background, [*cautions, *covered.cautions], [])


def recalibrate(
    model: RoystonParmarModel, cohort: Cohort, progress: Progress, background: Background | None = None
) -> Fit:
    """Estimate the baseline again on the same knots, with every effect fixed.

    An excess hazard needs a `background` in which these patients are matched.
    """
    assert (background is None) == (model.life_table is None)
    cohort = from_landmark(known_to(cohort, model.terms), model.span[0])
    matrix = design_matrix(model.terms, cohort.patients(model.columns)) if model.terms else np.empty((len(cohort), 0))
    if background is not None:
        background = replace(background, matched=background.matched.of(cohort))
        model = msgspec.structs.replace(model, life_table=background.life_table)
    span, cautions = recalibrated_span(cohort, model.span)
    design = Design(model.terms, matrix, np.zeros(matrix.shape[1]), np.ones(matrix.shape[1]), 0.0)
    solved = []
    for place, (outcome, layout, earlier) in enumerate(zip(model.outcomes, model.layouts, model.curves, strict=True)):
        require_events(cohort, outcome)
        pulse = Pulse(portion(progress, place / len(model.curves), (place + 1) / len(model.curves)))
        began = time.perf_counter()
        follow_up = _follow_up(cohort, outcome, background, model.landmark)
        problem = curve_problem(model.scale, layout, follow_up, design, pulse)
        solved.append(_new_baseline(problem, earlier, cohort, outcome, began, pulse))
        cautions += thin_baseline(cohort, outcome, len(layout.knots))
    renewed = msgspec.structs.replace(model, span=span, curves=tuple(each.curve for each in solved))
    note = uncertainty_note(all(curve.covariance is not None for curve in renewed.curves))
    return _fit_of(renewed, cohort, solved, background, cautions, [note])


def coefficient_names(layout: Layout) -> tuple[str, ...]:
    varying = {each.name for each in layout.varying}
    return tuple(name + VARYING_CONSTANT if name in varying else name for name in layout.names)


def _follow_up(cohort: Cohort, outcome: str, background: Background | None, landmark: float) -> FollowUp:
    """The clock starts again at a landmark: the data cannot say how much hazard built up before it."""
    times = np.where(cohort.time > 0, cohort.time - landmark, HALF_A_DAY)  # log time has no value at zero
    entry = None if cohort.entry is None else np.maximum(cohort.entry - landmark, 0)
    expected = None if background is None else background.matched.hazard_at_exit
    return FollowUp(times, cohort.events(outcome), entry, expected)


def _new_baseline(
    problem: CurveProblem, earlier: Curve, cohort: Cohort, outcome: str, began: float, pulse: Pulse
) -> _Solved:
    likelihood, free = problem.likelihood(pulse), ~problem.effects
    working, steeper = problem.working(earlier.coefficients), problem.working(np.eye(len(free))[1])
    # The old curve may fall at a time when somebody in this window died. A steeper one is then the place to start.
    for tilt in (0, 1, 4, 16):
        start = (working + tilt * steeper)[free]
        maximum = maximise(holding(likelihood, working, free), start, pulse)
        if np.isfinite(maximum.loglik):
            break
    events = int(problem.follow_up.event.sum())
    if not maximum.converged or maximum.diverging.any():
        raise Refusal(
            f"The baseline cannot be estimated again: the {events:,} {events_named(cohort, outcome)} in this "
            f"follow-up say too little about a curve with {counted(len(earlier.knots) - 1, 'degree')} of freedom.",
            "Use a longer window, or a model with fewer degrees of freedom.",
        )
    working[free], covariance = maximum.estimate, None
    if earlier.covariance is not None:
        back = np.linalg.inv(problem.to_coefficients)
        with np.errstate(over="ignore"):  # a death with next to no excess hazard rightly gets a weight of zero
            information = likelihood(working)[2]
        covariance = with_held_uncertainty(information, free, back @ earlier.covariance @ back.T)
    change = problem.to_coefficients[np.ix_(free, free)]
    estimates = Estimates(
        outcome,
        len(cohort),
        events,
        problem.layout.names[: len(change)],
        change @ maximum.estimate,
        change @ maximum.covariance @ change.T,
        maximum.loglik,
        time.perf_counter() - began,
    )
    return _Solved(problem, working, free, problem.curve(working, covariance), estimates)


def _fit_of(
    model: RoystonParmarModel,
    cohort: Cohort,
    solved: list[_Solved],
    background: Background | None,
    cautions: list[str],
    notes: list[str],
) -> RoystonParmarFit:
    if (at_once := cohort.time <= 0).any():
        notes = [
            *notes,
            f"Follow-up ends on the day it began for {counted(int(at_once.sum()), 'patient')} "
            f"({rows_text(cohort.rows[at_once])}). The model works in log time, so they are kept with half a day.",
        ]
    return RoystonParmarFit(
        model=model,
        background=background,
        cohort=cohort,
        columns=model.columns,
        estimates=tuple(each.estimates for each in solved),
        refit=partial(_refit, model, solved),
        terms=model.terms,
        cautions=cautions,
        notes=notes,
        unpublishable=_negative_hazard(model, cohort),
    )


def _refit(model: RoystonParmarModel, solved: list[_Solved], weights: FloatArray, progress: Progress) -> Refit:
    curves, sound, pulse = [], True, Pulse(progress)
    for each in solved:
        likelihood = holding(each.problem.likelihood(pulse, weights), each.working, each.free)
        effects, working = each.problem.effects[each.free], each.working.copy()
        maximum = maximise(tethered(likelihood, effects), working[each.free], pulse, tolerance=1e-8)
        working[each.free] = maximum.estimate
        curves.append(each.problem.curve(working))
        sound &= is_sound(maximum, effects)
    return Refit(msgspec.structs.replace(model, curves=tuple(curves)), sound)


def _require_maximum(maximum: Maximum, problem: CurveProblem, design: Design, cohort: Cohort, outcome: str) -> None:
    if maximum.converged and not maximum.diverging.any():
        return
    layout = problem.layout
    timed = len(maximum.estimate) - len(layout.design)
    if problem.follow_up.background is not None:
        direction = flattest_direction(maximum.covariance)
        moves = np.abs(
            np.concatenate([direction[:timed] @ b.at_exit + direction[timed:] @ b.fixed for b in problem.blocks])
        )
        levels = levels_moved(moves > 0.1 * moves.max(), design.terms, cohort)
        who = f"patients with {listed(levels, 'or')}" if levels else "some or all of the patients"
        raise Refusal(
            f"The excess hazard cannot be estimated: {who} die no more often than the general population, "
            "at least for part of the follow-up.",
            "Merge or leave out such patients, set an earlier horizon, use fewer degrees of freedom, "
            "or check that the life table is theirs.",
        )
    baseline, varying = slice(len(layout.knots)), slice(len(layout.knots), timed)
    if maximum.diverging[varying].any() or (maximum.diverging[baseline].any() and not maximum.diverging[timed:].any()):
        owners = [layout.design[column - 1] for column in layout.columns[len(layout.knots) + len(layout.design) :]]
        loose = dict.fromkeys(f'"{name}"' for name, far in zip(owners, maximum.diverging[varying], strict=True) if far)
        what = f"how the effect of {listed(loose)} varies with time" if loose else "the shape of the baseline"
        raise Refusal(
            f"The {events_named(cohort, outcome)} are too few, or fall at too few times, to estimate {what}.",
            "Use fewer degrees of freedom, or no time-varying effect.",
        )
    # The baseline moves with any effect that runs away, since the design is centred, and is not at fault.
    culprits = np.concatenate([np.zeros(timed, bool), maximum.diverging[timed:]])
    names = [*["the baseline"] * timed, *layout.design]
    require_convergence(replace(maximum, diverging=culprits, converged=False), names, cohort, outcome)


def _negative_hazard(model: RoystonParmarModel, cohort: Cohort) -> str:
    """Why the model may not be published, if its hazard is negative for anyone whom its calculator would accept."""
    start, end = (time - model.landmark for time in model.span)
    for outcome, layout, matrix in zip(model.outcomes, model.layouts, model.matrices, strict=True):
        knots = np.unique(np.concatenate(layout.splines))
        # The slope is constant outside the knots, so these points stand for all times.
        grid = np.linspace(knots[:-1], knots[1:], _CHECKS_BETWEEN_KNOTS).T.ravel()
        times = np.clip(np.exp(grid), start, max(end, HALF_A_DAY))
        slopes = matrix @ layout.basis(np.log(times), slope=True).T
        negative = model.landmark + times[slopes[0] + lowest(model.terms, slopes[1:], model.checked_ranges) < 0]
        if negative.size:
            hazard = "excess hazard" if model.life_table else "hazard"
            of = "" if outcome == ALL_CAUSES else f" of {events_named(cohort, outcome)}"
            who = " for some patients" if layout.varying else ""
            return (
                f"The fitted {hazard}{of} is negative{who} at times between {years(float(negative[0]))} and "
                f"{years(float(negative[-1]))}, so survival would rise there and the model cannot become a "
                f"calculator. Use fewer degrees of freedom{' or time-varying effects' if layout.varying else ''}, "
                "or an earlier horizon."
            )
    return ""
