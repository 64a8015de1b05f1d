"""Telling from names whether the outcome is death, so that a recurrence is never reported as one."""

import re

from msgspec.structs import replace

from engine.cohort.choices import ALIVE, CohortChoices, Phrases
from engine.cohort.outcomes import DEAD
from engine.prediction.wording import Wording
from engine.sheets.words import heading_words, text_of

DEATH_WORDS = (
    r"\b(dead|deaths?|died|dies|deceased|expired|mortality|dod|doc|tod|tot|\w*storben|avliden|avlidna|doed|overleden|"
    r"deces|decedee?|fallecid[oa]|muert[eoa]|mort[oae]?|obito|kuollut|zgonu?|zmarła?|zemrela?|"
    r"oldu|olum|exitus|умер(ла)?|смерт[ьи])\b|사망|死"
)
ALIVE_WORDS = (
    r"\b(alive|living|survived|ned|awd|lebt|lebend|lever|levande|levende|i live|in leven|vivante?|viv[oa]|elossa)\b|"
    r"^(생존|生存|存活|zyje|zije|sag|yasıyor|жива?)$"
)
_SURVIVAL_WORDS = r"\b(os|css|dss|vital\w*|surv\w*|overall)\b"
# Composite outcomes count death too.
_COMPOSITES = {
    r"\b(rfs|dfs|(recurrence|relapse|disease) free)\b": "recurrence",
    r"\b(pfs|progression free)\b": "progression",
}
_OTHER_EVENTS = {
    r"\b(recur\w*|relaps\w*|rezidiv\w*|recidiv\w*|aterfall|nawrot\w*|nuks|рецидив\w*)\b|재발|再発|复发": "recurrence",
    r"\bprogress\w*": "progression",
    r"\bmetasta\w*": "metastasis",
    r"\b(ckd\w*|esrd|kidney disease)\b": "kidney disease",
    r"\btransplant\w*": "a transplant",
    r"\b(re ?admi\w*|rehospital\w*)": "readmission",
    r"\b(revision|reoperation)\b": "another operation",
    r"\bstroke\b": "a stroke",
    r"\binfection\b": "an infection",
}
# Names that, as causes, say nothing about whether they are deaths.
_VAGUE_CAUSES = r"^(events?|yes|fail\w*|outcome|endpoint|\d+)$"
_SURGERY = r"\b(surg\w*|op|operation\w*|resection|\w+ectomy)\b|수술"


def wording_of(choices: CohortChoices) -> Wording:
    given = choices.wording
    event = given.event or _event(choices)
    other = event.removesuffix(" or death")
    if event == "death":
        event_free, happened = "alive", "died"
    elif other == event:
        event_free, happened = f"free of {event}", f"had {event}"
    else:
        event_free, happened = f"alive without {other}", f"had {other} or died"
    happened = given.happened or happened
    names = [name for name in choices.outcomes if name.casefold() != ALIVE] or [DEAD]
    causes = {name: "died" for name in names if re.fullmatch(DEATH_WORDS, heading_words(name))}
    if len(names) == 1 and (event != "death" or re.fullmatch(_VAGUE_CAUSES, heading_words(names[0]))):
        causes = {names[0]: happened}
    return Wording(
        start=given.start or _start(choices),
        event=event,
        event_free=given.event_free or event_free,
        happened=happened,
        causes=causes | given.causes,
    )


def reworded(before: CohortChoices, after: CohortChoices) -> CohortChoices:
    """Wording that was typed for one outcome must not outlive it. The name of the start is kept."""
    return after if _event(after) == _event(before) else replace(after, wording=Phrases(start=after.wording.start))


def _start(choices: CohortChoices) -> str:
    column = heading_words(choices.start_date or choices.start_year or "")
    if re.search(_SURGERY, column):
        return "surgery"
    return "diagnosis" if not column or re.search(r"diag|\bdx\b|진단|診断|диагноз", column) else "the start"


def _event(choices: CohortChoices) -> str:
    causes = {
        name: heading_words(" ".join([name, *map(text_of, values)]))
        for name, values in choices.outcomes.items()
        if name.casefold() != ALIVE
    }
    headings = (choices.status, choices.time, choices.end_date, choices.death_date)
    columns, status = heading_words(" ".join(filter(None, headings))), heading_words(choices.status or "")
    deaths = [name for name, words in causes.items() if re.search(DEATH_WORDS, words)]
    for pattern, event in _COMPOSITES.items():
        if len(causes) <= 1 and re.search(pattern, " ".join([columns, *map(heading_words, causes)])):
            return f"{event} or death"
    for pattern, event in _OTHER_EVENTS.items():
        named = any(re.search(pattern, words) and not _only_death(name, words) for name, words in causes.items())
        if named or (re.search(pattern, status) and len(causes) == 1):
            with_death = (named and deaths) or len(causes) > 1 or re.search(DEATH_WORDS, status)
            return f"{event} or death" if with_death else event
    if _is_death(choices, causes, deaths, columns):
        return "death"
    return "the event or death" if deaths else "the event"


def _only_death(name: str, words: str) -> bool:
    """As "died of metastases" is, and "recurrence or death" is not."""
    return bool(re.search(r"\b(died|dead|deaths?) (of|from|with|after|due)\b", words)) and not re.search(
        "|".join(_OTHER_EVENTS), heading_words(name)
    )


def _is_death(choices: CohortChoices, causes: dict[str, str], deaths: list[str], columns: str) -> bool:
    if len(deaths) == len(causes) or choices.death_date or choices.cause:
        return True
    alive = heading_words(" ".join(map(text_of, choices.outcomes.get(ALIVE, ()))))
    if re.search(ALIVE_WORDS, alive) or re.search(f"{DEATH_WORDS}|{_SURVIVAL_WORDS}", columns):
        return True
    # Causes such as "cancer" and "other" are causes of death; a lone "event", or "pcm" beside "death", is not.
    return any(re.search(r"cancer|other|disease|cardi", name.casefold()) for name in causes)
