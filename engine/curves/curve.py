"""A step curve of survival or of risk, and the counts that it is made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.inference import log_log_limits
from engine.numerics.risk_sets import RiskSets, risk_sets, slack, step_values


@dataclass(frozen=True, eq=False)
class Tally:
    """Patients counted at each distinct exit time. Curves for several causes can share one."""

    sets: RiskSets
    status: IntArray | BoolArray  # 0 where follow-up ended without an event
    entry: FloatArray | None = None
    weights: FloatArray | None = None  # how many patients each row stands for

    @property
    def times(self) -> FloatArray:
        return self.sets.times

    @cached_property
    def at_risk(self) -> FloatArray:
        return self.sets.at_risk(self.weights)

    @cached_property
    def exits(self) -> FloatArray:
        return self.sets.exits(self.weights)

    @cached_property
    def events(self) -> FloatArray:
        return self.exits_of(self.status != 0)

    def exits_of(self, rows: BoolArray) -> FloatArray:
        return self.sets.exits(rows if self.weights is None else rows * self.weights)

    def share_of_at_risk(self, counts: FloatArray) -> FloatArray:
        shares = np.divide(counts, self.at_risk, out=np.zeros_like(counts), where=counts > 0)
        # Sums of fractional weights can miss "everyone" by a rounding error.
        return np.where(shares > 1 - 1e-11, 1.0, shares)

    def at_risk_at(self, times: FloatArray) -> FloatArray:
        """How many had entered before each time and not yet left. Those who enter at zero count at zero."""
        leaving_later = np.append(np.cumsum(self.exits[::-1])[::-1], 0.0)
        followed = leaving_later[np.searchsorted(self.times, times - slack(times))]
        if self.entry is not None:
            order = np.argsort(times)
            times_passed = np.searchsorted((times - slack(times))[order], self.entry, side="right") * (self.entry > 0)
            entering = np.bincount(times_passed, self.weights, len(times) + 1)[1:]
            followed[order] -= np.cumsum(entering[::-1])[::-1]
        return followed


def tally(
    time: FloatArray, status: IntArray | BoolArray, entry: FloatArray | None = None, weights: FloatArray | None = None
) -> Tally:
    return Tally(risk_sets(time, entry), status, entry, weights)


@dataclass(frozen=True, slots=True, eq=False)
class Estimates:
    estimate: FloatArray
    se: FloatArray
    lower: FloatArray
    upper: FloatArray

    @property
    def limits_once_moved(self) -> tuple[FloatArray, FloatArray]:
        """Before the first event the limits close on the estimate, which in a table would read as certainty."""
        return np.where(self.se > 0, self.lower, np.nan), np.where(self.se > 0, self.upper, np.nan)

    @property
    def complement(self) -> "Estimates":
        return Estimates(1 - self.estimate, self.se, 1 - self.upper, 1 - self.lower)


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    tally: Tally
    estimate: FloatArray  # from each of `times` on
    se: FloatArray
    start: float  # before the first of them: 1 for survival, 0 for a risk
    complete: bool  # nobody is left event-free, so the last value holds for ever

    @property
    def times(self) -> FloatArray:
        return self.tally.times

    @property
    def end(self) -> float:
        """The longest follow-up."""
        return float(self.times[self.tally.exits > 0].max(initial=0.0))

    def covers(self, times: FloatArray) -> BoolArray:
        return times - slack(times) <= (np.inf if self.complete else self.end)

    def at(self, times: FloatArray) -> Estimates:
        """Values with 95% log-log limits; NaN beyond follow-up."""
        times = np.asarray(times, np.float64)
        covered = self.covers(times)
        estimate = np.where(covered, step_values(self.times, self.estimate, times, self.start), np.nan)
        se = np.where(covered, step_values(self.times, self.se, times), np.nan)
        lower, upper = log_log_limits(estimate, se)
        unmoved = estimate == self.start
        exhausted = estimate == 1 - self.start
        lower, upper = (np.select([unmoved, exhausted], [self.start, np.nan], limit) for limit in (lower, upper))
        return Estimates(estimate, se, lower, upper)

    def at_risk(self, times: FloatArray) -> FloatArray:
        return self.tally.at_risk_at(np.asarray(times, np.float64))
