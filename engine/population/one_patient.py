"""One patient's way through the life table, for checking by eye."""

import datetime as dt
import math
from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.population.follow_up import in_days
from engine.population.matching import Matched


@dataclass(frozen=True, slots=True)
class Piece:
    """Follow-up at one age in one calendar year."""

    begins: dt.date
    age: int
    table_age: int  # the age and year whose rate applies
    table_year: int
    hazard: float
    until: float  # years from the start
    expected_survival: float  # from the start until then


def pieces_of(matched: Matched, patient: int) -> list[Piece]:
    one = matched.take(np.array([patient]))
    lines, series = one.lines, matched.series[matched.lines.series[patient]]
    start = dt.date(1970, 1, 1) + dt.timedelta(days=int(lines.start[0]))
    pieces: dict[tuple[int, int], Piece] = {}
    for stretch in lines.stretches(in_days(one.cohort.time)):
        edges, hazards = stretch.edges[:, 0].tolist(), stretch.hazard[:, 0].tolist()
        for begin, end, rate, hazard in zip(edges[:-1], edges[1:], stretch.rates[:, 0], hazards[1:], strict=True):
            if end - begin < 1e-6:
                continue
            middle = (begin + end) / 2
            age, year = int(lines.age[0] + middle / DAYS_PER_YEAR), (start + dt.timedelta(days=int(middle))).year
            earlier = pieces.get((age, year))
            pieces[age, year] = Piece(
                earlier.begins if earlier else start + dt.timedelta(days=int(begin + 1e-6)),
                age,
                series.ages[series.cells(np.array(year), np.array(age))[1]],
                min(max(year, series.years[0]), series.last_year),
                float(rate) * DAYS_PER_YEAR,
                end / DAYS_PER_YEAR,
                math.exp(-hazard),
            )
    return list(pieces.values())
