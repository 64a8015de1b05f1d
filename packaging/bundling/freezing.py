"""Running the spec for each system."""

import os
from pathlib import Path

from bundling.layout import BUILD, PACKAGING, frozen
from bundling.processes import run
from bundling.pythons import linux_python, windows_python
from bundling.wine import WINE, new_wine

WINDOWS_ICON = BUILD / "windows" / "work" / "survival-desk" / "icon.ico"


def freeze_for_linux() -> Path:
    python = linux_python()
    return _freeze("linux", [python / "bin" / "python"], {**os.environ, "LD_LIBRARY_PATH": str(python / "lib")})


def freeze_for_windows() -> Path:
    python = windows_python()
    with new_wine() as wine:
        search = f"{wine.path(python)};{wine.path(python / 'Library' / 'bin')}"
        return _freeze("windows", [Path(WINE), python / "python.exe"], {**wine.env, "WINEPATH": search})


def _freeze(system: str, python: list[Path], env: dict[str, str]) -> Path:
    # Relative paths mean the same to Linux and to Wine.
    options = ("--noconfirm", "--clean", "--distpath", f"../build/{system}", "--workpath", f"../build/{system}/work")
    run(*python, "-I", "-m", "PyInstaller", *options, "survival-desk.spec", env=env, cwd=PACKAGING, seconds=1800)
    return frozen(system)
