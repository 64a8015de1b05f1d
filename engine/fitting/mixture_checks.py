"""Why a mixture model cannot be fitted, or may not be published."""

import numpy as np

from engine.arrays import BoolArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.checks import events_named, require_events
from engine.fitting.coverage import Coverage, coverage
from engine.fitting.design import standardised_design
from engine.fitting.extremes import lowest
from engine.fitting.mixture_problem import MixtureProblem
from engine.fitting.runaways import flattest_direction, levels_moved
from engine.numerics.distributions import DISTRIBUTION_NAMES
from engine.numerics.newton import Maximum
from engine.prediction.mixture import PARAMETERS, MixtureModel, Parameter, Structure, distinct_terms
from engine.prediction.terms import design_matrix, design_names
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import counted, listed, quoted, years

ANY_OTHER = "any_other_cause"
PARAMETER_MEANINGS = {
    "alpha": "the chance of the main cause",
    "eta": "the timing",
    "gamma": "the main cause's own timing",
    "phi": "the shape",
    "rho": "the main cause's own shape",
}
_HOPELESS_VARIANCE = 1e4  # of a standardised coefficient


def outcome_names(cohort: Cohort, main: str) -> tuple[str, str]:
    """The main cause and the rest. Refuses a cohort that lacks events of either."""
    others = [cause for cause in cohort.causes if cause != main]
    plural = f"{cohort.wording.event_noun}s"
    if not cohort.events(main).any():
        lacking = events_named(cohort, main)
    elif not (cohort.events() & ~cohort.events(main)).any():
        lacking = events_named(cohort, others[0]) if len(others) == 1 else f'{plural} with a cause other than "{main}"'
    else:
        return main, others[0] if len(others) == 1 else ANY_OTHER
    followed = f" followed beyond {years(cohort.landmark)}" if cohort.landmark else ""
    raise Refusal(
        f"There are no {lacking} among the {counted(len(cohort), 'patient')}{followed}, "
        f"and a mixture model needs {plural} from two competing causes.",
        "Use a Cox or Royston-Parmar model, include more follow-up, or check what each status value means.",
    )


def require_fittable(cohort: Cohort, structure: Structure, main: str) -> tuple[tuple[str, str], Coverage]:
    """Refuse what can be seen to fail before fitting. Otherwise give the model's outcomes and the times covered."""
    names = outcome_names(cohort, main)
    require_events(cohort, ALL_CAUSES, distinct_terms(structure))
    covered = coverage(cohort)
    if (first := covered.span[0]) > cohort.landmark:
        raise Refusal(
            f"Nobody is followed between {years(cohort.landmark)} and {years(first)} from the start, "
            "where the model's clock begins.",
            f"Set the landmark to {years(first)} or later.",
        )
    for terms in dict.fromkeys(structure):
        standardised_design(terms, cohort)  # refuses constant and collinear columns by name
    return names, covered


def require_maximum(maximum: Maximum, problem: MixtureProblem, outcomes: tuple[str, str]) -> None:
    """Refuse a fit that ran away or stalled, naming the levels or columns for which it did."""
    if maximum.converged and not maximum.diverging.any() and not _hopeless(maximum, problem):
        return
    cohort, direction = problem.sample.cohort, flattest_direction(maximum.covariance)
    moves = np.abs([direction[problem.owner == k] @ problem.values[own] for k, own in enumerate(problem.places)])
    worst = int(moves.max(axis=1).argmax())
    parameter, terms = f"{PARAMETERS[worst]} ({PARAMETER_MEANINGS[PARAMETERS[worst]]})", problem.structure[worst]

    def tally(who: BoolArray) -> str:
        free, main, other = map(round, np.bincount(problem.sample.outcomes.cause[who], problem.sample.weights[who], 3))
        events = counted(main, cohort.wording.event_noun)
        return f'{counted(free + main + other, "patient")}, {events} from "{outcomes[0]}" and {other:,} from the rest'

    if levels := levels_moved(moves[worst] > 0.1 * moves.max(), terms, cohort):
        named = listed(f"{level} ({tally(who)})" for level, who in levels.items())
        raise Refusal(
            f"For {named}, the estimate of {parameter} grows without limit.",
            f"Merge that level with another, or take its column out of {PARAMETERS[worst]}.",
        )
    sizes = np.abs(direction[problem.owner == worst])
    if loose := [name for name, size in zip(design_names(terms), sizes[1:], strict=True) if size > 0.2 * sizes.max()]:
        raise Refusal(
            f"The effect of {quoted(loose)} on {parameter} cannot be estimated: it grows without limit.",
            f"Merge sparse levels, or take it out of {PARAMETERS[worst]}.",
        )
    raise Refusal(
        f"These data ({tally(np.ones(len(cohort), bool))}) say too little about {parameter} "
        f"for a {DISTRIBUTION_NAMES[problem.distribution]} mixture model.",
        "Try another distribution, a later horizon or more patients, or model each cause's hazard instead.",
    )


def rising_survival(model: MixtureModel, cohort: Cohort) -> str:
    """Refuses survival that rises for one of the patients. If it could for someone else, says why not to publish."""
    if model.distribution == "gompertz":  # its hazard is positive whatever the shape
        return ""
    reason = ""
    for outcome, parts in zip(model.outcomes, [(model.phi, model.rho), (model.phi,)], strict=True):
        terms = [term for part in parts for term in part.terms]
        shape = Parameter(sum(p.constant for p in parts), tuple(terms), tuple(e for p in parts for e in p.effects))
        fault = f'survival from "{outcome}" rises with time'
        remedy = f"Take {quoted(dict.fromkeys(term.label for term in terms), 'or')} out of phi and rho."
        effects = np.array(shape.effects)
        if rising := int((shape.constant + design_matrix(terms, cohort.patients(model.columns)) @ effects >= 0).sum()):
            raise Refusal(f"In the fitted model, {fault} for {counted(rising, 'patient')}.", remedy)
        if shape.constant - lowest(terms, -effects[:, None], model.checked_ranges)[0] >= 0:
            reason = f"For some combinations of inputs, {fault}, so the model cannot become a calculator. {remedy}"
    return reason


def _hopeless(maximum: Maximum, problem: MixtureProblem) -> bool:
    """Whether some parameter is all but undetermined for the average patient, however its columns are correlated."""
    return bool(np.sum(maximum.covariance * problem.products) > _HOPELESS_VARIANCE)
