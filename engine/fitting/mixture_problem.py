"""A mixture model's likelihood on one cohort, in standardised coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.columns import Labels
from engine.fitting.mixture_likelihood import mixture_likelihood, pieces_of
from engine.numerics.distributions import Distribution
from engine.numerics.newton import Likelihood, Maximum, Pulse, maximise, tethered
from engine.prediction.mixture import PARAMETERS, Parameter, Structure
from engine.prediction.terms import Term, design_matrix, design_names, design_slices

# The most that one step may change the five parameters, as a root mean square over the patients.
LONGEST_STEP = 1.5
ALPHA, ETA, GAMMA, PHI, RHO = range(5)


@dataclass(frozen=True, slots=True, eq=False)
class Outcomes:
    """Times count from the landmark. `cause` is 0 for event-free, 1 for the main cause and 2 for any other."""

    time: FloatArray
    entry: FloatArray
    cause: IntArray


def outcomes_of(cohort: Cohort, main: str, landmark: float) -> Outcomes:
    entry = np.zeros(len(cohort)) if cohort.entry is None else np.maximum(cohort.entry - landmark, 0)
    return Outcomes(cohort.time - landmark, entry, np.where(cohort.events(main), 1, 2 * cohort.events()))


def merged_weights(cohort: Cohort, outcomes: Outcomes, columns: Sequence[str]) -> FloatArray | None:
    """Weights by which one patient stands for all who are alike, or None if that would spare little work."""
    values = (cohort.column(name) for name in columns)
    keys = (column.codes if isinstance(column, Labels) else column.values for column in values)
    group = outcomes.cause
    for key in chain([outcomes.time, outcomes.entry], keys):
        distinct, codes = np.unique(key, return_inverse=True)
        groups, group = np.unique(group * len(distinct) + codes, return_inverse=True)
        if 2 * len(groups) > len(cohort):
            return None
    member = np.empty(len(groups), np.intp)
    member[group] = np.arange(len(cohort))
    return np.bincount(member[group], minlength=len(cohort)).astype(np.float64)


def coefficient_names(structure: Structure) -> tuple[str, ...]:
    names: list[str] = []
    for parameter, terms in zip(PARAMETERS, structure, strict=True):
        names.append(f"{parameter}:(Intercept)" if parameter in PARAMETERS[:GAMMA] else parameter)
        names += [f"{parameter}:{name}" for name in design_names(terms)]
    return tuple(names)


@dataclass(frozen=True, slots=True, eq=False)
class Standardised:
    """One term's design columns."""

    values: FloatArray  # columns x patients: (design - centre) / scale
    centre: FloatArray
    scale: FloatArray


class Sample:
    """Some patients, each with a weight, ready for models with any terms."""

    def __init__(self, cohort: Cohort, outcomes: Outcomes, weights: FloatArray | None = None) -> None:
        rows = np.arange(len(cohort)) if weights is None else np.flatnonzero(weights)
        self.cohort = cohort.take(rows)
        self.weights = np.ones(len(rows)) if weights is None else weights[rows]
        self.outcomes = Outcomes(outcomes.time[rows], outcomes.entry[rows], outcomes.cause[rows])
        self.pieces = pieces_of(self.outcomes.time, self.outcomes.entry, self.outcomes.cause, self.weights)
        self._standardised: dict[Term, Standardised] = {}

    def standardised(self, term: Term) -> Standardised:
        if term not in self._standardised:
            values = design_matrix([term], self.cohort.patients(term.columns)).T
            centre, spread = values.mean(axis=1), values.std(axis=1)
            scale = np.where(spread > 1e-12 * np.abs(centre), spread, 1.0)  # a resample may lack a level
            self._standardised[term] = Standardised((values - centre[:, None]) / scale[:, None], centre, scale)
        return self._standardised[term]


class MixtureProblem:
    """Its working parameters are each parameter's constant and standardised effects, in the order of PARAMETERS."""

    def __init__(self, distribution: Distribution, structure: Structure, sample: Sample) -> None:
        self.distribution, self.structure, self.sample = distribution, structure, sample
        parts = {term: sample.standardised(term) for terms in structure for term in terms}
        # A term that several parameters share is held once, after a row of ones.
        self.values = np.concatenate([np.ones((1, len(sample.weights))), *(part.values for part in parts.values())])
        own = dict(zip(parts, design_slices(list(parts)), strict=True))
        self.places = [[0, *(k + 1 for t in terms for k in range(own[t].start, own[t].stop))] for terms in structure]
        self._used = np.concatenate(self.places)
        self._centre = np.concatenate([[0.0], *(part.centre for part in parts.values())])[self._used]
        self._scale = np.concatenate([[1.0], *(part.scale for part in parts.values())])[self._used]
        self.effects: BoolArray = self._used > 0
        self.owner: IntArray = np.cumsum(~self.effects) - 1  # each working parameter's place in PARAMETERS

    @cached_property
    def products(self) -> FloatArray:
        """The mean products of the columns within each parameter."""
        products = (self.values @ self.values.T / self.values.shape[1])[np.ix_(self._used, self._used)]
        return np.asarray(products * (self.owner[:, None] == self.owner))

    @cached_property
    def to_coefficients(self) -> FloatArray:
        """Working parameters -> coefficients in the predictors' own units."""
        change = np.diag(1 / self._scale)
        change[np.flatnonzero(~self.effects)[self.owner], np.arange(len(change))] -= self._centre / self._scale
        return change

    def working(self, coefficients: FloatArray) -> FloatArray:
        return np.asarray(np.linalg.solve(self.to_coefficients, coefficients), np.float64)

    def likelihood(self, pulse: Pulse) -> Likelihood:
        return mixture_likelihood(self.distribution, self.sample.pieces, self.values, self.places, pulse.again)

    def climb(self, start: FloatArray, pulse: Pulse, *, roughly: float | None = None) -> Maximum:
        """To the nearest maximum. With `roughly`, only to that tolerance, and with the effects tethered."""
        likelihood, metric = self.likelihood(pulse), self.products / LONGEST_STEP**2
        if roughly is None:
            return maximise(likelihood, start, pulse, metric=metric, most_iterations=100)
        return maximise(tethered(likelihood, self.effects), start, pulse, metric=metric, tolerance=roughly)

    def parameters(self, working: FloatArray) -> dict[str, Parameter]:
        pieces = np.split(self.to_coefficients @ working, np.flatnonzero(~self.effects)[1:])
        return {
            name: Parameter(float(values[0]), terms, tuple(values[1:].tolist()))
            for name, terms, values in zip(PARAMETERS, self.structure, pieces, strict=True)
        }

    def start(self, shift: float) -> FloatArray:
        """No effects, and constant hazards that match the death rates. `shift` moves alpha from the deaths' odds."""
        outcomes, weights = self.sample.outcomes, self.sample.weights
        deaths = np.bincount(outcomes.cause, weights, 3)[1:] + 0.5
        alpha = np.log(deaths[0] / deaths[1]) + shift
        chances = 1 / (1 + np.exp([-alpha, alpha]))
        main, other = -np.log(deaths / chances / (weights @ (outcomes.time - outcomes.entry)))
        working = np.zeros(len(self.effects))
        working[~self.effects] = alpha, other, main - other, 0.0 if self.distribution == "gompertz" else -1.0, 0.0
        return working
