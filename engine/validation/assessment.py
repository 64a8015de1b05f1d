"""Every measure of one model on one cohort, at each horizon."""

import time as clock
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Estimates
from engine.numerics.inference import Z95
from engine.numerics.risk_sets import slack
from engine.progress import Progress, portion
from engine.validation.accuracy import Accuracy, Scores, accuracies, standard_error
from engine.validation.calibration import (
    Calibration,
    CalibrationTest,
    Grouping,
    SmoothCurve,
    calibration_of,
    calibration_test,
    grouping_of,
    smooth_curve,
)
from engine.validation.optimism import Optimism, optimism_of
from engine.validation.ordering import Ordering
from engine.validation.overlap import Overlap
from engine.validation.resampling import bootstrap, percentiles
from engine.validation.scored import Scored

_SCORES, _ORDERING = Scores._fields, ("harrell", "uno", "slope")


@dataclass(frozen=True, slots=True, eq=False)
class Measure:
    """NaN throughout where it cannot be estimated."""

    apparent: float = nan
    se: float = nan
    draws: FloatArray = field(default_factory=lambda: np.empty(0))  # from bootstrap samples, if any were taken
    optimism: float = 0.0

    @property
    def estimate(self) -> float:
        return self.apparent - self.optimism

    @property
    def limits(self) -> tuple[float, float]:
        """Correcting for optimism moves the interval with the estimate."""
        if not len(self.draws) or np.isnan(self.apparent):
            return self.estimate - Z95 * self.se, self.estimate + Z95 * self.se
        lower, _, upper = percentiles(self.draws)
        return lower - self.optimism, upper - self.optimism

    @property
    def median(self) -> float:
        return percentiles(self.draws)[1] - self.optimism


@dataclass(frozen=True, slots=True, eq=False)
class Performance:
    """At one horizon."""

    accuracy: Accuracy
    auc: Measure
    brier: Measure
    ipa: Measure
    seconds: float  # for the AUC, the Brier score and their errors
    observed: Estimates
    calibration: Calibration
    test: CalibrationTest
    smooth: SmoothCurve | None = None
    harrell: Measure = Measure()
    uno: Measure = Measure()
    slope: Measure = Measure()

    @property
    def time(self) -> float:
        return self.accuracy.horizon.time

    @property
    def expected(self) -> float:
        return float(self.accuracy.risk.mean())


@dataclass(frozen=True, slots=True)
class Effort:
    samples: int
    refits: range  # from the fewest that may do to the most
    groups: int
    seed: Sequence[int]
    quick: bool  # only the AUC, the Brier score and calibration by groups


@dataclass(frozen=True, slots=True, eq=False)
class Assessment:
    scored: Scored
    overlap: Overlap
    effort: Effort
    times: tuple[float, ...]  # as asked
    estimable: tuple[Performance, ...]
    main: Performance | None
    optimism: Optimism | None

    def at(self, time: float) -> Performance | None:
        return next((each for each in self.estimable if each.time == time), None)


def assess(
    scored: Scored, overlap: Overlap, times: Sequence[float], preferred: float, effort: Effort, progress: Progress
) -> Assessment:
    """The main horizon is `preferred` if that is among those that can be estimated, and else the longest."""
    within = [time for time in times if time <= scored.longest + slack(scored.longest)]
    if not within:
        return Assessment(scored, overlap, effort, tuple(times), (), None, None)
    main = within.index(preferred if preferred in within else max(within))
    corrected = overlap.fit is not None and overlap.shared > 0 and effort.refits.stop > 0
    plain_share = 0.15 if corrected else 0.5 if effort.samples else 1.0
    each = _plain(scored, within, overlap, effort, portion(progress, 0, plain_share))
    apparent = [performance.accuracy for performance in each]
    if effort.samples:
        step = portion(progress, plain_share, 2 * plain_share)
        draws = bootstrap(apparent, effort.samples, np.random.default_rng([*effort.seed, 0]), step)
        each = [_with(one, _SCORES, "draws", draws[:, place].T) for place, one in enumerate(each)]
    optimism = None
    if corrected:
        assert overlap.fit is not None
        assert overlap.places is not None
        random, step = np.random.default_rng([*effort.seed, 1]), portion(progress, 2 * plain_share, 1)
        optimism = optimism_of(overlap.fit, overlap.places, scored, apparent, main, effort.refits, random, step)
    if optimism is not None:
        each = [_with(one, _SCORES, "optimism", excess) for one, excess in zip(each, optimism.scores, strict=True)]
        each[main] = _with(each[main], _ORDERING, "optimism", optimism.ordering)
    return Assessment(scored, overlap, effort, tuple(times), tuple(each), each[main], optimism)


