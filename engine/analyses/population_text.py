"""What a comparison with the general population says in words."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from engine.analyses.curves_text import duration, shares_by_group, unseen_start
from engine.arrays import FloatArray
from engine.curves.curve import Estimates
from engine.population.age_standards import AGE_GROUPS, Standard
from engine.population.checks import Coverage
from engine.population.comparison import Comparison, Expected, at_whole_years
from engine.population.follow_up import in_days
from engine.population.matching import Matched
from engine.results.display import percent_text
from engine.results.phrases import capitalised, counted, listed, quoted, years
from engine.results.tables import Table

TITLES = {
    "expected": "Patients against the general population",
    "relative": "Relative survival",
    "methods": "Ways of matching the general population",
    "patient": "One patient's matching",
}
METHOD_NAMES: dict[Expected, str] = {
    "ederer2": "Ederer II",
    "ederer1": "Ederer I",
    "hakulinen": "Hakulinen",
    "yearly": "yearly matching",
}
YEARLY_NAMES = {
    "median_age": "Median age and year",
    "own_age": "Own age, median year",
    "own_age_and_year": "Own age and year",
}
_FEW = 10
_MOST_NAMED_ALONE = 3
_METHODS_BY_TABLE = {
    "years_lost": "Life-years lost are the area between the Ederer I and Kaplan-Meier curves.",
    "methods": "Hakulinen's method followed those who died to the closing date. The yearly methods multiplied "
    "one minus the mean probability of death, at the median age and year, at each patient's own age and the median "
    "year, or at their own age and year among those who completed that year of follow-up.",
    "standardised": "Net survival was standardised with the International Cancer Survival Standard weights in five "
    "age groups (Corazziari and colleagues, 2004).",
    "conditional": "Conditional estimates are the ratio of survival at the later time to that at the earlier.",
    "crude": "Crude probabilities of death apportion the observed deaths by the excess and population hazards.",
    "intervals": "The interval estimates use deaths, expected deaths and person-time in each interval of follow-up.",
}


def expected_headline(group: Comparison, method: Expected) -> str:
    ratio = group.mortality_ratio
    deaths = f"There {'was' if ratio.observed == 1 else 'were'} {counted(ratio.observed, 'death')}"
    deaths += f" where {ratio.expected:,.1f} were expected"
    if ratio.expected > 0:
        deaths += f": {ratio.estimate:.2f} times as many (95% CI {ratio.lower:.2f} to {ratio.upper:.2f})"
    expected = group.expected_at_times(method)
    observed = group.observed.at(group.times)
    if (place := _headline_place(group, observed.estimate + expected)) is None:
        return f"{deaths}."
    countries = dict.fromkeys(series.country for series in group.matched.series if series.country)
    where = f" ({listed(countries)})" if 0 < len(countries) <= _MOST_NAMED_ALONE else ""
    return (
        f"{_when(group, place)}, {percent_text(observed.estimate[place])} of the patients were alive"
        f"{_interval(observed, place)}, against {percent_text(expected[place])} of the matched general "
        f"population{where}. {deaths}."
    )


def relative_headline(group: Comparison, standard: Standard | None) -> str:
    net = group.net.at(in_days(group.times))
    if (place := _headline_place(group, net.estimate)) is None:
        return "Nobody was followed for long enough to estimate net survival at these times."
    headline = (
        f"{_when(group, place)}, net survival was {percent_text(net.estimate[place])}{_interval(net, place)}: "
        "the share who would be alive if no other cause of death existed."
    )
    if standard is not None and np.isfinite((adjusted := group.standardised_net(standard)).estimate[place]):
        headline += (
            f" Standardised for age it was {percent_text(adjusted.estimate[place])}{_interval(adjusted, place)}."
        )
    return headline


def groups_headline(overall: Comparison, groups: Mapping[str, Comparison], by: str, net: bool) -> str:
    """What follows a headline for everyone: each group's figure at the same time."""
    together = "That is for all groups together."
    if (time := headline_time(overall)) is None:
        return together
    at = np.array([time])
    values = {name: (g.net.at(in_days(at)) if net else g.observed.at(at)).estimate[0] for name, g in groups.items()}
    known = {name: float(v) for name, v in values.items() if np.isfinite(v) and groups[name].since == overall.since}
    what = "net survival" if net else "the share alive"
    return f"{together} By {by}, {what} at {years(time)} was {shares_by_group(known, 1)}." if known else together


