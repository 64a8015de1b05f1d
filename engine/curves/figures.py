"""Curves as marks for a plot, with a time axis and the numbers at risk beneath it."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import FloatArray
from engine.curves.curve import Curve
from engine.numerics.risk_sets import slack
from engine.results.figures import AtRisk, Axis, Dash, Line
from engine.results.phrases import capitalised

USUAL_TIMES = (1.0, 3.0, 5.0, 10.0)
# Finer than a printed page can show, so thinning a large cohort's curve to this changes nothing visible.
RESOLUTION = 1500
MOST_CENSOR_MARKS = 150
MOST_TICKS = 10


def default_times(end: float, since: float = 0.0) -> tuple[float, ...]:
    """The times at which to quote a curve that runs from `since` to `end`."""
    usual = tuple(time for time in USUAL_TIMES if since < time <= end + slack(end))
    if len(usual) >= (1 if since == 0 else 2):
        return usual
    return tuple(time for time in ticks(time_axis(end, since=since)) if since < time <= end) or (end,)


def time_axis(end: float, start: str = "diagnosis", *, since: float = 0.0, step: float | None = None) -> Axis:
    """Years since `start` (the cohort's word for it), in round steps."""
    end = end if end > since else since + 1
    if step is None:
        steps = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0]
        step = next((step for step in steps if (end - since) / step <= MOST_TICKS), (end - since) / MOST_TICKS)
    return Axis(f"Years since {start}", limits=(since, end), step=step)


def share_axis(title: str, limits: tuple[float, float] = (0.0, 1.0), step: float | None = None) -> Axis:
    return Axis(f"{capitalised(title)} (%)", limits=limits, step=step, percent=True)


def ticks(axis: Axis) -> tuple[float, ...]:
    """The multiples of a time axis's step that lie on it."""
    assert axis.limits is not None
    assert axis.step is not None
    first, last = np.ceil(axis.limits[0] / axis.step - 1e-9), np.floor(axis.limits[1] / axis.step + 1e-9)
    return tuple(np.round(np.arange(first, last + 1) * axis.step + 0.0, 9).tolist())


def numbers_at_risk(curves: Mapping[str, Curve], axis: Axis, landmark: float | None = None) -> AtRisk:
    """Those who enter at the landmark, by default the start of the axis, are counted there."""
    times = np.array(ticks(axis))
    landmark = axis.limits[0] if landmark is None and axis.limits else landmark
    counted_at = np.where((times == landmark) & (times > 0), times + 3 * slack(times), times)
    groups = [(label, np.rint(curve.at_risk(counted_at)).astype(int).tolist()) for label, curve in curves.items()]
    return AtRisk(times.tolist(), groups)


def curve_line(
    curve: Curve,
    label: str = "",
    colour: int | None = 0,
    *,
    dash: Dash = Dash.SOLID,
    band: bool = True,
    censor_marks: bool = True,
    since: float = 0.0,
    until: float | None = None,
) -> Line:
    """The curve from `since` to the end of follow-up, or to `until` if that is sooner."""
    end = max(since, curve.end if until is None else min(curve.end, until))
    shown = (curve.times >= since) & (curve.times <= end)
    jumps = shown & (np.diff(curve.estimate, prepend=curve.start) != 0)
    x = _thinned(curve.times[jumps], curve.estimate[jumps], (end - since) / RESOLUTION)
    x = np.concatenate([[since], x, [end]])
    values = curve.at(x)
    if len(x) > 2 and x[1] == since == 0:  # events on the first day show as a drop from the top
        values.estimate[0] = values.lower[0] = values.upper[0] = curve.start
    censored = curve.times[shown & (curve.tally.exits > curve.tally.events)]
    return Line(
        label,
        x,
        values.estimate,
        colour,
        dash,
        steps=True,
        band=(values.lower, values.upper) if band else None,
        censored=_spaced(censored, (end - since) / MOST_CENSOR_MARKS) if censor_marks else None,
    )


def _thinned(times: FloatArray, values: FloatArray, width: float) -> FloatArray:
    """The last jump in each small cell of the plot."""
    if len(times) <= RESOLUTION:
        return times
    leaves_cell = (np.diff(times // width) != 0) | (np.diff(np.floor(values * RESOLUTION)) != 0)
    return np.compress(np.append(leaves_cell, True), times)


def _spaced(times: FloatArray, width: float) -> FloatArray:
    """Marks that would run together into a bar are shown by the first of them."""
    return times if len(times) <= MOST_CENSOR_MARKS else times[np.diff(times // width, prepend=-1) != 0]
