"""Build Survival Desk's installers into dist/, on Debian 12. See docs/building.md."""

import argparse
import hashlib
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bundling.freezing import WINDOWS_ICON, freeze_for_linux, freeze_for_windows
from bundling.installers import Payload, make_msi, make_portable, make_setup, make_tarball
from bundling.layout import BILL, DIST, MSI, NOTICES, PORTABLE, SETUP, TARBALL, release
from bundling.signing import sign, sign_binaries

SUMS = DIST / "SHA256SUMS"


def build_linux(site: Path | None) -> None:
    with step("Freezing for Linux"):
        payload = Payload(freeze_for_linux(), site)
    with step(TARBALL.name):
        make_tarball(payload, TARBALL)
    describe(payload, "linux")


def build_windows(site: Path | None, signing: str | None) -> None:
    with step("Freezing for Windows"):
        payload = Payload(freeze_for_windows(), site)
        if signing:
            sign_binaries(signing, payload.program)
    with step(PORTABLE.name):
        make_portable(payload, PORTABLE)
    with step(MSI.name):
        make_msi(payload, WINDOWS_ICON, MSI)
    with step(SETUP.name):
        make_setup(payload, WINDOWS_ICON, SETUP, signing)
    if signing:
        sign(signing, MSI)
        sign(signing, SETUP)
    describe(payload, "windows")


def describe(payload: Payload, system: str) -> None:
    for name in (NOTICES, BILL):
        shutil.copy(payload.program / name, release(f"-{system}-{name}"))
    write_sums(payload.files(), release(f"-{system}-files.sha256"))
    write_sums({file.relative_to(DIST): file for file in sorted(DIST.iterdir()) if file != SUMS}, SUMS)


def write_sums(files: Mapping[Path, Path], output: Path) -> None:
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {name}\n" for name, file in files.items())
    output.write_text("".join(lines), encoding="utf-8")


@contextmanager
def step(name: str) -> Iterator[None]:
    print(f"{name}...", end=" ", flush=True)
    began = time.monotonic()
    yield
    print(f"{time.monotonic() - began:.0f} s")


def site_folder(name: str) -> Path:
    folder = Path(name).resolve()
    if not (folder.is_dir() and any(folder.iterdir())):
        raise argparse.ArgumentTypeError(f'"{name}" is not a folder with files in it')
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("linux", "windows"), help="build for one system")
    parser.add_argument("--site", type=site_folder, metavar="DIR", help="put this folder's files beside the program")
    parser.add_argument("--sign", metavar="OPTIONS", help="sign for Windows, with these options of osslsigncode")
    arguments = parser.parse_args()
    DIST.mkdir(exist_ok=True)
    if arguments.only != "windows":
        build_linux(arguments.site)
    if arguments.only != "linux":
        build_windows(arguments.site, arguments.sign)


if __name__ == "__main__":
    main()
