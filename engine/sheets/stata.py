"""Stata's .dta files."""

import io
import struct
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.sheets.grid import Grid
from engine.sheets.row_grid import grid_from_rows


def read_stata(content: bytes, progress: Progress) -> Grid:
    """The variables' names make row 1, as when Stata exports to Excel. Labelled values are read as their labels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return grid_from_rows(_rows(content, portion(progress, 0, 0.95)), portion(progress, 0.95, 1))
    except (ValueError, KeyError, IndexError, OverflowError, struct.error) as error:
        raise Refusal("It is a damaged or incomplete Stata file.", "Save it from Stata again.") from error


def _rows(content: bytes, progress: Progress) -> Iterator[Sequence[object]]:
    with pd.read_stata(io.BytesIO(content), chunksize=5_000, order_categoricals=False) as reader:
        yield list(reader.variable_labels())
        for chunk in reader:
            # The reader does not tell how many rows there are; a value takes about four bytes.
            progress(min(4 * chunk.shape[1] * chunk.index.max() / len(content), 1.0), "Reading the rows")
            yield from zip(*(_cells(chunk[name]) for name in chunk), strict=True)


def _cells(column: "pd.Series[float]") -> list[object]:
    # Through its shortest spelling, a single-precision 1.1 stays 1.1 rather than 1.10000002.
    values = column.to_numpy().astype(str).astype(float) if column.dtype == np.float32 else column
    return ["" if missing else value for value, missing in zip(values.tolist(), column.isna().tolist(), strict=True)]
