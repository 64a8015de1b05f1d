"""Cox's partial likelihood, and Fine and Gray's, from sums over the distinct event times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.blocks import group_sums, weighted_products
from engine.numerics.risk_sets import RiskSets, risk_sets

LARGEST_LOG = 300.0  # of a risk set's sum, whose square must be a number too


@dataclass(frozen=True, slots=True, eq=False)
class FollowUp:
    time: FloatArray
    event: BoolArray
    entry: FloatArray | None = None
    stratum: IntArray | None = None
    efron: bool = True  # else Breslow's rule for ties
    competing: BoolArray | None = None  # Fine-Gray, without strata: these stay at risk, with a weight that fades

    def take(self, rows: IntArray | slice) -> "FollowUp":
        return FollowUp(
            self.time[rows],
            self.event[rows],
            None if self.entry is None else self.entry[rows],
            None if self.stratum is None else self.stratum[rows],
            self.efron,
            None if self.competing is None else self.competing[rows],
        )


@dataclass(frozen=True, slots=True, eq=False)
class Lingering:
    """At an event time from `joins` on, each of `rows` has the weight `observed` x `scale`."""

    rows: IntArray
    joins: IntArray
    scale: FloatArray
    observed: FloatArray  # for each event time, the chance of being under observation


class EventTimes:
    """All that a partial likelihood needs and that does not depend on the predictors. `weights` count copies."""

    def __init__(self, follow_up: FollowUp, weights: FloatArray | None = None) -> None:
        self.follow_up = follow_up
        self.weights = np.ones(len(follow_up.time)) if weights is None else weights
        self.event_weights = self.weights * follow_up.event
        entry = follow_up.entry
        # Everyone entering together, as at a landmark, is no delay.
        self.exits = risk_sets(follow_up.time, None if entry is None or not np.ptp(entry) else entry, follow_up.stratum)
        self.is_event_time = self.exits.exits(self.event_weights) > 0
        self.sets = self.exits.only(self.is_event_time)
        self.count = len(self.sets.times)
        self.events = self.sets.exits(self.event_weights)

        # Efron's rule takes d tied events as d in turn, each leaving a further 1/d of them out of the risk set.
        turns = np.ceil(self.events - 1e-9).astype(np.intp) if follow_up.efron else (self.events > 0).astype(np.intp)
        self.has_turns = bool((turns > 1).any())
        self.turn_time = np.repeat(np.arange(self.count), turns)
        self.turn_share = (np.arange(turns.sum()) - (np.cumsum(turns) - turns)[self.turn_time]) / turns[self.turn_time]
        self.turn_weight = self.events[self.turn_time] / turns[self.turn_time]
        self.slot = (self.sets.last + self.count * (follow_up.event & self.has_turns)).astype(np.int32)
        self.lingering = self._lingering()

    def per_time(self, per_turn: FloatArray) -> FloatArray:
        return np.bincount(self.turn_time, per_turn, self.count).astype(np.float64, copy=False)

    def _lingering(self) -> Lingering | None:
        competing = self.follow_up.competing
        if competing is None or not competing.any():
            return None
        rows = np.flatnonzero(competing)
        observed = _chance_observed(self.exits, self.weights, self.follow_up.event | competing)
        place = self.exits.last[rows]
        joins = np.cumsum(self.is_event_time, dtype=np.intp)[place]
        return Lingering(rows, joins, 1 / observed[place], np.r_[observed[self.is_event_time], 0.0])


def _chance_observed(exits: RiskSets, weights: FloatArray, ended: BoolArray) -> FloatArray:
    """Just before each exit: the censoring curve, or under delayed entry Geskus's n(t) / S(t-)."""
    at_risk = exits.at_risk(weights)
    leaving = exits.exits(weights * (~ended if exits.before is None else ended))
    # The floor matters only in a resample whose risk set empties early, which must still give some answer.
    curve = np.cumprod(np.r_[1.0, np.maximum(1 - leaving / at_risk, 1e-6)[:-1]], dtype=np.float64)
    return curve if exits.before is None else at_risk / curve


