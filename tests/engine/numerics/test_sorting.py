import numpy as np
import pytest

from engine.numerics.sorting import sorted_with_order

SHAPES = {
    "distinct": lambda random, size: random.normal(size=size),
    "tied": lambda random, size: random.integers(-5, 5, size) / 7,
    "a rounding apart": lambda random, size: random.choice([-1, 1], size) + random.integers(9, size=size) * 2e-16,
    "extreme": lambda random, size: random.choice([-np.inf, -1e300, -0.0, 0.0, 5e-324, 1.0, np.inf, np.nan], size),
    "in order already": lambda random, size: np.sort(random.integers(50, size=size) * 1.0),
}


@pytest.mark.parametrize("size", [0, 1, 100, 4096, 5000])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_a_stable_sort(shape, size):
    values = SHAPES[shape](np.random.default_rng(size), size)
    before, (rising, order) = values.copy(), sorted_with_order(values)
    np.testing.assert_array_equal(order, np.argsort(before, kind="stable"))
    np.testing.assert_array_equal(rising, np.sort(before))
    np.testing.assert_array_equal(values, before)
