"""Telling files apart by their content, since names mislead, and reading their cells."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.errors import Refusal
from engine.files import protect, read_bytes, reading
from engine.progress import Progress, portion, silent
from engine.results.phrases import suggestion
from engine.sheets.delimited import open_text, read_delimited
from engine.sheets.grid import Grid
from engine.sheets.limits import check_size
from engine.sheets.spreadsheet import COMPOUND_SIGNATURE, ZIP_SIGNATURE, SheetEntry, list_sheets, read_worksheet
from engine.sheets.web_page import read_web_page
from engine.sheets.words import heading_among

_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
_NEWLINE = ord("\n")
_OTHER_KINDS = {b"%PDF": "a PDF", b"$FL": "an SPSS file", b"\x1f\x8b": "a compressed file", b"{\\rtf": "a document"}


@dataclass(frozen=True, slots=True, eq=False)
class DataFile:
    name: str
    content: bytes
    checksum: str
    entries: dict[str, SheetEntry]  # none unless it is a workbook

    @property
    def sheets(self) -> dict[str, bool]:
        """Each sheet's name, and whether it is visible."""
        return {name: entry.visible for name, entry in self.entries.items()}

    def grid(self, sheet: str | None, separator: str | None, encoding: str | None, progress: Progress) -> Grid:
        with _naming(self.name):
            if self.sheets:
                found = heading_among(sheet or next(iter(self.sheets)), self.sheets)
                if found is None:
                    raise Refusal(f'It has no sheet "{sheet}".', suggestion(str(sheet), self.sheets))
                return read_worksheet(self.content, found, self.entries[found], progress)
            if _STATA.match(self.content):
                # Only this format needs pandas, which is slow to load.
                from engine.sheets.stata import read_stata

                return read_stata(self.content, progress)
            return self._text_grid(separator, encoding, progress)

    def _text_grid(self, separator: str | None, encoding: str | None, progress: Progress) -> Grid:
        text = open_text(self.content, encoding)
        try:
            is_markup = re.match(r"(?is)[\s\ufeff]*<(\?xml|!|html|head|body|table|meta|style|div)", text.read(500))
            text.seek(0)
            if is_markup:
                return read_web_page(text, len(self.content), progress)
            return read_delimited(text, self._line_count(), separator, progress)
        except UnicodeError as error:
            raise Refusal(
                f"Some of its characters are not valid {text.encoding}.",
                'Choose the encoding it was saved in (the key "encoding" in a study file), or save it as .xlsx.',
            ) from error

    def _line_count(self) -> int:
        return sum(int(np.count_nonzero(np.frombuffer(piece, np.uint8) == _NEWLINE)) for piece in _pieces(self.content))


def open_file(path: Path, progress: Progress = silent) -> DataFile:
    with reading(path):
        size = path.stat().st_size
    check_size(size, f'"{path.name}" takes')
    content = read_bytes(protect(path))
    with _naming(path.name):
        if not content:
            raise Refusal("It is empty.", "Export the data again.")
        for signature, kind in _OTHER_KINDS.items():
            if content.startswith(signature):
                raise Refusal(f"It is {kind}, not a spreadsheet.", "Save the data as .xlsx or .csv.")
        sheets = (
            list_sheets(content, portion(progress, 0, 0))
            if content.startswith((ZIP_SIGNATURE, COMPOUND_SIGNATURE))
            else {}
        )
    return DataFile(path.name, content, _checksum(content, progress), sheets)


def _checksum(content: bytes, progress: Progress) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(content):
        progress(0.0, "Opening the file")
        digest.update(piece)
    return digest.hexdigest()


def _pieces(content: bytes, size: int = 1_000_000) -> Iterator[memoryview]:
    return (memoryview(content)[start : start + size] for start in range(0, len(content), size))


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f'"{name}" cannot be read. {refusal.cause}', refusal.remedy) from refusal
