"""The tables of a recalibration."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from engine.analyses.model_terms import TERM_FIELD, coefficient_titles
from engine.analyses.recalibrate_findings import Recalibrated
from engine.analyses.validate_tables import OBSERVED, observed_cells, outside_range
from engine.cohort.cohort import Cohort
from engine.cohort.selection import to_horizon
from engine.curves.curve import Estimates
from engine.fitting.fit import Fit
from engine.numerics.inference import Z95
from engine.results.phrases import capitalised, years
from engine.results.tables import PATIENTS_FIELD, TIME_FIELD, Cells, Field, Row, Style, Table
from engine.validation.updating import WAYS, Judged


def tables(found: Recalibrated) -> Iterator[Table]:
    yield _side_by_side(found)
    yield _samples(found)
    if found.parent.fit is not None and (effects := _effects(found, found.parent.fit)).rows:
        yield effects
    yield _coefficients(found)
    yield _calibration(found)
    yield _marginal(found)
    if found.updating is not None:
        on_last, on_next = found.updating.on_last, found.updating.on_next
        yield _updating(found, "updating_on_last", f"the patients of {on_last[0].patients_year}", on_last)
        yield _updating(found, "updating_on_next", "the next year's patients", on_next)
    if (outside := outside_range(found.comparison.target)).rows:
        yield outside


def _estimates(found: Recalibrated) -> dict[str, Estimates]:
    comparison = found.comparison
    return {name: version.marginal for name, version in comparison.versions.items()} | {"observed": comparison.observed}


def _marginal(found: Recalibrated) -> Table:
    rows: list[Row] = []
    for name, each in _estimates(found).items():
        end = found.comparison.versions[name].end if name in found.comparison.versions else np.inf
        columns = (found.comparison.times, each.estimate, each.se, each.lower, each.upper)
        for time, estimate, se, lower, upper in np.column_stack(columns).tolist():
            values = {"time": time, "estimate": estimate, "se": se, "lower": lower, "upper": upper}
            rows.append({"model": name, **values, "extrapolated": bool(time > end + 1e-6 and np.isfinite(estimate))})
    return Table("marginal", "Average predictions", (), rows)


def _side_by_side(found: Recalibrated) -> Table:
    labels, estimates = found.labels | {"observed": "Observed"}, _estimates(found)
    rows = []
    for place, time in enumerate(found.comparison.times.tolist()):
        row: Cells = {"time": time}
        for name, each in estimates.items():
            row |= {name: each.estimate[place], f"{name}_lower": each.lower[place], f"{name}_upper": each.upper[place]}
        rows.append(row)
    fields = (Field(name, labels[name], Style.PERCENT, limits=(f"{name}_lower", f"{name}_upper")) for name in estimates)
    title = f"Average predictions and what was observed: {found.quantity}"
    return Table("side_by_side", title, (TIME_FIELD, *fields), rows, "With 95% intervals, where the model has them.")


def _samples(found: Recalibrated) -> Table:
    def row(name: str, label: str, cohort: Cohort, events: int) -> Row:
        return {"sample": name, "label": label, "n": len(cohort), "events": events, "person_years": cohort.person_years}

    def events_of(fit: Fit) -> int:
        return sum(part.events for part in fit.estimates)

    target, rows = found.comparison.target, []
    if (fit := found.parent.fit) is not None:
        rows.append(row("cohort", "Fitted to (cohort model)", fit.cohort, events_of(fit)))
    rows.append(row("window", f"Window, {found.window or 'all follow-up'}", found.fit.cohort, events_of(found.fit)))
    seen = to_horizon(target.cohort, found.horizon or float(found.comparison.grid[-1]))
    cases = sum(int(seen.events(cause).sum()) for cause in target.outcome.counted)
    rows.append(row("target", f"Judged on, {found.target_period or 'the same patients'}", seen, cases))
    events = Field("events", f"{capitalised(target.outcome.wording.event_noun)}s", Style.COUNT)
    fields = (Field("label", "Sample"), PATIENTS_FIELD, events, Field("person_years", "Person-years", Style.NUMBER, 0))
    return Table("samples", "Patients and follow-up", fields, rows)


def _effects(found: Recalibrated, parent: Fit) -> Table:
    """What recalibration held fixed is whatever it did not estimate again."""
    rows, title_of = [], coefficient_titles(parent.terms)
    for place, part in enumerate(parent.estimates):
        for term in (name for name in part.names if name not in found.fit.estimates[place].names):
            row: Cells = {"cause": part.cause, "term": term, "label": title_of(term)}
            for name, fit in (("cohort", parent), ("period", found.period), ("recalibrated", parent)):
                row |= _ratio_cells(name, fit, place, term) if name in found.labels else {}
            rows.append(row)
    fields = [Field("cause", "Cause")] if len(parent.estimates) > 1 else []
    fields.append(TERM_FIELD)
    for name, label in found.labels.items():
        fields.append(Field(name, label, Style.NUMBER, 3, (f"{name}_lower", f"{name}_upper")))
    note = "The recalibrated model keeps the cohort model's effects. A spline's terms mean little one by one."
    return Table("effects", f"{capitalised(parent.model.ratio_name)}s (95% intervals)", tuple(fields), rows, note)


def _ratio_cells(key: str, fit: Fit | None, place: int, term: str) -> Cells:
    value = se = nan
    if fit is not None and term in (part := fit.estimates[place]).names:
        value, se = part.values[part.names.index(term)], part.se[part.names.index(term)]
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([value, value - Z95 * se, value + Z95 * se]).tolist()
    return {key: ratio, f"{key}_lower": lower, f"{key}_upper": upper}


def _coefficients(found: Recalibrated) -> Table:
    fits = {"cohort": found.parent.fit, "period": found.period, "recalibrated": found.fit}
    rows = [
        {"model": name, "cause": part.cause, "term": term, "estimate": estimate, "se": se}
        for name, fit in fits.items()
        if fit is not None
        for part in fit.estimates
        for term, estimate, se in zip(part.names, part.values.tolist(), part.se.tolist(), strict=True)
    ]
    fields = (
        Field("cause", "Cause"),
        Field("term", "Term"),
        Field("estimate", "Estimate", Style.NUMBER, 3),
        Field("se", "Standard error", Style.NUMBER, 3),
    )
    return Table("coefficients", "What was estimated again", fields if rows and not fits["cohort"] else (), rows)


def _calibration(found: Recalibrated) -> Table:
    comparison = found.comparison
    observed = comparison.groups.observed_at(comparison.main).complement
    rows = [
        {"time": comparison.main, "group": place + 1, "n": len(members)}
        | observed_cells(observed, place)
        | {name: float(version.by_group[place]) for name, version in comparison.versions.items()}
        for place, members in enumerate(comparison.groups.members)
    ]
    predicted = (Field(name, label, Style.PERCENT) for name, label in found.labels.items())
    fields = (Field("group", "Group", Style.WHOLE), PATIENTS_FIELD, *predicted, OBSERVED)
    title = f"Calibration at {years(comparison.main)}: {found.quantity}"
    return Table("calibration", title, fields, rows, "Groups run from the best prognosis to the worst.")


def _updating(found: Recalibrated, name: str, whom: str, judged: Sequence[Judged]) -> Table:
    rows = [
        {"year": each.year, "patients_year": each.patients_year, "n": each.patients, "time": each.time}
        | observed_cells(each.observed)
        | dict(each.predicted)
        for each in judged
    ]
    ways = (Field(way, WAYS[way], Style.PERCENT) for way in judged[0].predicted)
    fields = (Field("year", "Updated to", Style.WHOLE), PATIENTS_FIELD, TIME_FIELD, OBSERVED, *ways)
    return Table(name, f"Yearly updates, judged on {whom}: {found.quantity}", fields, rows)
