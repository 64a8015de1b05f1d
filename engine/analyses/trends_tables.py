"""The tables of the `trends` analysis. People see the chosen lengths of follow-up; scripts get them all."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.analyses.trends_text import in_words
from engine.analyses.trends_view import TrendsView
from engine.arrays import BoolArray, FloatArray, IntArray
from engine.population.relative import with_limits
from engine.results.phrases import capitalised
from engine.results.tables import LIMITS, Cell, Field, Row, Style, Table
from engine.trends.fit import JoinpointFit
from engine.trends.group_trend import GroupTrend
from engine.trends.series import Statistic
from engine.trends.trend import Change, hazard_changes

SPAN = (Field("from", "From", Style.WHOLE), Field("to", "To", Style.WHOLE))
INTERVAL = Field("interval", "Follow-up (years)", Style.WHOLE)
TREND = Field("trend", "Trend")


def tables(view: TrendsView) -> list[Table]:
    absolute: list[Row] = []
    relative: list[Row] = []
    averaged: list[Row] = []
    for group in view.groups:
        for interval in range(view.survived + 1, group.last_interval + 1):
            span = (view.survived, interval)
            keys: Row = {"group": group.label, "interval": interval}
            absolute += [{**keys, **_change(change)} for change in group.trend.absolute_changes(*span)]
            relative += [{**keys, **_change(change)} for change in group.trend.relative_changes(*span)]
            averaged += [{**keys, **row} for row in _averaged(view, group, interval)]
    predicted = [row for group in view.groups for row in _predicted(view, group)]
    return [
        *([_sentences(view)] if view.several else []),
        _segments(view, absolute, relative),
        *([_chosen_years(view, averaged), Table("aac_s_range", "Chosen years", (), averaged)] if averaged else []),
        _hazard(view),
        *([_cutpoints(view)] if view.max_cutpoint else []),
        _models(view),
        _coefficients(view),
        _by_year(view, predicted),
        Table("aac_s", "Average absolute change in survival", (), absolute),
        Table("relative_change_survival", "Relative change in survival", (), relative),
        Table("predicted", "Counts, observed and modelled survival", (), predicted),
    ]


def _group(view: TrendsView) -> tuple[Field, ...]:
    return (Field("group", capitalised(view.data.by)),) if view.several else ()


def _group_and_part(view: TrendsView) -> tuple[Field, ...]:
    divided = any(group.split.cutpoint for group in view.groups)
    return (*_group(view), *([Field("follow_up", "Follow-up")] if divided else []))


def _part(group: GroupTrend, fit: JoinpointFit) -> dict[str, Cell]:
    first, last = fit.intervals[[0, -1]]
    part = "all" if not group.split.cutpoint else "early" if last <= group.split.cutpoint else "late"
    return {"group": group.label, "part": part, "follow_up": f"year {first}" + f" to {last}" * int(last > first)}


def _change(change: Change) -> dict[str, Cell]:
    values = {"estimate": change.estimate, "se": change.se, "lower": change.lower, "upper": change.upper}
    return {"from": change.first, "to": change.last, **values, "trend": change.direction}


def _hundredfold(row: Row, name: str) -> dict[str, Cell]:
    """An estimate and its limits as percentage points, or per cent, under keys that begin with `name`."""
    keys = {"estimate": name, "lower": f"{name}_lower", "upper": f"{name}_upper"}
    return {new: 100 * value if isinstance(value := row[old], float) else None for old, new in keys.items()}


def _hundredfold_field(name: str, label: str) -> Field:
    return Field(name, label, Style.NUMBER, limits=(f"{name}_lower", f"{name}_upper"))


def _on_show(view: TrendsView, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["interval"] in view.intervals]


def _in_points(row: Row) -> dict[str, Cell]:
    return {key: row[key] for key in ("group", "interval", "from", "to", "trend")} | _hundredfold(row, "points")


def _sentences(view: TrendsView) -> Table:
    rows = [{"group": group.label, "text": in_words(view, group)} for group in view.groups]
    fields = (*_group(view), Field("text", capitalised(view.survival_name(view.main_interval))))
    return Table("sentences", "Each group's trend", fields, rows)


def _segments(view: TrendsView, absolute: Iterable[Row], relative: Iterable[Row]) -> Table:
    rows = [
        _in_points(points) | _hundredfold(share, "percent")
        for points, share in zip(_on_show(view, absolute), _on_show(view, relative), strict=True)
    ]
    points = _hundredfold_field("points", "Points a year (95% CI)")
    fields = (*_group(view), INTERVAL, *SPAN, points, TREND, Field("percent", "% a year", Style.NUMBER))
    note = (
        "Points a year is the average absolute change in survival, in percentage points. "
        "The last column gives the change as a percentage of survival itself."
    )
    return Table("segments", f"Change in {view.statistic}, between joinpoints", fields, rows, note)


def _averaged(view: TrendsView, group: GroupTrend, interval: int) -> Iterator[Row]:
    if view.trend_years is None:
        return
    mean = direct = Change(np.nan, np.nan, *view.trend_years)
    if view.covers_trend_years(group):
        mean = group.trend.averaged_change(*view.trend_years, view.survived, interval)
        direct = group.trend.change_between(*view.trend_years, view.survived, interval)
    yield _change(mean) | {"endpoint_estimate": direct.estimate, "endpoint_se": direct.se}


def _chosen_years(view: TrendsView, averaged: Iterable[Row]) -> Table:
    fields = (*_group(view), INTERVAL, *SPAN, _hundredfold_field("points", "Points a year (95% CI)"), TREND)
    rows = [_in_points(row) for row in _on_show(view, averaged)]
    note = "The mean of the changes between joinpoints, each weighted by its share of these years."
    return Table("chosen_years", f"Change in {view.statistic}, over the chosen years", fields, rows, note)


def _hazard(view: TrendsView) -> Table:
    rows = [
        _part(group, fit) | _change(change) | _hundredfold(_change(change), "percent")
        for group in view.groups
        for fit in group.trend.parts
        for change in hazard_changes(fit)
    ]
    fields = (*_group_and_part(view), *SPAN, _hundredfold_field("percent", "% a year (95% CI)"), TREND)
    return Table("hazard_change", f"Change in the {view.hazard}", fields, rows, "A falling hazard is an improvement.")


def _cutpoints(view: TrendsView) -> Table:
    rows: list[Row] = [
        {
            "group": group.label,
            "cutpoint": split.cutpoint,
            **{key: found.selected.joinpoints for key, found in zip(("early", "late"), split.searches, strict=False)},
            "criterion": split.criterion,
            "selected": split is group.selected_split,
        }
        for group in view.groups
        for split in group.splits
    ]
    fields = (
        *_group(view),
        Field("cutpoint", "Cut after year", Style.WHOLE),
        Field("early", "Joinpoints before", Style.WHOLE),
        Field("late", "Joinpoints after", Style.WHOLE),
        Field("criterion", "Criterion", Style.NUMBER, decimals=3),
        Field("selected", "Best"),
    )
    note = "Year 0 is the ordinary model, with one trend for all of follow-up. The lowest criterion is best."
    return Table("cutpoints", "Separate trends for early and late follow-up", fields, rows, note)


def _models(view: TrendsView) -> Table:
    rows = [
        {
            **_part(group, fit),
            "n_joinpoints": len(fit.joinpoints),
            "joinpoints": fit.joinpoints,
            **{key: getattr(fit, key) for key in ("loglik", "aic", "bic", "dispersion", "converged")},
            "selected": fit is search.selected,
            "shown": fit in group.trend.parts,
            "rows_used": len(fit.series),
        }
        for group in view.groups
        for search in group.split.searches
        for fit in search.fits
    ]
    fields = [
        *_group_and_part(view),
        Field("joinpoints", "Joinpoints", Style.WHOLE),
        Field("loglik", "Log likelihood", Style.NUMBER),
        Field("aic", "AIC", Style.NUMBER),
        Field("bic", "BIC", Style.NUMBER),
        Field("selected", "Best"),
    ]
    fields += [] if all(row["converged"] for row in rows) else [Field("converged", "Converged")]
    fields += [Field("shown", "Shown")] if any(row["shown"] != row["selected"] for row in rows) else []
    return Table("models", "The best model for each number of joinpoints", tuple(fields), rows)


def _coefficients(view: TrendsView) -> Table:
    rows = []
    for group in view.groups:
        for fit in group.trend.parts:
            terms = ["slope", *(f"slope change at {year}" for year in fit.joinpoints)]
            terms += [f"interval {interval}" for interval in fit.intervals]
            estimates = np.append(fit.slopes, np.where(fit.without_hazard, np.nan, fit.intercepts))
            errors = np.where(np.isnan(estimates), np.nan, np.roll(np.sqrt(np.diag(fit.covariance)), len(fit.slopes)))
            values = zip(terms, estimates.tolist(), errors.tolist(), strict=True)
            rows += [
                _part(group, fit) | {"term": term, "estimate": estimate, "se": se} for term, estimate, se in values
            ]
    numbers = (Field("estimate", "Estimate", Style.NUMBER, decimals=4), Field("se", "SE", Style.NUMBER, decimals=4))
    note = f"On the scale of the log {view.hazard}. Each interval's term is its value in the first year."
    return Table("coefficients", "Coefficients", (*_group_and_part(view), Field("term", "Term"), *numbers), rows, note)


def _predicted(view: TrendsView, group: GroupTrend) -> Iterator[Row]:
    years, series = group.years(view.projected_years), group.series
    known = {key: getattr(series, key) for key in ("alive", "died", "lost", "expected")}
    seen = series.observed_after(view.survived)
    observed = with_limits(seen, seen * np.sqrt(series.log_variance_after(view.survived)))
    highest = np.inf if view.data.statistic is Statistic.RELATIVE else 1.0
    known |= {"observed": seen, "observed_se": observed.se, "observed_interval": series.observed}
    known |= {"observed_lower": observed.lower, "observed_upper": np.minimum(observed.upper, highest)}
    for interval in range(view.survived + 1, group.last_interval + 1):
        whole, step = (group.trend.survival(years, after, interval) for after in (view.survived, interval - 1))
        columns: dict[str, FloatArray | IntArray | BoolArray] = {
            "year": years,
            **{key: group.by_year(values, years, interval) for key, values in known.items()},
            "survival": whole.estimate,
            "survival_se": whole.se,
            "lower": np.maximum(whole.lower, 0),
            "upper": np.minimum(whole.upper, 1),
            "interval_survival": step.estimate,
            "interval_survival_se": step.se,
            "interval_risk": 1 - step.estimate,
            "projected": group.is_projected(years, interval),
        }
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield {"group": group.label, "interval": interval, **dict(zip(columns, values, strict=True))}


def _by_year(view: TrendsView, predicted: Iterable[Row]) -> Table:
    fields = (
        *_group(view),
        Field("year", "Year", Style.WHOLE),
        Field("observed", "Observed (95% CI)", Style.PERCENT, limits=("observed_lower", "observed_upper"), missing="–"),
        Field("survival", "Modelled (95% CI)", Style.PERCENT, limits=LIMITS),
        Field("interval_risk", f"Risk in year {view.main_interval}", Style.PERCENT),
        Field("projected", "Projected"),
    )
    rows = [row for row in predicted if row["interval"] == view.main_interval]
    title = f"{capitalised(view.survival_name(view.main_interval))} by year of {view.wording.start}"
    return Table("by_year", title, fields, rows, "The workbook has every year of follow-up, with the counts.")
