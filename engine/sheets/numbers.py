"""Numbers, whichever way their decimals and thousands are marked."""

import contextlib
import math
import re
import struct
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

import msgspec
import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.columns import Numbers, number_text
from engine.errors import Option, Question
from engine.progress import Progress, silent
from engine.sheets.grid import Cell, Cells
from engine.sheets.packed import PackedTexts
from engine.sheets.read_column import ReadColumn, unreadable_lines

DecimalMark = Literal[".", ","]

_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+|\d*[{mark}]?\d+[eE][-+]?\d{{1,3}})"
    )
    for mark, other in (".,", ",.")
}
_LOOKALIKES = str.maketrans("−–’·", "--'.")
# A batch of plain numbers with one mark, which in one of them cannot mark thousands, is converted in one call.
_PLAIN = re.compile(rb"[-0-9., ]*(?:[eE][-+]\d\d[-0-9., ]*)*+")
_SURELY_DECIMAL = re.compile(rb"[.,](?:\d\d?(?!\d)|\d{4})|(?<!\d)0[.,]|[.,]\d+[eE]")
_ODD_EXPONENTS = {letter: re.compile(letter + rb"(?![-+]\d\d)") for letter in (b"e", b"E")}
_JSON_NUMBERS = msgspec.json.Decoder(list[float])


@dataclass(frozen=True, eq=False)
class NumberReadings:
    """Each distinct value with a point as the decimal mark, and with a comma; NaN where it cannot be read so."""

    point: FloatArray
    comma: FloatArray

    @cached_property
    def readable(self) -> BoolArray:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @cached_property
    def ambiguous(self) -> BoolArray:
        return np.abs(self.point - self.comma) > 0

    @cached_property
    def marks(self) -> set[DecimalMark]:
        """The decimal marks that some value proves to be in use."""
        only: dict[DecimalMark, FloatArray] = {".": self.comma, ",": self.point}
        return {mark for mark, other in only.items() if (np.isnan(other) & self.readable).any()}


def number_readings(cells: Cells, progress: Progress = silent) -> NumberReadings:
    both, done = np.empty((2, len(cells.values))), 0
    for batch in cells.batches(progress):
        readings = _read_batch(batch)
        readings[np.isinf(readings)] = np.nan
        both[:, done : done + len(batch)] = readings
        done += len(batch)
    return NumberReadings(*both)


def read_numbers(
    name: str, cells: Cells, readings: NumberReadings, given: DecimalMark | None, usual: set[DecimalMark]
) -> ReadColumn[Numbers]:
    """`usual` are the marks that the rest of the file suggests."""
    mark = given or _evident_mark(readings, usual)
    preferred, other = (readings.comma, readings.point) if mark == "," else (readings.point, readings.comma)
    values = np.where(np.isnan(preferred), other, preferred)
    questions: tuple[Question, ...] = ()
    notes: tuple[str, ...] = ()
    if readings.ambiguous.any():
        example = int(readings.ambiguous.argmax())
        text = cells.values[example]
        if mark is None:
            questions = (_mark_question(name, str(text), readings.point[example], readings.comma[example]),)
        elif text != number_text(values[example]) and (mark == "," or "," in str(text)):
            notes = (f'In "{name}", {text} was read as {number_text(values[example])}, and the others likewise.',)
    if (inflated := _inflated(readings, values)).any():
        if given is None:
            questions = (_inflation_question(name, values[inflated][0], *readings.marks),)
        elif given in readings.marks:
            values[inflated] /= 1000
            notes = (f'In "{name}", the decimal mark was put back into the values of 1,000 and more.',)
    unreadable = unreadable_lines(cells, ~readings.readable, lambda _: "is not a number")
    return ReadColumn(Numbers(cells.spread(values, np.nan)), unreadable, questions, notes)


def _evident_mark(readings: NumberReadings, usual: set[DecimalMark]) -> DecimalMark | None:
    if own := readings.marks:
        return min(own) if len(own) == 1 else None
    plain = np.abs(readings.point[~readings.ambiguous & readings.readable])
    hundreds = np.count_nonzero((plain >= 100) & (plain < 997))  # 997 to 999 may be codes
    excess = (np.abs(readings.point) - np.abs(readings.comma))[readings.ambiguous]
    if (excess > 0).any() and (excess < 0).any():
        return None
    thousands: DecimalMark = "." if (excess > 0).all() else ","  # the mark that makes thousands of them
    decimals: DecimalMark = "," if thousands == "." else "."
    # 1.234 beside 987 is no decimal, and among no hundreds it is hardly a thousand, whatever other columns do.
    if hundreds >= 5 and plain.max() < 1000 and not (plain % 1).any():
        return thousands
    if np.count_nonzero(plain % 1) >= 5 and plain.max() < 100:
        return decimals
    likely = thousands if hundreds else decimals
    return likely if usual == {likely} else None


