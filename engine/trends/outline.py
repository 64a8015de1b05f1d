"""What a grouped file holds, for a user who is choosing its columns and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.trends.grouped_file import GroupedColumns, GroupedFile
from engine.trends.groups import dividers
from engine.trends.roles import roles_of, unassigned

MOST_LEVELS = 500


@dataclass(frozen=True, slots=True)
class Outline:
    checksum: str | None = None
    is_export: bool = False
    sheets: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)  # each column that may take a role -> how to offer it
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
        {name: file.described(name) for name in file.variables or file.columns},
        file.roles,
        {name: names for name, names in levels.items() if len(names) > 1},
        unassigned(roles),
    )
