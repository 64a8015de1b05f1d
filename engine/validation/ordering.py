"""Measures that use when events happened, not only whether: concordance and the calibration slope."""

from functools import partial
from math import nan

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.numerics.concordance import Concordance, concordance
from engine.numerics.newton import maximise
from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood
from engine.numerics.regression import regress
from engine.numerics.risk_sets import slack
from engine.progress import Progress, silent
from engine.validation.accuracy import Accuracy
from engine.validation.calibration import NEAREST_TO_CERTAIN
from engine.validation.censoring import CASE, COMPETING


def harrell(accuracy: Accuracy, progress: Progress = silent) -> Concordance:
    return _concordance(accuracy)(progress=progress)


def uno(accuracy: Accuracy, progress: Progress = silent) -> Concordance:
    return _concordance(accuracy)(uno=True, progress=progress)


def slope(accuracy: Accuracy, progress: Progress = silent) -> tuple[float, float]:
    """The Cox or Fine-Gray coefficient of log(-log(1 - risk)), and its error."""
    follow_up, index = _until_horizon(accuracy), _index(accuracy)
    if not follow_up.event.any() or len(accuracy.ranking.distinct) < 2:
        return nan, nan
    regression = regress(EventTimes(follow_up), index, progress, start=np.ones(1))
    return (float(regression.estimate[0]), float(regression.se[0])) if regression.sound else (nan, nan)


def ordering_in(accuracy: Accuracy, counts: FloatArray | None = None, progress: Progress = silent) -> FloatArray:
    """Harrell's C, Uno's C and the slope without their errors, in a bootstrap sample or in the original patients."""
    rows = np.arange(len(accuracy.risk)) if counts is None else np.flatnonzero(counts)
    follow_up, weights = _until_horizon(accuracy).take(rows), None if counts is None else counts[rows]
    estimates = np.full(3, nan)
    if not follow_up.event.any():
        return estimates
    pairs = partial(_concordance(accuracy, rows), weights=weights, with_se=False, progress=progress)
    estimates[:2] = pairs().estimate, pairs(uno=True).estimate
    if len(accuracy.ranking.distinct) > 1:
        likelihood = PartialLikelihood(EventTimes(follow_up, weights), _index(accuracy)[rows])
        best = maximise(likelihood, np.ones(1), progress, tolerance=1e-2)
        estimates[2] = best.estimate[0] if best.converged and not best.diverging.any() else nan
    return estimates


def _concordance(accuracy: Accuracy, rows: IntArray | slice = slice(None)) -> partial[Concordance]:
    follow_up = _until_horizon(accuracy).take(rows)
    return partial(concordance, follow_up.time, follow_up.event, accuracy.risk[rows], competing=follow_up.competing)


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
