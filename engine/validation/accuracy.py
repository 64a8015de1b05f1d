"""AUC, Brier score, ROC curve and net benefit of predicted risks at one horizon, weighted for censoring."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.validation.censoring import Horizon


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    order: IntArray
    is_new: BoolArray  # in that order, where the risk rises
    ranks: IntArray  # equal risks share one
    ordered: FloatArray  # the risks in that order

    @property
    def distinct(self) -> FloatArray:
        """The risk at each rank."""
        return self.ordered[self.is_new]


def ranking_of(risk: FloatArray, like: Ranking | None = None) -> Ranking:
    """Most models order patients alike at every time, so `like` usually saves the sort."""
    order = np.argsort(risk) if like is None else like.order
    ordered = risk[order]
    if like is not None and (ordered[1:] < ordered[:-1]).any():
        return ranking_of(risk)
    is_new = np.concatenate([[True], ordered[1:] > ordered[:-1]])
    if like is not None and np.array_equal(is_new, like.is_new):
        return Ranking(order, is_new, like.ranks, ordered)
    ranks = np.empty(len(risk), np.intp)
    ranks[order] = np.cumsum(is_new) - 1
    return Ranking(order, is_new, ranks, ordered)


class Scores(NamedTuple):
    auc: float
    brier: float
    ipa: float  # the share by which the Brier score betters one risk for everyone


@dataclass(frozen=True, eq=False)
class Accuracy:
    horizon: Horizon
    risk: FloatArray
    ranking: Ranking

    @cached_property
    def scores(self) -> Scores:
        return self._scores(*self.weighted, *self._by_rank, len(self.risk))

    @cached_property
    def weighted(self) -> tuple[FloatArray, FloatArray]:
        """Each patient's weight as a case and as a control."""
        weights = self.horizon.follow_up.weights[self.horizon.places]
        return weights * self.horizon.case, weights * self.horizon.control

    def scores_in(self, counts: FloatArray, censoring_weights: FloatArray) -> Scores:
        """The scores in a bootstrap sample, given its `FollowUp.weights_in`."""
        weights = censoring_weights[self.horizon.places] * counts
        cases, controls = weights * self.horizon.case, weights * self.horizon.control
        by_rank = self._sum_by_rank(cases), self._sum_by_rank(controls)
        return self._scores(cases, controls, *by_rank, float(counts.sum()))

    def auc_influence(self) -> FloatArray:
        return self._with_censoring(self.auc_influence_given_weights())

    def brier_influence(self) -> FloatArray:
        return self._with_censoring(self.weighted_losses()) - self.scores.brier

    def auc_influence_given_weights(self) -> FloatArray:
        auc, (cases, controls), (cases_at, controls_at) = self.scores.auc, self.weighted, self._by_rank
        if np.isnan(auc):
            return np.full(len(cases), nan)
        all_cases, all_controls = cases_at.sum(), controls_at.sum()
        scale = len(cases) / (all_cases * all_controls)
        as_case = (_below(controls_at) - auc * all_controls) * scale
        as_control = ((1 - auc) * all_cases - _below(cases_at)) * scale
        influence: FloatArray = cases * as_case[self.ranking.ranks] + controls * as_control[self.ranking.ranks]
        return influence

    def weighted_losses(self) -> FloatArray:
        (cases, controls), (if_case, if_control) = self.weighted, self._losses
        return cases * if_case + controls * if_control

    def roc(self, most_points: int = 400) -> tuple[FloatArray, FloatArray]:
        """The shares of controls and of cases above each threshold, from (0, 0) to (1, 1)."""
        cases, controls = self._from_each_rank_on
        shown = np.unique(np.linspace(0, len(cases) - 1, most_points).round().astype(int))[::-1]
        return controls[shown] / controls[0], cases[shown] / cases[0]

    def net_benefit(self, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Per patient, of acting when the risk reaches each threshold, and of acting for everyone."""
        cases, controls = (sums / len(self.risk) for sums in self._from_each_rank_on)
        first, odds = np.searchsorted(self.ranking.distinct, thresholds), thresholds / (1 - thresholds)
        return cases[first] - odds * controls[first], cases[0] - odds * controls[0]

    @cached_property
    def _losses(self) -> tuple[FloatArray, FloatArray]:
        return np.square(1 - self.risk), np.square(self.risk)

    @cached_property
    def _by_rank(self) -> tuple[FloatArray, FloatArray]:
        return self._sum_by_rank(self.weighted[0]), self._sum_by_rank(self.weighted[1])

    @property
    def _from_each_rank_on(self) -> tuple[FloatArray, FloatArray]:
        cases, controls = (np.append(np.cumsum(sums[::-1])[::-1], 0.0) for sums in self._by_rank)
        return cases, controls

    def _sum_by_rank(self, weights: FloatArray) -> FloatArray:
        return np.bincount(self.ranking.ranks, weights).astype(np.float64, copy=False)

    def _with_censoring(self, weighted: FloatArray) -> FloatArray:
        weighted += self.horizon.follow_up.influence_of_weights(weighted, self.horizon.places)
        return weighted

    def _scores(
        self, cases: FloatArray, controls: FloatArray, cases_at: FloatArray, controls_at: FloatArray, size: float
    ) -> Scores:
        all_cases, all_controls = float(cases_at.sum()), float(controls_at.sum())
        if size == 0 or all_cases + all_controls < size * (1 - 1e-9):  # nobody in this sample was followed long enough
            return Scores(nan, nan, nan)
        brier = float(cases @ self._losses[0] + controls @ self._losses[1]) / size
        if min(all_cases, all_controls) <= 0:
            return Scores(nan, brier, nan)
        pairs = all_cases * all_controls
        return Scores(float(cases_at @ _below(controls_at)) / pairs, brier, 1 - brier * size * size / pairs)


def accuracies(horizons: Iterable[Horizon], risks: Iterable[FloatArray]) -> Iterator[Accuracy]:
    ranking = None
    for horizon, risk in zip(horizons, risks, strict=True):
        ranking = ranking_of(risk, ranking)
        yield Accuracy(horizon, risk, ranking)


def standard_error(influence: FloatArray) -> float:
    """Influence values sum to zero."""
    size = len(influence)
    return float(np.sqrt(influence @ influence / (size * (size - 1)))) if size > 1 else nan


def _below(sums: FloatArray) -> FloatArray:
    """The weight at lower ranks, with ties counting half."""
    return np.cumsum(sums) - sums / 2
