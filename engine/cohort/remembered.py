"""Roles and labels, kept for the next file with the same columns. No file's name or rows are kept."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

import msgspec

from engine.cohort.choices import ROLES, CohortChoices
from engine.errors import Refusal
from engine.files import read_bytes, save_bytes
from engine.settings import user_folder
from engine.sheets.words import heading_key

_KEPT = (*ROLES, "time_unit", "outcomes", "sex_codes", "wording", "types", "bands", "merge", "order", "reference")
_confirmed: dict[Path, bytes] = {}  # since the program started; the files may lag behind
_saving = Lock()


def remember_choices(headings: Iterable[str], choices: CohortChoices) -> None:
    kept = CohortChoices(file="", **{key: getattr(choices, key) for key in _KEPT})
    _confirmed[_path(headings)] = msgspec.json.encode(kept)


def save_choices(headings: Iterable[str]) -> None:
    path = _path(headings)
    with _saving, contextlib.suppress(Refusal):  # on a PC where nothing may be written, the user chooses again
        save_bytes(path, _confirmed[path], make_folder=True)


def remembered_choices(headings: Iterable[str]) -> CohortChoices | None:
    path = _path(headings)
    try:
        return msgspec.json.decode(_confirmed.get(path) or read_bytes(path), type=CohortChoices)
    except (Refusal, msgspec.DecodeError):
        return None


def _path(headings: Iterable[str]) -> Path:
    key = hashlib.sha256("\n".join(sorted(map(heading_key, headings))).encode()).hexdigest()
    return user_folder() / "column-roles" / f"{key[:24]}.json"
