"""The hooks that carry models and arrays to and from JSON."""

from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np

from engine.prediction.model import Model
from engine.register import model_names


def to_plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))


def from_plain(wanted: Any, value: Any) -> object:
    """Fields are typed `Model` or `FloatArray`; everything else msgspec reads by itself."""
    if wanted is not Model:
        return np.array(value, np.float64)
    kind = value.get("kind") if isinstance(value, dict) else None
    if not isinstance(kind, str) or kind not in model_names():
        raise ValueError(f"unknown kind of model {kind!r}")
    return msgspec.convert(value, resolve_name(model_names()[kind]), dec_hook=from_plain)
