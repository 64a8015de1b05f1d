"""The ways in which one date is spelled."""

import datetime as dt
import re

from engine.sheets.grid import Cell
from engine.spelling import caseless, month_named

Parts = tuple[int, int, int]  # year, month, day
# A date's parts if it is written day first, month first and year first.
Candidates = tuple[Parts, Parts, Parts]

NO_PARTS: Parts = (0, 0, 0)
NOT_A_DATE: Candidates = (NO_PARTS, NO_PARTS, NO_PARTS)

_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_FILLERS = re.compile(
    "st|nd|rd|th|er|de|del|of|den|le|г|года|r|roku|[년월일年月日火水木金土]|"
    "(mon|tue|tues|wed|wednes|thu|thur|thurs|fri|sat|satur|sun)(day)?|(mon|diens|donners|frei|sams|sonn)tag|mittwoch|"
    "(lun|mar|mercre|jeu|vendre|same)di|dimanche"
)
# Japanese eras, with the year before each one's first.
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERAS |= {
    short: year for letter, (name, year) in zip("mtshr", _ERAS.items(), strict=True) for short in (letter, name[0])
}
_ERA_YEAR = re.compile(rf"^({'|'.join(_ERAS)}) ?(\d\d?|元)(?=[年./-])")
_ISO = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?")
_MEASUREMENT = re.compile(r"-?[0-9]{1,6}(?:[.,][0-9]+)?")
_TIME = re.compile(
    r"(?:[\s,t:]|\s(?:오전|오후|上午|下午|午前|午後|at|um|à|kl\.?)\s?)\s*\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"\s*(?:[ap]\.? ?m\.?)?\s*(?:z|utc|gmt|[a-z]{1,2}[sde]t|uhr)?(?:\s*[-+]\d\d:?(?:\d\d)?)?(?=(?: \d{4})?$)"
    r"|(?<=[-./ ]\d\d)\s\d\d?\.\d\d\.\d\d(?:[.,]\d+)?(?: [ap]m)?$|(?<=[-./]\d{4})\s\d\d?\.\d\d(?:\.\d\d)?$"
)
_DIGITS = re.compile(r"'?(\d{7,8})(?:[.,]0+)?|((?:19|20)\d{6})(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def date_candidates(value: Cell) -> Candidates:
    """The parts are as written: the year may have two digits, and the day may not exist."""
    if isinstance(value, dt.date):
        return _certain(value.year, value.month, value.day)
    if isinstance(value, bool):
        return NOT_A_DATE
    if isinstance(value, float):
        return _from_text(f"{value:.0f}") if value.is_integer() and 1e6 < value < 1e14 else NOT_A_DATE
    if iso := _ISO.fullmatch(value):
        return _certain(int(iso[1]), int(iso[2]), int(iso[3]))
    if len(value) > 60 or _MEASUREMENT.fullmatch(value):
        return NOT_A_DATE
    return _from_text(_TIME.sub("", caseless(value)))


def _certain(year: int, month: int, day: int) -> Candidates:
    return ((year, month, day),) * 3


def _from_text(text: str) -> Candidates:
    # "Before March 2014" and "5 March 2014?" are not dates.
    if re.search(r"[<>?~≈≤≥+]", text):
        return NOT_A_DATE
    if digits := _DIGITS.fullmatch(text):
        return _from_digits(digits[1] or digits[2])
    text = _ERA_YEAR.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    tokens = [token for token in _TOKEN.findall(text) if token.isdecimal() or not _FILLERS.fullmatch(token)]
    numbers = [token for token in tokens if token.isdecimal()]
    if len(tokens) != 3 or len(numbers) < 2 or any(len(number) not in (1, 2, 4) for number in numbers):
        return NOT_A_DATE
    if len(numbers) == 2:
        word = next(token for token in tokens if not token.isdecimal())
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        # "3 X 2014" is a date, and "3 x 14" a size.
        month = _ROMAN_MONTHS.index(word) + 1 if word in _ROMAN_MONTHS and len(year) == 4 else month_named(word)
        return _certain(int(year), month, int(day)) if month and len(year) > 1 else NOT_A_DATE
    first, second, third = map(int, numbers)
    if len(numbers[0]) == 4 or re.search("[년年]", text):
        return _certain(first, second, third)
    year_first = (first, second, third) if len(numbers[0]) == 2 and len(numbers[2]) <= 2 else NO_PARTS
    if len(numbers[2]) == 1:
        return NO_PARTS, NO_PARTS, year_first
    if numbers[2].startswith("00") and len(numbers[2]) == 4:
        return NOT_A_DATE
    return (third, second, first), (third, first, second), year_first


def _from_digits(digits: str) -> Candidates:
    """20221231, or 31122022, which as a number may have lost a leading zero."""
    if len(digits) == 8 and int(digits[:4]) >= 1800 and int(digits[4:6]) <= 12:
        return _certain(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    first, second, year = int(digits[:-6]), int(digits[-6:-4]), int(digits[-4:])
    return ((year, second, first), (year, first, second), NO_PARTS) if year >= 1800 else NOT_A_DATE
