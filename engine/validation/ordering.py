"""Measures that use when events happened, not only whether: concordance and the calibration slope."""

from math import nan

import numpy as np

from engine.arrays import FloatArray
from engine.numerics.concordance import Concordance, concordance
from engine.numerics.newton import maximise
from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood
from engine.numerics.regression import regress
from engine.numerics.risk_sets import slack
from engine.progress import Progress, silent
from engine.validation.accuracy import Accuracy
from engine.validation.calibration import NEAREST_TO_CERTAIN
from engine.validation.censoring import CASE, COMPETING


def harrell(accuracy: Accuracy, counts: FloatArray | None = None, *, with_se: bool = True) -> Concordance:
    """After a competing event a patient can never be a case, so counts as outlasting them all (Wolbers)."""
    follow_up = _until_horizon(accuracy)
    time = follow_up.time
    if follow_up.competing is not None:
        time = np.where(follow_up.competing, accuracy.horizon.time, time)
    return concordance(time, follow_up.event, accuracy.risk, weights=counts, with_se=with_se)


def uno(accuracy: Accuracy) -> Concordance:
    """Not with competing events, for which its censoring weights are not made."""
    follow_up = _until_horizon(accuracy)
    if follow_up.competing is not None:
        return Concordance(nan, nan)
    return concordance(follow_up.time, follow_up.event, accuracy.risk, uno=True)


def slope(accuracy: Accuracy, progress: Progress = silent) -> tuple[float, float]:
    """The Cox or Fine-Gray coefficient of log(-log(1 - risk)), and its error."""
    follow_up, index = _until_horizon(accuracy), _index(accuracy)
    if not follow_up.event.any() or len(accuracy.ranking.distinct) < 2:
        return nan, nan
    regression = regress(EventTimes(follow_up), index, progress, start=np.ones(1))
    return (float(regression.estimate[0]), float(regression.se[0])) if regression.sound else (nan, nan)


def harrell_and_slope(accuracy: Accuracy, counts: FloatArray | None = None) -> FloatArray:
    """Both without their errors, in a bootstrap sample or in the original patients."""
    rows = np.arange(len(accuracy.risk)) if counts is None else np.flatnonzero(counts)
    follow_up = _until_horizon(accuracy).take(rows)
    if not follow_up.event.any():
        return np.full(2, nan)
    estimates = np.array([harrell(accuracy, counts, with_se=False).estimate, nan])
    if len(accuracy.ranking.distinct) > 1:
        times = EventTimes(follow_up, None if counts is None else counts[rows])
        best = maximise(PartialLikelihood(times, _index(accuracy)[rows]), np.ones(1), tolerance=1e-2)
        estimates[1] = best.estimate[0] if best.converged and not best.diverging.any() else nan
    return estimates


def _until_horizon(accuracy: Accuracy) -> FollowUp:
    follow_up, horizon = accuracy.horizon.follow_up, accuracy.horizon.time
    by_then = follow_up.time <= horizon + slack(horizon)
    others = follow_up.status == COMPETING
    competing = others & by_then if others.any() else None
    time, event = np.where(by_then, follow_up.time, horizon), by_then & (follow_up.status == CASE)
    return FollowUp(time, event, efron=competing is None, competing=competing)


def _index(accuracy: Accuracy) -> FloatArray:
    index = np.log(-np.log1p(-np.clip(accuracy.risk, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)))
    return np.asarray(index - index.mean())[:, None]
