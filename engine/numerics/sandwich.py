"""The variance of Fine and Gray's score, with the part that comes from estimating the censoring curve."""

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import FloatArray, IntArray
from engine.numerics.blocks import group_sums, row_blocks
from engine.numerics.partial_likelihood import Point

Lookup = tuple[FloatArray, IntArray, FloatArray]  # a table, each patient's row of it, and that row's multiple


def score_variance(point: Point) -> FloatArray:
    """The sum of squares of each row's influence. Under delayed entry the weights are taken as known."""
    times, lingering = point.times, point.times.lingering
    last, event = times.sets.last, times.follow_up.event
    drift = point.risk_set_means(2)
    so_far = times.sets.up_to_each_time(drift)
    means = point.risk_set_means(1) / np.maximum(times.events, 1e-300)[:, None]
    # Each row's influence is a multiple of its own predictors, plus multiples of a few rows of these tables.
    lookups: list[Lookup] = [(so_far, last, point.risk), (means, last, -event.astype(np.float64))]
    if times.sets.before is not None:
        lookups.append((so_far, np.maximum(times.sets.before, 0), -point.risk * (times.sets.before >= 0)))
    if lingering:
        later = np.cumsum((drift * lingering.observed[:, None])[::-1], axis=0)[::-1]
        joins, weight = np.zeros_like(last), np.zeros_like(point.risk)
        joins[lingering.rows], weight[lingering.rows] = lingering.joins, point.lingering_risk
        lookups.append((later, joins, weight))
        if times.sets.before is None:
            lookups += _censoring_lookups(point, later)
    residual = event - point.expected
    variance = np.zeros((point.matrix.shape[1],) * 2)
    tables, places, multiples = zip(*lookups, strict=True)
    table, each = np.concatenate(tables), len(tables)
    firsts = np.cumsum([0, *map(len, tables[:-1])])
    for rows in row_blocks(len(last), len(variance) // 4):
        place = np.column_stack([own[rows] + first for own, first in zip(places, firsts, strict=True)])
        multiple = np.column_stack([own[rows] for own in multiples])
        starts = np.arange(0, place.size + 1, each)
        influence = csr_array((multiple.ravel(), place.ravel(), starts), shape=(len(place), len(table))) @ table
        influence += point.matrix[rows] * residual[rows, None]
        variance += influence.T @ influence
    return variance


def _censoring_lookups(point: Point, later_drift: FloatArray) -> list[Lookup]:
    """A censoring's effect on the score changes only after an event of either kind, so runs of times share a row."""
    times, lingering = point.times, point.times.lingering
    assert lingering is not None
    exits, censored = times.exits, ~times.follow_up.event
    censored[lingering.rows] = False
    closes_run = exits.exits(~censored) > 0
    run = np.cumsum(closes_run, dtype=np.intp) - closes_run
    count, after = int(closes_run.sum()) + 1, run[exits.last[lingering.rows]] + 1
    next_event = np.r_[0, np.cumsum(times.is_event_time[closes_run])]
    later_hazard = np.cumsum((point.hazard * lingering.observed)[::-1])[::-1]
    effect = group_sums(after, count, point.lingering_risk, point.lingering_matrix).cumsum(axis=0)
    effect *= later_hazard[next_event, None]
    effect -= later_drift[next_event] * np.bincount(after, point.lingering_risk, count).cumsum()[:, None]

    at_risk = exits.at_risk()
    expected = exits.exits(censored) / at_risk**2
    by_run = np.bincount(run, expected, count)
    rest_of_run = by_run.cumsum()[run] - expected.cumsum()
    own = run[exits.last]
    return [
        (np.cumsum(effect * by_run[:, None], axis=0), own, np.full(len(own), -1.0)),
        (effect, own, censored / at_risk[exits.last] + rest_of_run[exits.last]),
    ]
