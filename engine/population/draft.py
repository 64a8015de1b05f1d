"""A life table on its way into the library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from engine.errors import Refusal
from engine.population.importing import read_blocks, table_from
from engine.population.layout import Layout
from engine.population.summary import summary_of
from engine.prediction.life_table import LifeTable
from engine.prediction.life_table_library import SUFFIX, read_stored
from engine.progress import Progress, portion
from engine.results.phrases import listed
from engine.results.result import Result
from engine.sheets.words import text_of

_MOST_LEVELS = 400


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    """Even files that cannot be read yet have headings and sheets, from which to map them by hand."""

    levels: dict[str, list[str]]  # each heading, with its values if they are few
    sheets: list[str]
    table: LifeTable | None
    check: Result | Refusal


def draft_of(paths: Sequence[Path], layout: Layout, progress: Progress) -> Draft:
    if len(paths) == 1 and paths[0].suffix.casefold() == SUFFIX:
        return Draft({}, [], table := read_stored(paths[0]), summary_of(table))
    blocks = read_blocks(paths, layout, portion(progress, 0, 0.6))
    levels = {
        column.heading: list(dict.fromkeys(map(text_of, values))) if len(values) <= _MOST_LEVELS else []
        for column in blocks[0].columns
        for values in [column.cells.values]
    }
    sheets = list(dict.fromkeys(block.sheet for block in blocks if block.sheet))
    try:
        table, reading = table_from(blocks, layout, portion(progress, 0.6, 1))
    except Refusal as refusal:
        return Draft(levels, sheets, None, refusal)
    check = summary_of(table)
    check = replace(check, title="Check this before adding it", headline=f"{check.headline} {reading}")
    return Draft(levels, sheets, msgspec.structs.replace(table, title=""), check)


def default_title(table: LifeTable) -> str:
    where = listed(table.countries) if len(table.countries) <= 3 else f"{len(table.countries)} countries"
    return table.title or "{} {}-{}".format(where, *table.years)


def named_table(table: LifeTable, country: str, title: str, credit: str) -> LifeTable:
    """With what the user typed in place of what the files lacked. Only a table with a country is kept."""
    if not country and not all(series.country for series in table.series):
        raise Refusal("The file does not say which country it is for.", "Type the country.")
    series = tuple(one if one.country else msgspec.structs.replace(one, country=country) for one in table.series)
    if len({(one.population.casefold(), one.sex) for one in series}) < len(series):
        raise Refusal(f"The files already have rates for {country}.", "Type the country of the file that names none.")
    table = msgspec.structs.replace(table, series=series, credit=credit or table.credit)
    return msgspec.structs.replace(table, title=title or default_title(table))
