"""The tables of a comparison with the general population."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from engine.analyses.population_text import METHOD_NAMES, YEARLY_NAMES
from engine.arrays import FloatArray, IntArray
from engine.curves.curve import Estimates
from engine.numerics.risk_sets import slack
from engine.population import age_standards, relative
from engine.population.checks import Coverage
from engine.population.comparison import Comparison, Expected, Groups, at_whole_years
from engine.population.follow_up import FollowUp, in_days
from engine.population.intervals import Intervals, intervals
from engine.population.matching import Matched
from engine.population.one_patient import pieces_of
from engine.results.phrases import years
from engine.results.tables import LIMITS, P_FIELD, PATIENTS_FIELD, TIME_FIELD, Cell, Field, Row, Style, Table

Values = Mapping[str, FloatArray | IntArray]

_ROW = Field("row", "Row", Style.WHOLE)
_MOST_PATIENTS_LISTED = 500


def survival(groups: Groups, show_relative: bool, method: Expected) -> Table:
    expected: list[Expected] = list(dict.fromkeys([method, "ederer2", "ederer1"]))

    def values(group: Comparison) -> Values:
        times, days = group.times, in_days(group.times)
        return {
            "at_risk": group.observed.at_risk(times).astype(np.int64),
            **_named("observed", group.observed.at(times)),
            **{name: group.expected_at_times(name) for name in expected},
            **_named("pohar_perme", group.net.at(days)),
            **_named("relative", group.relative(times)),
            "relative_product": relative.ederer2_product(group.follow_up, group.expected_deaths).at(days).estimate,
        }

    fields = [TIME_FIELD, Field("at_risk", "At risk", Style.COUNT), _share("observed", "Observed", limits=True)]
    one_method = show_relative or any(group.enters_late for group in groups.values())
    shown: list[Expected] = ["ederer2"] if one_method else expected
    fields += [_share(name, f"Expected, {METHOD_NAMES[name]}") for name in shown]
    fields += [_share("relative", "Relative, Ederer II", limits=True)] if show_relative else []
    fields.append(_share("pohar_perme", "Net, Pohar Perme", limits=True))
    note = "Brackets hold 95% confidence intervals. Net survival is survival if no other cause of death existed."
    return _by_time("survival", "Observed, expected and net survival", groups, fields, values, note)


def overall(everyone: Comparison, show_relative: bool, method: Expected) -> Table:
    return replace(survival({"all": everyone}, show_relative, method), name="overall", title="All groups together")


def mortality_ratios(groups: Groups) -> Table:
    keys = ("observed", "expected", "estimate", "lower", "upper", "chisq", "p")
    ratios = {name: group.mortality_ratio for name, group in groups.items()}
    rows = [{"group": name} | {key: getattr(ratio, key) for key in keys} for name, ratio in ratios.items()]
    fields = (
        Field("observed", "Deaths", Style.COUNT),
        Field("expected", "Expected deaths", Style.NUMBER, 1),
        Field("estimate", "Ratio", Style.NUMBER, limits=LIMITS),
        Field("chisq", "One-sample log-rank χ²", Style.NUMBER, 1),
        P_FIELD,
    )
    return Table("smr", "Standardised mortality ratio", (*_group_field(groups), *fields), rows)


def years_lost(groups: Groups) -> Table:
    def row(name: str, group: Comparison) -> Row:
        lived, expected = group.observed_years, group.expected_years
        lost = {"estimate": expected - lived.estimate, "lower": expected - lived.upper, "upper": expected - lived.lower}
        return {"group": name, "to": group.years_lost_to, "observed": lived.estimate, "expected": expected, **lost}

    fields = (
        Field("to", "Up to year", Style.TIME),
        Field("observed", "Years lived", Style.NUMBER),
        Field("expected", "Years expected", Style.NUMBER),
        Field("estimate", "Years lost", Style.NUMBER, limits=LIMITS),
    )
    note = "Means per patient: the area between the Ederer I and Kaplan-Meier curves."
    rows = [row(name, group) for name, group in groups.items()]
    return Table("years_lost", "Life-years lost", (*_group_field(groups), *fields), rows, note)


def methods(groups: Groups) -> Table:
    def values(group: Comparison) -> Values:
        exact = {"ederer1": group.expected_at_times("ederer1"), "hakulinen": group.expected_at_times("hakulinen")}
        return {"observed": group.observed.at(group.times).estimate, **_matchings(group), **exact}

    exact_names = {str(key): name for key, name in METHOD_NAMES.items() if key != "yearly"}
    names = {"observed": "Observed", **YEARLY_NAMES, **exact_names}
    note = "The three yearly methods have values at whole years only."
    fields = [TIME_FIELD, *(_share(key, label) for key, label in names.items())]
    return _by_time("methods", "Expected survival by each method", groups, fields, values, note)


def age_shift(groups: Groups, shift: float) -> Table:
    rows = [
        row
        for name, group in groups.items()
        for change in (-shift, 0.0, shift)
        for row in _rows({"group": name, "shift": change}, group, _matchings(group.older_by(change)))
    ]
    fields = [Field("shift", "Years added to every age", Style.TIME), TIME_FIELD]
    fields += [_share(key, label) for key, label in {**YEARLY_NAMES, "ederer2": METHOD_NAMES["ederer2"]}.items()]
    return Table("age_shift", "Expected survival with every age shifted", (*_group_field(groups), *fields), rows)


def standardised(groups: Groups, standard: age_standards.Standard) -> list[Table]:
    weights = dict(zip(age_standards.AGE_GROUPS, age_standards.WEIGHTS[standard], strict=True))
    rows: list[Row] = []
    for name, group in groups.items():
        for ages, part in group.age_groups.items():
            head: Row = {"group": name, "ages": ages, "weight": weights[ages], "n": len(part.exit) if part else 0}
            rows += _rows(head, group, _named("pohar_perme", group.net_by_age[ages]))
    net = _share("pohar_perme", "Net, Pohar Perme", limits=True)
    fields = (Field("ages", "Age at the start"), _share("weight", "Weight"), PATIENTS_FIELD)
    return [
        _by_time(
            "standardised",
            f"Net survival standardised for age (ICSS {standard[-1]})",
            groups,
            [TIME_FIELD, net],
            lambda group: _named("pohar_perme", group.standardised_net(standard)),
        ),
        Table("by_age", "Net survival by age group", (*_group_field(groups), *fields, TIME_FIELD, net), rows),
    ]


def conditional(groups: Groups, survived: float) -> Table:
    rows: list[Row] = []
    for name, group in groups.items():
        times, later = group.times[group.times > survived], group.having_survived(survived)
        values = _named("pohar_perme", later.net.at(in_days(times)) if later else relative.unknown(len(times)))
        values |= _named("relative", later.relative(times) if later else relative.unknown(len(times)))
        rows += _rows({"group": name, "survived": survived}, replace(group, times=times), values)
    fields = (
        _share("relative", "Relative, Ederer II", limits=True),
        _share("pohar_perme", "Net, Pohar Perme", limits=True),
    )
    title = f"Relative survival of those alive after {years(survived)}"
    return Table(
        "conditional", title, (*_group_field(groups), TIME_FIELD, *fields), rows, "Years count from the start."
    )


def crude(groups: Groups) -> Table:
    return _by_time(
        "crude",
        "Crude probability of death",
        groups,
        [TIME_FIELD, _share("disease", "From the disease"), _share("other", "From other causes")],
        lambda group: dict(zip(("disease", "other"), group.crude(group.times), strict=True)),
        "Split by the life table, not by any recorded cause. The two add up to the observed risk of death.",
    )


def in_intervals(groups: Groups, per_year: int, standard: age_standards.Standard | None) -> Table:
    def values(group: Comparison) -> Values:
        first = int(np.floor(group.since * per_year + 1e-9))
        count = max(int(np.ceil(min(group.times[-1], group.observed.end) * per_year - 1e-9)), first + 1)

        def counted(part: FollowUp) -> Intervals:
            return intervals(part, per_year, count, first, group.progress)

        def at_times(curve: FloatArray) -> FloatArray:
            ends = np.concatenate([np.full(first + 1, np.nan), curve])
            return np.where(
                group.observed.covers(group.times), at_whole_years(ends, np.round(group.times * per_year, 6)), np.nan
            )

        whole = counted(group.follow_up)
        found = {"observed": whole.observed, **_named("relative", whole.relative)}
        if standard is not None:
            unknown = relative.unknown(count - first)
            parts = [counted(part).relative if part else unknown for part in group.age_groups.values()]
            found |= _named("standardised", relative.standardised(parts, age_standards.WEIGHTS[standard]))
        return {key: at_times(curve) for key, curve in found.items()}

    fields = [TIME_FIELD, _share("observed", "Observed"), _share("relative", "Relative, Ederer II", limits=True)]
    fields += [_share("standardised", "Standardised for age", limits=True)] if standard else []
    note = f"From {per_year} a year. There is no value within an interval, or after one in which nobody was followed."
    return _by_time("intervals", "Relative survival by intervals of follow-up", groups, fields, values, note)


def one_patient(matched: Matched, patient: int) -> Table:
    rows: list[Row] = [
        {
            "from": piece.begins.isoformat(),
            "age": piece.age,
            "table_age": piece.table_age,
            "table_year": piece.table_year,
            "hazard": piece.hazard,
            "time": piece.until,
            "expected": piece.expected_survival,
        }
        for piece in pieces_of(matched, patient)
    ]
    fields = (
        Field("from", "From"),
        Field("age", "Age", Style.WHOLE),
        Field("table_age", "Table's age", Style.WHOLE),
        Field("table_year", "Table's year", Style.WHOLE),
        Field("hazard", "Death rate per year", Style.NUMBER, 5),
        Field("time", "Until (years)", Style.NUMBER),
        Field("expected", "Expected survival", Style.PERCENT, 3),
    )
    title = f"The matching of the patient in row {matched.cohort.rows[patient]}"
    series, lines = matched.series[matched.lines.series[patient]], matched.lines
    who = ", ".join(filter(None, [series.population, series.sex, f"aged {lines.age[patient]:.1f} at the start"]))
    note = (
        f"Matched as: {who}. "
        "A new line begins at each New Year and each birthday. Birthdays are 365.25 days apart, so may be a day out."
    )
    return Table("patient", title, fields, rows, note, lists_patients=True)


def matching(matched: Matched, reach: Coverage) -> list[Table]:
    """How much follow-up, and which patients, the life table does not cover."""
    beyond = {"above_ages": reach.above_ages, "before_years": reach.before_years, "after_years": reach.after_years}
    total = reach.person_years or 1
    shares: list[Row] = [{"where": key, "person_years": time, "share": time / total} for key, time in beyond.items()]
    found = [Table("coverage", "Follow-up beyond the life table", (), shares)]
    lists = [(exclusion.rows, exclusion.reason.partition(": ")[2], "left out") for exclusion in matched.left_out]
    lists.append((matched.cohort.rows[reach.outlive_ages], "passes the table's last age", "kept, at that age's rate"))
    rows: list[Row] = [
        {"row": row, "reason": reason, "handling": handling}
        for numbers, reason, handling in lists
        for row in numbers[:_MOST_PATIENTS_LISTED].tolist()
    ]
    if rows:
        cut = sum(len(numbers) for numbers, _, _ in lists) > len(rows)
        note = f"Only the first {_MOST_PATIENTS_LISTED} of each kind are listed." if cut else ""
        fields = (_ROW, Field("reason", "Reason"), Field("handling", "What was done"))
        found.append(
            Table("unmatched", "Patients whom the life table does not cover", fields, rows, note, lists_patients=True)
        )
    return found


def _matchings(group: Comparison) -> Values:
    yearly = {key: at_whole_years(getattr(group.yearly, key), group.times) for key in YEARLY_NAMES}
    return yearly | {"ederer2": group.expected("ederer2", group.times)}


def _by_time(
    name: str, title: str, groups: Groups, fields: list[Field], values: Callable[[Comparison], Values], note: str = ""
) -> Table:
    rows = [row for label, group in groups.items() for row in _rows({"group": label}, group, values(group))]
    return Table(name, title, (*_group_field(groups), *fields), rows, note)


def _rows(head: Mapping[str, Cell], group: Comparison, values: Values) -> list[Row]:
    """A row for each time. Before anyone was followed, only the count at risk is known."""
    unseen = group.times + slack(group.times) < group.since
    known = {key: column if key == "at_risk" else np.where(unseen, np.nan, column) for key, column in values.items()}
    columns = {key: column.tolist() for key, column in {"time": group.times, **known}.items()}
    return [{**head, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True)]


def _named(key: str, values: Estimates) -> dict[str, FloatArray]:
    lower, upper = values.limits_once_moved
    return {key: values.estimate, f"{key}_se": values.se, f"{key}_lower": lower, f"{key}_upper": upper}


def _share(key: str, label: str, *, limits: bool = False) -> Field:
    return Field(key, label, Style.PERCENT, limits=(f"{key}_lower", f"{key}_upper") if limits else None)


def _group_field(groups: Groups) -> tuple[Field, ...]:
    return () if list(groups) == ["all"] else (Field("group", "Group"),)
