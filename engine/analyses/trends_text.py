"""What the `trends` analysis says in words."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.trends_view import TrendsView
from engine.cohort.cohort import Cohort
from engine.curves.grouped import enters_late
from engine.population.matching import Matched
from engine.results.display import percent_text, rounded_text
from engine.results.phrases import capitalised, counted, listed
from engine.trends.group_trend import GroupTrend
from engine.trends.series import Statistic
from engine.trends.trend import Change

MOST_GROUPS_IN_HEADLINE = 4
SCREENING = (
    "Rising survival does not by itself mean that lives were saved. Screening and earlier diagnosis start the clock "
    "sooner and find disease that would never have done harm. Read these trends beside incidence and mortality."
)


def title(view: TrendsView) -> str:
    subject = f": {view.data.subject}" if view.data.subject else ""
    return f"Trends in {view.statistic}{subject}" + (f", by {view.data.by}" if view.several else "")


def headline(view: TrendsView) -> str:
    name = view.survival_name(view.main_interval)
    if not view.several:
        return f"Modelled {name} went {_span(view, view.groups[0])}. {in_words(view, view.groups[0])}"
    if len(view.groups) <= MOST_GROUPS_IN_HEADLINE:
        return f"Modelled {name} went {listed(f'{_span(view, group)} for {group.label}' for group in view.groups)}."
    latest = [group.trend.absolute_changes(view.survived, view.main_interval)[-1].direction for group in view.groups]
    verbs = {"increasing": "rose", "decreasing": "fell", "no clear change": "did not clearly change"}
    findings = [f"{verb} in {counted(latest.count(key), 'group')}" for key, verb in verbs.items() if key in latest]
    return f"In each group's latest period, {name} {listed(findings)}."


def in_words(view: TrendsView, group: GroupTrend) -> str:
    return " ".join(map(_sentence, group.trend.absolute_changes(view.survived, view.main_interval)))


def cautions(view: TrendsView) -> Iterator[str]:
    yield SCREENING
    for group in view.groups:
        yield from (f"{group.label}: {text}" if view.several else text for text in _group_cautions(view, group))
    if absent := [str(j) for j in view.wanted_intervals if j not in view.intervals]:
        yield f"Survival to year {listed(absent)} is outside the follow-up that was modelled, and is not shown."
    if absent := [str(year) for year in view.wanted_years if year not in view.years]:
        yield f"No curve is drawn for {listed(absent)}, outside the years that were modelled or projected."


def notes(view: TrendsView) -> Iterator[str]:
    searches = [search for group in view.groups for search in group.split.searches]
    for reason in dict.fromkeys(search.stopped for search in searches if search.stopped):
        yield f"The search stopped short: {reason}."
    most = view.spacing.max_joinpoints
    if 0 < most < 5 and any(len(search.selected.joinpoints) == most for search in searches):
        yield f"The best model uses all the joinpoints allowed ({most}). Allowing more may fit better."
    for group in view.groups:
        if late := [str(j) for j in _without_hazard(group) if j > view.main_interval]:
            where = f" for {group.label}" * view.several
            yield f"The model finds no {_deaths(view)} in year {listed(late)} of follow-up{where}, and is level there."
    if not view.data.methods and any(np.isnan(group.series.observed).any() for group in view.groups):
        yield (
            "The end of the study cut some intervals short. With large counts that can bend the trend in the latest "
            "years: check it by leaving out incomplete intervals."
        )
    yield "The confidence intervals treat the joinpoints as known, so they are somewhat too narrow."
    yield "A projection continues the last slope, and applies it to follow-up that has not yet been seen."
    if view.data.statistic is not Statistic.OVERALL:
        yield f"{capitalised(view.statistic)} is survival if no other cause existed, not a patient's real chance."


def methods(view: TrendsView) -> str:
    spacing, rows = view.spacing, view.selection
    sentences = [
        view.data.methods,
        f"Trends in {view.statistic} by year of {view.wording.start} were estimated from yearly life tables with the "
        f"joinpoint survival model, in which the logarithm of the {view.hazard} has an intercept for each year of "
        "follow-up and is a continuous broken line in the calendar year.",
        f"Every placement of up to {counted(spacing.max_joinpoints, 'joinpoint')} was tried, with at least "
        f"{counted(spacing.min_from_start, 'year')} before the first, {spacing.min_between} between two and "
        f"{spacing.min_to_end} after the last, and their number was chosen by the Bayesian information criterion.",
        "Intervals cut short by the end of the study were left out." * rows.drop_incomplete_intervals,
        "Each year's last interval was left out." * rows.delete_last_interval,
        f"Only follow-up after year {rows.conditional_on} was fitted." * (rows.conditional_on > 0),
        f"Survival given {counted(view.survived, 'year')} survived was derived from the fitted model."
        * (view.survived > rows.conditional_on),
        f"Separate trends before and after each of the first {counted(view.max_cutpoint, 'year')} of follow-up were "
        "compared with a common trend by penalised squared error." * (view.max_cutpoint > 0),
        "Errors are by the delta method, scaled by the Pearson dispersion.",
    ]
    return " ".join(filter(None, sentences))


def cohort_notes(cohort: Cohort, actuarial: bool) -> Iterator[str]:
    if enters_late(cohort) or cohort.landmark % 1:
        yield "A patient who enters late counts from the next whole year of follow-up."
    if not actuarial:
        yield (
            "Counting those withdrawn alive as half a patient, as is usual, would distort the latest years here. "
            "Each counts instead for the part of that year's risk that they came through."
        )


def cohort_methods(cohort: Cohort, matched: Matched | None, cause: str | None, actuarial: bool) -> str:
    how = "actuarial method" if actuarial else "those withdrawn alive weighted by the risk they had come through"
    text = f"Patients were counted by year of {cohort.wording.start} and year of follow-up ({how})."
    if matched is not None:
        text += f' Expected survival was by the Ederer II method, from the life table "{matched.table.title}".'
    if cause is not None:
        text += f" Only those who {cohort.wording.cause(cause)} counted as events; other outcomes were censored."
    return text


def _span(view: TrendsView, group: GroupTrend) -> str:
    years = np.array([group.trend.first_year, group.trend.last_year])
    before, after = group.trend.survival(years, view.survived, view.main_interval).estimate
    projected = " (projected)" if group.is_projected(years, view.main_interval)[1] else ""
    return f"from {percent_text(before, 0)} in {years[0]} to {percent_text(after, 0)}{projected} in {years[1]}"


def _sentence(change: Change) -> str:
    opening = f"From {change.first} to {change.last}"
    if np.isnan(change.se):
        return f"{opening} it stayed at 100%."
    sign = -1 if change.direction == "decreasing" else 1
    lower, upper = sorted((sign * 100 * change.lower, sign * 100 * change.upper))
    size, limits = rounded_text(sign * 100 * change.estimate), f"95% CI {rounded_text(lower)} to {rounded_text(upper)}"
    if change.direction == "no clear change":
        return f"{opening} it did not clearly change ({size} percentage points a year, {limits})."
    return f"{opening} it {'rose' if sign > 0 else 'fell'} by {size} percentage points a year ({limits})."


def _deaths(view: TrendsView) -> str:
    return ("excess " if view.data.statistic is Statistic.RELATIVE else "") + f"{view.wording.event_noun}s"


def _without_hazard(group: GroupTrend) -> list[int]:
    return [int(j) for part in group.trend.parts for j in part.intervals[part.without_hazard]]


def _group_cautions(view: TrendsView, group: GroupTrend) -> Iterator[str]:
    deaths = _deaths(view)
    if empty := [str(j) for j in _without_hazard(group) if j <= view.main_interval]:
        yield (
            f"The model finds no {deaths} in year {listed(empty)} of follow-up, so it puts {view.statistic} over that "
            "time at 100% and cannot say how uncertain that is."
        )
    if group.fatal_interval is not None:
        yield f"Nobody came through year {group.fatal_interval} of follow-up, so the model stops before it."
    for search, shown in zip(group.split.searches, group.trend.parts, strict=True):
        if failed := [str(len(fit.joinpoints)) for fit in search.fits if not fit.converged]:
            yield (
                f"With {listed(failed, 'or')} joinpoints the fit has no finite maximum, usually because some years "
                f"have no {deaths}. The choice was among the other models."
            )
        if shown is not search.selected:
            yield f"This is the model you chose. BIC prefers {counted(len(search.selected.joinpoints), 'joinpoint')}."
        elif group.wanted_joinpoints not in (None, len(shown.joinpoints)):
            yield f"There is no model with {group.wanted_joinpoints} joinpoints to show, so this is the best by BIC."
    if group.split is not group.selected_split:
        yield f"This is the cut point you chose. The criterion prefers {group.selected_split.cutpoint}."
    elif group.wanted_cutpoint not in (None, group.split.cutpoint):
        yield f"Cut point {group.wanted_cutpoint} was not fitted, so this is the best of those that were."
    wanted = set(range(view.selection.conditional_on + 1, view.max_cutpoint + 1))
    if skipped := sorted(wanted - {split.cutpoint for split in group.splits}):
        yield f"Too little follow-up lies on one side of year {listed(map(str, skipped[:8]))} to cut there."
    if view.trend_years is not None and not view.covers_trend_years(group):
        span = f"{group.trend.first_year} to {group.trend.last_year}"
        yield f"The average for {view.trend_years[0]} to {view.trend_years[1]} is not estimable: the data cover {span}."
