"""How a model's inputs become the columns of its design matrix."""

from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.columns import Labels, Numbers, Patients, count_of
from engine.errors import Refusal
from engine.numerics.splines import spline_basis

# A number that is only ever 0 or 1 may be offered to clinicians as a choice between these.
FLAG_LEVELS = ("0", "1")


class _Term(msgspec.Struct, frozen=True, tag_field="type", forbid_unknown_fields=True, omit_defaults=True):
    """A value that is missing, or a level that the term does not know, gives NaN: never the reference level."""


class _OfColumn(_Term, frozen=True):
    column: str

    @property
    def label(self) -> str:
        return self.column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def _numbers(self, patients: Patients) -> FloatArray:
        column = patients[self.column]
        if isinstance(column, Labels) and column.levels == FLAG_LEVELS:
            return np.where(column.missing, np.nan, column.codes)
        if not isinstance(column, Numbers):
            raise Refusal(f'The model needs numbers for "{self.column}".', "Choose a column that holds numbers.")
        return column.values


class Numeric(_OfColumn, frozen=True, tag="numeric"):
    centre: float = 0.0
    unit: float = 1.0

    @property
    def names(self) -> tuple[str, ...]:
        return (self.column,)

    def fill(self, patients: Patients, out: FloatArray) -> None:
        out[:, 0] = (self._numbers(patients) - self.centre) / self.unit


class Categorical(_OfColumn, frozen=True, tag="categorical"):
    levels: tuple[str, ...]  # the first is the reference

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.column}={level}" for level in self.levels[1:])

    def fill(self, patients: Patients, out: FloatArray) -> None:
        codes = patients[self.column].as_labels().with_levels(self.levels).codes
        for place in range(1, len(self.levels)):
            out[:, place - 1] = codes == place
        out[codes < 0] = np.nan


class Spline(_OfColumn, frozen=True, tag="spline"):
    knots: tuple[float, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.column}:s{place}" for place in range(1, len(self.knots)))

    def fill(self, patients: Patients, out: FloatArray) -> None:
        out[:] = spline_basis(self._numbers(patients), self.knots)


class Interaction(_Term, frozen=True, tag="interaction"):
    """Every product of two terms' columns, the first varying fastest."""

    of: tuple[Numeric | Categorical | Spline, Numeric | Categorical | Spline]

    @property
    def label(self) -> str:
        return "*".join(term.label for term in self.of)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(term.column for term in self.of)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{first}*{second}" for second in self.of[1].names for first in self.of[0].names)

    def fill(self, patients: Patients, out: FloatArray) -> None:
        first, second = (design_matrix([term], patients) for term in self.of)
        out[:] = (second[:, :, None] * first[:, None, :]).reshape(out.shape)


Term = Numeric | Categorical | Spline | Interaction


def design_names(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(name for term in terms for name in term.names)


def design_slices(terms: Sequence[Term]) -> list[slice]:
    """Which design columns belong to each term."""
    ends = np.cumsum([len(term.names) for term in terms]).tolist()
    return [slice(end - len(term.names), end) for term, end in zip(terms, ends, strict=True)]


def columns_used(terms: Sequence[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for term in terms for column in term.columns))


def linear_predictors(terms: Sequence[Term], patients: Patients, coefficients: FloatArray) -> FloatArray:
    """coefficients @ design_matrix.T, with each level's effect looked up instead of spelt out in columns."""
    predictors, first = np.zeros((len(coefficients), count_of(patients))), 0
    for term in terms:
        if isinstance(term, Categorical):
            width, labels = len(term.levels) - 1, patients[term.column].as_labels()
            effects = np.zeros((len(coefficients), width + 2))
            effects[:, 1:-1], effects[:, -1] = coefficients[:, first : first + width], np.nan
            each_level = Labels(np.arange(-1, len(labels.levels)), labels.levels).with_levels(term.levels)
            predictors += effects.take(each_level.codes, axis=1).take(np.add(labels.codes, 1, dtype=np.intp), axis=1)
        else:
            design = np.empty((width := len(term.names), predictors.shape[1]))
            term.fill(patients, design.T)
            predictors += np.dot(coefficients[:, first : first + width], design)
        first += width
    return predictors


def design_matrix(terms: Sequence[Term], patients: Patients) -> FloatArray:
    # Column-major, since it is written a column at a time.
    design = np.empty((count_of(patients), len(design_names(terms))), order="F")
    for term, columns in zip(terms, design_slices(terms), strict=True):
        term.fill(patients, design[:, columns])
    return design
