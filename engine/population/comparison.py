"""One group of matched patients against the general population. Each estimate is made when first wanted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.selection import from_landmark
from engine.curves.curve import Curve, Estimates
from engine.curves.kaplan_meier import Mean, kaplan_meier, restricted_mean
from engine.numerics.risk_sets import slack
from engine.population import age_standards
from engine.population.expected import MortalityRatio, ederer1, ederer2, hakulinen
from engine.population.follow_up import FollowUp, in_days
from engine.population.matching import Matched
from engine.population.relative import NetCurve, crude_probabilities, pohar_perme, standardised, unknown
from engine.population.sums import expected_deaths
from engine.population.yearly import YearlyCurves, yearly_curves
from engine.progress import Progress, silent

Expected = Literal["ederer2", "ederer1", "hakulinen", "yearly"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """All times are years from the start."""

    matched: Matched
    times: FloatArray  # those to report
    years_lost_to: float
    closing_day: int  # since 1970, for Hakulinen's method
    progress: Progress = silent

    def older_by(self, years: float) -> "Comparison":
        return replace(self, matched=self.matched.older_by(years)) if years else self

    def having_survived(self, years: float) -> "Comparison | None":
        """None if nobody was followed from then on."""
        if not self.since <= years + slack(years) < self.observed.end:
            return None
        return replace(self, matched=self.matched.of(from_landmark(self.matched.cohort, years)))

    @property
    def since(self) -> float:
        return self.matched.cohort.landmark

    @cached_property
    def follow_up(self) -> FollowUp:
        return self.matched.follow_up(self.times)

    @cached_property
    def enters_late(self) -> bool:
        """Whether some patients come under observation later than others."""
        entry = self.follow_up.entry
        return entry is not None and bool(entry.max() > in_days(np.array(self.since)))

    @cached_property
    def observed(self) -> Curve:
        cohort = self.matched.cohort
        return kaplan_meier(cohort.time, self.follow_up.died, cohort.entry)

    @cached_property
    def expected_deaths(self) -> FloatArray:
        return expected_deaths(self.follow_up, self.progress)

    @cached_property
    def net(self) -> NetCurve:
        return pohar_perme(self.follow_up, self.progress)

    @cached_property
    def yearly(self) -> YearlyCurves:
        return yearly_curves(self.matched, self.progress)

    @property
    def mortality_ratio(self) -> MortalityRatio:
        return MortalityRatio(int(self.follow_up.died.sum()), float(self.expected_deaths.sum()))

    def expected(self, method: Expected, times: FloatArray) -> FloatArray:
        days = in_days(times)
        if method == "ederer2":
            return self.follow_up.read(ederer2(self.follow_up, self.expected_deaths), days)
        if self.enters_late:  # the others describe a group followed from one moment
            return np.full(len(times), np.nan)
        if method == "ederer1":
            return ederer1(self.matched.lines, days, float(in_days(np.array(self.since))), self.progress)
        if method == "hakulinen":
            return hakulinen(self.follow_up, self.closing_day, days, self.progress)
        return at_whole_years(self.yearly.own_age_and_year, times)

    def expected_at_times(self, method: Expected) -> FloatArray:
        if method == "ederer1":
            return self._ederer1[0]
        return self._hakulinen if method == "hakulinen" else self.expected(method, self.times)

    @property
    def expected_years(self) -> float:
        """The mean time that the general population would live until `years_lost_to`."""
        return self._ederer1[1]

    @property
    def observed_years(self) -> Mean:
        return restricted_mean(self.observed, self.years_lost_to, self.since)

    def relative(self, times: FloatArray) -> Estimates:
        """Observed over Ederer II expected survival."""
        observed, expected = self.observed.at(times), self.expected("ederer2", times)
        return Estimates(
            *(part / expected for part in (observed.estimate, observed.se, observed.lower, observed.upper))
        )

    def crude(self, times: FloatArray) -> tuple[FloatArray, FloatArray]:
        disease, other = crude_probabilities(self.follow_up, self.expected_deaths)
        return self.follow_up.read(disease, in_days(times)), self.follow_up.read(other, in_days(times))

    @cached_property
    def age_groups(self) -> dict[str, FollowUp | None]:
        """None where a group has no patients."""
        groups = zip(age_standards.AGE_GROUPS, age_standards.age_groups(self.matched.lines.age), strict=True)
        return {name: self.follow_up.take(who) if who.any() else None for name, who in groups}

    @cached_property
    def net_by_age(self) -> dict[str, Estimates]:
        days = in_days(self.times)
        return {
            name: unknown(len(days)) if part is None else pohar_perme(part, self.progress).at(days)
            for name, part in self.age_groups.items()
        }

    def standardised_net(self, standard: age_standards.Standard) -> Estimates:
        return standardised(list(self.net_by_age.values()), age_standards.WEIGHTS[standard])

    @cached_property
    def _hakulinen(self) -> FloatArray:
        return self.expected("hakulinen", self.times)

    @cached_property
    def _ederer1(self) -> tuple[FloatArray, float]:
        """At `times`, and its area, from one walk through the table: it is the dearest step."""
        span = max(self.years_lost_to - self.since, 0.0)
        steps = 2 * max(int(np.ceil(span / 2)), 2)  # the curve is smooth, so Simpson's rule needs no more than yearly
        nodes = np.linspace(self.since, self.since + span, steps + 1)
        distinct, places = np.unique(np.concatenate([nodes, self.times]), return_inverse=True)
        survival = self.expected("ederer1", distinct)[places]
        weights = np.append(1, np.tile([4, 2], steps // 2))
        weights[-1] = 1
        return survival[steps + 1 :], float(weights @ survival[: steps + 1]) * span / steps / 3


Groups = Mapping[str, Comparison]


def at_whole_years(curve: FloatArray, times: FloatArray) -> FloatArray:
    """A yearly curve has no value between whole years, or after its last."""
    years = np.rint(times).astype(np.int64)
    return np.where((years == times) & (years < len(curve)), curve[np.minimum(years, len(curve) - 1)], np.nan)