class PartialLikelihood:
    """`pulse` is called between passes over the rows, so that Cancel is prompt."""

    def __init__(self, times: EventTimes, matrix: FloatArray, pulse: Callable[[], None] = lambda: None) -> None:
        self.times, self.matrix, self.pulse = times, matrix, pulse
        self.lingering_matrix = matrix[:0] if times.lingering is None else matrix[times.lingering.rows]

    def __call__(self, coefficients: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        point = Point(self, coefficients)
        score = point.score()
        self.pulse()
        return point.loglik, score, point.information()


class Point:
    """The likelihood at one value of the coefficients. A `course` multiplies each event time's part."""

    def __init__(self, likelihood: PartialLikelihood, coefficients: FloatArray) -> None:
        self.times = times = likelihood.times
        self.matrix, self.lingering_matrix = likelihood.matrix, likelihood.lingering_matrix
        predictor = self.matrix @ coefficients
        self.risk = np.exp(predictor) * times.weights
        total = times.sets.at_risk(self.risk)
        if lingering := times.lingering:
            self.lingering_risk = self.risk[lingering.rows] * lingering.scale
            total += lingering.observed * np.bincount(lingering.joins, self.lingering_risk, times.count).cumsum()
        self.denominator = total[times.turn_time]
        if times.has_turns:
            self.denominator -= times.turn_share * times.sets.exits(self.risk * times.follow_up.event)[times.turn_time]
        logs = np.log(self.denominator)
        self.loglik = float(times.event_weights @ predictor - times.turn_weight @ logs)
        if np.abs(logs).max(initial=0) > LARGEST_LOG:
            self.loglik = -np.inf
        self.hazard = self.over_turns(0, 1)  # the baseline's jumps

    def over_turns(self, share_power: int, denominator_power: int) -> FloatArray:
        times = self.times
        return times.per_time(times.turn_weight * times.turn_share**share_power / self.denominator**denominator_power)

    @cached_property
    def sums(self) -> tuple[FloatArray, FloatArray | None]:
        """For each time, the sum of risk x predictors over the risk set, and under Efron's rule over its events."""
        times = self.times
        change = group_sums(times.slot, times.count * (1 + times.has_turns), self.risk, self.matrix)
        tied = None
        if times.has_turns:
            tied = change[times.count :]
            change = change[: times.count] + tied
        if times.sets.before is not None:
            change -= group_sums(times.sets.before + 1, times.count + 1, self.risk, self.matrix)[1:]
        at_risk = times.sets.from_each_time_on(change)
        if lingering := times.lingering:
            joining = group_sums(lingering.joins, times.count, self.lingering_risk, self.lingering_matrix)
            at_risk += lingering.observed[:, None] * joining.cumsum(axis=0)
        return at_risk, tied

    def risk_set_means(self, denominator_power: int) -> FloatArray:
        """For each time, its turns' sum of the mean predictors (power 1), or of the mean x the hazard's jump (2)."""
        at_risk, tied = self.sums
        means = at_risk * self.over_turns(0, denominator_power)[:, None]
        return means if tied is None else means - tied * self.over_turns(1, denominator_power)[:, None]

    @cached_property
    def expected(self) -> FloatArray:
        """Each row's expected number of events."""
        return self._expected(1.0)

    def score(self, course: FloatArray | None = None) -> FloatArray:
        times = self.times
        if course is None:
            return (times.event_weights - self.expected) @ self.matrix
        return (times.event_weights * course[times.sets.last] - self._expected(course)) @ self.matrix

    def information(self, course: FloatArray | None = None) -> FloatArray:
        at_risk, tied = self.sums
        factor = 1.0 if course is None else course
        information = weighted_products(self.matrix, self.expected if course is None else self._expected(course))
        information -= weighted_products(at_risk, factor * self.over_turns(0, 2))
        if tied is not None:
            mixed = at_risk.T @ (tied * (factor * self.over_turns(1, 2))[:, None])
            information += mixed + mixed.T - weighted_products(tied, factor * self.over_turns(2, 2))
        return information

    def _expected(self, course: FloatArray | float) -> FloatArray:
        times, hazard = self.times, self.hazard * course
        cumulative = times.sets.up_to_each_time(hazard)
        tied = cumulative - course * self.over_turns(1, 1) if times.has_turns else cumulative
        exposure = np.concatenate([cumulative, tied])[times.slot]
        if times.sets.before is not None:
            exposure -= np.r_[cumulative, 0.0][times.sets.before]
        expected = self.risk * exposure
        if lingering := times.lingering:
            later = np.cumsum((hazard * lingering.observed)[::-1])[::-1]
            expected[lingering.rows] += self.lingering_risk * later[lingering.joins]
        return expected
