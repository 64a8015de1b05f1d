"""The one question that every model answers, published or fitted here."""

from collections.abc import Iterator
from enum import StrEnum

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients, count_of, take
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.results.phrases import years

# Small enough for a predictor's working arrays to stay in the processor's cache.
_CELLS_PER_BLOCK = 60_000


class Meaning(StrEnum):
    COMPLETE = "complete"  # all-cause, or every cause together: one minus the sum of the risks is "alive"
    ONE_AMONG_OTHERS = "one_among_others"  # Fine-Gray: risk from the start only, and no survival
    NET = "net"  # as if no other cause of death existed


class Model:
    """Times are years from the start date. A patient with a missing or unknown input gets NaN."""

    __slots__ = ()

    meaning: Meaning
    outcomes: tuple[str, ...]  # causes' names, or ("all",)
    span: tuple[float, float]  # it is for patients who have survived to the first time, and predicts to the second

    @property
    def ratio_name(self) -> str:
        """What the exponential of a coefficient is."""
        return "hazard ratio"

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        """Risk since the start of the span, shaped patients x times x outcomes."""
        raise NotImplementedError

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        """Risk by each time for those event-free at `survived`, shaped patients x times x outcomes."""
        start = self.check_times(times, survived)
        if start == self.span[0]:
            return self.cumulative_risk(patients, times)
        risks = self.cumulative_risk(patients, np.concatenate([[start], times]))
        with np.errstate(invalid="ignore", divide="ignore"):
            conditional: FloatArray = (risks[:, 1:] - risks[:, :1]) / (1 - risks[:, :1].sum(axis=2, keepdims=True))
        return conditional

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray | None:
        """Standard errors of the patients' *mean* risk, or None where the model has no variances.

        Shaped times x (outcomes + 1), the last being for all outcomes together. Pass one patient for their own.
        """
        return None

    def jump_times(self) -> FloatArray | None:
        """Where the risk jumps, if it is a step function."""
        return None

    def check_times(self, times: FloatArray, survived: float | None) -> float:
        """Refuse what the model cannot answer; return the time survived, which by default is the span's start."""
        first, last = self.span
        start = first if survived is None or abs(survived - first) <= slack(first) else survived
        if not np.isfinite(start) or not np.isfinite(times).all():
            raise Refusal("A time is not a number.")
        if start < first:
            raise Refusal(f"This model is for patients who have already survived {years(first)}.")
        if start > first and self.meaning is Meaning.ONE_AMONG_OTHERS:
            raise Refusal(
                "This model gives the risk of one cause from the start only, not after a time already survived.",
                "Use a model of every cause together.",
            )
        if (times > last + slack(last)).any() or start > last:
            raise Refusal(f"This model predicts no further than {years(last)} from the start.")
        if (times < start - slack(start)).any():
            raise Refusal(f"A time to predict for comes before the {years(start)} already survived.")
        return start


class StoredModel(
    msgspec.Struct, Model, frozen=True, kw_only=True, eq=False, dict=True, tag_field="kind", forbid_unknown_fields=True
):
    """What each family extends, tagged with its kind: its fields are what a calculator file holds."""

    meaning: Meaning
    outcomes: tuple[str, ...]
    span: tuple[float, float]

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


def patient_blocks(patients: Patients, cells_each: int) -> Iterator[Patients]:
    """The patients in order, a few at a time, so that memory does not grow with patients x times."""
    size = max(_CELLS_PER_BLOCK // max(cells_each, 1), 1)
    for first in range(0, max(count_of(patients), 1), size):
        yield take(patients, slice(first, first + size))
