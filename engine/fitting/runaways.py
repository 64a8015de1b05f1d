"""Which patients a fit runs away for, named by their levels."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.prediction.terms import Categorical, Term


def flattest_direction(covariance: FloatArray) -> FloatArray:
    """The change in the coefficients that the likelihood notices least."""
    if not np.isfinite(covariance).all():
        return np.zeros(len(covariance))
    return np.asarray(np.linalg.eigh(covariance)[1][:, -1])


def levels_moved(moved: BoolArray, terms: Sequence[Term], cohort: Cohort) -> dict[str, BoolArray]:
    """The levels whose patients all moved, and who they are. A reference level is found like any other."""
    found: dict[str, BoolArray] = {}
    for term in terms:
        if isinstance(term, Categorical):
            labels = cohort.column(term.column).as_labels().with_levels(term.levels)
            whole = (labels.take(moved).counts == labels.counts) & (labels.counts > 0)
            if not whole.all():
                found |= {f'"{term.column}" = "{term.levels[k]}"': labels.codes == k for k in np.flatnonzero(whole)}
    return found
