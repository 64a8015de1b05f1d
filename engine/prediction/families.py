"""The register of model families, and the hooks that carry models and arrays to and from JSON."""

from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np

from engine.prediction.model import Model

# Named rather than imported, so that opening a calculator loads its own family alone.
FAMILIES = {
    "cox": "engine.prediction.cox:CoxModel",
    "fine_gray": "engine.prediction.fine_gray:FineGrayModel",
    "royston_parmar": "engine.prediction.royston_parmar:RoystonParmarModel",
    "mixture": "engine.prediction.mixture:MixtureModel",
    "optional_blocks": "engine.prediction.optional_blocks:OptionalBlocksModel",
    "predict_breast": "engine.prediction.predict_breast:PredictBreastModel",
    "general_population": "engine.prediction.general_population:GeneralPopulationModel",
}


def to_plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))


def from_plain(wanted: Any, value: Any) -> object:
    """Fields are typed `Model` or `FloatArray`; everything else msgspec reads by itself."""
    if wanted is not Model:
        return np.array(value, np.float64)
    kind = value.get("kind") if isinstance(value, dict) else None
    if not isinstance(kind, str) or kind not in FAMILIES:
        raise ValueError(f"unknown kind of model {kind!r}")
    return msgspec.convert(value, resolve_name(FAMILIES[kind]), dec_hook=from_plain)
