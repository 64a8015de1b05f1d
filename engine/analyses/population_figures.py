"""The figures of a comparison with the general population."""

from collections.abc import Sequence

import numpy as np

from engine.analyses.population_text import METHOD_NAMES, YEARLY_NAMES
from engine.arrays import FloatArray
from engine.curves.figures import curve_line, numbers_at_risk, share_axis, time_axis
from engine.population.comparison import Comparison, Expected, Groups
from engine.population.follow_up import in_days
from engine.population.relative import unknown
from engine.results.display import percent_text
from engine.results.figures import Area, Axis, Dash, Figure, Forest, ForestRow, Guide, Line, Mark, Plot, Points
from engine.results.phrases import years

_POINTS = 600
_SMOOTH_POINTS = 41  # Ederer I takes a pass over every patient for each
_MOST_GROUPS_TOGETHER = 4
_MOST_NET_CURVES = 8
_FEWEST_FOR_NET = 10
_DASHES = (Dash.DOTTED, Dash.DASH_DOT, Dash.DASHED)


def expected(group: Comparison, method: Expected, name: str = "") -> Plot:
    marks = [
        curve_line(group.observed, "Patients", since=group.since),
        _expected_line(group, method, "General population"),
    ]
    title = f"Survival against the matched general population{': ' * bool(name)}{name}"
    return _plot(f"expected_{name}".rstrip("_"), title, {name or "Patients": group}, marks, _expected_note(method))


def expected_by_group(groups: Groups, method: Expected) -> list[Plot]:
    if len(groups) > _MOST_GROUPS_TOGETHER:
        return [expected(group, method, name) for name, group in groups.items()]
    marks: list[Mark] = []
    for colour, (name, group) in enumerate(groups.items()):
        marks.append(curve_line(group.observed, name, colour, since=group.since, censor_marks=False))
        marks.append(_expected_line(group, method, f"{name}, expected", colour))
    title = "Each group against its own matched population"
    return [_plot("expected_by_group", title, groups, marks, _expected_note(method))]


def methods(group: Comparison) -> Plot:
    marks = [curve_line(group.observed, "Patients", censor_marks=False)]
    for colour, ((key, label), dash) in enumerate(zip(YEARLY_NAMES.items(), _DASHES, strict=True), 1):
        curve = getattr(group.yearly, key)
        marks.append(Line(label, np.arange(len(curve), dtype=np.float64), curve, colour, dash))
    times = _times(group)
    marks.append(Line(METHOD_NAMES["ederer2"], times, group.expected("ederer2", times), None))
    return _plot("methods", "The general population by each way of matching", {"Patients": group}, marks)


def age_shift(group: Comparison, method: Expected, shift: float) -> Plot:
    marks = [
        curve_line(group.observed, "Patients", censor_marks=False),
        _expected_line(group.older_by(-shift), method, f"{years(shift)} younger", 1, Dash.DOTTED),
        _expected_line(group, method, "Same age"),
        _expected_line(group.older_by(shift), method, f"{years(shift)} older", 2, Dash.DASH_DOT),
    ]
    title = "The general population with every age shifted"
    return _plot("age_shift", title, {"Patients": group}, marks, _expected_note(method))


def net(group: Comparison) -> Plot:
    times = _net_times(group)
    ratio = Line("Relative, Ederer II", times, group.relative(times).estimate, 1, Dash.DASHED)
    return _net_plot(
        "net", "Net and relative survival", {"Patients": group}, [_net_line(group, "Net, Pohar Perme"), ratio]
    )


def net_by_group(groups: Groups, by: str, time: float | None) -> list[Figure]:
    found: list[Figure] = []
    if len(groups) <= _MOST_NET_CURVES:
        band = len(groups) <= _MOST_GROUPS_TOGETHER
        lines = [_net_line(group, name, colour, band) for colour, (name, group) in enumerate(groups.items())]
        found.append(_net_plot("net_by_group", f"Net survival (Pohar Perme), by {by}", groups, lines))
    return found + ([_net_at(groups, by, time)] if len(groups) > _MOST_GROUPS_TOGETHER and time is not None else [])


