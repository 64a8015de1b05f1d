"""The three plots of the `trends` analysis: observed against modelled, with projections dashed."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.analyses.trends_view import TrendsView
from engine.arrays import BoolArray, FloatArray
from engine.curves.curve import Estimates
from engine.curves.figures import share_axis, time_axis
from engine.results.figures import Axis, Dash, Guide, Line, Mark, Plot, Points, Remark
from engine.results.phrases import capitalised, counted
from engine.trends.group_trend import GroupTrend
from engine.trends.series import Statistic
from engine.trends.trend import Change, hazard_changes

Labelled = tuple[Sequence[Change], FloatArray, FloatArray]  # a line's segments, years and values

MOST_LABELLED_LINES = 4
LABEL_GAP = 0.055  # of the plot's height
KEY = "Dots are observed; lines are modelled, with 95% intervals; dashes are projected."


def plots(view: TrendsView) -> list[Plot]:
    """One group is drawn for several lengths of follow-up; several groups are drawn together for one."""
    return [_survival_by_year(view), _risk_by_year(view), _survival_by_time(view)]


def _survival_by_year(view: TrendsView) -> Plot:
    drawn = _drawn(view, view.main_interval)
    marks: list[Mark] = []
    changes = []
    for colour, (group, interval) in enumerate(drawn):
        years = group.years(view.projected_years)
        observed = group.by_year(group.series.observed_after(view.survived), years, interval)
        modelled = group.trend.survival(years, view.survived, interval)
        label = group.label if view.several else f"To year {interval}" if view.survived else counted(interval, "year")
        marks += _marks(label, colour, years.astype(float), observed, modelled, group.is_projected(years, interval))
        changes.append((group.trend.absolute_changes(view.survived, interval), years.astype(float), modelled.estimate))
    name = view.survival_name(view.main_interval) if len({j for _, j in drawn}) == 1 else view.statistic
    y = _fitted_axis(view.statistic, marks)
    marks += _labels(view, changes, "", y)
    title = f"{capitalised(name)} by year of {view.wording.start}{_among(view) if name == view.statistic else ''}"
    note = KEY + " Signed figures give the change in percentage points a year." * (len(drawn) <= MOST_LABELLED_LINES)
    return Plot("survival_by_year", title, _year_axis(view), y, marks, note=note)


def _risk_by_year(view: TrendsView) -> Plot:
    drawn = _drawn(view, view.intervals[0])
    marks: list[Mark] = []
    changes, labelled = [], []
    for colour, (group, interval) in enumerate(drawn):
        years = group.years(view.projected_years)
        observed = 1 - group.by_year(group.series.observed, years, interval)
        risk = group.trend.survival(years, interval - 1, interval).complement
        label = group.label if view.several else f"In year {interval}"
        marks += _marks(label, colour, years.astype(float), observed, risk, group.is_projected(years, interval))
        # Every interval of a fit has the same change in hazard, so it is written once.
        fit = next(part for part in group.trend.parts if interval in part.intervals)
        changes.append(([] if fit in labelled else list(hazard_changes(fit)), years.astype(float), risk.estimate))
        labelled.append(fit)
    kinds = {Statistic.RELATIVE: "excess ", Statistic.CAUSE_SPECIFIC: "cause-specific "}
    name = f"{kinds.get(view.data.statistic, '')}probability of {view.wording.event}"
    y = _fitted_axis(name, marks)
    marks += _labels(view, changes, "%", y)
    when = f"year {view.intervals[0]}" if view.several else "one year"
    title = f"{capitalised(name)} in {when} of follow-up, by year of {view.wording.start}"
    note = KEY + f" Signed figures give the yearly change in the {view.hazard}." * (len(drawn) <= MOST_LABELLED_LINES)
    return Plot("risk_by_year", title, _year_axis(view), y, marks, note=note)


def _survival_by_time(view: TrendsView) -> Plot:
    years = view.years
    if view.several and not view.wanted_years:  # the latest year that every group has been followed through
        reached = (group.series.year[group.series.interval == view.main_interval].max() for group in view.groups)
        years = [int(min(reached))]
    drawn = [(group, year) for group in view.groups for year in years if year >= group.trend.first_year]
    marks: list[Mark] = []
    for colour, (group, year) in enumerate(drawn):
        only, intervals = np.array([year]), range(view.survived + 1, group.last_interval + 1)
        steps = [group.trend.survival(only, view.survived, interval) for interval in intervals]
        modelled = Estimates(
            *(np.append(1.0, [getattr(s, key) for s in steps]) for key in ("estimate", "se", "lower", "upper"))
        )
        seen = group.series.observed_after(view.survived)
        observed = np.append(np.nan, [group.by_year(seen, only, interval) for interval in intervals])
        projected = np.append(False, [group.is_projected(only, interval) for interval in intervals])
        label = ", ".join([group.label] * view.several + [str(year)] * (len(years) > 1 or not view.several))
        marks += _marks(
            label, colour, np.arange(view.survived, group.last_interval + 1.0), observed, modelled, projected
        )
    end = max(group.last_interval for group in view.groups)
    x = time_axis(end, view.wording.start, since=view.survived, step=1.0 if end - view.survived <= 10 else None)
    start = view.wording.start
    title = f"{capitalised(view.statistic)} by time since {start}" + f", for {start} in {years[0]}" * (len(years) == 1)
    return Plot("survival_by_time", title + _among(view), x, _fitted_axis(view.statistic, marks), marks, note=KEY)


def _among(view: TrendsView) -> str:
    return f", given {counted(view.survived, 'year')} survived" if view.survived else ""


def _drawn(view: TrendsView, shared_interval: int) -> list[tuple[GroupTrend, int]]:
    if view.several:
        return [(group, shared_interval) for group in view.groups]
    return [(view.groups[0], interval) for interval in view.intervals]


def _year_axis(view: TrendsView) -> Axis:
    return Axis(f"Year of {view.wording.start}", whole=True)


def _marks(
    label: str, colour: int, x: FloatArray, observed: FloatArray, modelled: Estimates, projected: BoolArray
) -> Iterator[Mark]:
    """The dashed part begins at the last point of the solid one. The label goes on whichever ends the line."""
    solid, dashed = ~projected, projected | np.append(projected[1:], False)
    for rows, dash, ends in ((solid, Dash.SOLID, not dashed.any()), (dashed, Dash.DASHED, True)):
        if rows.sum() > 1:
            band = (np.clip(modelled.lower[rows], 0, 1), np.clip(modelled.upper[rows], 0, 1))
            yield Line(label if ends else "", x[rows], modelled.estimate[rows], colour, dash, band=band)
    if (seen := ~np.isnan(observed)).any():
        yield Points("", x[seen], observed[seen], colour)


def _fitted_axis(title: str, marks: Sequence[Mark]) -> Axis:
    """From the tenth below the lowest value or band. Observed relative survival may pass 100%."""
    bands = [limit for mark in marks if isinstance(mark, Line) for limit in mark.band or ()]
    values = np.concatenate([*bands, *(mark.y for mark in marks if isinstance(mark, Line | Points))])
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    room = max(0.08 * (highest - lowest), 0.002)
    bottom = lowest - room if lowest < 0 else max(np.floor(10 * (lowest - room)) / 10, 0.0)
    return share_axis(title, (bottom, highest + room if highest > 1 else min(highest + 2 * room, 1.0)))


def _labels(view: TrendsView, lines: Sequence[Labelled], unit: str, y: Axis) -> Iterator[Mark]:
    """Each joinpoint's year, and beside each segment its change, on the side with more room."""
    assert y.limits is not None
    bottom, top = y.limits
    gap = LABEL_GAP * (top - bottom)

    def beside(text: str, year: float, colour: int) -> Remark:
        heights = np.array([np.interp(year, years, values) for _, years, values in lines])
        others = np.append(np.delete(heights, colour), [bottom - gap / 2, top + gap / 2]) - heights[colour]
        above, below = others[others >= 0].min(initial=np.inf), -others[others < 0].max(initial=-np.inf)
        # A remark stands on its point, so one below the line needs its own height as well.
        return Remark(text, year, heights[colour] + (gap / 3 if above >= min(below, 2.5 * gap) else -2 * gap), colour)

    if not view.several:
        years = sorted({change.first for changes, _, _ in lines for change in changes[1:]})
        yield from (Guide(x=year, label=str(year)) for year in years)
    for colour, (changes, _, _) in enumerate(lines if len(lines) <= MOST_LABELLED_LINES else ()):
        for change in changes:
            text = f"{100 * change.estimate:+z.2f}{unit}"
            yield beside(text, (change.first + change.last) / 2, colour)
        if view.several:  # an upright line would not say whose joinpoint it is
            yield from (beside(str(change.first), change.first, colour) for change in changes[1:])
