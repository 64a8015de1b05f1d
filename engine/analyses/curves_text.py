"""What the `curves` analysis says in words."""

from collections.abc import Iterator, Mapping

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import FloatArray
from engine.curves.grouped import GroupCurves, GroupedCurves, enters_late
from engine.curves.kaplan_meier import median
from engine.numerics.risk_sets import slack
from engine.prediction.wording import ALL_CAUSES
from engine.results.display import p_value_text, percent_text
from engine.results.phrases import capitalised, counted, listed, rows_text, years

FEW_AT_RISK = 10
MOST_GROUPS_IN_HEADLINE = 5
USUAL_HEADLINE_TIME = 5.0


def survival_name(curves: GroupedCurves) -> str:
    wording = curves.cohort.wording
    if _is_net(curves):
        return "cause-specific survival" if wording.is_death else f"freedom from {curves.cause}"
    return "survival" if wording.is_death else wording.event_free


def by_group(curves: GroupedCurves) -> str:
    return f", by {curves.by}" if curves.by else ""


def duration(time: float) -> str:
    return years(time) if not 0 < time < 0.25 else counted(max(round(time * DAYS_PER_YEAR), 1), "day")


def unseen_start(where: str, first_entry: float) -> str:
    return (
        f"Nobody was followed{where} until {duration(first_entry)}, "
        "so the figures describe only those who had come that far."
    )


def title(curves: GroupedCurves) -> str:
    landmark = curves.cohort.landmark
    return capitalised(survival_name(curves)) + by_group(curves) + (f", after {years(landmark)}" if landmark else "")


def headline(curves: GroupedCurves, times: FloatArray) -> str:
    cohort, wording = curves.cohort, curves.cohort.wording
    time = curves.last_shared(times[times <= USUAL_HEADLINE_TIME]) or curves.last_shared(times)
    sentences = [
        f"{counted(len(cohort), 'patient')}, {counted(int(cohort.events(curves.cause).sum()), wording.event_noun)}."
    ]
    if time is not None and (shares := _shares_at(curves, time)):
        since = curves.first_entry
        who = [f"of those {wording.event_free} at {duration(since)}, "] if since else []
        who += (
            [f"if no other {'cause of death' if wording.is_death else 'outcome'} existed, "] if _is_net(curves) else []
        )
        verb = "would be" if _is_net(curves) else "were"
        when = f"{wording.event_free} {years(time)} after {wording.start}"
        finding = f"the share who {verb} {when} was {shares}" if curves.by else f"{shares} {verb} {when}"
        sentences.append(capitalised(f"{''.join(who)}{finding}."))
    if curves.by is None:
        middle = median(curves.groups[0].survival).estimate
        what = f"median {survival_name(curves)}" if wording.is_death else f"median time to {wording.event}"
        sentences.append(
            f"The {what} was {'not reached' if np.isnan(middle) else years(round(middle, 2 if middle < 1 else 1))}."
        )
    elif curves.log_rank is not None and not np.isnan(p := curves.log_rank.p):
        verdict = "differ by more than chance would explain" if p < 0.05 else "could differ this much by chance"
        shown = p_value_text(p).replace("<", "< ")
        sentences.append(f"The curves {verdict} (log-rank p {shown if p < 0.001 else f'= {shown}'}).")
    return " ".join(sentences)


def shares_by_group(shares: Mapping[str, float], decimals: int = 0) -> str:
    texts = [f"{percent_text(share, decimals)} for {label}" for label, share in shares.items()]
    if len(texts) > MOST_GROUPS_IN_HEADLINE:
        values = list(shares.values())
        return f"between {texts[int(np.argmin(values))]} and {texts[int(np.argmax(values))]}"
    return listed(texts)


def cautions(curves: GroupedCurves, times: FloatArray) -> Iterator[str]:
    cohort, wording = curves.cohort, curves.cohort.wording
    if _is_net(curves):
        yield (
            f"The survival curve counts only those who {wording.cause(curves.cause)} and censors the other outcomes. "
            "It is not a patient's real chance: for that, read the cumulative incidence."
        )
    if curves.by is not None and len(curves.groups) == 1:
        yield f'Every patient has the same value of "{curves.by}", so there is nothing to compare.'
    short, few, eventless = [], [], []
    for group in curves.groups:
        where = "" if curves.by is None else f" for {curves.by} {group.label}"
        known = ~np.isnan(group.read(group.survival, times).estimate)
        if not group.survival.covers(times).all():
            short.append(f"{years(group.survival.end)}{where}")
        if (thin := known & (group.at_risk(times) < FEW_AT_RISK)).any():
            onward = thin.sum() > 1 and (thin == (known & (times >= times[thin].min()))).all()
            when = f"from {years(times[thin].min())}" if onward else f"at {listed(map(years, times[thin][:4]))}"
            few.append(when + where)
        if not group.cohort.events(curves.cause).any():
            eventless.append(where)
    if short:
        yield f"The longest follow-up is {listed(short)}. Later values are not estimable."
    if few:
        yield f"Fewer than {FEW_AT_RISK} patients are at risk {'; '.join(few)}. Those estimates are very uncertain."
    if eventless:
        yield (
            f"No {wording.event_noun}s were seen{','.join(eventless)}. "
            "That does not show that there is no risk, and no confidence interval can be given."
        )
    if enters_late(cohort):
        yield from _late_entry_cautions(curves)


