"""Finding a sheet's XML in an .xlsx workbook, and making workbooks with other XML in its place."""

import io
import posixpath
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from engine.progress import Progress

WORKBOOK_PART = "xl/workbook.xml"

_BYTES_AT_ONCE = 250_000


def sheet_part(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo:
    sheets = ElementTree.fromstring(archive.read(WORKBOOK_PART)).iterfind(".//{*}sheet")
    links = {entry.get("name"): link for entry in sheets for key, link in entry.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {relation.get("Id"): relation.get("Target", "") for relation in relations}[links[sheet]]
    name = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return {part.filename.casefold(): part for part in archive.infolist()}[name.casefold()]


def shared_parts(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> list[zipfile.ZipInfo]:
    """All that may be needed to read one sheet, such as the styles and the shared texts."""
    return [other for other in archive.infolist() if other is not part and "/worksheets/" not in other.filename]


def whole_rows(archive: zipfile.ZipFile, part: zipfile.ZipInfo, progress: Progress) -> Iterator[bytes]:
    """The sheet's XML in pieces that end where a row does."""
    unfinished: list[bytes] = []
    with archive.open(part) as stream:
        while piece := stream.read(_BYTES_AT_ONCE):
            progress(stream.tell() / part.file_size, "Looking through the sheet")
            if (end := piece.rfind(b"row>")) >= 0:
                yield b"".join([*unfinished, piece[: end + 4]])
                unfinished, piece = [], piece[end + 4 :]
            unfinished.append(piece)
    yield b"".join(unfinished)


def with_sheet(archive: zipfile.ZipFile, part: zipfile.ZipInfo, xml: Iterable[bytes], *, packed: bool) -> bytes:
    """The workbook with this XML for its sheet."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED, compresslevel=1) as copy:
        for other in shared_parts(archive, part):
            with archive.open(other) as source, copy.open(other.filename, "w") as target:
                shutil.copyfileobj(source, target)
        with copy.open(part.filename, "w") as target:
            target.writelines(xml)
    return content.getvalue()