def headline_time(group: Comparison) -> float | None:
    place = _headline_place(group, group.net.at(in_days(group.times)).estimate)
    return None if place is None else float(group.times[place])


def methods_headline(group: Comparison) -> str:
    median_age, own_age, own = (at_whole_years(getattr(group.yearly, key), group.times) for key in YEARLY_NAMES)
    if (place := _headline_place(group, own)) is None:
        return "The yearly methods give expected survival at whole years of follow-up only."
    exact = group.expected("ederer2", group.times)
    shares = [percent_text(curve[place]) for curve in (median_age, own_age, own, exact)]
    return (
        f"{_when(group, place)}, the general population's survival is {shares[0]} when matched on the median age and "
        f"year, {shares[1]} on each patient's own age, and {shares[2]} on their own age and year. Matched day by day "
        f"(Ederer II), it is {shares[3]}."
    )


def patient_headline(one: Matched) -> str:
    """The patient's age, sex and dates are kept to the table, which a report that hides small counts leaves out."""
    survival = float(np.exp(-one.cumulative_hazard(one.cohort.time)[0]))
    return (
        f"Of people matched to the patient in row {one.cohort.rows[0]}, {percent_text(survival)} would have lived "
        "to the end of that patient's follow-up."
    )


def cautions(groups: Mapping[str, Comparison], tables: Sequence[Table], landmark: float) -> list[str]:
    def naming(names: list[str]) -> str:
        return "" if list(groups) == ["all"] else f" in {quoted(names)}"

    late = {name: group.since for name, group in groups.items() if group.since > landmark}
    found = [unseen_start(naming([name]), since) for name, since in late.items()]
    if len(late) > _MOST_NAMED_ALONE:
        found = [
            f"Nobody was followed from the start{naming(list(late))}, so their figures describe only those who had "
            f"reached the group's first entry, after {duration(min(late.values()))} to {duration(max(late.values()))}."
        ]
    if above := _above_one(tables):
        found.append(
            f"Some net or relative survival is above 100%{naming(above)}, and is shown as it is. These patients "
            "died less often than the life table predicts: they may be healthier than the general population, deaths "
            "may be missing from the data, or with few deaths it may be chance."
        )
    at_risk = {name: group.observed.at_risk(group.times) for name, group in groups.items()}
    if few := [name for name, counts in at_risk.items() if ((counts > 0) & (counts < _FEW)).any()]:
        found.append(f"Fewer than {_FEW} patients are at risk at some times{naming(few)}. Those figures are unstable.")
    if gaps := [name for name, group in groups.items() if _has_gap(group)]:
        found.append(
            f"Nobody was under observation during part of the follow-up{naming(gaps)}. Deaths then are not seen, "
            "so survival is overstated."
        )
    if any(table.name == "standardised" for table in tables):
        lacking = {name: ages for name, group in groups.items() if (ages := _ages_followed_too_briefly(group))}
        if ages := [ages for ages in AGE_GROUPS if any(ages in own for own in lacking.values())]:
            found.append(
                f"Survival cannot be standardised at every time{naming(list(lacking))}: nobody aged "
                f"{listed(ages, 'or')} was followed that long."
            )
    return found


def notes(group: Comparison, reach: Coverage, period: tuple[int, int] | None) -> list[str]:
    found = []
    if period is not None:
        found.append(f"Period approach: only follow-up from 1 January {period[0]} to 31 December {period[1]} counts.")
    if group.enters_late:
        found.append("Ederer I and life-years lost are not estimable when patients come under observation late.")
    return [*found, *table_notes(group.matched, reach)]


