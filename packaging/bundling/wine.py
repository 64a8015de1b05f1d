"""A new Windows, as Debian 12's Wine gives it. What is patched here fills gaps in Wine and never enters the product."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bundling.processes import run, virtual_display
from bundling.pythons import windows_icu, windows_python

# Debian's own `wine` command would ask for the 32-bit half, which is not needed.
WINE, SERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver64"
BINUTILS = "x86_64-w64-mingw32-"
BINARY_SUFFIXES = (".exe", ".dll", ".pyd")
NO_DIALOGS = "mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d"


@dataclass(frozen=True)
class Wine:
    drive: Path  # C:
    env: dict[str, str]

    def run(self, *command: str | Path, seconds: float = 600, status: int = 0) -> str:
        return run(WINE, *command, env=self.env, seconds=seconds, status=status)

    def path(self, path: Path) -> str:
        """As Windows programs name it."""
        name = f"C:/{path.relative_to(self.drive)}" if path.is_relative_to(self.drive) else f"Z:{path}"
        return name.replace("/", "\\")


@contextmanager
def new_wine(user: str = "builder") -> Iterator[Wine]:
    with TemporaryDirectory(prefix="wine-") as prefix, virtual_display() as display:
        env = {"PATH": os.environ["PATH"], "HOME": prefix, "USER": user, "LC_ALL": "C.UTF-8", "DISPLAY": display}
        env |= {"WINEPREFIX": prefix, "WINEARCH": "win64", "WINEDEBUG": "-all", "WINEDLLOVERRIDES": NO_DIALOGS}
        drive = Path(prefix, "drive_c")
        try:
            _unheard(env, WINE, "wineboot", "--init")
            _unheard(env, WINE, "winecfg", "-v", "win10")
            _unheard(env, SERVER, "--wait")
            _fill_gaps(drive / "windows" / "system32")
            # NumPy needs Microsoft's C runtime, and Wine's WMI crashes Python's `platform`.
            env["WINEDLLOVERRIDES"] += ";ucrtbase=n,b;wbemprox=d"
            # Services that a later command started would inherit its pipes and never close them.
            _unheard(env, SERVER, "--persistent")
            _unheard(env, WINE, "wineboot")
            yield Wine(drive, env)
        finally:
            subprocess.run([SERVER, "--kill"], env=env, timeout=60)
            _unheard(env, SERVER, "--wait")


def imports_of(binary: Path) -> dict[str, list[str]]:
    """The DLLs that a Windows binary loads, in lower case, with the names it takes from each."""
    tables = re.findall(r"DLL Name: (\S+)\n.*\n((?:\t.+\n)*)", run(BINUTILS + "objdump", "-p", binary))
    return {dll.lower(): [line.split()[2] for line in lines.splitlines()] for dll, lines in tables}


def _unheard(env: dict[str, str], *command: str) -> None:
    nowhere = subprocess.DEVNULL
    subprocess.run(command, env=env, stdin=nowhere, stdout=nowhere, stderr=nowhere, timeout=300, check=True)


def _fill_gaps(system: Path) -> None:
    python, icu = windows_python(), windows_icu()
    for library in (python / "ucrtbase.dll", icu / "icuuc78.dll", icu / "icudt78.dll"):
        shutil.copy(library, system)
    wanted = imports_of(python / "Lib" / "site-packages" / "PySide6" / "Qt6Core.dll")["icuuc.dll"]
    _forwarder(system / "icuuc.dll", {name: f"icuuc78.{name}_78" for name in wanted})
    _forwarder(system / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})
    for profile in system.glob("spool/drivers/color/*.icm"):  # reading one takes a call that Wine lacks
        profile.unlink()


def _forwarder(dll: Path, exports: dict[str, str]) -> None:
    with TemporaryDirectory() as folder:
        empty, definition = Path(folder, "empty.o"), Path(folder, "exports.def")
        lines = [f"LIBRARY {dll.name}", "EXPORTS", *(f"{name} = {target}" for name, target in exports.items())]
        definition.write_text("\n".join(lines) + "\n", encoding="ascii")
        run(BINUTILS + "as", "-o", empty, os.devnull)
        run(BINUTILS + "ld", "--shared", "-e", "0", "-o", dll, empty, definition)
