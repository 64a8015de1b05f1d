"""Reading the columns that have a role, and collecting what is wrong with single rows."""

from collections.abc import Callable

import numpy as np

from engine.arrays import BoolArray, DateArray, FloatArray
from engine.cohort.choices import CohortChoices
from engine.columns import Column, Labels
from engine.errors import Question, Refusal, Unanswered
from engine.sheets.read_column import Problem, ReadColumn, Typed
from engine.sheets.sheet import Sheet


class Checks:
    def __init__(self, sheet: Sheet, choices: CohortChoices) -> None:
        self.sheet = sheet
        self.choices = choices
        self.roles = {role: sheet.heading(name) for role, name in choices.roles.items()}
        self.read: dict[str, ReadColumn[Column]] = dict(sheet.read)  # a role may change a column's type
        self.notes: list[str] = []
        self.problems: list[Problem] = []
        self.considered: BoolArray = ~sheet.hidden | (choices.hidden_rows != "leave_out")
        self.unusable: BoolArray = np.zeros(len(sheet.rows), bool)
        self._questions: dict[tuple[str, ...], Question] = {}

    @property
    def usable(self) -> BoolArray:
        return self.considered & ~self.unusable

    def dates(self, role: str) -> DateArray:
        return self._taken(role, self.sheet.dates(self.roles[role]), "dates").values

    def numbers(self, role: str, lowest: float, highest: float) -> FloatArray:
        return self._taken(role, self.sheet.numbers(self.roles[role], lowest, highest), "numbers").values

    def written(self, role: str) -> Labels:
        """The values of a column of codes. What each means is asked anyway, so it has no other questions."""
        name = self._sound(role)
        self.read[name] = ReadColumn(self.sheet.labels(name).column)
        return self.sheet.written(name)

    def ask(self, question: Question) -> None:
        self._questions.setdefault(question.key, question)

    def stop_for_answers(self) -> None:
        if self._questions:
            raise Unanswered(list(self._questions.values()))

    def flag(self, which: BoolArray, column: str, reason: str | Callable[[int], str]) -> None:
        """Make these lines problem rows. Each keeps the first reason found, from which the later ones often follow."""
        lines = np.flatnonzero(which & self.usable)
        self.unusable[lines] = True
        self.problems += [
            Problem(row, column, reason if isinstance(reason, str) else reason(line))
            for line, row in zip(lines.tolist(), self.sheet.rows[lines].tolist(), strict=True)
        ]

    def flag_unreadable(self, role: str) -> None:
        reasons = self.read[self.roles[role]].unreadable
        which = np.zeros(len(self.unusable), bool)
        which[list(reasons)] = True
        self.flag(which, self.roles[role], reasons.__getitem__)

    def _sound(self, role: str) -> str:
        name = self.roles[role]
        if name in self.sheet.faults:
            raise self.sheet.faults[name]
        return name

    def _taken(self, role: str, read: ReadColumn[Typed], holding: str) -> Typed:
        name = self._sound(role)
        if len(read.unreadable) > np.count_nonzero(~read.column.missing) and not read.questions:
            line, why = next(iter(read.unreadable.items()))
            raise Refusal(
                f'"{name}" was chosen as the {role.replace("_", " ")}, but most of its cells are not {holding}: '
                f"in row {self.sheet.rows[line]}, {why}.",
                "Choose another column, or correct this one.",
            )
        self.read[name] = read
        for question in read.questions:
            self.ask(question)
        return read.column
