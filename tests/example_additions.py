"""All that a new family of model, and a new analysis, have to write. Each then takes one entry in the register."""

from typing import Annotated

import numpy as np

from engine.analyses.asks import Ask, Control
from engine.analyses.model_request import FamilyReport, ModelRequest
from engine.analyses.request import Findings, Request
from engine.arrays import FloatArray
from engine.fitting.fit import Estimates, Fit, Refit
from engine.numerics.newton import maximise
from engine.prediction.model import Meaning, StoredModel
from engine.prediction.terms import Term, design_matrix, design_names
from engine.results.result import Result

POWERS = {"exponential": 1, "rayleigh": 2}


class PowerModel(StoredModel, frozen=True, kw_only=True, tag="power"):
    """The cumulative hazard is exp(constant + effects) times a fixed power of time."""

    terms: tuple[Term, ...]
    coefficients: FloatArray
    power: int

    def cumulative_risk(self, patients, times):
        rates = np.exp(self.coefficients[0] + design_matrix(self.terms, patients) @ self.coefficients[1:])
        return -np.expm1(-np.outer(rates, times**self.power))[:, :, None]


class PowerRequest(ModelRequest, frozen=True, kw_only=True, tag="power"):
    distribution: Annotated[str, Ask("Shape", {name: name.title() for name in POWERS}, folded=False)] = "exponential"

    def fit(self, cohort, context, progress):
        cohort = cohort.complete(self.columns())
        terms, events, power = self.terms(cohort), cohort.events(), POWERS[self.distribution]
        design = np.column_stack([np.ones(len(cohort)), design_matrix(terms, cohort.patients(self.columns()))])

        def maximum(weights):
            def likelihood(values):
                expected, seen = weights * np.exp(design @ values) * cohort.time**power, weights * events
                return seen @ design @ values - expected.sum(), (seen - expected) @ design, design.T * expected @ design

            found = maximise(likelihood, np.zeros(design.shape[1]))
            shared = {"meaning": Meaning.COMPLETE, "outcomes": ("all",), "span": (0.0, float(cohort.time.max()))}
            return found, PowerModel(**shared, terms=terms, coefficients=found.estimate, power=power)

        def refit(weights, _progress):
            again, model = maximum(weights)
            return Refit(model, again.converged)

        found, model = maximum(np.ones(len(cohort)))
        names = ("constant", *design_names(terms))
        part = Estimates(
            "all", len(cohort), int(events.sum()), names, found.estimate, found.covariance, found.loglik, 0
        )
        return Fit(model, cohort, self.columns(), (part,), refit, terms)

    def report(self, fit, context, progress):
        return FamilyReport("Power model", "A hazard that follows a power of time was used.")


class RateRequest(Request, frozen=True, kw_only=True, tag="rate"):
    per: Annotated[int, Ask("Person-years", Control.WHOLE_NUMBER)] = 100

    def run(self, context, progress):
        cohort = self.patients(context, progress)
        rate = self.per * cohort.events().sum() / cohort.person_years
        return Findings(Result(title="Rate", headline=f"{rate:.1f} events in {self.per} person-years."))
