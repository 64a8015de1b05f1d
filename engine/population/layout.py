"""The user's answers about a life-table file. An analysis holds them under the same keys."""

from typing import Annotated, Literal

import msgspec

from engine.errors import Option, Question, Unanswered
from engine.prediction.life_table import Sex, Year

Quantity = Literal[
    "hazard", "mx", "mx_per_1000", "mx_per_100000", "hazard_per_day", "qx", "qx_per_1000", "qx_per_100000", "px", "lx"
]
Code = str | float
HeaderRow = Annotated[int, msgspec.Meta(ge=1)]

QUANTITIES: dict[Quantity, str] = {
    "mx": "Death rate per person-year (mx, or hazard)",
    "qx": "Probability of dying (qx)",
    "px": "Probability of surviving (px)",
    "lx": "Number of survivors (lx)",
    "mx_per_1000": "Death rate per 1,000",
    "mx_per_100000": "Death rate per 100,000",
    "qx_per_1000": "Probability of dying, per 1,000",
    "qx_per_100000": "Probability of dying, per 100,000",
    "hazard_per_day": "Hazard per day, as in R's rate tables",
}


class Columns(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Headings, for those that are not recognised."""

    age: str | None = None
    year: str | None = None
    sex: str | None = None
    country: str | None = None
    value: str | None = None
    male: str | None = None  # where each sex has its own column of values
    female: str | None = None
    deaths: str | None = None
    person_years: str | None = None
    strata: tuple[str, ...] = ()


class Layout(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    quantity: Quantity | None = None
    sex_codes: dict[Sex, Code | tuple[Code, ...]] = {}  # a file or sheet that holds one sex is its own code
    columns: Columns = Columns()
    filter: dict[str, Code | tuple[Code, ...]] = {}
    sheet: str | None = None
    header_row: HeaderRow | None = None
    year: Year | None = None  # for a file that gives none
    missing_years: Literal["interpolate"] | None = None
    zero_rates: Literal["keep"] | None = None


def asking(key: str, text: str, evidence: str, options: dict[str, object]) -> Unanswered:
    """`key` may be dotted; `options` go from label to value."""
    answers = tuple(Option(label, value) for label, value in options.items())
    return Unanswered([Question(tuple(key.split(".", 1)), text, evidence, answers, about_cohort=False)])
