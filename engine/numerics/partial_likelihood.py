"""Cox's partial likelihood, and Fine and Gray's, from sums over the distinct event times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.blocks import group_sums, running_rows, weighted_products
from engine.numerics.risk_sets import RiskSets, risk_sets

LARGEST_LOG = 300.0  # of a risk set's sum, whose square must be a number too
_LONG_RUN = 6  # turns at a time, above which adding up runs is quicker than counting into bins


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

    def risk_sets(self) -> RiskSets:
        # Everyone entering together, as at a landmark, is no delay.
        return risk_sets(self.time, None if self.entry is None or not np.ptp(self.entry) else self.entry, self.stratum)


@dataclass(frozen=True, slots=True, eq=False)
class Lingering:
    """At an event time from `joins` on, each of `rows` has the weight `observed` x `scale`."""

    rows: IntArray
    joins: IntArray
    scale: FloatArray
    observed: FloatArray  # for each event time, the chance of being under observation


class EventTurns:
    """Efron's rule takes d tied events as d in turn, each leaving a further 1/d of them out of the risk set."""

    def __init__(self, events: FloatArray, *, efron: bool) -> None:
        self._counts = np.ceil(events - 1e-9).clip(1).astype(np.intp) if efron else np.ones(len(events), np.intp)
        self._firsts = self._counts.cumsum() - self._counts
        self._time = np.arange(len(events)).repeat(self._counts)
        self.tied = len(self._time) > len(events)
        self.share = (np.arange(len(self._time)) - self._firsts.take(self._time)) / self._counts.take(self._time)
        self.weight = (events / self._counts).take(self._time)

    def spread(self, per_time: FloatArray) -> FloatArray:
        return per_time.take(self._time)

    def per_time(self, per_turn: FloatArray) -> FloatArray:
        """With a last zero, for the time at infinity."""
        if len(self._time) <= _LONG_RUN * len(self._counts):
            return np.bincount(self._time, per_turn, len(self._counts) + 1).astype(np.float64, copy=False)
        return np.concatenate([np.add.reduceat(per_turn, self._firsts), [0.0]])


class EventTimes:
    """All that a partial likelihood needs and that does not depend on the predictors. `weights` count copies."""

    def __init__(self, follow_up: FollowUp, weights: FloatArray | None = None, exits: RiskSets | None = None) -> None:
        self.follow_up = follow_up
        self.weights = np.ones(len(follow_up.time)) if weights is None else weights
        self.event_weights = self.weights * follow_up.event
        self.exits = follow_up.risk_sets() if exits is None else exits
        events = self.exits.exits(self.event_weights)
        self.is_event_time = events > 0
        self.sets = self.exits.only(self.is_event_time)
        self.count = len(self.sets.times)
        self.events = np.concatenate([events[self.is_event_time], [0.0]])
        self.turns = EventTurns(self.events[:-1], efron=follow_up.efron)
        self.slot = self.sets.last + self.count * follow_up.event if self.turns.tied else self.sets.last
        self.lingering = self._lingering()

    def resampled(self, weights: FloatArray) -> tuple[IntArray, "EventTimes"]:
        """The rows that are in a bootstrap sample, and their event times, without sorting again."""
        rows = (weights > 0).nonzero()[0]
        return rows, EventTimes(self.follow_up.take(rows), weights.take(rows), self.exits.take(rows))

    def _lingering(self) -> Lingering | None:
        competing = self.follow_up.competing
        if competing is None or not competing.any():
            return None
        rows = np.flatnonzero(competing)
        observed = _chance_observed(self.exits, self.weights, self.follow_up.event | competing)
        place = self.exits.last[rows]
        joins = np.cumsum(self.is_event_time, dtype=np.intp)[place]
        return Lingering(rows, joins, 1 / observed[place], np.append(observed[self.is_event_time], 0.0))


def _chance_observed(exits: RiskSets, weights: FloatArray, ended: BoolArray) -> FloatArray:
    """Just before each exit: the censoring curve, or under delayed entry Geskus's n(t) / S(t-)."""
    at_risk = exits.at_risk(weights)
    leaving = exits.exits(weights * (~ended if exits.before is None else ended))
    # The floor matters only in a resample whose risk set empties early, which must still give some answer.
    staying = np.maximum(1 - leaving / np.maximum(at_risk, 1e-100), 1e-6)
    curve = np.concatenate([[1.0], staying[:-1].cumprod()])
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
        self.predictor: FloatArray = np.dot(self.matrix, coefficients)
        self.risk: FloatArray = np.exp(self.predictor) * times.weights
        total = times.sets.at_risk(self.risk)
        if lingering := times.lingering:
            self.lingering_risk = self.risk[lingering.rows] * lingering.scale
            total += lingering.observed * np.bincount(lingering.joins, self.lingering_risk, times.count).cumsum()
        turns = times.turns
        self._denominator = turns.spread(total)
        if turns.tied:
            self._denominator -= turns.share * turns.spread(times.sets.exits(self.risk * times.follow_up.event))
        logs = np.log(self._denominator)
        self.loglik = float(times.event_weights @ self.predictor - turns.weight @ logs)
        if np.abs(logs).max(initial=0) > LARGEST_LOG:
            self.loglik = -np.inf
        self.hazard = self.over_turns(0, 1)  # the baseline's jumps

    def over_turns(self, share_power: int, denominator_power: int) -> FloatArray:
        turns = self.times.turns
        terms = turns.weight / (self._denominator if denominator_power == 1 else self._denominator**denominator_power)
        for _ in range(share_power):
            terms *= turns.share
        return turns.per_time(terms)

    @cached_property
    def sums(self) -> tuple[FloatArray, FloatArray | None]:
        """For each time, the sum of risk x predictors over the risk set, and under Efron's rule over its events."""
        times = self.times
        change = group_sums(times.slot, times.count * (1 + times.turns.tied), self.risk, self.matrix)
        tied = None
        if times.turns.tied:
            tied = change[times.count :]
            change = change[: times.count] + tied
        if times.sets.before is not None:
            change -= group_sums(times.sets.before + 1, times.count + 1, self.risk, self.matrix)[1:]
        at_risk = times.sets.from_each_time_on(change)
        if lingering := times.lingering:
            joining = group_sums(lingering.joins, times.count, self.lingering_risk, self.lingering_matrix)
            at_risk += lingering.observed[:, None] * running_rows(joining)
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
        tied = cumulative - course * self.over_turns(1, 1) if times.turns.tied else cumulative
        exposure = np.concatenate([cumulative, tied]).take(times.slot)
        if times.sets.before is not None:
            exposure -= np.append(cumulative, 0.0).take(times.sets.before)
        expected = self.risk * exposure
        if lingering := times.lingering:
            later = np.cumsum((hazard * lingering.observed)[::-1])[::-1]
            expected[lingering.rows] += self.lingering_risk * later[lingering.joins]
        return expected
