"""Authenticode signatures, for whoever has a certificate. `options` are osslsigncode's own."""

import re
import shlex
from pathlib import Path

from bundling.processes import run
from bundling.wine import BINARY_SUFFIXES, BINUTILS


def signing_command(options: str, file: Path, signed: Path) -> list[str]:
    return ["osslsigncode", "sign", "-h", "sha256", *shlex.split(options), "-in", str(file), "-out", str(signed)]


def sign(options: str, file: Path) -> None:
    signed = file.with_name(f"{file.name}.signed")
    run(*signing_command(options, file, signed))
    signed.replace(file)


def sign_binaries(options: str, folder: Path) -> None:
    """Those that come signed by their makers keep that signature."""
    for file in folder.rglob("*"):
        if file.suffix.lower() in BINARY_SUFFIXES and not is_signed(file):
            sign(options, file)


def is_signed(binary: Path) -> bool:
    return not re.search(r"Entry 4 0+ 0+ Security Directory", run(BINUTILS + "objdump", "-p", binary))
