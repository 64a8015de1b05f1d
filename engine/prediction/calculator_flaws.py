"""Whether a calculator's parts fit together, so that a bad one is refused when read and not in front of a patient."""

import contextlib

import numpy as np

from engine.columns import patients_from
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.inputs import ChoiceInput, Input, NumberInput
from engine.prediction.model import Meaning


def calculator_flaw(calculator: Calculator) -> str | None:
    model, earlier = calculator.model, set[str]()
    for item in calculator.inputs:
        if flaw := _input_flaw(item, earlier):
            return f'the input "{item.name}" {flaw}'
        earlier.add(item.name)
    if not 0 <= model.span[0] < model.span[1] <= 1000 or not model.outcomes:
        return "its model has no span of time or no outcome"
    if calculator.treatments and model.meaning is not Meaning.COMPLETE:
        return "it compares treatments, which needs a model of every cause together"
    named = {name for remark in calculator.remarks for name in remark.when}
    named |= {name for each in calculator.comparisons for name in (*each.first, *each.second)}
    if unknown := sorted(named - earlier):
        return f'it speaks of an input "{unknown[0]}" that it does not ask for'
    return _trial_flaw(calculator)


def _input_flaw(item: Input, earlier: set[str]) -> str | None:
    if item.name in earlier:
        return "is listed twice"
    if not earlier >= item.asked_when.keys():
        return "depends on one that does not come before it"
    if isinstance(item, NumberInput):
        return None if item.minimum <= item.maximum else "has a minimum above its maximum"
    values = [choice.value for choice in item.choices]
    if not values or len(set(values)) < len(values) or (item.tick_box and len(values) != 2):
        return "has no usable list of choices"
    return None


def _trial_flaw(calculator: Calculator) -> str | None:
    example = {i.name: i.choices[0].value if isinstance(i, ChoiceInput) else i.minimum for i in calculator.inputs}
    try:
        with contextlib.suppress(Refusal), np.errstate(all="ignore"):
            calculator.model.risk(patients_from([example]), np.array(calculator.model.span[1:]))
    except KeyError as error:
        return f"its model needs an input {error} that it does not ask for"
    except (ValueError, IndexError, TypeError):
        return "its model's coefficients do not fit together"
    return None
