"""The files that ship with the program."""

from importlib.resources import files
from pathlib import Path

ROOT = Path(str(files(__name__)))
# An installed copy carries the manual here; a checkout keeps it in docs.
MANUAL = ROOT / "help" if (ROOT / "help").is_dir() else ROOT.parent / "docs"
