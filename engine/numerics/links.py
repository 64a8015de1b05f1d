"""How a parametric model's index becomes a cumulative hazard."""

from typing import Literal

import numpy as np

from engine.arrays import FloatArray

# The index is the log cumulative hazard, or the log odds of having had the event.
Scale = Literal["hazard", "odds"]

# Survival is exactly zero long before this, and products of such hazards still fit in a float.
_LARGEST_INDEX = 200.0


def cumulative_hazard(scale: Scale, index: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The cumulative hazard, and its first and second derivatives with respect to the index."""
    power = np.exp(np.minimum(index, _LARGEST_INDEX))
    if scale == "hazard":
        return power, power, power
    survival = 1 / (1 + power)
    risk = power * survival
    return np.log1p(power), risk, risk * survival
