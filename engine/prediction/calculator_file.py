"""A calculator on disk: versioned JSON with a checksum, and no code."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from engine.errors import Refusal
from engine.files import read_bytes, save_bytes
from engine.prediction.calculator import Calculator
from engine.prediction.calculator_flaws import calculator_flaw
from engine.prediction.model_json import from_plain, to_plain

FORMAT = 1
SUFFIX = ".sdcalc"
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))
_VALUES_AT_ONCE = 200


class _Envelope(msgspec.Struct):
    format: int
    checksum: str = ""
    calculator: object = None


def save_calculator(calculator: Calculator, path: Path) -> None:
    if flaw := calculator_flaw(calculator):
        raise Refusal(f"The calculator cannot be saved: {flaw}.")
    content = msgspec.json.decode(msgspec.json.encode(calculator, enc_hook=to_plain))
    envelope = msgspec.json.encode(_Envelope(FORMAT, _checksum(content), content))
    save_bytes(path, msgspec.json.format(envelope, indent=1) + b"\n", make_folder=True)


def read_calculator(path: Path) -> Calculator:
    ask = "Ask whoever published it for a new copy."
    try:
        envelope = msgspec.json.decode(read_bytes(path).decode("utf-8-sig"), type=_Envelope)
        if envelope.format > FORMAT:
            raise Refusal(f'"{path.name}" was made by a newer Survival Desk.', "Update the program to open it.")
        if envelope.checksum != _checksum(envelope.calculator):
            raise Refusal(f'"{path.name}" was altered after it was published: its checksum does not match.', ask)
        calculator = msgspec.convert(envelope.calculator, Calculator, dec_hook=from_plain)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(f'"{path.name}" is damaged, or is not a calculator file ({error}).', ask) from error
    if flaw := calculator_flaw(calculator):
        raise Refusal(f'"{path.name}" cannot be used: {flaw}.', ask)
    return calculator


def _checksum(content: object) -> str:
    # Over the values rather than the bytes, so that changed line ends do not count as tampering.
    # In one call: many short ones would each let go of the interpreter for an instant, and starve the window.
    return hashlib.sha256("".join(_compact_json(content)).encode()).hexdigest()


def _compact_json(content: object) -> Iterator[str]:
    """With sorted keys. In pieces, since one call on a large file would keep the window waiting."""
    if isinstance(content, dict) and content:
        for place, key in enumerate(sorted(content)):
            yield f"{',' if place else '{'}{json.dumps(key)}:"
            yield from _compact_json(content[key])
        yield "}"
    elif isinstance(content, list) and content and isinstance(content[0], dict | list):
        for place, item in enumerate(content):
            yield "," if place else "["
            yield from _compact_json(item)
        yield "]"
    elif isinstance(content, list) and content:
        for first in range(0, len(content), _VALUES_AT_ONCE):
            yield ("," if first else "[") + _ENCODER.encode(content[first : first + _VALUES_AT_ONCE])[1:-1]
        yield "]"
    else:
        yield _ENCODER.encode(content)