def _net_at(groups: Groups, by: str, time: float) -> Figure:
    """Numbered groups, such as years, lie along an axis; named ones have a line each."""
    at = in_days(np.array([time]))
    seen = (group.net.at(at) if group.since < time else unknown(1) for group in groups.values())
    estimate, lower, upper = np.array([(net.estimate[0], net.lower[0], net.upper[0]) for net in seen]).T
    title = f"Net survival at {years(time)} (Pohar Perme), by {by}"
    note = "Bars are 95% confidence intervals. A group has no figure if nobody in it was followed that long."
    axis, known = Axis("Net survival (%)", percent=True), np.isfinite(estimate)
    if all(name.isdecimal() for name in groups):
        points = Points("", np.array(list(groups), float)[known], estimate[known], limits=(lower[known], upper[known]))
        return Plot("net_at", title, Axis(by, whole=True), axis, [points], note=note)
    rows = [
        ForestRow(name, *values) if values[1] > 0 else ForestRow(name, text=percent_text(values[0]))
        for name, *values in zip(groups, estimate.tolist(), lower.tolist(), upper.tolist(), strict=True)
        if np.isfinite(values[0])
    ]
    return Forest("net_at", title, axis, rows, note=note)


def crude(group: Comparison) -> Plot:
    times = _times(group)
    disease, other = group.crude(times)
    marks = [
        Area("The disease", times, np.zeros(len(times)), disease, 1),
        Area("Other causes", times, disease, disease + other, None),
    ]
    limits = (min(float(np.floor(disease.min() * 10 + 0.1)) / 10, 0.0), 1.0)
    return _plot("crude", "Crude probability of death", {"Patients": group}, marks, y=share_axis("Died", limits))


def _expected_line(
    group: Comparison, method: Expected, label: str, colour: int | None = None, dash: Dash = Dash.DASHED
) -> Line:
    if method == "yearly":
        times = np.arange(len(group.yearly.own_age_and_year), dtype=np.float64)
    else:
        times = _times(group, _SMOOTH_POINTS if method == "ederer1" else _POINTS)
    return Line(label, times, group.expected(method, times), colour, dash)


def _net_line(group: Comparison, label: str, colour: int = 0, band: bool = True) -> Line:
    times = _net_times(group)
    values = group.net.at(in_days(times))
    return Line(label, times, values.estimate, colour, band=(values.lower, values.upper) if band else None)


def _net_times(group: Comparison) -> FloatArray:
    """The weights of the oldest and the last few patients swing the curve wildly, so it stops before them."""
    curve = group.observed
    enough = curve.times[curve.tally.at_risk >= _FEWEST_FOR_NET]
    end = enough[-1] if len(enough) else curve.end
    return np.linspace(group.since, min(end, group.times[-1]) if group.times[-1] > group.since else end, _POINTS)


def _net_plot(name: str, title: str, groups: Groups, lines: Sequence[Line]) -> Plot:
    highest = max(float(np.nanmax(line.y, initial=1.0)) for line in lines)
    y = share_axis("Survival", (0.0, float(np.ceil(highest * 10 - 0.05)) / 10))
    note = (
        "Shading is the 95% confidence interval. " * any(line.band for line in lines)
        + f"A curve stops at the last time reported, or when fewer than {_FEWEST_FOR_NET} remain at risk."
    )
    marks: list[Mark] = [*([Guide(y=1.0)] if highest > 1.005 else []), *lines]
    return _plot(name, title, groups, marks, note, y, max(float(line.x[-1]) for line in lines))


def _times(group: Comparison, points: int = _POINTS) -> FloatArray:
    return np.linspace(group.since, group.observed.end, points)


def _expected_note(method: Expected) -> str:
    return f"Patients: Kaplan-Meier with its 95% confidence band. General population: {METHOD_NAMES[method]}."


def _plot(
    name: str,
    title: str,
    groups: Groups,
    marks: Sequence[Mark],
    note: str = "",
    y: Axis | None = None,
    end: float = 0.0,
) -> Plot:
    cohort = next(iter(groups.values())).matched.cohort
    curves = {label: group.observed for label, group in groups.items()}
    since = min(group.since for group in groups.values())
    x = time_axis(end or max(curve.end for curve in curves.values()), cohort.wording.start, since=since)
    return Plot(name, title, x, y or share_axis("Alive"), marks, numbers_at_risk(curves, x), note=note)
