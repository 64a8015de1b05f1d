"""The variance of Fine and Gray's score, with the part that comes from estimating the censoring curve."""

import numpy as np

from engine.arrays import FloatArray
from engine.numerics.blocks import group_sums, row_blocks
from engine.numerics.partial_likelihood import Point


def score_variance(point: Point) -> FloatArray:
    """The sum of squares of each row's influence. Under delayed entry the weights are taken as known."""
    times, lingering = point.times, point.times.lingering
    last, event = times.sets.last, times.follow_up.event
    drift = point.risk_set_means(2)
    so_far = times.sets.up_to_each_time(drift)
    means = point.risk_set_means(1) / np.maximum(times.events, 1e-300)[:, None]
    # Each row's influence is a multiple of its own predictors, plus multiples of a few rows of these tables.
    lookups = [(so_far, last, point.risk), (means, last, -1.0 * event)]
    if times.sets.before is not None:
        lookups.append((so_far, times.sets.before, -point.risk * (times.sets.before >= 0)))
    if lingering:
        later = np.cumsum((drift * lingering.observed[:, None])[::-1], axis=0)[::-1]
        joins, weight = np.zeros_like(last), np.zeros_like(point.risk)
        joins[lingering.rows], weight[lingering.rows] = lingering.joins, point.lingering_risk
        lookups.append((later, joins, weight))
        if times.sets.before is None:
            censored = ~event
            censored[lingering.rows] = False
            effect, share = _censoring_effect(point, later, censored.astype(np.float64))
            lookups.append((effect, times.exits.last, censored.astype(np.float64)))
            lookups.append((np.cumsum(effect * share[:, None], axis=0), times.exits.last, np.full(len(last), -1.0)))
    residual = event - point.expected
    variance = np.zeros((point.matrix.shape[1],) * 2)
    for rows in row_blocks(*point.matrix.shape):
        influence = point.matrix[rows] * residual[rows, None]
        for table, place, multiple in lookups:
            part = table.take(place[rows], axis=0)
            part *= multiple[rows, None]
            influence += part
        variance += influence.T @ influence
    return variance


def _censoring_effect(point: Point, later_drift: FloatArray, censored: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each exit time: how one more censoring then would move the score, and the share censored."""
    times, lingering = point.times, point.times.lingering
    assert lingering is not None
    exits, count = times.exits, len(times.exits.times)
    after = exits.last[lingering.rows] + 1
    risk_before = np.bincount(after, point.lingering_risk, count + 1).cumsum()[:-1]
    effect = group_sums(after, count + 1, point.lingering_risk, point.lingering_matrix).cumsum(axis=0)[:-1]
    next_event = np.cumsum(times.is_event_time, dtype=np.intp) - times.is_event_time
    later_hazard = np.cumsum((point.hazard * lingering.observed)[::-1])[::-1]
    at_risk = exits.at_risk()
    effect *= (later_hazard[next_event] / at_risk)[:, None]
    effect -= later_drift[next_event] * (risk_before / at_risk)[:, None]
    return effect, exits.exits(censored) / at_risk
