"""The Kaplan-Meier curve, its median and the area under it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.curves.curve import Curve, Tally, tally
from engine.numerics.inference import Z95, log_log_limits
from engine.numerics.risk_sets import TIE_TOLERANCE, slack


@dataclass(frozen=True, slots=True)
class Median:
    """NaN where the curve, or its limit, does not reach one half."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, slots=True)
class Mean:
    estimate: float
    se: float

    @property
    def lower(self) -> float:
        return self.estimate - Z95 * self.se

    @property
    def upper(self) -> float:
        return self.estimate + Z95 * self.se

    def minus(self, independent: "Mean") -> "Mean":
        return Mean(self.estimate - independent.estimate, float(np.hypot(self.se, independent.se)))


def kaplan_meier(time: FloatArray, event: BoolArray, entry: FloatArray | None = None) -> Curve:
    """Survival with Greenwood's error."""
    return survival_curve(tally(time, event, entry))


def survival_curve(counts: Tally) -> Curve:
    """Freedom from an event of any kind."""
    survival = np.cumprod(1 - counts.share_of_at_risk(counts.events), dtype=np.float64)
    se = np.where(survival > 0, survival * np.sqrt(np.cumsum(greenwood_terms(counts))), np.nan)
    return Curve(counts, survival, se, start=1.0, complete=bool((survival[-1:] == 0).any()))


def follow_up_curve(counts: Tally) -> Curve:
    """The reverse Kaplan-Meier curve: the chance of still being followed, had nobody had an event."""
    return survival_curve(Tally(counts.sets, counts.status == 0, counts.entry, counts.weights))


def greenwood_terms(counts: Tally) -> FloatArray:
    """d / (n (n - d)) at each time; 0 where everyone at risk has the event, since nothing varies after that."""
    hazard = counts.share_of_at_risk(counts.events)
    varies = (hazard > 0) & (hazard < 1)
    return np.divide(hazard, counts.at_risk - counts.events, out=np.zeros_like(hazard), where=varies)


def median(curve: Curve) -> Median:
    lower, upper = log_log_limits(curve.estimate, curve.se)
    return Median(*(_time_at_half(curve.times, values) for values in (curve.estimate, lower, upper)))


def restricted_mean(curve: Curve, to: float, since: float = 0.0) -> Mean:
    """Mean event-free time between `since`, before which the curve is 1, and `to`. NaN beyond follow-up."""
    if to <= since or not curve.covers(np.array([to]))[0]:
        return Mean(np.nan, np.nan)
    steps = int(np.searchsorted(curve.times, to + slack(to), side="right"))
    edges = np.clip(np.concatenate([[since], curve.times[:steps], [to]]), since, to)
    areas = np.diff(edges) * np.concatenate([[1.0], curve.estimate[:steps]])
    remaining = np.cumsum(areas[::-1])[::-1]
    return Mean(float(remaining[0]), float(np.sqrt(remaining[1:] ** 2 @ greenwood_terms(curve.tally)[:steps])))


def _time_at_half(times: FloatArray, values: FloatArray) -> float:
    """Where the values first reach one half, or the middle of a stretch that lies exactly there."""
    reached, passed = values < 0.5 + TIE_TOLERANCE, values < 0.5 - TIE_TOLERANCE
    if not reached.any():
        return np.nan
    first = times[reached.argmax()]
    return float((first + times[passed.argmax()]) / 2 if passed.any() else first)
