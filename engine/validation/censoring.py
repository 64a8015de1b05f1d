"""Weights that let patients whose outcome is known stand in for those censored before a horizon."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.risk_sets import RiskSets, risk_sets, slack

CENSORED, CASE, COMPETING = 0, 1, 2


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """Bootstrap samples of the patients, a row for each."""

    counts: FloatArray | None  # how often each patient is in it; None for everyone, once
    sizes: FloatArray
    weights: FloatArray  # one over the chance of being uncensored just before each distinct time, and after the last


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Patients who were all under observation from the same time."""

    time: FloatArray
    status: IntArray  # CENSORED, CASE or COMPETING
    known_sets: RiskSets | None = None

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def sets(self) -> RiskSets:
        return self.known_sets or risk_sets(self.time)

    def take(self, rows: IntArray) -> "FollowUp":
        """Some of the patients, without sorting their times again."""
        times, last = self.sets.times, self.sets.last.take(rows)
        is_used, places = np.zeros(len(times), bool), np.empty(len(times), np.intp)
        is_used[last] = True
        used = is_used.nonzero()[0]
        places[used] = np.arange(len(used))
        sets = RiskSets(times.take(used), np.array([0, len(used)]), places.take(last), None)
        return FollowUp(self.time.take(rows), self.status.take(rows), sets)

    @cached_property
    def censored(self) -> BoolArray:
        return np.equal(self.status, CENSORED)

    @cached_property
    def whole(self) -> Samples:
        return replace(self.samples(np.ones((1, len(self)))), counts=None)

    def reaches(self, time: float) -> bool:
        """Whether anyone was followed this long."""
        return bool(time <= self.sets.times[-1] + slack(time))

    def samples(self, counts: FloatArray) -> Samples:
        """Censoring is estimated again in each."""
        censored, exposed = self._censorings(counts)
        uncensored = np.ones((len(counts), censored.shape[1] + 1))
        (1 - censored / exposed).cumprod(axis=1, out=uncensored[:, 1:])
        return Samples(counts, counts.sum(axis=1), np.divide(1.0, uncensored, out=uncensored, where=uncensored > 0))

    def influence_of_weights(self, weighted: FloatArray, places: IntArray) -> FloatArray:
        """What each patient adds to the sum of `weighted` by changing the weights, which were read at `places`."""
        (censored,), (exposed,) = self._own_censorings
        later = np.cumsum(np.bincount(places, weighted, len(censored) + 1)[:0:-1])[::-1] / exposed
        # Interleaved by time: what a patient with an event then adds, and what one censored then adds.
        effect = np.empty((len(censored), 2))
        expected = later * censored / exposed
        effect[:, 1] = -np.cumsum(expected)
        effect[:, 0] = effect[:, 1] + expected
        effect[:, 1] += later
        return effect.take(self._endings)

    @cached_property
    def _endings(self) -> IntArray:
        """Each patient's place among the times, each of which is taken twice: for events, and then for censorings."""
        return 2 * self.sets.last + self.censored

    @cached_property
    def _own_censorings(self) -> tuple[FloatArray, FloatArray]:
        return self._censorings(np.ones((1, len(self))))

    def _censorings(self, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
        """At each time, those censored and those who could have been: events on the same day come first."""
        width = 2 * len(self.sets.times)
        ending = np.array([np.bincount(self._endings, sample, width) for sample in counts], np.float64)
        return ending[:, 1::2], np.maximum(ending[:, ::-1].cumsum(axis=1)[:, -2::-2], 1.0)


@dataclass(frozen=True, slots=True, eq=False)
class Horizon:
    """What is known of each patient at one time."""

    follow_up: FollowUp
    time: float
    places: IntArray  # where each patient's weight is read
    case: FloatArray  # 1 for the event by then
    control: FloatArray  # 1 for event-free then, or a competing event first
    cases: int
    event_free: int
    censored: int  # outcome unknown
    net: bool  # against a life table: `case` and `control` are then weights, and a patient can have both


def horizon_at(follow_up: FollowUp, time: float, population_survival: FloatArray | None = None) -> Horizon:
    """With each patient's `population_survival` to that time, cases and controls are those of net survival."""
    sets = follow_up.sets
    passed = int(np.searchsorted(sets.times, time + slack(time), side="right"))
    event_free = sets.last >= passed
    if passed == len(sets.times) and follow_up.reaches(time):
        # Follow-up was cut at this very time, so those censored at it are the ones known to be event-free.
        event_free = follow_up.censored & (sets.last == passed - 1)
    known = event_free | ~follow_up.censored
    is_case = (follow_up.status == CASE) & ~event_free
    control = (known & ~is_case).astype(np.float64)
    if population_survival is not None:
        # Each survivor also stands for those like them whom other causes took, and who are therefore not cases.
        control /= population_survival
    cases, free, unknown = (int(np.count_nonzero(which)) for which in (is_case, event_free, ~known))
    places, net = np.minimum(sets.last, passed), population_survival is not None
    return Horizon(follow_up, time, places, known - control, control, cases, free, unknown, net)
