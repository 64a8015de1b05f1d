"""Which column of a cohort holds each of a template's variables, and which level each of its values means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from engine.cohort.cohort import Cohort, Source
from engine.columns import Column, Labels, Numbers
from engine.errors import Option, Question, Refusal, Unanswered
from engine.fitting.choosing import refuse_outcome_columns
from engine.fitting.templates.recipe import Level, Template, Variable
from engine.prediction.typed_values import folded
from engine.results.phrases import quoted, suggestion

NOT_GIVEN = ""  # as a column, the cohort lacks the variable; as a level, the value means missing
MOST_CODES = 12  # a numeric column with more different values holds measurements
MOST_VALUES_ASKED = 40


@dataclass(frozen=True, slots=True, eq=False)
class Mapped:
    variable: Variable
    column: str
    values: Column  # for every line of the source; labels are in the template's order and the cohort's spelling
    levels: Mapping[str, Level]  # by that spelling
    reading: str  # how the cells were read, in words
    derived: bool = False  # worked out from other inputs, so not asked for


def find_columns(template: Template, source: Source, stated: Mapping[str, str]) -> dict[str, str]:
    """The column of each variable that has one: as stated, or else by its role or its heading."""
    found = {item.name: stated.get(item.name, _column_like(item, source)) for item in template.mappable}
    if score := template.score:
        conditions = [item.name for item in score.conditions]
        # A stray column named like one condition must not displace a ready-made class.
        most_are_given = 2 * sum(bool(found[name]) for name in conditions) > len(conditions)
        if score.variable not in stated and most_are_given:
            found[score.variable] = NOT_GIVEN
        if found[score.variable]:
            found |= dict.fromkeys(conditions, NOT_GIVEN)
    return {name: column for name, column in found.items() if column}


def map_variables(
    template: Template, cohort: Cohort, stated: Mapping[str, str], answers: Mapping[str, Mapping[str, str]]
) -> dict[str, Mapped]:
    """By variable. Asks about each value whose level is not plain."""
    variables = {item.name: item for item in template.mappable}
    for name in (*stated, *answers):
        if name not in variables:
            raise Refusal(f'The template has no variable "{name}".', suggestion(name, variables))
    found = find_columns(template, cohort.source, stated)
    columns = {name: cohort.source.heading(column) for name, column in found.items()}
    scored = template.score and any(item.name in columns for item in template.conditions) and template.score.variable
    for item in template.variables:
        if item.block is None and item.name not in (*columns, *stated, scored):
            raise Refusal(
                f'No column was found for "{item.label}".',
                f'Choose its column, or say that the cohort has none (columns.{item.name} = "" in a study file).',
            )
    used = list(columns.values())
    if twice := [column for column in dict.fromkeys(used) if used.count(column) > 1]:
        raise Refusal(f"{quoted(twice)} is chosen for two variables.", "Give each variable its own column.")
    refuse_outcome_columns(cohort, used)
    cohort.patients(used)  # asks the columns' open questions
    return {name: _mapped(variables[name], column, cohort, answers.get(name, {})) for name, column in columns.items()}


def with_columns(cohort: Cohort, columns: Mapping[str, Column]) -> Cohort:
    return replace(cohort, source=replace(cohort.source, columns={**cohort.source.columns, **columns}))


@lru_cache(maxsize=8192)  # the form looks for every variable among every heading at each change
def _plain(text: str) -> str:
    return re.sub(r"[\s_]|(?<=\D)-", "", folded(text))


def _column_like(item: Variable, source: Source) -> str:
    if item.role and item.role in source.roles:
        return source.roles[item.role]
    for heading in (item.name, item.label, *item.aliases):
        if len(alike := [name for name in source.columns if _plain(name) == _plain(heading)]) == 1:
            return alike[0]
    return NOT_GIVEN


def _mapped(item: Variable, name: str, cohort: Cohort, answers: Mapping[str, str]) -> Mapped:
    column = cohort.source.columns[name]
    if not item.choices:
        if not isinstance(column, Numbers):
            raise Refusal(f'"{item.label}" needs numbers, and "{name}" holds something else.', "Choose another column.")
        return Mapped(item, name, column, {}, "numbers")
    if item.bands and isinstance(column, Numbers) and len(np.unique(column.values)) > MOST_CODES:
        codes = np.where(column.missing, -1, np.searchsorted(item.bands, column.values, side="right"))
        levels = {level.value: level for level in item.choices}
        return Mapped(item, name, Labels(codes, tuple(levels)), levels, "measurements, put into the template's bands")
    cells = column.as_labels()
    meanings = _meanings(item, name, cells.take(cohort.lines), cohort, answers)
    commonest_last = sorted(meanings, key=dict(zip(cells.levels, cells.counts.tolist(), strict=True)).__getitem__)
    spelling = {meanings[cell]: cell for cell in commonest_last}
    levels = {spelling[level.value]: level for level in item.choices if level.value in spelling}
    places = {level.value: place for place, level in enumerate(levels.values())}
    recode = np.array([*(places.get(meanings.get(cell, NOT_GIVEN), -1) for cell in cells.levels), -1], np.int32)
    labels = {level.value: level.label for level in item.choices}
    reading = "; ".join(f"{cell} = {labels.get(value, 'missing')}" for cell, value in meanings.items())
    return Mapped(item, name, Labels(recode[cells.codes], tuple(levels)), levels, reading)


def _meanings(item: Variable, name: str, cells: Labels, cohort: Cohort, answers: Mapping[str, str]) -> dict[str, str]:
    """The level that each of the patients' values stands for."""
    present, values = cells.without_empty_levels().levels, [level.value for level in item.choices]
    if len(present) > MOST_VALUES_ASKED:
        raise Refusal(
            f'"{name}" has {len(present):,} different values, and "{item.label}" only {len(values)}.',
            "Choose another column, or group its values first.",
        )
    for value in answers.values():
        if value not in (NOT_GIVEN, *values):
            raise Refusal(f'"{item.label}" has no level "{value}".', suggestion(value, values))
    known = {_plain(text): one.value for one in item.choices for text in (one.value, one.label, *one.spellings)}
    meanings = {cell: known[_plain(cell)] for cell in present if _plain(cell) in known}
    if any(cell.isdigit() and cell not in meanings for cell in present):  # beside a 2, a 1 may well mean no
        meanings = {cell: value for cell, value in meanings.items() if not cell.isdigit()}
    if item.role == "sex" and name == cohort.source.roles.get("sex"):
        sex = cohort.coded_sex()
        coded = {cell: sex.codes[np.argmax(cells.codes == cells.levels.index(cell))] for cell in present}
        meanings = {cell: sex.levels[code] if code >= 0 else NOT_GIVEN for cell, code in coded.items()}
    meanings |= {cell: value for cell, value in answers.items() if cell in present}
    options = (*(Option(level.label, level.value) for level in item.choices), Option("Missing", NOT_GIVEN))
    questions = [
        Question(
            ("levels", item.name, cell),
            f'What does "{cell}" in "{name}" mean?',
            f'The column stands for "{item.label}" and holds {quoted(present)}.',
            options,
            about_cohort=False,
        )
        for cell in present
        if cell not in meanings
    ]
    if questions:
        raise Unanswered(questions)
    return meanings
