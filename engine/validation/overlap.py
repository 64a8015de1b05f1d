"""Whether the patients a model is checked on are among those it was made from."""

import numpy as np

from engine.arrays import IntArray
from engine.cohort.cohort import Cohort
from engine.fitting.fit import Fit
from engine.prediction.calculator import Origin

# One sheet imported twice may differ in a few cells, by its missing-value codes.
_MOSTLY = 0.9


def places_in_fit(fit: Fit, cohort: Cohort) -> IntArray:
    """Each patient's place among those the model was fitted to, or -1."""
    fitted, places = fit.cohort, np.full(len(cohort), -1)
    if fitted.source.checksum != cohort.source.checksum:
        return places
    by_row = np.full(max(fitted.rows.max(), cohort.rows.max()) + 1, -1)
    by_row[fitted.rows] = np.arange(len(fitted))
    found = by_row[cohort.rows]
    shared = found >= 0
    return found if _are_the_same(fitted.take(found[shared]), cohort.take(shared), fit.columns) else places


def may_be_its_own(origin: Origin, cohort: Cohort) -> bool:
    """For a calculator, which keeps its file's checksum and years but no rows."""
    if origin.data_checksum != cohort.source.checksum:
        return False
    if origin.years is None or cohort.start is None or np.isnat(cohort.start).any():
        return True
    started = cohort.start.astype("datetime64[Y]").astype(int) + 1970
    return bool(((started >= origin.years[0]) & (started <= origin.years[1])).any())


def _are_the_same(fitted: Cohort, checked: Cohort, names: tuple[str, ...]) -> bool:
    """Two sheets of one workbook share a checksum and row numbers, but neither their inputs nor their event times."""
    if fitted.source is checked.source or not len(fitted):
        return True
    ended = fitted.events() & checked.events()
    if ended.any() and np.isclose(fitted.time[ended], checked.time[ended]).mean() > _MOSTLY:
        return True
    alike = np.ones(len(fitted), bool)
    for name in names:
        if name not in checked.source.columns:
            return False
        one, other = (each.source.columns[name].take(each.lines).as_labels() for each in (fitted, checked))
        alike &= one.codes == other.with_levels(one.levels).codes
    return bool(names) and bool(alike.mean() > _MOSTLY)
