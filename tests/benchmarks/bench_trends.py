"""The exhaustive joinpoint search on 43 years of diagnosis by 10 of follow-up."""

from functools import partial

import pandas as pd

from engine.trends.search import Spacing, search
from tests.benchmarks.harness import GASTRIC_ROWS, Measurement, best_time, registry_cohort
from tests.simulated_trends import series_from, simulate
from tests.support import SHARED, run_analyses

LIMITS = {4: 1.5, 5: 5.0}


def measure():
    tables = {"simulated": simulate(1975, 2017, 10, slopes={1975: 0.0, 1990: -0.05, 2004: -0.02})}
    if SHARED.is_dir():
        tables["SEER lymphoma"] = pd.read_csv(SHARED / "reference/joinpoint/nhl_cml.csv").query("site == 'NHL'")
    for name, table in tables.items():
        for most, limit in LIMITS.items():
            seconds = best_time(partial(search, series_from(table), Spacing(max_joinpoints=most)), 2)
            yield Measurement(f"Joinpoint search to {most}, 43 years ({name})", seconds, limit=limit)
    faint = series_from(simulate(1975, 2017, 10, hazard=0.005))
    seconds = best_time(partial(search, faint, Spacing(max_joinpoints=4)), 1)
    yield Measurement("Joinpoint search to 4, 43 years (simulated, almost no excess deaths)", seconds)
    cohort = registry_cohort(GASTRIC_ROWS)
    seconds = best_time(lambda: run_analyses(cohort, {"kind": "trends", "life_table": "us"}))
    yield Measurement(f"Relative survival trends from {GASTRIC_ROWS:,} patients", seconds)
