"""Reading and saving whole files, with failures put in the user's terms."""

import contextlib
import secrets
from collections.abc import Iterator
from os import fsync
from pathlib import Path

from engine.errors import Refusal

_sources: set[Path] = set()


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's reasons for not reading `path` into a Refusal."""
    try:
        yield
    except FileNotFoundError as error:
        raise Refusal(f'There is no file "{path}".', "Check whether it was moved or renamed.") from error
    except OSError as error:
        raise Refusal(
            f'"{path.name}" cannot be read: {error.strerror or error}.',
            "If it is open in another program, close it there and try again.",
        ) from error


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


def protect(path: Path) -> Path:
    """Mark a file of the user's own as read from: nothing that this program saves may then replace it."""
    _sources.add(path.resolve())
    return path


def save_bytes(path: Path, content: bytes, *, make_folder: bool = False) -> None:
    """Replace `path` in one step, so that a failure leaves an existing file whole."""
    if path.resolve() in _sources:
        raise Refusal(f'"{path.name}" has been read from, so it is never saved over.', "Save under another name.")
    draft = path.parent / f".{secrets.token_hex(6)}.saving"
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            fsync(file.fileno())
        with contextlib.suppress(OSError):  # a file that was private stays private
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise Refusal(
            f'"{path}" could not be saved: {error.strerror or error}.',
            "Close it if it is open in another program, or choose a folder that you may write to and that has room.",
        ) from error


def file_stem(title: str) -> str:
    """A title as a file name that any system accepts."""
    return " ".join("".join(c if c.isalnum() or c in "-_," else " " for c in title).split())[:80] or "Untitled"
