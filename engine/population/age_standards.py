"""The International Cancer Survival Standards (Corazziari and colleagues, 2004), in their usual five age groups."""

from typing import Literal

import numpy as np

from engine.arrays import BoolArray, FloatArray

Standard = Literal["icss1", "icss2", "icss3"]

AGES_FROM = (0, 45, 55, 65, 75)
AGE_GROUPS = ("under 45", "45 to 54", "55 to 64", "65 to 74", "75 and over")
WEIGHTS: dict[Standard, tuple[float, ...]] = {
    "icss1": (0.07, 0.12, 0.23, 0.29, 0.29),
    "icss2": (0.28, 0.17, 0.21, 0.20, 0.14),
    "icss3": (0.60, 0.10, 0.10, 0.10, 0.10),
}


def age_groups(age: FloatArray) -> list[BoolArray]:
    """Who is in each group, by age at the start."""
    group = np.searchsorted(AGES_FROM, age, "right") - 1
    return [group == place for place in range(len(AGES_FROM))]
