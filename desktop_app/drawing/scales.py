"""An axis's range and ticks, and where a value lies along it. Ticks and marks share this one mapping."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import FloatArray
from engine.results.display import percent_text, rounded_text
from engine.results.figures import Axis

_MOST_TICKS = 200
# How many axis lengths away a mark may be put. Qt's rasteriser overflows on huge coordinates.
_FAR = 50.0


@dataclass(frozen=True, slots=True)
class Scale:
    axis: Axis
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    start: float = 0.0  # where `low` is drawn
    end: float = 1.0

    def between(self, start: float, end: float) -> "Scale":
        return replace(self, start=start, end=end)

    def places(self, values: ArrayLike) -> FloatArray:
        numbers, low, high = np.asarray(values, dtype=float), self.low, self.high
        if self.axis.log:
            numbers, low, high = np.log(np.maximum(numbers, 1e-300)), math.log(low), math.log(high)
        with np.errstate(over="ignore"):
            share = np.clip((numbers - low) / (high - low), -_FAR, _FAR)
        return np.asarray(self.start + share * (self.end - self.start))

    def place(self, value: float) -> float:
        return float(self.places(value))

    def value_at(self, place: float) -> float:
        share = (place - self.start) / (self.end - self.start)
        if self.axis.log:
            return math.exp(math.log(self.low) + share * (math.log(self.high) - math.log(self.low)))
        return self.low + share * (self.high - self.low)

    def holds(self, values: ArrayLike) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
        return np.asarray(np.abs(self.between(-1, 1).places(values)) <= 1 + 1e-9)

    def text(self, value: float) -> str:
        """A value as it is read out on hovering."""
        if self.axis.percent:
            return percent_text(value)
        if self.axis.whole and float(value).is_integer():
            return f"{value:.0f}"
        return dict(self.axis.labels).get(value) or rounded_text(value)

    def legible_ticks(self, room: Sequence[float]) -> list[int]:
        """Which ticks to label, evenly thinned until each has the room that its label needs."""
        places = self.places([value for value, _ in self.ticks]).tolist()
        for stride in range(1, len(places)):
            chosen = list(range(0, len(places), stride))
            if all(abs(places[b] - places[a]) >= (room[a] + room[b]) / 2 for a, b in pairwise(chosen)):
                return chosen
        return [0] if places else []


def scale_for(axis: Axis, values: Sequence[ArrayLike], most_ticks: int, ticks: Sequence[float] = ()) -> Scale:
    """The scale that shows all `values`, unless the axis has limits of its own. `ticks` replace the round ones."""
    fixed = [value for value, _ in axis.labels] or list(ticks)
    low, high = _range(axis, [*values, fixed])
    if axis.log:
        round_ticks = _log_ticks(low, high, most_ticks)
    else:
        step = axis.step if axis.step and 0 < (high - low) / axis.step <= _MOST_TICKS else None
        step = step or _round_step((high - low) / max(most_ticks, 5), axis.whole)
        if axis.limits is None and not fixed:
            low, high = _widened(low, high, step, axis.whole)
        round_ticks = _multiples(low, high, step)
    words = dict(axis.labels)
    scale = Scale(axis, low, high, ())
    inside = [value for value in fixed or round_ticks if scale.holds(value)]
    texts = [words[value] for value in inside] if words else _tick_texts(inside, axis, aligned=not fixed)
    return replace(scale, ticks=tuple(zip(inside, texts, strict=True)))


def _range(axis: Axis, values: Sequence[ArrayLike]) -> tuple[float, float]:
    limits = axis.limits
    if limits and all(map(math.isfinite, limits)) and limits[0] < limits[1] and (limits[0] > 0 or not axis.log):
        return limits
    low, high = math.inf, -math.inf
    for part in values:
        numbers = np.asarray(part, dtype=float)
        usable = (np.abs(numbers) < 1e100) & (numbers > 1e-100 if axis.log else True)
        low = min(low, float(numbers.min(where=usable, initial=math.inf)))
        high = max(high, float(numbers.max(where=usable, initial=-math.inf)))
    if low > high:
        low, high = (1.0, 1.0) if axis.log else (0.0, 1.0)
    if axis.log:
        margin = max((high / low) ** 0.04, 1.02) if high > low else 2.0
        return low / margin, high * margin
    if axis.percent:
        low, high = min(low, 0.0), max(high, 0.0)
    if axis.labels:
        margin = (high - low) / len(axis.labels) / 2
        low, high = low - margin, high + margin
    if high - low <= 1e-9 * abs(high):
        margin = 1.0 if axis.whole else abs(high) / 10 or 1.0
        return (low if low == 0 else low - margin), high + margin
    return low, high


def _round_step(least: float, whole: bool) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))
    return max(step, 1.0) if whole else step


def _widened(low: float, high: float, step: float, whole: bool) -> tuple[float, float]:
    """Out to the next ticks, or by a small margin where that would leave much of the plot empty."""
    margin = (high - low) * 0.03
    below, above = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    if whole and low > 0:
        return low - margin, high + margin
    near = 5 * margin
    return below if low - below < near or below == 0 else low - margin, above if above - high < near else high + margin


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    if high / low < 6:
        return _multiples(low, high, _round_step((high - low) / max(most - 1, 5), whole=False))
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in powers for factor in factors if low <= (tick := factor * 10.0**power) <= high]
        if len(ticks) <= most + 1:
            return ticks
    stride = math.ceil(len(ticks) / max(most, 2))
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def _tick_texts(ticks: Sequence[float], axis: Axis, aligned: bool) -> list[str]:
    shown = [100 * tick if axis.percent else tick for tick in ticks]
    sign = "%" if axis.percent and "%" not in axis.title and "100" not in axis.title else ""
    grouping = "," if max(map(abs, shown), default=0) >= 10_000 else ""
    exact = (count for count in range(16) if all(abs(round(v, count) - v) <= 1e-13 * abs(v) for v in shown))
    if axis.log or not aligned or (decimals := next(exact, None)) is None:
        texts = [f"{value:z{grouping}.{12 if aligned or abs(value) >= 1000 else 4}g}" for value in shown]
    else:
        texts = [f"{value:z{grouping}.{decimals}f}" for value in shown]
    return [text.replace("-", "−") + sign for text in texts]
