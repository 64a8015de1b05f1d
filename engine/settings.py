"""What a site sets for everyone, and what one user's copy remembers. Neither holds patient values."""

import contextlib
import os
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Literal

import msgspec
import platformdirs

from engine.errors import Refusal
from engine.files import read_bytes, save_bytes

SITE_FILE = "site.toml"
Paper = Literal["A4", "Letter"]


class Site(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The contents of site.toml. Its paths count from the folder that holds it."""

    calculators: str = "calculators"
    life_tables: str = "life-tables"
    life_table: str | None = None
    hospital: str = ""
    logo: str | None = None
    paper: Paper | None = None
    calculator_only: bool = False


class Preferences(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    recent_studies: tuple[str, ...] = ()
    calculator: str | None = None
    life_table: str | None = None
    hospital: str | None = None
    logo: str | None = None
    paper: Paper | None = None


_in_force: dict[Path, Preferences] = {}  # by the user's folder
_saving = Lock()


def site_folder() -> Path:
    return Path(os.environ.get("SURVIVAL_DESK_SITE") or Path(sys.executable).parent)


def user_folder() -> Path:
    return Path(
        os.environ.get("SURVIVAL_DESK_HOME") or platformdirs.user_data_dir("Survival Desk", False, roaming=True)
    )


def load_site() -> Site:
    path = site_folder() / SITE_FILE
    if not path.is_file():
        return Site()
    try:
        return msgspec.convert(tomllib.loads(read_bytes(path).decode("utf-8-sig")), Site)
    except (ValueError, msgspec.ValidationError) as error:
        raise Refusal(f'The site settings in "{path}" cannot be used: {error}.', "Ask IT to correct them.") from error


def load_preferences() -> Preferences:
    """The file is read once. Later it may lag behind the choices, and Windows cannot replace it while it is read."""
    folder = user_folder()
    return _in_force.get(folder) or _in_force.setdefault(folder, saved_preferences())


def saved_preferences() -> Preferences:
    try:
        return msgspec.json.decode(read_bytes(user_folder() / "preferences.json"), type=Preferences)
    except (Refusal, msgspec.DecodeError):
        return Preferences()


def remember(**changes: object) -> None:
    """The changes hold from now until the program closes, however late they are saved, if at all."""
    _in_force[user_folder()] = msgspec.structs.replace(load_preferences(), **changes)


def save_preferences(names: Iterable[str]) -> None:
    """Only those named, since another window may have saved others. Where nothing may be written, nothing is."""
    with _saving, contextlib.suppress(Refusal):
        changes = {name: getattr(load_preferences(), name) for name in names}
        preferences = msgspec.structs.replace(saved_preferences(), **changes)
        save_bytes(user_folder() / "preferences.json", msgspec.json.encode(preferences), make_folder=True)
