"""The Pythons that are frozen, with the locked libraries. They are fetched once and kept in build/tools."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from bundling.layout import BUILD, ROOT
from bundling.processes import run

TOOLS = BUILD / "tools"
LOCK = ROOT / "requirements.txt"


def linux_python() -> Path:
    def fill(folder: Path) -> None:
        _conda(folder, "linux-64", "python=3.13.16", "uv=0.12.21")
        _wheels(folder)

    return _kept("linux", fill)


def windows_python() -> Path:
    def fill(folder: Path) -> None:
        _conda(folder, "win-64", "python=3.13.15")
        target = folder / "Lib" / "site-packages"
        _wheels(linux_python(), "--python-platform", "x86_64-pc-windows-msvc", "--target", target)

    return _kept("windows", fill)


def windows_icu() -> Path:
    """Windows has ICU and Wine has not. It is kept apart so that PyInstaller cannot find and bundle it."""
    return _kept("icu", lambda folder: _conda(folder, "win-64", "icu=78.3")) / "Library" / "bin"


def _kept(name: str, fill: Callable[[Path], None]) -> Path:
    folder, stamp = TOOLS / name, TOOLS / f"{name}.sha256"
    wanted = hashlib.sha256(LOCK.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    if not (stamp.is_file() and stamp.read_text(encoding="ascii") == wanted):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        fill(folder)
        stamp.write_text(wanted, encoding="ascii")
    return folder


def _conda(folder: Path, platform: str, *packages: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--platform", platform, *channel, *packages)


def _wheels(linux: Path, *options: str | Path) -> None:
    install = (linux / "bin" / "uv", "pip", "install", "--python", linux / "bin" / "python")
    run(*install, "--only-binary", ":all:", "--require-hashes", "-r", LOCK, *options)
