"""Whether patients' values are fit for a calculator: the one check behind the form, `calc`, lists and validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.columns import Column, Dates, Labels, Numbers, Patients, number_text
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator
from engine.prediction.inputs import ChoiceInput, Input, NumberInput, holds
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.prediction.typed_values import folded, typed_number
from engine.results.phrases import listed, years


class Fault(Enum):
    MISSING = auto()
    UNREADABLE = auto()  # not a number, or none of the choices
    OUTSIDE = auto()  # a number that the calculator does not accept; the model can still be asked about it
    NOT_OFFERED = auto()  # a treatment that the model does not cover for this patient
    TOO_EARLY = auto()  # not known at the time survived


@dataclass(frozen=True, slots=True, eq=False)
class InputProblem:
    input: Input
    fault: Fault
    reason: str  # a sentence that names the input
    which: BoolArray


@dataclass(frozen=True, slots=True, eq=False)
class CheckedPatients:
    count: int
    patients: dict[str, Column]  # one column for each input, as the model reads it
    asked: dict[str, BoolArray]  # to whom each input applies
    problems: tuple[InputProblem, ...]

    @property
    def usable(self) -> BoolArray:
        usable = np.ones(self.count, bool)
        for problem in self.problems:
            usable &= ~problem.which
        return usable


def check_inputs(
    calculator: Calculator, given: Patients, count: int, survived: FloatArray | None = None
) -> CheckedPatients:
    """`given` has columns named after the inputs, as text or numbers. Those left out are missing for everyone."""
    empty = Numbers(np.full(count, np.nan))
    columns = {item.name: given.get(item.name, empty) for item in calculator.inputs}
    patients: dict[str, Column] = {}
    asked: dict[str, BoolArray] = {}
    problems: list[InputProblem] = []
    for item in calculator.inputs:
        column, applies = columns[item.name], holds(item.asked_when, patients, count)
        needed = applies.copy()
        if item.block is not None:
            needed &= np.any([~columns[o.name].missing for o in calculator.inputs if o.block == item.block], axis=0)
        # Until the inputs that it depends on are known, nothing can be said about it.
        decided = np.all([np.ones(count, bool), *(~patients[name].missing for name in item.asked_when)], axis=0)
        if isinstance(item, NumberInput):
            patients[item.name], found = _read_numbers(item, column, applies)
        else:
            patients[item.name], found = _read_choices(item, column, applies, decided)
        block = f" The inputs of {item.block} are given all together or not at all." if item.block else ""
        found.append((Fault.MISSING, f"{item.label} has no value.{block}", needed & column.missing))
        if survived is not None and (known := known_at(calculator, item)) > 0:
            early = survived < known - slack(known)
            reason = f"{item.label} is not known until {years(known)} after {calculator.wording.start}."
            found.append((Fault.TOO_EARLY, reason, early & needed))
            applies = applies & ~early
        asked[item.name] = applies
        problems += [InputProblem(item, fault, reason, which) for fault, reason, which in found if which.any()]
    return CheckedPatients(count, patients, asked, tuple(problems))


def known_at(calculator: Calculator, item: Input) -> float:
    """When an input may first be given. Those of a block wait for the last of them, and for its landmark."""
    if item.block is None:
        return item.known_at
    model = calculator.model
    landmark = model.known_at(item.block) if isinstance(model, OptionalBlocksModel) else 0.0
    return max(landmark, *(other.known_at for other in calculator.inputs if other.block == item.block))


def choice_named(item: ChoiceInput, text: str) -> str | None:
    """The value of the one choice that `text` spells, by its value or else by its label."""
    if any(choice.value == text for choice in item.choices):
        return text
    key = level_key(text)
    for found in (
        [choice for choice in item.choices if level_key(choice.value) == key],
        [choice for choice in item.choices if key in (level_key(choice.label), choice.sex)],
    ):
        if found:
            return found[0].value if len(found) == 1 else None
    return None


@lru_cache(4096)  # each of a column's levels may be compared with hundreds of choices
def level_key(text: str) -> str:
    """The same for spellings of one value: "Male" and "male", 2 and "2.0"."""
    whole, point, decimals = (key := folded(text)).replace(",", ".").partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and decimals in ("0", "00") else key


def range_text(item: NumberInput) -> str:
    return f"{item.minimum:g} to {item.maximum:g} {item.unit}".strip()


_Found = list[tuple[Fault, str, BoolArray]]
_MOST_NAMED = 20  # unreadable values that get a reason of their own


def _read_numbers(item: NumberInput, column: Column, applies: BoolArray) -> tuple[Numbers, _Found]:
    found: _Found = []
    if isinstance(column, Dates):
        raise Refusal(f"{item.label} needs numbers, but its column holds dates.", "Choose another column.")
    if isinstance(column, Labels):
        numbers, reasons = np.full(len(column.levels) + 1, np.nan), {}
        for code, text in enumerate(column.levels):
            try:
                numbers[code] = typed_number(text)
            except Refusal as refusal:
                reasons[code] = f"{item.label}: {refusal}"
        found += _unreadable(column, reasons, applies, f"{item.label} is not a number.")
        column = Numbers(numbers[column.codes])
    values = np.where(applies, column.values, item.minimum)
    outside = (values < item.minimum) | (values > item.maximum)
    found.append((Fault.OUTSIDE, f"{item.label} must be from {range_text(item)} for this model.", outside))
    if item.whole:
        found.append((Fault.OUTSIDE, f"{item.label} must be a whole number.", ~outside & (np.floor(values) < values)))
    return Numbers(values), found


def _read_choices(item: ChoiceInput, column: Column, applies: BoolArray, decided: BoolArray) -> tuple[Labels, _Found]:
    labels, levels = column.as_labels(), tuple(choice.value for choice in item.choices)
    places = [-1 if (value := choice_named(item, text)) is None else levels.index(value) for text in labels.levels]
    codes = np.array([*places, -1], np.int32)[labels.codes]
    allowed = listed(levels, "or")
    reasons = {
        code: f'{item.label} cannot be "{text}": it must be {allowed}.'
        for code, text in enumerate(labels.levels)
        if places[code] < 0
    }
    found = list(_unreadable(labels, reasons, applies | item.treatment, f"{item.label} must be {allowed}."))
    if item.treatment:
        reason = f"{item.label} is not covered for this patient: {item.unasked}."
        found.append((Fault.NOT_OFFERED, reason, decided & ~applies & (codes > 0)))
    return Labels(np.where(applies, codes, np.where(decided, 0, -1)), levels), found


def _unreadable(
    labels: Labels, reasons: dict[int, str], applies: BoolArray, general: str
) -> Iterator[tuple[Fault, str, BoolArray]]:
    codes = list(reasons)
    for code in codes[:_MOST_NAMED]:
        yield Fault.UNREADABLE, reasons[code], applies & (labels.codes == code)
    if codes[_MOST_NAMED:]:
        yield Fault.UNREADABLE, general, applies & np.isin(labels.codes, codes[_MOST_NAMED:])


def checked_value_text(item: Input, column: Column, row: int = 0) -> str:
    """A checked value as people read it, with its unit."""
    if isinstance(item, NumberInput) and isinstance(column, Numbers):
        return f"{number_text(round(float(column.values[row]), 6))} {item.unit}".strip()
    assert isinstance(item, ChoiceInput)
    return item.choices[int(column.as_labels().codes[row])].label
