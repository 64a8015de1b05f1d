"""What a build's files are called, and where they go."""

import runpy
from pathlib import Path

PACKAGING = Path(__file__).resolve().parents[1]
ROOT = PACKAGING.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
VERSION: str = runpy.run_path(str(ROOT / "engine" / "__init__.py"))["__version__"]

PRODUCT, COMMAND, PUBLISHER = "Survival Desk", "survival-desk", "The Survival Desk contributors"
NOTICES, BILL = "THIRD-PARTY-NOTICES.txt", "sbom.cdx.json"


def frozen(system: str) -> Path:
    """The program's folder, as PyInstaller leaves it."""
    return BUILD / system / COMMAND


def release(ending: str) -> Path:
    return DIST / f"{COMMAND}-{VERSION}{ending}"


MSI, SETUP, PORTABLE, TARBALL = map(release, (".msi", "-setup.exe", "-windows.zip", "-linux.tar.gz"))
