"""Sums over the points that come before another in two orders at once."""

from collections.abc import Callable
from math import prod

import numpy as np

from engine.arrays import FloatArray, IntArray


def dominated_sums(
    keys: IntArray, weights: FloatArray, asked: IntArray, ends: IntArray, pulse: Callable[[float], None]
) -> FloatArray:
    """For each of `asked`, the sum of weights[:end] over the points whose key is lower.

    `ends` is shaped prefixes x asked. The sums are shaped like it, followed by the further axes of `weights`.

    A wavelet matrix: the points are split by each bit of their key in turn, and every prefix follows its own key.
    The cost grows with the logarithm of the largest key, so keys should be few.
    """
    largest = int(max(keys.max(initial=0), asked.max(initial=0)))
    narrow, shape = np.min_scalar_type(largest), (*ends.shape, *weights.shape[1:])
    keys, weights = keys.astype(narrow), weights.reshape(len(keys), prod(weights.shape[1:]))
    # A prefix's start moves too, but alike for all who ask for the same key.
    every_key = np.arange(largest + 1, dtype=narrow)
    followed = np.concatenate([*[asked.astype(narrow)] * len(ends), every_key])
    places = np.concatenate([*ends, np.zeros(len(every_key), np.intp)])
    sums = np.zeros((len(places), weights.shape[1]))
    running, zeros_before = np.zeros((len(keys) + 1, weights.shape[1])), np.zeros(len(keys) + 1, np.intp)
    bits = largest.bit_length()
    for bit in reversed(range(bits)):
        pulse(1 - (bit + 1) / bits)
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
    at_ends = sums[: ends.size].reshape(*ends.shape, weights.shape[1])
    at_ends -= sums[ends.size :].take(asked, axis=0)
    return at_ends.reshape(shape)
