"""The risk that some patients really had, by the estimator that matches what a model predicts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.curves.aalen_johansen import incidence_curve
from engine.curves.curve import Curve, Estimates, Tally
from engine.curves.figures import curve_line
from engine.curves.kaplan_meier import survival_curve
from engine.population.follow_up import FollowUp as DailyFollowUp
from engine.population.follow_up import in_days
from engine.population.matching import Matched
from engine.population.relative import NetCurve, pohar_perme
from engine.prediction.life_table_lines import LifeLines
from engine.results.figures import Line
from engine.validation.censoring import CASE, COMPETING, FollowUp, Horizon, horizon_at

_NET_LINE_POINTS = 120


@dataclass(frozen=True, eq=False)
class Observed:
    """For patients who were all under observation at `survived`."""

    follow_up: FollowUp
    survived: float
    population: LifeLines | None = None  # for net risk against a life table; its lines begin at `survived`

    @property
    def estimator(self) -> str:
        return "Pohar Perme" if self.population is not None else "Aalen-Johansen" if self.competing else "Kaplan-Meier"

    @cached_property
    def competing(self) -> bool:
        return bool((self.follow_up.status == COMPETING).any())

    @cached_property
    def curve(self) -> Curve:
        counts = Tally(self.follow_up.sets, self.follow_up.status)
        return incidence_curve(counts, CASE) if self.competing else survival_curve(counts)

    def take(self, rows: IntArray) -> "Observed":
        population = None if self.population is None else self.population.take(rows)
        return Observed(self.follow_up.take(rows), self.survived, population)

    def at(self, times: FloatArray) -> Estimates:
        """NaN beyond follow-up."""
        if self.population is not None:
            return self._net.at(in_days(times - self.survived)).complement
        return self.curve.at(times) if self.competing else self.curve.at(times).complement

    def horizon(self, time: float) -> Horizon:
        if self.population is None:
            return horizon_at(self.follow_up, time)
        hazard = self.population.cumulative_hazards(in_days(np.array([time - self.survived])))[:, 0]
        return horizon_at(self.follow_up, time, np.exp(-hazard))

    def line(self, label: str, colour: int | None, until: float, *, band: bool = True) -> Line:
        if self.population is None:
            x = curve_line(self.curve, since=self.survived, until=until, band=False, censor_marks=False).x
        else:
            x = np.linspace(self.survived, min(until, self.curve.end), _NET_LINE_POINTS)
        risk = self.at(x)
        limits = (risk.lower, risk.upper) if band else None
        return Line(label, x, risk.estimate, colour, steps=self.population is None, band=limits)

    @cached_property
    def _net(self) -> NetCurve:
        assert self.population is not None
        days = in_days(self.follow_up.time - self.survived)
        return pohar_perme(DailyFollowUp(self.population, days, np.equal(self.follow_up.status, CASE)))


def population_from(matched: Matched, survived: float) -> LifeLines:
    """Those alive at a later time are a cohort of their own, so their weights for other deaths start afresh."""
    lines = matched.lines
    return replace(lines, age=lines.age + survived, start=lines.start + round(float(in_days(np.array(survived)))))
