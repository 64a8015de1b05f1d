"""What happened to each patient: the user's meaning for each status value or cause of death."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.cohort.checks import Checks
from engine.cohort.choices import ALIVE, CohortChoices
from engine.columns import Labels
from engine.errors import Question, Refusal
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import listed
from engine.sheets.words import Value, folded, means_missing, means_unknown

BLANK = ""  # an empty cell
NO_CAUSE = "(no cause given)"  # a date of death, with nothing in the other columns
ANY_OTHER = "*"  # every cause of death that is not listed elsewhere
DEAD = "dead"  # the one cause, when only a date of death is known

_UNLISTED, _UNKNOWN = -1, -2
_ICD = r"[a-z]\d\d"


@dataclass(frozen=True, slots=True, eq=False)
class Outcomes:
    status: IntArray  # 0 for event-free, k for causes[k - 1]; negative in problem rows
    causes: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class OutcomeValues:
    """The value that decides each row: its cause of death if it has one, or else its status."""

    labels: Labels  # never missing
    are_causes: BoolArray  # for each level, whether it comes from the cause column


def outcome_values(checks: Checks) -> OutcomeValues:
    if not checks.roles.keys() & {"status", "cause", "death_date"}:
        raise Refusal(
            "No column says what happened to each patient.",
            'Choose a status ("status") or a date of death ("death_date").',
        )
    levels, are_causes = [BLANK, NO_CAUSE], [False, True]
    codes = np.zeros(len(checks.unusable), np.int32)
    if "death_date" in checks.roles:
        codes[~np.isnat(checks.dates("death_date"))] = 1
    for role in ("status", "cause"):
        if role in checks.roles:
            labels = checks.written(role)
            if role == "cause":
                labels = labels.with_levels(level for level in labels.levels if not means_missing(level))
            codes = np.where(labels.missing, codes, labels.codes + len(levels))
            levels += labels.levels
            are_causes += [role == "cause"] * len(labels.levels)
    return OutcomeValues(Labels(codes, tuple(levels)), np.array(are_causes))


class Meanings:
    """Looks a value up in the study's outcomes."""

    def __init__(self, choices: CohortChoices) -> None:
        self.causes = tuple(name for name in choices.outcomes if name.casefold() != ALIVE)
        for name in self.causes:
            if name in (ALL_CAUSES, "each", ""):
                raise Refusal(f'An outcome cannot be named "{name}".', 'Give it another name, such as "dead".')
        self._codes: dict[str, int] = {}
        for name, values in choices.outcomes.items():
            self._add(values, self.causes.index(name) + 1 if name in self.causes else 0)
        self._add(choices.unknown_outcomes, _UNKNOWN)
        self._icd = {key.replace(".", "").replace(" ", ""): code for key, code in self._codes.items()}

    def code(self, value: str, is_cause: bool) -> int:
        key = folded(value)
        if key in self._codes:
            return self._codes[key]
        if re.fullmatch(_ICD + r"\.?[\dx-]{0,3}", key) and (code := self._by_icd(key.replace(".", ""))) != _UNLISTED:
            return code
        return self._codes.get(ANY_OTHER, _UNLISTED) if is_cause and value != NO_CAUSE else _UNLISTED

    def name(self, value: str, is_cause: bool) -> str | None:
        """The outcome's name; "" for a value declared unknown, and None for one that is not listed."""
        code = self.code(value, is_cause)
        return None if code == _UNLISTED else "" if code == _UNKNOWN else (ALIVE, *self.causes)[code]

    def _by_icd(self, icd: str) -> int:
        """C15 covers C15.5 and C159, and C15-C16 both of those groups. The most exact entry wins."""
        for length in range(len(icd), 2, -1):
            if icd[:length] in self._icd:
                return self._icd[icd[:length]]
        for key, code in self._icd.items():
            if (span := re.fullmatch(f"({_ICD})[-–]({_ICD})", key)) and span[1] <= icd[:3] <= span[2]:
                return code
        return _UNLISTED

    def _add(self, values: Iterable[Value], code: int) -> None:
        for value in values:
            if self._codes.setdefault(folded(value), code) != code:
                raise Refusal(f'"{value}" is listed under two outcomes.', "List each value once.")


