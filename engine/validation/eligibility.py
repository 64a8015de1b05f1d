"""Which of a cohort's patients a model can score, with their values as it reads them."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.cohort.cohort import SEXES, Cohort
from engine.columns import Column, Numbers
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import Fault, InputProblem, known_at, range_text
from engine.prediction.input_matching import InputMatches, columns_needed, input_sources, match_patients
from engine.prediction.inputs import NumberInput
from engine.results.phrases import counted


@dataclass(frozen=True, slots=True, eq=False)
class Outside:
    """Patients who were scored although one of their numbers lies outside the range the model was fitted to."""

    input: NumberInput
    lines: IntArray


@dataclass(frozen=True, slots=True, eq=False)
class Eligible:
    cohort: Cohort
    inputs: dict[str, Column]  # for every line of the cohort's source
    outside: tuple[Outside, ...]
    cautions: tuple[str, ...]

    def patients(self, cohort: Cohort) -> dict[str, Column]:
        """The inputs of some of these patients. A model with none still needs a column to count them by."""
        lines = slice(None) if np.array_equal(cohort.lines, np.arange(len(cohort.source.rows))) else cohort.lines
        return {name: column.take(lines) for name, column in self.inputs.items()} or {"": Numbers(cohort.time)}

    def under_input_names(self, cohort: Cohort) -> Cohort:
        """Some of these patients with the model's inputs among their columns, as refitting needs."""
        source = cohort.source
        questions = {name: asked for name, asked in source.questions.items() if name not in self.inputs}
        return replace(cohort, source=replace(source, columns={**source.columns, **self.inputs}, questions=questions))


def eligible(
    calculator: Calculator, cohort: Cohort, matches: InputMatches, survived: float, *, leave_out_outside: bool = False
) -> Eligible:
    source = cohort.source
    sources = input_sources(calculator, source.columns, matches)
    needed = columns_needed(sources)
    cohort.take(cohort.lines[:0]).patients(needed)  # asks any open question about them
    columns, size = {name: source.columns[name] for name in needed}, len(source.rows)
    checked = match_patients(calculator, columns, sources, size, np.array(survived))
    if calculator.sex is not None and cohort.sex is not None:
        other_sex = cohort.sex.codes == 1 - SEXES.index(calculator.sex)
        cohort = cohort.leave_out(other_sex, f"the model is for {calculator.sex} patients")
    outside, cautions = [], []
    for problem in checked.problems:
        if problem.input.block is not None and known_at(calculator, problem.input) > survived + slack(survived):
            continue  # the model does without that block, and choosing patients by it would use their future
        which = problem.which[cohort.lines]
        if problem.fault is Fault.OUTSIDE and not (calculator.origin.published or leave_out_outside):
            assert isinstance(problem.input, NumberInput)
            outside.append(Outside(problem.input, cohort.lines[which]))
        elif which.any():
            cohort = _without(cohort, which, problem)
            if problem.fault is Fault.UNREADABLE:
                cautions.append(
                    f"{problem.reason} That left out {counted(int(which.sum()), 'patient')}. "
                    "If it is another way to write one of the model's values, match it under inputs."
                )
    return Eligible(cohort, checked.patients, tuple(outside), tuple(cautions))


def _without(cohort: Cohort, which: BoolArray, problem: InputProblem) -> Cohort:
    item = problem.input
    if which.all():
        remedy = "Check which column, and which of its values, is matched to this input."
        if problem.fault is Fault.TOO_EARLY:
            remedy = "Start from a time already survived that is at least as long."
        raise Refusal(f"No patients are left to score. {problem.reason}", remedy)
    if problem.fault is Fault.MISSING:
        return cohort.leave_out(which, f'no value for "{item.name}"')
    if problem.fault is Fault.OUTSIDE and isinstance(item, NumberInput):
        whole = "whole numbers from " if item.whole else ""
        return cohort.leave_out(which, f'"{item.name}" is outside the model\'s range ({whole}{range_text(item)})')
    return cohort.leave_out(which, problem.reason.rstrip("."))
