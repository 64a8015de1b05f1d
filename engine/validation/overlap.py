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
    fitted, nowhere = fit.cohort, np.full(len(cohort), -1)
    same_file = fitted.source.checksum == cohort.source.checksum
    found = _places_by(fitted.rows, cohort.rows) if same_file else _places_by_id(fitted, cohort)
    if fitted.source is cohort.source or not (shared := found >= 0).any():
        return found
    # Two sheets of one workbook share their row numbers, and two hospitals may number their patients alike.
    theirs, ours = fitted.take(found[shared]), cohort.take(shared)
    return found if _end_alike(theirs, ours) or (same_file and _inputs_alike(theirs, ours, fit.columns)) else nowhere


def may_be_its_own(origin: Origin, cohort: Cohort) -> bool:
    """For a calculator, which keeps its file's checksum and years but no rows."""
    if origin.data_checksum != cohort.source.checksum:
        return False
    if origin.years is None or cohort.start is None or np.isnat(cohort.start).any():
        return True
    started = cohort.start.astype("datetime64[Y]").astype(int) + 1970
    return bool(((started >= origin.years[0]) & (started <= origin.years[1])).any())


def _places_by(known: IntArray, asked: IntArray) -> IntArray:
    """Keys are small whole numbers, or -1 for none."""
    by_key = np.full(max(known.max(), asked.max()) + 2, -1)
    by_key[known] = np.arange(len(known))
    by_key[-1] = -1
    return by_key[asked]


def _places_by_id(fitted: Cohort, cohort: Cohort) -> IntArray:
    """Next year's export holds this year's patients too."""
    ids = [each.source.columns.get(each.source.roles.get("id", "")) for each in (fitted, cohort)]
    if ids[0] is None or ids[1] is None:
        return np.full(len(cohort), -1)
    theirs = ids[0].take(fitted.lines).as_labels()
    return _places_by(theirs.codes, ids[1].take(cohort.lines).as_labels().with_levels(theirs.levels).codes)


def _end_alike(fitted: Cohort, checked: Cohort) -> bool:
    ended = fitted.events() & checked.events()
    return bool(ended.any() and np.isclose(fitted.time[ended], checked.time[ended]).mean() > _MOSTLY)


def _inputs_alike(fitted: Cohort, checked: Cohort, names: tuple[str, ...]) -> bool:
    alike = np.ones(len(fitted), bool)
    for name in names:
        if name not in checked.source.columns:
            return False
        one, other = (each.source.columns[name].take(each.lines).as_labels() for each in (fitted, checked))
        alike &= one.codes == other.with_levels(one.levels).codes
    return bool(names) and bool(alike.mean() > _MOSTLY)
