"""Predictions from Fine-Gray models. Each outcome has its own, and they know nothing of each other."""

import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients, count_of
from engine.prediction.hazards import HazardsModel


class FineGrayModel(HazardsModel, frozen=True, kw_only=True, tag="fine_gray"):
    @property
    def ratio_name(self) -> str:
        return "subdistribution hazard ratio"

    def risk_after(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        return self.lone_risks(patients, None, times, start)

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        start, stratum = self.check_times(times, survived), np.zeros(count_of(patients), np.intp)
        errors = [
            self.mean_risk_se(patients, stratum, slice(place, place + 1), times, start)[:, 0]
            for place in range(len(self.hazards))
        ]
        # Separate models give no error for their sum.
        return np.column_stack([*errors, errors[0] if len(errors) == 1 else np.full(len(times), np.nan)])
