"""Predictions from a Cox model of one outcome, or of each cause combined."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import Patients, count_of
from engine.errors import Refusal
from engine.numerics.incidence import ProductLimit
from engine.numerics.risk_sets import slack
from engine.prediction.hazards import Baseline, HazardsModel, reading_times, rows_by_stratum
from engine.prediction.terms import Categorical
from engine.results.phrases import years

Ties = Literal["efron", "breslow"]


class CoxModel(HazardsModel, frozen=True, kw_only=True, tag="cox"):
    ties: Ties
    strata: Categorical | None = None
    strata_followed_to: tuple[float, ...] = ()  # for each stratum; the span ends with the longest

    def risk_after(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        stratum = self._stratum(patients, times)
        if len(self.hazards) == 1:
            risks = self.lone_risks(patients, stratum if self.strata else None, times, start)
            risks[stratum < 0] = np.nan
            return risks
        scores, moments = self.scores(patients).T, reading_times(start, times)
        known = ~np.isnan(scores[0])
        if self.strata is None and known.all():
            return self._competing[0].risks(scores, moments).T
        risks = np.full((len(self.outcomes), len(times), len(stratum)), np.nan)
        for code, rows in rows_by_stratum(np.where(known, stratum, -1)):
            risks[:, :, rows] = self._competing[code].risks(scores.take(rows, axis=1), moments)
        return risks.T

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        start = self.check_times(times, survived)
        return self.mean_risk_se(patients, self._stratum(patients, times), slice(None), times, start)

    @cached_property
    def _competing(self) -> list["_Competing"]:
        return [_Competing(baselines) for baselines in zip(*(hazard.baselines for hazard in self.hazards), strict=True)]

    def _stratum(self, patients: Patients, times: FloatArray) -> IntArray:
        if self.strata is None:
            return np.zeros(count_of(patients), np.intp)
        codes = patients[self.strata.column].as_labels().with_levels(self.strata.levels).codes
        ends = np.array(self.strata_followed_to)
        for code in np.flatnonzero(times.max(initial=0.0) > ends + slack(ends)).tolist():
            if (codes == code).any():
                end = self.strata_followed_to[code]
                raise Refusal(
                    f'Too few patients with "{self.strata.column}" = "{self.strata.levels[code]}" were followed '
                    + (
                        f"beyond {years(end)}, so this model predicts no further for them."
                        if end > self.span[0]
                        else "for this model to predict for them."
                    )
                )
        return codes


class _Competing:
    """One stratum's baselines, on the times at which any of them jumps."""

    def __init__(self, baselines: Sequence[Baseline]) -> None:
        self._times = np.unique(np.concatenate([baseline.times for baseline in baselines]))
        reached = np.column_stack([baseline.hazard[baseline.taken(self._times)] for baseline in baselines])
        self._jumps = np.diff(reached, axis=0, prepend=0.0)
        # A large cohort comes in blocks, each asking about the same times.
        self._latest: tuple[list[int], ProductLimit] | None = None

    def risks(self, scores: FloatArray, moments: FloatArray) -> FloatArray:
        taken, latest = self._times.searchsorted(moments, side="right"), self._latest
        if latest is None or latest[0] != taken.tolist():
            self._latest = latest = taken.tolist(), ProductLimit(self._jumps[taken[0] :], taken[1:] - taken[0])
        return latest[1].risks(scores)
