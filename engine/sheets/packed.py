"""Short texts in arrays, where repeats are found faster than by a dictionary and in a fraction of the memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import Generic, TypeVar, overload

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.arrays import BoolArray, IntArray

TextArray = NDArray[np.bytes_]
Value = TypeVar("Value")

_WIDEST = 24  # a number at full precision; every text takes the room of the longest
_AT_ONCE = 2_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class PackedValues(Sequence[Value | str], Generic[Value]):
    """A few values of any kind, such as a heading, and then many texts."""

    def __init__(self, opening: list[Value], texts: TextArray) -> None:
        self._opening = opening
        self._texts = texts

    def __len__(self) -> int:
        return len(self._opening) + len(self._texts)

    @overload
    def __getitem__(self, place: int) -> Value | str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Value | str]: ...
    def __getitem__(self, place: int | slice) -> Value | str | Sequence[Value | str]:
        places, before = range(len(self))[place], len(self._opening)
        if isinstance(places, int):
            return self._opening[places] if places < before else bytes.decode(self._texts[places - before])
        if places.step != 1:
            return [self[place] for place in places]
        texts = self._texts[max(places.start - before, 0) : max(places.stop - before, 0)]
        return [*self._opening[places.start : places.stop], *map(bytes.decode, texts.tolist())]

    def __iter__(self) -> Iterator[Value | str]:
        return chain.from_iterable(self[start : start + _AT_ONCE] for start in range(0, len(self), _AT_ONCE))

    def only(self, kept: BoolArray) -> "PackedValues[Value]":
        before = len(self._opening)
        texts = self._texts if kept[before:].all() else self._texts.compress(kept[before:])
        return PackedValues(list(compress(self._opening, kept[:before])), texts)


def may_be_packed(text: str) -> bool:
    return len(text) <= _WIDEST and text.isascii() and "\0" not in text


def packed(joined: str) -> TextArray | None:
    """The texts between NULs, if all are short and in ASCII with no spaces, so that none has padding to strip."""
    if not joined.isascii():
        return None
    letters = np.frombuffer(joined.encode() + bytes(_WIDEST + 1), np.uint8)
    ends = np.flatnonzero(letters[:-_WIDEST] <= ord(" "))
    lengths = np.diff(ends, prepend=-1) - 1
    width = max(int(lengths.max()), 1)
    if width > _WIDEST or letters[ends].any():
        return None
    rows = sliding_window_view(letters, width)[ends - lengths]
    rows *= np.tri(width + 1, width, -1, np.uint8).take(lengths, axis=0)
    return np.asarray(rows.view(f"S{width}").ravel())


def first_places(texts: TextArray) -> IntArray:
    """Where each text first occurs."""
    words = texts.astype(f"S{-(-texts.itemsize // 8) * 8}").view(np.uint64).reshape(len(texts), -1)
    hashes = np.zeros(len(texts), np.uint64)
    for word in words.T:
        hashes = (hashes ^ hashes >> 29) * _MIXER + word
    order = np.argsort(hashes)
    starts = np.flatnonzero(np.append(True, np.diff(hashes[order])))
    firsts = np.empty_like(order)
    firsts[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    # Two texts may share a hash.
    clashing = np.flatnonzero(words.take(firsts, axis=0) != words) // words.shape[1]
    _, places, groups = np.unique(texts[clashing], return_index=True, return_inverse=True)
    firsts[clashing] = clashing[places][groups]
    return firsts
