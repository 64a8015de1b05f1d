"""Whether a Cox model's hazard ratios stay the same over time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import FloatArray
from engine.curves.kaplan_meier import kaplan_meier
from engine.numerics.inference import Z95
from engine.numerics.regression import Regression
from engine.numerics.splines import spline_basis

TimeScale = Literal["km", "identity", "log"]


def time_course(regression: Regression, scale: TimeScale) -> FloatArray:
    """Each event time on the scale along which a trend is sought, stretched from 0 to 1."""
    follow_up, times = regression.point.times.follow_up, regression.point.times.sets.times[:-1]
    if scale == "km":
        curve = kaplan_meier(follow_up.time, follow_up.event, follow_up.entry)
        distinct, place = np.unique(times, return_inverse=True)
        course = 1 - np.r_[1.0, curve.at(distinct).estimate[:-1]][place]
    else:
        course = np.log(np.maximum(times, 0.5 / DAYS_PER_YEAR)) if scale == "log" else times
    return np.append((course - course.min()) / (np.ptp(course) or 1.0), 0.0)


def trend_tests(
    regression: Regression, course: FloatArray, groups: list[slice], pulse: Callable[[], None] = lambda: None
) -> list[float]:
    """The exact score test for adding each group of columns x the course; NaN where that has no information."""
    point = regression.point
    pulse()
    score, mixed = point.score(course), point.information(course)
    pulse()
    whole = point.information(course**2)
    variance = whole - mixed @ regression.maximum.covariance @ mixed

    def chi_squared(group: slice) -> float:
        values, vectors = np.linalg.eigh(variance[group, group])
        if not values[0] > 1e-13 * max(np.diag(whole)[group].max(), 1.0):
            return np.nan
        return float(((score[group] @ vectors) ** 2 / values).sum())

    return [chi_squared(group) for group in groups]


@dataclass(frozen=True, slots=True, eq=False)
class EffectOverTime:
    """Scaled Schoenfeld residuals, in the order of time, and a smooth curve through them."""

    time: FloatArray
    residual: FloatArray
    smooth: FloatArray
    margin: FloatArray  # half of the curve's 95% interval


def effects_over_time(regression: Regression, course: FloatArray, contrasts: FloatArray) -> list[EffectOverTime]:
    """For each column of `contrasts`, that combination of the coefficients."""
    point, times = regression.point, regression.point.times
    rows = np.flatnonzero(times.follow_up.event)
    rows = rows[np.argsort(times.follow_up.time[rows], kind="stable")]
    place, towards = times.sets.last[rows], regression.covariance @ contrasts
    means = (point.risk_set_means(1) @ towards)[place] / times.events[place, None]
    residuals = len(rows) * (point.matrix[rows] @ towards - means) + regression.estimate @ contrasts
    knots = np.unique(np.quantile(course[place], [0, 1 / 3, 2 / 3, 1], method="nearest"))
    basis = np.linalg.qr(np.column_stack([np.ones(len(rows)), spline_basis(course[place], knots)]))[0]
    smooth, leverage = basis @ (basis.T @ residuals), (basis**2).sum(axis=1)
    variances = len(rows) * (contrasts * towards).sum(axis=0)
    return [
        EffectOverTime(times.follow_up.time[rows], residuals[:, k], smooth[:, k], Z95 * np.sqrt(variance * leverage))
        for k, variance in enumerate(variances)
    ]
