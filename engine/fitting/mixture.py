"""Fitting and recalibrating the mixture competing-risks model."""

import time
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark, to_horizon
from engine.errors import Refusal
from engine.fitting.baselines import known_to, recalibrated_span, thin_baseline, uncertainty_note, with_held_uncertainty
from engine.fitting.checks import EVENTS_PER_PARAMETER, few_events
from engine.fitting.extremes import accepted_ranges
from engine.fitting.fit import Estimates, Fit, Refit
from engine.fitting.mixture_checks import outcome_names, require_fittable, require_maximum, rising_survival
from engine.fitting.mixture_problem import (
    GAMMA,
    LONGEST_STEP,
    PHI,
    RHO,
    MixtureProblem,
    Outcomes,
    Sample,
    coefficient_names,
    merged_weights,
    outcomes_of,
)
from engine.numerics.distributions import Distribution
from engine.numerics.newton import Maximum, Pulse, holding, is_sound, maximise, tethered
from engine.prediction.mixture import MixtureModel, Structure, distinct_terms
from engine.prediction.model import Meaning
from engine.prediction.terms import columns_used
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.phrases import counted, rows_text

# The likelihood often has two peaks: the main cause is common and slow, or rarer and quick. Starts cover both.
_SHIFTS_OF_ALPHA = (0.0, -3.0, 3.0)
_SHIFTS_BETWEEN = (-1.5, 1.5)  # tried only if those disagree
_MOST_PATIENTS_EXPLORED = 12_000
_RIVAL_WITHIN = 2.0  # of log likelihood
DEATHS_FOR_FIVE_CONSTANTS = 100


def fit_mixture(cohort: Cohort, structure: Structure, distribution: Distribution, main: str, progress: Progress) -> Fit:
    """The clock starts at the cohort's landmark. The cohort must be complete in the terms' columns."""
    began = time.perf_counter()
    names, covered = require_fittable(cohort, structure, main)
    outcomes = outcomes_of(cohort, main, cohort.landmark)
    progress(0, "Fitting")
    sample = Sample(cohort, outcomes, merged_weights(cohort, outcomes, columns_used(distinct_terms(structure))))
    for term in distinct_terms(structure):
        progress(0, "Fitting")
        sample.standardised(term)
    problem = MixtureProblem(distribution, structure, sample)
    best, *rivals = peaks(problem, progress)
    require_maximum(best, problem, names)
    change = problem.to_coefficients
    covariance = change @ best.covariance @ change.T
    model = MixtureModel(
        meaning=Meaning.COMPLETE,
        outcomes=names,
        span=covered.span,
        distribution=distribution,
        **problem.parameters(best.estimate),
        covariance=covariance,
        checked_ranges=accepted_ranges([*structure[PHI], *structure[RHO]], cohort),
    )
    estimates = _estimates(cohort, coefficient_names(structure), model.coefficients, covariance, best, began)
    cautions = [*few_events(cohort, ALL_CAUSES, len(covariance)), *covered.cautions]
    for name, count in zip(names, np.bincount(outcomes.cause)[1:].tolist(), strict=True):
        if count < EVENTS_PER_PARAMETER:
            rare = counted(count, cohort.wording.event_noun)
            cautions.append(f'What the model says about "{name}" rests on only {rare}, and is very uncertain.')
    if any(1e-3 < best.loglik - rival.loglik < _RIVAL_WITHIN for rival in rivals):
        cautions.append(
            "A quite different set of coefficients fits these patients almost as well. Read little into the split "
            "between chance and timing, whose intervals are too narrow."
        )
    return _fit_of(model, cohort, outcomes, estimates, np.ones(len(covariance), bool), cautions, [])


def peaks(problem: MixtureProblem, progress: Progress) -> list[Maximum]:
    """The maxima reached from several starts, highest first. A large cohort is explored on part of its patients."""
    sample, scout = problem.sample, problem
    if len(sample.weights) > _MOST_PATIENTS_EXPLORED:
        share = _MOST_PATIENTS_EXPLORED / sample.weights.sum()
        drawn = np.random.default_rng(0).binomial(sample.weights.astype(np.int64), share)
        part = Sample(sample.cohort, sample.outcomes, drawn.astype(np.float64))
        scout = MixtureProblem(problem.distribution, problem.structure, part)
    pulse = Pulse(portion(progress, 0, 0.5))
    found: list[Maximum] = []
    for shift in _SHIFTS_OF_ALPHA + _SHIFTS_BETWEEN:
        if shift in _SHIFTS_BETWEEN and len(found) == 1:
            break
        rough = scout.climb(scout.start(shift), pulse, roughly=1e-3)
        apart = (rough.estimate - other.estimate for other in found)
        if all(gap @ scout.products @ gap > 0.01 for gap in apart):
            found.append(rough)
    pulse = Pulse(portion(progress, 0.5, 1))
    maxima = [problem.climb(problem.working(scout.to_coefficients @ rough.estimate), pulse) for rough in found]
    if not all(np.isfinite(maximum.loglik) for maximum in maxima):  # what suits the part may be forbidden for the rest
        maxima = [each for each in maxima if np.isfinite(each.loglik)] + [problem.climb(problem.start(0.0), pulse)]
    return sorted(maxima, key=lambda maximum: -maximum.loglik)


