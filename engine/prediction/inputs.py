"""What a calculator asks about a patient. The form is built from these."""

from typing import Literal

import msgspec
import numpy as np

from engine.arrays import BoolArray
from engine.columns import Patients
from engine.prediction.life_table import Sex

# It holds when each of the inputs named has one of the values listed.
Condition = dict[str, tuple[str, ...]]


class _Input(msgspec.Struct, frozen=True, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    name: str  # the column that the model reads
    label: str
    help: str = ""
    role: Literal["age", "sex"] | None = None  # age at the start in years, and sex, for the general population
    block: str | None = None  # inputs of an optional block are given all together or not at all
    known_at: float = 0.0  # years after the start
    heading: str = ""  # neighbours that share one stand together under it
    asked_when: Condition = {}  # about earlier inputs; otherwise this one does not apply
    unasked: str = ""  # why it does not apply then: "only with radiotherapy"


class NumberInput(_Input, frozen=True, kw_only=True, tag="number"):
    minimum: float
    maximum: float
    unit: str = ""
    whole: bool = False
    usual: tuple[float, float] | None = None  # outside this, the result carries a caution


class Choice(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    value: str  # the level that the model reads
    label: str
    sex: Sex | None = None  # what it means, in the input whose role is sex
    assumed: str = ""  # for a choice such as "unknown", what the model makes of it


class ChoiceInput(_Input, frozen=True, kw_only=True, tag="choice"):
    """Where it does not apply the model reads its first choice, as it reads a number's minimum."""

    choices: tuple[Choice, ...]
    tick_box: bool = False  # two choices, absent then present, shown with the others under its heading
    # Its effect comes from trials, so choices may be compared. The first choice is going without.
    treatment: bool = False


Input = NumberInput | ChoiceInput


def holds(condition: Condition, patients: Patients, count: int) -> BoolArray:
    met = np.ones(count, bool)
    for name, values in condition.items():
        met &= ~patients[name].as_labels().with_levels(values).missing
    return met
