"""What every analysis is asked with, and answers with."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol

import msgspec

from engine.cohort import selection
from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep
from engine.fitting.fit import Fit
from engine.prediction.calculator import Calculator, Validation
from engine.progress import Progress
from engine.results.result import Result

Years = Annotated[float, msgspec.Meta(ge=0, le=1000)]


@dataclass(frozen=True, slots=True, eq=False)
class Findings:
    result: Result
    calculator: Calculator | None = None  # its model, with inputs named after the columns
    unpublishable: str = ""  # why that may be examined but not published, if so
    fit: Fit | None = None
    validation: Validation | None = None  # what a calculator of the model it examined should record


@dataclass(frozen=True, slots=True, eq=False)
class NamedModel:
    """What a request's `model` stands for. Only an earlier analysis has a request, and only a fitted one a fit."""

    calculator: Calculator
    request: "Request | None" = None
    fit: Fit | None = None


class Context(Protocol):
    """What an analysis may ask of the study around it."""

    def cohort(self, name: str | None, progress: Progress) -> Cohort:
        """A named cohort, or with None the main one."""

    def model(self, name: str, progress: Progress) -> NamedModel:
        """An earlier analysis's model, a calculator from the library, or a calculator file."""

    def path(self, file: str) -> Path:
        """A file that the study names."""


class Request(
    msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", forbid_unknown_fields=True, omit_defaults=True
):
    """One [[analysis]] of a study file. Each kind extends this, tagged with its name."""

    name: str
    cohort: str | None = None
    keep: tuple[Keep, ...] = ()
    followed_to: dt.date | None = None
    horizon: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None
    landmark: Years | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def run(self, context: Context, progress: Progress) -> Findings:
        raise NotImplementedError

    def models_used(self) -> tuple[str, ...]:
        """The names it passes to `Context.model`, so that its result is dropped when they change."""
        return ()

    def patients(self, context: Context, progress: Progress) -> Cohort:
        """Its cohort, after the options that every kind takes."""
        return self.shape(context.cohort(self.cohort, progress))

    def shape(self, cohort: Cohort) -> Cohort:
        cohort = selection.keep(cohort, self.keep)
        if self.followed_to is not None:
            cohort = selection.followed_to(cohort, self.followed_to)
        if self.horizon is not None:
            cohort = selection.to_horizon(cohort, self.horizon)
        if self.landmark is not None:
            cohort = selection.from_landmark(cohort, self.landmark)
        return cohort
