"""Sums over the rows of a tall matrix, without a second copy of it."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import FloatArray, IntArray

# Cells in a block: few enough to stay in the processor's cache, and to let other threads run between blocks.
BLOCK_CELLS = 48_000
_FEW_CELLS = 4000  # summed in less time than it takes to set up a sparse matrix


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    height = max(BLOCK_CELLS // max(width, 1), 1)
    return (slice(start, start + height) for start in range(0, rows, height))


def weighted_products(matrix: FloatArray, weights: FloatArray) -> FloatArray:
    """X'WX, for weights that are not negative."""
    roots = np.sqrt(np.maximum(weights, 0.0))
    products = np.zeros((matrix.shape[1],) * 2)
    for rows in row_blocks(*matrix.shape):
        block = matrix[rows] * roots[rows, None]
        products += block.T @ block
    return products


def running_rows(values: FloatArray, out: FloatArray | None = None) -> FloatArray:
    """The cumulative sum along the first axis."""
    out = np.empty(values.shape) if out is None else out
    in_rows = values.ndim == 2 and all(each.dtype == np.float64 and each.strides[1] == 8 for each in (values, out))
    if not in_rows or values.size <= _FEW_CELLS:
        return values.cumsum(axis=0, out=out)
    # NumPy goes down one column at a time. Taken as complex numbers, two go in the time of one.
    paired = values.shape[1] // 2 * 2
    values[:, :paired].view(np.complex128).cumsum(axis=0, out=out[:, :paired].view(np.complex128))
    values[:, paired:].cumsum(axis=0, out=out[:, paired:])
    return out


def group_sums(group: IntArray, groups: int, weights: FloatArray, matrix: FloatArray) -> FloatArray:
    """For each group, the weighted sum of its rows."""
    width = matrix.shape[1]
    if width == 1 or matrix.size <= _FEW_CELLS:
        cells = group if width == 1 else (group[:, None] * width + np.arange(width)).ravel()
        sums = np.bincount(cells, (matrix * weights[:, None]).ravel(), groups * width)
        return sums.astype(np.float64, copy=False).reshape(groups, width)
    from scipy.sparse import csc_array  # the calculator opens without SciPy

    starts = np.arange(len(group) + 1, dtype=group.dtype)
    return np.asarray(csc_array((weights, group, starts), shape=(groups, len(group))) @ matrix)
