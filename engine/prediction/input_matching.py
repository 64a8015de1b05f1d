"""Which of a spreadsheet's columns and values stand for each input of a calculator."""

from collections.abc import Collection, Iterable, Mapping

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.columns import Column, Labels, Patients, number_text
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import CheckedPatients, check_inputs, choice_named, level_key
from engine.prediction.inputs import ChoiceInput, Input
from engine.prediction.typed_values import folded
from engine.results.phrases import quoted, suggestion


class InputSource(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    column: str | None = None  # by default, the one named like the input
    levels: dict[str, tuple[str | float, ...]] = {}  # the cells that mean each choice, where they are spelt otherwise
    value: str | float | None = None  # instead of a column: the same for everyone, such as "unknown"


# By input name, as in a study file. A plain string is a column.
InputMatches = dict[str, str | InputSource]


def column_named_like(item: Input, columns: Iterable[str]) -> str | None:
    """The one column with the input's name, or else its label, in any letter case."""
    names = list(columns)
    if item.name in names:
        return item.name
    for wanted in (folded(item.name), folded(item.label)):
        if found := [name for name in names if folded(name) == wanted]:
            return found[0] if len(found) == 1 else None
    return None


def input_sources(calculator: Calculator, columns: Collection[str], matches: InputMatches) -> dict[str, InputSource]:
    """A column or a value for each input. Only an input that is not always needed may be left without."""
    inputs = {item.name: item for item in calculator.inputs}
    stated = {}
    for name, match in matches.items():
        source = InputSource(column=match) if isinstance(match, str) else match
        stated[_the_one(name, inputs, "The model has no input")] = source
    sources, unmatched = {}, []
    for name, item in inputs.items():
        source = stated.get(name, InputSource())
        if source.value is not None:
            if source.column is not None:
                raise Refusal(f'The input "{name}" is given both a column and a value.', "Keep one of them.")
            sources[name] = source
        elif source.column is not None:
            column = _the_one(source.column, columns, f'For the input "{name}", there is no column')
            sources[name] = msgspec.structs.replace(source, column=column)
        elif found := column_named_like(item, columns):
            sources[name] = msgspec.structs.replace(source, column=found)
        elif item.block is None and not item.asked_when:
            unmatched.append(name)
    if unmatched:
        raise Refusal(
            f"No column was found for the model's {'input' if len(unmatched) == 1 else 'inputs'} {quoted(unmatched)}.",
            f'Choose one for each; in a study file, as inputs = {{ {unmatched[0]} = "COLUMN" }}.',
        )
    return sources


def columns_needed(sources: Mapping[str, InputSource]) -> list[str]:
    return list(dict.fromkeys(source.column for source in sources.values() if source.column is not None))


def match_levels(item: ChoiceInput, cells: Iterable[str], source: InputSource) -> dict[str, str | None]:
    """The choice that each distinct cell stands for, if any."""
    stated: dict[str, str] = {}
    for name, spellings in source.levels.items():
        if (value := choice_named(item, name)) is None:
            known = [choice.value for choice in item.choices]
            raise Refusal(f'The input "{item.name}" has no level "{name}".', suggestion(name, known))
        for text in map(_text, spellings):
            if stated.setdefault(text, value) != value:
                raise Refusal(f'"{text}" is listed under two levels of the input "{item.name}".', "Keep one of them.")
    alike = {level_key(text): value for text, value in stated.items()}
    return {cell: stated.get(cell) or alike.get(level_key(cell)) or choice_named(item, cell) for cell in cells}


def match_patients(
    calculator: Calculator,
    columns: Patients,
    sources: Mapping[str, InputSource],
    count: int,
    survived: FloatArray | None = None,
) -> CheckedPatients:
    """The patients as the model reads them, with what is wrong for whom. `columns` holds `columns_needed`."""
    given: dict[str, Column] = {}
    for item in calculator.inputs:
        if (source := sources.get(item.name)) is None:
            continue
        if source.column is None:
            assert source.value is not None
            given[item.name] = Labels(np.zeros(count, np.int32), (_text(source.value),))
        elif isinstance(item, ChoiceInput):
            labels = columns[source.column].as_labels()
            choices = match_levels(item, labels.levels, source)
            given[item.name] = Labels(labels.codes, tuple(choices[cell] or cell for cell in labels.levels))
        elif source.levels:
            raise Refusal(f'The input "{item.name}" is a number, so it has no levels.', "Give only its column.")
        else:
            given[item.name] = columns[source.column]
    return check_inputs(calculator, given, count, survived)


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else number_text(cell)


def _the_one(name: str, known: Collection[str], lacking: str) -> str:
    found = [name] if name in known else [other for other in known if folded(other) == folded(name)]
    if len(found) != 1:
        raise Refusal(f'{lacking} "{name}".', suggestion(name, known))
    return found[0]
