"""Risks as whole numbers out of 100, rounded once so that sentence, icons and table agree."""

import numpy as np

from engine.arrays import FloatArray


def of_hundred(share: float) -> int:
    return int(np.floor(100 * share + 0.5))


def hundred_people(risks: FloatArray) -> tuple[int, ...]:
    """Those with no event, then those with each outcome. The total is rounded first; the largest remainders share it."""
    total = of_hundred(risks.sum())
    counts, remainders = np.divmod(100 * risks, 1)
    counts[np.argsort(-remainders, kind="stable")[: total - int(counts.sum())]] += 1
    return (100 - total, *map(int, counts))


def count_words(count: int, about: str = "about ") -> str:
    """Never 0 or 100, which would read as certainty."""
    return "fewer than 1" if count == 0 else "more than 99" if count == 100 else f"{about}{count}"


def count_cell(count: int) -> str:
    return "<1" if count == 0 else ">99" if count == 100 else str(count)


def change_words(risk_before: float, risk_after: float) -> str:
    """The change in the number with no event, as the difference of the two numbers shown."""
    gain = risk_before - risk_after
    if abs(gain) < 1e-12:
        return "no change"
    shown = abs(of_hundred(risk_before) - of_hundred(risk_after))
    return f"{shown if shown and abs(gain) >= 0.005 else 'under 1'} {'more' if gain > 0 else 'fewer'}"
