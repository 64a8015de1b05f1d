"""What each column of a life-table file holds: a key such as the age, or the numbers for some sex, year or age."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import get_args

import numpy as np

from engine.errors import Refusal
from engine.population.blocks import Block, Headed
from engine.population.layout import Layout, asking
from engine.population.vocabulary import Measure, Role, Span, age_of, is_total, measure_in, role_of, sex_in, span_in
from engine.prediction.life_table import Sex
from engine.results.phrases import capitalised, quoted, suggestion
from engine.sheets.numbers import number_readings
from engine.sheets.words import heading_among

_LETTERS: dict[str, Sex] = {"m": "male", "f": "female"}
_OF_PATIENTS = re.compile(r"(?i)patient.?(id|no|number)?|(vital.?)?status|(birth|diagnosis).?date")


@dataclass(frozen=True, slots=True)
class Facets:
    """What a column's heading says that the rows do not."""

    sex: Sex | None = None
    span: Span | None = None
    age: int | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Roles:
    keys: dict[Role, Headed]
    values: dict[Facets, dict[Measure | None, Headed]]  # None: the heading does not say what is measured
    spare: list[Headed]  # any of which may be a stratum


def named(block: Block, heading: str) -> Headed:
    headings = [column.heading for column in block.columns]
    if (found := heading_among(heading, headings)) is None:
        raise Refusal(f'{capitalised(block.place)} has no column "{heading}".', suggestion(heading, headings))
    return block.columns[headings.index(found)]


def find_roles(block: Block, layout: Layout) -> Roles:
    keys = _keys(block, layout)
    rest = [column for column in block.columns if column not in keys.values()]
    values = _chosen_values(block, layout)
    recognised: dict[Facets, dict[Measure | None, Headed]] = defaultdict(dict)
    spare = []
    for column in rest:
        facets, measure = _facets(column, keys), measure_in(column.heading) or measure_in(column.above)
        if measure is None and facets == Facets():
            spare.append(column)
        elif not _is_for_both_sexes(column) and measure != "other":
            other = recognised[facets].setdefault(measure, column)
            if other is not column and not values:
                raise _which_of_two(block, other, column)
    if any(facets.sex for facets in recognised):  # beside columns for each sex, one for no sex is for both together
        recognised = {facets: columns for facets, columns in recognised.items() if facets.sex}
    values = values or {facets: found for facets, found in recognised.items() if _suffices(found)}
    if not values and any(_OF_PATIENTS.fullmatch(column.heading) for column in rest):
        raise Refusal(
            f"{capitalised(block.place)} looks like a list of patients, not a life table.",
            "Open it on the Cohort tab. If it is a life table, say which column holds its rates (columns.value).",
        )
    if "age" not in keys and not any(facets.age is not None for facets in values):
        raise _which("age", "the age", block, rest)
    if not values:
        numeric = [column for column in spare if number_readings(column.cells).readable.any()]
        if len(numeric) != 1:
            raise _which("value", "the death rates or probabilities", block, numeric)
        values = {Facets(): {None: numeric[0]}}
    used = [column for columns in values.values() for column in columns.values()]
    return Roles(keys, values, [column for column in spare if column not in used and not is_total(column.heading)])


def _keys(block: Block, layout: Layout) -> dict[Role, Headed]:
    given = {role: getattr(layout.columns, role) for role in get_args(Role)}
    keys: dict[Role, Headed] = {role: named(block, heading) for role, heading in given.items() if heading is not None}
    taken = [*keys.values(), *(named(block, heading) for heading in layout.columns.strata)]
    for column in block.columns:
        if column not in taken and (role := role_of(column.heading)) is not None and given[role] is None:
            other = keys.setdefault(role, column)
            if not np.array_equal(other.cells.codes, column.cells.codes):
                raise _which(role, f"the {role}", block, [other, column])
    return keys


def _chosen_values(block: Block, layout: Layout) -> dict[Facets, dict[Measure | None, Headed]]:
    chosen = layout.columns
    if chosen.deaths is not None and chosen.person_years is not None:
        return {Facets(): {"deaths": named(block, chosen.deaths), "person_years": named(block, chosen.person_years)}}
    if chosen.deaths is not None or chosen.person_years is not None:
        raise Refusal("Deaths and person-years make a rate only together.", "Choose a column for both, or for neither.")
    headings = {Facets("male"): chosen.male, Facets("female"): chosen.female, Facets(): chosen.value}
    return {
        facets: {
            measure if (measure := measure_in(heading)) in ("mx", "qx", "px", "lx") else None: named(block, heading)
        }
        for facets, heading in headings.items()
        if heading is not None
    }


def _facets(column: Headed, keys: dict[Role, Headed]) -> Facets:
    letter = re.fullmatch(r"(?:[mq]x[ _])?([mf])", column.heading.casefold())
    has_numbers = any(re.match(r"[-.,]?\d", str(value)) for value in column.cells.values[:20])
    if not has_numbers and column.cells.values:
        return Facets()
    return Facets(
        None if "sex" in keys else sex_in(column.heading) or _sex_above(column) or (letter and _LETTERS[letter[1]]),
        None
        if "year" in keys
        else span_in(column.heading) or (span_in(column.above) if len(column.above) < 12 else None),
        None if "age" in keys else age_of(column.heading),
    )


def _sex_above(column: Headed) -> Sex | None:
    """A title over the whole table is not a reason to take every column under it for rates."""
    is_value = measure_in(column.heading) or span_in(column.heading) or age_of(column.heading) is not None
    return sex_in(column.above) if is_value else None


def _is_for_both_sexes(column: Headed) -> bool:
    return is_total(column.heading) or is_total(column.above)


def _suffices(measures: dict[Measure | None, Headed]) -> bool:
    return bool(measures.keys() - {"ex", "deaths", "person_years"}) or {"deaths", "person_years"} <= measures.keys()


def _which(role: str, what: str, block: Block, among: list[Headed]) -> Refusal:
    evidence = f"The headings in {block.place} are {quoted(column.heading for column in block.columns)}."
    if not among:
        return Refusal(f"No column holds {what}. {evidence}", "Check that the file is a life table.")
    options: dict[str, object] = {column.heading: column.heading for column in among[:20]}
    return asking(f"columns.{role}", f"Which column holds {what}?", evidence, options)


def _which_of_two(block: Block, first: Headed, second: Headed) -> Refusal:
    evidence = f"Columns {first.letter} and {second.letter} of {block.place} seem to hold the same thing."
    if first.heading == second.heading:
        return Refusal(evidence, "Give each its own heading, or delete one.")
    options: dict[str, object] = {column.heading: column.heading for column in (first, second)}
    return asking("columns.value", "Which holds the mortality?", evidence, options)
