"""The records of an Excel 97-2003 workbook, which is one stream inside a compound file."""

import struct
from collections.abc import Iterator

import numpy as np

_LAST_SECTOR = 0xFFFFFFFA  # higher numbers mark the end of a chain
_SHORT_STREAM = 4096  # shorter ones are packed together, in sectors of 64 bytes


def workbook_stream(content: bytes) -> bytes:
    size = 1 << struct.unpack_from("<H", content, 30)[0]
    sectors = content[size:]
    first_entry, _, _, first_short_link, _, more_tables = struct.unpack_from("<6I", content, 48)
    tables = _numbers(content[76:512])
    for _ in range(min(struct.unpack_from("<I", content, 72)[0], len(sectors) // size)):
        *listed, more_tables = _numbers(sectors[more_tables * size : (more_tables + 1) * size])
        tables += listed
    links = _numbers(b"".join(sectors[place * size : (place + 1) * size] for place in tables if place < _LAST_SECTOR))
    directory = _chain(sectors, size, links, first_entry)
    entries = {
        name.decode("utf-16-le", "replace").split("\0")[0].casefold(): (first, length)
        for name, first, length in struct.iter_unpack("<64s52xII4x", directory)
    }
    first, length = entries.get("workbook") or entries["book"]
    if length >= _SHORT_STREAM:
        return _chain(sectors, size, links, first)[:length]
    packed = _chain(sectors, size, links, struct.unpack_from("<I", directory, 116)[0])
    return _chain(packed, 64, _numbers(_chain(sectors, size, links, first_short_link)), first)[:length]


def records(stream: bytes, place: int) -> Iterator[tuple[int, int]]:
    """Each record's kind and where its body starts, from `place` to the end of that part of the workbook."""
    depth = 0
    while place + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, place)
        depth += (kind == 0x809) - (kind == 0x0A)  # a chart begins and ends inside its sheet
        if depth <= 0:
            return
        if depth == 1:
            yield kind, place + 4
        place += 4 + size


def _numbers(content: bytes) -> list[int]:
    return list(np.frombuffer(content, "<u4").tolist())


def _chain(sectors: bytes, size: int, links: list[int], place: int) -> bytes:
    pieces: list[bytes] = []
    while place < _LAST_SECTOR:
        if len(pieces) * size > len(sectors):
            raise ValueError("the sectors form a loop")
        pieces.append(sectors[place * size : (place + 1) * size])
        place = links[place]
    return b"".join(pieces)
