"""PREDICT breast, independently implemented. Each version's coefficients are in its calculator file."""

from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.columns import Numbers, Patients, count_of, take
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.prediction.inputs import Condition, holds
from engine.prediction.model import StoredModel, patient_blocks
from engine.prediction.terms import Numeric, design_matrix

YEARS = 15
_MICROMETASTASES_ONLY: Condition = {"nodes": ("1",), "micrometastases": ("yes",)}


class Curve(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """coefficient × (f(x) − centre), where x = (value + shift) / scale and f(x) = x^power, times ln x if `log`."""

    column: str
    coefficient: float
    shift: float = 0.0
    scale: float = 1.0
    power: float = 1.0
    log: bool = False
    saturating: bool = False  # f(x) = 1 − exp(−x) instead
    centre: float = 0.0
    when: Condition = {}

    def value(self, patients: Patients) -> FloatArray:
        x = design_matrix([Numeric(self.column, -self.shift, self.scale)], patients)[:, 0]
        with np.errstate(all="ignore"):
            shaped = -np.expm1(-x) if self.saturating else x**self.power * (np.log(x) if self.log else 1.0)
            value = np.where(np.isfinite(shaped) & ~np.isnan(x), self.coefficient * (shaped - self.centre), np.nan)
        return np.where(holds(self.when, patients, len(x)), value, 0.0)


class Equation(msgspec.Struct, frozen=True, kw_only=True, dict=True, forbid_unknown_fields=True):
    """One cause's hazard in each year: the baseline's rise that year, times exp(the patient's index)."""

    baseline_constant: float
    baseline: tuple[Curve, ...]  # of "year"; with the constant, the log cumulative hazard
    constant: float = 0.0
    curves: tuple[Curve, ...]
    levels: dict[str, dict[str, tuple[float, ...]]]  # input -> level -> effect by year, the last holding on

    def hazards(self, patients: Patients) -> FloatArray:
        """Patients x years."""
        index = self.constant + sum(curve.value(patients) for curve in self.curves)
        yearly = np.exp(index)[:, None] * self._baseline_rises
        for name, ratios in self._ratios.items():
            yearly *= ratios[patients[name].as_labels().with_levels(self.levels[name]).codes]
        hazards: FloatArray = yearly
        return hazards

    @cached_property
    def _baseline_rises(self) -> FloatArray:
        # At whole years only: the published curves blow up towards zero.
        years = {"year": Numbers(np.arange(1.0, YEARS + 1))}
        return np.diff(np.exp(self.baseline_constant + sum(curve.value(years) for curve in self.baseline)), prepend=0)

    @cached_property
    def _ratios(self) -> dict[str, FloatArray]:
        """Levels x years, with a last row for a level that is missing or not covered."""
        return {
            name: np.exp([(*row, *row[-1:] * YEARS)[:YEARS] for row in (*levels.values(), (np.nan,))])
            for name, levels in self.levels.items()
        }


class PredictBreastModel(StoredModel, frozen=True, kw_only=True, eq=False, tag="predict_breast"):
    breast: dict[str, Equation]  # by ER status
    other: Equation

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        return self.risk(patients, times)

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        start = int(self.check_times(times, survived))
        weights = _share_of_each_year(start, times)
        blocks = [self._yearly_deaths(some, start) @ weights for some in patient_blocks(patients, YEARS)]
        return np.concatenate(blocks, axis=1).transpose(1, 2, 0)

    def survival_without_the_cancer(self, patients: Patients, times: FloatArray, survived: float) -> FloatArray:
        """Patients x times, were nobody to die of breast cancer. Untreated patients give it without harms."""
        start = int(self.check_times(times, survived))
        return 1 + np.diff(_survival(self.other.hazards(patients), start)) @ _share_of_each_year(start, times)

    def check_times(self, times: FloatArray, survived: float | None) -> float:
        start = super().check_times(times, survived)
        if abs(start - round(start)) > slack(start):
            raise Refusal("PREDICT counts in whole years since surgery.", "Give the number of completed years.")
        return float(round(start))

    def _yearly_deaths(self, patients: Patients, start: int) -> FloatArray:
        """Causes x patients x years after `start`."""
        nodes = design_matrix([Numeric("nodes")], patients)[:, 0]
        half = holds(_MICROMETASTASES_ONLY, patients, len(nodes)) if "micrometastases" in patients else False
        scored = {**patients, "nodes": Numbers(np.where(half, 0.5, nodes))}
        status = patients["er"].as_labels().with_levels(self.breast).codes
        hazards = np.full((count_of(patients), YEARS), np.nan)
        for code, equation in enumerate(self.breast.values()):
            if (which := status == code).any():
                hazards[which] = equation.hazards(take(scored, which))
        alone = np.stack([_survival(hazards, start), _survival(self.other.hazards(scored), start)])
        # The authors' rule: each year's deaths are shared as the two causes' own curves fall in that year.
        falls, deaths = -np.diff(alone), -np.diff(alone[0] * alone[1])
        shared: FloatArray = falls / np.maximum(falls.sum(axis=0), 1e-300) * deaths
        return shared


def _survival(hazards: FloatArray, start: int) -> FloatArray:
    """At `start` and each later whole year."""
    survival: FloatArray = np.exp(-np.cumsum(np.insert(hazards[:, start:], 0, 0.0, axis=1), axis=1))
    return survival


def _share_of_each_year(start: int, times: FloatArray) -> FloatArray:
    """Years x times: risks rise in a straight line between whole years."""
    return np.clip(times - np.arange(start, YEARS)[:, None], 0.0, 1.0)
