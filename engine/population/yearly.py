"""Expected survival from yearly probabilities of death, matched more or less closely."""

from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import FloatArray
from engine.population.matching import Matched
from engine.prediction.life_table import rate_grid
from engine.progress import Progress, silent


@dataclass(frozen=True, slots=True, eq=False)
class YearlyCurves:
    """Each holds survival at 0, 1, 2... years, to the longest follow-up rounded down."""

    median_age: FloatArray  # everyone has the median age and the median year
    own_age: FloatArray  # their own age and the median year
    own_age_and_year: FloatArray  # both their own, among those who complete the year (Wang and colleagues)


def yearly_curves(matched: Matched, progress: Progress = silent) -> YearlyCurves:
    lines = matched.lines
    completed = np.floor((matched.follow_up().exit + 1e-6) / DAYS_PER_YEAR).astype(np.int64)
    age, year = np.floor(lines.age).astype(np.int64), lines.start_year
    years = int(completed.max())
    grid = rate_grid(matched.series, int(year.min()), int(year.max()) + years, probabilities=True)
    median_age, median_year = (np.floor(np.median(values)).astype(np.int64) for values in (age, year))
    risks = np.zeros((3, years + 1))
    for passed in range(years):
        progress(passed / years, "Matching year by year")
        own = grid.at(lines.series, year + passed, age + passed)
        risks[:, passed + 1] = (
            grid.at(lines.series, median_year, median_age + passed).mean(),
            grid.at(lines.series, median_year, age + passed).mean(),
            own[completed > passed].mean(),
        )
    return YearlyCurves(*np.cumprod(1 - risks, axis=1))
