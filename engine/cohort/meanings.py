"""Outcome values as the import screen lists them, and changing what one means."""

import re
from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from engine.cohort.checks import Checks
from engine.cohort.choices import ALIVE, CohortChoices
from engine.cohort.default_wording import reworded
from engine.cohort.outcomes import ANY_OTHER, BLANK, NO_CAUSE, Meanings, outcome_values
from engine.sheets.sheet import Sheet
from engine.sheets.words import folded

MOST_LISTED = 40
NOT_KNOWN = ""


@dataclass(frozen=True, slots=True)
class OutcomeValue:
    value: str
    count: int
    meaning: str | None  # an outcome's name, or NOT_KNOWN; None until the user says


def listed_values(sheet: Sheet, choices: CohortChoices) -> list[OutcomeValue]:
    """The commonest values, with ICD codes gathered under their first three characters."""
    if not (choices.status or choices.cause):
        return []
    checks, meanings = Checks(sheet, choices), Meanings(choices)
    values = outcome_values(checks)
    labels = values.labels.take(checks.considered)
    counts: Counter[tuple[str, bool]] = Counter()
    for level, is_cause, count in zip(labels.levels, values.are_causes.tolist(), labels.counts, strict=True):
        is_icd = is_cause and re.fullmatch(r"[A-Za-z]\d\d\.?\d{0,2}", level)
        grouped = is_icd and meanings.code(level, True) == meanings.code(level[:3], True)
        counts[level[:3].upper() if grouped else level, is_cause] += int(count)
    if choices.death_date and not choices.status:
        del counts[BLANK, False]
    common = dict(counts.most_common(MOST_LISTED))
    rows = [
        OutcomeValue(key[0], count, meanings.name(*key)) for key, count in counts.items() if count and key in common
    ]
    if choices.cause:
        others = sum(count for key, count in counts.items() if key[1] and key[0] != NO_CAUSE and key not in common)
        rows.append(OutcomeValue(ANY_OTHER, others, meanings.name(ANY_OTHER, True)))
    return rows


def with_meaning(choices: CohortChoices, value: str, meaning: str | None) -> CohortChoices:
    key = folded(value)
    outcomes = {name: tuple(v for v in values if folded(v) != key) for name, values in choices.outcomes.items()}
    unknown = tuple(v for v in choices.unknown_outcomes if folded(v) != key)
    if meaning == NOT_KNOWN:
        unknown = (*unknown, value)
    elif meaning is not None:
        outcomes[meaning] = (*outcomes.get(meaning, ()), value)
    # The first cause is the main one, which deaths from other causes never are.
    names = sorted(filter(outcomes.__getitem__, outcomes), key=lambda name: (name != ALIVE, name in ("other", "dead")))
    return reworded(choices, replace(choices, outcomes={n: outcomes[n] for n in names}, unknown_outcomes=unknown))
