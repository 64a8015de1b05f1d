"""Where calculators are kept: built in, in the user's own folder, and in the site's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from threading import Lock

import resources
from engine.errors import Refusal
from engine.files import protect, reading
from engine.prediction.calculator import Calculator
from engine.prediction.calculator_file import SUFFIX, read_calculator
from engine.progress import Progress, silent
from engine.results.phrases import quoted, suggestion
from engine.settings import Site, load_site, site_folder, user_folder

BUILT_IN_FOLDER = resources.ROOT / "calculators"
BUILT_IN_NAMES = ("oesophageal", "predict-breast-3.1", "predict-breast-2.2", "general-population")
_readers: dict[Path, Lock] = {}


class Shelf(StrEnum):
    BUILT_IN = "Built in"
    USER = "Yours"
    SITE = "Site"
    FILE = "Opened file"


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A calculator file or, with no calculator, a file or folder that was refused."""

    shelf: Shelf
    path: Path
    calculator: Calculator | None = None
    refusal: str = ""


def user_calculators_folder() -> Path:
    return user_folder() / "calculators"


def site_calculators_folder() -> Path:
    return site_folder() / load_site().calculators


def built_in_entries() -> list[Entry]:
    return [read_entry(Shelf.BUILT_IN, BUILT_IN_FOLDER / f"{name}{SUFFIX}") for name in BUILT_IN_NAMES]


def user_entries(progress: Progress = silent) -> list[Entry]:
    return list(_entries_in(Shelf.USER, user_calculators_folder(), progress, expected=False))


def site_entries(progress: Progress = silent) -> list[Entry]:
    """The folder may be a share that does not answer, so the window never calls this on its own thread."""
    try:
        folder, stated = site_calculators_folder(), load_site().calculators != Site().calculators
    except Refusal as refusal:
        return [Entry(Shelf.SITE, site_folder(), refusal=str(refusal))]
    return list(_entries_in(Shelf.SITE, folder, progress, expected=stated))


def library_entries(progress: Progress = silent) -> list[Entry]:
    return [*built_in_entries(), *user_entries(progress), *site_entries(progress)]


def read_entry(shelf: Shelf, path: Path) -> Entry:
    try:
        return Entry(shelf, path, read_once(path))
    except Refusal as refusal:
        return Entry(shelf, path, refusal=str(refusal))


def read_once(path: Path) -> Calculator:
    """The shelves are looked at whenever the tab is shown, and a large file is slow to check."""
    with reading(path):
        status = path.stat()
    with _readers.setdefault(path, Lock()):  # a file that was just published is wanted by two threads at once
        return _read_version(path, status.st_mtime_ns, status.st_size)


def find_calculator(name_or_file: str, folder: Path) -> Calculator:
    """A built-in name, a file (counted from `folder`), or the name of one calculator in the library."""
    name = name_or_file.casefold()
    if name in BUILT_IN_NAMES:
        return read_calculator(BUILT_IN_FOLDER / f"{name}{SUFFIX}")
    if name.endswith(SUFFIX) or (folder / name_or_file).is_file():
        return read_calculator(protect(folder / name_or_file))
    known = [(entry.path, entry.calculator) for entry in library_entries() if entry.calculator]
    found = {path: calculator for path, calculator in known if calculator.name.casefold() == name}
    if len(found) > 1:
        raise Refusal(f'Several calculators are named "{name_or_file}": {quoted(map(str, found))}.', "Give the file.")
    if not found:
        names = [calculator.name for _, calculator in known]
        raise Refusal(f'There is no model or calculator file "{name_or_file}".', suggestion(name_or_file, names))
    return found.popitem()[1]


def search(entries: Iterable[Entry], words: str) -> list[Entry]:
    """The entries that mention every word."""
    return [entry for entry in entries if all(word in _searched_text(entry) for word in words.casefold().split())]


@lru_cache(maxsize=64)
def _read_version(path: Path, _changed: int, _size: int) -> Calculator:
    return read_calculator(path)


def _searched_text(entry: Entry) -> str:
    texts = [entry.shelf, entry.path.name]
    if calculator := entry.calculator:
        origin = calculator.origin
        texts += [calculator.title, calculator.version, calculator.for_whom, origin.source, origin.population]
    return " ".join(texts).casefold()


def _entries_in(shelf: Shelf, folder: Path, progress: Progress, *, expected: bool) -> Iterator[Entry]:
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.casefold() == SUFFIX)
    except OSError as error:
        if expected or not isinstance(error, FileNotFoundError | NotADirectoryError):
            yield Entry(shelf, folder, refusal=f'The folder "{folder}" cannot be reached: {error.strerror or error}.')
        return
    for place, path in enumerate(paths):
        progress(place / len(paths), "Reading calculators")
        yield read_entry(shelf, path)
