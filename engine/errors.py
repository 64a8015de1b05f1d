"""The ways in which work stops short of a result."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec


class Refusal(Exception):
    """Input that cannot be used, with the cause and the remedy in the user's own terms."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    value: object  # what the study file holds for this answer


@dataclass(frozen=True, slots=True)
class Question:
    """Input that allows two readings. The window offers the options; the command line names the key."""

    key: tuple[str, ...]  # where the answer goes: ("date_order",) or ("missing_codes", "lab")
    text: str
    evidence: str = ""
    options: tuple[Option, ...] = ()
    about_cohort: bool = True  # else the key belongs to the analysis that asked

    def __str__(self) -> str:
        key = ".".join(self.key)
        answers = " or ".join(
            f"{key} = {msgspec.json.encode(option.value).decode()} ({option.label})" for option in self.options
        )
        place = "cohort" if self.about_cohort else "analysis"
        return f"{self.evidence} {self.text} Answer under the study file's {place} with {answers or key}.".strip()


class Unanswered(Refusal):
    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__("\n".join(map(str, questions)))
        self.questions = tuple(questions)


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
