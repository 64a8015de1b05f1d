"""From what a study calls `life_table` (names or files) to matched patients."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from engine.cohort.cohort import Cohort
from engine.errors import Refusal, Unanswered
from engine.population.countries import country_key
from engine.population.importing import import_life_table
from engine.population.layout import Layout
from engine.population.matching import Matched, Matching, match
from engine.prediction.life_table import LifeTable
from engine.prediction.life_table_library import SUFFIX, find_life_table, life_table_names, read_stored
from engine.progress import Progress
from engine.results.phrases import listed, suggestion


def match_request(
    request: msgspec.Struct,
    life_table: str | Sequence[str],
    cohort: Cohort,
    path_of: Callable[[str], Path],
    progress: Progress,
) -> Matched:
    """Match with whichever keys of `Layout` and `Matching` the request has. Only those are asked about."""
    try:
        table = load_life_table(life_table, path_of, msgspec.convert(request, Layout, from_attributes=True), progress)
        return match(cohort, table, msgspec.convert(request, Matching, from_attributes=True))
    except Unanswered as stop:
        if answerable := [q for q in stop.questions if q.about_cohort or q.key[0] in request.__struct_fields__]:
            raise Unanswered(answerable) from None
        raise Refusal(
            " ".join(question.evidence for question in stop.questions),
            "Import the table on the Life tables tab and use its name, or keep only the patients whom it covers.",
        ) from None


def load_life_table(
    names: str | Sequence[str], path_of: Callable[[str], Path], layout: Layout, progress: Progress
) -> LifeTable:
    """Several names or files make one table: a pair by sex, or a table for each country."""
    tables, files, library = [], [], life_table_names()
    for name in dict.fromkeys([names] if isinstance(names, str) else names):
        path = path_of(name)
        if name.casefold() in library and not path.is_file():
            tables.append(find_life_table(name))
        elif not path.suffix and not path.is_file():
            raise Refusal(
                f'There is no life table or file named "{name}".',
                f"{suggestion(name, library)} Others are imported on the Life tables tab.",
            )
        elif path.suffix.casefold() == SUFFIX:
            tables.append(read_stored(path))
        else:
            files.append(path)
    if files:
        tables.append(import_life_table(files, layout, progress))
    if not tables:
        raise Refusal("No life table is chosen.", suggestion("", library))
    return tables[0] if len(tables) == 1 else _joined(tables)


def _joined(tables: Sequence[LifeTable]) -> LifeTable:
    owners: dict[str, LifeTable] = {}
    for table in tables:
        if not all(series.country for series in table.series):
            raise Refusal(
                f'The life table "{table.title}" names no country, so it cannot be used together with others.',
                "Import it on the Life tables tab and give its country there.",
            )
        for country in table.countries:
            if (owner := owners.setdefault(country_key(country), table)) is not table:
                raise Refusal(f'"{owner.title}" and "{table.title}" both cover {country}.', "Choose one of them.")
    return LifeTable(
        title=listed(table.title for table in tables),
        credit=" ".join(dict.fromkeys(table.credit for table in tables if table.credit)),
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        series=tuple(series for table in tables for series in table.series),
    )
