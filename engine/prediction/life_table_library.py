"""The life tables that have names: built in, supplied by the site, or imported by this user."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

import resources
from engine.errors import Refusal
from engine.files import read_bytes, reading, save_bytes
from engine.prediction.life_table import LifeTable
from engine.results.phrases import suggestion
from engine.settings import load_site, site_folder, user_folder

FORMAT = 1
SUFFIX = ".json"
BUILT_IN_FOLDER = resources.ROOT / "life_tables"
Origin = Literal["built in", "site", "imported"]


class _Header(msgspec.Struct):
    format: int


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    life_table: LifeTable


@dataclass(frozen=True, slots=True)
class LifeTableEntry:
    name: str  # what a study file calls it
    origin: Origin
    path: Path
    table: LifeTable | None  # None if it cannot be used
    problem: str = ""

    @property
    def title(self) -> str:
        return self.name if self.table is None else self.table.title


def user_life_tables_folder() -> Path:
    return user_folder() / "life-tables"


def site_life_tables_folder() -> Path:
    return site_folder() / load_site().life_tables


def life_table_entries() -> list[LifeTableEntry]:
    entries: list[LifeTableEntry] = []
    for name, origin, path in _files():
        try:
            if any(entry.name == name for entry in entries):
                raise Refusal(f'Another life table is already named "{name}".', "Import this one under a new name.")
            entries.append(LifeTableEntry(name, origin, path, read_stored(path)))
        except Refusal as refusal:
            entries.append(LifeTableEntry(name, origin, path, None, str(refusal)))
    return entries


def life_table_names() -> list[str]:
    return list(dict.fromkeys(name for name, _, _ in _files()))


def find_life_table(name: str) -> LifeTable:
    for known, _, path in _files():
        if known == name.casefold():
            return read_stored(path)
    raise Refusal(f'There is no life table named "{name}".', suggestion(name, life_table_names()))


def add_life_table(table: LifeTable) -> str:
    """Keep an imported table for this user, and return its name. No table is ever replaced."""
    stem = re.sub(r"\W+", "-", table.title.casefold()).strip("-")[:60] or "life-table"
    taken = set(life_table_names())
    name = next(name for number in range(1, len(taken) + 2) if (name := _numbered(stem, number)) not in taken)
    save_stored(table, user_life_tables_folder() / f"{name}{SUFFIX}")
    return name


def remove_life_table(entry: LifeTableEntry) -> None:
    with reading(entry.path):
        entry.path.unlink()


def read_stored(path: Path) -> LifeTable:
    content = read_bytes(path)
    try:
        if msgspec.json.decode(content, type=_Header).format > FORMAT:
            raise Refusal(f'"{path.name}" was saved by a newer Survival Desk.', "Update the program to use it.")
        return msgspec.json.decode(content, type=_File).life_table
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal(
            f'"{path.name}" is not a life table saved by Survival Desk, or is damaged ({error}).',
            "Import the table again from its source.",
        ) from error


def save_stored(table: LifeTable, path: Path) -> None:
    save_bytes(path, msgspec.json.encode(_File(FORMAT, table)) + b"\n", make_folder=True)


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}-{number}"


def _files() -> list[tuple[str, Origin, Path]]:
    folders: dict[Origin, Path] = {
        "built in": BUILT_IN_FOLDER,
        "site": site_life_tables_folder(),
        "imported": user_life_tables_folder(),
    }
    return [
        (path.stem.casefold(), origin, path)
        for origin, folder in folders.items()
        for path in sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.stem)
    ]
