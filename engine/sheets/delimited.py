"""CSV and other text with separators."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from operator import length_hint

import chardet
from chardet import EncodingEra

from engine.errors import Refusal
from engine.progress import Progress
from engine.sheets.grid import Grid
from engine.sheets.limits import check_extent
from engine.sheets.text_blocks import Block, split_block
from engine.sheets.text_grid import grid_from_blocks

_ENCODINGS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from dropping leading zeros
_LETTERS_AT_ONCE = 400_000
SEPARATORS = {"\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Vertical bar", " ": "Spaces"}


def open_text(content: bytes, encoding: str | None) -> io.TextIOWrapper:
    if encoding is None:
        part = _telling_part(content)
        encoding = chardet.detect(part, encoding_era=_ENCODINGS, prefer_superset=not part.isascii())["encoding"]
    if encoding is None:
        raise Refusal("It is neither a workbook nor text.", "Save the data as .xlsx or .csv.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    except (LookupError, ValueError) as error:
        raise Refusal(f'"{encoding}" is not a known encoding.', 'Give one such as "utf-8" or "cp1252".') from error


def load_detector() -> None:
    """It reads its language models at first use, which would count towards the time taken to read a file."""
    open_text("Död".encode("cp1252"), None)


def read_delimited(text: io.TextIOWrapper, line_count: int, separator: str | None, progress: Progress) -> Grid:
    opening = list(islice(text, 200))
    if opening and (declared := re.fullmatch(r'\ufeff?"?sep=(.)"?\1*[\r\n]*', opening[0], re.IGNORECASE)):
        # Excel obeys this line and does not show it, so it has no row number.
        separator, opening = separator or declared[1], opening[1:]
    separator = separator or _likeliest_separator(opening)
    if len(separator) != 1 or separator in '"\r\n':
        raise Refusal(f'"{separator}" cannot be the separator.', 'Give one character, such as ";" or "\\t".')
    check_extent(line_count - len(opening), 1)
    if _has_row_names(opening, separator):
        opening[0] = f'""{separator}{opening[0]}'
    grid = grid_from_blocks(_blocks(opening, text, separator), line_count, progress)
    return replace(grid, separator=separator, encoding=text.encoding)


def _has_row_names(lines: list[str], separator: str) -> bool:
    """R's write.table starts each row with a name of its own, for which it writes no heading."""
    try:
        headings, *records = filter(None, _reader(lines, separator, strict=False))
    except (csv.Error, ValueError):
        return False
    # A comma or space inside a value also adds a cell to every row. Then R's quotation marks or numbers tell.
    is_quoted = all(line.startswith('"') for line in lines[:5])
    is_numbered = all(record[0] == str(row) for row, record in enumerate(records, 1))
    return (
        len(headings) > 1
        and (separator not in ", " or is_quoted or (separator == " " and is_numbered))
        and all(len(record) == len(headings) + 1 and record[0] for record in records)
        and sum(bool(record[-1].strip()) for record in records) > 0.9 * len(records)
        and len({record[0] for record in records}) == len(records)
    )


def _telling_part(content: bytes, step: int = 50_000) -> bytes:
    """The detector reads only a beginning, and the first accent may come a million rows down.

    Among English words and numbers it takes a lone "ü" for Chinese, so it is shown only the cells that tell.
    """
    starts = range(0, len(content), step)
    start = next((start for start in starts if not content[start : start + step].isascii()), 0)
    part = content[start : start + 10 * step]
    if part.isascii() or b"\0" in part:  # a NUL means UTF-16, or no text at all
        return part
    return b" ".join(cell for cell in re.split(rb"[\r\n,;\t]", part) if not cell.isascii()) or part


def _reader(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _blocks(opening: list[str], text: io.TextIOWrapper, separator: str) -> Iterator[Block]:
    keeps_text = any(_KEPT_AS_TEXT.search(line) for line in opening)
    lines, rows_before = "".join(opening), 0
    while lines := lines or text.read(_LETTERS_AT_ONCE) + text.readline():
        block = None if keeps_text else split_block(lines, separator)
        if block is None:
            rows = _records(io.StringIO(lines, newline="").readlines(), text, separator, rows_before)
            if keeps_text:
                rows = [
                    [found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in row] for row in rows
                ]
            block = Block.of(rows)
        yield block
        lines, rows_before = "", rows_before + len(block.lengths)


def _records(lines: list[str], later: Iterable[str], separator: str, rows_before: int) -> list[list[str]]:
    """The rows that begin in `lines`. The last may go on in `later` ones."""
    rows, unread = [], iter(lines)
    # Were it lenient, one stray quotation mark would swallow the patients after it.
    reader = _reader(chain(unread, later), separator, strict=True)
    try:
        while length_hint(unread):
            rows.append(next(reader))
    except csv.Error as error:
        raise Refusal(
            f"Row {rows_before + len(rows) + 1} has a quotation mark that is not closed where its cell ends, "
            "or an overlong cell.",
            "Correct that row, or export the data again as .xlsx.",
        ) from error
    return rows


def _likeliest_separator(lines: list[str]) -> str:
    """The one that splits most lines evenly. Commas come late, as they may be decimal marks, and spaces last."""

    def evenness(separator: str) -> float:
        records = _reader((line[:50_000] for line in written), separator, strict=False)
        try:
            widths = Counter(len(record) for record in records)
        except csv.Error:
            return 0.0
        return max((lines for width, lines in widths.items() if width > 1), default=0) / max(widths.total(), 1)

    written = [line for line in lines if line.strip()]
    shares = {separator: evenness(separator) for separator in SEPARATORS}
    best = max(shares, key=lambda separator: shares[separator] * {",": 0.8, " ": 0.3}.get(separator, 1.0))
    return best if shares[best] else ","
