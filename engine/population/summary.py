"""What a life table covers, and the life expectancy it implies, as a check on how it was read."""

import math

import numpy as np

from engine.population.checks import doubts
from engine.prediction.life_table import LifeTable, Series
from engine.results.figures import Axis, Dash, Line, Plot
from engine.results.phrases import counted, listed, quoted
from engine.results.result import Result
from engine.results.tables import Field, Row, Style, Table

_PEOPLE = {"male": "men", "female": "women"}


def summary_of(table: LifeTable, name: str = "") -> Result:
    first = sorted((one for one in table.series if one.population == table.series[0].population), key=_men_first)
    year = min(map(_latest, first))
    age = 0 if all(one.ages[0] == 0 for one in first) else max(65, *(one.ages[0] for one in first))
    lives = listed(
        f"{years:.1f} years for {_PEOPLE[one.sex]}"
        for one in first
        if not math.isnan(years := one.life_expectancy(year, age))
    )
    populations = list(dict.fromkeys(one.population for one in table.series))
    covers = counted(len(populations), "population") + " from " if len(populations) > 1 else ""
    where = f" ({first[0].population})" if first[0].population else ""
    headline = "It covers {}{} to {}.".format(covers, *table.years)
    if lives:
        headline += f" Life expectancy at {age or 'birth'} in {year}{where} is {lives}."
    naming = [f'A study file names this table with life_table = "{name}".'] if name else []
    return Result(
        table.title,
        headline,
        [_trend(first, age)] if lives and max(len(one.years) for one in first) > 1 else [],
        [_coverage(table)],
        [*doubts(table.series), *_lone_sexes(table)],
        [*table.notes, *filter(None, [table.credit]), *naming],
    )


def _men_first(series: Series) -> bool:
    return series.sex != "male"


def _latest(series: Series) -> int:
    """The last year that is not a projection."""
    return series.last_year if series.projected_from is None else max(series.projected_from - 1, series.years[0])


def _trend(sexes: list[Series], age: int) -> Plot:
    lines = []
    for colour, one in enumerate(sexes):
        years = np.array(one.years, np.float64)
        lives = np.array([one.life_expectancy(year, age) for year in one.years])
        observed = max(int((years <= _latest(one)).sum()), 1)
        people, is_projected = _PEOPLE[one.sex].capitalize(), observed < len(years)
        lines.append(Line("" if is_projected else people, years[:observed], lives[:observed], colour))
        if is_projected:
            lines.append(
                Line(f"{people}, projected", years[observed - 1 :], lives[observed - 1 :], colour, Dash.DOTTED)
            )
    title = ": ".join(filter(None, [f"Life expectancy at {age or 'birth'}", sexes[0].population]))
    return Plot("life_expectancy", title, Axis("Calendar year", whole=True), Axis("Life expectancy (years)"), lines)


def _coverage(table: LifeTable) -> Table:
    rows: list[Row] = [
        {
            "population": one.population or "Not named",
            "sex": one.sex,
            "years": f"{one.years[0]} to {one.last_year}",
            "ages": f"{one.ages[0]} to {one.ages[-1]}+",
            "year": _latest(one),
            "at_birth": one.life_expectancy(_latest(one)),
            "at_65": one.life_expectancy(_latest(one), 65),
        }
        for one in table.series
    ]
    fields = (
        Field("population", "Population"),
        Field("sex", "Sex"),
        Field("years", "Years"),
        Field("ages", "Ages"),
        Field("year", "In", Style.WHOLE),
        Field("at_birth", "Life expectancy at birth", Style.NUMBER),
        Field("at_65", "At 65", Style.NUMBER),
    )
    note = "These should be within a few tenths of a year of the figures that the source publishes."
    return Table("coverage", "Coverage and life expectancy", fields, rows, note)


def _lone_sexes(table: LifeTable) -> list[str]:
    present = {(one.population, one.sex) for one in table.series}
    found = []
    for sex, people in _PEOPLE.items():
        if lacking := sorted({population for population, _ in present if (population, sex) not in present}):
            where = f" in {quoted(lacking)}" if any(lacking) else ""
            found.append(
                f"There are no rates for {people}{where}. If the sexes come in two files, import both together."
            )
    return found
