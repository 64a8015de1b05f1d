"""A recalibrated model as a calculator of its own, which names its parent, its window and its data."""

from collections.abc import Sequence

import msgspec

from engine.analyses.draft_calculator import UNDESCRIBED, origin_of
from engine.cohort.selection import Keep
from engine.fitting.fit import Fit
from engine.prediction.calculator import Calculator
from engine.prediction.model import Model
from engine.results.phrases import counted, listed
from engine.results.small_counts import hide_in_text
from engine.validation.windows import Period, followed_over


def recalibrated_calculator(
    name: str, parent: Calculator, fit: Fit, model: Model, window: Period | None, filters: Sequence[Keep] | None
) -> Calculator:
    """`filters` say who the patients were, where the parent is a draft that describes only its own."""
    cohort, events = fit.cohort, sum(part.events for part in fit.estimates)
    if window is None and cohort.start is not None:
        window = followed_over(cohort)
    lineage = f"{parent.name} {parent.version}"
    origin = msgspec.structs.replace(
        origin_of(cohort, f"Recalibrated with Survival Desk from: {parent.origin.source}", events),
        simulated=cohort.source.simulated or parent.origin.simulated,
        parent=lineage,
        window=None if window is None else (str(window.first), str(window.last)),
    )
    about = (
        f'This is "{parent.title}" ({lineage}) with its baseline estimated again from '
        f"{counted(len(cohort), 'patient')} and {counted(events, cohort.wording.event_noun)}"
        f"{f', followed in {window}' if window else ''}. The effects of the inputs are the original's. "
        "The original's validations do not apply to it."
    )
    limited = f", among whom {listed(map(str, filters))}" if filters else ""
    like_these = f"{UNDESCRIBED} {len(cohort):,} to whom the model was recalibrated{limited}."
    return msgspec.structs.replace(
        parent,
        for_whom=parent.for_whom if filters is None else like_these,
        name=f"{name}-recalibrated" if name.casefold() == parent.name.casefold() else name,
        title=f"{parent.title}, recalibrated",
        version="1",
        model=model,
        origin=origin,
        validations=(),
        about=(
            *map(hide_in_text, (about, *fit.notes, *fit.cautions)),
            *(f"About the original: {text}" for text in parent.about),
        ),
    )
