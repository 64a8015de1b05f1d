"""Sorting numbers while keeping their places."""

import numpy as np

from engine.arrays import FloatArray, IntArray

_FEW = 1500
_ALL_BUT_THE_SIGN = 2**63 - 1


def sorted_with_order(values: FloatArray) -> tuple[FloatArray, IntArray]:
    """The values rising, and where each came from. Equal values keep their order.

    A plain sort is several times quicker than `argsort`, so each value carries its place in its lowest bits.
    """
    if len(values) <= _FEW:
        order = values.argsort(kind="stable")
        return values.take(order), order
    if (values[1:] >= values[:-1]).all():
        return values, np.arange(len(values))
    bits, places = np.add(values, 0.0, dtype=np.float64).view(np.int64), (1 << len(values).bit_length()) - 1
    bits ^= (bits >> 63) & _ALL_BUT_THE_SIGN  # so that negative numbers rise as integers too
    bits &= ~places
    bits |= np.arange(len(values))
    bits.sort()
    order = np.bitwise_and(bits, places, out=bits)
    rising = values.take(order)
    if (rising[1:] >= rising[:-1]).all():
        return rising, order
    # Some differed only in the bits that were given up. A stable sort is quick on what is nearly in order.
    moves = rising.argsort(kind="stable")
    return rising.take(moves), order.take(moves)
