"""Recognising one country under the names that life tables and registries give it."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

# English names and ISO codes that can mean nothing else; then, after the bar, the country's own names for itself.
_NAMES = (
    "United States, United States of America, USA, US | America",
    "United Kingdom, UK, GBR, GB, United Kingdom of Great Britain and Northern Ireland |",
    "South Korea, Republic of Korea, Korea Republic of, Korea Rep, Korea South, Korea, KOR, KR | 대한민국, 한국",
    "Australia, AUS, AU |",
    "Austria, AUT, AT | Österreich",
    "Belgium, BEL, BE | België, Belgique, Belgien",
    "Brazil, BRA, BR | Brasil",
    "Canada, CAN, CA |",
    "China, CHN, CN | 中国",
    "Czechia, Czech Republic, CZE, CZ | Česko, Česká republika",
    "Denmark, DNK, DK | Danmark",
    "Estonia, EST, EE | Eesti",
    "Finland, FIN, FI | Suomi",
    "France, FRA, FR |",
    "Germany, DEU, DE | Deutschland",
    "Greece, GRC, GR | Ελλάδα, Hellas",
    "Hungary, HUN, HU | Magyarország",
    "Iceland, ISL, IS | Ísland",
    "Ireland, Republic of Ireland, IRL, IE | Éire",
    "Italy, ITA, IT | Italia",
    "Japan, JPN, JP | 日本",
    "Netherlands, NLD, NL | Nederland, Holland",
    "New Zealand, NZL, NZ | Aotearoa",
    "Norway, NOR, NO | Norge, Noreg",
    "Poland, POL, PL | Polska",
    "Portugal, PRT, PT |",
    "Russia, Russian Federation, RUS, RU | Россия",
    "Slovenia, SVN, SI | Slovenija",
    "Spain, ESP, ES | España",
    "Sweden, SWE, SE | Sverige",
    "Switzerland, CHE, CH | Schweiz, Suisse, Svizzera",
    "Türkiye, Turkey, TUR, TR |",
)


def _letters_only(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def country_key(name: str) -> str:
    """The same for every English name and code of one country."""
    key = _letters_only(re.sub(r"(?i)^\s*the\s", "", name))
    return _SAME.get(key, key)


def likely_meaning(spelling: str, known: Iterable[str]) -> str | None:
    """The known name that an unknown one may stand for. It is offered to the user, never assumed."""
    by_key = {country_key(name): name for name in known}
    key = country_key(spelling)
    if key in _OWN:
        return by_key.get(_OWN[key])
    if key in _SAME.values():  # Austria is not a misspelling of Australia
        return None
    return next((by_key[close] for close in get_close_matches(key, by_key, n=1, cutoff=0.75)), None)


def _index(part: int) -> dict[str, str]:
    return {
        _letters_only(name): _letters_only(line.split(",")[0])
        for line in _NAMES
        for name in line.split("|")[part].split(",")
        if name.strip()
    }


_SAME, _OWN = _index(0), _index(1)
