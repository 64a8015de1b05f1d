"""Texts in arrays of one width, where repeats are found faster than by a dictionary and in far less memory."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import overload

import numpy as np
from numpy.typing import NDArray

from engine.arrays import BoolArray, IntArray
from engine.progress import Progress

TextArray = NDArray[np.bytes_]  # UTF-8, padded with NULs to a whole number of words

WORD = 8  # bytes
PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"  # stripped from every cell

_REFERENCE = 0xFF  # begins no text in UTF-8
_AT_ONCE = 2_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it keeps different words different
_FIRST_BYTES = np.array([b"\xff" * size for size in range(WORD + 1)]).view(np.uint64)
_STARTS_PADDING = np.isin(np.arange(256), [_REFERENCE, *(letter.encode()[0] for letter in PADDING)])


class PackedTexts(Sequence[str]):
    """Each entry of `texts` is a text, or a reference to one of `others` that did not fit."""

    def __init__(self, texts: TextArray, others: Sequence[object]) -> None:
        self._texts = texts
        self._others = others

    def __len__(self) -> int:
        return len(self._texts)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> "PackedTexts": ...
    def __getitem__(self, place: int | slice) -> "str | PackedTexts":
        if isinstance(place, slice):
            return PackedTexts(self._texts[place], self._others)
        return self._unpacked(self._texts.item(place))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[start : start + _AT_ONCE]._listed() for start in range(0, len(self), _AT_ONCE))

    def take(self, places: IntArray) -> "PackedTexts":
        """`places` ascend. Without gaps, as below a heading, they need no copy."""
        if len(places) and places[-1] - places[0] == len(places) - 1:
            return self[places[0] : places[-1] + 1]
        return PackedTexts(self._texts.take(places), self._others)

    def filled(self, progress: Progress) -> BoolArray:
        """Which hold more than padding."""
        filled = ~_STARTS_PADDING.take(self._first_bytes())
        doubtful = np.flatnonzero(~filled)
        for start in range(0, len(doubtful), _AT_ONCE):
            progress(start / len(doubtful), "Reading the rows")
            places = doubtful[start : start + _AT_ONCE]
            filled[places] = [text != "" for text in self.take(places)]
        return filled

    def joined(self, separator: bytes) -> bytes:
        """As one text, without unpacking each. Spaces may follow any of them."""
        if self._has_references():
            return separator.join(map(str.encode, self))
        letters = self._texts.astype(f"S{self._texts.itemsize + 1}").view(np.uint8)
        letters |= (letters == 0).view(np.uint8) * np.uint8(ord(" "))
        letters[self._texts.itemsize :: self._texts.itemsize + 1] = ord(separator)
        return letters[:-1].tobytes()

    def _has_references(self) -> bool:
        return bool((self._first_bytes() == _REFERENCE).any())

    def _first_bytes(self) -> NDArray[np.uint8]:
        return self._texts[:, None].view(np.uint8)[:, 0]

    def _listed(self) -> list[str]:
        if self._has_references():
            return [*map(self._unpacked, self._texts.tolist())]
        return [text.strip(PADDING) for text in b"\0".join(self._texts.tolist()).decode().split("\0")]

    def _unpacked(self, text: bytes) -> str:
        if text and text[0] == _REFERENCE:
            return str(self._others[int.from_bytes(text[1:], "little")])
        return text.decode().strip(PADDING)


def references(places: IntArray) -> TextArray:
    """Entries that stand for these places among a PackedTexts' others."""
    return np.asarray((places.astype(np.int64) << 8 | _REFERENCE).astype("<i8").view(f"S{WORD}"))


def cut(content: bytes, starts: IntArray, sizes: IntArray, width: int) -> TextArray:
    """The texts at these places. `content` must go on for `width` bytes beyond the last start."""
    windows = np.ndarray(len(content) - width + 1, f"S{width}", content, strides=1)
    texts: TextArray = windows[starts]
    for place in range(int(sizes.min()) // WORD, width // WORD):
        _words(texts)[..., place] &= _FIRST_BYTES.take(sizes - place * WORD, mode="clip")
    return texts


def numbered(texts: TextArray) -> tuple[IntArray, TextArray]:
    """A code for each text, and the different texts in the order in which they first occur."""
    firsts = first_equal(_hashes(texts))
    codes = np.arange(len(texts), dtype=np.int32)
    if texts.itemsize > WORD:  # longer texts may share a hash
        later = np.flatnonzero(firsts != codes)
        own, first = _words(texts.take(later)), _words(texts.take(firsts.take(later)))
        clashing = later[np.flatnonzero(own != first) // own.shape[1]]
        _, places, groups = np.unique(texts[clashing], return_index=True, return_inverse=True)
        firsts[clashing] = clashing[places][groups]
    places = np.flatnonzero(firsts == codes)
    if len(places) == len(texts):
        return codes, texts
    codes[places] = np.arange(len(places), dtype=np.int32)
    return codes.take(firsts), texts.take(places)


def _words(texts: TextArray) -> NDArray[np.uint64]:
    return texts.view(np.uint64).reshape(*texts.shape, texts.itemsize // WORD)


def _hashes(texts: TextArray) -> NDArray[np.uint64]:
    first, *others = _words(texts).T
    hashes: NDArray[np.uint64] = first * _MIXER
    for word in others:
        hashes ^= hashes >> 32
        hashes += word
        hashes *= _MIXER
    return hashes


def first_equal(hashes: NDArray[np.uint64]) -> IntArray:
    """Where each first occurs, by a hash table. Those that lose their slot to another try again in a new table."""
    bits = len(hashes).bit_length() + 1
    slots = (hashes >> (64 - bits)).view(np.int64)
    table = np.full(2**bits, len(hashes), np.int32)
    np.minimum.at(table, slots, np.arange(len(hashes), dtype=np.int32))
    firsts = table.take(slots)
    if len(lost := np.flatnonzero(hashes.take(firsts) != hashes)):
        again = hashes.take(lost)
        firsts[lost] = lost.take(first_equal((again ^ again >> 32) * _MIXER))
    return firsts
