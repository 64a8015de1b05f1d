"""Life tables and matched patients for tests, made without a file."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from engine.arrays import DAY
from engine.cohort.cohort import SEXES
from engine.columns import Labels
from engine.prediction.life_table import LifeTable, Series
from tests.support import REFERENCE, make_cohort


def series_of(hazard, sex="male", years=range(2000, 2011), ages=range(101), **fields):
    """`hazard` is a number, or a function of year and age."""
    rows = tuple(tuple(float(hazard(y, a) if callable(hazard) else hazard) for a in ages) for y in years)
    return Series(sex=sex, years=tuple(years), last_year=max(years), ages=tuple(ages), hazard=rows, **fields)


def table_with(hazard, **fields):
    return LifeTable(title="Simulated", series=tuple(series_of(hazard, sex, **fields) for sex in SEXES))


@cache
def reference_table(name):
    rows = pd.read_csv(REFERENCE / "data" / name)
    grids = {sex: rows[rows.sex == sex].pivot(index="year", columns="age", values="hazard") for sex in SEXES}
    series = (
        Series(
            sex=sex,
            years=tuple(grid.index),
            last_year=grid.index[-1],
            ages=tuple(grid.columns),
            hazard=tuple(map(tuple, grid.to_numpy())),
        )
        for sex, grid in grids.items()
    )
    return LifeTable(title=name, series=tuple(series))


def patients(time, status, age, start, sex, country=None, columns=None, **fields):
    """A single value stands for everyone."""

    def each(values):
        return np.broadcast_to(np.array(values, object), len(time))

    return make_cohort(
        time,
        each(status),
        columns,
        age=each(age).astype(float),
        start=each(start).astype("datetime64[D]"),
        sex=Labels.of(each(sex)).with_levels(SEXES),
        country=None if country is None else Labels.of(each(country)),
        **fields,
    )


def random_patients(count, seed, *, whole_days=True, late=False):
    random = np.random.default_rng(seed)
    time = random.uniform(0, 2500, count)
    time = (np.floor(time) if whole_days else time) / 365.25
    start = (
        np.datetime64("2000-01-01") + random.choice([0, 1, 365, 366, 1461, *random.integers(0, 3000, 20)], count) * DAY
    )
    # Birthdays on and around New Year are where the order of the two boundaries changes.
    age = random.integers(40, 103, count) + random.choice([0, 0.0005, 0.5, 0.999, *random.random(8)], count)
    columns = {"arm": random.choice(["A", "B"], count).astype(object)}
    cohort = patients(time, random.integers(0, 2, count), age, start, random.choice(SEXES, count), columns=columns)
    if not late:
        return cohort
    return replace(cohort, entry=np.floor(time * 365.25 * random.choice([0, 0.3, 0.9], count)) / 365.25)
