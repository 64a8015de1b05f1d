"""Expected and net survival for a registry of the size of the SEER colon cohort."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from engine.population.expected import ederer2
from engine.population.follow_up import in_days
from engine.population.matching import match
from engine.population.relative import pohar_perme
from engine.population.sums import expected_deaths
from engine.progress import silent
from tests.benchmarks.harness import COLON_ROWS, Measurement, best_time, installed, r_seconds, registry_cohort
from tests.population_support import reference_table
from tests.support import run_analyses

TIMES = np.array([1.0, 3.0, 5.0])


def expected_survival(cohort, table):
    follow_up = match(cohort, table).follow_up(TIMES)
    return follow_up.read(ederer2(follow_up, expected_deaths(follow_up, silent)), in_days(TIMES))


def net_survival(cohort, table):
    return pohar_perme(match(cohort, table).follow_up(TIMES)).at(in_days(TIMES))


def whole_analysis(cohort):
    return run_analyses(cohort, {"kind": "population", "life_table": "us"})


def as_frame(cohort):
    return pd.DataFrame(
        {
            "time": in_days(cohort.time),
            "died": cohort.events().astype(int),
            "age": cohort.age * 365.25,
            "sex": np.array(cohort.sex.levels)[cohort.sex.codes],
            "year": cohort.start,
        }
    )


def pypi_survival_seconds(cohort):
    if not installed("survival"):
        return None
    from survival import r

    frame = as_frame(cohort).assign(year=cohort.start.astype(float), sex=cohort.sex.codes + 1)
    options = {
        "rmap": {name: name for name in ("age", "sex", "year")},
        "times": in_days(TIMES),
        "ratetable": r.survexp_us(),
    }
    return best_time(lambda: r.survexp("time ~ 1", frame, method="conditional", **options))


def relsurv_seconds(cohort):
    with tempfile.TemporaryDirectory() as folder:
        as_frame(cohort).to_csv(path := Path(folder) / "patients.csv", index=False)
        return r_seconds(
            "relsurv",
            f"d <- read.csv('{path.as_posix()}'); d$year <- as.Date(d$year)",
            "rs.surv(Surv(time, died) ~ 1, d, ratetable = survexp.us, method = 'pohar-perme')",
        )


def measure():
    cohort, table = registry_cohort(COLON_ROWS), reference_table("lifetable_us.csv")
    size = f"{COLON_ROWS:,} patients"
    seconds = best_time(lambda: expected_survival(cohort, table), 5)
    yield Measurement(f"Ederer II, {size}", seconds, "survival (PyPI)", pypi_survival_seconds(cohort), ratio=15)
    seconds, relsurv = best_time(lambda: net_survival(cohort, table), 5), relsurv_seconds(cohort)
    yield Measurement(f"Pohar Perme, {size}", seconds, "R relsurv", relsurv, ratio=50)
    seconds = best_time(lambda: whole_analysis(cohort), 5)
    yield Measurement(f"The whole population analysis, {size}", seconds, "R relsurv, Pohar Perme only", relsurv)

    million = registry_cohort(1_000_000)
    seconds = best_time(lambda: whole_analysis(million), 1)
    tracemalloc.start()
    whole_analysis(million)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    remark = f"{peak / 1e6:.0f} MB beyond the cohort itself; the limit is 2 GB"
    yield Measurement("The whole population analysis, 1,000,000 patients", seconds, remark=remark)
