"""Risks as whole numbers out of 100, rounded once so that sentence, icons and table agree."""

from collections.abc import Iterator
from itertools import combinations
from operator import lt

import numpy as np

from engine.arrays import FloatArray

_FALL = 1e6  # what a falling count costs, against squared errors of under one


def of_hundred(share: float) -> int:
    return int(np.floor(100 * share + 0.5))


def hundred_people(risks: FloatArray) -> list[tuple[int, ...]]:
    """For each rising time (rows): those with no event, then those with each outcome.

    The total is rounded first. Each outcome is then rounded up or down, as closely as is possible without any count
    falling from one time to the next, which rounding each time by itself would allow.
    """
    paths: list[tuple[float, list[tuple[int, ...]]]] = [(0.0, [(0,) * risks.shape[1]])]
    for row in risks:
        extended = []
        for counts in _roundings(row):
            error = sum((count - 100 * risk) ** 2 for count, risk in zip(counts, row.tolist(), strict=True))
            cost, path = min((cost + _FALL * any(map(lt, counts, path[-1])), path) for cost, path in paths)
            extended.append((cost + error, [*path, counts]))
        paths = extended
    return [(100 - sum(counts), *counts) for counts in min(paths)[1][1:]]


def _roundings(risks: FloatArray) -> Iterator[tuple[int, ...]]:
    """Ways to reach the rounded total, in which outcomes near the largest remainders are rounded up."""
    floors, remainders = np.divmod(100 * risks, 1)
    spare = of_hundred(risks.sum()) - int(floors.sum())
    order = [place for place in np.argsort(-remainders).tolist() if remainders[place] > 0]
    certain = order[: max(spare - 2, 0)]
    for chosen in combinations(order[len(certain) : spare + 2], spare - len(certain)):
        yield tuple(int(floor) + (place in (*certain, *chosen)) for place, floor in enumerate(floors))


def count_words(count: int, about: str = "about ") -> str:
    """Never 0 or 100, which would read as certainty."""
    return "fewer than 1" if count == 0 else "more than 99" if count == 100 else f"{about}{count}"


def count_cell(count: int) -> str:
    return "<1" if count == 0 else ">99" if count == 100 else str(count)


def change_words(risk_before: float, risk_after: float) -> str:
    """The change in the number with no event, as the difference of the two numbers shown."""
    gain = risk_before - risk_after
    if abs(gain) < 1e-12:
        return "no change"
    shown = abs(of_hundred(risk_before) - of_hundred(risk_after))
    return f"{shown if shown and abs(gain) >= 0.005 else 'under 1'} {'more' if gain > 0 else 'fewer'}"
