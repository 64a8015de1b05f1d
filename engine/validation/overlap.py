"""Whether the patients a model is checked on are among those it was made from."""

from dataclasses import dataclass
from itertools import count, repeat

import numpy as np

from engine.arrays import IntArray, calendar_years
from engine.cohort.cohort import Cohort
from engine.columns import Labels
from engine.fitting.fit import Fit
from engine.prediction.calculator import Origin

# One sheet imported twice may differ in a few cells, by its missing-value codes.
_MOSTLY = 0.9
_PROBED = 3000  # events: enough to find any shared patients who are numerous enough to matter


@dataclass(frozen=True, slots=True, eq=False)
class Overlap:
    """How the patients relate to those the model was made from."""

    fit: Fit | None = None  # how to make it again from a sample of them
    places: IntArray | None = None  # in that fit, or -1
    suspected: bool = False  # the same file, with no record of the rows
    selected: bool = False  # its terms were, and a refit repeats that by a single pass

    @property
    def shared(self) -> int:
        return 0 if self.places is None else int(np.count_nonzero(self.places >= 0))

    @property
    def external(self) -> bool:
        return not (self.shared or self.suspected)


def places_in_fit(fit: Fit, cohort: Cohort) -> IntArray:
    """Each patient's place among those the model was fitted to, or -1."""
    fitted, nowhere = fit.cohort, np.full(len(cohort), -1)
    if fitted.source.checksum != cohort.source.checksum:
        return _places_by_id(fitted, cohort) if _share_events(fitted, cohort) else nowhere
    found = _places_by_row(fitted, cohort)
    if fitted.source is cohort.source or not (shared := found >= 0).any():
        return found
    # Two sheets of one workbook share a checksum and row numbers, but neither their inputs nor their event times.
    theirs, ours = fitted.take(found[shared]), cohort.take(shared)
    return found if _end_alike(theirs, ours) or _inputs_alike(theirs, ours, fit.columns) else nowhere


def may_be_its_own(origin: Origin, cohort: Cohort) -> bool:
    """For a calculator, which keeps its file's checksum and years but no rows."""
    if origin.data_checksum != cohort.source.checksum:
        return False
    if origin.years is None or cohort.start is None or np.isnat(cohort.start).any():
        return True
    started = calendar_years(cohort.start)
    return bool(((started >= origin.years[0]) & (started <= origin.years[1])).any())


def _share_events(fitted: Cohort, cohort: Cohort) -> bool:
    """Two hospitals may number their patients alike, but the same IDs would not then have the same event times."""
    ended = np.flatnonzero(cohort.events())
    theirs, ours = fitted.take(np.flatnonzero(fitted.events())), cohort.take(ended[:: len(ended) // _PROBED + 1])
    found = _places_by_id(theirs, ours)
    return _end_alike(theirs.take(found[found >= 0]), ours.take(found >= 0))


def _places_by_row(fitted: Cohort, cohort: Cohort) -> IntArray:
    by_row = np.full(max(fitted.rows.max(), cohort.rows.max()) + 1, -1)
    by_row[fitted.rows] = np.arange(len(fitted))
    return by_row[cohort.rows]


def _places_by_id(fitted: Cohort, cohort: Cohort) -> IntArray:
    """Next year's export holds this year's patients too."""
    places, ours = np.full(len(cohort), -1), dict(zip(_ids(cohort), count()))
    ours.pop(None, None)
    found = np.fromiter(map(ours.get, _ids(fitted), repeat(-1)), np.intp)
    places[found[found >= 0]] = np.flatnonzero(found >= 0)
    return places


def _ids(cohort: Cohort) -> list[object]:
    if (column := cohort.source.columns.get(cohort.source.roles.get("id", ""))) is None:
        return []
    if not isinstance(column, Labels):
        return list(column.values[cohort.lines].tolist())
    return [column.levels[code] if code >= 0 else None for code in column.codes[cohort.lines].tolist()]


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
