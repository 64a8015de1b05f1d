"""What Cox and Fine-Gray models share: for each outcome, coefficients and a baseline that moves in steps."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

import msgspec
import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import Patients, take
from engine.numerics.incidence_variance import Steps, summed_risk_uncertainty
from engine.numerics.risk_sets import slack
from engine.prediction.model import StoredModel
from engine.prediction.terms import Term, design_matrix, linear_predictors

LARGEST_PREDICTOR = 150.0  # its exponential can still be squared
FEWEST_EVENTS_POOLED, MOST_POOLS = 5, 60
STEPS_FOR_VARIANCE = 60
MOST_PATIENTS_FOR_VARIANCE = 5000


class Baseline(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    """The cumulative hazard of a patient at the model's `centre`. Every array but `times` starts with a zero."""

    times: FloatArray
    hazard: FloatArray
    variance: FloatArray  # of `hazard`, given the coefficients
    drift_at: FloatArray  # values of `hazard`, between which `drift` is linear
    drift: FloatArray  # minus the derivative of `hazard` in each coefficient

    def taken(self, times: FloatArray) -> IntArray:
        """How many jumps have happened by each time."""
        return np.searchsorted(self.times, times + slack(times), side="right")

    def drift_by(self, hazard: FloatArray) -> FloatArray:
        place = np.interp(hazard, self.drift_at, np.arange(len(self.drift_at)))
        below = place.astype(np.intp)
        above = np.minimum(below + 1, len(self.drift_at) - 1)
        return self.drift[below] + (place - below)[:, None] * (self.drift[above] - self.drift[below])

    def pooled(self) -> "Baseline":
        """Drift is the risk sets' mean predictors: kept at every time, its differences would be patients' rows."""
        events = np.r_[0, np.cumsum(np.diff(self.hazard) ** 2 / np.maximum(np.diff(self.variance), 1e-300))]
        size = max(FEWEST_EVENTS_POOLED - 1e-6, events[-1] / MOST_POOLS)
        # From the end, where the risk sets change fastest, so that the events left over join the first pool.
        kept = [len(events) - 1]
        while events[kept[-1]] >= size:
            kept.append(int(np.searchsorted(events, events[kept[-1]] - size, side="right")) - 1)
        drift_at = self.hazard[[0, *reversed(kept[:-1])]]
        return msgspec.structs.replace(self, drift_at=drift_at, drift=self.drift_by(drift_at))


