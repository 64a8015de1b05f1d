"""Sums over the points that come before another in two orders at once."""

from collections.abc import Callable

import numpy as np

from engine.arrays import FloatArray, IntArray

_POINTS_IN_CACHE = 16_000


def dominated_sums(
    keys: IntArray, weights: FloatArray, asked: IntArray, ends: IntArray, pulse: Callable[[float], None]
) -> FloatArray:
    """For each of `asked`, the weight of the points with a lower key: among those before its end, and among all.

    Shaped 2 x sums x asked, for `weights` shaped sums x points. `ends` is shaped prefixes x asked, and never falls
    along a row; the first result is the mean over the prefixes.
    """
    count = int(max(keys.max(initial=0), asked.max(initial=0))) + 1
    sums, earlier = np.zeros((2, len(weights), len(asked))), np.zeros((len(weights), count + 1))
    # Earlier blocks are carried as a table by key, so a block is long enough to outweigh that table.
    size = max(_POINTS_IN_CACHE, count // 8)
    for first in range(0, len(keys), size):
        own_keys, own_weights = keys[first : first + size], weights[:, first : first + size]
        used_below = np.concatenate([[0], (np.bincount(own_keys, minlength=count) > 0).cumsum()])
        spans = [slice(*row.searchsorted([first, first + size], side="right").tolist()) for row in ends]
        own_asked = np.concatenate([asked[span] for span in spans])
        own_ends = np.concatenate([row[span] for row, span in zip(ends, spans, strict=True)]) - first
        found = earlier.take(own_asked, axis=1)
        found += _in_block(used_below.take(own_keys), own_weights.T.copy(), used_below.take(own_asked), own_ends).T
        for span in spans:
            sums[0, :, span] += found[:, : span.stop - span.start] / len(ends)
            found = found[:, span.stop - span.start :]
        for table, row in zip(earlier, own_weights, strict=True):
            table[1:] += np.bincount(own_keys, row, count).cumsum()
        pulse(min((first + size) / len(keys), 1.0))
    sums[1] = earlier.take(asked, axis=1)
    return sums


def _in_block(keys: IntArray, weights: FloatArray, asked: IntArray, ends: IntArray) -> FloatArray:
    """A wavelet matrix: the points are split by each bit of their key in turn, and every prefix follows its own."""
    largest = int(max(keys.max(), asked.max(initial=0)))
    keys = keys.astype(np.min_scalar_type(largest))
    # A prefix's start moves too, but alike for all who ask for the same key.
    followed = np.concatenate([asked, np.arange(largest + 1)]).astype(keys.dtype)
    places = np.concatenate([ends, np.zeros(largest + 1, np.intp)])
    sums = np.zeros((len(places), weights.shape[1]))
    running, zeros_before = np.zeros((len(keys) + 1, weights.shape[1])), np.zeros(len(keys) + 1, np.intp)
    for bit in reversed(range(largest.bit_length())):
        is_zero, asks_one = keys & (1 << bit) == 0, ((followed >> bit) & 1).astype(np.intp)
        zeros = is_zero.nonzero()[0]
        order = np.concatenate([zeros, (~is_zero).nonzero()[0]])
        keys, weights = keys.take(order), weights.take(order, axis=0)
        weights[: len(zeros)].cumsum(axis=0, out=running[1 : len(zeros) + 1])
        is_zero.cumsum(out=zeros_before[1:])
        among_zeros = zeros_before.take(places)
        passed = among_zeros * asks_one
        sums += running.take(passed, axis=0)
        # Those who ask for a one go on among the ones, which now follow the zeros.
        places += len(zeros) - among_zeros
        places *= asks_one
        places += among_zeros - passed
    return sums[: len(asked)] - sums[len(asked) :].take(asked, axis=0)
