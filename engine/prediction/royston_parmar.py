"""The Royston-Parmar model: the log cumulative hazard, or log odds, as a spline in log time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import msgspec
import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import Patients
from engine.numerics.blocks import row_blocks
from engine.numerics.links import Scale, cumulative_hazard
from engine.numerics.splines import spline_basis
from engine.prediction.model import StoredModel, patient_blocks
from engine.prediction.terms import Term, columns_used, design_matrix, design_names

# Causes are combined by four-point Gauss-Legendre quadrature over panels of log time.
_NODES = np.array([-0.8611363115940526, -0.3399810435848563, 0.3399810435848563, 0.8611363115940526])
_WEIGHTS = np.array([0.3478548451374538, 0.6521451548625461, 0.6521451548625461, 0.3478548451374538])
_WIDEST_PANEL = 0.75
# Before the first knot the hazards are plain powers of time and fading, so panels may widen.
_EARLY_PANELS = np.array([-40, -20, -10, -5.5, -3, -1.5, -0.6])


class TimeVarying(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A design column multiplied by a spline in log time."""

    name: str
    knots: tuple[float, ...]


class Curve(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    """One outcome's part of the model. Knots are in log years since the model's landmark."""

    knots: tuple[float, ...]
    varying: tuple[TimeVarying, ...] = ()
    coefficients: FloatArray  # the intercept, the baseline spline, the design's effects, the time-varying effects
    covariance: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class Layout:
    """Each coefficient multiplies one of a patient's columns (1, then the design) by one function of time."""

    design: tuple[str, ...]
    knots: tuple[float, ...]
    varying: tuple[TimeVarying, ...]

    @property
    def names(self) -> tuple[str, ...]:
        def spline(prefix: str, knots: Sequence[float]) -> list[str]:
            return [f"{prefix}time:s{place}" for place in range(1, len(knots))]

        varying = [name for each in self.varying for name in spline(f"{each.name}*", each.knots)]
        return ("intercept", *spline("", self.knots), *self.design, *varying)

    @property
    def splines(self) -> tuple[tuple[float, ...], ...]:
        """The knots of the baseline, then of each time-varying effect."""
        return (self.knots, *(each.knots for each in self.varying))

    @cached_property
    def columns(self) -> IntArray:
        """For each coefficient, the patient's column that it multiplies."""
        varying = [self.design.index(each.name) + 1 for each in self.varying for _ in each.knots[1:]]
        return np.array([*[0] * len(self.knots), *range(1, len(self.design) + 1), *varying])

    @cached_property
    def functions(self) -> IntArray:
        """For each coefficient, its column of `basis`."""
        baseline, count = len(self.knots), len(self.columns) - len(self.design)
        return np.array([*range(baseline), *[0] * len(self.design), *range(baseline, count)])

    def basis(self, log_time: FloatArray, *, slope: bool = False) -> FloatArray:
        """The functions of time, or their derivatives in log time, shaped times x functions."""
        splines = (spline_basis(log_time, knots, slope=slope) for knots in self.splines)
        return np.column_stack([np.full(len(log_time), float(not slope)), *splines])

    def matrix(self, coefficients: FloatArray) -> FloatArray:
        """The coefficients arranged so that the index is patient's columns @ matrix @ basis."""
        matrix = np.zeros((len(self.design) + 1, len(self.columns) - len(self.design)))
        matrix[self.columns, self.functions] = coefficients
        return matrix


@dataclass(frozen=True, slots=True, eq=False)
class _Grid:
    """Where the hazards are read. With several outcomes, each panel between two edges has quadrature nodes."""

    begins: bool  # the first edge stands for time zero
    places: IntArray  # of the times asked for, among the edges
    at_edges: list[FloatArray]  # for each outcome, its basis as functions x edges
    at_nodes: list[FloatArray]  # as functions x (nodes x panels)
    slopes: list[FloatArray]  # likewise, times the nodes' weights


@dataclass(frozen=True, slots=True, eq=False)
class _Block:
    """Some patients on a grid. `rise` is a cumulative hazard's derivative with respect to its index."""

    columns: FloatArray  # patients x (1, then the design)
    risk: FloatArray  # outcomes x patients x edges
    rise: FloatArray  # likewise
    node_risk: FloatArray | None = None  # outcomes x patients x nodes x panels: each node's part of the risk
    node_rise: FloatArray | None = None


class RoystonParmarModel(StoredModel, frozen=True, kw_only=True, eq=False, tag="royston_parmar"):
    """With several outcomes, each curve is a cause-specific hazard, and risks are absolute."""

    scale: Scale
    terms: tuple[Term, ...]
    curves: tuple[Curve, ...]  # one for each outcome
    landmark: float = 0.0  # where its clock starts
    life_table: str | None = None  # if the hazard is the excess over a general population's
    # For numbers whose effect varies with time, the values within which the hazard was checked for its sign.
    checked_ranges: dict[str, tuple[float, float]] = {}

    def __post_init__(self) -> None:
        if len(self.curves) != len(self.outcomes):
            raise ValueError("a Royston-Parmar model has one curve for each outcome")
        for curve, layout in zip(self.curves, self.layouts, strict=True):
            size = len(layout.columns)
            square = curve.covariance is None or curve.covariance.shape == (size, size)
            if curve.coefficients.shape != (size,) or not square:
                raise ValueError("a curve's coefficients do not match its knots and terms")
            if any(len(knots) < 2 or not (np.diff(knots) > 0).all() for knots in layout.splines):
                raise ValueError("a spline needs two or more rising knots")

    @property
    def ratio_name(self) -> str:
        return f"{'excess ' if self.life_table else ''}{self.scale} ratio"

    @cached_property
    def layouts(self) -> tuple[Layout, ...]:
        return tuple(Layout(design_names(self.terms), curve.knots, curve.varying) for curve in self.curves)

    @cached_property
    def matrices(self) -> tuple[FloatArray, ...]:
        return tuple(layout.matrix(curve.coefficients) for layout, curve in zip(self.layouts, self.curves, strict=True))

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_used(self.terms)

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        return self._risk(patients, times, self.span[0])

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        # Conditioned through the cumulative hazard, which stays exact where hardly anyone survives.
        return self._risk(patients, times, self.check_times(times, survived))

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray | None:
        grid = self._grid(times, self.check_times(times, survived))
        covariances = [curve.covariance for curve in self.curves if curve.covariance is not None]
        if len(covariances) < len(self.curves):
            return None
        gradients = [np.zeros((len(self.curves), len(times), len(covariance))) for covariance in covariances]
        count = 0
        for block in self._blocks(patients, grid):
            count += len(block.columns)
            for cause, gradient in enumerate(gradients):
                gradient += self._gradient(block, grid, cause)
        variance = np.zeros((len(self.curves) + 1, len(times)))
        # Each cause has a likelihood of its own, so their estimates are independent.
        for gradient, covariance in zip(gradients, covariances, strict=True):
            mean = np.concatenate([gradient, gradient.sum(axis=0, keepdims=True)]) / count
            variance += (mean @ covariance * mean).sum(axis=2)
        return np.sqrt(np.maximum(variance, 0)).T

    def log_hazard(self, patients: Patients, times: FloatArray, outcome: int = 0) -> tuple[FloatArray, FloatArray]:
        """A few patients' log hazards at times after the landmark, and their gradients in that outcome's coefficients.

        Shaped patients x times, and patients x times x coefficients. NaN where the hazard is not positive.
        """
        layout, coefficients = self.layouts[outcome], self.curves[outcome].coefficients
        columns, times = self._patient_columns(patients)[:, None, layout.columns], times - self.landmark
        level, slope = (columns * layout.basis(np.log(times), slope=s)[:, layout.functions] for s in (False, True))
        _, rise, bend = cumulative_hazard(self.scale, level @ coefficients)
        speed = slope @ coefficients
        speed[speed <= 0] = np.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(rise * speed / times), level * (bend / rise)[:, :, None] + slope / speed[:, :, None]

    def _patient_columns(self, patients: Patients) -> FloatArray:
        return np.insert(design_matrix(self.terms, patients), 0, 1.0, axis=1)

    def _columns_in_blocks(self, patients: Patients, cells_each: int) -> Iterator[FloatArray]:
        """Built for more patients at a time than a wide grid allows, since building has a cost for each term."""
        for some in patient_blocks(patients, min(cells_each, 8)):
            columns = self._patient_columns(some)
            yield from (columns[rows] for rows in row_blocks(max(len(columns), 1), cells_each))

    def _risk(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        grid = self._grid(times, start)
        blocks = self._blocks(patients, grid)
        return np.concatenate([block.risk[:, :, grid.places].transpose(1, 2, 0) for block in blocks])

    def _grid(self, times: FloatArray, start: float) -> _Grid:
        times, start = times - self.landmark, start - self.landmark
        later = times > start
        asked = np.log(times[later])
        knots = np.unique([knot for layout in self.layouts for spline in layout.splines for knot in spline])
        edges = np.unique([*asked, np.log(start) if start > 0 else asked.min(initial=knots[0]) + _EARLY_PANELS[0]])
        at_nodes, slopes = [], []
        if len(self.curves) > 1:
            edges = _panel_edges(edges, knots)
            nodes = (edges[:-1] + np.diff(edges) * (1 + _NODES[:, None]) / 2).ravel()
            weights = np.repeat(_WEIGHTS, len(edges) - 1)
            at_nodes = [layout.basis(nodes).T for layout in self.layouts]
            slopes = [layout.basis(nodes, slope=True).T * weights for layout in self.layouts]
        places = np.zeros(len(times), np.intp)
        places[later] = np.searchsorted(edges, asked)
        return _Grid(start <= 0, places, [layout.basis(edges).T for layout in self.layouts], at_nodes, slopes)

    def _blocks(self, patients: Patients, grid: _Grid) -> Iterator[_Block]:
        cells = sum(basis.shape[1] for basis in (*grid.at_edges, *grid.at_nodes))
        for columns in self._columns_in_blocks(patients, cells):
            weights = [columns @ matrix for matrix in self.matrices]
            index = _products(weights, grid.at_edges)
            if grid.begins:
                index[:, :, 0] -= np.inf
            hazard, rise, _ = cumulative_hazard(self.scale, index)
            total = hazard.sum(axis=0)
            risk = 0.0 - np.expm1(total[:, :1] - total)
            if len(self.curves) == 1:
                yield _Block(columns, risk[None], rise)
                continue
            # The fall in survival across a panel is exact. Quadrature only shares it among the causes,
            # so risks never fall and always sum with survival to one.
            shape = (len(self.curves), len(columns), len(_NODES), risk.shape[1] - 1)
            hazard, node_rise, _ = cumulative_hazard(self.scale, _products(weights, grid.at_nodes).reshape(shape))
            total = hazard.sum(axis=0)
            node_risk = np.maximum(_products(weights, grid.slopes).reshape(shape) * node_rise, 1e-200)
            node_risk *= np.exp(np.minimum(total[:, :1] - total, 0))
            node_risk *= (np.diff(risk) / node_risk.sum(axis=(0, 2)))[:, None]
            by_cause = np.empty_like(index)
            by_cause[:, :, 0] = risk[:, 0]
            np.cumsum(node_risk.sum(axis=2), axis=2, out=by_cause[:, :, 1:])
            yield _Block(columns, np.minimum(by_cause, 1), rise, node_risk, node_rise)

    def _gradient(self, block: _Block, grid: _Grid, cause: int) -> FloatArray:
        """How the block's summed risks change with one cause's coefficients: outcomes x times x coefficients.

        With D the change in that cause's cumulative hazard since the start, outcome k's risk changes by
        [k is the cause] (S(t) D(t) + ∫ D dF) - ∫ D dF_k, where F is the risk of any outcome.
        """
        layout = self.layouts[cause]
        columns, basis = block.columns[:, layout.columns], grid.at_edges[cause][layout.functions].T
        risk, rise = block.risk[:, :, grid.places], block.rise[cause]
        is_cause = (np.arange(len(self.curves)) == cause)[:, None, None]
        gradient: FloatArray = ((risk - is_cause) * rise[:, :1]).swapaxes(1, 2) @ columns * basis[0]
        gradient[cause] += ((1 - risk.sum(axis=0)) * rise[:, grid.places]).T @ columns * basis[grid.places]
        if block.node_risk is not None and block.node_rise is not None:
            change = (is_cause[..., None] * block.node_risk.sum(axis=0) - block.node_risk) * block.node_rise[cause]
            basis = grid.at_nodes[cause][layout.functions].T.reshape(*change.shape[2:], len(layout.functions))
            by_panel = (np.moveaxis(change, 1, 3) @ columns * basis).sum(axis=1)
            gradient += np.insert(by_panel.cumsum(axis=1), 0, 0.0, axis=1)[:, grid.places]
        return gradient


def _products(weights: list[FloatArray], bases: list[FloatArray]) -> FloatArray:
    products = np.empty((len(weights), len(weights[0]), bases[0].shape[1]))
    for weight, basis, product in zip(weights, bases, products, strict=True):
        np.matmul(weight, basis, out=product)
    return products


def _panel_edges(asked: FloatArray, knots: FloatArray) -> FloatArray:
    """The times asked for, the knots, and enough between them that no panel is too wide."""
    first = min(knots[0], asked[min(1, len(asked) - 1)])
    stops = np.unique([first, *knots, asked[-1]]).tolist()
    between = [np.linspace(a, b, int((b - a) / _WIDEST_PANEL) + 2) for a, b in pairwise(stops)]
    edges = np.unique(np.concatenate([asked, first + _EARLY_PANELS, *between]))
    return np.asarray(edges[(edges >= asked[0]) & (edges <= asked[-1])])
