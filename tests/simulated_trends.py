"""Simulated life tables by year of diagnosis, drawn from the joinpoint model itself.

`python -m tests.simulated_trends` writes the example file again.
"""

import numpy as np
import pandas as pd

import resources
from engine.trends.series import series_of


def simulate(first=1980, last=2019, intervals=5, patients=3000, slopes=None, hazard=0.35, relative=True, seed=1):
    """`slopes` maps each segment's first year to the yearly change in the log hazard. Follow-up ends with `last`."""
    random, rows = np.random.default_rng(seed), []
    slopes = {first: -0.02} if slopes is None else slopes
    level = np.log(hazard)
    for year in range(first, last + 1):
        alive = int(random.poisson(patients))
        for interval in range(1, min(intervals, last - year + 1) + 1):
            expected = round(0.97 + 0.0002 * (year - first) - 0.001 * interval, 5) if relative else 1.0
            survival = expected * np.exp(-np.exp(level) / interval)
            leaving = int(random.binomial(alive, 0.01))
            died = int(random.binomial(alive - leaving // 2, 1 - survival))
            if alive:
                rows.append((year, interval, alive, died, min(leaving, alive - died), expected))
            alive = max(alive - died - leaving, 0)
        level += slopes[max(start for start in slopes if start <= year)]
    table = pd.DataFrame(rows, columns=["year", "interval", "alive", "died", "lost", "expected"])
    return table if relative else table.drop(columns="expected")


def two_cancers(intervals=5):
    first = simulate(intervals=intervals, slopes={1980: 0.0, 1994: -0.06, 2006: -0.01}, seed=1)
    second = simulate(intervals=intervals, patients=1200, slopes={1980: -0.005, 2003: -0.045}, hazard=0.8, seed=2)
    return pd.concat([first.assign(cancer="Simulated A"), second.assign(cancer="Simulated B")], ignore_index=True)


def series_from(table):
    counts = (table[name].to_numpy(float) for name in ("alive", "died", "lost"))
    expected = table["expected"].to_numpy() if "expected" in table else np.ones(len(table))
    return series_of(table["year"].to_numpy(), table["interval"].to_numpy(), *counts, expected)


if __name__ == "__main__":
    two_cancers(10).to_csv(resources.ROOT / "examples" / "simulated_trends.csv", index=False, lineterminator="\n")
