"""The one risk-set routine: who is at risk when, as sums over distinct times."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.blocks import running_rows
from engine.numerics.sorting import sorted_with_order

# Times this close differ by rounding alone. R's survival package draws the same line.
TIE_TOLERANCE = 1.5e-8
MANY_STRATA = 100


@dataclass(frozen=True, slots=True, eq=False)
class RiskSets:
    """A row is at risk when entry < t <= time; one that enters at zero is at risk at zero too."""

    times: FloatArray  # distinct exit times, rising within each stratum
    bounds: IntArray  # stratum s owns times[bounds[s]:bounds[s + 1]]
    last: IntArray  # for each row, the place of its exit in `times`
    before: IntArray | None  # the last place before its entry, or -1 if none; None if nobody enters late

    def exits(self, values: FloatArray | BoolArray | None = None) -> FloatArray:
        """For each time, the sum of `values` (or the count) over the rows that leave then."""
        return np.bincount(self.last, values, len(self.times)).astype(np.float64, copy=False)

    def at_risk(self, values: FloatArray | BoolArray | None = None) -> FloatArray:
        """For each time, the sum of `values` (or the count) over the rows at risk then."""
        change = self.exits(values)
        if self.before is not None:
            change -= np.bincount(self.before + 1, values, len(self.times) + 1)[1:]
        return self.from_each_time_on(change)

    def from_each_time_on(self, per_time: FloatArray) -> FloatArray:
        """Sums over each time and all later ones of its stratum, along the first axis."""
        sums = np.empty_like(per_time)
        _running_sums(per_time[::-1], self.bounds[-1] - self.bounds[::-1], sums[::-1])
        return sums

    def up_to_each_time(self, per_time: FloatArray) -> FloatArray:
        """Sums over each time and all earlier ones of its stratum, along the first axis."""
        sums = np.empty_like(per_time)
        _running_sums(per_time, self.bounds, sums)
        return sums

    def take(self, rows: IntArray) -> "RiskSets":
        """Some of the rows, at the same times: at some of those nobody may now leave."""
        before = None if self.before is None else self.before.take(rows)
        return RiskSets(self.times, self.bounds, self.last.take(rows), before)

    def only(self, kept: BoolArray) -> "RiskSets":
        """The risk sets at some of the times. One more, a stratum of its own at infinity, takes rows in none."""
        counted = np.concatenate([[0], kept.cumsum()])
        bounds = counted[self.bounds]
        latest = np.where(counted[1:] > bounds[:-1].repeat(self.bounds[1:] - self.bounds[:-1]), counted[1:] - 1, -1)
        before = None if self.before is None else np.append(latest, -1).take(self.before)
        last = np.where(latest < 0, bounds[-1], latest).take(self.last)
        times = np.concatenate([self.times[kept], [np.inf]])
        return RiskSets(times, np.concatenate([bounds, bounds[-1:] + 1]), last, before)


def risk_sets(time: FloatArray, entry: FloatArray | None = None, stratum: IntArray | None = None) -> RiskSets:
    late = entry is not None and bool((entry > 0).any())
    distinct, ranks = _ranks(np.concatenate([time, entry]) if late and entry is not None else time)
    if stratum is None and not late:
        return RiskSets(distinct, np.array([0, len(distinct)]), ranks, None)
    offset = np.zeros(len(time), np.int64) if stratum is None else stratum.astype(np.int64) * len(distinct)
    keys, last = np.unique(offset + ranks[: len(time)], return_inverse=True)
    strata = 1 if stratum is None else int(stratum.max()) + 1
    bounds = np.searchsorted(keys, np.arange(strata + 1) * len(distinct))
    before = None
    if late and entry is not None:
        before = np.searchsorted(keys, offset + ranks[len(time) :], side="right") - 1
        before[(entry <= 0) | (before < 0) | (keys[before] < offset)] = -1
    return RiskSets(distinct[keys % len(distinct)], bounds, last, before)


def slack(times: FloatArray | float) -> FloatArray:
    """How far a time may lie from each of `times` and still count as the same."""
    return np.asarray(TIE_TOLERANCE * np.maximum(np.abs(times), 1.0))


def step_values(times: FloatArray, values: FloatArray, at: FloatArray, before: float = 0.0) -> FloatArray:
    """A step function that jumps to `values` at `times`, read at `at` with the jump there included."""
    padded = np.concatenate([np.full((1, *values.shape[1:]), before), values])
    return padded[np.searchsorted(times, at + slack(at), side="right")]


def _running_sums(values: FloatArray, bounds: IntArray, out: FloatArray) -> None:
    """Afresh in each stretch: taking one long sum's earlier part away would drown a small stratum in rounding."""
    starts, stops = bounds[:-1], bounds[1:]
    if len(starts) >= MANY_STRATA:
        # The short ones advance together, a place at a time.
        short = stops - starts <= min(len(values) ** 0.5, len(starts) / 4)
        places, ends = starts[short], stops[short]
        starts, stops = starts[~short], stops[~short]
        out[:] = values
        while (going := places + 1 < ends).any():
            places, ends = places[going] + 1, ends[going]
            out[places] += out[places - 1]
    for start, end in zip(starts.tolist(), stops.tolist(), strict=True):
        running_rows(values[start:end], out[start:end])


def _ranks(values: FloatArray) -> tuple[FloatArray, IntArray]:
    rising, order = sorted_with_order(values)
    is_new, ranks = np.ones(len(values), bool), np.empty(len(values), np.intp)
    np.greater(rising[1:] - rising[:-1], slack(rising[1:]), out=is_new[1:])
    ranks[order] = is_new.cumsum() - 1
    return rising[is_new], ranks
