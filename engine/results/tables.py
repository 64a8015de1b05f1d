"""Tables that keep their numbers whole and say how to show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto


class Style(Enum):
    TEXT = auto()
    COUNT = auto()  # of patients or events: a report can hide those under five
    WHOLE = auto()  # a year, a row number, degrees of freedom
    NUMBER = auto()
    TIME = auto()  # with no trailing zeros
    PERCENT = auto()  # held as a proportion
    P_VALUE = auto()


@dataclass(frozen=True, slots=True)
class Share:
    """Shown as "12 (20%)" whatever the field's style, and hidden like any count."""

    count: int
    total: int


# None and NaN both mean that there is no value.
Cell = str | float | bool | Share | Sequence[float] | None
Row = Mapping[str, Cell]
Cells = dict[str, Cell]  # a row, or part of one, that is still being filled


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    label: str
    style: Style = Style.TEXT
    decimals: int = 2  # a percentage shows one fewer
    limits: tuple[str, str] | None = None  # keys of the interval that follows the value in brackets
    missing: str = "not estimable"  # shown for no value; a row without the key shows nothing


TIME_FIELD = Field("time", "Years", Style.TIME)
PATIENTS_FIELD = Field("n", "Patients", Style.COUNT)
P_FIELD = Field("p", "p", Style.P_VALUE)
LIMITS = ("lower", "upper")


@dataclass(frozen=True, slots=True)
class Table:
    """People see `fields`. JSON gives every key of every row, under `name`."""

    name: str
    title: str
    fields: tuple[Field, ...]  # none: the table is for scripts alone
    rows: Sequence[Row]
    note: str = ""
    lists_patients: bool = False  # rows that point to single patients stay out of a report that hides small counts
