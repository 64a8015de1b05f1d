"""A table in a file as runs of numbers, each for one population and labelled by year and age."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.errors import Refusal
from engine.population.blocks import Block, Headed
from engine.population.layout import QUANTITIES, Code, Layout, Quantity, asking
from engine.population.roles import Roles, find_roles, named
from engine.population.vocabulary import Measure, Span, age_of, is_total, sex_in, span_in
from engine.results.phrases import capitalised, quoted, suggestion
from engine.sheets.grid import Cell, Cells
from engine.sheets.numbers import number_readings, read_numbers
from engine.sheets.words import folded, means_missing, text_of

_MOST_STRATA = 500
_LARGE: tuple[Quantity, ...] = ("lx", "mx_per_100000", "qx_per_100000")


@dataclass(frozen=True, slots=True)
class Population:
    country: str
    sex: str  # as the file writes it, or else the name of the file or sheet
    strata: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    population: Population
    quantity: Quantity
    block: Block
    column: Headed
    lines: IntArray  # in the block
    spans: IntArray  # first year x 10,000 + last year
    ages: IntArray
    values: FloatArray  # 3 x lines: the quantity; and, where also given, qx and life expectancy


def parts_of(block: Block, layout: Layout, country: str) -> Iterator[Part]:
    """`country` is the one that the title names, if any."""
    roles = find_roles(block, layout)
    lines = _data_lines(block, roles)
    keys = {role: _filled_down(block, column, lines) for role, column in roles.keys.items() if role != "age"}
    kept = _filtered(block, layout, lines)
    lines, keys = lines[kept], {role: replace(column, cells=column.cells.take(kept)) for role, column in keys.items()}
    if not len(lines):
        return
    ages, spans = np.zeros(len(lines), np.int64), np.zeros(len(lines), np.int64)
    if "age" in roles.keys:
        ages = _parsed(block, roles.keys["age"], roles.keys["age"].cells.take(lines), lines, age_of, "an age")
    if "year" in keys:
        spans = _parsed(block, keys["year"], keys["year"].cells, lines, lambda c: _packed(span_in(c)), "a year")
    who = {str(role): keys[role].cells for role in ("country", "sex") if role in keys}
    strata = _strata(block, roles, layout, lines, [ages, spans, *(cells.codes for cells in who.values())])
    groups = _groups([*who.values(), *strata.values()], len(lines))

    for facets, measures in roles.values.items():
        quantity, column, values = _numbers(block, measures, layout, lines)
        own_spans = spans if "year" in keys else np.full(len(lines), _packed(facets.span or _span_of(block, layout)))
        own_ages = ages if facets.age is None else np.full(len(lines), facets.age)
        for group in groups:
            labels = {name: text_of(cells.at(group[0])) for name, cells in who.items()}
            population = Population(
                labels.get("country", country),
                facets.sex or labels.get("sex") or _sex_of(block),
                tuple((name, text_of(cells.at(group[0]))) for name, cells in strata.items()),
            )
            yield Part(
                population, quantity, block, column, lines[group], own_spans[group], own_ages[group], values[:, group]
            )


def _codes_of(given: Code | tuple[Code, ...]) -> tuple[Code, ...]:
    return given if isinstance(given, tuple) else (given,)


def _data_lines(block: Block, roles: Roles) -> IntArray:
    """Not blank lines, notes, totals or headings repeated on each page."""

    def where(column: Headed, test: Callable[[Cell], bool]) -> BoolArray:
        return column.cells.spread(np.array([test(value) for value in column.cells.values], bool), False)

    is_data = np.zeros(len(block.rows), bool)
    if (age := roles.keys.get("age")) is not None:
        is_data = where(age, lambda cell: age_of(cell) is not None)
    if not is_data.all():
        has_numbers = np.zeros(len(block.rows), bool)
        for measures in roles.values.values():
            for column in measures.values():
                has_numbers |= column.cells.spread(number_readings(column.cells).readable, False)
        headings = {column.heading for column in roles.keys.values()}
        for column in [*roles.keys.values(), *roles.spare[:1]]:
            has_numbers &= ~where(column, lambda cell: cell in headings or (age is not None and is_total(cell)))
        is_data |= has_numbers
    return np.flatnonzero(is_data)


def _filled_down(block: Block, column: Headed, lines: IntArray) -> Headed:
    """A label in merged cells, or written once, holds for the lines beneath. A wrong one shows as a repeated rate."""
    codes = column.cells.codes[lines]
    if len(lines) and codes[0] < 0:
        raise Refusal(f"{capitalised(block.cell(column, lines[0]))} is empty.", "Fill it in.")
    written = np.maximum.accumulate(np.where(codes >= 0, np.arange(len(lines)), 0))
    return replace(column, cells=column.cells.take(lines[written]))


def _filtered(block: Block, layout: Layout, lines: IntArray) -> IntArray:
    kept = np.ones(len(lines), bool)
    for heading, wanted in layout.filter.items():
        cells = _filled_down(block, named(block, heading), lines).cells
        present = [folded(value) for value in cells.values]
        for code in _codes_of(wanted):
            if folded(code) not in present:
                known = map(text_of, cells.values)
                raise Refusal(
                    f'"{heading}" in {block.place} has no "{text_of(code)}".', suggestion(text_of(code), known)
                )
        kept &= cells.spread(np.isin(present, [folded(code) for code in _codes_of(wanted)]), False)
    return np.flatnonzero(kept)


def _parsed(
    block: Block, column: Headed, cells: Cells, lines: IntArray, parse: Callable[[Cell], int | None], what: str
) -> IntArray:
    numbers = cells.spread(np.array([-1 if (n := parse(value)) is None else n for value in cells.values], np.int64), -1)
    if len(wrong := np.flatnonzero(numbers < 0)):
        value = cells.at(wrong[0])
        fault = f"is empty where it needs {what}" if value is None else f'holds "{text_of(value)}", which is not {what}'
        raise Refusal(f"{capitalised(block.cell(column, lines[wrong[0]]))} {fault}.", "Correct it.")
    return numbers


def _strata(block: Block, roles: Roles, layout: Layout, lines: IntArray, keys: list[IntArray]) -> dict[str, Cells]:
    """The columns chosen, and any others without which two lines would be for the same people."""
    chosen = [named(block, heading) for heading in layout.columns.strata]
    strata = {column.heading: _filled_down(block, column, lines).cells for column in chosen}
    others = [
        c for c in roles.spare if c not in chosen and 1 < len(c.cells.values) <= min(_MOST_STRATA, len(lines) / 5)
    ]
    # Where a name and a code say the same, the name is the one to match on.
    for column in sorted(others, key=lambda column: bool(number_readings(column.cells).readable.all())):
        codes = [*keys, *(cells.codes for cells in strata.values())]
        if _combined([*codes, column.cells.codes[lines]]).max() > _combined(codes).max():
            strata[column.heading] = _filled_down(block, column, lines).cells
    return strata


def _combined(keys: Sequence[IntArray]) -> IntArray:
    """A number from 0 for each different combination."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        combined = np.unique(combined * (int(key.max()) + 2) + key + 1, return_inverse=True)[1]
    return combined


