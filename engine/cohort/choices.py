"""The import choices: a study file's [cohort] table."""

import datetime as dt
from typing import Annotated, Literal

import msgspec

from engine.cohort.selection import Keep
from engine.sheets.choices import ReadingChoices
from engine.sheets.words import Value

TimeUnit = Literal["days", "months", "years"]

ALIVE = "alive"  # the outcome of those who had no event
ROLES = (
    *("id", "birth_date", "age", "start_date", "start_year", "start_month", "end_date", "death_date", "time"),
    *("entry", "status", "cause", "sex", "country"),
)


class Bands(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A number grouped into labels. Each cut is the lowest value of a band."""

    column: str
    cuts: Annotated[tuple[float, ...], msgspec.Meta(min_length=1, max_length=100)]


class Phrases(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The parts of a Wording that the user gave. The others follow from the outcome."""

    start: str = ""
    event: str = ""
    event_free: str = ""
    happened: str = ""
    causes: dict[str, str] = {}


class CohortChoices(ReadingChoices, frozen=True, kw_only=True):
    file: str
    checksum: str | None = None
    simulated: bool = False

    id: str | None = None
    birth_date: str | None = None
    age: str | None = None
    start_date: str | None = None
    start_year: str | None = None
    start_month: str | None = None
    end_date: str | None = None
    death_date: str | None = None
    time: str | None = None
    time_unit: TimeUnit | None = None
    entry: str | None = None
    status: str | None = None
    cause: str | None = None
    sex: str | None = None
    country: str | None = None
    outcomes: dict[str, tuple[Value, ...]] = {}
    unknown_outcomes: tuple[Value, ...] = ()  # values that make their rows problem rows
    sex_codes: dict[Literal["male", "female"], Value | tuple[Value, ...]] = {}
    wording: Phrases = Phrases()

    problem_rows: Literal["leave_out"] | None = None
    hidden_rows: Literal["include", "leave_out"] | None = None

    bands: dict[str, Bands] = {}  # by the new column's name
    merge: dict[str, dict[str, tuple[Value, ...]]] = {}  # column -> new level -> the levels it replaces
    order: dict[str, tuple[Value, ...]] = {}
    reference: dict[str, Value] = {}
    keep: tuple[Keep, ...] = ()
    followed_to: dt.date | None = None
    landmark: Annotated[float, msgspec.Meta(ge=0, le=1000)] | None = None

    @property
    def roles(self) -> dict[str, str]:
        """The column chosen for each role that has one."""
        return {role: getattr(self, role) for role in ROLES if getattr(self, role)}

    def for_another_file(self) -> "CohortChoices":
        """Roles, labels and shaping carry over. What was answered about one file's quirks does not."""
        return msgspec.structs.replace(
            self,
            checksum=None,
            date_order=None,
            day_month_swapped=None,
            decimal_marks={},
            missing_codes={name: codes for name, codes in self.missing_codes.items() if codes},
            hidden_rows=None,
            problem_rows=None,
        )
