"""A typed column, with all that came up in reading it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from engine.arrays import BoolArray
from engine.columns import Column
from engine.errors import Question
from engine.sheets.grid import Cell, Cells
from engine.sheets.words import EMPTY_MARKS, text_of

Typed = TypeVar("Typed", bound=Column, covariant=True)


@dataclass(frozen=True, slots=True)
class Problem:
    row: int  # as Excel numbers it
    column: str
    reason: str
    left_out: bool = True  # else only this cell is unusable, and counts as missing

    @property
    def effect(self) -> str:
        return "patient left out" if self.left_out else "cell counted as missing"


@dataclass(frozen=True, slots=True, eq=False)
class ReadColumn(Generic[Typed]):
    column: Typed
    unreadable: dict[int, str] = field(default_factory=dict)  # line -> why its cell counts as missing
    questions: tuple[Question, ...] = ()
    notes: tuple[str, ...] = ()
    century_assumed: BoolArray | None = None  # the lines whose year has two digits


def unreadable_lines(cells: Cells, failed: BoolArray, why: Callable[[Cell], str]) -> dict[int, str]:
    """A reason for each line that holds one of the `failed` values, unless that only marks an empty cell."""
    reasons = {
        code: f'"{text[:40]}" {why(cells.values[code])}'
        for code in np.flatnonzero(failed).tolist()
        if (text := text_of(cells.values[code])).casefold() not in EMPTY_MARKS
    }
    if not reasons:
        return {}
    lines = np.flatnonzero(cells.spread(failed, False))
    return {
        line: reasons[code]
        for line, code in zip(lines.tolist(), cells.codes[lines].tolist(), strict=True)
        if code in reasons
    }
