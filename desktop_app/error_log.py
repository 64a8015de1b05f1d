"""A log of unexpected errors that cannot hold patient values."""

import datetime as dt
import os
import traceback
from pathlib import Path

import platformdirs

from engine import __version__

MOST_BYTES = 500_000


def log_path() -> Path:
    return (
        Path(os.environ.get("SURVIVAL_DESK_HOME") or platformdirs.user_log_dir("Survival Desk", False)) / "errors.log"
    )


def log_error(error: BaseException) -> Path | None:
    """Record the error's type and where it arose. Its message may quote a patient's values, so that is left out."""
    lines = [f"{dt.datetime.now():%Y-%m-%d %H:%M:%S} Survival Desk {__version__}: {type(error).__qualname__}"]
    for frame in traceback.extract_tb(error.__traceback__):
        lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}")
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        full = path.exists() and path.stat().st_size > MOST_BYTES
        with path.open("w" if full else "a", encoding="utf-8") as log:
            log.write("\n".join(lines) + "\n")
    except OSError:
        return None
    return path
