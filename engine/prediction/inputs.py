"""What a calculator asks about a patient. The form is built from these."""

from typing import Literal

import msgspec


class _Input(msgspec.Struct, frozen=True, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    name: str  # the column that the model reads
    label: str
    help: str = ""
    role: Literal["age", "sex"] | None = None  # age at the start in years, and sex, for the general population
    block: str | None = None  # inputs of an optional block are given all together or not at all
    known_at: float = 0.0  # years after the start


class NumberInput(_Input, frozen=True, kw_only=True, tag="number"):
    minimum: float
    maximum: float
    unit: str = ""
    whole: bool = False
    usual: tuple[float, float] | None = None  # outside this, the result carries a caution


class Choice(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    value: str  # the level that the model reads
    label: str
    sex: Literal["male", "female"] | None = None  # what it means, in the input whose role is sex


class ChoiceInput(_Input, frozen=True, kw_only=True, tag="choice"):
    choices: tuple[Choice, ...]


Input = NumberInput | ChoiceInput
