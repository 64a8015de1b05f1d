"""The largest files that are read."""

from engine.errors import Refusal

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2_000_000_000  # of a file, and of what a workbook unpacks to

_REMEDY = "Export fewer patients, or only the columns that you need."


def check_extent(rows: int, columns: int) -> None:
    # One row more than the limit is the heading.
    for found, most, what in (
        (rows - 1, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        ((rows - 1) * columns, MOST_CELLS, "cells"),
    ):
        if found > most:
            raise Refusal(f"The table has more than {most:,} {what}, the most that can be read.", _REMEDY)


def check_size(size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise Refusal(f"{what} {size / 1e9:,.1f} GB; at most {MOST_BYTES / 1e9:g} GB can be read.", _REMEDY)
