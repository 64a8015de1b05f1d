"""The stretch of follow-up over which a step baseline can be estimated: that in which somebody is at risk."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.prediction.hazards import rows_by_stratum
from engine.results.phrases import years

# A gap shorter than this share of the follow-up is no wider than the gaps between events.
NEGLIGIBLE_GAP = 0.005


@dataclass(frozen=True, slots=True)
class Coverage:
    span: tuple[float, float]
    ends: tuple[float, ...]  # for each stratum
    cautions: tuple[str, ...]
    last_begun: int = 0  # the stratum that is the last to have somebody at risk


def coverage(cohort: Cohort, stratum: IntArray | None = None) -> Coverage:
    """From when every stratum has somebody at risk, until a stratum first has nobody."""
    strata = [np.arange(len(cohort))] if stratum is None else [rows for _, rows in rows_by_stratum(stratum)]
    longest = float(cohort.time.max())
    if cohort.entry is None or cohort.entry.max() <= cohort.landmark:
        return Coverage((cohort.landmark, longest), tuple(float(cohort.time[rows].max()) for rows in strata), ())
    negligible = NEGLIGIBLE_GAP * (longest - float(cohort.entry.min()))
    begun = [float(cohort.entry[rows].min()) for rows in strata]
    start = max(begun)
    cautions = []
    if start > cohort.landmark + negligible:
        who = "Nobody" if stratum is None else "In at least one stratum, nobody"
        cautions.append(
            f"{who} is followed before {years(start)}, so predictions are for patients who have survived that long."
        )
    else:
        start = cohort.landmark
    ends = tuple(_first_gap(cohort.entry[rows], cohort.time[rows], start, negligible) for rows in strata)
    if max(ends) < longest:
        cautions.append(
            f"Nobody is at risk just after {years(max(ends))}, so the baseline is unknown there and predictions stop. "
            "Widen the window of follow-up, or start from a later landmark."
        )
    return Coverage((start, max(ends)), ends, tuple(cautions), int(np.argmax(begun)))


def require_start(found: Coverage, start: float, nobody: str = "Nobody") -> None:
    """Refuse a window in which the beginning of a model's span is not seen."""
    if found.span[0] > start or found.span[1] <= start:
        since = f"{years(start)} after their start" if start else "their start"
        raise Refusal(
            f"{nobody} is followed from {since}, so the baseline cannot be estimated again.",
            "Choose a window in which new patients begin their follow-up.",
        )


def _first_gap(entry: FloatArray, time: FloatArray, start: float, negligible: float) -> float:
    order = np.argsort(entry)
    reached = np.maximum.accumulate(time[order])
    gaps = np.flatnonzero(entry[order][1:] > np.maximum(reached[:-1], start) + negligible)
    return float(reached[gaps[0] if gaps.size else -1])
