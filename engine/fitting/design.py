"""The standardised design matrix that every family fits, refused where its columns say nothing new."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.columns import take
from engine.errors import Refusal
from engine.numerics.blocks import group_sums, row_blocks
from engine.prediction.terms import Spline, Term, columns_used, design_matrix, design_names, design_slices
from engine.progress import Progress, silent
from engine.results.phrases import quoted

# A column is a repeat when the earlier ones leave less than this share of its variance unexplained.
COLLINEAR = 1e-11
MOST_COLUMNS = 500
ROWS_AT_A_TIME = 16_000
DOING = "Checking the predictors"


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    """A coefficient of `matrix` divided by `scale` is the coefficient in the predictor's own units."""

    terms: tuple[Term, ...]
    matrix: FloatArray  # (design_matrix - centre) / scale, row-major
    centre: FloatArray
    scale: FloatArray
    seconds: float  # spent standardising and checking, which counts towards a fit's own time

    @property
    def names(self) -> tuple[str, ...]:
        return design_names(self.terms)


def standardised_design(
    terms: Sequence[Term], cohort: Cohort, stratum: IntArray | None = None, progress: Progress = silent
) -> Design:
    """Refuses constant and collinear columns by name. The cohort must be complete in the terms' columns."""
    if (width := len(design_names(terms))) > MOST_COLUMNS:
        raise Refusal(
            f"The model has {width:,} coefficients, and at most {MOST_COLUMNS} can be estimated.",
            "Group rare levels, or use fewer predictors and interactions.",
        )
    with np.errstate(all="ignore"):
        matrix = row_major_design(terms, cohort, progress)
        began = time.perf_counter()
        centre, products = np.full(len(cohort), 1 / len(cohort)) @ matrix, np.zeros((width, width))
        for rows in row_blocks(*matrix.shape):
            progress(0.5, DOING)
            block = np.subtract(matrix[rows], centre, out=matrix[rows])
            products += block.T @ block
    if not (finite := np.isfinite(np.diag(products))).all():
        raise Refusal(
            f'"{design_names(terms)[int(finite.argmin())]}" holds numbers too large to compute with.',
            "Correct them, or use a larger unit.",
        )
    spread = np.sqrt(np.diag(products) / len(cohort))
    # Centring a constant leaves rounding error rather than zeros.
    scale = np.where(spread > 1e-10 * np.abs(centre), spread, np.inf)
    matrix *= 1 / scale
    correlation = products / np.outer(scale, scale) / len(cohort)
    if stratum is not None:
        sums = group_sums(stratum, int(stratum.max()) + 1, np.ones(len(cohort)), matrix)
        correlation -= sums.T @ (sums / np.maximum(np.bincount(stratum), 1)[:, None]) / len(cohort)
    _refuse_redundant(terms, correlation, np.isinf(scale).tolist())
    return Design(tuple(terms), matrix, centre, scale, time.perf_counter() - began)


def row_major_design(terms: Sequence[Term], cohort: Cohort, progress: Progress) -> FloatArray:
    """Built a few rows at a time, so that it is never held twice."""
    matrix, patients = np.empty((len(cohort), len(design_names(terms)))), cohort.patients(columns_used(terms))
    for first in range(0, len(cohort), ROWS_AT_A_TIME):
        progress(first / len(cohort) / 2, DOING)
        rows = slice(first, first + ROWS_AT_A_TIME)
        matrix[rows] = design_matrix(terms, take(patients, rows))
    return matrix


def _refuse_redundant(terms: Sequence[Term], correlation: FloatArray, constant: list[bool]) -> None:
    names, owners = design_names(terms), [term.label for term in terms for _ in term.names]
    faults = {
        term.label: f'"{term.label}" is constant: every patient in the model has the same value.'
        for term, columns in zip(terms, design_slices(terms), strict=True)
        if all(constant[columns]) and (len(term.columns) == 1 or term.names)
    }
    splines = [term.label for term in terms if isinstance(term, Spline)]
    kept: list[int] = []
    unexplained = correlation.copy()
    for place, owner in enumerate(owners):
        if unexplained[place, place] > COLLINEAR:
            unexplained -= np.outer(unexplained[place], unexplained[place] / unexplained[place, place])
            kept.append(place)
        elif constant[place] and owner in splines:
            faults.setdefault(owner, f'The knots of "{owner}" lie beyond the patients\' values.')
        elif constant[place]:
            faults.setdefault(owner, f'No patient has the combination "{names[place]}".')
        elif correlation[place, place] <= COLLINEAR:
            faults.setdefault(owner, f'"{names[place]}" repeats the strata: it never varies within one.')
        else:
            shares = np.abs(np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, place]))
            sources = dict.fromkeys(owners[kept[k]] for k in np.flatnonzero(shares > 1e-4 * shares.max()))
            others = [source for source in sources if source != owner]
            faults.setdefault(
                owner,
                f'"{owner}" repeats {quoted(others)}: it can be worked out exactly from what is already in the model.'
                if others
                else f'"{owner}" has too few different values, between its knots or within the strata, for its terms.',
            )
    if faults:
        raise Refusal(" ".join(faults.values()), f"Take {quoted(faults)} out of the model.")
