"""Figures as data. `colour` is a place in the palette, so that related marks can share one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from engine.arrays import FloatArray


class Dash(Enum):
    SOLID = auto()
    DASHED = auto()
    DOTTED = auto()
    DASH_DOT = auto()


@dataclass(frozen=True, slots=True)
class Axis:
    title: str  # with its unit
    limits: tuple[float, float] | None = None
    step: float | None = None
    percent: bool = False  # values are proportions, shown from 0 to 100
    log: bool = False
    whole: bool = False  # calendar years and other whole numbers
    labels: tuple[tuple[float, str], ...] = ()  # ticks in words instead of numbers


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    label: str  # written beside the line; may be empty
    x: FloatArray
    y: FloatArray  # NaN breaks the line
    colour: int | None = 0  # None is grey
    dash: Dash = Dash.SOLID
    steps: bool = False  # y holds from each x to the next
    band: tuple[FloatArray, FloatArray] | None = None
    censored: FloatArray | None = None  # x of each censor mark


@dataclass(frozen=True, slots=True, eq=False)
class Points:
    label: str
    x: FloatArray
    y: FloatArray
    colour: int | None = 0
    limits: tuple[FloatArray, FloatArray] | None = None  # vertical error bars
    faint: bool = False  # a cloud, such as residuals


@dataclass(frozen=True, slots=True, eq=False)
class Area:
    """The region between two curves, hatched by colour: stacked outcomes, or with `steps` a histogram."""

    label: str
    x: FloatArray
    lower: FloatArray
    upper: FloatArray
    colour: int | None = 0
    steps: bool = False


@dataclass(frozen=True, slots=True)
class Guide:
    """A thin line across the plot: upright at x, level at y, or with neither the diagonal."""

    x: float | None = None
    y: float | None = None
    label: str = ""


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    x: float
    y: float
    colour: int | None = None


@dataclass(frozen=True, slots=True)
class AtRisk:
    """Numbers under the time axis. Their times are its ticks."""

    times: Sequence[float]
    groups: Sequence[tuple[str, Sequence[int | str]]]  # text stands for a hidden count


Mark = Line | Points | Area | Guide | Remark


@dataclass(frozen=True, slots=True, eq=False)
class Plot:
    name: str
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    at_risk: AtRisk | None = None
    square: bool = False
    note: str = ""


@dataclass(frozen=True, slots=True)
class ForestRow:
    """An estimate with its interval; without one, a heading or (with `text`) a reference level."""

    label: str
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    text: str = ""
    indented: bool = False


@dataclass(frozen=True, slots=True)
class Forest:
    name: str
    title: str
    axis: Axis
    rows: Sequence[ForestRow]
    no_effect: float = 1.0
    note: str = ""


Figure = Plot | Forest
