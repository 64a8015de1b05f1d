"""Whose software is in a bundle, found from the files that PyInstaller took."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

from bundling.contents import from_linux_itself
from bundling.processes import run


@dataclass(frozen=True, order=True)
class Component:
    name: str
    version: str
    kind: str  # as in a package URL
    licence: str
    texts: tuple[Path, ...]


def components_of(sources: Iterable[str]) -> list[Component]:
    names = set(sources)
    files = set(map(Path, names))
    wheels = (each for each in distributions() if not files.isdisjoint(_files_of(each)))
    debian = map(_debian_package, filter(from_linux_itself, names))
    return sorted({*map(_wheel, wheels), *_python_and_its_libraries(files), *debian})


def _files_of(wheel: Distribution) -> list[Path]:
    return [Path(file.locate()) for file in wheel.files or ()]


def _wheel(wheel: Distribution) -> Component:
    about = wheel.metadata.json
    classified = (line.split(" :: ")[-1] for line in about.get("classifier", ()) if line.startswith("License ::"))
    licence = about.get("license_expression") or next(classified, None) or about.get("license", "")
    texts = (
        file
        for file in _files_of(wheel)
        # Qt's wheels carry only the commercial terms, which are not the ones that we use.
        if re.search(r"\.dist-info/.*(licen[cs]e|copying)", file.as_posix(), re.I) and "Qt-Commercial" not in file.name
    )
    return Component(wheel.name, wheel.version, "pypi", str(licence), tuple(sorted(texts)))


def _python_and_its_libraries(files: set[Path]) -> Iterator[Component]:
    home = Path(sys.base_prefix)
    if (text := home / "LICENSE.txt").is_file():  # python.org's Windows Python has all its notices in one file
        yield Component("python", sys.version.split()[0], "generic", "Python-2.0", (text,))
    for record in home.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if not files.isdisjoint(home / name for name in package["files"]):
            texts = Path(package["extracted_package_dir"], "info", "licenses").rglob("*")
            plain = (text for text in texts if text.is_file() and text.suffix.lower() != ".rtf")
            yield Component(package["name"], package["version"], "conda", package["license"], tuple(sorted(plain)))


def _debian_package(library: str) -> Component:
    name = run("dpkg-query", "--search", f"*/{Path(library).name}").split(":")[0]
    version = run("dpkg-query", "--show", "--showformat=${Version}", name)
    return Component(name, version, "deb/debian", "", (Path("/usr/share/doc", name, "copyright"),))
