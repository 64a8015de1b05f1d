"""The figures of a recalibration."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine import DAYS_PER_YEAR
from engine.analyses.recalibrate_findings import Recalibrated
from engine.analyses.validate_plots import DASHES, group_names
from engine.arrays import DateArray, FloatArray
from engine.cohort.selection import start_dates
from engine.curves.figures import numbers_at_risk, share_axis, time_axis
from engine.results.figures import Area, Axis, Dash, Figure, Guide, Line, Mark, Plot, Points
from engine.results.phrases import years
from engine.validation.updating import WAYS, Judged
from engine.validation.windows import Period

_COLOURS = {"cohort": 1, "period": 2, "recalibrated": 0}
_DASHES = {"cohort": Dash.DASHED, "period": Dash.DASH_DOT, "recalibrated": Dash.SOLID}
_LINES_IN_DIAGRAM = 30


def figures(found: Recalibrated) -> Iterator[Figure]:
    yield _marginal(found)
    if found.window is not None:
        yield _diagram(found, found.window)
    yield _calibration(found)
    yield from (_risk_groups(found, name) for name in found.labels)
    if found.updating is not None:
        yield from _updating(found, found.updating.on_last, found.updating.on_next)


def _whose(found: Recalibrated) -> str:
    return f"patients of {found.target_period}" if found.target_period else "patients"


def _free(line: Line) -> Line:
    """A line of risk as one minus that."""
    return replace(line, y=1 - line.y, band=line.band and (1 - line.band[1], 1 - line.band[0]))


def _limits(*values: FloatArray) -> tuple[float, float]:
    """Round figures either side of all that is drawn."""
    known = np.concatenate([each[np.isfinite(each)] for each in values])
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return max(float(np.floor(low * 20 - 0.2)) / 20, 0.0), float(np.ceil(min(high, 1.5) * 20)) / 20 or 1.0


def _marginal(found: Recalibrated) -> Plot:
    comparison, target = found.comparison, found.comparison.target
    x = np.append(target.survived, comparison.grid)
    last = max(float(x[np.isfinite(np.append(1.0, version.curve))].max()) for version in comparison.versions.values())
    lines = [_free(target.observed.line("Observed", None, last))]
    note = f"Each model's average prediction for these patients, and their {target.observed.estimator} curve."
    for name, version in comparison.versions.items():
        y = np.append(1.0, version.curve)
        lines.append(Line(found.labels[name], x, y, _COLOURS[name], _DASHES[name]))
    marks: list[Mark] = list(lines)
    ends = [
        each.end
        for each in comparison.versions.values()
        if np.isfinite(each.curve[comparison.grid > each.end + 1e-6]).any()
    ]
    if ends:
        marks.append(Guide(x=min(ends)))
        note += " Beyond the upright line, a model has run past its own follow-up and is extrapolated."
    axis = time_axis(last, target.outcome.wording.start, since=target.survived)
    return Plot(
        "marginal",
        f"Predicted and observed for the {_whose(found)}",
        axis,
        share_axis(found.quantity, _limits(*(line.y for line in lines))),
        marks,
        numbers_at_risk({"Patients": target.observed.curve}, axis),
        note=note,
    )


def _diagram(found: Recalibrated, window: Period) -> Plot:
    """A Lexis diagram of how long patients who started at each date were followed. It shows no single patient."""
    pool = found.pool
    starts = _decimal_years(start_dates(pool))
    first, last = _decimal_years(np.array([window.first, window.last], "datetime64[D]")).tolist()
    closing, longest = float((starts + pool.time).max()), float(pool.time.max())
    every = max(np.ceil((starts.max() - starts.min()) / _LINES_IN_DIAGRAM * 2) / 2, 0.5)
    cohorts = np.arange(np.ceil(starts.min() / every) * every, starts.max() + 1e-9, every)

    def lines(since: float, until: float) -> tuple[FloatArray, FloatArray]:
        begin, end = np.maximum(cohorts + pool.landmark, since), np.minimum(cohorts + longest, min(until, closing))
        x = np.column_stack([begin, end, np.full(len(cohorts), np.nan)])[begin < end]
        return x.ravel(), (x - cohorts[begin < end, None]).ravel()

    marks: list[Mark] = [
        Area("", np.array([first, last]), np.zeros(2), np.full(2, longest), None),
        Line("", *lines(-np.inf, np.inf), None, Dash.DOTTED),
        Line("", *lines(first, last), 0),
    ]
    return Plot(
        "window",
        f"The follow-up that the window {window} uses",
        Axis("Calendar year", (float(np.floor(starts.min())), float(np.ceil(max(closing, last)))), whole=True),
        time_axis(longest, pool.wording.start),
        marks,
        note="Each slanting line follows the patients who started at one date. Only the solid part, inside the "
        "window, is used: recent patients tell about the early years, and earlier patients about the later ones.",
    )


def _calibration(found: Recalibrated) -> Plot:
    comparison = found.comparison
    observed = comparison.groups.observed_at(comparison.main).complement
    marks: list[Mark] = [Guide()]
    for name, version in comparison.versions.items():
        limits = (observed.lower, observed.upper) if name == "recalibrated" else None
        marks.append(Points(found.labels[name], version.by_group, observed.estimate, _COLOURS[name], limits))
    both = _limits(
        observed.lower, observed.upper, observed.estimate, *(each.by_group for each in comparison.versions.values())
    )
    return Plot(
        "calibration",
        f"Calibration at {years(comparison.main)}",
        share_axis(f"predicted: {found.quantity}", both),
        share_axis("observed", both),
        marks,
        square=True,
        note=f"The {_whose(found)} in {len(observed.estimate)} groups, by the {found.labels['cohort'].lower()} model's "
        "prognosis, with 95% intervals. Above the diagonal a model is too gloomy; below it, too hopeful.",
    )


def _risk_groups(found: Recalibrated, name: str) -> Plot:
    comparison, target = found.comparison, found.comparison.target
    groups, predicted = comparison.risk_groups.observed, comparison.versions[name].by_risk_group
    x, names, end = np.append(target.survived, comparison.grid), group_names(len(groups)), comparison.main
    shown, lines = x <= end, []
    for colour, (label, group) in enumerate(zip(names, groups, strict=True)):
        lines.append(_free(group.line(label, colour, end, band=False)))
        lines.append(Line("", x[shown], np.append(1.0, predicted[:, colour])[shown], colour, Dash.DASHED))
    axis = time_axis(end, target.outcome.wording.start, since=target.survived)
    return Plot(
        f"risk_groups_{name}",
        f"{found.labels[name]} model, by risk group",
        axis,
        share_axis(found.quantity, (0.0, _limits(*(line.y for line in lines))[1])),
        lines,
        numbers_at_risk({label: group.curve for label, group in zip(names, groups, strict=True)}, axis),
        note=f"Dashed lines are predicted; solid lines are observed in the {_whose(found)}.",
    )


def _updating(found: Recalibrated, on_last: Sequence[Judged], on_next: Sequence[Judged]) -> Iterator[Plot]:
    x = np.array([each.year for each in on_last], float)
    axis = Axis("Updated with the follow-up to the end of", whole=True)

    def ways(judged: Sequence[Judged], less: FloatArray | float) -> list[Line]:
        values = {way: np.array([each.predicted[way] for each in judged]) - less for way in judged[0].predicted}
        return [
            Line(WAYS[way], x, y, place, DASHES[place % len(DASHES)]) for place, (way, y) in enumerate(values.items())
        ]

    def seen(judged: Sequence[Judged]) -> FloatArray:
        return np.array(
            [[each.observed.estimate[0], each.observed.lower[0], each.observed.upper[0]] for each in judged]
        ).T

    if np.isfinite(on_last[0].time):
        observed, lower, upper = seen(on_last)
        lines = [Line("Observed", x, observed, None, band=(lower, upper)), *ways(on_last, 0.0)]
        yield Plot(
            "updating_on_last",
            f"Yearly updates, judged on the patients of {on_last[0].patients_year} at {years(on_last[0].time)}",
            axis,
            share_axis(found.quantity, _limits(lower, upper, *(line.y for line in lines))),
            lines,
            note="The sooner a line reaches the observed band, the better that way of updating keeps up.",
        )
    if any(np.isfinite(each.time) for each in on_next):
        observed, lower, upper = seen(on_next)
        yield Plot(
            "updating_on_next",
            "Each update, judged on the following year's patients",
            axis,
            Axis("Predicted less observed (%)", percent=True),
            [
                Line("Observed", x, 0 * observed, None, band=(lower - observed, upper - observed)),
                *ways(on_next, observed),
            ],
            note="Below zero a model is too gloomy. Each year's patients are judged as far as their follow-up goes.",
        )


def _decimal_years(dates: DateArray) -> FloatArray:
    return 1970 + dates.astype(np.float64) / DAYS_PER_YEAR
