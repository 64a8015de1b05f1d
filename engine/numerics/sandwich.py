"""The variance of Fine and Gray's score, with the part that comes from estimating the censoring curve."""

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import FloatArray, IntArray
from engine.numerics.blocks import group_sums, row_blocks, running_rows
from engine.numerics.partial_likelihood import Point
from engine.progress import Progress, silent

DOING = "Estimating standard errors"

Lookup = tuple[FloatArray, IntArray, FloatArray]  # a table, each patient's row of it, and that row's multiple


def score_variance(point: Point, progress: Progress = silent) -> FloatArray:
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
        progress(0.1, DOING)
        later = running_rows((drift * lingering.observed[:, None])[::-1])[::-1]
        joins, weight = np.minimum(last + 1, times.count - 1), np.zeros_like(point.risk)
        joins[lingering.rows], weight[lingering.rows] = lingering.joins, point.lingering_risk
        lookups.append((later, joins, weight))
        if times.sets.before is None:
            progress(0.2, DOING)
            lookups += _censoring_lookups(point, later)
    residual = event - point.expected
    variance = np.zeros((point.matrix.shape[1],) * 2)
    for rows in row_blocks(len(last), len(variance) // 4):
        progress(0.4 + 0.6 * rows.start / len(last), DOING)
        influence = point.matrix[rows] * residual[rows, None]
        influence += _looked_up(lookups, rows)
        variance += influence.T @ influence
    return variance


def _looked_up(lookups: list[Lookup], rows: slice) -> FloatArray:
    """One sparse product with the stretch of each table that these rows use: short, if they are in order of time."""
    stretches, places, first = [], [], 0
    for table, place, _ in lookups:
        own = place[rows]
        low, high = own.min(), own.max() + 1
        if high - low > len(own):  # scattered, as times of entry are
            stretches.append(table[own])
            places.append(first + np.arange(len(own)))
        else:
            stretches.append(table[low:high])
            places.append(first + own - low)
        first += len(stretches[-1])
    multiples = np.column_stack([multiple[rows] for _, _, multiple in lookups])
    entries = multiples.ravel(), np.column_stack(places).ravel(), np.arange(0, multiples.size + 1, len(lookups))
    return np.asarray(csr_array(entries, shape=(len(multiples), first)) @ np.concatenate(stretches))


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
    effect = running_rows(group_sums(after, count, point.lingering_risk, point.lingering_matrix))
    effect *= later_hazard[next_event, None]
    effect -= later_drift[next_event] * np.bincount(after, point.lingering_risk, count).cumsum()[:, None]

    at_risk = exits.at_risk()
    expected = exits.exits(censored) / at_risk**2
    by_run = np.bincount(run, expected, count)
    rest_of_run = by_run.cumsum()[run] - expected.cumsum()
    own = run[exits.last]
    return [
        (running_rows(effect * by_run[:, None]), own, np.full(len(own), -1.0)),
        (effect, own, censored / at_risk[exits.last] + rest_of_run[exits.last]),
    ]
