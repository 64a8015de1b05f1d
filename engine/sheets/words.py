"""Comparing what people type, and the ways in which they say that there is no value."""

import re
from collections.abc import Iterable
from typing import TypeVar

from engine.columns import number_text
from engine.spelling import simplified, unaccented

Item = TypeVar("Item")
Value = str | float | bool  # a cell's value, as a study file gives it

_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:[.,]0{1,2})?")

# What programs write into an empty cell.
EMPTY_MARKS = {"na", "<na>", "nan", "nat", "null", "(null)", "\\n", ".", "#null!", "(blank)", "blank(s)", "'--"}
EMPTY_MARKS |= {"[not available]", "[not applicable]", "[unknown]", "[not evaluated]", "[discrepancy]"}
# What people type there. "None" is not among them: it is the answer of a patient with no other illness.
_NO_VALUE = re.compile(r"n[/.] ?[ad]\.?|k\. ?a\.?|[-–—?]+|missing|#[\w/ ]+[!?]|#n/a|#nv|#н/д|#yok|#{3,}")
# A level among labels, but no value among numbers or dates.
_UNKNOWN = re.compile(
    r"unk(nown)?|not (known|done|stated|available|applicable|recorded|measured|reported)|nd|nk|unbekannt|okänd|okänt|"
    r"saknas|ukjent|ukendt|onbekend|inconnue?|desconocid[oa]|sconosciut[oa]|미상|모름|不明|不详|不詳|未知|未測定|"
    r"non (renseigné|connu|fait)e?|nr|nc|desconhecid[oa]|tuntematon|nieznan[yae]|brak danych|b[./]?d\.?|bilinmiyor|"
    r"неизвестно|нет данных|н/д"
)


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return number_text(value) if isinstance(value, float) else str(value)


def folded(value: object) -> str:
    """Equal for spellings that differ only in case, spacing or a final full stop, and for 1, "1", "01" and "1.0"."""
    text = simplified(text_of(value))
    if text.endswith(".") and text[-2:-1].isalpha():
        return text[:-1]
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] + whole[2] if whole else text


def means_missing(text: str) -> bool:
    return text.casefold() in EMPTY_MARKS or _NO_VALUE.fullmatch(text.casefold()) is not None


def means_unknown(text: str) -> bool:
    return means_missing(text) or _UNKNOWN.fullmatch(text.casefold()) is not None


def heading_key(name: object) -> str:
    return re.sub(r"[\s_-]+", " ", folded(name))


def heading_among(name: str, headings: Iterable[str]) -> str | None:
    """The heading that `name` stands for: itself, or the only one that differs just in case or spacing."""
    listed = list(headings)
    if name in listed:
        return name
    alike = [heading for heading in listed if heading_key(heading) == heading_key(name)]
    return alike[0] if len(alike) == 1 else None


class ByHeading(dict[str, Item]):
    """Looks columns up as `heading_among` does, so that a study outlives a change from "Stage" to "STAGE"."""

    def __missing__(self, name: str) -> Item:
        heading = heading_among(name, self)
        if heading is None:
            raise KeyError(name)
        return self[heading]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or heading_among(str(name), self) is not None


def heading_words(heading: str) -> str:
    """For searching by word: "OS_Months", "osMonths" and "os (months)" all give "os months"."""
    return " ".join(re.findall(r"[^\W_]+", unaccented(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())))
