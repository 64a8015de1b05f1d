"""Relaxed proportionality: one trend for early follow-up and another for late."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.trends.search import Search, Spacing, search
from engine.trends.series import Series
from engine.trends.trend import Trend


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    cutpoint: int  # the last early interval; 0 for the ordinary model, which has one search
    searches: tuple[Search, ...]
    criterion: float  # lower is better


def splits(series: Series, spacing: Spacing, max_cutpoint: int, progress: Progress) -> Iterator[Split]:
    """The ordinary model, then each cut point that leaves enough on both sides to fit."""
    cutpoints = range(series.interval.min(), min(max_cutpoint + 1, series.interval.max()))
    marks = np.linspace(0, 1, 2 * len(cutpoints) + 2).tolist()
    yield _split(series, 0, (search(series, spacing, portion(progress, 0, marks[1])),))
    for place, cutpoint in enumerate(cutpoints):
        sides = {2 * place + 1: series.interval <= cutpoint, 2 * place + 2: series.interval > cutpoint}
        try:
            searches = [
                search(series.take(rows), spacing, portion(progress, *marks[n : n + 2])) for n, rows in sides.items()
            ]
        except Refusal:
            continue
        yield _split(series, cutpoint, tuple(searches))


def _split(series: Series, cutpoint: int, searches: tuple[Search, ...]) -> Split:
    trend = Trend(tuple(found.selected for found in searches))
    known = series.take(~np.isnan(series.observed))
    squares = 0.0
    for interval in np.unique(known.interval).tolist():
        rows = known.take(known.interval == interval)
        squares += float(((rows.observed - trend.survival(rows.year, interval - 1, interval).estimate) ** 2).sum())
    joinpoints = sum(len(part.joinpoints) for part in trend.parts)
    parameters = np.ptp(series.interval) + 1 + 2 * joinpoints + (3 if cutpoint else 1)
    if squares == 0:
        return Split(cutpoint, searches, np.inf if not len(known) else -np.inf)
    return Split(cutpoint, searches, float(np.log(squares / len(known)) + parameters * np.log(len(known)) / len(known)))
