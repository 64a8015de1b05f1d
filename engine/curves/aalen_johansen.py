"""The cumulative incidence of one cause among others."""

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Curve, Tally
from engine.curves.kaplan_meier import greenwood_terms


def incidence_curve(counts: Tally, cause: int) -> Curve:
    hazard = counts.share_of_at_risk(counts.exits_of(np.equal(counts.status, cause)))
    survival = np.cumprod(np.concatenate([[1.0], 1 - counts.share_of_at_risk(counts.events)]))
    rise = survival[:-1] * hazard
    risk = np.cumsum(rise)
    risk[risk > 1 - 1e-12] = 1.0

    # The delta-method variance sums (F(t) - F(u))² and F(t) - F(u) over earlier times u. Carrying those sums
    # forward by each rise of F avoids the cancellation that expanding the squares would bring.
    per_patient = np.divide(rise, counts.at_risk, out=np.zeros_like(rise), where=rise > 0)
    greenwood = _sum_before(greenwood_terms(counts))
    gap = _sum_before(rise * greenwood)
    squared_gaps = np.cumsum(rise * (2 * gap + rise * greenwood))
    own = np.cumsum(per_patient * survival[:-1] * (1 - hazard))
    cross = np.cumsum(rise * _sum_before(per_patient))
    se = np.sqrt(np.maximum(squared_gaps + own - 2 * cross, 0.0))
    return Curve(counts, risk, np.where(risk < 1, se, np.nan), start=0.0, complete=bool(survival[-1] == 0))


def _sum_before(values: FloatArray) -> FloatArray:
    return np.cumsum(np.concatenate([[0.0], values]))[:-1]
