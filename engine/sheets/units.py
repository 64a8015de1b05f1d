"""Measurements typed with their unit, as in "12 mm"."""

import re

from engine.sheets.grid import Cells
from engine.sheets.words import means_unknown

_MEASUREMENT = re.compile(r"([-+]?\d[\d.,]*)(?: ?(%|[mc]m|kg)| ([^\W\d_][^\s]*))")
_FEWEST_VALUES = 11  # fewer, such as "1 year" and "2 year", may be meant as labels


def without_unit(cells: Cells) -> tuple[Cells, str]:
    """The cells as bare numbers and their unit, if every value has the same one; otherwise as they are, and ""."""
    units, bare = set(), []
    for value in cells.values:
        if isinstance(value, str) and (found := _MEASUREMENT.fullmatch(value)):
            units.add((found[2] or found[3]).casefold())
            bare.append(found[1])
        elif isinstance(value, str) and means_unknown(value):
            bare.append(value)
        else:
            return cells, ""
    if len({unit.removesuffix("s") for unit in units}) != 1 or len(bare) < _FEWEST_VALUES:
        return cells, ""
    return Cells(cells.codes, bare), max(units)
