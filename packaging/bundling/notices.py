"""The third-party notices and the software bill of materials."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from bundling.components import Component
from bundling.layout import BILL, COMMAND, NOTICES, PACKAGING, PRODUCT, ROOT, VERSION

LICENCES, RESOURCES = PACKAGING / "licences", ROOT / "resources"


def write_notices(components: list[Component], folder: Path) -> None:
    sections = (f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in _sections(components))
    (folder / NOTICES).write_text("\n\n".join(sections), encoding="utf-8")


def write_bill(components: list[Component], folder: Path) -> None:
    product = {"type": "application", "name": COMMAND, "version": VERSION, "licenses": [{"license": {"id": "MIT"}}]}
    listed = [
        {
            "type": "library",
            "name": each.name,
            "version": each.version,
            "purl": f"pkg:{each.kind}/{each.name.lower().replace('_', '-')}@{quote(each.version)}",
            "licenses": [{"license": {"name": each.licence}}] if each.licence else [],
        }
        for each in components
    ]
    bill = {"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1, "metadata": {"component": product}}
    (folder / BILL).write_text(json.dumps(bill | {"components": listed}, indent=1), encoding="utf-8")


def _sections(components: list[Component]) -> Iterator[tuple[str, str]]:
    yield f"{PRODUCT} {VERSION}", _text(ROOT / "LICENSE")
    yield "Software included", "\n".join(f"{each.name} {each.version}  {each.licence}".strip() for each in components)
    qt = next(each.version for each in components if each.name == "shiboken6")
    yield "Qt and Qt for Python", _text(LICENCES / "qt.txt").format(version=qt, series=qt.rpartition(".")[0])
    yield "Example data", _text(RESOURCES / "examples" / "README.md")
    tables = (json.loads(file.read_bytes())["life_table"] for file in sorted(RESOURCES.glob("life_tables/*.json")))
    yield "Life tables", "\n\n".join(f"{table['title']}\n{table['credit']}" for table in tables)
    yield "PREDICT breast", _text(RESOURCES / "calculators" / "predict-breast-licence.txt")
    yield "The typeface", _text(RESOURCES / "fonts" / "OFL.txt")
    for each in components:
        if each.texts:
            yield f"{each.name} {each.version}", "\n\n".join(map(_text, each.texts))
    yield "GNU Lesser General Public License", _text(LICENCES / "LGPL-3.0.txt")
    yield "GNU General Public License, to which the Lesser refers", _text(LICENCES / "GPL-3.0.txt")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
