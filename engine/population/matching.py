"""Finding each patient's own rates in a life table, and saying who has none."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

from engine.arrays import BoolArray, DateArray, FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import start_dates
from engine.errors import Option, Question, Refusal, Unanswered
from engine.population.follow_up import FollowUp, in_days
from engine.population.populations import Lookup, look_up
from engine.prediction.life_table import OLDEST_AGE, LifeTable, Series, rate_grid
from engine.prediction.life_table_lines import LifeLines, calendar_year
from engine.results.phrases import capitalised, counted, rows_text
from engine.results.result import Exclusion

_MOST_REASONS = 12


class Matching(msgspec.Struct, frozen=True, kw_only=True):
    """The user's answers about matching. An analysis holds them under the same keys."""

    country: str | None = None
    match_on: dict[str, str] = {}
    spellings: dict[str, str] = {}
    unmatched: Literal["leave_out"] | None = None


@dataclass(frozen=True, eq=False)
class Matched:
    cohort: Cohort  # the patients who could be matched
    table: LifeTable
    series: tuple[Series, ...]  # those in use, in the order of the grid's layers
    lines: LifeLines  # in the cohort's order
    left_out: tuple[Exclusion, ...] = ()  # also among the cohort's exclusions

    def take(self, which: BoolArray | IntArray) -> "Matched":
        return replace(self, cohort=self.cohort.take(which), lines=self.lines.take(which))

    def of(self, cohort: Cohort) -> "Matched":
        """For some of the same patients, such as one group, perhaps with their follow-up cut short."""
        places = np.zeros(len(self.cohort.source.rows), np.int64)
        places[self.cohort.lines] = np.arange(len(self.cohort))
        return replace(self, cohort=cohort, lines=self.lines.take(places[cohort.lines]))

    def older_by(self, years: float) -> "Matched":
        return replace(self, lines=replace(self.lines, age=np.maximum(self.lines.age + years, 0)))

    @cached_property
    def hazard_at_exit(self) -> FloatArray:
        """The population's rate per year at each patient's age and date on leaving."""
        return self.lines.rate_at(in_days(self.cohort.time))

    def cumulative_hazard(self, years: FloatArray) -> FloatArray:
        """The population's hazard from each patient's start to their own time in `years`."""
        return self.lines.cumulative_hazard(in_days(years))

    def cumulative_hazards(self, times: FloatArray) -> FloatArray:
        """The same to each of some times in years, shaped patients x times."""
        return self.lines.cumulative_hazards(in_days(times))

    def follow_up(self, times: FloatArray | None = None) -> FollowUp:
        """What the estimators take. Their curves will be exact at `times`, in years."""
        cohort = self.cohort
        entry = None if cohort.entry is None else in_days(cohort.entry)
        wanted = np.empty(0) if times is None else in_days(times)
        return FollowUp(self.lines, in_days(cohort.time), cohort.events(), entry, wanted)


def match(cohort: Cohort, table: LifeTable, choices: Matching | None = None) -> Matched:
    choices = choices or Matching()
    start, age = _start_and_age(cohort)
    lookup = look_up(cohort, table, choices.country, choices.match_on, choices.spellings)
    first_ages = np.array([series.ages[0] for series in table.series])
    reasons = _each_patient_once(
        {
            "no start date": np.isnat(start),
            "no age or birth date": np.isnan(age),
            **lookup.reasons,
            "younger than the life table's first age": age < first_ages[lookup.series],
            f"older than {OLDEST_AGE} during follow-up": age + cohort.time > OLDEST_AGE,
        }
    )
    unmatched = np.logical_or.reduce([np.zeros(len(cohort), bool), *reasons.values()])
    if lookup.needed or (unmatched.any() and (choices.unmatched is None or unmatched.all())):
        raise _stop(cohort, table, lookup, reasons, unmatched, age)

    left_out = tuple(
        Exclusion(f"not matched to the life table: {why}", cohort.rows[who]) for why, who in reasons.items()
    )
    places, days = lookup.series, start.astype(np.int64)
    if left_out:
        cohort = replace(cohort.take(~unmatched), exclusions=(*cohort.exclusions, *left_out))
        places, days, age = places[~unmatched], days[~unmatched], age[~unmatched]
    in_use = np.bincount(places) > 0
    series = tuple(table.series[place] for place in np.flatnonzero(in_use))
    first_year = int(calendar_year(days.min(keepdims=True))[0])
    grid = rate_grid(series, first_year, max(first_year, *(one.years[-1] for one in series)))
    return Matched(cohort, table, series, LifeLines(grid, (np.cumsum(in_use) - 1)[places], age, days), left_out)


def _start_and_age(cohort: Cohort) -> tuple[DateArray, FloatArray]:
    if not cohort.wording.is_death:
        raise Refusal(
            f"A life table counts deaths, and this cohort's outcome is {cohort.wording.event}.",
            "Use a cohort whose outcome is death from any cause.",
        )
    roles = cohort.source.roles
    cohort.patients(roles[role] for role in ("age", "birth_date", "country") if role in roles)  # may ask
    if cohort.age is None:
        raise Refusal(
            f'Matching to a life table needs each patient\'s age, and none is chosen for "{cohort.source.file}".',
            "Choose a birth date or an age among the cohort's columns (birth_date or age).",
        )
    return start_dates(cohort), cohort.age


def _each_patient_once(reasons: dict[str, BoolArray]) -> dict[str, BoolArray]:
    found: dict[str, BoolArray] = {}
    for why, who in reasons.items():
        for earlier in found.values():
            who = who & ~earlier
        if who.any():
            found[why] = who
    return found


def _stop(
    cohort: Cohort,
    table: LifeTable,
    lookup: Lookup,
    reasons: dict[str, BoolArray],
    unmatched: BoolArray,
    age: FloatArray,
) -> Refusal:
    listing = [f"{capitalised(rows_text(cohort.rows[who]))}: {why}." for why, who in reasons.items()]
    if len(listing) > _MOST_REASONS:
        listing[_MOST_REASONS:] = [f"And {len(listing) - _MOST_REASONS} more reasons."]
    questions = [*lookup.needed, *lookup.offers]
    if unmatched.all() and not questions:
        return Refusal(
            " ".join([f'No patient can be matched to the life table "{table.title}".', *listing]),
            "Import a life table that covers them. Another country's is never used in its place.",
        )
    if unmatched.any() and not unmatched.all():
        last_ages = np.array([series.ages[-1] for series in table.series])[lookup.series]
        if (beyond := ~unmatched & (age + cohort.time > last_ages + 1)).any():
            listing.append(
                f"{capitalised(rows_text(cohort.rows[beyond]))}: aged over {last_ages[beyond].min()} during follow-up, "
                "but kept, with the rate of the table's last age."
            )
        if any(why.startswith("the life table has no country") for why in reasons):
            listing.append("To keep them, import their country's life table too and choose several tables.")
        who = counted(int(unmatched.sum()), "patient")
        text = f"Leave the {who} who cannot be matched out of both the observed and the expected figures?"
        options = (Option(f"Leave out {who}", "leave_out"),)
        questions.append(Question(("unmatched",), text, "\n".join(listing), options, about_cohort=False))
    return Unanswered(questions)
