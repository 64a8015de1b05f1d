"""Life tables from files as they were downloaded."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import get_args

import msgspec

from engine.cohort.sexes import sex_of_levels
from engine.errors import Refusal
from engine.population.blocks import Block, find_blocks
from engine.population.building import build_series
from engine.population.countries import country_key
from engine.population.layout import QUANTITIES, Layout, asking
from engine.population.parts import Part, parts_of
from engine.population.vocabulary import is_total, sex_in
from engine.prediction.life_table import LifeTable, Series, Sex
from engine.progress import Progress, portion, silent
from engine.results.phrases import listed, quoted
from engine.sheets.formats import open_file
from engine.sheets.words import folded

_HMD_TITLE = re.compile(r"(.+?), (?:\w+ [Pp]opulation, )?(?:Death rates|Life tables) \(period")
_ONS_TITLE = re.compile(r"(?i)National Life Tables, ([A-Za-z ]+?)(?:,|$| Period)")
_UN_FILE = re.compile(r"(?i)wpp_?(\d{4})")
_HMD_CREDIT = (
    "Human Mortality Database. Max Planck Institute for Demographic Research (Germany), University of California, "
    "Berkeley (USA), and French Institute for Demographic Studies (France). www.mortality.org."
)
_UN_CREDIT = (
    "United Nations, Department of Economic and Social Affairs, Population Division, World Population Prospects"
)


def import_life_table(paths: Sequence[Path], layout: Layout, progress: Progress = silent) -> LifeTable:
    return table_from(read_blocks(paths, layout, portion(progress, 0, 0.6)), layout, portion(progress, 0.6, 1))[0]


def read_blocks(paths: Sequence[Path], layout: Layout, progress: Progress) -> list[Block]:
    """The tables in some files. Sheets of notes are passed over."""
    blocks = []
    for done, path in enumerate(paths):
        file = open_file(path)
        visible = [name for name, is_visible in file.sheets.items() if is_visible]
        sheets = [layout.sheet] if layout.sheet or not visible else visible
        shares = [(done + place / len(sheets)) / len(paths) for place in range(len(sheets) + 1)]
        grids = [file.grid(sheet, None, None, portion(progress, *shares[p : p + 2])) for p, sheet in enumerate(sheets)]
        found = [block for grid in grids for block in find_blocks(file.name, grid, layout, guess=False)]
        found = found or find_blocks(file.name, max(grids, key=lambda grid: grid.filled.sum()), layout, guess=True)
        if not found:
            raise Refusal(f'No table was found in "{file.name}".', "It needs a row of headings, one of them for age.")
        blocks += found
    return blocks


def table_from(blocks: Sequence[Block], layout: Layout, progress: Progress) -> tuple[LifeTable, str]:
    """With a sentence on what its numbers were taken to be, for the user to confirm."""
    parts: list[Part] = []
    for done, block in enumerate(blocks):
        for part in parts_of(block, layout, _country_in(block.title)):
            progress(0.5 * done / len(blocks), "Reading the rates")
            parts.append(part)
    notes: list[str] = []
    sexes = _sexes(list(dict.fromkeys(part.population.sex for part in parts)), blocks, layout, notes)
    grouped: dict[object, dict[Sex, list[Part]]] = defaultdict(dict)
    for part in parts:
        if (sex := sexes.get(part.population.sex)) is not None:
            strata = tuple((name, folded(level)) for name, level in part.population.strata)
            grouped[country_key(part.population.country), strata].setdefault(sex, []).append(part)
    files = list(dict.fromkeys(block.file for block in blocks))
    if not parts:
        raise Refusal(f"There are headings but no rates in {quoted(files)}.", "Download the table again.")
    if not grouped:
        raise Refusal(
            f"There are no rates for men or for women in {quoted(files)}.", "Use a table that gives each sex."
        )
    series = []
    for done, own in enumerate(grouped.values()):
        progress(0.5 + 0.5 * done / len(grouped), "Checking the rates")
        series += [_with_projection(one, own[one.sex][0].block.file) for one in build_series(own, layout, notes)]
    table = LifeTable(
        title=listed(files), credit=_credit(blocks), notes=tuple(dict.fromkeys(notes)), series=_spelt_alike(series)
    )
    taken = dict.fromkeys(QUANTITIES.get(part.quantity, QUANTITIES["mx"]) for part in parts)
    return table, f"The numbers were read as: {'; '.join(label[0].lower() + label[1:] for label in taken)}."


def _sexes(labels: Sequence[str], blocks: Sequence[Block], layout: Layout, notes: list[str]) -> dict[str, Sex]:
    """Numbers mean different sexes in different sources, so they are never assumed."""
    named = {label: sex_in(label) for label in labels} | sex_of_levels(labels, layout.sex_codes)
    sexes: dict[str, Sex] = {label: sex for label in labels for sex in get_args(Sex) if named[label] == sex}
    unknown = [label for label in labels if label not in sexes and not is_total(label)]
    if not unknown:
        return sexes
    if len(layout.sex_codes) == len(set(sexes.values())) == 2:
        notes.append(f"Lines whose sex is {quoted(unknown, 'or')} were not used.")
        return sexes
    files = {block.file for block in blocks}
    if set(unknown) <= files:
        evidence = f"Nothing in {quoted(unknown)} says which sex the rates are for."
    else:
        evidence = f"The life table gives sex as {quoted(unknown)}, and sources differ in what such codes mean."
    options: dict[str, object] = {}
    if len(unknown) == 1:
        options = {f"{unknown[0]} is {sex}": {sex: unknown[0]} for sex in ("male", "female")}
    elif len(unknown) <= 3:
        options = {f"{m} is male, {f} is female": {"male": m, "female": f} for m, f in permutations(sorted(unknown), 2)}
    raise asking("sex_codes", "Which is male, and which female?", evidence, options)


def _spelt_alike(series: Sequence[Series]) -> tuple[Series, ...]:
    """Both sexes of a population take the first spelling of its country and strata."""
    names: dict[object, str] = {}
    return tuple(
        msgspec.structs.replace(
            one,
            country=names.setdefault(country_key(one.country), one.country),
            strata={name: names.setdefault((name, folded(level)), level) for name, level in one.strata.items()},
        )
        for one in series
    )


def _country_in(title: str) -> str:
    found = _HMD_TITLE.match(title) or _ONS_TITLE.match(title)
    return found[1] if found and not sex_in(found[1]) else ""


def _with_projection(series: Series, file: str) -> Series:
    """A year that has not ended, or that a UN revision is named for, cannot have been observed."""
    revision = _UN_FILE.search(file)
    first = int(revision[1]) if revision else dt.date.today().year
    return (
        msgspec.structs.replace(series, projected_from=first)
        if series.years[0] <= first <= series.last_year
        else series
    )


def _credit(blocks: Sequence[Block]) -> str:
    def of(block: Block) -> str:
        if _HMD_TITLE.match(block.title):
            release = re.search(r"Last modified: (\d\d \w{3} \d{4})", block.title)
            return f"{_HMD_CREDIT} Release of {release[1]}." if release else _HMD_CREDIT
        if _ONS_TITLE.match(block.title):
            return "Office for National Statistics, National life tables."
        return f"{_UN_CREDIT} {revision[1]}." if (revision := _UN_FILE.search(block.file)) else ""

    return " ".join(dict.fromkeys(filter(None, map(of, blocks))))
