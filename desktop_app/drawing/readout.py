"""What a plot shows under the pointer, read from the full data and not from the thinned drawing."""

import numpy as np
from PySide6.QtCore import QPointF

from desktop_app.drawing.marks import heights
from desktop_app.drawing.scales import Scale
from engine.results.figures import Area, Line, Plot, Points

_REACH = 9.0


def plot_readout(plot: Plot, x: Scale, y: Scale, place: QPointF) -> list[str]:
    """The point under the pointer if there is one, and otherwise every curve at the pointer's x."""
    if not (x.start - _REACH <= place.x() <= x.end + _REACH and y.end - _REACH <= place.y() <= y.start + _REACH):
        return []

    def entry(label: str, value: float, *limits: float) -> str:
        known = limits and not np.isnan(limits).any()
        interval = f" ({y.text(limits[0])} to {y.text(limits[1])})" if known else ""
        return f"{label or plot.y.title}: {y.text(value)}{interval}"

    nearest, lines = _REACH, []
    for points in plot.marks:
        if isinstance(points, Points) and not points.faint and len(points.x):
            gaps = np.hypot(x.places(points.x) - place.x(), y.places(points.y) - place.y())
            index = int(np.argmin(np.nan_to_num(gaps, nan=np.inf)))
            if gaps[index] < nearest:
                nearest, limits = gaps[index], [limit[index] for limit in points.limits or ()]
                lines = [f"{plot.x.title}: {x.text(points.x[index])}", entry(points.label, points.y[index], *limits)]
    if lines:
        return lines

    at = np.array([_as_shown(min(max(x.value_at(place.x()), x.low), x.high), x)])
    for mark in plot.marks:
        if isinstance(mark, Line) and not (np.diff(mark.x) < 0).any():
            curves = [mark.y, *(mark.band or ())]
        elif isinstance(mark, Area):
            curves = [mark.upper - mark.lower]
        else:
            continue
        values = [float(heights(mark.x, curve, at, mark.steps)[0]) for curve in curves]
        if not np.isnan(values[0]):
            lines.append(entry(mark.label, *values))
    return [f"{plot.x.title}: {x.text(at[0])}", *lines] if lines else []


def _as_shown(value: float, x: Scale) -> float:
    """Curves are read at exactly the x that is displayed, since a step may lie within its rounding."""
    if x.axis.percent:
        return round(value, 3)
    if x.axis.whole:
        return round(value)
    return round(value, 2) if abs(value) >= 0.01 else float(f"{value:.2g}")
