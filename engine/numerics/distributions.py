"""The mixture model's distributions of time to death, each with a level and a shape."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import FloatArray
from engine.numerics.links import cumulative_hazard

Distribution = Literal["log_logistic", "weibull", "gompertz"]
DISTRIBUTION_NAMES: dict[Distribution, str] = {
    "log_logistic": "log-logistic",
    "weibull": "Weibull",
    "gompertz": "Gompertz",
}


@dataclass(frozen=True, slots=True, eq=False)
class LogSurvival:
    """Log survival and its derivatives. Second derivatives are worked out only for those who ask."""

    value: FloatArray
    by_level: FloatArray
    _bend: FloatArray
    _index_by_shape: FloatArray
    _index_bend: FloatArray | float

    @property
    def by_shape(self) -> FloatArray:
        return -self.by_level * self._index_by_shape

    def second_derivatives(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """By level twice, by level and shape, and by shape twice."""
        mixed = self._bend * self._index_by_shape
        return -self._bend, mixed, -mixed * self._index_by_shape - self.by_level * self._index_bend


def log_survival(distribution: Distribution, level: FloatArray, shape: FloatArray, time: FloatArray) -> LogSurvival:
    """Survival is expit(v) or exp(-exp(-v)), with v = level + shape × log time but for Gompertz. At time 0 it is 1."""
    begun = time > 0
    log_time = np.log(np.where(begun, time, 1.0))
    bend: FloatArray | float = 0.0
    if distribution == "gompertz":
        growth, slope, curvature = _log_mean_growth(shape * time)
        index, by_shape, bend = log_time + growth - level, slope * time, curvature * time * time
    else:
        index, by_shape = -level - shape * log_time, -log_time
    if not begun.all():
        index = index + np.where(begun, 0.0, -np.inf)
    hazard, first, second = cumulative_hazard("odds" if distribution == "log_logistic" else "hazard", index)
    return LogSurvival(-hazard, first, second, by_shape, bend)


def _log_mean_growth(x: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """log((exp(x) - 1) / x) with two derivatives, by its series where the closed form cancels."""
    near = np.abs(x) < 0.02
    size = np.where(near, 1.0, np.abs(x))
    gone, inverse, square = -np.expm1(-size), 1 / size, x * x
    value = np.where(near, x / 2 + square * (1 / 24 - square / 2880), np.maximum(x, 0) + np.log(gone * inverse))
    odd = np.where(near, x * (1 / 12 - square / 720), np.sign(x) * (1 / gone - inverse - 0.5))
    return value, 0.5 + odd, np.where(near, 1 / 12 - square / 240, inverse * inverse - (1 - gone) / (gone * gone))
