"""A model's performance taken apart: over time, by risk group and by subgroup."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Estimates
from engine.progress import Progress, portion
from engine.validation.accuracy import accuracies, standard_error
from engine.validation.assessment import Assessment, Measure
from engine.validation.calibration import Grouping, grouping_of
from engine.validation.resampling import LARGE_COHORT

RISK_GROUPS = 4
NO_VALUE = "(no value)"
_FEWEST_CASES_TO_DRAW = 5


@dataclass(frozen=True, slots=True, eq=False)
class OverTime:
    """Uncorrected for optimism."""

    times: FloatArray
    auc: FloatArray
    auc_se: FloatArray
    groups: Grouping  # by the risk at the main horizon
    predicted: FloatArray  # times x groups


def over_time(assessment: Assessment, progress: Progress) -> OverTime | None:
    scored, main = assessment.scored, assessment.main
    if main is None or assessment.effort.quick:
        return None
    horizons = [each.time for each in assessment.estimable]
    steps = 40 if len(scored.cohort) <= LARGE_COHORT else 10
    grid = np.linspace(scored.survived, max(horizons), steps + 1)[1:]
    times = np.union1d(grid[~np.isclose(grid[:, None], horizons).any(axis=1)], horizons)
    risks = scored.risks(times, progress=portion(progress, 0, 0.4))
    auc, se = np.full((2, len(times)), nan)
    for place, accuracy in enumerate(accuracies(map(scored.observed.horizon, times.tolist()), risks)):
        progress(0.4 + 0.6 * place / len(times), "Following the AUC over time")
        if accuracy.horizon.cases >= _FEWEST_CASES_TO_DRAW:
            auc[place], se[place] = accuracy.scores.auc, standard_error(accuracy.auc_influence())
    progress(1, "Following the AUC over time")
    groups = grouping_of(main.accuracy.ranking, scored.observed, RISK_GROUPS)
    return OverTime(times, auc, se, groups, groups.means(risks))


@dataclass(frozen=True, slots=True, eq=False)
class Subgroup:
    """One level at one horizon, uncorrected for optimism."""

    level: str
    time: float
    size: int
    cases: int
    expected: float
    observed: Estimates
    auc: Measure
    brier: float


def subgroups(assessment: Assessment, column: str, progress: Progress) -> Iterator[Subgroup]:
    cohort = assessment.scored.cohort
    members = {level: np.isin(cohort.lines, group.lines) for level, group in cohort.groups(column).items()}
    if (missing := cohort.column(column).missing).any():
        members[NO_VALUE] = missing
    for place, (level, which) in enumerate(members.items()):
        progress(place / len(members), "Looking at subgroups")
        rows = np.flatnonzero(which)
        observed = assessment.scored.observed.take(rows)
        horizons = (observed.horizon(each.time) for each in assessment.estimable)
        for accuracy in accuracies(horizons, (each.accuracy.risk[rows] for each in assessment.estimable)):
            horizon, scores = accuracy.horizon, accuracy.scores
            auc = Measure(scores.auc, standard_error(accuracy.auc_influence()))
            risk, expected = observed.at(np.array([horizon.time])), float(accuracy.risk.mean())
            yield Subgroup(level, horizon.time, len(rows), horizon.cases, expected, risk, auc, scores.brier)
