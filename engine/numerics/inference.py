"""Intervals and p values that several methods share."""

import numpy as np

from engine.arrays import FloatArray

Z95 = 1.959963984540054


def log_log_limits(share: FloatArray, se: FloatArray) -> tuple[FloatArray, FloatArray]:
    """95% limits for a survival or a risk, symmetric in log(-log share). Undefined where the share is 0."""
    with np.errstate(all="ignore"):
        power = np.exp(Z95 * se / (share * -np.log(share)))
        return np.where(share == 1, 1.0, share**power), np.where(share == 1, 1.0, share ** (1 / power))


def chi_squared_p(statistic: float, df: float) -> float:
    from scipy.special import chdtrc  # the calculator opens without SciPy

    return float(chdtrc(df, max(statistic, 0.0)))
