"""The stretch of follow-up with enough patients in it for a figure that is handed to a patient."""

import numpy as np
from msgspec.structs import replace

from engine.cohort.cohort import Cohort
from engine.fitting.hazards import stratum_of
from engine.numerics.risk_sets import risk_sets, slack
from engine.prediction.cox import CoxModel
from engine.prediction.fine_gray import FineGrayModel
from engine.prediction.hazards import rows_by_stratum
from engine.prediction.model import Model, StoredModel
from engine.results.phrases import years

# With fewer, one more event moves a curve by over a tenth of its height.
FEWEST_AT_RISK = 10
NEVER_ENOUGH = (
    f"There are never {FEWEST_AT_RISK} patients at risk together, which is too few for the model to become a "
    "calculator."
)


def well_followed(model: Model, cohort: Cohort) -> tuple[Model, str]:
    """The model confined to that stretch of its own cohort; or unchanged, with why it cannot be a calculator."""
    assert isinstance(model, StoredModel)
    first, last = model.span
    groups, limits = [cohort], [last]
    if isinstance(model, CoxModel) and model.strata:
        groups = [cohort.take(rows) for _, rows in rows_by_stratum(stratum_of(cohort, model.strata).codes)]
        limits = list(model.strata_followed_to)
    stretches = [_stretch(group) for group in groups]
    # A smooth baseline is not thrown by a lone early event, as a step is.
    start = first if model.jump_times() is None else max(first, *(start for start, _ in stretches))
    ends = tuple(_as_shown(min(end, limit)) for (_, end), limit in zip(stretches, limits, strict=True))
    if max(ends) <= start:
        return model, NEVER_ENOUGH
    if start > first and isinstance(model, FineGrayModel):
        return model, (
            f"Until {years(start)}, fewer than {FEWEST_AT_RISK} patients had entered follow-up, so the risk from the "
            "start rests on too few for a calculator. Set a landmark after that time."
        )
    if isinstance(model, CoxModel) and model.strata:
        model = replace(model, strata_followed_to=ends)
    return replace(model, span=(start, max(ends))), ""


def reach_notes(fitted: Model, confined: Model) -> list[str]:
    def moved(side: int) -> bool:
        return years(confined.span[side]) != years(fitted.span[side])

    few = f"fewer than {FEWEST_AT_RISK} patients are at risk"
    notes = [f"A calculator starts at {years(confined.span[0])}: before that, {few}."] if moved(0) else []
    return notes + ([f"A calculator stops at {years(confined.span[1])}: after that, {few}."] if moved(1) else [])


def _as_shown(end: float) -> float:
    """7.997 would be shown as 8 years by a calculator that refuses 8."""
    shown = round(end, 2)
    return round(shown - 0.01, 2) if shown >= 1 and shown.is_integer() and shown > end + slack(end) else end


def _stretch(cohort: Cohort) -> tuple[float, float]:
    """From the last event among too few who have entered, until too few remain. It is empty if there never are."""
    sets = risk_sets(cohort.time, cohort.entry)
    enough = sets.at_risk() >= FEWEST_AT_RISK
    if not enough.any():
        return 0.0, 0.0
    thin_events = np.flatnonzero(~enough & (sets.exits(cohort.events()) > 0))
    early, late = np.split(thin_events, [np.searchsorted(thin_events, enough.argmax())])
    end = np.flatnonzero(enough[: late[0] if late.size else None])[-1]
    return float(sets.times[early[-1]]) if early.size else 0.0, float(sets.times[end])
