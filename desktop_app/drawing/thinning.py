"""Fewer points for the same picture, so that a million-point curve draws as fast as a short one."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import FloatArray, IntArray

# In drawing units of 1/96 inch: less than one dot of a 600 dpi printer.
TOLERANCE = 0.15
_FEW, _MANY = 1000, 4000
_MOST_ROUNDS = 10  # what is still too jagged after these is kept whole


def runs(*arrays: FloatArray) -> Iterator[slice]:
    """The stretches in which no array is NaN."""
    whole = np.logical_and.reduce([~np.isnan(array) for array in arrays])
    edges = np.flatnonzero(np.diff(whole, prepend=False, append=False)).tolist()
    return (slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True))


def staircase(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The corners of a curve on which each y holds until the next x. `x` may have one more, to end the last step."""
    across = np.repeat(x, 2)[1 : 2 * len(y) + 1]
    return across, np.repeat(y, 2)[: len(across)]


def thinned(x: FloatArray, y: FloatArray, steps: bool) -> tuple[FloatArray, FloatArray]:
    """Points of an unbroken line, in drawing units, that keep within about TOLERANCE of it."""
    if len(y) > _MANY:
        kept = _extremes_by_column(x[: len(y)], y)
        x, y = np.append(x[kept], x[len(y) :]), y[kept]
    if steps:
        x, y = staircase(x, y)
    if len(x) <= _FEW:
        return x, y
    kept = _corners(x, y)
    return x[kept], y[kept]


def _extremes_by_column(x: FloatArray, y: FloatArray) -> IntArray:
    """The first, last, highest and lowest point of each pass through a narrow column."""
    columns = np.floor(x / TOLERANCE)
    starts = np.flatnonzero(np.append(True, columns[1:] != columns[:-1]))
    lengths = np.diff(starts, append=len(x))
    keep = np.zeros(len(x), bool)
    keep[starts] = keep[starts + lengths - 1] = True
    if (y[1:] < y[:-1]).any() and (y[1:] > y[:-1]).any():
        for extreme in (np.minimum, np.maximum):
            reaching = np.flatnonzero(y == np.repeat(extreme.reduceat(y, starts), lengths))
            keep[reaching[np.searchsorted(reaching, starts)]] = True
    return np.flatnonzero(keep)


def _corners(x: FloatArray, y: FloatArray) -> IntArray:
    """Douglas-Peucker, splitting every segment of a round at once."""
    places, keep = np.arange(len(x)), np.zeros(len(x), bool)
    keep[np.linspace(0, len(x) - 1, 65).astype(int)] = True
    for _ in range(_MOST_ROUNDS):
        kept = np.flatnonzero(keep)
        lengths = np.diff(kept)
        lengths[-1] += 1
        from_x, from_y = x - x[kept[:-1]].repeat(lengths), y - y[kept[:-1]].repeat(lengths)
        run, rise = np.diff(x[kept]).repeat(lengths), np.diff(y[kept]).repeat(lengths)
        along = np.clip((from_x * run + from_y * rise) / (run * run + rise * rise + 1e-30), 0, 1)
        gap = (from_x - along * run) ** 2 + (from_y - along * rise) ** 2
        widest = np.maximum.reduceat(gap, kept[:-1]).repeat(lengths)
        astray = widest > TOLERANCE**2
        keep |= astray & (gap == widest)
        needed = keep | astray
        places, x, y, keep = places[needed], x[needed], y[needed], keep[needed]
        if keep.all():
            break
    return places


def one_per_cell(x: FloatArray, y: FloatArray, cell: float) -> IntArray:
    """One of the points in each occupied square of a grid, in drawing units."""
    if not len(x):
        return np.zeros(0, int)
    columns, rows = ((x - x.min()) / cell).astype(int), ((y - y.min()) / cell).astype(int)
    grid = np.full((columns.max() + 1, rows.max() + 1), -1)
    grid[columns, rows] = np.arange(len(x))
    return grid[grid >= 0]
