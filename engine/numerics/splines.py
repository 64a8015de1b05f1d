"""The one spline basis: restricted cubic, neither scaled nor orthogonalised."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import FloatArray


def spline_basis(x: FloatArray, knots: Sequence[float] | FloatArray, *, slope: bool = False) -> FloatArray:
    """A column for x itself and one for each inner knot, or with `slope` their derivatives."""
    knots = np.asarray(knots, np.float64)
    # Built with a row for each knot, so that every step runs along memory.
    beyond = np.maximum(x - knots[:, None], 0.0)
    powers = beyond * beyond
    powers *= 3 if slope else beyond
    share = ((knots[-1] - knots[1:-1]) / (knots[-1] - knots[0]))[:, None]
    powers[1:-1] -= share * powers[0] + (1 - share) * powers[-1]
    powers[0] = 1.0 if slope else x
    return powers[:-1].T
