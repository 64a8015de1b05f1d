"""Measures that use when events happened, not only whether: concordance and the calibration slope."""

from math import nan

import numpy as np

from engine.arrays import FloatArray
from engine.numerics.concordance import Concordance, Pairs
from engine.numerics.newton import maximise
from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood
from engine.numerics.regression import regress
from engine.numerics.risk_sets import slack
from engine.progress import Progress, silent
from engine.validation.accuracy import Accuracy
from engine.validation.calibration import NEAREST_TO_CERTAIN
from engine.validation.censoring import CASE, COMPETING, Horizon

_DOING = "Putting the events in order"


class Ordering:
    """The order of events up to a horizon, prepared once for any risks and any samples of the patients."""

    def __init__(self, horizon: Horizon, progress: Progress = silent) -> None:
        progress(0, _DOING)
        follow_up = horizon.follow_up
        by_then = follow_up.time <= horizon.time + slack(horizon.time)
        others = follow_up.status == COMPETING
        competing = others & by_then if others.any() else None
        time, event = np.where(by_then, follow_up.time, horizon.time), by_then & (follow_up.status == CASE)
        self._times = EventTimes(FollowUp(time, event, efron=competing is None, competing=competing))
        progress(0.7, _DOING)
        self._pairs = Pairs(self._times, uno=True)
        progress(1, _DOING)

    def concordances(self, accuracy: Accuracy, progress: Progress = silent) -> list[Concordance]:
        """Harrell's and Uno's."""
        return self._pairs.with_errors(accuracy.ranking, progress)

    def slope(self, accuracy: Accuracy, progress: Progress = silent) -> tuple[float, float]:
        """The Cox or Fine-Gray coefficient of log(-log(1 - risk)), and its error."""
        if not (self._times.events.any() and accuracy.ranking.varies):
            return nan, nan
        regression = regress(self._times, _index(accuracy), progress, start=np.ones(1))
        return (float(regression.estimate[0]), float(regression.se[0])) if regression.sound else (nan, nan)

    def in_sample_and_original(self, accuracy: Accuracy, counts: FloatArray, progress: Progress = silent) -> FloatArray:
        """Harrell's C, Uno's C and the slope, without errors: a row for a bootstrap sample and one for everyone."""
        estimates = np.full((2, 3), nan)
        estimates[:, :2] = self._pairs.estimates(accuracy.ranking, np.array([counts, self._times.weights]), progress)
        if accuracy.ranking.varies:
            index, (rows, sample) = _index(accuracy), self._times.resampled(counts)
            estimates[0, 2] = _rough_slope(sample, index.take(rows, axis=0), progress)
            estimates[1, 2] = _rough_slope(self._times, index, progress)
        return estimates


def _rough_slope(times: EventTimes, index: FloatArray, progress: Progress) -> float:
    if not times.events.any():
        return nan
    best = maximise(PartialLikelihood(times, index), np.ones(1), progress, tolerance=1e-2)
    return float(best.estimate[0]) if best.converged and not best.diverging.any() else nan


def _index(accuracy: Accuracy) -> FloatArray:
    index = np.log(-np.log1p(-accuracy.risk.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)))
    return np.asarray(index - index.mean())[:, None]
