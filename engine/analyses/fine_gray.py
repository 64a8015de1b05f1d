"""The Fine-Gray analysis."""

from typing import ClassVar

import numpy as np

from engine.analyses.cox import HazardsRequest
from engine.analyses.model_request import FamilyReport
from engine.analyses.request import Context
from engine.cohort.cohort import Cohort
from engine.fitting.fine_gray import fit_fine_gray
from engine.fitting.fit import Fit
from engine.progress import Progress


class FineGrayRequest(HazardsRequest, frozen=True, kw_only=True, tag="fine_gray"):
    by_cause_only: ClassVar[bool] = True
    has_true_likelihood: ClassVar[bool] = False

    def fit(self, cohort: Cohort, context: Context, progress: Progress) -> Fit:
        cohort = cohort.complete(self.columns())
        return fit_fine_gray(cohort, self.terms(cohort), self.cause, progress=progress)

    def report(self, fit: Fit, context: Context, progress: Progress) -> FamilyReport:
        cohort = fit.cohort
        weights = (
            "Geskus's weights for censoring and delayed entry, and sandwich errors that take the weights as known"
            if cohort.entry is not None and np.ptp(cohort.entry)
            else "Kaplan-Meier weights for censoring, and sandwich errors that allow for estimating the weights"
        )
        unopposed = np.count_nonzero(np.bincount(cohort.status)[1:]) == 1
        return FamilyReport(
            "Fine-Gray model" if len(fit.estimates) == 1 else "Fine-Gray models",
            f"A Fine-Gray model of the subdistribution hazard was used, with Breslow's method for ties, {weights}.",
            notes=[
                "A subdistribution hazard ratio above 1 means a higher cumulative risk of that cause. "
                "The log likelihood is weighted, so it and the AIC give no valid test between models.",
                *(["No patient had a competing event, so the coefficients are a Cox model's."] if unopposed else []),
            ],
        )