def read_outcomes(checks: Checks) -> Outcomes:
    values, meanings = outcome_values(checks), Meanings(checks.choices)
    labels = values.labels
    by_level = np.array([meanings.code(*level) for level in zip(labels.levels, values.are_causes, strict=True)])
    causes = meanings.causes
    if "status" not in checks.roles and by_level[0] == _UNLISTED and "death_date" in checks.roles:
        by_level[0] = 0
    if not checks.roles.keys() & {"status", "cause"} and len(causes) <= 1:
        causes, by_level[1] = causes or (DEAD,), 1
    status = by_level[labels.codes]
    counts = labels.take(checks.considered).counts
    unlisted = {
        level: int(count)
        for level, count, code in zip(labels.levels, counts, by_level, strict=True)
        if count and code == _UNLISTED and level not in (BLANK, NO_CAUSE) and not means_unknown(level)
    }
    column = checks.roles.get("status") or checks.roles.get("cause") or checks.roles["death_date"]
    # A stray value is a slip in one row. A common one is an outcome, and leaving its patients out would bias all.
    if not causes or sum(unlisted.values()) > max(2, 0.002 * counts.sum()):
        checks.ask(_outcomes_question(checks, unlisted))
    _flag_contradictions(checks, meanings, status)
    checks.flag(status < 0, column, lambda line: _why_no_outcome(labels.levels[labels.codes[line]], status[line]))
    return Outcomes(status, causes)


def _flag_contradictions(checks: Checks, meanings: Meanings, status: IntArray) -> None:
    if "death_date" in checks.roles:
        checks.flag_unreadable("death_date")
        dated = ~np.isnat(checks.dates("death_date"))
        checks.flag(dated & (status == 0), checks.roles["death_date"], "has a date of death, but is listed as alive")
    if checks.roles.keys() >= {"status", "cause"}:
        stated = checks.written("status")
        by_status = np.array([meanings.code(level, False) for level in (*stated.levels, BLANK)])[stated.codes]
        checks.flag((by_status == 0) & (status > 0), checks.roles["cause"], "has a cause of death, but is alive")
        checks.flag(
            (by_status != 0) & (status == 0), checks.roles["cause"], "the cause says alive; the status does not"
        )


def _why_no_outcome(value: str, code: int) -> str:
    if value == NO_CAUSE:
        return "has a date of death, but no cause"
    if value == BLANK or means_missing(value):
        return "no status"
    return f'the outcome "{value}" is not known' if code == _UNKNOWN else f'"{value}" is not among the outcomes'


def _outcomes_question(checks: Checks, unlisted: Mapping[str, int]) -> Question:
    columns = listed(f'"{checks.roles[role]}"' for role in ("status", "cause") if role in checks.roles)
    shown = [f'"{value}" ({count:,})' for value, count in list(unlisted.items())[:25]]
    shown += [f"{len(unlisted) - len(shown):,} others"] * (len(unlisted) > len(shown))
    evidence = (
        f"These values of {columns} have no meaning yet: {listed(shown)}." if shown else "No outcome is an event."
    )
    if (
        (encoding := checks.sheet.table.grid.encoding)
        and "utf" not in encoding.casefold()
        and not "".join(unlisted).isascii()
    ):
        evidence += f' If they look garbled, the file is not in {encoding}: choose its encoding (the key "encoding").'
    return Question(
        ("outcomes",),
        'Which causes count as the disease? "C15" covers C15.0 to C15.9, and "*" every cause not listed.'
        if "cause" in checks.roles
        else "Which mean alive, and which death or another event? List each, as in { alive = [0], dead = [1] }.",
        evidence,
    )
