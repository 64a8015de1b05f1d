"""The worst case among everyone whom a calculator would accept, not only the patients in the data."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Column, Labels, Numbers, take
from engine.prediction.terms import Categorical, Interaction, Numeric, Spline, Term, design_matrix, design_slices

Ranges = Mapping[str, tuple[float, float]]

_SPLINE_POINTS = 60
_MOST_COMBINATIONS = 20_000


def accepted_ranges(terms: Sequence[Term], cohort: Cohort) -> dict[str, tuple[float, float]]:
    """Each number's range in the data, widened as far as a calculator may round it."""
    ranges = {}
    for name, term in _by_column(terms).items():
        if not isinstance(term, Categorical):
            values = design_matrix([Numeric(name)], cohort.patients([name]))
            low, high = float(values.min()), float(values.max())
            ranges[name] = (_widened(low, -1), _widened(high, 1))
    return ranges


def lowest(terms: Sequence[Term], weights: FloatArray, ranges: Ranges) -> FloatArray:
    """For each column of `weights`, the least that design @ weights can be over every combination of inputs."""
    by_term = {term: weights[columns] for term, columns in zip(terms, design_slices(terms), strict=True)}
    least = np.zeros(weights.shape[1])
    for group in _linked([term for term in terms if by_term[term].any()]):
        values = {name: _values(term, ranges) for name, term in _by_column(group).items()}
        sizes = [len(column) for column in values.values()]
        if len(group) > 1 and math.prod(sizes) > _MOST_COMBINATIONS:
            # Each term's own worst case gives a bound that errs on the safe side.
            least += sum(lowest([term], by_term[term], ranges) for term in group)
            continue
        places = np.indices(sizes).reshape(len(sizes), -1)
        everyone = {name: values[name].take(rows) for name, rows in zip(values, places, strict=True)}
        stacked = np.concatenate([by_term[term] for term in group])
        blocks = (take(everyone, slice(first, first + 1000)) for first in range(0, places.shape[1], 1000))
        least += np.min([(design_matrix(group, some) @ stacked).min(axis=0) for some in blocks], axis=0)
    return least


def _widened(value: float, direction: int) -> float:
    return value if value % 1 == 0 else float(f"{value + direction * min(abs(value) * 2e-3, 0.2):.6g}")


def _by_column(terms: Sequence[Term]) -> dict[str, Numeric | Categorical | Spline]:
    return {part.column: part for term in terms for part in (term.of if isinstance(term, Interaction) else (term,))}


def _linked(terms: Sequence[Term]) -> list[list[Term]]:
    """Terms in groups that share no input, so that each group's worst case can be found by itself."""
    groups: list[list[Term]] = []
    for term in terms:
        joined = [group for group in groups if set(term.columns) & set(_by_column(group))]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), term])
    return groups


def _values(term: Numeric | Categorical | Spline, ranges: Ranges) -> Column:
    if isinstance(term, Categorical):
        return Labels(np.arange(len(term.levels)), term.levels)
    return Numbers(np.linspace(*ranges[term.column], _SPLINE_POINTS if isinstance(term, Spline) else 2))
