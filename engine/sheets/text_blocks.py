"""Where the cells lie in some rows of delimited text, found without making a string of each."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from engine.arrays import IntArray

_QUOTE, _SPACE, _RETURN, _NEWLINE = b'" \r\n'


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    content: bytes  # UTF-8
    starts: IntArray  # of each cell, row after row
    sizes: IntArray
    lengths: IntArray  # how many cells each row has

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> "Block":
        cells = list(chain.from_iterable(rows))
        text = "".join(cells)
        sizes = np.fromiter(map(len, cells if text.isascii() else map(str.encode, cells)), np.int64, len(cells))
        return cls(text.encode(), np.cumsum(sizes) - sizes, sizes, np.fromiter(map(len, rows), np.int64, len(rows)))


def split_block(lines: str, separator: str) -> Block | None:
    """What the csv module finds in these whole lines. None if it must decide, as about a stray quotation mark."""
    if separator == " " or not separator.isascii():
        return None
    content = (lines if lines.endswith("\n") else lines + "\n").encode()
    letters = np.frombuffer(content, np.uint8)
    is_end = (letters == ord(separator)) | (letters == _NEWLINE)
    if _RETURN in content:
        is_end |= letters == _RETURN
    quotes = 0
    if _QUOTE in content:
        is_quote = letters == _QUOTE
        quotes = int(np.count_nonzero(is_quote))
        if quotes % 2:
            return None
        is_outside = ~np.logical_xor.accumulate(is_quote)
        is_end &= is_outside
        # Inside a quoted cell, two quotation marks stand for one.
        if len(doubled := np.flatnonzero(is_quote[:-1] & is_outside[:-1] & is_quote[1:])):
            letters, is_end, quotes = np.delete(letters, doubled), np.delete(is_end, doubled), quotes - 2 * len(doubled)
            content = letters.tobytes()
    ends = np.flatnonzero(is_end)
    starts = np.append(0, ends[:-1] + 1)
    row_ends = np.flatnonzero(letters.take(ends) != ord(separator))
    lengths = np.diff(row_ends, prepend=-1)
    is_blank = (lengths == 1) & (starts[row_ends] == ends[row_ends])
    if is_blank.any():
        blanks = row_ends[is_blank]
        # A return and a newline together end one line.
        is_row = ~is_blank
        is_row[is_blank] = (letters[ends[blanks]] != _NEWLINE) | (letters[ends[blanks] - 1] != _RETURN)
        starts, ends, lengths = np.delete(starts, blanks), np.delete(ends, blanks), (lengths * ~is_blank)[is_row]
    if _SPACE in content:
        indented = np.flatnonzero(letters.take(starts) == _SPACE)
        while len(indented):
            starts[indented] += 1
            indented = indented[letters[starts[indented]] == _SPACE]
    sizes = ends - starts
    if quotes:
        is_quoted = (letters.take(starts) == _QUOTE) & (letters.take(ends - 1) == _QUOTE)
        if 2 * np.count_nonzero(is_quoted) != quotes:
            return None
        starts += is_quoted
        sizes -= 2 * is_quoted
    return Block(content, starts, sizes, lengths) if sizes.max(initial=0) <= csv.field_size_limit() else None
