"""Numbers and dates as a person types them, one at a time."""

import datetime as dt
import re

from engine import DAYS_PER_YEAR
from engine.errors import Refusal
from engine.spelling import month_name, month_named, simplified, unaccented

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DATE_EXAMPLE = "Write it like 2024-03-27 or 27 Mar 2024."


def folded(text: str) -> str:
    """Text without the differences that carry no meaning: case, spacing, width and the kind of dash."""
    return re.sub("[‐-―−]", "-", simplified(text))


def typed_number(text: str) -> float:
    """A number with a decimal point or comma."""
    plain = folded(text)
    if not _NUMBER.fullmatch(plain):
        raise Refusal(f'"{text.strip()}" is not a number.')
    if _THOUSANDS_OR_DECIMAL.fullmatch(plain):
        whole, decimal = plain.replace(",", ""), plain.replace(",", ".")
        raise Refusal(f'"{plain}" could mean {whole} or {decimal}.', "Write the one you mean.")
    return float(plain.replace(",", "."))


def typed_date(text: str) -> dt.date:
    """A date in any order that allows one reading. With dots, the day comes before the month."""
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", unaccented(folded(text)))
    parts = re.findall(r"\d+|[a-z]+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", plain))
    years = [part for part in parts if part.isdecimal() and len(part) == 4]
    others = [part for part in parts if part not in years]
    if len(years) != 1 or len(others) != 2 or any(part.isdecimal() and len(part) > 2 for part in others):
        raise Refusal(f'"{text.strip()}" is not a full date with a four-digit year.', _DATE_EXAMPLE)
    first, second = (int(part) if part.isdecimal() else month_named(part) for part in others)
    if not any(part.isdecimal() for part in others):
        readings = []
    elif not others[1].isdecimal():
        readings = [(second, first)]
    elif not others[0].isdecimal() or parts[0] == years[0]:
        readings = [(first, second)]
    else:
        readings = [(second, first)] if "." in plain else [(second, first), (first, second)]
    dates = sorted({date for month, day in readings if (date := _date(int(years[0]), month, day))})
    if not dates:
        raise Refusal(f'"{text.strip()}" is not a date.', _DATE_EXAMPLE)
    if len(dates) > 1:
        raise Refusal(f'"{text.strip()}" could mean {date_text(dates[0])} or {date_text(dates[1])}.', _DATE_EXAMPLE)
    return dates[0]


def date_text(date: dt.date) -> str:
    return f"{date.day} {month_name(date.month)} {date.year}"


def years_by_anniversary(start: dt.date, end: dt.date) -> float:
    """Whole on each anniversary, so that a patient seen a year to the day after surgery has survived a year."""
    whole = end.year - start.year - ((end.month, end.day) < (start.month, start.day))
    anniversary = _date(start.year + whole, start.month, start.day) or dt.date(start.year + whole, 3, 1)
    return whole + (end - anniversary).days / DAYS_PER_YEAR


def _date(year: int, month: int, day: int) -> dt.date | None:
    try:
        return dt.date(year, month, day)
    except ValueError:
        return None
