"""The import choices: a study file's [cohort] table."""

import datetime as dt
from typing import Literal

import msgspec

from engine.cohort.selection import Keep
from engine.prediction.wording import Wording


class CohortChoices(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    file: str
    checksum: str | None = None
    simulated: bool = False
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None

    id: str | None = None
    birth_date: str | None = None
    age: str | None = None
    start_date: str | None = None
    start_year: str | None = None
    start_month: str | None = None
    end_date: str | None = None
    time: str | None = None
    time_unit: Literal["days", "months", "years"] | None = None
    entry: str | None = None
    status: str | None = None
    sex: str | None = None
    country: str | None = None
    outcomes: dict[str, tuple[str | float, ...]] = {}
    wording: Wording | None = None

    problem_rows: Literal["leave_out"] | None = None
    hidden_rows: Literal["include", "leave_out"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing_codes: dict[str, tuple[str | float, ...]] = {}

    reference: dict[str, str | float] = {}
    keep: tuple[Keep, ...] = ()
    followed_to: dt.date | None = None
    landmark: float | None = None
