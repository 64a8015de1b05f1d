"""Which of a grouped file's columns is which."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from engine.columns import Numbers
from engine.errors import Option, Question, Refusal, Unanswered
from engine.results.phrases import quoted, suggestion
from engine.sheets.words import folded, heading_among
from engine.trends.grouped_file import ROLES, GroupedColumns, GroupedFile

MOST_OPTIONS = 12


def roles_of(file: GroupedFile, chosen: GroupedColumns) -> dict[str, str]:
    """The columns as named, or else as recognised. Some roles may be left without one."""
    named = {role: name for role, name in msgspec.structs.asdict(chosen).items() if name is not None}
    if file.variables is not None and named.keys() - {"year"}:
        raise Refusal("A SEER*Stat export says itself what its columns are.", "Only the year can be chosen.")
    named = {role: name and heading_of(file, name) for role, name in named.items()}
    roles = {role: name for role, name in file.roles.items() if name not in named.values()}
    if named.keys() - {"year", "interval"} and any(file.roles.get(role) != name for role, name in named.items()):
        roles = {role: name for role, name in roles.items() if role in ROLES}  # its own rates are of other counts
    return roles | named


def heading_of(file: GroupedFile, name: str) -> str:
    if (heading := heading_among(name, file.columns)) is None:
        raise Refusal(f'"{file.name}" has no column "{name}".', suggestion(name, file.columns))
    return heading


def unassigned(roles: Mapping[str, str]) -> list[str]:
    return [role for role in ROLES if role != "expected" and not roles.get(role)]


def require_roles(file: GroupedFile, roles: Mapping[str, str]) -> None:
    taken = [name for name in roles.values() if name]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise Refusal(f'"{twice[0]}" is chosen for two roles.', "Give each role its own column.")
    free = [name for name in file.variables or file.columns if name not in taken]
    questions = [
        _ask(
            role,
            f'"{file.name}" has no heading that says so.',
            [Option(file.described(name), name) for name in free[:MOST_OPTIONS]],
        )
        for role in unassigned(roles)
    ]
    if "expected" not in roles and file.statistic is None:
        likely = [name for name in free if "expect" in folded(name) or _could_be_expected(file, name)]
        options = [
            *(Option(file.described(name), name) for name in likely),
            Option("None: the survival is cause-specific", ""),
        ]
        evidence = f'Relative survival needs it, and {quoted(likely, "or")} of "{file.name}" could be it.'
        questions += [_ask("expected", evidence, options)] if likely else []
    if questions:
        raise Unanswered(questions)


def _ask(role: str, evidence: str, options: Sequence[Option]) -> Question:
    return Question(("columns", role), f"Which column holds {ROLES[role]}?", evidence, tuple(options), False)


def _could_be_expected(file: GroupedFile, name: str) -> bool:
    column = file.columns[name]
    if not isinstance(column, Numbers) or column.missing.all():
        return False
    values = column.values[~column.missing]
    shares = values / (100 if values.max() > 2 else 1)
    return bool(np.median(shares) > 0.75 and np.mean(shares <= 1) > 0.9 and (values != np.rint(values)).any())
