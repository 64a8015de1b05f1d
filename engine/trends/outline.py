"""What a grouped file holds, for a user who is choosing its columns and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.columns import Column
from engine.trends.grouped_file import GroupedColumns, GroupedFile
from engine.trends.groups import dividers
from engine.trends.roles import roles_of, unassigned

EXAMPLE_ROWS = 2
MOST_LEVELS = 500


@dataclass(frozen=True, slots=True)
class Outline:
    checksum: str | None = None
    is_export: bool = False
    sheets: Sequence[str] = ()
    examples: Mapping[str, str] = field(default_factory=dict)  # each column that may take a role -> its first values
    recognised: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each column that divides it -> its levels
    unassigned: Sequence[str] = ()  # roles that still need a column


def outline_of(file: GroupedFile, chosen: GroupedColumns) -> Outline:
    roles = roles_of(file, chosen)
    levels = {name: file.labels(name).levels[:MOST_LEVELS] for name in dividers(file, roles)}
    return Outline(
        file.checksum,
        file.variables is not None,
        file.sheets,
        {name: _first_values(file.columns[name]) for name in file.variables or file.columns},
        file.roles,
        {name: names for name, names in levels.items() if len(names) > 1},
        unassigned(roles),
    )


def _first_values(column: Column) -> str:
    labels = column.take(slice(EXAMPLE_ROWS)).as_labels()
    return ", ".join([*("empty" if code < 0 else labels.levels[code][:20] for code in labels.codes), "…"])
