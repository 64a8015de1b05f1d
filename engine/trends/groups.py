"""Telling a grouped file's groups apart, and choosing among them."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.columns import Labels
from engine.errors import Refusal
from engine.results.phrases import quoted, suggestion
from engine.sheets.words import Value, folded, text_of
from engine.trends.grouped_file import GroupedFile
from engine.trends.roles import heading_of

MOST_GROUPS = 50

Filter = Mapping[str, Value | Sequence[Value]]


def dividers(file: GroupedFile, roles: Mapping[str, str]) -> list[str]:
    """The columns that tell apart rows of the same year and interval."""
    if file.variables is not None:
        return [name for name in file.variables if name != roles.get("year")]
    if "year" not in roles or "interval" not in roles:
        return []
    keys = _combined([file.labels(roles["year"]), file.labels(roles["interval"])])
    found = []
    others = [name for name in file.columns if name not in roles.values()]
    for name in sorted(others, key=lambda name: not isinstance(file.columns[name], Labels)):
        labels = file.labels(name)
        finer = _combined([Labels(keys, ()), labels])
        # A real group has several years and intervals, which a remark or a further count has not.
        if finer.max() > keys.max() and not labels.missing.any() and np.median(labels.counts) >= 3:
            keys = finer
            found.append(name)
    return [name for name in others if name in found]


def passing(file: GroupedFile, wanted: Filter) -> BoolArray:
    passes = np.ones(len(file.rows), bool)
    for name, values in wanted.items():
        labels = file.labels(heading_of(file, name))
        codes = {folded(level): code for code, level in enumerate(labels.levels)}
        for value in _listed(values):
            if folded(value) not in codes:
                raise Refusal(f'No row has "{text_of(value)}" in "{name}".', suggestion(text_of(value), labels.levels))
        passes &= np.isin(labels.codes, [codes[folded(value)] for value in _listed(values)])
    return passes


def members(varying: Mapping[str, Labels], count: int) -> dict[str, IntArray]:
    """Each group's name and its places among `count` rows."""
    if not varying:
        return {"all": np.arange(count)}
    keys = _combined(list(varying.values()))
    if keys.max() >= MOST_GROUPS:
        raise Refusal(
            f"{quoted(varying)} make {keys.max() + 1:,} groups, and at most {MOST_GROUPS} can be fitted at once.",
            "Choose some of them (filter).",
        )
    places = [np.flatnonzero(keys == key) for key in range(keys.max() + 1)]
    return {", ".join(c.levels[c.codes[lines[0]]] for c in varying.values()): lines for lines in places}


def filter_notes(wanted: Filter) -> list[str]:
    shown = {name: quoted(map(text_of, _listed(values)), "or") for name, values in wanted.items()}
    return [f"Only rows where {name} is {values} were used." for name, values in shown.items()]


def _listed(values: Value | Sequence[Value]) -> Sequence[Value]:
    return [values] if isinstance(values, str | float | int) else values


def _combined(columns: Sequence[Labels]) -> IntArray:
    """A code from 0 for each combination, in the order of the columns' levels."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = np.unique(keys * (len(keys) + int(column.codes.max()) + 2) + column.codes + 1, return_inverse=True)[1]
    return keys
