"""What was entered about a patient, and everything calculated from it."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import FloatArray
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning
from engine.prediction.outlook.frequencies import hundred_people


@dataclass(frozen=True, slots=True, kw_only=True)
class Consultation:
    answers: Mapping[str, str]  # as typed, by input name
    survived: float = 0.0
    start_date: dt.date | None = None  # where the time survived came from dates
    times: tuple[float, ...] = ()  # of the table; by default, each year
    at: float | None = None  # the headline's time, if it is among them
    ahead: int | None = None  # or so many years from now, if the table reaches that far
    second_choice: Mapping[str, str] | None = None  # other treatments, to set beside the first
    made: dt.datetime = field(default_factory=dt.datetime.now)


class Horizon(NamedTuple):
    at: float
    ahead: int | None = None  # where it is counted from now, and so moves with the time survived


@dataclass(frozen=True, eq=False)
class Risks:
    """At each of an outlook's `grid` times, for one choice of treatment."""

    label: str
    by_outcome: FloatArray  # times x outcomes
    places: tuple[int, ...]  # of the table's times

    @property
    def total(self) -> FloatArray:
        total: FloatArray = self.by_outcome.sum(axis=1)
        return total

    @cached_property
    def people(self) -> dict[int, tuple[int, ...]]:
        """At each of those places: of 100, those with no event, then those with each outcome."""
        rising = sorted(set(self.places))
        return dict(zip(rising, hundred_people(self.by_outcome[rising]), strict=True))


@dataclass(frozen=True, slots=True)
class OtherEstimate:
    """What one of a calculator's further models gives at the headline's time. NaN where it cannot."""

    label: str
    meaning: Meaning
    from_start: float
    from_now: float
    mean: float


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Outlook:
    calculator: Calculator
    consultation: Consultation
    inputs: tuple[tuple[str, str], ...]  # labels and values, as people read them
    grid: FloatArray  # rising, from the time survived
    steps: bool  # risks hold from each time of the grid to the next
    place: int  # of the headline's time in the grid
    horizons: tuple[Horizon, ...]  # what else the headline could speak of
    risks: Risks
    limits: tuple[FloatArray, FloatArray] | None  # 95%, times x (outcomes + 1), the last for all together
    second: Risks | None
    benefits: tuple[Risks, ...]  # untreated, then with each chosen treatment added in turn
    without_the_cancer: FloatArray | None  # survival, where the model defines it
    population: FloatArray | None  # survival
    milestones: tuple[tuple[float, float], ...]  # times survived, and the risk by the headline's time from each
    mean: float | None  # event-free years between now and the headline's time
    others: Callable[[], tuple[OtherEstimate, ...]]  # worked out only if the clinician looks
    cautions: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def survived(self) -> float:
        return float(self.grid[0])

    @property
    def at(self) -> float:
        return float(self.grid[self.place])

    @property
    def horizon(self) -> Horizon:
        wanted = Horizon(self.at, self.consultation.ahead)
        return wanted if wanted in self.horizons else Horizon(self.at)

    @property
    def places(self) -> tuple[int, ...]:
        return self.risks.places

    @property
    def times(self) -> FloatArray:
        return np.array([self.grid[place] for place in self.places])

    @property
    def meaning(self) -> Meaning:
        return self.calculator.model.meaning

    @property
    def choices(self) -> tuple[Risks, ...]:
        return (self.risks,) if self.second is None else (self.risks, self.second)
