"""The mixture model's log likelihood, with its score and information."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.distributions import Distribution, log_survival
from engine.numerics.newton import Likelihood

_ROWS_PER_BLOCK = 2048
# Where each second derivative in (alpha, eta, gamma, phi, rho) lies among the distinct ones of `_derivatives`.
_PAIRS = np.array([[1, 0, 0, 0, 0], [0, 2, 5, 3, 6], [0, 5, 5, 6, 6], [0, 3, 6, 4, 7], [0, 6, 6, 7, 7]])


@dataclass(frozen=True, slots=True, eq=False)
class Pieces:
    """Terms of the log likelihood. Each is the log of a sum or difference of two arms, chance × survival.

    Being event-free is the sum over the two causes. A death is the difference across its day, for its own cause.
    """

    rows: slice | IntArray  # whose they are
    weight: FloatArray  # negative for being event-free at entry, which is divided out
    died: BoolArray
    main: FloatArray  # arms x pieces: 1 for the main cause, 0 for the other
    time: FloatArray  # arms x pieces


def pieces_of(time: FloatArray, entry: FloatArray, cause: IntArray, weights: FloatArray) -> list[Pieces]:
    """Times count from the landmark. `cause` is 0 for event-free, 1 for the main cause and 2 for the other."""

    def pieces(rows: slice | IntArray, time: FloatArray, cause: IntArray, weight: FloatArray) -> Pieces:
        main = np.stack([cause != 2, cause == 1]).astype(np.float64)
        return Pieces(rows, weight, cause > 0, main, np.stack([time, time + (cause > 0) / DAYS_PER_YEAR]))

    late = np.flatnonzero(entry > 0)
    exits = [slice(first, first + _ROWS_PER_BLOCK) for first in range(0, len(time), _ROWS_PER_BLOCK)]
    entries = [late[first : first + _ROWS_PER_BLOCK] for first in range(0, len(late), _ROWS_PER_BLOCK)]
    return [
        *(pieces(rows, time[rows], cause[rows], weights[rows]) for rows in exits),
        *(pieces(rows, entry[rows], np.zeros_like(rows), -weights[rows]) for rows in entries),
    ]


def mixture_likelihood(
    distribution: Distribution,
    pieces: Sequence[Pieces],
    design: FloatArray,
    columns: Sequence[Sequence[int]],
    checkpoint: Callable[[], None] = lambda: None,
) -> Likelihood:
    """`design` is columns x patients, and `columns` lists the ones that each of the five parameters uses."""
    used = np.concatenate(columns)
    owner = np.repeat(np.arange(5), [len(each) for each in columns])
    belongs = owner == np.arange(5)[:, None]
    ends = np.cumsum([len(each) for each in columns]).tolist()
    upper = np.triu(np.ones((len(used), len(used)), bool))

    def likelihood(coefficients: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        loglik, score, hessian = 0.0, np.zeros(len(used)), np.zeros(upper.shape)
        for block in pieces:
            checkpoint()
            values = design[:, block.rows].take(used, axis=0)
            part, first, second = _derivatives(distribution, block, (belongs * coefficients) @ values)
            loglik += part
            if not np.isfinite(loglik):
                break
            score += (first @ values.T)[owner, np.arange(len(used))]
            for parameter, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
                weighted = second[parameter].take(owner[start:] - parameter, axis=0)
                weighted *= values[start:]
                hessian[start:end, start:] += values[start:end] @ weighted.T
        return loglik, score, -np.where(upper, hessian, hessian.T)

    return likelihood


def _derivatives(
    distribution: Distribution, pieces: Pieces, parameters: FloatArray
) -> tuple[float, FloatArray, list[FloatArray]]:
    """The log likelihood, and each piece's weighted derivatives: by each parameter, and by it and each from it on."""
    alpha, eta, gamma, phi, rho = parameters
    main, weight = pieces.main, pieces.weight
    survival = log_survival(distribution, eta + main * gamma, phi + main * rho, pieces.time)
    log_other = -np.maximum(alpha, 0) - np.log1p(np.exp(-np.abs(alpha)))
    chance = np.exp(alpha + log_other)
    arms = survival.value + log_other + main * alpha

    # The ratio of the smaller arm to the larger cannot overflow. Survival that rises across a death gives NaN.
    gap = arms[0] - arms[1]
    first_leads = pieces.died | (gap >= 0)
    smaller = np.expm1(np.where(first_leads, -gap, gap))
    total = np.where(pieces.died, -smaller, 2 + smaller)
    loglik = float(weight @ (np.where(first_leads, arms[0], arms[1]) + np.log(total)))
    share = np.where(first_leads, 1, 1 + smaller) / total
    shares = np.array([share, 1 - share]) * weight

    by_level, by_shape = survival.by_level, survival.by_shape
    slopes = np.empty((2, 5, len(weight)))
    slopes[:, 0], slopes[:, 1], slopes[:, 3] = main - chance, by_level, by_shape
    np.multiply(slopes[:, 1::2], main[:, None], out=slopes[:, 2::2])
    apart = slopes[0] - slopes[1]
    # From the leading arm: a vanishing arm's slopes can be so vast that adding and taking them away leaves only noise.
    first = np.where(first_leads, slopes[0], slopes[1]) * weight + apart * np.where(first_leads, -shares[1], shares[0])

    distinct, main_shares = np.zeros((8, len(weight))), shares * main
    distinct[1] = weight * chance * (chance - 1)
    for place, bend in enumerate(survival.second_derivatives()):
        np.einsum("ai,ai->i", bend, shares, out=distinct[2 + place])
        np.einsum("ai,ai->i", bend, main_shares, out=distinct[5 + place])
    spread = apart * (share * shares[1])
    second = [spread[k] * apart[k:] + distinct.take(_PAIRS[k, k:], axis=0) for k in range(5)]
    return loglik, first, second
