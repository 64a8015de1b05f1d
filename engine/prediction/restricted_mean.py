"""Restricted mean survival: the area under a patient's survival curve."""

import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients, count_of, take
from engine.errors import Refusal
from engine.prediction.model import Meaning, Model

_NODES = 12
_MOST_VALUES = 1_000_000  # patients x times in one call, which bounds its memory and duration


def restricted_mean(model: Model, patients: Patients, to: float, survived: float | None = None) -> FloatArray:
    """Each patient's expected event-free years between `survived` and `to`. For a net model, they are net years."""
    if model.meaning is Meaning.ONE_AMONG_OTHERS:
        raise Refusal(
            "A model of one cause among others gives no survival curve, so it has no restricted mean.",
            "Use a model of every cause together.",
        )
    start = model.check_times(np.array([to]), survived)
    times, weights = _quadrature(model, start, max(to, start))
    means, step = np.empty(count_of(patients)), max(_MOST_VALUES // len(times), 1)
    for first in range(0, len(means), step):
        rows = slice(first, first + step)
        means[rows] = (1 - model.risk(take(patients, rows), times, start).sum(axis=2)) @ weights
    return means


def _quadrature(model: Model, start: float, end: float) -> tuple[FloatArray, FloatArray]:
    if (jumps := model.jump_times()) is not None:
        # Exact: a step function is level between its jumps.
        edges = np.concatenate([[start], jumps[(jumps > start) & (jumps < end)], [end]])
        return (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    # Yearly models bend at whole years, and a hazard may be infinite at the start.
    early = start + (end - start) * 4.0 ** -np.arange(1, 7)
    edges = np.unique(np.concatenate([[start, end], early, np.arange(np.ceil(start), end)]))
    edges = edges if len(edges) > 1 else np.array([start, end])
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()
