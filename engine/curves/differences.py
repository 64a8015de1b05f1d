"""Whether a characteristic differs between groups, and by how much."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from engine.arrays import FloatArray, IntArray
from engine.numerics.inference import chi_squared_p

LEAST_EXPECTED_COUNT = 5
SIMULATED_TABLES = 20_000
MOST_SIMULATED_CELLS = 200


@dataclass(frozen=True, slots=True)
class Difference:
    test: str = ""  # empty where none applies
    p: float = np.nan


def compare_numbers(groups: Sequence[FloatArray]) -> Difference:
    """The rank test, in its large-sample form with the correction for ties."""
    groups = [np.sort(values) for values in groups if len(values)]
    if len(groups) < 2:
        return Difference()
    pooled = np.sort(np.concatenate(groups))
    if pooled[0] == pooled[-1]:
        return Difference()
    ranks = [
        (np.searchsorted(pooled, values) + np.searchsorted(pooled, values, side="right") - len(pooled)) / 2
        for values in groups
    ]
    between = sum(len(centred) * centred.mean() ** 2 for centred in ranks)
    statistic = (len(pooled) - 1) * between / sum(centred @ centred for centred in ranks)
    test = "Wilcoxon rank-sum" if len(groups) == 2 else "Kruskal-Wallis"
    return Difference(test, chi_squared_p(float(statistic), len(groups) - 1))


def compare_counts(counts: IntArray) -> Difference:
    """Pearson's test, or Fisher's where the table is too sparse for it."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return Difference()
    expected = np.outer(counts.sum(axis=1) / counts.sum(), counts.sum(axis=0))
    if expected.min() >= LEAST_EXPECTED_COUNT:
        df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        return Difference("Chi-squared", chi_squared_p(((counts - expected) ** 2 / expected).sum(), df))
    if counts.shape == (2, 2):
        return Difference("Fisher's exact", _fisher_two_by_two(counts))
    if counts.size > MOST_SIMULATED_CELLS:
        return Difference()
    return Difference("Fisher's, by simulation", _fisher_simulated(counts))


def standardised_difference(first: FloatArray, second: FloatArray) -> float:
    """The distance between two means, in units of the root of their average variance."""
    if min(len(first), len(second)) < 2:
        return np.nan
    spread = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    return float(abs(first.mean() - second.mean()) / spread) if spread > 0 else np.nan


def standardised_difference_of_counts(counts: IntArray) -> float:
    """The same for two rows of counts, as a Mahalanobis distance between their shares."""
    if not counts.any(axis=1).all() or not counts.all(axis=0).any():
        return np.nan
    shares = counts / counts.sum(axis=1, keepdims=True)
    covariance = np.diag(shares.mean(axis=0)) - shares.T @ shares / 2
    gap = shares[0] - shares[1]
    return float(np.sqrt(gap @ np.linalg.pinv(covariance, 1e-12, hermitian=True) @ gap))


def _fisher_two_by_two(counts: IntArray) -> float:
    row, column, total = counts[0].sum(), counts[:, 0].sum(), counts.sum()
    corner = np.arange(max(0, row + column - total), min(row, column) + 1)
    rarity = gammaln(np.array([corner, row - corner, column - corner, total - row - column + corner]) + 1).sum(axis=0)
    chance = np.exp(rarity.min() - rarity)
    return float(chance[rarity >= gammaln(counts + 1).sum() - 1e-7].sum() / chance.sum())


def _fisher_simulated(counts: IntArray) -> float:
    """Tables with the same margins, drawn cell by cell. The seed is fixed so that a study repeats exactly."""
    random = np.random.default_rng(0)
    unplaced = np.repeat(counts.sum(axis=0)[:, None], SIMULATED_TABLES, axis=1)
    rarity = np.zeros(SIMULATED_TABLES)
    for size in counts.sum(axis=1):
        wanted, elsewhere = np.full(SIMULATED_TABLES, size), unplaced.sum(axis=0)
        for column in unplaced:
            elsewhere -= column
            cell = random.hypergeometric(column, elsewhere, wanted)
            column -= cell
            wanted -= cell
            rarity += gammaln(cell + 1)
    return float((1 + (rarity >= gammaln(counts + 1).sum() - 1e-7).sum()) / (1 + SIMULATED_TABLES))
