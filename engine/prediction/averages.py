"""A model's mean prediction for some patients: one profile, a group, or a whole cohort."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients, count_of, take
from engine.numerics.inference import log_log_limits
from engine.prediction.model import Model, patient_blocks
from engine.prediction.restricted_mean import restricted_mean
from engine.progress import Progress, portion, silent

# Patients x jumps up to which every patient's step curve is summed exactly.
MOST_EXACT_CELLS = 20_000_000
FEWEST_EXACT_PATIENTS, SMOOTH_NODES = 100, 24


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
    """Of very many step curves, the area by quadrature, corrected by its error in a sample of the patients."""
    count, jumps = count_of(patients), model.jump_times()
    exact = count if jumps is None else max(MOST_EXACT_CELLS // max(len(jumps), 1), FEWEST_EXACT_PATIENTS)
    if count <= exact:
        return _exact_mean(model, patients, to, survived, progress)
    sample = take(patients, np.linspace(0, count - 1, exact).astype(np.intp))
    mean = _exact_mean(model, sample, to, survived, portion(progress, 0, 0.4))
    start = model.check_times(np.array([to]), survived)
    nodes, weights = np.polynomial.legendre.leggauss(SMOOTH_NODES)
    times = start + (to - start) * (nodes + 1) / 2
    excess = mean_risk(model, sample, times, start, portion(progress, 0.4, 0.5))
    excess -= mean_risk(model, patients, times, start, portion(progress, 0.5, 1))
    return mean + float(weights @ excess[:, -1]) * (to - start) / 2


def _exact_mean(model: Model, patients: Patients, to: float, survived: float | None, progress: Progress) -> float:
    total, done, jumps = 0.0, 0, model.jump_times()
    for block in patient_blocks(patients, 100 if jumps is None else len(jumps) // 30):
        progress(done / count_of(patients), "Computing the restricted mean")
        total += float(restricted_mean(model, block, to, survived).sum())
        done += count_of(block)
    return total / done
