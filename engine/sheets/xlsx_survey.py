"""What the workbook reader does not report about an .xlsx sheet, found in one pass over its XML."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from engine.progress import Progress
from engine.sheets.grid import column_letter
from engine.sheets.limits import check_extent

WORKBOOK_PART = "xl/workbook.xml"

_ADDRESS = re.compile(rb"""\sr=["']([A-Z]*)(\d+)["']""")
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^>]*?(?:hidden=["'](?:1|true)|\sht=["']0["'])[^>]*>""")
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(\s[^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\b[^>/]*>([^<]*))?"
)
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^>]*?(?:/>|></(?:\w+:)?c>)")


@dataclass(frozen=True, slots=True)
class Survey:
    hidden_rows: list[int]
    uncalculated: dict[str, list[int]]
    dates_from_1904: bool
    is_sparse: bool  # its rectangle is far larger than its contents


@dataclass(frozen=True, slots=True)
class Compacted:
    content: bytes
    rows: list[int]  # where each row and column was
    letters: list[str]


def survey(archive: zipfile.ZipFile, sheet: str, progress: Progress) -> Survey:
    part, workbook = _sheet_part(archive, sheet), archive.read(WORKBOOK_PART)
    hidden: list[int] = []
    results: defaultdict[bytes, dict[int, bytes | None]] = defaultdict(dict)
    height, last_letters = 0, {b"A"}
    for xml in _whole_rows(archive, part, progress):
        for row in xml.split(b"row>"):
            if last := _ADDRESS.match(row, row.rfind(b" r=")):
                last_letters.add(last[1])
                height = max(height, int(last[2]))
        if _holds(xml, b"den=") or _holds(xml, b't="0'):
            hidden += [int(found[2]) for tag in _HIDDEN_ROW.findall(xml) if (found := _ADDRESS.search(tag))]
        if _holds(xml, b"f>"):
            for attributes, result in _FORMULA.findall(xml):
                if cell := _ADDRESS.search(attributes):
                    results[cell[1]][int(cell[2])] = result or (b"" if b't="str"' in attributes else None)
    width = max(map(_column_number, last_letters))
    is_sparse = height * width > max(1_000_000, part.file_size // 10) or width > 1_000
    if not is_sparse:
        check_extent(height, width)
    recalculates = re.search(rb"""fullCalcOnLoad=["'](1|true)""", workbook) is not None
    uncalculated = {
        letters.decode(): rows for letters, found in results.items() if (rows := _uncalculated(found, recalculates))
    }
    return Survey(hidden, uncalculated, re.search(rb"""date1904=["'](1|true)""", workbook) is not None, is_sparse)


def compacted(archive: zipfile.ZipFile, sheet: str, progress: Progress) -> Compacted:
    """The workbook with the sheet's empty rows and columns closed up.

    The reader allocates a sheet's whole rectangle, so one stray cell far from the table would take gigabytes.
    """
    part = _sheet_part(archive, sheet)
    used_rows: set[bytes] = set()
    used_columns: set[bytes] = set()
    for xml in _whole_rows(archive, part, progress):
        for letters, row in _ADDRESS.findall(_EMPTY_CELL.sub(b"", xml)):
            if letters:
                used_columns.add(letters)
                used_rows.add(row)
    check_extent(len(used_rows), len(used_columns))
    new_rows = {row: b"%d" % place for place, row in enumerate(sorted(used_rows, key=int), 1)}
    new_columns = {
        letters: column_letter(place).encode() for place, letters in enumerate(sorted(used_columns, key=_column_number))
    }

    def moved(address: re.Match[bytes]) -> bytes:
        return b' r="%s%s"' % (new_columns.get(address[1], b""), new_rows.get(address[2], b"1"))

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for other in archive.infolist():
            if other is not part:
                copy.writestr(other.filename, archive.read(other))
        with copy.open(part.filename, "w") as target:
            for xml in _whole_rows(archive, part, progress):
                target.write(_ADDRESS.sub(moved, _EMPTY_CELL.sub(b"", xml)))
    return Compacted(content.getvalue(), [int(row) for row in new_rows], [letters.decode() for letters in new_columns])


def _holds(xml: bytes, mark: bytes) -> bool:
    """`mark in xml` for two or four bytes, compared as whole numbers, which is several times as fast."""
    size, kind = len(mark), f"u{len(mark)}"
    return any(
        (np.frombuffer(xml, kind, (len(xml) - offset) // size, offset) == np.frombuffer(mark, kind)[0]).any()
        for offset in range(min(size, len(xml)))
    )


def _uncalculated(results: dict[int, bytes | None], recalculates: bool) -> list[int]:
    # Some export libraries store 0 for every formula and leave the sums to Excel.
    if recalculates and set(results.values()) == {b"0"}:
        return list(results)
    return [row for row, result in results.items() if result is None]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo:
    sheets = ElementTree.fromstring(archive.read(WORKBOOK_PART)).iterfind(".//{*}sheet")
    links = {entry.get("name"): link for entry in sheets for key, link in entry.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {relation.get("Id"): relation.get("Target", "") for relation in relations}[links[sheet]]
    name = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return {part.filename.casefold(): part for part in archive.infolist()}[name.casefold()]


def _whole_rows(archive: zipfile.ZipFile, part: zipfile.ZipInfo, progress: Progress) -> Iterator[bytes]:
    """The sheet's XML in pieces that end where a row does."""
    unfinished: list[bytes] = []
    with archive.open(part) as stream:
        while piece := stream.read(250_000):
            progress(stream.tell() / part.file_size, "Looking through the sheet")
            if (end := piece.rfind(b"row>")) >= 0:
                yield b"".join([*unfinished, piece[: end + 4]])
                unfinished, piece = [], piece[end + 4 :]
            unfinished.append(piece)
    yield b"".join(unfinished)
