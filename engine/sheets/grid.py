"""A sheet's cells as they were saved. A column holds a repeated value once, so later steps work on few."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.progress import Progress
from engine.sheets.packed import PackedTexts

Cell = str | float | bool | dt.date
Scalar = TypeVar("Scalar", bound=np.generic)

_AT_ONCE = 2_000  # values; no call on so few stalls the window


@dataclass(frozen=True, eq=False)
class Cells:
    codes: IntArray  # places in `values`, -1 for an empty cell
    values: Sequence[Cell]

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def at(self, line: int) -> Cell | None:
        code = self.codes[line]
        return None if code < 0 else self.values[code]

    def take(self, lines: IntArray) -> "Cells":
        """These lines, and only the values that occur in them."""
        codes = self.codes.take(lines)
        used = np.zeros(len(self.values) + 1, bool)
        used[codes] = True
        return Cells(codes, self.values).only(used[:-1])

    def only(self, kept: BoolArray) -> "Cells":
        """With every other value emptied."""
        if kept.all():
            return self
        chosen = np.flatnonzero(kept)
        places = np.full(len(kept), -1, self.codes.dtype)
        places[chosen] = np.arange(len(chosen))
        if isinstance(self.values, PackedTexts):
            return Cells(self.spread(places, -1), self.values.take(chosen))
        values: list[Cell] = []
        for start in range(0, len(chosen), _AT_ONCE):
            values += map(self.values.__getitem__, chosen[start : start + _AT_ONCE].tolist())
        return Cells(self.spread(places, -1), values)

    def spread(self, per_value: np.ndarray[Any, np.dtype[Scalar]], empty: object) -> np.ndarray[Any, np.dtype[Scalar]]:
        """From one entry for each distinct value to one for each line."""
        return np.concatenate([per_value, np.array([empty], per_value.dtype)]).take(self.codes)

    def batches(self, progress: Progress) -> Iterator[Sequence[Cell]]:
        """The distinct values, a few at a time."""
        for start in range(0, len(self.values), _AT_ONCE):
            progress(start / len(self.values), "Reading the columns")
            yield self.values[start : start + _AT_ONCE]

    def which(self, test: Callable[[Cell], bool], progress: Progress) -> BoolArray:
        """For each distinct value, whether it passes."""
        passed = (np.fromiter(map(test, values), bool, len(values)) for values in self.batches(progress))
        return np.concatenate([np.zeros(0, bool), *passed])


@dataclass(frozen=True, eq=False)
class Grid:
    columns: Sequence[Cells]
    rows: IntArray  # Excel's number for each line
    letters: Sequence[str]  # Excel's name for each column
    lengths: IntArray  # how many cells each line was written with, empty ones too
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    hidden_rows: Sequence[int] = ()
    uncalculated: Mapping[str, Sequence[int]] = field(default_factory=dict)  # column letter -> rows
    dates_from_1904: bool = False

    @classmethod
    def of(cls, columns: Sequence[Cells], lengths: IntArray) -> "Grid":
        """Cells that begin at A1."""
        return cls(columns, np.arange(1, len(lengths) + 1), [*map(column_letter, range(len(columns)))], lengths)

    @cached_property
    def filled(self) -> IntArray:
        """How many cells of each line hold something."""
        filled = np.zeros(len(self.rows), np.int32)
        for column in self.columns:
            filled += column.codes >= 0
        return filled

    def line(self, line: int) -> list[Cell | None]:
        return [column.at(line) for column in self.columns]


def column_letter(place: int) -> str:
    """Counting from 0: A, B ... Z, AA."""
    return (column_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
