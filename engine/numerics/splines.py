"""The one spline basis: restricted cubic, neither scaled nor orthogonalised."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import FloatArray


def spline_basis(x: FloatArray, knots: Sequence[float] | FloatArray, *, slope: bool = False) -> FloatArray:
    """A column for x itself and one for each inner knot, or with `slope` their derivatives."""
    knots = np.asarray(knots, np.float64)
    beyond = np.maximum(x[:, None] - knots, 0.0)
    powers = 3 * beyond * beyond if slope else beyond * beyond * beyond
    share = (knots[-1] - knots[1:-1]) / (knots[-1] - knots[0])
    curved = powers[:, 1:-1] - share * powers[:, :1] - (1 - share) * powers[:, -1:]
    return np.column_stack([np.ones_like(x) if slope else x, curved])
