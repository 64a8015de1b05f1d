"""Stepwise selection of a mixture model's terms, repeated over bootstrap samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.fitting.design import standardised_design
from engine.fitting.mixture import peaks
from engine.fitting.mixture_checks import require_fittable
from engine.fitting.mixture_problem import ALPHA, ETA, GAMMA, PHI, RHO, MixtureProblem, Sample, outcomes_of
from engine.numerics.distributions import Distribution
from engine.numerics.inference import chi_squared_p
from engine.numerics.newton import Maximum, Pulse, is_sound
from engine.prediction.mixture import Structure, distinct_terms
from engine.prediction.terms import Interaction, Term
from engine.progress import Progress

ENTRY_P = 0.05
ORDER_TESTED = (ETA, ALPHA, PHI, GAMMA, RHO)
# A test's fit may stop this far short on the chi-squared scale. A fit that is kept is then finished.
_TEST_TOLERANCE, _KEPT_TOLERANCE = 1e-2, 1e-5


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """The model that one stepwise pass ends with."""

    problem: MixtureProblem
    maximum: Maximum

    @property
    def sound(self) -> bool:
        return is_sound(self.maximum, self.problem.effects)


@dataclass(frozen=True, slots=True, eq=False)
class Selection:
    forced: Structure
    candidates: tuple[Term, ...]
    samples: int
    chosen: Counter[tuple[int, Term]]  # (place in PARAMETERS, term) -> the number of samples that chose it
    unsound: int  # samples whose last model had a term that ran away or could not be estimated

    def keeps(self, parameter: int, term: Term) -> bool:
        return term in self.forced[parameter] or 2 * self.chosen[parameter, term] > self.samples

    @property
    def terms(self) -> list[Term]:
        """Those forced, the candidates, and the interactions that any sample chose."""
        chosen = (term for (_, term), _ in self.chosen.most_common())
        return list(dict.fromkeys([*distinct_terms(self.forced), *self.candidates, *chosen]))

    @property
    def structure(self) -> Structure:
        return tuple(tuple(term for term in self.terms if self.keeps(place, term)) for place in range(len(self.forced)))


class Stepwise:
    """The recipe, ready to run on any weighting of the cohort."""

    def __init__(
        self,
        cohort: Cohort,
        forced: Structure,
        candidates: Sequence[Term],
        distribution: Distribution,
        main: str,
        progress: Progress,
    ) -> None:
        self.cohort, self.forced, self.candidates, self.distribution = cohort, forced, tuple(candidates), distribution
        require_fittable(cohort, forced, main)
        for term in candidates:
            standardised_design([term], cohort)  # candidates may repeat one another, but none may be constant
        self.main, self.outcomes = main, outcomes_of(cohort, main, cohort.landmark)
        problem = MixtureProblem(distribution, forced, Sample(cohort, self.outcomes))
        best = peaks(problem, progress)[0]
        settled = is_sound(best, np.ones(len(best.estimate), bool))
        self._start = problem.to_coefficients @ (best.estimate if settled else problem.start(0.0))
        # One order for the two parts of an interaction, so that every sample names it alike.
        every = [*distinct_terms(forced), *candidates]
        self._main_terms = [term for term in dict.fromkeys(every) if not isinstance(term, Interaction)]

    def select(self, samples: int, seed: int, progress: Progress) -> Selection:
        generator, size = np.random.default_rng(seed), len(self.cohort)
        chosen: Counter[tuple[int, Term]] = Counter()
        unsound = 0
        for number in range(samples):
            weights = np.bincount(generator.integers(size, size=size), minlength=size).astype(np.float64)
            doing = f"Selecting terms in bootstrap sample {number + 1} of {samples}"
            ended = self.one_pass(weights, partial(_report, progress, number / samples, doing))
            chosen.update((place, term) for place, terms in enumerate(ended.problem.structure) for term in terms)
            unsound += not ended.sound
        return Selection(self.forced, self.candidates, samples, chosen, unsound)

    def one_pass(self, weights: FloatArray, progress: Progress) -> Pass:
        pulse = Pulse(progress)
        problem = MixtureProblem(self.distribution, self.forced, Sample(self.cohort, self.outcomes, weights))
        current = Pass(problem, problem.climb(problem.working(self._start), pulse, roughly=_KEPT_TOLERANCE))
        for term in self.candidates:
            for parameter in ORDER_TESTED:
                current = _test(current, parameter, term, pulse)
        for parameter in ORDER_TESTED[:-1]:
            present = current.problem.structure[parameter]
            for pair in combinations([term for term in self._main_terms if term in present], 2):
                if Interaction(pair[::-1]) not in present:
                    current = _test(current, parameter, Interaction(pair), pulse)
        return current


def with_term(structure: Structure, parameter: int, term: Term) -> Structure:
    return tuple((*terms, term) if place == parameter else terms for place, terms in enumerate(structure))


def _report(progress: Progress, done: float, doing: str, *_of_one_fit: object) -> None:
    progress(done, doing)


def _test(current: Pass, parameter: int, term: Term, pulse: Pulse) -> Pass:
    """The model with the term added to that parameter if a likelihood-ratio test keeps it; else the same model."""
    before = current.problem
    if term in before.structure[parameter]:
        return current
    larger = MixtureProblem(before.distribution, with_term(before.structure, parameter, term), before.sample)
    # Aliased columns add no degree of freedom, and the tether keeps them from moving.
    if (df := _rank(larger, parameter) - _rank(before, parameter)) == 0:
        return current
    place = int((before.owner <= parameter).sum())
    tried = larger.climb(
        np.insert(current.maximum.estimate, place, np.zeros(len(term.names))), pulse, roughly=_TEST_TOLERANCE
    )
    if not chi_squared_p(2 * (tried.loglik - current.maximum.loglik), df) < ENTRY_P:
        return current
    kept = larger.climb(tried.estimate, pulse, roughly=_KEPT_TOLERANCE)
    return Pass(larger, kept) if np.isfinite(kept.loglik) else current


def _rank(problem: MixtureProblem, parameter: int) -> int:
    own = problem.owner == parameter
    return int((np.linalg.eigvalsh(problem.products[np.ix_(own, own)]) > 1e-10).sum())
