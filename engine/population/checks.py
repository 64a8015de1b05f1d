"""Whether a life table is believable, and how far it reaches for the patients matched to it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, IntArray
from engine.population.matching import Matched
from engine.prediction.life_table import Series
from engine.prediction.life_table_lines import calendar_year, new_year_day
from engine.results.phrases import counted

_BELIEVABLE_YEARS_AT_65 = (6, 32)
_LOWEST_SAFE_LAST_AGE = 95


def doubts(series: Iterable[Series]) -> list[str]:
    """Signs that the quantity, or the sexes, were misread."""
    found = []
    left: dict[tuple[str, str], float] = {}
    for one in series:
        years = left[one.population, one.sex] = one.life_expectancy(one.years[-1], 65)
        if years < _BELIEVABLE_YEARS_AT_65[0] or years > _BELIEVABLE_YEARS_AT_65[1]:
            found.append(
                f"The life table gives a life expectancy of {years:,.1f} years at 65, which no country has. "
                "Check what quantity its numbers are."
            )
            break
    if any(years > left.get((population, "female"), np.inf) for (population, _), years in left.items()):
        found.append("In the life table men outlive women, which is rare. Check that the sexes are not exchanged.")
    return found


@dataclass(frozen=True, slots=True, eq=False)
class Coverage:
    """Person-years, in all and where the table's nearest age or year had to stand in."""

    person_years: float
    above_ages: float
    before_years: float
    after_years: float
    outlive_ages: BoolArray  # the patients who pass the last age
    cautions: list[str]


def coverage(matched: Matched) -> Coverage:
    cohort, lines, series = matched.cohort, matched.lines, matched.series
    entry = 0.0 if cohort.entry is None else cohort.entry

    def followed_after(day: IntArray) -> float:
        boundary = (day[lines.series] - lines.start) / DAYS_PER_YEAR
        return float(np.maximum(cohort.time - np.maximum(boundary, entry), 0).sum())

    last_ages = np.array([one.ages[-1] for one in series])
    above = np.maximum(cohort.time - np.maximum(last_ages[lines.series] + 1 - lines.age, entry), 0)
    before = cohort.person_years - followed_after(new_year_day(np.array([one.years[0] for one in series])))
    after = followed_after(new_year_day(np.array([one.last_year + 1 for one in series])))

    cautions = doubts(series)
    if unmatched := sum(len(exclusion.rows) for exclusion in matched.left_out):
        cautions.append(
            f"{counted(unmatched, 'patient')} could not be matched to the life table, and no figure includes them."
        )
    first_day, last_day = np.full(len(series), lines.start.max()), np.full(len(series), lines.start.min())
    np.minimum.at(first_day, lines.series, lines.start)
    np.maximum.at(last_day, lines.series, lines.start + (cohort.time * DAYS_PER_YEAR + 1e-6).astype(np.int64))
    for one, first, last in zip(series, calendar_year(first_day), calendar_year(last_day), strict=True):
        cautions += one.cautions(int(first), int(last))
    if (lowest := last_ages[lines.series[above > 0]].min(initial=_LOWEST_SAFE_LAST_AGE)) < _LOWEST_SAFE_LAST_AGE:
        cautions.append(
            f"The life table has one rate for everyone aged {lowest} and over, and some patients are older. "
            "Their expected survival is rough."
        )
    before = before if before > 1e-9 * cohort.person_years else 0.0
    return Coverage(cohort.person_years, float(above.sum()), before, after, above > 0, list(dict.fromkeys(cautions)))
