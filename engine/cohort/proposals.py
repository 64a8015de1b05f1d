"""First guesses at roles and outcomes, for the user to confirm. Nothing is ever computed from a guess alone."""

import re

from engine.cohort.choices import ALIVE
from engine.cohort.default_wording import ALIVE_WORDS, DEATH_WORDS
from engine.cohort.outcomes import DEAD
from engine.columns import Column, Dates, Labels, Numbers
from engine.sheets.sheet import Sheet
from engine.sheets.words import heading_words

_ANY = (Numbers, Labels)
# Each role takes the first free column of a fitting type that matches its first pattern, or else its next.
_HEADINGS: dict[str, tuple[tuple[type[Column], ...], tuple[str, ...]]] = {
    "id": (_ANY, (r"\b(id|patid|mrn|lopnr|pat nr|personnummer|patient (no|number))\b|번호",)),
    "birth_date": (
        (Dates,),
        (r"birth|\bdob\b|born|geb|fodel|fodsel|naiss|nacim|nasci|urodz|dogum|рожд|生年|出生|생년",),
    ),
    "death_date": (
        (Dates,),
        (r"^(?!.*(last|contact|follow|\bor\b)).*(death|died|\bdod|sterbe|tod|deces|zgon|olum|смерт|死亡|사망)",),
    ),
    "end_date": (
        (Dates,),
        (r"last|exit|\bend|follow|\bfu\b|letzte|senaste|kontakt|dernier|ultim|ostatn|\bson\b|последн|最終|최종",),
    ),
    "start_date": (
        (Dates,),
        (
            r"diag|\bdx\b|rozpozn|\btanı|диагноз|診断|진단",
            r"surg|\bop\b|operat|start|index|random|chirurg|cirug|ameliyat|операци|手術|수술",
        ),
    ),
    "start_year": ((Numbers,), (r"(diag\w*|dx|surgery|sample) year|year (of )?(diag|dx|surg)|yydx",)),
    "start_month": (_ANY, (r"(diag\w*|dx|surgery) month$|month (of )?(diag|dx|surg)|mmdx",)),
    "status": (
        _ANY,
        (
            r"vital|^(os )?status$|^(statut|estado|stato|durum|статус|исход)$|転帰|상태",
            r"^(event|outcome|death|dead|died)\b(?! (day|month|year))",
            "status",
        ),
    ),
    "cause": (_ANY, (r"cause|ursache|orsak|\bcod\b|사인",)),
    "sex": (_ANY, (r"\b(sex[eo]?|gender|geschlecht|kon|kjonn|geslacht|sesso|płec|cinsiyet|пол)\b|성별|性別",)),
    "age": (
        (Numbers,),
        (r"^(age|alter|alder|edad|leeftijd|eta|wiek|yas|возраст|年齢|나이|연령)( (at|baseline|years)\b.*)?$",),
    ),
    "time": ((Numbers,), (r"\b(time|follow|fu|futime|os|surv\w*)\b", r"\b(days|months|years)\b")),
    "country": ((Labels,), (r"^(country|land|pays|pais|국가)\b",)),
}
_TIME_WORDS = r"\b(time|days|months|years)\b"
_ROLE_WORDS = re.compile(rf"{_TIME_WORDS}|\b(to|in|status|event|ind|indicator|flag)\b")
_OTHER_CAUSE = (
    r"\b(other\w*|non\w*|not|nicht|ander\w*|annan|autre|otr[ao]s?|unrelated|intercurrent|inn\w+|diger|друг\w+)\b|"
    r"他|기타|다른|비암"
)
_CANCER = r"cancer|tumou?r|krebs|kanker|disease|kanser|nowotw|\b(rak|рак)|原病|癌|암"


def proposed_roles(sheet: Sheet) -> dict[str, str]:
    free = {name: heading_words(name) for name in sheet.columns}
    roles: dict[str, str] = {}
    for role, (kinds, patterns) in _HEADINGS.items():
        for pattern in patterns:
            for name, words in free.items():
                # A column of uncalculated formulas has no type, and must not be passed over in silence.
                fits = isinstance(sheet.columns[name], kinds) or (name in sheet.faults and role.endswith("_date"))
                if role not in roles and fits and re.search(pattern, words):
                    roles[role] = name
        free.pop(roles.get(role, ""), None)
    if "status" not in roles and (pair := _time_and_status(sheet, roles.get("time"))):
        roles["time"], roles["status"] = pair
    elif "status" in roles and (pair := _time_and_status(sheet, None, roles["status"])):
        roles["time"] = pair[0]
    if "status" not in roles and "cause" in roles and "death_date" not in roles:
        roles["status"] = roles.pop("cause")
    by_dates = "start_date" in roles and bool(roles.keys() & {"end_date", "death_date"})
    unneeded = {"time"} if by_dates or "time" not in roles else {"end_date", "death_date"}
    unneeded |= {"start_year", "start_month"} if "start_date" in roles else set()
    unneeded |= {"age"} if roles.keys() >= {"birth_date", "start_date"} else set()
    return {role: name for role, name in roles.items() if role not in unneeded}


def _time_and_status(sheet: Sheet, time: str | None, status: str | None = None) -> tuple[str, str] | None:
    """Two columns named after one outcome, as "rfs_days" and "rfs" are. The pair with `time` is preferred."""
    stems = {name: _ROLE_WORDS.sub("", heading_words(name)).split() for name in sheet.columns}
    times = [
        name
        for name, column in sheet.columns.items()
        if stems[name] and isinstance(column, Numbers) and re.search(_TIME_WORDS, heading_words(name))
    ]
    for name in sorted(times, key=lambda name: name != time):
        for other in [status] if status else stems:
            if other not in times and stems[other] == stems[name] and _has_few_values(sheet.columns[other]):
                return name, other
    return None


def _has_few_values(column: Column) -> bool:
    return not isinstance(column, Dates) and len(column.as_labels().levels) <= 6


def proposed_outcome(value: str) -> str | None:
    """Only for words. A code such as 1 may mean anything, so the user says."""
    words = heading_words(value)
    is_alive, is_dead = re.search(ALIVE_WORDS, words), re.search(DEATH_WORDS, words)
    if bool(is_alive) == bool(is_dead) or re.search(r"\b(not|nicht|ej) (alive|dead|lebend)|unknown|without", words):
        return None
    if is_alive:
        return ALIVE
    if re.search(_OTHER_CAUSE, words):
        return "other"
    return "cancer" if re.search(_CANCER, words) else DEAD