def table_notes(matched: Matched, reach: Coverage) -> list[str]:
    table, total = matched.table, reach.person_years or 1
    beyond = {
        "above the life table's last age": reach.above_ages,
        "before the life table's first year": reach.before_years,
        "after the life table's last year": reach.after_years,
    }
    found = [
        f"{capitalised(_share_of_time(time / total))} of the person-time lies {where}, whose rates were used for it."
        for where, time in beyond.items()
        if time > 0
    ] or ["All the person-time lies within the life table's ages and years."]
    return [*found, *table.notes, f"Life table: {table.title}. {table.credit}".strip()]


def methods(matched: Matched, method: Expected, tables: Set[str], period: tuple[int, int] | None) -> str:
    countries = ["country"] * (len({series.country for series in matched.series}) > 1)
    matched_on = listed([*countries, *matched.series[0].strata, "sex", "attained age", "calendar year"])
    drawn = {
        "hakulinen": " The curve drawn is Hakulinen's, which follows those who died to the closing date.",
        "yearly": " The curve drawn multiplies one minus the mean yearly probability of death among those who "
        "completed each year of follow-up (Wang and colleagues).",
    }
    approach = f" Only follow-up in {period[0]} to {period[1]} was counted, by delayed entry." if period else ""
    opening = (
        f"{capitalised(counted(len(matched.cohort), 'patient was', 'patients were'))} matched on {matched_on} to the "
        f'life table "{matched.table.title}".{approach} Survival from death of any cause was estimated by the '
        "Kaplan-Meier method, and expected survival by the Ederer I and II methods, with the population's hazard "
        f"integrated exactly between birthdays and New Years.{drawn.get(method, '')} Net survival is the Pohar Perme "
        "estimate on a daily grid, with limits on the log scale; relative survival is observed over Ederer II expected "
        "survival. The standardised mortality ratio has exact Poisson limits and a one-sample log-rank test."
    )
    return " ".join([opening, *(sentence for name, sentence in _METHODS_BY_TABLE.items() if name in tables)])


def _above_one(tables: Sequence[Table]) -> list[str]:
    """The groups with such an estimate."""
    rows = (row for table in tables if table.name != "overall" for row in table.rows)
    keys = ("pohar_perme", "relative", "standardised")
    found = (row for row in rows for key in keys if isinstance(value := row.get(key), float) and value > 1.0005)
    return list(dict.fromkeys(str(row["group"]) for row in found))


def _ages_followed_too_briefly(group: Comparison) -> list[str]:
    reached = group.observed.covers(group.times)
    return [ages for ages, net in group.net_by_age.items() if np.isnan(net.estimate[reached]).any()]


def _has_gap(group: Comparison) -> bool:
    follow_up = group.follow_up
    begin, end = in_days(np.array([group.since, group.times[-1]]))
    # In a period analysis of data kept by the month, a few days can be empty without harm.
    empty = (follow_up.at_risk == 0) & (follow_up.days > begin) & (follow_up.days <= min(end, follow_up.end))
    return bool(np.diff(follow_up.days, prepend=0)[empty].sum() > 31)


def _headline_place(group: Comparison, estimates: FloatArray) -> int | None:
    """Five years if it can be estimated; otherwise the latest time that can."""
    known = np.flatnonzero(np.isfinite(estimates) & (group.times > group.since))
    return max(known.tolist(), key=lambda place: (group.times[place] == 5, place), default=None)


def _when(group: Comparison, place: int) -> str:
    when = f"{years(float(group.times[place]))} after {group.matched.cohort.wording.start}"
    return f"Among those alive after {duration(group.since)}: {when}" if group.since else when


def _interval(values: Estimates, place: int) -> str:
    lower, upper = values.lower[place], values.upper[place]
    return f" (95% CI {percent_text(lower)} to {percent_text(upper)})" if lower < upper else ""


def _share_of_time(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent_text(share)
