"""Patients in order of risk, sorted once for every measure that compares them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.sorting import sorted_with_order


@dataclass(frozen=True, slots=True, eq=False)
class Members:
    """Some of the patients, from the lowest risk to the highest."""

    rows: IntArray
    ranks: IntArray  # among everyone; equal risks share one
    below: IntArray  # how many of them lie below each rank, and last how many there are

    def around(self, others: "Members") -> tuple[IntArray, IntArray]:
        """For each of `others`, how many of these have a lower risk, and how many have one that is no higher."""
        return self.below.take(others.ranks), self.below[1:].take(others.ranks)


@dataclass(frozen=True, eq=False)
class Ranking:
    order: IntArray
    is_new: BoolArray  # in that order, where the risk rises
    ordered: FloatArray  # the risks in that order

    @property
    def distinct(self) -> FloatArray:
        """The risk at each rank."""
        return self.ordered[self.is_new]

    @property
    def varies(self) -> bool:
        return bool(self.ordered[0] < self.ordered[-1])

    def among(self, which: BoolArray) -> Members:
        places = which.take(self.order).nonzero()[0]
        ranks = self._ranks.take(places)
        below = np.bincount(ranks + 1, minlength=int(self._ranks[-1]) + 2)
        return Members(self.order.take(places), ranks, below.cumsum(out=below))

    @cached_property
    def _ranks(self) -> IntArray:
        return np.cumsum(self.is_new, dtype=np.intp) - 1


def ranking_of(risk: FloatArray, like: Ranking | None = None) -> Ranking:
    """Most models order patients alike at every time, so `like` usually saves the sort."""
    ordered, order = sorted_with_order(risk) if like is None else (risk.take(like.order), like.order)
    if like is not None and (ordered[1:] < ordered[:-1]).any():
        return ranking_of(risk)
    return Ranking(order, np.concatenate([[True], ordered[1:] > ordered[:-1]]), ordered)
