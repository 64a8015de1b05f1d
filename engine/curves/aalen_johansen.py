"""The cumulative incidence of one cause among others."""

from collections.abc import Callable

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Curve, Tally
from engine.curves.kaplan_meier import greenwood_terms


def incidence_curve(counts: Tally, cause: int) -> Curve:
    hazard = counts.share_of_at_risk(counts.exits_of(np.equal(counts.status, cause)))
    survival = np.cumprod(np.concatenate([[1.0], 1 - counts.share_of_at_risk(counts.events)]))
    risk = np.cumsum(survival[:-1] * hazard)
    risk[risk > 1 - 1e-12] = 1.0
    if counts.sets.before is None:
        variance = _variance_from_the_start(counts, survival[:-1], hazard)
    else:
        variance = _jackknife_variance(counts, cause, survival[:-1], hazard)
    se = np.sqrt(np.maximum(variance, 0.0))
    return Curve(counts, risk, np.where(risk < 1, se, np.nan), start=0.0, complete=bool(survival[-1] == 0))


def _variance_from_the_start(counts: Tally, reached: FloatArray, hazard: FloatArray) -> FloatArray:
    """The delta method's, to which the jackknife's reduces when nobody enters late."""
    rise = reached * hazard
    per_patient = np.divide(rise, counts.at_risk, out=np.zeros_like(rise), where=rise > 0)
    # It sums (F(t) - F(u))² and F(t) - F(u) over earlier times u. Carrying those sums forward by each rise of F
    # avoids the cancellation that expanding the squares would bring.
    greenwood = _sum_before(greenwood_terms(counts))
    gap = _sum_before(rise * greenwood)
    squared_gaps = np.cumsum(rise * (2 * gap + rise * greenwood))
    own = np.cumsum(per_patient * reached * (1 - hazard))
    return squared_gaps + own - 2 * np.cumsum(rise * _sum_before(per_patient))


def _jackknife_variance(counts: Tally, cause: int, reached: FloatArray, hazard: FloatArray) -> FloatArray:
    """The infinitesimal jackknife's: the sum of squares of each patient's influence on F(t), which is a - F(t) b.

    While a patient is at risk, a and b fall as everyone's do. They jump at an event, and stay put after the exit.
    """
    sets, ending = counts.sets, counts.share_of_at_risk(counts.events)
    assert sets.before is not None
    risk, left = np.cumsum(reached * hazard), counts.at_risk - counts.events
    per_patient = np.divide(reached, counts.at_risk, out=np.zeros_like(left), where=ending > 0)
    per_survivor = np.divide(1.0, left, out=np.zeros_like(left), where=(ending > 0) & (ending < 1))
    fall_a, fall_b = np.cumsum([per_patient * hazard + risk * per_survivor * ending, per_survivor * ending], axis=1)
    entry_a, entry_b = (np.append(fall, 0.0)[sets.before] for fall in (fall_a, fall_b))
    jump_b = (counts.status != 0) * per_survivor[sets.last]
    jump_a = (counts.status == cause) * per_patient[sets.last] + risk[sets.last] * jump_b
    exit_a, exit_b = entry_a - fall_a[sets.last] + jump_a, entry_b - fall_b[sets.last] + jump_b
    copies = np.ones(len(sets.last)) if counts.weights is None else counts.weights

    def gone(values: FloatArray) -> FloatArray:
        return sets.exits(copies * values).cumsum()

    def staying(values: FloatArray | float) -> FloatArray:
        return sets.at_risk(copies * values) - sets.exits(copies * values)

    def squares(over: Callable[[FloatArray], FloatArray], a: FloatArray, b: FloatArray) -> FloatArray:
        return over(a * a) - 2 * risk * over(a * b) + risk**2 * over(b * b)

    fall = fall_a - risk * fall_b
    shared = fall * (fall * staying(1.0) - 2 * (staying(entry_a) - risk * staying(entry_b)))
    variance = squares(gone, exit_a, exit_b) + squares(staying, entry_a, entry_b) + shared
    return np.where(risk > 0, variance, 0.0)


def _sum_before(values: FloatArray) -> FloatArray:
    return np.cumsum(np.concatenate([[0.0], values]))[:-1]
