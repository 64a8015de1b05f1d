"""What the user may say about how a file is read. Whatever is left unsaid is found, or asked."""

from typing import Annotated, Literal

import msgspec

from engine.sheets.date_readings import DateOrder
from engine.sheets.numbers import DecimalMark
from engine.sheets.words import Value

Kind = Literal["number", "date", "label"]


class ReadingChoices(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    sheet: str | None = None
    header_row: Annotated[int, msgspec.Meta(ge=0, le=10_000_000)] | None = None  # 0: there are no headings
    separator: str | None = None
    encoding: str | None = None
    types: dict[str, Kind] = {}
    date_order: DateOrder | None = None
    day_month_swapped: bool | None = None
    decimal_marks: dict[str, DecimalMark] = {}
    missing_codes: dict[str, tuple[Value, ...]] = {}
