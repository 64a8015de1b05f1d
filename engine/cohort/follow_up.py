"""How long each patient was followed."""

import re
from dataclasses import dataclass, replace

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import DAY, BoolArray, DateArray, FloatArray
from engine.cohort.checks import Checks
from engine.cohort.choices import TimeUnit
from engine.cohort.start import OLDEST, Start, flag_future
from engine.columns import Dates, number_text
from engine.errors import Option, Question, Refusal
from engine.sheets.calendar_days import years_between
from engine.sheets.words import heading_words

PER_YEAR: dict[TimeUnit, float] = {"days": DAYS_PER_YEAR, "months": 12.0, "years": 1.0}
_UNIT_WORDS: dict[TimeUnit, str] = {
    "days": r"\b(days?|tage|dagar|dage|dagen|jours|dias|giorni)\b|일수",
    "months": r"\b(months?|mths|monate|manader|maneder|maanden|mois|meses|mesi)\b|개월",
    "years": r"\b(years?|yrs|jahre|jaren|annees|anos|anni)\b",
}


@dataclass(frozen=True, slots=True, eq=False)
class FollowUp:
    time: FloatArray
    entry: FloatArray | None
    start: Start | None


def unit_named_in(heading: str) -> TimeUnit | None:
    units = [unit for unit, words in _UNIT_WORDS.items() if re.search(words, heading_words(heading))]
    return units[0] if len(units) == 1 else None


def read_follow_up(checks: Checks, start: Start | None, had_event: BoolArray) -> FollowUp:
    if "time" in checks.roles:
        if "end_date" in checks.roles:
            raise Refusal("Follow-up is given both as an end date and as a time.", "Choose one of the two.")
        time = _years_in(checks, "time")
    elif start is not None and checks.roles.keys() & {"end_date", "death_date"}:
        start, time = _between_dates(checks, start, had_event)
    else:
        raise Refusal(
            "The chosen columns do not say how long each patient was followed.",
            'Choose a start and an end date ("start_date", "end_date"), or a time and its unit ("time", "time_unit").',
        )
    return FollowUp(time, _entry(checks, start, time) if "entry" in checks.roles else None, start)


def _between_dates(checks: Checks, start: Start, had_event: BoolArray) -> tuple[Start, FloatArray]:
    checks.flag(np.isnat(start.dates), start.column, "no start date")
    end, name = _end_dates(checks, had_event)
    checks.flag(
        end < start.earliest,
        name,
        lambda line: f"follow-up ends on {end[line]}, before the start on {start.dates[line]}",
    )
    if (sooner := (end < start.dates) & (end >= start.earliest)).any():
        halfway = start.earliest + (np.where(sooner, end, start.earliest) - start.earliest).astype(np.int64) // 2 * DAY
        start = replace(start, dates=np.where(sooner, halfway, start.dates))
        checks.notes.append("Where follow-up ended before that day, the start was put halfway to the end instead.")
    return start, years_between(start.dates, end)


def _end_dates(checks: Checks, had_event: BoolArray) -> tuple[DateArray, str]:
    """Follow-up ends at death where there is a date for it, and otherwise at the last contact."""
    given = {}
    for role in ("death_date", "end_date"):
        if role in checks.roles:
            given[role] = checks.dates(role)
            checks.flag_unreadable(role)
            flag_future(checks, given[role], checks.roles[role])
    name = checks.roles.get("end_date") or checks.roles["death_date"]
    died, seen = given.get("death_date"), given.get("end_date")
    if died is None:
        end = given["end_date"]
    else:
        checks.flag(had_event & np.isnat(died), checks.roles["death_date"], "has had the event, but there is no date")
        if seen is None and checks.choices.followed_to is None and not had_event.all():
            raise Refusal(
                "Nothing says how long the patients with no date of death were followed.",
                'Choose a date of last contact ("end_date"), or give the day when follow-up closed ("followed_to").',
            )
        closing = np.full(len(died), checks.choices.followed_to, "datetime64[D]")
        if seen is not None:
            # Registries give everyone the closing date; a lone visit after a death is a mistake in one of the two.
            later = seen > died
            if np.count_nonzero(later) < 0.5 * np.count_nonzero(had_event):
                checks.flag(later, name, lambda line: f"last contact on {seen[line]}, after the death on {died[line]}")
        end = np.where(np.isnat(died), closing if seen is None else seen, died)
    checks.flag(np.isnat(end), name, "no date for the end of follow-up")
    return end, name


def _entry(checks: Checks, start: Start | None, time: FloatArray) -> FloatArray:
    name = checks.roles["entry"]
    if not isinstance(checks.sheet.columns[name], Dates):
        entry = _years_in(checks, "entry")
    elif start is None:
        raise Refusal(f'"{name}" holds dates of entry, which need a start date to count from.', "Choose a start date.")
    else:
        entry = np.maximum(years_between(start.dates, checks.dates("entry")), 0.0)
        checks.flag_unreadable("entry")
        checks.flag(np.isnan(entry), name, "no date of entry")
    checks.flag((entry > 0) & (entry >= time), name, "entry is not before the end of follow-up")
    return entry


def _years_in(checks: Checks, role: str) -> FloatArray:
    name = checks.roles[role]
    named = unit_named_in(checks.sheet.units.get(name) or name)
    unit = checks.choices.time_unit or named
    values = checks.numbers(role, 0, np.inf)
    checks.flag_unreadable(role)
    checks.flag(np.isnan(values), name, "no follow-up time" if role == "time" else "no time of entry")
    checks.flag(values < 0, name, lambda line: f"{number_text(values[line])} is a negative time")
    longest = float(np.nanmax(values, initial=0))
    if unit is None:
        options = (Option(f"{u.capitalize()}: up to {longest / n:,.1f} years", u) for u, n in PER_YEAR.items())
        evidence = f'"{name}" runs up to {longest:.6g}, and its heading names no unit.'
        checks.ask(Question(("time_unit",), f'In which unit is "{name}"?', evidence, tuple(options)))
        return values
    if checks.choices.time_unit is None:
        checks.notes.append(f'"{name}" was read in {unit}, as the file says.')
    elif named not in (None, unit):
        checks.notes.append(f'"{name}" was read in {unit}, as chosen, although the file names another unit.')
    years = values / PER_YEAR[unit]
    if np.count_nonzero(years > OLDEST) > max(3, 0.05 * len(years)):
        raise Refusal(
            f'In {unit}, "{name}" would give follow-up of up to {longest / PER_YEAR[unit]:,.0f} years.',
            'Check its unit ("time_unit").',
        )
    checks.flag(years > OLDEST, name, lambda line: f"{number_text(values[line])} {unit} is longer than a life")
    return years
