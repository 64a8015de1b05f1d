"""Names for the kinds of array that the engine passes around, and the calendar in them."""

from typing import Any

import numpy as np

FloatArray = np.ndarray[tuple[Any, ...], np.dtype[np.float64]]
IntArray = np.ndarray[tuple[Any, ...], np.dtype[np.signedinteger[Any]]]
BoolArray = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
DateArray = np.ndarray[tuple[Any, ...], np.dtype[np.datetime64]]

DAY = np.timedelta64(1, "D")  # NumPy is ceasing to add bare integers to dates


def calendar_years(dates: DateArray) -> IntArray:
    return dates.astype("datetime64[Y]").astype(np.int64) + 1970
