"""New columns from old: bands of a number, merged levels, their order and the reference level."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.cohort.choices import Bands, CohortChoices
from engine.cohort.cohort import Source
from engine.cohort.selection import require_levels
from engine.columns import Column, Labels, Numbers, number_text
from engine.errors import Refusal
from engine.sheets.words import ByHeading, Value, folded, text_of


def shaped(source: Source, choices: CohortChoices) -> Source:
    columns, questions, faults = ByHeading(source.columns), dict(source.questions), dict(source.faults)
    source = replace(source, columns=columns, questions=questions, faults=faults)
    for name, bands in choices.bands.items():
        if name in list(columns):
            raise Refusal(f'There is already a column "{name}".', "Give the bands another name.")
        parent = source.heading(bands.column)
        columns[name] = banded(columns[parent], bands)
        if parent in questions:
            questions[name] = questions[parent]
        if parent in faults:
            faults[name] = faults[parent]
    for name, groups in choices.merge.items():
        columns[source.heading(name)] = _merged(name, columns[source.heading(name)].as_labels(), groups)
    for name, levels in choices.order.items():
        # A level that this year's export lacks cannot change the order of the others.
        columns[source.heading(name)] = _moved_first(columns[source.heading(name)].as_labels(), levels)
    for name, level in choices.reference.items():
        labels = columns[source.heading(name)].as_labels()
        require_levels(name, labels, [level])
        columns[source.heading(name)] = _moved_first(labels, [level])
    return source


def banded(column: Column, bands: Bands) -> Labels:
    if not isinstance(column, Numbers):
        raise Refusal(f'"{bands.column}" does not hold numbers, so it cannot be grouped into bands.')
    cuts = sorted(set(bands.cuts))
    if not np.isfinite(cuts).all():
        raise Refusal(f'The cuts for "{bands.column}" must be ordinary numbers.')
    whole = not (column.values % 1 > 0).any() and all(float(cut).is_integer() for cut in cuts)

    def between(low: float, high: float) -> str:
        if not whole:
            return f"{number_text(low)} to under {number_text(high)}"
        return number_text(low) if high == low + 1 else f"{number_text(low)} to {number_text(high - 1)}"

    middle = [between(low, high) for low, high in pairwise(cuts)]
    levels = (f"under {number_text(cuts[0])}", *middle, f"{number_text(cuts[-1])} or more")
    return Labels(np.where(column.missing, -1, np.searchsorted(cuts, column.values, side="right")), levels)


def _merged(name: str, labels: Labels, groups: Mapping[str, tuple[Value, ...]]) -> Labels:
    new_names: dict[str, str] = {}
    for new, old_levels in groups.items():
        require_levels(name, labels, old_levels)
        for old in old_levels:
            if new_names.setdefault(folded(old), new) != new:
                raise Refusal(f'"{text_of(old)}" of "{name}" is merged into two levels.', "List it once.")
    renamed = [new_names.get(folded(level), level) for level in labels.levels]
    places = {level: place for place, level in enumerate(dict.fromkeys(renamed))}
    return Labels(np.array([*map(places.__getitem__, renamed), -1], np.int32)[labels.codes], tuple(places))


def _moved_first(labels: Labels, first: Iterable[Value]) -> Labels:
    places = {folded(level): place for place, level in enumerate(first)}
    return labels.with_levels(sorted(labels.levels, key=lambda level: places.get(folded(level), np.inf)))