def auc_difference(first: Performance, second: Performance, *, paired: bool) -> Measure:
    """`paired` is for two models on the same patients and the same bootstrap samples."""
    se = float(np.hypot(first.auc.se, second.auc.se))
    if paired:
        se = standard_error(first.accuracy.auc_influence() - second.accuracy.auc_influence())
    both_drawn = len(first.auc.draws) == len(second.auc.draws)
    draws = first.auc.draws - second.auc.draws if both_drawn else np.empty(0)
    return Measure(first.auc.apparent - second.auc.apparent, se, draws, first.auc.optimism - second.auc.optimism)


def _plain(
    scored: Scored, times: Sequence[float], overlap: Overlap, effort: Effort, progress: Progress
) -> list[Performance]:
    observed = scored.observed
    risks = scored.risks(np.array(times), progress=portion(progress, 0, 0.2))
    grouping: Grouping | None = None
    performances = []
    began = clock.perf_counter()
    for place, accuracy in enumerate(accuracies(map(observed.horizon, times), risks)):
        step = portion(progress, 0.2 + 0.8 * place / len(times), 0.2 + 0.8 * (place + 1) / len(times))
        step(0, "Comparing predictions with outcomes")
        auc = Measure(accuracy.scores.auc, standard_error(accuracy.auc_influence()))
        brier = Measure(accuracy.scores.brier, standard_error(accuracy.brier_influence()))
        seconds = clock.perf_counter() - began
        step(0.1, "Checking calibration")
        grouping = grouping_of(accuracy.ranking, observed, effort.groups, grouping)
        calibration = calibration_of(grouping, accuracy.risk, times[place])
        binomial = accuracy.horizon.censored == 0 and not scored.outcome.excess
        test = calibration_test(calibration, binomial=binomial, own_patients=overlap.shared == len(scored.cohort))
        overall = observed.at(np.array([times[place]]))
        one = Performance(accuracy, auc, brier, Measure(accuracy.scores.ipa), seconds, overall, calibration, test)
        if not effort.quick:
            one = replace(one, smooth=smooth_curve(accuracy, grouping, calibration))
        if not (effort.quick or scored.outcome.excess):  # which of the deaths are the excess ones is not known
            one = _with_ordering(one, portion(step, 0.2, 1))
        performances.append(replace(one, accuracy=replace(accuracy)))  # a copy, so that its workings are freed
        began = clock.perf_counter()
    return performances


def _with_ordering(performance: Performance, progress: Progress) -> Performance:
    ordering = Ordering(performance.accuracy.horizon, portion(progress, 0, 0))
    harrell, uno = ordering.concordances(performance.accuracy, portion(progress, 0, 0.8))
    slope = Measure(*ordering.slope(performance.accuracy, portion(progress, 0.8, 1)))
    return replace(
        performance, harrell=Measure(harrell.estimate, harrell.se), uno=Measure(uno.estimate, uno.se), slope=slope
    )


def _with(performance: Performance, measures: Sequence[str], key: str, values: FloatArray) -> Performance:
    """With one field of each of these measures set."""
    changed = {
        name: replace(getattr(performance, name), **{key: value}) for name, value in zip(measures, values, strict=True)
    }
    return replace(performance, **changed)
