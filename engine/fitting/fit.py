"""What fitting gives, whatever the family."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.prediction.model import Model
from engine.prediction.terms import Term
from engine.progress import Progress


@dataclass(frozen=True, slots=True, eq=False)
class Estimates:
    """One likelihood's worth: a model of each cause has one for every cause."""

    cause: str
    n: int
    events: int
    names: tuple[str, ...]
    values: FloatArray
    covariance: FloatArray
    loglik: float
    seconds: float  # from design matrix to standard errors

    @property
    def se(self) -> FloatArray:
        return np.sqrt(np.diag(self.covariance))

    @property
    def aic(self) -> float:
        return 2 * len(self.values) - 2 * self.loglik


@dataclass(frozen=True, slots=True, eq=False)
class Refit:
    model: Model  # good for `risk`; it may lack variances
    sound: bool  # it converged and nothing diverged


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A model that converged. One that did not is a Refusal that names the column or level."""

    model: Model
    cohort: Cohort  # the patients used
    columns: tuple[str, ...]  # the model's inputs
    estimates: tuple[Estimates, ...]
    # The same recipe, selection included, with a weight for each patient: a bootstrap sample. It never refuses.
    refit: Callable[[FloatArray, Progress], Refit]
    terms: tuple[Term, ...] = ()  # those whose design columns are among the estimates' names get ratios and tests
    cautions: Sequence[str] = ()
    notes: Sequence[str] = ()
    unpublishable: str = ""  # why it may not become a calculator, if so