def _groups(labels: Sequence[Cells], count: int) -> list[IntArray]:
    if not labels:
        return [np.arange(count)]
    combined = _combined([cells.codes for cells in labels])
    return np.split(np.argsort(combined, kind="stable"), np.cumsum(np.bincount(combined))[:-1])


def _numbers(
    block: Block, measures: dict[Measure | None, Headed], layout: Layout, lines: IntArray
) -> tuple[Quantity, Headed, FloatArray]:
    def read(measure: Measure | None) -> FloatArray:
        if measure not in measures:
            return np.full(len(lines), np.nan)
        is_large = measure in ("lx", "deaths", "person_years") or layout.quantity in _LARGE
        return _read(block, measures[measure], lines, is_large)

    quantity, measure = _quantity(block, measures, layout.quantity, read)
    values = read(measure)
    if measure == "deaths":
        values = values / np.where((time := read("person_years")) > 0, time, np.nan)
    beside = read("qx") if (quantity, measure) in (("mx", "mx"), ("hazard", "mx")) else np.full(len(lines), np.nan)
    return quantity, measures[measure], np.stack([values, beside, read("ex")])


def _quantity(
    block: Block,
    measures: dict[Measure | None, Headed],
    given: Quantity | None,
    read: Callable[[Measure | None], FloatArray],
) -> tuple[Quantity, Measure | None]:
    """What the numbers are, and which of the columns holds them."""
    if given is not None:
        suited: dict[str, tuple[Measure, ...]] = {"q": ("qx", "prob"), "p": ("px", "prob"), "l": ("lx",)}
        for measure in (*suited.get(given[0], ("mx", "rate")), None):
            if measure in measures:
                return given, measure
    for symbol in ("mx", "qx", "px", "lx"):
        if symbol in measures:
            if given is not None:
                heading = measures[symbol].heading
                raise Refusal(
                    f'The column "{heading}" in {block.place} is not headed as the quantity chosen ({given}).',
                    "Leave the quantity to be found, or change the heading.",
                )
            return symbol, symbol
    if {"deaths", "person_years"} <= measures.keys():
        return "mx", "deaths"
    chance = read("prob")
    # Stata's popmort layout, where "prob" is of surviving: no population has so high a yearly chance of dying.
    if given is None and ((chance > 0.6) & (chance <= 1)).sum() > np.isfinite(chance).sum() / 2:
        agrees = np.allclose(np.exp(-read("rate")), chance, atol=1e-5, equal_nan=True)
        return ("mx", "rate") if agrees else ("px", "prob")
    measure = next(measure for measure in (None, "rate", "prob") if measure in measures)
    if given is not None:
        return given, measure
    if measure is None and re.search(r"Death rates \(period", block.title):
        return "mx", None
    symbols = set(re.findall(r"(?<![a-z])([mq]x)(?:[mf]\d?)?(?![a-z])", PurePath(block.file).stem.casefold()))
    if measure is None and len(symbols) == 1:
        return "mx" if "mx" in symbols else "qx", None
    raise ask_quantity(f'Nothing says what the numbers under "{measures[measure].heading}" in {block.place} are.')


