"""How published life tables write their headings, ages, years and sexes."""

import datetime as dt
import re
import unicodedata
from typing import Literal

from engine.prediction.life_table import OLDEST_AGE, Sex
from engine.sheets.grid import Cell
from engine.sheets.words import text_of

Role = Literal["age", "year", "sex", "country"]
# "rate" and "prob" do not say enough by themselves; "other" is a column of a life table that is not needed.
Measure = Literal["mx", "qx", "px", "lx", "ex", "rate", "prob", "deaths", "person_years", "other"]
Span = tuple[int, int]  # the first and last year named

_ROLES: dict[Role, str] = {
    "age": r"(exact |attained )?ages?( ?(group|grp|band))?( x| (in )?years?)?|x|alter|[aâ]ge|[åa]lder|edad|idade|età|"
    r"leeftijd|ikä|연령|나이",
    "year": r"(calendar )?(years?|period)|time( period)?|per|yr|jahr|år|année|año|ano|anno|jaar|vuosi|연도|시점",
    "sex": r"sex|gender|geschlecht|kön|køn|kjønn|sexe|sexo|sesso|geslacht|sukupuoli|성별",
    "country": r"country( name)?|location|geo|land|pays|país|국가",
}
_MEASURES: dict[Measure, str] = {
    "mx": r"[n15]?m ?x|hazard( rate)?|haz|central death rate",
    "qx": r"[n15]?q ?x|q|probability of (dying|death)|death probability",
    "px": r"[n15]?p ?x|probability of surviv(ing|al)|survival probability",
    "lx": r"l ?x|survivors",
    "ex": r"e ?x|life expectancy|expectation of life",
    "rate": r"((death|mortality) )?rates?",
    "prob": r"prob(ability)?",
    "deaths": r"deaths",
    "person_years": r"person years|exposures?|pyrs",
    "other": r"n?[adst] ?x",
}
_SEXES: dict[Sex, str] = {
    "male": r"males?|m[ae]n|mltper|mx ?m ?[15]?|männlich|männer|"
    r"män|mænd|menn|hommes?|hombres|homens|mannen|miehet|남자|남성",
    "female": r"females?|wom[ae]n|fltper|mx ?f ?[15]?|weiblich|frauen|kvinn[oe]r|kvinder|"
    r"femmes?|mujeres|mulheres|vrouwen|naiset|여자|여성",
}
_TOTAL = (
    r"(grand )?total|t|both( sexes)?|all( ages| sexes| persons)?|persons|pooled|sum|mean|average|insgesamt|totalt|전체"
)
_AGE = re.compile(
    r"(?:ages? ?|y ?|y ge ?|x ?|>= ?|≥ ?)?(\d{1,3})(?:[.,]0+)?(?: ?(?:-|to) ?\d{1,3})?"
    r"(?: ?(?:years?|yrs?|år|jahre?|ans?|세))?"
    r"(?: ?\+| (?:and|or|&) (?:over|older|above|more)| ?이상)?(?: years?)?"
)
_INFANT = re.compile(r"(?:< ?|under |less than |y lt ?)1(?: year)?")
_SPAN = re.compile(r"(?<!\d)(1[6-9]\d\d|2[0-2]\d\d)(?:(?: ?(?:-|/|to) ?|[ _.](?=\d{4}))(\d{4}|\d\d))?(?!\d)")


def role_of(heading: Cell) -> Role | None:
    return next((role for role, words in _ROLES.items() if re.fullmatch(words, _words(heading))), None)


def measure_in(heading: str) -> Measure | None:
    if re.search(r"(?<![A-Za-z])n?L[ (_]?x(?![A-Za-z])", heading):  # Lx is years lived, and only lx is survivors
        return "other"
    text = _SPAN.sub("", _words(heading))
    for words in _SEXES.values():
        text = re.sub(rf"\b({words})\b", "", text)
    text = " ".join(text.split())
    whole = next((measure for measure, words in _MEASURES.items() if re.fullmatch(words, text)), None)
    # A heading such as "Probability of dying between ages x and x+1 (qx)" names its symbol.
    symbol = re.search(r"\b[mqple]x\b", text)
    return whole or next((measure for measure in _MEASURES if symbol and symbol[0] == measure), None)


def sex_in(text: str) -> Sex | None:
    """The one sex that a heading, title or file name mentions."""
    found = [sex for sex, words in _SEXES.items() if re.search(rf"\b({words})\b", _words(text))]
    return found[0] if len(found) == 1 else None


def is_total(label: Cell) -> bool:
    return re.fullmatch(_TOTAL, _words(label)) is not None


def age_of(cell: Cell) -> int | None:
    """The first age of "65", "65-69" or "110+"."""
    text = _plain(cell).replace("_", " ")
    if _INFANT.fullmatch(text):
        return 0
    found = _AGE.fullmatch(text)
    return int(found[1]) if found and int(found[1]) <= OLDEST_AGE else None


def span_in(cell: Cell) -> Span | None:
    """The one year or period that a cell, heading or name mentions."""
    if isinstance(cell, dt.date):
        return (cell.year, cell.year) if _SPAN.fullmatch(str(cell.year)) else None
    text = re.sub(r"^(\d)[,. '](\d{3})$", r"\1\2", _plain(cell))  # a year shown with a thousands mark
    if len(found := set(_SPAN.findall(text))) != 1:
        return None
    first, last = found.pop()
    end = int(first[: 4 - len(last)] + last)
    return (int(first), end) if 0 <= end - int(first) <= 25 else None


def _plain(cell: Cell) -> str:
    text = unicodedata.normalize("NFKC", text_of(cell)).casefold().removeprefix("'")
    if re.fullmatch(r"\d([.,]\d+)?e\+?\d\d?", text):
        return text_of(float(text.replace(",", ".")))
    return " ".join(re.sub("[–—−]", "-", text).split())


def _words(cell: Cell) -> str:
    return " ".join(re.sub(r"[\W_]", " ", _plain(cell)).split())
