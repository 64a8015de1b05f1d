"""Numbers such as 999 that stand for "not known"."""

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import number_text
from engine.errors import Option, Question
from engine.results.phrases import listed, rows_text

_HIGH_CODES = [9, 88, 98, 99, 99.9, 99.99, 777, 888, 888.8, 997, 998, 999, 999.9, 999.99, 8888, 9998, 9999, 9999.9]
_HIGH_CODES += [88888, 99999, 999999, 9999999, 99999999]
_LOW_CODES = [-1, -7, -8, -9, -77, -88, -98, -99, -99.9, -888, -999, -999.9, -9999, -99999]


def suspected_codes(values: FloatArray) -> list[float]:
    """The usual codes that stand apart from the column's other values. An age of 99 among the old does not."""
    known = values[~np.isnan(values)]
    lowest, highest = known.min(initial=0), known.max(initial=0)
    is_code = np.isin(known, [code for code in _HIGH_CODES + _LOW_CODES if lowest <= code <= highest])
    if not is_code.any() or is_code.all():
        return []
    others = known[~is_code]
    lowest, highest = others.min(), others.max()
    codes, counts = np.unique(known[is_code], return_counts=True)
    spread = max(highest - lowest, 1.0)
    gaps = np.maximum(codes - highest, lowest - codes)
    # A few values leave wide gaps by chance, unless the same one comes again and again.
    apart = gaps > np.where(counts >= 3, 0.25, max(0.5, 10 / len(known))) * spread
    apart &= (gaps > 2) & (np.sign(codes) * (codes - highest) > 0)
    return [float(code) for code in codes[apart | ((codes < 0) & (lowest >= 0))]]


def code_question(name: str, codes: list[float], values: FloatArray, rows: IntArray) -> Question:
    is_code = np.isin(values, codes)
    others = values[~is_code & ~np.isnan(values)]
    shown = listed(map(number_text, codes))
    return Question(
        ("missing_codes", name),
        f'{"Does" if len(codes) == 1 else "Do"} {shown} mean "missing" in "{name}"?',
        f'"{name}" has {shown} in {rows_text(rows[is_code])}; its other values run from '
        f"{others.min():.6g} to {others.max():.6g}.",
        (
            Option("Yes, the value is missing", [int(code) if code.is_integer() else code for code in codes]),
            Option("No, it is a real value", []),
        ),
    )
