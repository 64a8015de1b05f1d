"""The Royston-Parmar log likelihood, with its score and information."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.numerics.links import Scale, cumulative_hazard
from engine.numerics.newton import Likelihood

_ROWS_PER_BLOCK = 3000

# (log times, the patients' design as columns x patients, slope) -> the columns that change with time, x patients
TimeColumns = Callable[[FloatArray, FloatArray, bool], FloatArray]


@dataclass(frozen=True, slots=True, eq=False)
class FollowUp:
    time: FloatArray  # above zero
    event: BoolArray
    entry: FloatArray | None = None
    background: FloatArray | None = None  # the general population's hazard at each patient's exit


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Some patients, with all that does not depend on the coefficients. Matrices are columns x patients."""

    rows: slice
    fixed: FloatArray
    at_exit: FloatArray
    events: IntArray
    event_slopes: FloatArray  # the derivatives of `at_exit` in log time, for those with an event
    event_log_times: FloatArray
    expected: FloatArray | None  # background hazard × time, for those with an event
    late: IntArray
    at_entry: FloatArray  # for those who enter late


def blocks_of(
    follow_up: FollowUp, design: FloatArray, time_columns: TimeColumns, checkpoint: Callable[[], None]
) -> list[Block]:
    """`design` is columns x patients."""
    blocks = []
    for first in range(0, len(follow_up.time), _ROWS_PER_BLOCK):
        checkpoint()
        rows = slice(first, first + _ROWS_PER_BLOCK)
        fixed, time, events = design[:, rows], follow_up.time[rows], np.flatnonzero(follow_up.event[rows])
        entry = np.empty(0) if follow_up.entry is None else follow_up.entry[rows]
        late, log_time = np.flatnonzero(entry > 0), np.log(time)
        blocks.append(
            Block(
                rows,
                fixed,
                time_columns(log_time, fixed, False),
                events,
                time_columns(log_time[events], fixed[:, events], True),
                log_time[events],
                None if follow_up.background is None else (follow_up.background[rows] * time)[events],
                late,
                time_columns(np.log(entry[late]), fixed[:, late], False),
            )
        )
    return blocks


def royston_parmar_likelihood(
    scale: Scale, blocks: list[Block], weights: FloatArray, checkpoint: Callable[[], None] = lambda: None
) -> Likelihood:
    """Its parameters are those of the columns that change with time, then those of the design."""
    split = len(blocks[0].at_exit)

    def likelihood(coefficients: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        loglik, score, information = 0.0, np.zeros(len(coefficients)), np.zeros((len(coefficients),) * 2)
        for block in blocks:
            checkpoint()
            loglik += _add_block(scale, block, weights[block.rows], coefficients, score, information)
            if not np.isfinite(loglik):
                break
        information[:split, split:] = information[split:, :split].T
        return loglik, score, information

    return likelihood


def _add_block(
    scale: Scale, block: Block, weight: FloatArray, coefficients: FloatArray, score: FloatArray, information: FloatArray
) -> float:
    """Add to the score and to the information's lower blocks, and return the log likelihood."""
    split = len(block.at_exit)
    timed, fixed = slice(None, split), slice(split, None)
    events, slopes, event_weight = block.events, block.event_slopes, weight[block.events]
    effect = coefficients[fixed] @ block.fixed
    hazard, rise, bend = cumulative_hazard(scale, coefficients[timed] @ block.at_exit + effect)
    # Derivatives with respect to each patient's index: the first, and the second negated.
    first, second = -weight * rise, weight * bend

    # An event adds log(background + rise × speed / time), speed being the index's slope in log time.
    event_rise, speed = rise[events], coefficients[timed] @ slopes
    total = speed if block.expected is None else speed + block.expected / event_rise
    total = np.where(event_weight > 0, total, 1.0)  # a patient left out of a resample forbids nothing
    loglik = float(event_weight @ (np.log(total * event_rise) - block.event_log_times) - weight @ hazard)
    if not np.isfinite(loglik):
        return loglik
    own, growth = speed / total, bend[events] / event_rise
    first[events] += event_weight * own * growth
    second[events] += event_weight * own * growth * (1 - growth - (1 - own) * growth)
    score[timed] += slopes @ (event_weight / total) + block.at_exit @ first
    information[timed, timed] += (slopes * (event_weight / total**2)) @ slopes.T
    weighted = block.at_exit * second
    information[timed, timed] += weighted @ block.at_exit.T

    if block.expected is not None:
        mixed = slopes * (event_weight * (own - 1) * growth / total)
        cross = mixed @ block.at_exit[:, events].T
        information[timed, timed] += cross + cross.T
        weighted[:, events] += mixed
    if len(block.late):
        late, late_weight = block.late, weight[block.late]
        hazard, rise, bend = cumulative_hazard(scale, coefficients[timed] @ block.at_entry + effect[late])
        loglik += float(late_weight @ hazard)
        score[timed] += block.at_entry @ (late_weight * rise)
        at_entry = block.at_entry * (late_weight * bend)
        information[timed, timed] -= at_entry @ block.at_entry.T
        first[late] += late_weight * rise
        second[late] -= late_weight * bend
        weighted[:, late] -= at_entry

    score[fixed] += block.fixed @ first
    information[fixed, timed] += block.fixed @ weighted.T
    information[fixed, fixed] += (block.fixed * second) @ block.fixed.T
    return loglik
