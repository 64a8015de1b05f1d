"""One variable of many patients. Text is held as integer codes, so that no step walks over strings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import BoolArray, DateArray, FloatArray, IntArray

Rows = IntArray | BoolArray | slice


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    values: FloatArray  # NaN where missing

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> BoolArray:
        return np.isnan(self.values)

    def take(self, rows: Rows) -> "Numbers":
        return Numbers(self.values[rows])

    def as_labels(self) -> "Labels":
        known = ~self.missing
        distinct, index = np.unique(self.values[known], return_inverse=True)
        codes = np.full(len(self), -1, np.int32)
        codes[known] = index
        return Labels(codes, tuple(number_text(value) for value in distinct.tolist()))


@dataclass(frozen=True, slots=True, eq=False)
class Dates:
    values: DateArray  # datetime64[D], NaT where missing

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> BoolArray:
        return np.isnat(self.values)

    def take(self, rows: Rows) -> "Dates":
        return Dates(self.values[rows])

    def as_labels(self) -> "Labels":
        distinct, index = np.unique(self.values, return_inverse=True)  # NaT sorts last
        return Labels(np.where(self.missing, -1, index), tuple(map(str, distinct[~np.isnat(distinct)])))


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    codes: IntArray  # places in `levels`, -1 where missing
    levels: tuple[str, ...]  # the first is the reference level

    @classmethod
    def of(cls, texts: Iterable[str | None]) -> Self:
        listed = list(texts)
        places = {level: place for place, level in enumerate(sorted({text for text in listed if text is not None}))}
        return cls(np.array([-1 if text is None else places[text] for text in listed], np.int32), tuple(places))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> BoolArray:
        return self.codes < 0

    @property
    def counts(self) -> IntArray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def take(self, rows: Rows) -> "Labels":
        return Labels(self.codes[rows], self.levels)

    def as_labels(self) -> "Labels":
        return self

    def with_levels(self, levels: Iterable[str]) -> "Labels":
        """The same values coded against other levels; a value that is not among them becomes missing."""
        places = {level: place for place, level in enumerate(levels)}
        recode = np.array([*(places.get(level, -1) for level in self.levels), -1], np.int32)
        return Labels(recode[self.codes], tuple(places))

    def without_empty_levels(self) -> "Labels":
        return self.with_levels(level for level, count in zip(self.levels, self.counts, strict=True) if count)


Column = Numbers | Labels | Dates
Patients = Mapping[str, Column]


def number_text(value: float) -> str:
    """A number as a label: 2, never 2.0."""
    return f"{value:.15g}"


def patients_from(records: Iterable[Mapping[str, float | str | None]]) -> dict[str, Column]:
    """Columns from a few patients given one by one."""
    listed = list(records)
    columns: dict[str, Column] = {}
    for name in dict.fromkeys(name for record in listed for name in record):
        values = [record.get(name) for record in listed]
        if any(isinstance(value, str) for value in values):
            columns[name] = Labels.of(v if v is None or isinstance(v, str) else number_text(v) for v in values)
        else:
            columns[name] = Numbers(np.array(values, np.float64))
    return columns


def take(patients: Patients, rows: Rows) -> dict[str, Column]:
    return {name: column.take(rows) for name, column in patients.items()}


def count_of(patients: Patients) -> int:
    """A model with no inputs has one answer for everyone, so no columns count as one patient."""
    return next((len(column) for column in patients.values()), 1)
