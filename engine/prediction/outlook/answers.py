"""One patient's typed answers: checked, and put back into words."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from engine.arrays import BoolArray
from engine.columns import Labels, Numbers
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import CheckedPatients, Fault, check_inputs, checked_value_text, range_text
from engine.prediction.inputs import ChoiceInput, Input, NumberInput
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.results.phrases import capitalised, listed

Answers = Mapping[str, str]


def check_answers(calculator: Calculator, rows: Sequence[Answers], survived: float | None) -> CheckedPatients:
    given = {item.name: Labels.of(row.get(item.name, "").strip() or None for row in rows) for item in calculator.inputs}
    return check_inputs(calculator, given, len(rows), None if survived is None else np.full(len(rows), survived))


def accepted(calculator: Calculator, rows: Sequence[Answers], survived: float, whose: str = "") -> CheckedPatients:
    checked = check_answers(calculator, rows, survived)
    if checked.problems:
        missing = [problem.input for problem in checked.problems if problem.fault is Fault.MISSING]
        reasons = [f"{p.reason[:-1]} ({p.input.name})." for p in checked.problems if p.fault is not Fault.MISSING]
        reasons += [f"A value is missing for {listed(map(_how_to_give, missing))}."] if missing else []
        partly = any(item.block for item in missing)
        raise Refusal(whose + " ".join(reasons), "Give all the inputs of an optional group, or none." if partly else "")
    return checked


def input_lines(calculator: Calculator, checked: CheckedPatients) -> list[tuple[str, str]]:
    """The first patient's inputs. Tick boxes share a line, and so does a block that was left empty."""

    def together(item: Input) -> tuple[str, str]:
        if item.block is not None and checked.patients[item.name].missing[0]:
            return "empty", item.block
        return ("ticks", item.heading) if isinstance(item, ChoiceInput) and item.tick_box else ("one", item.name)

    lines = []
    for (kind, name), group in groupby(calculator.inputs, together):
        items = list(group)
        if kind == "empty":
            lines.append((capitalised(name), "left empty, so not used"))
        elif kind == "ticks":
            ticked = [item.label for item in items if checked.patients[item.name].as_labels().codes[0] == 1]
            lines.append((name or "Ticked", ", ".join(ticked) or "None"))
        else:
            lines.append((full_label(calculator, items[0]), _answer_text(items[0], checked)))
    if isinstance(calculator.model, OptionalBlocksModel):
        for score in calculator.model.scores:
            classes = calculator.model.with_scores(checked.patients)[score.name].as_labels()
            if not classes.missing[0]:
                lines.append((f"{capitalised(score.name)} class", classes.levels[classes.codes[0]]))
    return lines


def full_label(calculator: Calculator, item: Input) -> str:
    """A bare "Age" would be taken for the age today, which years after the start is another number."""
    bare = item.role == "age" and item.label.casefold() == "age"
    return f"{item.label} at {calculator.wording.start}" if bare else item.label


def treatment_text(calculator: Calculator, checked: CheckedPatients, row: int) -> str:
    """The treatments chosen: "hormone therapy (5 years) and chemotherapy (3rd generation)"."""
    chosen = [treatment_name(item, checked, row) for item in chosen_treatments(calculator, checked, row)]
    return capitalised(listed(chosen)) or calculator.untreated


def chosen_treatments(calculator: Calculator, checked: CheckedPatients, row: int) -> list[ChoiceInput]:
    return [item for item in calculator.treatments if checked.patients[item.name].as_labels().codes[row] > 0]


def treatment_name(item: ChoiceInput, checked: CheckedPatients, row: int) -> str:
    details = [checked_value_text(item, checked.patients[item.name], row)] if len(item.choices) > 2 else []
    return " ".join([item.label[:1].lower() + item.label[1:], *(f"({detail})" for detail in details)])


def treatment_inputs(calculator: Calculator) -> list[Input]:
    """What a second choice of treatment may change: the treatments, and inputs such as a dose that go with them."""
    names = {item.name for item in calculator.treatments}
    return [item for item in calculator.inputs if item.name in names or names & item.asked_when.keys()]


def unusual_values(calculator: Calculator, checked: CheckedPatients) -> list[tuple[str, BoolArray]]:
    """Cautions about numbers that are accepted but rare, and whom each is for."""
    found = []
    for item in calculator.inputs:
        if isinstance(item, NumberInput) and item.usual and isinstance(column := checked.patients[item.name], Numbers):
            low, high = item.usual
            usual = f"{low:g} to {high:g} {item.unit}".strip()
            text = f"{item.label} is outside this model's usual range of {usual}, so the estimate is less certain."
            found.append((text, checked.asked[item.name] & ((column.values < low) | (column.values > high))))
    return found


def _answer_text(item: Input, checked: CheckedPatients) -> str:
    column = checked.patients[item.name]
    if not checked.asked[item.name][0] and not (isinstance(item, ChoiceInput) and item.treatment):
        return "does not apply"
    assumed = item.choices[column.as_labels().codes[0]].assumed if isinstance(item, ChoiceInput) else ""
    return f"{checked_value_text(item, column)} ({assumed})" if assumed else checked_value_text(item, column)


def _how_to_give(item: Input) -> str:
    allowed = range_text(item) if isinstance(item, NumberInput) else listed((c.value for c in item.choices), "or")
    return f"{item.name} ({allowed})"
