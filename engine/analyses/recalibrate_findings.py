"""All that one recalibration found, ready to be put into words, tables and plots."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.analyses.request import NamedModel
from engine.cohort.cohort import Cohort
from engine.fitting.fit import Fit
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning
from engine.prediction.wording import ALL_CAUSES
from engine.validation.recalibration import Comparison
from engine.validation.updating import Updating
from engine.validation.windows import Period


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Recalibrated:
    parent: NamedModel
    calculator: Calculator
    pool: Cohort  # all the follow-up that the window was cut from
    window: Period | None  # None is all of it
    horizon: float | None
    fit: Fit
    period: Fit | None
    target_period: Period | None
    comparison: Comparison
    updating: Updating | None
    cautions: Sequence[str]

    @property
    def labels(self) -> dict[str, str]:
        """For each version of the model that was made."""
        original = "Original" if self.parent.fit is None else "Cohort"
        names = {"cohort": original, "period": "Period", "recalibrated": "Recalibrated"}
        return {name: names[name] for name in self.comparison.versions}

    @property
    def quantity(self) -> str:
        """What one minus the risk is called."""
        outcome = self.comparison.target.outcome
        if outcome.meaning is Meaning.NET:
            return "net survival" if outcome.excess else f"net survival, {outcome.cause}"
        if outcome.meaning is Meaning.COMPLETE and (outcome.cause == ALL_CAUSES or len(self.fit.model.outcomes) == 1):
            return outcome.wording.event_free
        return f"not {outcome.wording.cause(outcome.cause)}"
