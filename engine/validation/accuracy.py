"""AUC, Brier score, ROC curve and net benefit of predicted risks at one horizon, weighted for censoring."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.numerics.ranking import Members, Ranking, ranking_of
from engine.validation.censoring import Horizon, Samples


class Scores(NamedTuple):
    auc: float
    brier: float
    ipa: float  # the share by which the Brier score betters one risk for everyone


class _Side:
    """The cases or the controls, in order of risk."""

    def __init__(self, accuracy: "Accuracy", share: FloatArray, outcome: float) -> None:
        horizon = accuracy.horizon
        self.members: Members = accuracy.ranking.among(share != 0)
        self._places = horizon.places.take(self.members.rows)
        self._share = share.take(self.members.rows) if horizon.net else None
        self.losses = np.square(accuracy.risk.take(self.members.rows) - outcome)

    def weights_in(self, samples: Samples) -> FloatArray:
        weights = samples.weights.take(self._places, axis=1)
        if samples.counts is not None:
            weights *= samples.counts.take(self.members.rows, axis=1)
        return weights if self._share is None else weights * self._share


@dataclass(frozen=True, eq=False)
class Accuracy:
    horizon: Horizon
    risk: FloatArray
    ranking: Ranking

    @cached_property
    def scores(self) -> Scores:
        cases, controls = self._weights
        return Scores(*self._scores(cases, controls, self._controls_outranked, len(self.risk)).tolist())

    @property
    def weighted(self) -> tuple[FloatArray, FloatArray]:
        """Each patient's weight as a case and as a control."""
        weights = self.horizon.follow_up.whole.weights[0].take(self.horizon.places)
        return weights * self.horizon.case, weights * self.horizon.control

    def scores_in(self, samples: Samples) -> FloatArray:
        """Shaped samples x Scores."""
        cases, controls = (side.weights_in(samples) for side in self._sides)
        return self._scores(cases, controls, _below(controls, *self._among_controls), samples.sizes).T

    def auc_influence(self) -> FloatArray:
        return self._with_censoring(self.auc_influence_given_weights())

    def brier_influence(self) -> FloatArray:
        return self._with_censoring(self.weighted_losses()) - self.scores.brier

    def auc_influence_given_weights(self) -> FloatArray:
        auc, (cases, controls), (case_side, control_side) = self.scores.auc, self._weights, self._sides
        if np.isnan(auc):
            return np.full(len(self.risk), nan)
        all_cases, all_controls = cases.sum(), controls.sum()
        scale = len(self.risk) / (all_cases * all_controls)
        as_case = self._controls_outranked - auc * all_controls
        as_control = (1 - auc) * all_cases - _below(cases, *case_side.members.around(control_side.members))
        return self._by_patient(as_case * scale, as_control * scale)

    def weighted_losses(self) -> FloatArray:
        return self._by_patient(*(side.losses for side in self._sides))

    def roc(self, most_points: int = 400) -> tuple[FloatArray, FloatArray]:
        """The shares of controls and of cases above each threshold, from (0, 0) to (1, 1)."""
        ranks = np.count_nonzero(self.ranking.is_new)
        cases, controls = self._from_ranks_on(np.unique(np.linspace(0, ranks, most_points).round().astype(int))[::-1])
        return controls / controls[-1], cases / cases[-1]

    def net_benefit(self, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Per patient, of acting when the risk reaches each threshold, and of acting for everyone."""
        first, odds = np.searchsorted(self.ranking.distinct, thresholds), thresholds / (1 - thresholds)
        cases, controls = self._from_ranks_on(np.append(0, first)) / len(self.risk)
        return cases[1:] - odds * controls[1:], cases[0] - odds * controls[0]

    @cached_property
    def _sides(self) -> tuple[_Side, _Side]:
        return _Side(self, self.horizon.case, 1.0), _Side(self, self.horizon.control, 0.0)

    @cached_property
    def _weights(self) -> list[FloatArray]:
        return [side.weights_in(self.horizon.follow_up.whole)[0] for side in self._sides]

    @cached_property
    def _among_controls(self) -> tuple[IntArray, IntArray]:
        cases, controls = self._sides
        return controls.members.around(cases.members)

    @cached_property
    def _controls_outranked(self) -> FloatArray:
        return _below(self._weights[1], *self._among_controls)

    def _from_ranks_on(self, ranks: IntArray) -> FloatArray:
        """The weight of the cases, and of the controls, at each of these ranks or above."""
        sides = zip(self._sides, self._weights, strict=True)
        return np.array([_running(weights[::-1])[len(weights) - side.members.below[ranks]] for side, weights in sides])

    def _by_patient(self, as_case: FloatArray, as_control: FloatArray) -> FloatArray:
        """Weighted, and back in the patients' own order."""
        values, (cases, controls) = np.zeros(len(self.risk)), self._sides
        values[controls.members.rows] = as_control * self._weights[1]
        values[cases.members.rows] += as_case * self._weights[0]
        return values

    def _with_censoring(self, weighted: FloatArray) -> FloatArray:
        weighted += self.horizon.follow_up.influence_of_weights(weighted, self.horizon.places)
        return weighted

    def _scores(
        self, cases: FloatArray, controls: FloatArray, outranked: FloatArray, size: FloatArray | int
    ) -> FloatArray:
        all_cases, all_controls = cases.sum(axis=-1), controls.sum(axis=-1)
        # The weights fall short if nobody in the sample was followed long enough.
        known = (size > 0) & (all_cases + all_controls >= size * (1 - 1e-9))
        brier = (cases @ self._sides[0].losses + controls @ self._sides[1].losses) / np.where(known, size, nan)
        pairs = np.where(known & (np.minimum(all_cases, all_controls) > 0), all_cases * all_controls, nan)
        return np.array([np.vecdot(cases, outranked) / pairs, brier, 1 - brier * size * size / pairs])


def accuracies(horizons: Iterable[Horizon], risks: Iterable[FloatArray]) -> Iterator[Accuracy]:
    ranking = None
    for horizon, risk in zip(horizons, risks, strict=True):
        ranking = ranking_of(risk, ranking)
        yield Accuracy(horizon, risk, ranking)


def standard_error(influence: FloatArray) -> float:
    """Influence values sum to zero."""
    size = len(influence)
    return float(np.sqrt(influence @ influence / (size * (size - 1)))) if size > 1 else nan


def _below(weights: FloatArray, lower: IntArray, no_higher: IntArray) -> FloatArray:
    """The weight at lower risks, with ties counting half."""
    running = _running(weights)
    return (running.take(lower, axis=-1) + running.take(no_higher, axis=-1)) / 2


def _running(weights: FloatArray) -> FloatArray:
    running = np.zeros((*weights.shape[:-1], weights.shape[-1] + 1))
    weights.cumsum(axis=-1, out=running[..., 1:])
    return running