class Hazard(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    coefficients: FloatArray
    covariance: FloatArray
    baselines: tuple[Baseline, ...]  # one for each stratum


class HazardsModel(StoredModel, frozen=True, kw_only=True):
    terms: tuple[Term, ...]
    centre: FloatArray  # of each design column
    hazards: tuple[Hazard, ...]  # one for each outcome

    def risk_after(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        raise NotImplementedError

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        return self.risk_after(patients, times, self.span[0])

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        # Starting afresh, not dividing, also answers for a patient who had next to no chance of getting this far.
        return self.risk_after(patients, times, self.check_times(times, survived))

    def jump_times(self) -> FloatArray:
        return np.unique(np.concatenate([baseline.times for hazard in self.hazards for baseline in hazard.baselines]))

    def pooled(self) -> Self:
        """The same risks, and nearly the same errors, with nothing from which a patient's values could be read."""
        hazards = tuple(
            msgspec.structs.replace(hazard, baselines=tuple(baseline.pooled() for baseline in hazard.baselines))
            for hazard in self.hazards
        )
        return msgspec.structs.replace(self, hazards=hazards)

    def scores(self, patients: Patients) -> FloatArray:
        """Each patient's hazard ratio against the centre, for each outcome."""
        coefficients = np.array([hazard.coefficients for hazard in self.hazards])
        predictors = linear_predictors(self.terms, patients, coefficients) - (coefficients @ self.centre)[:, None]
        return np.asarray(np.exp(predictors.clip(-LARGEST_PREDICTOR, LARGEST_PREDICTOR)).T)

    def lone_risks(self, patients: Patients, stratum: IntArray | None, times: FloatArray, start: float) -> FloatArray:
        """1 - exp(-H) for each outcome as if it were the only one, shaped patients x times x outcomes."""
        scores = self.scores(patients).T
        risks = np.empty((len(scores), len(times), scores.shape[1]))
        for score, baselines, out in zip(scores, self._baselines, risks, strict=True):
            hazard = baselines.hazard_between(start, times)
            np.multiply(hazard if stratum is None else hazard.take(stratum, axis=1), -score, out=out)
        return np.negative(np.expm1(risks, out=risks), out=risks).T

    @cached_property
    def _baselines(self) -> list["_EveryStratum"]:
        return [_EveryStratum(hazard.baselines) for hazard in self.hazards]

    def mean_risk_se(
        self, patients: Patients, stratum: IntArray, outcomes: slice, times: FloatArray, start: float
    ) -> FloatArray:
        """Errors for these outcomes, taken to compete, and for their sum."""
        hazards, scores = self.hazards[outcomes], self.scores(patients)[:, outcomes]
        variance = np.zeros((len(times), len(hazards) + 1))
        if np.isnan(scores).any() or (stratum < 0).any() or not len(scores):
            return variance + np.nan
        if len(scores) > MOST_PATIENTS_FOR_VARIANCE:
            spread = np.linspace(0.5, MOST_PATIENTS_FOR_VARIANCE - 0.5, MOST_PATIENTS_FOR_VARIANCE)
            places = (spread * len(scores) / MOST_PATIENTS_FOR_VARIANCE).astype(np.intp)
            chosen = np.lexsort((scores[:, 0], stratum))[places]
            patients, stratum, scores = take(patients, chosen), stratum[chosen], scores[chosen]
        design = design_matrix(self.terms, patients) - self.centre
        gradient = np.zeros((len(hazards), *variance.shape, len(self.centre)))
        for code, rows in rows_by_stratum(stratum):
            steps, asked = _steps([hazard.baselines[code] for hazard in hazards], start, times)
            own_variance, own_gradient = summed_risk_uncertainty(design[rows], scores[rows], steps, asked)
            variance += own_variance
            gradient += own_gradient
        for hazard, part in zip(hazards, gradient, strict=True):
            variance += (part @ hazard.covariance.reshape(2 * self.centre.shape) * part).sum(axis=2)
        return np.sqrt(np.maximum(variance, 0.0)) / len(scores)


def rows_by_stratum(stratum: IntArray) -> Iterator[tuple[int, IntArray]]:
    order = np.argsort(stratum, kind="stable")
    for code, (first, end) in enumerate(pairwise(np.bincount(stratum + 1).cumsum().tolist())):
        if end > first:
            yield code, order[first:end]


class _EveryStratum:
    """One outcome's baselines end to end, so that one search reads them all."""

    def __init__(self, baselines: Sequence[Baseline]) -> None:
        self._strata = np.arange(len(baselines))
        self._hazard = np.concatenate([baseline.hazard for baseline in baselines])
        # Complex numbers sort by their real part and then their imaginary: here by stratum and then by time.
        times = np.concatenate([baseline.times for baseline in baselines])
        self._keys = self._strata.repeat([len(baseline.times) for baseline in baselines]) + 1j * times

    def hazard_between(self, start: float, times: FloatArray) -> FloatArray:
        """Shaped times x strata."""
        asked = self._strata[:, None] + 1j * reading_times(start, times)
        hazard = self._hazard[self._keys.searchsorted(asked, side="right").T + self._strata]
        return np.asarray(hazard[1:] - hazard[0])


def reading_times(start: float, times: FloatArray) -> FloatArray:
    """Where to read a baseline for `start` and then each time. Events on the first day lie after a start of zero."""
    moments = np.concatenate([[start], times])
    moments += slack(moments)
    if start <= 0:
        moments[0] = -1.0
    return np.asarray(np.maximum(moments, moments[0]))


def _steps(baselines: Sequence[Baseline], start: float, times: FloatArray) -> tuple[Steps, IntArray]:
    """Steps that end at each time, and where causes compete, often enough for their shares to hold within one."""
    ends = [times]
    if len(baselines) > 1:
        ends += [one.times[:: len(one.times) // STEPS_FOR_VARIANCE + 1] for one in baselines]
    grid = np.unique(np.concatenate(ends))
    grid = grid[grid <= times.max(initial=start)]
    moments = reading_times(start, grid)
    taken = [(baseline, baseline.times.searchsorted(moments, side="right")) for baseline in baselines]
    steps = Steps(
        np.diff([baseline.hazard[places] for baseline, places in taken], axis=1),
        np.diff([baseline.variance[places] for baseline, places in taken], axis=1),
        np.diff([baseline.drift_by(baseline.hazard[places]) for baseline, places in taken], axis=1),
    )
    return steps, np.searchsorted(grid, times)
