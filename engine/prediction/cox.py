"""Predictions from a Cox model of one outcome, or of each cause combined."""

from functools import cached_property
from typing import Literal

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import Patients, count_of
from engine.errors import Refusal
from engine.numerics.incidence import product_limit_risks
from engine.numerics.risk_sets import slack
from engine.prediction.hazards import HazardsModel, lone_risk, rows_by_stratum
from engine.prediction.terms import Categorical
from engine.results.phrases import years

Ties = Literal["efron", "breslow"]


class CoxModel(HazardsModel, frozen=True, kw_only=True, tag="cox"):
    ties: Ties
    strata: Categorical | None = None
    strata_followed_to: tuple[float, ...] = ()  # for each stratum; the span ends with the longest

    def risk_after(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        scores, stratum = self.scores(patients), self._stratum(patients, times)
        risks = np.full((len(scores), len(times), len(self.outcomes)), np.nan)
        for code, rows in rows_by_stratum(np.where(np.isnan(scores[:, 0]), -1, stratum)):
            if len(self.hazards) == 1:
                risks[rows, :, 0] = lone_risk(scores[rows, 0], self.hazards[0].baselines[code], start, times)
                continue
            jump_times, jumps = self._jumps[code]
            first = np.searchsorted(jump_times, start + slack(start), side="right") if start > 0 else 0
            taken = np.searchsorted(jump_times[first:], times + slack(times), side="right")
            risks[rows] = product_limit_risks(scores[rows], jumps[first:], taken)
        return risks

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        start = self.check_times(times, survived)
        return self.mean_risk_se(patients, self._stratum(patients, times), slice(None), times, start)

    @cached_property
    def _jumps(self) -> list[tuple[FloatArray, FloatArray]]:
        """For each stratum, the times at which any cause's baseline jumps, and every cause's jump then."""
        merged = []
        for baselines in zip(*(hazard.baselines for hazard in self.hazards), strict=True):
            times = np.unique(np.concatenate([baseline.times for baseline in baselines]))
            reached = np.column_stack([baseline.hazard[baseline.taken(times)] for baseline in baselines])
            merged.append((times, np.diff(reached, axis=0, prepend=0.0)))
        return merged

    def _stratum(self, patients: Patients, times: FloatArray) -> IntArray:
        if self.strata is None:
            return np.zeros(count_of(patients), np.intp)
        codes = patients[self.strata.column].as_labels().with_levels(self.strata.levels).codes
        last = times.max(initial=0.0)
        for code in np.unique(codes[codes >= 0]).tolist():
            if last > (end := self.strata_followed_to[code]) + slack(end):
                raise Refusal(
                    f'Too few patients with "{self.strata.column}" = "{self.strata.levels[code]}" were followed '
                    + (
                        f"beyond {years(end)}, so this model predicts no further for them."
                        if end > self.span[0]
                        else "for this model to predict for them."
                    )
                )
        return codes
