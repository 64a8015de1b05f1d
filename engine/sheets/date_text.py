"""The ways in which one date is spelled."""

import datetime as dt
import re
import unicodedata
from functools import cache

from engine.sheets.grid import Cell
from engine.sheets.words import unaccented

Parts = tuple[int, int, int]  # year, month, day
# A date's parts if it is written day first, month first and year first.
Candidates = tuple[Parts, Parts, Parts]

NO_PARTS: Parts = (0, 0, 0)
NOT_A_DATE: Candidates = (NO_PARTS, NO_PARTS, NO_PARTS)

# English, German, the Nordic languages, Dutch, French, Spanish, Italian, Portuguese, Polish, Turkish and Russian.
_MONTHS = (
    "january januar januari jänner janvier enero gennaio janeiro tammikuuta stycznia styczeń ocak января январь",
    "february februar februari février febrero febbraio fevereiro helmikuuta lutego luty şubat февраля февраль",
    "march märz maerz mrz mars marts maart mrt marzo março maaliskuuta marca marzec mart марта",
    "april avril abril aprile huhtikuuta kwietnia kwiecień nisan апреля апрель",
    "may mai maj mei mayo maggio maio toukokuuta maja mayıs мая май",
    "june juni juin junio giugno junho kesäkuuta czerwca czerwiec haziran июня июнь",
    "july juli juillet julio luglio julho heinäkuuta lipca lipiec temmuz июля июль",
    "august augusti augustus août agosto elokuuta sierpnia sierpień ağustos августа",
    "september septembre septiembre settembre setembro syyskuuta września wrzesień eylül сентября сентябрь",
    "october oktober octobre octubre ottobre outubro lokakuuta października ekim октября октябрь",
    "november novembre noviembre novembro marraskuuta listopada kasım ноября ноябрь",
    "december dezember desember décembre diciembre dicembre dezembro joulukuuta grudnia aralık декабря декабрь",
)
_FILLERS = re.compile(
    "st|nd|rd|th|er|de|del|of|den|le|г|r|[년월일年月日]|(mon|tue|tues|wed|wednes|thu|thur|thurs|fri|sat|satur|sun)(day)?|"
    "(mon|diens|donners|frei|sams|sonn)tag|mittwoch"
)
_ISO = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_TIME = re.compile(
    r"(?:[\s,t:]|\s(?:오전|오후|at|um|kl\.?)\s)\s*\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?"
    r"\s*(?:z|utc|gmt|ces?t|uhr)?\s*(?:[-+]\d\d:?(?:\d\d)?)?$"
)
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def date_candidates(value: Cell) -> Candidates:
    """The parts are as written: the year may have two digits, and the day may not exist."""
    if isinstance(value, dt.date):
        return _certain(value.year, value.month, value.day)
    if isinstance(value, bool):
        return NOT_A_DATE
    if isinstance(value, float):
        return _from_digits(f"{value:.0f}") if value.is_integer() and value > 0 else NOT_A_DATE
    if iso := _ISO.fullmatch(value):
        return _certain(int(iso[1]), int(iso[2]), int(iso[3]))
    if len(value) > 60:
        return NOT_A_DATE
    return _from_text(_TIME.sub("", unicodedata.normalize("NFKC", value).casefold()))


def _certain(year: int, month: int, day: int) -> Candidates:
    return ((year, month, day),) * 3


def _from_text(text: str) -> Candidates:
    # "Before March 2014" and "5 March 2014?" are not dates.
    if re.search(r"[<>?~≈≤≥+]", text):
        return NOT_A_DATE
    tokens = [token for token in _TOKEN.findall(text) if token.isdecimal() or not _FILLERS.fullmatch(token)]
    numbers = [token for token in tokens if token.isdecimal()]
    if len(tokens) == 1 and text.lstrip("'").isdecimal():
        return _from_digits(numbers[0])
    if len(tokens) != 3 or len(numbers) < 2 or any(len(number) not in (1, 2, 4) for number in numbers):
        return NOT_A_DATE
    if len(numbers) == 2:
        month = month_named(next(token for token in tokens if not token.isdecimal()))
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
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
    if len(digits) not in (7, 8):
        return NOT_A_DATE
    if len(digits) == 8 and int(digits[:4]) >= 1800 and int(digits[4:6]) <= 12:
        return _certain(int(digits[:4]), int(digits[4:6]), int(digits[6:]))
    first, second, year = int(digits[:-6]), int(digits[-6:-4]), int(digits[-4:])
    return ((year, second, first), (year, first, second), NO_PARTS) if year >= 1800 else NOT_A_DATE


@cache
def month_named(word: str) -> int:
    """0 unless the word begins the name of just one month."""
    start = unaccented(word)
    months = {
        month
        for month, names in enumerate(_MONTHS, 1)
        for name in unaccented(names).split()
        if len(start) >= 3 and name.startswith(start) and (name == start or not name.endswith("kuuta"))
    }
    return months.pop() if len(months) == 1 else 0
