"""A set of models, one for each combination of the optional blocks of inputs."""

from collections.abc import Iterator

import msgspec
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.columns import Column, Labels, Patients, count_of, take
from engine.numerics.risk_sets import slack
from engine.prediction.model import Model, StoredModel


class Detail(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    """A further model of the same patients, shown to the clinician alone."""

    label: str
    model: Model


class Variant(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    blocks: tuple[str, ...]
    model: Model  # what the patient sees; its span starts at the landmark, if its blocks need one
    details: tuple[Detail, ...] = ()


class Score(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A class that the models read, worked out from yes-or-no inputs: comorbidity from conditions."""

    name: str
    weights: dict[str, float]  # by input
    cuts: tuple[float, ...]  # a sum above each is in the next class
    levels: tuple[str, ...]  # the class with no condition, then one more than there are cuts
    absent: str = "no"
    present: str = "yes"

    def classes(self, patients: Patients) -> Labels:
        answers = [patients[name].as_labels().with_levels((self.absent, self.present)).codes for name in self.weights]
        total = sum(weight * (codes == 1) for weight, codes in zip(self.weights.values(), answers, strict=True))
        above = sum((total > cut + slack(abs(cut)) for cut in self.cuts), np.zeros(len(answers[0]), np.int32))
        codes = np.where(np.max(answers, axis=0) == 1, 1 + above, 0)
        return Labels(np.where(np.min(answers, axis=0) < 0, -1, codes), self.levels)


class OptionalBlocksModel(StoredModel, frozen=True, kw_only=True, tag="optional_blocks"):
    """Each patient is scored by the variant of the blocks given, so an empty block is never read as its reference.

    A block given in part gives NaN. One whose landmark lies after the time survived is not known yet, and not used.
    """

    blocks: dict[str, tuple[str, ...]]  # each block's inputs
    variants: tuple[Variant, ...]
    scores: tuple[Score, ...] = ()

    def known_at(self, block: str) -> float:
        return min((variant.model.span[0] for variant in self.variants if block in variant.blocks), default=0.0)

    def with_scores(self, patients: Patients) -> dict[str, Column]:
        """The columns that the variants read. A class that is given ready-made is kept."""
        derived = {score.name: score.classes(patients) for score in self.scores if score.name not in patients}
        return {**patients, **derived}

    def variants_for(self, patients: Patients, survived: float) -> Iterator[tuple[Variant, BoolArray]]:
        """Each variant in use, and for which patients."""
        nobody = np.zeros(count_of(patients), bool)
        given = {
            block: np.array([~patients[name].missing if name in patients else nobody for name in names])
            for block, names in self.blocks.items()
            if self.known_at(block) <= survived + slack(survived)
        }
        for variant in self.variants:
            which = ~nobody if given.keys() >= set(variant.blocks) else nobody
            for block, values in given.items():
                which = which & (values.all(axis=0) if block in variant.blocks else ~values.any(axis=0))
            if which.any():
                yield variant, which

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        return self.risk(patients, times)

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        start = self.check_times(times, survived)
        scored = self.with_scores(patients)
        risks = np.full((count_of(patients), len(times), len(self.outcomes)), np.nan)
        for variant, which in self.variants_for(patients, start):
            risks[which] = variant.model.risk(take(scored, which), times, start)
        return risks

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray | None:
        start = self.check_times(times, survived)
        for variant, which in self.variants_for(patients, start):
            if which.all():
                return variant.model.risk_se(self.with_scores(patients), times, start)
        return None  # the covariance between variants is not known

    def jump_times(self) -> FloatArray | None:
        jumps = [times for variant in self.variants if (times := variant.model.jump_times()) is not None]
        return np.unique(np.concatenate(jumps)) if len(jumps) == len(self.variants) else None
