"""A model's mean prediction for some patients: one profile, a group, or a whole cohort."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients, count_of
from engine.numerics.inference import log_log_limits
from engine.prediction.model import Model, patient_blocks
from engine.prediction.restricted_mean import restricted_mean
from engine.progress import Progress, silent


@dataclass(frozen=True, slots=True, eq=False)
class MeanRisk:
    """Each is shaped times x (outcomes + 1), the last being every outcome together. NaN where it is not known."""

    risk: FloatArray
    se: FloatArray
    lower: FloatArray
    upper: FloatArray


def mean_risk(
    model: Model, patients: Patients, times: FloatArray, survived: float | None, progress: Progress = silent
) -> FloatArray:
    total, done = np.zeros((len(times), len(model.outcomes))), 0
    for block in patient_blocks(patients, len(times) // 8):
        progress(done / count_of(patients), "Predicting")
        total += model.risk(block, times, survived).sum(axis=0)
        done += count_of(block)
    return np.column_stack([total, total.sum(axis=1)]) / done


def mean_risk_with_limits(
    model: Model, patients: Patients, times: FloatArray, survived: float | None, progress: Progress = silent
) -> MeanRisk:
    risk = mean_risk(model, patients, times, survived, progress)
    se = model.risk_se(patients, times, survived)
    se = np.full_like(risk, np.nan) if se is None else se
    # The limits are those of the chance of escaping the outcome, as for any survival curve.
    lowest, highest = log_log_limits(1 - risk, se)
    unknown = np.isnan(se)
    return MeanRisk(risk, se, np.where(unknown, np.nan, 1 - highest), np.where(unknown, np.nan, 1 - lowest))


def mean_restricted_mean(
    model: Model, patients: Patients, to: float, survived: float | None, progress: Progress = silent
) -> float:
    total, done = 0.0, 0
    for block in patient_blocks(patients, 100):
        progress(done / count_of(patients), "Computing the restricted mean")
        total += float(restricted_mean(model, block, to, survived).sum())
        done += count_of(block)
    return total / done
