"""Predicted against observed risk: by groups, as a test, and as a smooth curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import expit, log_expit, logit

from engine.arrays import FloatArray, IntArray
from engine.curves.curve import Estimates
from engine.numerics.inference import chi_squared_p
from engine.numerics.newton import maximise
from engine.numerics.ranking import Ranking
from engine.numerics.splines import spline_basis
from engine.validation.accuracy import Accuracy
from engine.validation.observed import Observed

NEAREST_TO_CERTAIN = 1e-12
_BINS = 400
_FEWEST_FOR_A_CURVE = 20  # cases, and likewise controls


@dataclass(frozen=True, slots=True, eq=False)
class Grouping:
    """Patients in groups of about equal size, from the lowest predicted risk to the highest."""

    order: IntArray
    starts: IntArray
    members: list[IntArray]
    observed: list[Observed]

    def means(self, values: FloatArray) -> FloatArray:
        """Along the last axis."""
        return np.stack([values.take(rows, axis=-1).mean(axis=-1) for rows in self.members], axis=-1)

    def observed_at(self, time: float) -> Estimates:
        each = [group.at(np.array([time])) for group in self.observed]
        return Estimates(*np.array([[e.estimate[0], e.se[0], e.lower[0], e.upper[0]] for e in each]).T)


def grouping_of(ranking: Ranking, observed: Observed, count: int, like: Grouping | None = None) -> Grouping:
    """Cut at the quantiles of risk, closed on the right. Equal risks stay together, so there may be fewer groups."""
    size = len(ranking.order)
    rises = np.append(np.flatnonzero(ranking.is_new), size)
    after_cuts = rises[np.searchsorted(rises, (size - 1) * np.arange(1, count) // count, side="right")]
    starts = np.unique(np.append(0, after_cuts[after_cuts < size]))
    if like is not None and like.order is ranking.order and np.array_equal(starts, like.starts):
        return like
    members = np.split(ranking.order, starts[1:])
    return Grouping(ranking.order, starts, members, [observed.take(rows) for rows in members])


@dataclass(frozen=True, slots=True, eq=False)
class Calibration:
    sizes: IntArray
    predicted: FloatArray
    observed: Estimates

    @property
    def hosmer_lemeshow(self) -> float:
        return _sum_of_squares(self, self.predicted * (1 - self.predicted) / self.sizes)

    @property
    def greenwood_nam_dagostino(self) -> float:
        """Undefined if a group has no events, or nothing else."""
        return _sum_of_squares(self, self.observed.se**2)


def calibration_of(grouping: Grouping, risk: FloatArray, time: float) -> Calibration:
    return Calibration(
        np.array([len(rows) for rows in grouping.members]), grouping.means(risk), grouping.observed_at(time)
    )


@dataclass(frozen=True, slots=True)
class CalibrationTest:
    name: str
    chisq: float
    df: int
    p: float


def calibration_test(calibration: Calibration, *, binomial: bool, own_patients: bool) -> CalibrationTest:
    """`binomial` says that every patient's outcome is known, so that Hosmer and Lemeshow's variance holds."""
    groups = len(calibration.sizes)
    if binomial:
        name, chisq, df = "Hosmer-Lemeshow", calibration.hosmer_lemeshow, groups - 2 * own_patients
    else:
        name, chisq, df = "Greenwood-Nam-D'Agostino", calibration.greenwood_nam_dagostino, groups - 1
    return CalibrationTest(name, chisq, max(df, 0), chi_squared_p(chisq, df) if df > 0 and chisq >= 0 else nan)


@dataclass(frozen=True, slots=True, eq=False)
class SmoothCurve:
    predicted: FloatArray
    observed: FloatArray
    mean_gap: float  # the integrated calibration index


def smooth_curve(accuracy: Accuracy, grouping: Grouping, calibration: Calibration) -> SmoothCurve | None:
    """A logistic regression of the weighted outcomes on a spline in the log odds of the predicted risk."""
    order, cases_known = grouping.order, accuracy.horizon.cases
    if min(cases_known, int(np.count_nonzero(accuracy.horizon.control))) < _FEWEST_FOR_A_CURVE:
        return None
    starts = np.union1d(np.arange(_BINS) * len(order) // _BINS, grouping.starts)
    sizes = np.diff(starts, append=len(order))
    cases, controls = (_sums_by_bin(weights, accuracy.ranking, starts) for weights in accuracy.weighted)
    risk = np.add.reduceat(accuracy.ranking.ordered, starts) / sizes
    risk = np.clip(risk, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)
    # Matching each group's own estimate allows for censoring that is heavier at some levels of risk.
    group = np.searchsorted(grouping.starts, starts, side="right") - 1
    share = calibration.observed.estimate
    cases = _scaled_to(cases, group, calibration.sizes * share)
    controls = _scaled_to(controls, group, calibration.sizes * (1 - share))

    odds = logit(risk)
    quantiles: Sequence[float] = (0.1, 0.5, 0.9) if cases_known < 100 else (0.05, 0.35, 0.65, 0.95)
    knots = np.quantile(odds, quantiles)
    if np.diff(knots).min() < 1e-6 or np.count_nonzero(accuracy.ranking.is_new) <= len(knots):
        return None
    basis = spline_basis(odds, knots)
    design = np.column_stack([np.ones(len(odds)), (basis - basis.mean(axis=0)) / basis.std(axis=0)])

    def likelihood(effects: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        index = design @ effects
        chance, known = expit(index), cases + controls
        loglik = float(cases @ log_expit(index) + controls @ log_expit(-index))
        return loglik, design.T @ (cases - known * chance), design.T * (known * chance * (1 - chance)) @ design

    best = maximise(likelihood, np.zeros(design.shape[1]), tolerance=1e-8)
    if not best.converged or best.diverging.any():
        return None
    smooth = expit(design @ best.estimate)
    inner = (starts >= 0.01 * len(order)) & (starts <= 0.99 * len(order))
    return SmoothCurve(risk[inner], smooth[inner], float(sizes @ np.abs(smooth - risk)) / len(order))


def _sums_by_bin(values: FloatArray, ranking: Ranking, starts: IntArray) -> FloatArray:
    """Where a bin's edge parts equal risks they are shared evenly, so that the order of the rows does not matter."""
    rises, running = np.flatnonzero(ranking.is_new), np.append(0.0, values.take(ranking.order).cumsum())
    rises, edges = np.append(rises, len(values)), np.append(starts, len(values))
    return np.asarray(np.diff(np.interp(edges, rises, running[rises])))


def _scaled_to(values: FloatArray, group: IntArray, totals: FloatArray) -> FloatArray:
    sums = np.bincount(group, values)
    return values * np.divide(totals, sums, out=np.ones_like(totals), where=(sums > 0) & (totals > 0))[group]


def _sum_of_squares(calibration: Calibration, variance: FloatArray) -> float:
    if not (variance > 0).all():
        return nan
    return float(((calibration.observed.estimate - calibration.predicted) ** 2 / variance).sum())