def recalibrate(model: MixtureModel, cohort: Cohort, progress: Progress) -> Fit:
    """Estimate the constants again with every effect fixed: all five, or with few deaths those of alpha and eta."""
    landmark, horizon = model.span
    cohort = from_landmark(to_horizon(cohort, horizon), landmark)
    cohort = known_to(cohort, distinct_terms(model.structure))
    main, notes = model.outcomes[0], []
    if main not in cohort.causes:
        main = cohort.causes[0]
        notes.append(f'The cohort\'s main cause, "{main}", is taken for the model\'s "{model.outcomes[0]}".')
    outcome_names(cohort, main)
    span, cautions = recalibrated_span(cohort, model.span)
    began, pulse = time.perf_counter(), Pulse(progress)
    outcomes = outcomes_of(cohort, main, landmark)
    problem = MixtureProblem(model.distribution, model.structure, Sample(cohort, outcomes))
    likelihood, working = problem.likelihood(pulse), problem.working(model.coefficients)
    deaths, five, two = int(cohort.events().sum()), ~problem.effects, ~problem.effects & (problem.owner < GAMMA)
    for free in (five, two) if deaths >= DEATHS_FOR_FIVE_CONSTANTS else (two,):
        maximum = _climb_some(problem, working, free, pulse)
        if not np.isfinite(maximum.loglik):
            raise Refusal(
                "For some of these patients the model's survival rises with time, so it cannot be recalibrated.",
                "Keep only patients within the range of values that it was fitted to.",
            )
        if is_sound(maximum, np.ones(len(maximum.estimate), bool)):
            break
    else:
        raise Refusal(
            f"The model cannot be recalibrated: the {counted(deaths, cohort.wording.event_noun)} in this follow-up "
            "say too little about how often each cause comes first.",
            "Use a longer window, or more patients.",
        )
    if free is two:
        why = f"only {deaths}" if deaths < DEATHS_FOR_FIVE_CONSTANTS else "too little information in the"
        notes.append(
            f"With {why} {cohort.wording.event_noun}s, only the constants of alpha and eta were estimated again; "
            "gamma, phi and rho keep their values."
        )
    working[free], covariance = maximum.estimate, None
    if model.covariance is not None:
        change, back = problem.to_coefficients, np.linalg.inv(problem.to_coefficients)
        covariance = change @ with_held_uncertainty(likelihood(working)[2], free, back @ model.covariance @ back.T)
        covariance = covariance @ change.T
    renewed = msgspec.structs.replace(model, span=span, covariance=covariance, **problem.parameters(working))
    names = [name for name, is_free in zip(coefficient_names(model.structure), free, strict=True) if is_free]
    estimates = _estimates(cohort, names, renewed.coefficients[free], maximum.covariance, maximum, began)
    cautions += thin_baseline(cohort, ALL_CAUSES, len(names))
    notes.append(uncertainty_note(covariance is not None))
    return _fit_of(renewed, cohort, outcomes, estimates, free, cautions, notes)


def _climb_some(problem: MixtureProblem, working: FloatArray, free: BoolArray, pulse: Pulse) -> Maximum:
    metric = problem.products[np.ix_(free, free)] / LONGEST_STEP**2
    likelihood = tethered(holding(problem.likelihood(pulse), working, free), problem.effects[free])
    return maximise(likelihood, working[free], pulse, metric=metric)


def _estimates(
    cohort: Cohort, names: Sequence[str], values: FloatArray, covariance: FloatArray, maximum: Maximum, began: float
) -> Estimates:
    events, seconds = int(cohort.events().sum()), time.perf_counter() - began
    return Estimates(ALL_CAUSES, len(cohort), events, tuple(names), values, covariance, maximum.loglik, seconds)


def _fit_of(
    model: MixtureModel,
    cohort: Cohort,
    outcomes: Outcomes,
    estimates: Estimates,
    free: BoolArray,
    cautions: list[str],
    notes: list[str],
) -> Fit:
    if (at_once := cohort.events() & (outcomes.time <= 0)).any():
        notes = [
            *notes,
            f"{counted(int(at_once.sum()), cohort.wording.event_noun)} on the day that follow-up began "
            f"({rows_text(cohort.rows[at_once])}): kept, as falling at some time within that first day.",
        ]
    return Fit(
        model=model,
        cohort=cohort,
        columns=model.columns,
        estimates=(estimates,),
        refit=partial(_refit, model, cohort, outcomes, free),
        terms=distinct_terms(model.structure),
        cautions=cautions,
        notes=notes,
        unpublishable=rising_survival(model, cohort),
    )


def _refit(
    model: MixtureModel, cohort: Cohort, outcomes: Outcomes, free: BoolArray, weights: FloatArray, progress: Progress
) -> Refit:
    problem = MixtureProblem(model.distribution, model.structure, Sample(cohort, outcomes, weights))
    working = problem.working(model.coefficients)
    maximum = _climb_some(problem, working, free, Pulse(progress))
    working[free] = maximum.estimate
    refitted = msgspec.structs.replace(model, covariance=None, **problem.parameters(working))
    return Refit(refitted, is_sound(maximum, problem.effects[free]))
