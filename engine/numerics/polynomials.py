"""Interpolation by a polynomial of a given total degree in several variables, each between -1 and 1."""

from functools import cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from engine.arrays import FloatArray


def term_count(variables: int, degree: int) -> int:
    return comb(degree + variables, variables)


def monomials(points: FloatArray, degree: int) -> FloatArray:
    """Shaped terms x points, for points shaped variables x points."""
    terms = np.empty((term_count(len(points), degree), points.shape[1]))
    terms[0] = 1.0
    # Each variable multiplies those of the degree below that hold no earlier variable, which are the last of them.
    firsts, filled = [0] * len(points), 1
    for _ in range(degree):
        end = filled
        for variable, first in enumerate(firsts):
            np.multiply(terms[first:end], points[variable], out=terms[filled : filled + end - first])
            firsts[variable], filled = filled, filled + end - first
    return terms


@cache
def nodes(variables: int, degree: int) -> FloatArray:
    """Where to take the values, shaped variables x terms.

    A corner of the grid of Leja's points, each of which is as far as can be from the earlier ones.
    Evenly spaced points would magnify rounding error.
    """
    candidates, chosen = np.cos(np.linspace(0, np.pi, 257)), [1.0]
    for _ in range(degree):
        chosen.append(candidates[np.abs(candidates[:, None] - chosen).prod(axis=1).argmax()])
    shares = combinations_with_replacement(range(variables + 1), degree)
    return np.array([[chosen[share.count(variable)] for variable in range(variables)] for share in shares]).T


def through(values: FloatArray, variables: int, degree: int) -> FloatArray:
    """For each row of values at the nodes, the coefficients of the monomials."""
    return np.asarray(np.linalg.solve(monomials(nodes(variables, degree), degree).T, values.T).T, np.float64, order="C")