def ask_quantity(evidence: str) -> Refusal:
    return asking("quantity", "What are they?", evidence, {label: key for key, label in QUANTITIES.items()})


def _read(block: Block, column: Headed, lines: IntArray, is_large: bool) -> FloatArray:
    cells = column.cells.take(lines)
    readings = number_readings(cells)
    for code in np.flatnonzero(~readings.readable).tolist():
        if not means_missing(text := text_of(cells.values[code])) and text not in ("..", "...", ":", "…"):
            cell = block.cell(column, lines[np.argmax(cells.codes == code)])
            raise Refusal(f'{capitalised(cell)} holds "{text}", which is not a number.', "Correct it.")
    if not is_large:  # a rate or a probability has no thousands, so any mark is the decimal one
        return cells.spread(np.fmin(readings.point, readings.comma), np.nan)
    read = read_numbers(column.heading, cells, readings, None, set())
    if read.questions:
        raise Refusal(
            f'The numbers under "{column.heading}" in {block.place} can be read in two ways. {read.questions[0].text}',
            "Save them without thousands separators, or as .xlsx.",
        )
    return read.column.values


def _packed(span: Span | None) -> int | None:
    return None if span is None else span[0] * 10_000 + span[1]


def _span_of(block: Block, layout: Layout) -> Span:
    """For a table with no year in its rows or headings. A title or file name may give a date of release instead."""
    if layout.year is not None:
        return layout.year, layout.year
    if block.sheet is not None and (span := span_in(block.sheet)):
        return span
    options: dict[str, object] = {}
    if span := span_in(block.title) or span_in(PurePath(block.file).stem):
        options[str(sum(span) // 2)] = sum(span) // 2
    headings = quoted(column.heading for column in block.columns)
    evidence = f"No column of {block.place} is recognised as the calendar year. Its headings are {headings}."
    remedy = "Which year is the table for? If a column holds the year, name that column instead (columns.year)."
    raise asking("year", remedy, evidence, options)


def _sex_of(block: Block) -> str:
    own = block.sheet if block.sheet and sex_in(block.sheet) else None
    return own or sex_in(block.title) or sex_in(PurePath(block.file).stem) or block.file