def notes(curves: GroupedCurves) -> Iterator[str]:
    cohort, wording = curves.cohort, curves.cohort.wording
    if (at_once := cohort.time <= slack(0.0)).any():
        rows = cohort.rows[at_once]
        yield (
            f"Follow-up ended at time zero for {counted(len(rows), 'patient')} ({rows_text(rows)}). "
            f"They are included, and {wording.event_noun}s among them lower the curve at once."
        )
    for cause in cohort.causes if len(cohort.causes) > 1 else ():
        if not cohort.events(cause).any():
            yield f"Nobody {wording.cause(cause)}, so that incidence stays at zero and cannot be compared."
    if curves.by is not None:
        known_by = f"{years(cohort.landmark)} after {wording.start}" if cohort.landmark else wording.start
        yield (
            f'The comparison is fair only if "{curves.by}" was known at {known_by}. '
            "For something decided later, such as a treatment, start from a landmark after it."
        )


def methods(curves: GroupedCurves) -> str:
    cohort, wording = curves.cohort, curves.cohort.wording
    competing = len(cohort.causes) > 1
    sentences = [
        f"Time was counted from {wording.start} to {wording.event} or last contact"
        + (", with delayed entry" if enters_late(cohort) else "")
        + (f", among patients still followed at {years(cohort.landmark)}." if cohort.landmark else "."),
        "Curves were estimated by the Kaplan-Meier method"
        + (f' (outcomes other than "{curves.cause}" censored)' if _is_net(curves) else "")
        + ", with Greenwood's variance and 95% limits on the log-log scale, and median follow-up by the reverse "
        "Kaplan-Meier method. The restricted mean is the area under the curve.",
    ]
    if competing:
        errors = "infinitesimal jackknife" if enters_late(cohort) else "delta-method"
        sentences.append(f"Cumulative incidence was estimated by the Aalen-Johansen method, with {errors} errors.")
    if curves.log_rank is not None:
        tests = "the log-rank test" + (" and Gray's test" if competing and curves.gray else "")
        sentences.append(
            f"Groups were compared by {tests}{f', stratified by {curves.strata}' if curves.strata else ''}."
        )
    return " ".join(sentences)


def _is_net(curves: GroupedCurves) -> bool:
    return curves.cause != ALL_CAUSES and len(curves.cohort.causes) > 1


def _shares_at(curves: GroupedCurves, time: float) -> str:
    values = [group.read(group.survival, np.array([time])) for group in curves.groups]
    shares = [float(value.estimate[0]) for value in values]
    if np.isnan(shares).any():
        return ""
    if curves.by is None:
        lower, upper = float(values[0].lower[0]), float(values[0].upper[0])
        interval = f" (95% CI {percent_text(lower, 0)} to {percent_text(upper, 0)})" if lower < upper else ""
        return percent_text(shares[0], 0) + interval
    return shares_by_group({group.label: share for group, share in zip(curves.groups, shares, strict=True)})


def _late_entry_cautions(curves: GroupedCurves) -> Iterator[str]:
    for group in curves.groups:
        where = "" if curves.by is None else f" for {curves.by} {group.label}"
        if group.first_entry > curves.cohort.landmark:
            yield unseen_start(where, group.first_entry)
        if (time := _last_thin_time(group)) is not None:
            yield (
                f"Very few patients were at risk{where} at {years(time)}, before others entered, and that can distort "
                "the whole curve. Start from a landmark after that time."
            )


def _last_thin_time(group: GroupCurves) -> float | None:
    """The last exit at which the patients at risk were few, yet would later be many."""
    counts = group.counts
    most_later = np.maximum.accumulate(counts.at_risk[::-1])[::-1]
    thin = (counts.at_risk < FEW_AT_RISK) & (most_later >= 2 * counts.at_risk)
    thin &= (counts.events > 0) | (counts.exits == counts.at_risk)
    return float(counts.times[thin][-1]) if thin.any() else None
