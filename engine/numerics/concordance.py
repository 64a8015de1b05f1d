"""Harrell's and Uno's C with their standard errors, without visiting every pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.blocks import group_sums
from engine.numerics.dominance import dominated_sums
from engine.numerics.partial_likelihood import EventTimes
from engine.numerics.ranking import Members, Ranking
from engine.progress import Progress, portion, silent

_DOING = "Comparing pairs of patients"


@dataclass(frozen=True, slots=True)
class Concordance:
    estimate: float  # NaN where no pair can be compared
    se: float


@dataclass(frozen=True, slots=True, eq=False)
class _Rule:
    """Pairs each of `others` with every case whose key is higher than its own."""

    others: BoolArray
    other_keys: IntArray
    case_keys: IntArray
    sign: int = 1  # -1 takes back pairs that another rule made
    competing: bool = False  # the other's follow-up had already ended, in a competing event


class Pairs:
    """Each case, with everyone who outlasted it. C is the share of these pairs in which the case had the higher risk.

    A censoring tied with an event counts as later, tied events are not compared, and tied risks score a half.
    After a competing event a patient can never be a case, so outlasts them all (Wolbers).
    Results are Harrell's and, with `uno`, then Uno's, whose pairs are weighted for censoring.
    """

    def __init__(self, times: EventTimes, *, uno: bool = False) -> None:
        assert not (uno and times.follow_up.stratum is not None), "Uno's weights are not stratified"
        self._times, self._uno = times, uno
        self._rules = [rule for rule in _rules(times) if rule.others.any()]

    def estimates(self, ranking: Ranking, copies: FloatArray, progress: Progress = silent) -> FloatArray:
        """Shaped samples x statistics, for `copies` of each patient shaped samples x patients."""
        cases, unseen = ranking.among(self._times.follow_up.event), self._unseen(copies)
        as_case = self._as_case(ranking, cases, copies, unseen, progress)
        agreeing, total = np.einsum("acsk,sc->ask", as_case, copies.take(cases.rows, axis=1))
        return np.asarray(np.divide(agreeing, total, out=np.full_like(total, np.nan), where=total > 0))

    def with_errors(self, ranking: Ranking, progress: Progress = silent) -> list[Concordance]:
        """The errors are the infinitesimal jackknife's."""
        copies = self._times.weights
        cases, unseen = ranking.among(self._times.follow_up.event), self._unseen(copies[None])
        as_case = self._as_case(ranking, cases, copies[None], unseen, portion(progress, 0, 0.4))[:, :, 0]
        involved = self._as_other(ranking, cases, unseen[:, 0], portion(progress, 0.4, 1))
        involved[:, cases.rows] += as_case
        found = []
        for place, (agreeing, total) in enumerate((copies[cases.rows] @ as_case).T.tolist()):
            if not total > 0:
                found.append(Concordance(np.nan, np.nan))
                continue
            influence = involved[0, :, place] - agreeing / total * involved[1, :, place]
            found.append(Concordance(agreeing / total, float(np.sqrt(copies @ influence**2)) / total))
        return found

    def _as_case(
        self, ranking: Ranking, cases: Members, copies: FloatArray, unseen: FloatArray, progress: Progress
    ) -> FloatArray:
        """The weight of each case's pairs that agree, and of all its pairs: 2 x cases x samples x statistics."""
        last = self._times.exits.last
        own = unseen.take(last.take(cases.rows), axis=0)
        sums = np.zeros((2, *own.shape))
        for rule, step in self._each_rule(progress):
            others = ranking.among(rule.others)
            weights = copies.take(others.rows, axis=1).T[:, :, None]
            if rule.competing:
                weights = weights * unseen.take(last.take(others.rows), axis=0)
            found = _lower_and_all(others, rule.other_keys, weights, cases, rule.case_keys, step)
            sums += found * (rule.sign if rule.competing else rule.sign * own)
        return sums * own

    def _as_other(self, ranking: Ranking, cases: Members, unseen: FloatArray, progress: Progress) -> FloatArray:
        """The same for the pairs in which each patient is not the case: 2 x patients x statistics."""
        last, copies = self._times.exits.last, self._times.weights[cases.rows, None]
        sums = np.zeros((2, len(last), unseen.shape[1]))
        for rule, step in self._each_rule(progress):
            others, top = ranking.among(rule.others), max(rule.case_keys.max(), rule.other_keys.max())
            weights = copies * unseen[last[cases.rows]] ** (1 if rule.competing else 2)
            found = _lower_and_all(cases, top - rule.case_keys, weights, others, top - rule.other_keys, step)
            found[0] = found[1] - found[0]
            sums[:, others.rows] += found * (unseen[last[others.rows]] if rule.competing else rule.sign)
        return sums

    def _each_rule(self, progress: Progress) -> Iterator[tuple[_Rule, Progress]]:
        for place, rule in enumerate(self._rules):
            yield rule, portion(progress, place / len(self._rules), (place + 1) / len(self._rules))

    def _unseen(self, copies: FloatArray) -> FloatArray:
        """Shaped exit times x samples x statistics: 1 for Harrell's C, and 1 / G(t-) for Uno's."""
        exits, follow_up = self._times.exits, self._times.follow_up
        factors = np.ones((len(exits.times), len(copies), 1 + self._uno))
        ended = follow_up.event if follow_up.competing is None else follow_up.event | follow_up.competing
        for place, counts in enumerate(copies if self._uno else ()):
            # The number at risk is n S(t-) G(t-).
            at_risk = np.maximum(exits.at_risk(counts), 1.0)
            factors[1:, place, 1] = (1 - exits.exits(counts * ended) / at_risk)[:-1].cumprod()
            factors[:, place, 1] *= counts.sum() / at_risk
        return factors


def _rules(times: EventTimes) -> Iterator[_Rule]:
    """A patient outlasts the cases at the event times numbered from `enters` up to, but not including, `leaves`."""
    sets, competing, count = times.sets, times.follow_up.competing, times.count - 1
    last = sets.last.astype(np.int32)
    leaves = np.where(last < count, last + ~times.follow_up.event, 0)
    enters = np.repeat(sets.bounds[:-1], np.diff(sets.bounds))[last]
    enters = np.minimum(enters if sets.before is None else np.maximum(enters, sets.before + 1), leaves)
    # Those who outlast every case are often most, and need no comparing of times.
    yield _Rule(leaves == count, np.zeros_like(last), np.ones_like(last))
    yield _Rule((leaves > 0) & (leaves < count), count - leaves, count - last)
    yield _Rule(enters > 0, count - enters, count - last, sign=-1)
    if competing is not None:
        yield _Rule(competing, leaves, last + 1, competing=True)


def _lower_and_all(
    points: Members, keys: IntArray, weights: FloatArray, asking: Members, asked: IntArray, progress: Progress
) -> FloatArray:
    """For each who asks, the weight of the points with a lower key: those of lower risk (ties count half), and all."""
    keys, asked = keys.take(points.rows), asked.take(asking.rows)
    sums = dominated_sums(keys, weights, asked, np.array(points.around(asking)), lambda done: progress(done, _DOING))
    sums[0] += sums[1]
    sums[0] /= 2
    size, width = max(keys.max(initial=0) + 2, asked.max(initial=0) + 1), prod(weights.shape[1:])
    by_key = group_sums(keys + 1, int(size), np.ones(len(keys)), weights.reshape(len(keys), width))
    sums[1] = by_key.cumsum(axis=0).take(asked, axis=0).reshape(sums[1].shape)
    return sums
