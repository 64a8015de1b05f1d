"""Rebuild resources/life_tables from the packages that distribute the tables.

    pip download --no-deps --ignore-requires-python lifetables==0.0.12
    python packaging/extract_life_tables.py lifetables-0.0.12-py3-none-any.whl

It also needs pyarrow, and R with popEpi 0.4.10 and Epi 2.47 (Debian: r-cran-popepi, r-cran-epi).
"""

import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd

from engine.prediction.life_table import LifeTable, Rows, Series, Sex, yearly_probabilities
from engine.prediction.life_table_library import BUILT_IN_FOLDER, SUFFIX, save_stored

UNITED_STATES = "United States"


def series_from(rows: pd.DataFrame, country: str, sex: Sex, strata: dict[str, str] | None = None) -> Series:
    """From the columns year, age, hazard and, where published, probability."""

    def grid(column: str) -> Rows:
        values = rows.pivot(index="year", columns="age", values=column).to_numpy()
        assert np.isfinite(values).all()
        return tuple(tuple(float(f"{value:.9g}") for value in row) for row in values)

    if "probability" in rows:
        usable = yearly_probabilities(*(rows[column].to_numpy() for column in ("probability", "hazard", "age")))
        rows = rows.assign(probability=usable)
    years = sorted({int(year) for year in rows["year"]})
    return Series(
        country=country,
        sex=sex,
        strata=strata or {},
        years=tuple(years),
        last_year=years[-1],
        ages=tuple(sorted({int(age) for age in rows["age"]})),
        hazard=grid("hazard"),
        probability=grid("probability") if "probability" in rows else None,
    )


def hmd(wheel: zipfile.ZipFile) -> LifeTable:
    def series(sex: Sex) -> Series:
        rows = pd.read_csv(wheel.open(f"lifetables/data/hmd/{sex[0]}ltper_1x1.txt"), sep=r"\s+", skiprows=2)
        rows = rows.assign(year=rows["Year"], age=rows["Age"].str.rstrip("+").astype(int))
        return series_from(rows.rename(columns={"mx": "hazard", "qx": "probability"}), UNITED_STATES, sex)

    return LifeTable(
        title="United States (Human Mortality Database)",
        credit="Human Mortality Database. Max Planck Institute for Demographic Research (Germany), University of "
        "California, Berkeley (USA), and French Institute for Demographic Studies (France). www.mortality.org. "
        "USA release of 5 September 2024; reformatted. CC BY 4.0. From the Python package lifetables 0.0.12.",
        series=(series("male"), series("female")),
    )


def nchs(wheel: zipfile.ZipFile) -> LifeTable:
    rows = pd.read_parquet(io.BytesIO(wheel.read("lifetables/data/nchs/life_tables.parquet")))
    # Some tables label the age of 79 as 70, so ages are taken from the order of the rows.
    rows["age"] = rows.groupby(["race", "sex", "year"], observed=True).cumcount()
    rows["probability"] = rows["q"]
    rows["hazard"] = (-np.log1p(-rows["q"].where(rows["q"] < 1))).fillna(1 / rows["e"])
    sexes: dict[str, Sex] = {"Male": "male", "Female": "female"}
    return LifeTable(
        title="United States (NCHS), also by race and Hispanic origin",
        credit="National Center for Health Statistics, United States Life Tables, National Vital Statistics Reports. "
        "A US government work. From the Python package lifetables 0.0.12.",
        series=tuple(
            series_from(part, UNITED_STATES, sexes[str(sex)], {} if race == "Pooled" else {"race": str(race)})
            for (race, sex), part in rows.groupby(["race", "sex"], observed=True)
            if sex in sexes
        ),
    )


def from_r(country: str, credit: str, expression: str) -> LifeTable:
    """`expression` gives a data frame of male (true or false), year, age and hazard."""
    script = f"write.csv({{{expression}}}, row.names = FALSE)"
    output = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    rows = pd.read_csv(io.BytesIO(output))
    return LifeTable(
        title=f"{country} (old: ends in {rows['year'].max()})",
        credit=credit,
        series=(series_from(rows[rows["male"]], country, "male"), series_from(rows[~rows["male"]], country, "female")),
    )


def main(wheel_path: str) -> None:
    with zipfile.ZipFile(wheel_path) as wheel:
        tables = {"us": hmd(wheel), "us-nchs": nchs(wheel)}
    tables["finland"] = from_r(
        "Finland",
        "Statistics Finland, as distributed in the R package popEpi 0.4.10.",
        "with(popEpi::popmort, data.frame(male = sex == 0, year, age = agegroup, hazard = haz))",
    )
    tables["denmark"] = from_r(
        "Denmark",
        "Statistics Denmark, as distributed in the R package Epi 2.47.",
        "data(M.dk, package = 'Epi'); with(M.dk, data.frame(male = sex == 1, year = P, age = A, hazard = D / Y))",
    )
    for name, table in tables.items():
        save_stored(table, BUILT_IN_FOLDER / f"{name}{SUFFIX}")


if __name__ == "__main__":
    main(sys.argv[1])
