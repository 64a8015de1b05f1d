"""A cohort's curves, group by group, with the tests between them."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.curves.aalen_johansen import incidence_curve
from engine.curves.comparison import Comparison, gray, log_rank
from engine.curves.curve import Curve, Estimates, Tally, tally
from engine.curves.kaplan_meier import survival_curve
from engine.errors import Refusal
from engine.numerics.risk_sets import risk_sets, slack
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion

MOST_STRATA = 500


@dataclass(frozen=True, slots=True, eq=False)
class GroupCurves:
    label: str
    cohort: Cohort
    counts: Tally  # with every cause as an event
    survival: Curve
    incidence: dict[str, Curve]
    first_entry: float

    def read(self, curve: Curve, times: FloatArray) -> Estimates:
        """One of its curves at some times. Until the first late entry nobody was watched, so nothing is known."""
        unwatched = (times > self.cohort.landmark + slack(times)) & (times <= self.first_entry)
        return curve.at(np.where(unwatched, np.nan, times))

    def at_risk(self, times: FloatArray) -> FloatArray:
        """Up to a landmark, those who reached it."""
        landmark = self.cohort.landmark
        return self.survival.at_risk(np.maximum(times, landmark + 3 * slack(landmark)) if landmark else times)


@dataclass(frozen=True, slots=True, eq=False)
class GroupedCurves:
    cohort: Cohort
    by: str | None
    cause: str  # of the survival curves: other causes are censored
    strata: str | None
    groups: list[GroupCurves]
    log_rank: Comparison | None  # None for a single group
    gray: dict[str, Comparison]  # empty for a single group, or where patients enter late

    @property
    def end(self) -> float:
        return max(group.survival.end for group in self.groups)

    @property
    def first_entry(self) -> float:
        return min(group.first_entry for group in self.groups)

    def last_shared(self, times: FloatArray) -> float | None:
        """The latest of these times that every group's follow-up reaches."""
        shared = (times > self.cohort.landmark) & (times - slack(times) <= min(g.survival.end for g in self.groups))
        return float(times[shared].max()) if shared.any() else None


def enters_late(cohort: Cohort) -> bool:
    """Whether some patients join after the others. At a landmark they all join together."""
    return cohort.entry is not None and bool((cohort.entry > cohort.landmark).any())


def first_entry(cohort: Cohort) -> float:
    return 0.0 if cohort.entry is None else float(cohort.entry.min())


def grouped_curves(cohort: Cohort, by: str | None, cause: str, strata: str | None, progress: Progress) -> GroupedCurves:
    """Every patient must have a value in `by` and in `strata`."""
    parts = cohort.groups(by)
    groups = []
    for place, (label, part) in enumerate(parts.items()):
        groups.append(
            _curves_of(label, part, cause, portion(progress, place / len(parts) / 2, (place + 1) / len(parts) / 2))
        )
    if by is None or len(groups) < 2:
        return GroupedCurves(cohort, by, cause, strata, groups, None, {})

    progress(0.5, "Comparing the groups")
    codes = cohort.column(by).as_labels().without_empty_levels().codes
    stratum = None if strata is None else cohort.column(strata).as_labels().without_empty_levels()
    if stratum is not None and len(stratum.levels) > MOST_STRATA:
        raise Refusal(f'"{strata}" has too many different values to be strata.', "Group it into bands first.")
    late = enters_late(cohort)
    sets = risk_sets(cohort.time, cohort.entry if late else None, None if stratum is None else stratum.codes)
    progress(0.6, "Comparing the groups")
    overall = log_rank(sets, cohort.events(cause), codes)
    marks = np.linspace(0.65, 1, len(cohort.causes) + 1)
    by_cause = {
        name: gray(sets, cohort.status, codes, code, portion(progress, marks[code - 1], marks[code]))
        for code, name in enumerate(() if late else cohort.causes, 1)
    }
    return GroupedCurves(cohort, by, cause, strata, groups, overall, by_cause)


def _curves_of(label: str, cohort: Cohort, cause: str, progress: Progress) -> GroupCurves:
    doing = "Estimating the curves"
    progress(0, doing)
    counts = tally(cohort.time, cohort.status, cohort.entry)
    progress(0.3, doing)
    survival = survival_curve(counts if cause == ALL_CAUSES else Tally(counts.sets, cohort.events(cause), cohort.entry))
    incidence = {}
    for code, name in enumerate(cohort.causes, 1):
        progress(0.4 + 0.6 * (code - 1) / len(cohort.causes), doing)
        incidence[name] = incidence_curve(counts, code)
    return GroupCurves(label, cohort, counts, survival, incidence, first_entry(cohort))
