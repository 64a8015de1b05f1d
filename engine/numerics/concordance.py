"""Harrell's and Uno's C with their standard errors, without visiting every pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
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
        agreeing, total = np.vecdot(as_case, copies.take(cases.rows, axis=1))
        return np.asarray(np.divide(agreeing, total, out=np.full_like(total, np.nan), where=total > 0).T)

    def with_errors(self, ranking: Ranking, progress: Progress = silent) -> list[Concordance]:
        """The errors are the infinitesimal jackknife's."""
        copies = self._times.weights
        cases, unseen = ranking.among(self._times.follow_up.event), self._unseen(copies[None])
        as_case = self._as_case(ranking, cases, copies[None], unseen, portion(progress, 0, 0.4))[:, :, 0]
        agreeing, total = as_case @ copies[cases.rows]
        if not (total > 0).all():
            return [Concordance(np.nan, np.nan)] * len(total)
        estimates = (agreeing / total)[:, None]
        influence = self._influence_as_other(ranking, cases, unseen[:, 0], estimates, portion(progress, 0.4, 1))
        _add_at(influence, cases.rows, as_case[0] - estimates * as_case[1])
        errors = np.sqrt(np.square(influence) @ copies) / total
        return [Concordance(*pair) for pair in zip(estimates[:, 0].tolist(), errors.tolist(), strict=True)]

    def _as_case(
        self, ranking: Ranking, cases: Members, copies: FloatArray, unseen: FloatArray, progress: Progress
    ) -> FloatArray:
        """The weight of each case's pairs that agree, and of all its pairs: 2 x statistics x samples x cases."""
        own = self._at_exit(unseen, cases)
        outlasting, competing = np.zeros((2, 1, *own.shape[1:])), []
        for rule, step in self._each_rule(progress):
            others = ranking.among(rule.others)
            weights = copies.take(others.rows, axis=1)[None]
            weights = weights * self._at_exit(unseen, others) if rule.competing else weights * rule.sign
            found = _lower_and_all(others, rule.other_keys, weights, cases, rule.case_keys, step)
            if rule.competing:
                competing.append(found * own)
            else:
                outlasting += found
        return sum(competing, outlasting * np.square(own))

    def _influence_as_other(
        self, ranking: Ranking, cases: Members, unseen: FloatArray, estimates: FloatArray, progress: Progress
    ) -> FloatArray:
        """By how much more than `estimates` a patient's pairs with cases agree: statistics x patients."""
        influence = np.zeros((len(estimates), len(ranking.order)))
        copies, of_cases = self._times.weights[cases.rows], self._at_exit(unseen, cases)
        for rule, step in self._each_rule(progress):
            others, top = ranking.among(rule.others), max(rule.case_keys.max(), rule.other_keys.max())
            weights = copies * of_cases ** (1 if rule.competing else 2)
            lower, total = _lower_and_all(cases, top - rule.case_keys, weights, others, top - rule.other_keys, step)
            own = self._at_exit(unseen, others) if rule.competing else rule.sign
            _add_at(influence, others.rows, own * ((1 - estimates) * total - lower))
        return influence

    def _at_exit(self, per_time: FloatArray, patients: Members) -> FloatArray:
        return per_time.take(self._times.exits.last.take(patients.rows), axis=-1)

    def _each_rule(self, progress: Progress) -> Iterator[tuple[_Rule, Progress]]:
        for place, rule in enumerate(self._rules):
            progress(place / len(self._rules), _DOING)
            yield rule, portion(progress, place / len(self._rules), (place + 1) / len(self._rules))

    def _unseen(self, copies: FloatArray) -> FloatArray:
        """Shaped statistics x samples x exit times: 1 for Harrell's C, and 1 / G(t-) for Uno's."""
        exits, follow_up = self._times.exits, self._times.follow_up
        factors = np.ones((1 + self._uno, len(copies), len(exits.times)))
        ended = follow_up.event if follow_up.competing is None else follow_up.event | follow_up.competing
        for place, counts in enumerate(copies if self._uno else ()):
            # The number at risk is n S(t-) G(t-).
            at_risk = np.maximum(exits.at_risk(counts), 1.0)
            factors[1, place, 1:] = (1 - exits.exits(counts * ended) / at_risk)[:-1].cumprod()
            factors[1, place] *= counts.sum() / at_risk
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


def _add_at(sums: FloatArray, patients: IntArray, values: FloatArray) -> None:
    for row, more in zip(sums, values, strict=True):  # several times quicker than one index into both axes
        row[patients] += more


def _lower_and_all(
    points: Members, keys: IntArray, weights: FloatArray, asking: Members, asked: IntArray, progress: Progress
) -> FloatArray:
    """For each who asks, the weight of the points with a lower key: those of lower risk (ties count half), and all."""
    keys, asked = keys.take(points.rows), asked.take(asking.rows)
    rows, ends = weights.reshape(prod(weights.shape[:-1]), len(keys)), np.array(points.around(asking))
    sums = dominated_sums(keys, rows, asked, ends, lambda done: progress(done, _DOING))
    return sums.reshape(2, *weights.shape[:-1], len(asked))