def _inflated(readings: NumberReadings, values: FloatArray) -> BoolArray:
    """Excel of another country makes 1267 of the text 1.267, and leaves 0.719 and 1.27 as they were."""
    large = values >= 1000
    small = values[values < 997]
    suspect = (
        len(readings.marks) == 1
        and not readings.ambiguous.any()
        and np.count_nonzero(large & (values < 9_997)) >= 3
        and not (values[large] % 1).any()
        and (small % 1 > 0).any()
        and small.max() < 100
    )
    return large & suspect


def _inflation_question(name: str, value: float, mark: DecimalMark) -> Question:
    return Question(
        ("decimal_marks", name),
        f'Did Excel drop the decimal mark from some values of "{name}"?',
        f'"{name}" has small decimals and whole numbers such as {value:.0f}, but nothing between. '
        "That happens when Excel opens numbers written in another country's way.",
        (
            Option(f"Yes, {value:.0f} is {number_text(value / 1000)}", mark),
            Option("No, the numbers are right", "," if mark == "." else "."),
        ),
    )


def _mark_question(name: str, text: str, point: float, comma: float) -> Question:
    return Question(
        ("decimal_marks", name),
        f'Which number is {text} in "{name}"?',
        "Its mark could separate decimals or thousands, and no other value settles it.",
        tuple(
            Option(f"{number_text(value)}: the {word} marks {'thousands' if mark not in text else 'decimals'}", mark)
            for word in ["comma" if "," in text else "point"]
            for value, mark in ((point, "."), (comma, ","))
        ),
    )


def _read_batch(values: Sequence[Cell]) -> FloatArray:
    """A row of readings with a point, and one with a comma."""
    both = None
    if isinstance(values, PackedTexts):
        both = _read_plain(values.joined(b"|"), values)
    elif (kinds := set(map(type, values))) == {str}:
        texts = cast(Sequence[str], values)
        both = _read_plain("|".join(texts).encode(), texts)
    elif kinds == {float}:
        both = np.array([values, values], float)
    return np.array([_read_one(value) for value in values], float).T if both is None else both


def _read_plain(joined: bytes, texts: Sequence[str]) -> FloatArray | None:
    has_point, has_comma = b"." in joined, b"," in joined
    if (has_point and has_comma) or ((has_point or has_comma) and not _SURELY_DECIMAL.search(joined)):
        return None
    numbers = _plain_numbers(joined.replace(b",", b".").replace(b"|", b","))
    if numbers is None or len(numbers) != len(texts):
        return None
    both = np.array([numbers, numbers])
    for place in np.flatnonzero(numbers == 0).tolist():
        both[:, place] = float(texts[place].replace(",", "."))  # the JSON parser reads -0 as 0
    if has_point or has_comma:
        both[int(has_point)] = np.where(numbers == np.floor(numbers), both[0], np.nan)
    return both


def _plain_numbers(listed: bytes) -> FloatArray | None:
    """The JSON parser rounds as `float` does and is four times as fast, but refuses .5 and 05."""
    if any(letter in listed and odd.search(listed) for letter, odd in _ODD_EXPONENTS.items()):
        return None
    with contextlib.suppress(msgspec.DecodeError):
        numbers = _JSON_NUMBERS.decode(b"[%b]" % listed)
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # thrice as fast as np.array
    with contextlib.suppress(ValueError):
        return np.array(listed.decode().split(","), float) if _PLAIN.fullmatch(listed) else None
    return None


def _read_one(value: Cell) -> tuple[float, float]:
    if isinstance(value, float):
        return value, value
    if not isinstance(value, str):
        return math.nan, math.nan
    text = value.removeprefix("'")
    if not text.isascii():
        # Superscripts point to footnotes; normalised, they would become digits.
        text = "" if re.search("[²³¹⁰-⁹]", text) else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return _read_with(text, "."), _read_with(text, ",")


def _read_with(text: str, mark: str) -> float:
    if not _WRITTEN_WITH[mark].fullmatch(text) or text.count(mark) > 1:
        return math.nan
    digits = text.replace("," if mark == "." else ".", "").replace(" ", "").replace("'", "")
    return float(digits.replace(",", "."))
