"""The tables of the `curves` analysis."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial

import numpy as np

from engine import DAYS_PER_YEAR
from engine.analyses.curves_text import survival_name
from engine.arrays import FloatArray
from engine.curves.comparison import Comparison
from engine.curves.curve import Estimates
from engine.curves.grouped import GroupedCurves, enters_late
from engine.curves.kaplan_meier import follow_up_curve, median, restricted_mean, survival_curve
from engine.numerics.inference import chi_squared_p
from engine.numerics.risk_sets import slack
from engine.progress import Progress
from engine.results.phrases import capitalised, years
from engine.results.tables import LIMITS, P_FIELD, PATIENTS_FIELD, Field, Row, Style, Table

EARLY_DAYS = (30, 90)


def tables(curves: GroupedCurves, times: FloatArray, rmst_to: float | None, progress: Progress) -> list[Table]:
    makers: list[Callable[[GroupedCurves], Table]] = [
        partial(_survival, times=times),
        _medians,
        _tests,
        partial(_incidence, times=times),
    ]
    makers += [] if rmst_to is None else [partial(_restricted_means, to=rmst_to)]
    makers += [] if curves.cohort.landmark else [_early]
    found = []
    for place, make in enumerate(makers):
        progress(place / len(makers), "Making the tables")
        found.append(make(curves))
    return found


def _group_field(curves: GroupedCurves) -> tuple[Field, ...]:
    return () if curves.by is None else (Field("group", curves.by),)


def _time_field(curves: GroupedCurves) -> Field:
    return Field("time", f"Years since {curves.cohort.wording.start}", Style.TIME)


def _rows(values: Estimates) -> Iterator[dict[str, float]]:
    shown = Estimates(values.estimate, values.se, *values.limits_once_moved)
    columns = {key: column.tolist() for key, column in asdict(shown).items()}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _survival(curves: GroupedCurves, times: FloatArray) -> Table:
    rows = [
        {"group": group.label, "time": time, "at_risk": round(at_risk), **values}
        for group in curves.groups
        for time, at_risk, values in zip(
            times.tolist(), group.at_risk(times).tolist(), _rows(group.read(group.survival, times)), strict=True
        )
    ]
    name = capitalised(survival_name(curves))
    estimate = Field("estimate", f"{name} (95% CI)", Style.PERCENT, limits=LIMITS)
    fields = (*_group_field(curves), _time_field(curves), Field("at_risk", "At risk", Style.COUNT), estimate)
    return Table("survival", f"{name} at chosen times", fields, rows)


def _medians(curves: GroupedCurves) -> Table:
    wording = curves.cohort.wording
    rows = [
        {
            "group": group.label,
            "n": len(group.cohort),
            "events": int(group.cohort.events(curves.cause).sum()),
            "person_years": group.cohort.person_years,
            **asdict(median(group.survival)),
            **{f"follow_up_{key}": value for key, value in asdict(median(follow_up_curve(group.counts))).items()},
        }
        for group in curves.groups
    ]
    follow_up_limits = ("follow_up_lower", "follow_up_upper")
    fields = (
        *_group_field(curves),
        PATIENTS_FIELD,
        Field("events", f"{wording.event_noun.capitalize()}s", Style.COUNT),
        Field("estimate", "Median, years (95% CI)", Style.NUMBER, limits=LIMITS, missing="not reached"),
        Field("follow_up_estimate", "Median follow-up", Style.NUMBER, limits=follow_up_limits, missing="not reached"),
    )
    note = f"The median is the time since {wording.start} at which the curve falls to 50%."
    return Table("medians", "Medians", fields, rows, note)


def _tests(curves: GroupedCurves) -> Table:
    cohort = curves.cohort

    def row(test: str, cause: str, label: str, found: Comparison | None) -> Row:
        values = {key: getattr(found, key, None) for key in ("chisq", "df", "p")}
        return {"test": test, "cause": cause, **values, "label": label}

    rows: list[Row] = []
    if curves.log_rank is not None:
        rows.append(row("log_rank", curves.cause, f"{capitalised(survival_name(curves))} (log-rank)", curves.log_rank))
        for cause in cohort.causes:
            rows.append(
                row("gray", cause, f"{capitalised(cohort.wording.cause(cause))} (Gray)", curves.gray.get(cause))
            )
    fields = (
        Field("label", "Compared"),
        Field("chisq", "Chi-squared", Style.NUMBER),
        Field("df", "df", Style.WHOLE, missing="–"),
        P_FIELD,
    )
    notes = [f"Stratified by {curves.strata}."] if curves.strata else []
    notes += ["Gray's test is not defined where patients enter late."] if enters_late(cohort) else []
    return Table("tests", "Do the groups differ?", fields, rows, " ".join(notes))


def _incidence(curves: GroupedCurves, times: FloatArray) -> Table:
    cohort = curves.cohort
    rows = [
        {
            "group": group.label,
            "cause": cause,
            "time": time,
            **values,
            "label": capitalised(cohort.wording.cause(cause)),
        }
        for group in curves.groups
        for cause, curve in group.incidence.items()
        for time, values in zip(times.tolist(), _rows(group.read(curve, times)), strict=True)
    ]
    estimate = Field("estimate", "Cumulative incidence (95% CI)", Style.PERCENT, limits=LIMITS)
    fields = (*_group_field(curves), Field("label", "Outcome"), _time_field(curves), estimate)
    # With one cause it would only repeat the survival table.
    return Table("incidence", "Cumulative incidence of each outcome", fields if len(cohort.causes) > 1 else (), rows)


def _restricted_means(curves: GroupedCurves, to: float) -> Table:
    cohort = curves.cohort
    means = [restricted_mean(group.survival, to, cohort.landmark) for group in curves.groups]
    rows: list[Row] = []
    for group, mean in zip(curves.groups, means, strict=True):
        row = {"group": group.label, "to": to, **asdict(mean), "lower": None, "upper": None}
        row |= {"lower": mean.lower, "upper": mean.upper} if mean.se > 0 else {}
        if rows:
            gain = mean.minus(means[0])
            p = chi_squared_p((gain.estimate / gain.se) ** 2, 1) if gain.se > 0 else None
            row |= {"difference": gain.estimate, "difference_se": gain.se, "p": p}
            row |= {"difference_lower": gain.lower, "difference_upper": gain.upper}
        rows.append(row)
    fields = [*_group_field(curves), Field("estimate", "Mean, years (95% CI)", Style.NUMBER, limits=LIMITS)]
    if len(rows) > 1:
        limits = ("difference_lower", "difference_upper")
        fields.append(Field("difference", f"Difference from {curves.groups[0].label}", Style.NUMBER, limits=limits))
        fields.append(P_FIELD)
    span = f"from {years(cohort.landmark)} to {years(to)}" if cohort.landmark else f"within {years(to)}"
    note = f"The area under the curve of {survival_name(curves)}."
    return Table("restricted_mean", f"Restricted mean time {span}", tuple(fields), rows, note)


def _early(curves: GroupedCurves) -> Table:
    wording = curves.cohort.wording
    times = np.array(EARLY_DAYS) / DAYS_PER_YEAR
    coarse = _recorded_in_months(curves)
    rows: list[Row] = []
    for group in curves.groups:
        unknown = coarse or group.first_entry > 0  # the first days' deaths were not seen
        risk = survival_curve(group.counts).at(times + (np.nan if unknown else 0)).complement
        for days, end, values in zip(EARLY_DAYS, times + slack(times), _rows(risk), strict=True):
            events = None if unknown else int(group.counts.events[group.counts.times <= end].sum())
            rows.append({"group": group.label, "days": days, "events": events, **values})
    fields = (
        *_group_field(curves),
        Field("days", f"Days since {wording.start}", Style.WHOLE),
        Field("events", f"{wording.event_noun.capitalize()}s", Style.COUNT, missing="–"),
        Field("estimate", "Risk (95% CI)", Style.PERCENT, limits=LIMITS),
    )
    title = f"30- and 90-day {'mortality' if wording.is_death else f'risk of {wording.event}'}"
    note = "Follow-up is recorded in months or years, too coarsely for this." if coarse else "From any cause."
    return Table("early_risk", title, fields, rows, note)


def _recorded_in_months(curves: GroupedCurves) -> bool:
    """Whole and half months, or tenths of a year, cannot tell a death on day 25 from one on day 35."""
    times = np.concatenate([group.counts.times for group in curves.groups])
    event_times = np.concatenate([group.counts.times[group.counts.events > 0] for group in curves.groups])
    if np.count_nonzero(np.unique(event_times)) >= 3:  # censoring at a closing date is exact even where events are not
        times = event_times
    return any(np.allclose(times * parts, np.rint(times * parts), rtol=0, atol=1e-6) for parts in (24, 10))
