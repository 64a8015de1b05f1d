import numpy as np
import pytest

from engine.numerics.blocks import running_rows


@pytest.mark.parametrize("width", [1, 2, 7, 28])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("direction", [1, -1])
def test_running_rows_is_the_cumulative_sum_to_the_last_bit(width, order, direction):
    values = np.asarray(np.random.default_rng(width).normal(size=(5000, width)), order=order)[::direction]
    values[4000, 0] = np.inf  # it must not reach the column that it is paired with
    np.testing.assert_array_equal(running_rows(values), values.cumsum(axis=0))
