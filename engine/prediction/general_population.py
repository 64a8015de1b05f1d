"""People of a patient's age and sex in the general population, as context and as a calculator of its own."""

import datetime as dt

import msgspec
import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import FloatArray
from engine.columns import Patients
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.life_table import OLDEST_AGE, LifeTable, rate_grid
from engine.prediction.life_table_library import find_life_table, life_table_entries
from engine.prediction.life_table_lines import LifeLines
from engine.prediction.model import StoredModel
from engine.prediction.terms import Numeric, design_matrix
from engine.results.phrases import quoted

SEXES = ("male", "female")


class GeneralPopulationModel(StoredModel, frozen=True, kw_only=True, eq=False, tag="general_population"):
    """Its clock starts today, and its inputs are "age" and "sex". The shipped file holds no table."""

    table: LifeTable | None = None

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        if self.table is None:
            raise Refusal(
                "No life table has been chosen, so there is no population to describe.",
                "Choose one in the Calculator tab's settings, in site.toml, or with --life-table.",
            )
        series, today = [self.table.series_for(sex) for sex in SEXES], dt.date.today()
        age = exact_age(design_matrix([Numeric("age")], patients)[:, 0])
        sex = patients["sex"].as_labels().with_levels(SEXES).codes
        known = (sex >= 0) & (age >= max(each.ages[0] for each in series)) & (age <= OLDEST_AGE)
        # A list repeats few pairs of age and sex, so each pair is followed once.
        pairs, pair_of = np.unique(age[known] + 1j * sex[known], return_inverse=True)
        grid = rate_grid(series, today.year, today.year + int(self.span[1]) + 1)
        start = np.full(len(pairs), np.datetime64(today).astype(np.int64))
        lines = LifeLines(grid, pairs.imag.astype(np.int64), pairs.real, start)
        risks = np.full((len(age), len(times), 1), np.nan)
        risks[known, :, 0] = -np.expm1(-lines.cumulative_hazards(times * DAYS_PER_YEAR))[pair_of]
        return risks


def exact_age(age: FloatArray) -> FloatArray:
    """A whole number is completed years, which on average is half a year short."""
    return np.where(age == np.floor(age), age + 0.5, age)


def needs_population(calculator: Calculator) -> bool:
    return isinstance(calculator.model, GeneralPopulationModel) and calculator.model.table is None


def with_population(calculator: Calculator, table: LifeTable | None) -> Calculator:
    """The general-population calculator with a table to answer from; any other as it is."""
    model = calculator.model
    if table is None or not isinstance(model, GeneralPopulationModel) or not needs_population(calculator):
        return calculator
    origin = msgspec.structs.replace(
        calculator.origin, source=table.credit or table.title, population=population_text(table)
    )
    return msgspec.structs.replace(calculator, model=msgspec.structs.replace(model, table=table), origin=origin)


def population_text(table: LifeTable) -> str:
    return f"{table.title}; the rates of {table.years[1]} stand in for later years"


def find_population(name: str) -> LifeTable:
    """A life table's name or, for one of several countries in it, NAME/COUNTRY."""
    table_name, _, country = name.partition("/")
    table = find_life_table(table_name)
    if not country and len(table.countries) <= 1:
        return table
    if not (series := tuple(each for each in table.series if each.country.casefold() == country.casefold())):
        names = (f"{table_name}/{each}" for each in table.countries)
        raise Refusal(f'"{name}" does not name one population.', f"Choose {quoted(names, 'or')}.")
    return msgspec.structs.replace(table, title=f"{series[0].country} ({table.title})", series=series)


def population_choices() -> dict[str, str]:
    """Titles by the names that `find_population` takes."""
    choices: dict[str, str] = {}
    for entry in life_table_entries():
        if entry.table is not None and len(entry.table.countries) > 1:
            choices |= {f"{entry.name}/{each}": f"{each} ({entry.title})" for each in entry.table.countries}
        elif entry.table is not None:
            choices[entry.name] = entry.title
    return choices
