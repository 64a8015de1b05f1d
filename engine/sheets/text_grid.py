"""A grid from blocks of text cells, built with whole-column operations."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.progress import Progress, portion
from engine.sheets.grid import Cells, Grid
from engine.sheets.limits import check_extent
from engine.sheets.packed import WORD, PackedTexts, TextArray, cut, numbered, references
from engine.sheets.row_grid import Codebook
from engine.sheets.text_blocks import Block

_WIDEST = 4 * WORD  # a packed text takes the room of the longest in its column
_ROWS_IN_RUN = 30_000
_FEW_VALUES = 1_000  # so few are kept as a list, which is quicker to look into


def grid_from_blocks(blocks: Iterable[Block], expected_rows: int, progress: Progress) -> Grid:
    columns: list[_TextColumn] = []
    lengths, height = [np.zeros(0, np.int32)], 0
    for block in blocks:
        width = max(int(block.lengths.max()), len(columns))
        check_extent(height + len(block.lengths), width)
        columns += (_TextColumn(height) for _ in range(width - len(columns)))
        _distribute(block, columns)
        lengths.append(block.lengths.astype(np.int32))
        height += len(block.lengths)
        progress(0.7 * min(height / max(expected_rows, 1), 1.0), "Reading the rows")
    found: list[Cells] = []
    for start, end in pairwise(np.linspace(0.7, 1, len(columns) + 1).tolist()):
        found.append(columns.pop(0).finished(portion(progress, start, end)))
    return Grid.of(found, np.concatenate(lengths))


class _TextColumn:
    """To save memory, repeats are taken out of each run of rows while they are common, and at the end out of all."""

    def __init__(self, empty_lines: int) -> None:
        self.unpackable = Codebook()
        self._waiting: list[TextArray] = [np.zeros(empty_lines, f"S{WORD}")]
        self._waiting_rows = empty_lines
        self._run_codes: list[IntArray] = []
        self._run_texts: list[TextArray] = []
        self._repeats = True

    def extend(self, texts: TextArray) -> None:
        self._waiting.append(texts)
        self._waiting_rows += len(texts)
        if self._waiting_rows < _ROWS_IN_RUN:
            return
        run = np.concatenate(self._waiting)
        if self._repeats:
            codes, run = numbered(run)
            self._run_codes.append(codes.astype(_narrowest(len(run))))
            self._repeats = len(run) < len(codes) / 2
        self._run_texts.append(run)
        self._waiting, self._waiting_rows = [], 0

    def finished(self, progress: Progress) -> Cells:
        progress(0.0, "Reading the rows")
        merged, distinct = numbered(np.concatenate(self._run_texts + self._waiting))
        merged, pieces = merged.astype(_narrowest(len(distinct)), copy=False), []
        for codes, texts in zip(self._run_codes, self._run_texts, strict=False):
            pieces.append(merged.take(codes))
            merged = merged[len(texts) :]
        values = PackedTexts(distinct, self.unpackable.values())
        cells = Cells(np.concatenate([*pieces, merged]), list(values) if len(values) <= _FEW_VALUES else values)
        return cells.only(values.filled(progress))


def _narrowest(value_count: int) -> type[np.int16 | np.int32]:
    return np.int16 if value_count < np.iinfo(np.int16).max else np.int32


def _distribute(block: Block, columns: Sequence[_TextColumn]) -> None:
    starts, sizes = (_by_column(cells, block.lengths, len(columns)) for cells in (block.starts, block.sizes))
    unpackable = _unpackable(block.content, starts, sizes)
    has_unpackable = np.asarray(unpackable.any(axis=1))
    packed_sizes = np.where(unpackable, 0, sizes) if has_unpackable.any() else sizes
    widths = -(-packed_sizes.max(axis=1, initial=1) // WORD) * WORD
    content = block.content + bytes(_WIDEST)
    for width in set(widths.tolist()):
        places = np.flatnonzero(widths == width)
        for place, texts in zip(
            places.tolist(), cut(content, starts[places], packed_sizes[places], width), strict=True
        ):
            if has_unpackable[place]:
                lines = np.flatnonzero(unpackable[place])
                spans = zip(starts[place, lines].tolist(), sizes[place, lines].tolist(), strict=True)
                cells = [content[start : start + size].decode() for start, size in spans]
                texts[lines] = references(columns[place].unpackable.codes(cells))
            columns[place].extend(texts)


def _by_column(cells: IntArray, lengths: IntArray, width: int) -> IntArray:
    """With 0 for the cells that a short row lacks."""
    if len(cells) == len(lengths) * width:
        return np.ascontiguousarray(cells.reshape(len(lengths), width).T)
    table = np.zeros((width, len(lengths)), cells.dtype)
    table.T[np.arange(width) < lengths[:, None]] = cells
    return table


def _unpackable(content: bytes, starts: IntArray, sizes: IntArray) -> BoolArray:
    """Those too long, or with a NUL, which would pass for padding."""
    unpackable = sizes > _WIDEST
    if 0 in content:
        nuls = np.flatnonzero(np.frombuffer(content, np.uint8) == 0)
        unpackable |= nuls.searchsorted(starts + sizes) > nuls.searchsorted(starts)
    return unpackable
