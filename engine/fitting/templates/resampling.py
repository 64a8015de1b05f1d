"""A template's recipe repeated in a bootstrap sample, so that its validation can be corrected for optimism."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.choosing import EACH_CAUSE
from engine.fitting.cox import fit_cox
from engine.fitting.fit import Fit, Refit
from engine.fitting.templates.mapping import with_columns
from engine.fitting.templates.score import DerivedScore
from engine.fitting.templates.variants import FittedVariant
from engine.prediction.optional_blocks import OptionalBlocksModel, Variant
from engine.progress import Progress, portion

Derive = Callable[[Cohort, Progress], DerivedScore | None]


def refitter(
    model: OptionalBlocksModel, fitted: Sequence[FittedVariant], derive: Derive
) -> Callable[[FloatArray, Progress], Refit]:
    """The weights are for the patients of the first variant. Only what a patient sees is fitted again."""
    base = fitted[0].by_cause.cohort

    def fits(derived: DerivedScore | None, progress: Progress) -> list[Fit]:
        classes = {derived.score.name: derived.classes.values} if derived else {}
        parts = (one.by_cause for one in fitted)
        return [fit_cox(with_columns(one.cohort, classes), one.terms, EACH_CAUSE, progress=progress) for one in parts]

    kept: list[Fit] = []  # made on first use, since they hold their design matrices

    def starting_points(weights: FloatArray, progress: Progress) -> tuple[list[Fit], OptionalBlocksModel, bool]:
        if model.scores:  # its weights and cut points were learnt from the same patients
            with suppress(Refusal):
                derived = derive(base.take(np.repeat(np.arange(len(base)), weights.astype(np.intp))), progress)
                if derived and derived.score.levels == model.scores[0].levels:
                    return fits(derived, progress), replace(model, scores=(derived.score,)), True
        kept[:] = kept or fits(None, progress)
        return kept, model, not model.scores

    def refit(weights: FloatArray, progress: Progress) -> Refit:
        starts, scored, sound = starting_points(weights, portion(progress, 0, 0.5))
        by_line = np.zeros(len(base.source.rows))
        by_line[base.lines] = weights
        refits = [start.refit(by_line[start.cohort.lines], portion(progress, 0.5, 1)) for start in starts]
        variants = tuple(
            Variant(blocks=one.blocks, model=again.model) for one, again in zip(model.variants, refits, strict=True)
        )
        return Refit(replace(scored, variants=variants), sound and all(again.sound for again in refits))

    return refit
