"""What a site sets for everyone, and what one user's copy remembers. Neither holds patient values."""

import contextlib
import os
import sys
import tomllib
from pathlib import Path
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
    try:
        return msgspec.json.decode(read_bytes(user_folder() / "preferences.json"), type=Preferences)
    except (Refusal, msgspec.DecodeError):
        return Preferences()


def remember(**changes: object) -> None:
    """Change some preferences. On a PC where nothing may be written, the program goes on without."""
    preferences = msgspec.structs.replace(load_preferences(), **changes)
    with contextlib.suppress(Refusal):
        save_bytes(user_folder() / "preferences.json", msgspec.json.encode(preferences), make_folder=True)
