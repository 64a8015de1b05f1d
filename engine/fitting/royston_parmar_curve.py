"""One cause's Royston-Parmar likelihood, set up in well-conditioned coordinates."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.fitting.design import Design
from engine.fitting.royston_parmar_likelihood import Block, FollowUp, blocks_of, royston_parmar_likelihood
from engine.numerics.links import Scale
from engine.numerics.newton import Likelihood, Maximum, Pulse, is_sound, maximise, tethered
from engine.prediction.royston_parmar import Curve, Layout

_BLOCKS_PER_SCOUT = 8


@dataclass(frozen=True, eq=False)
class CurveProblem:
    """Working parameters are the baseline's, the time-varying effects' and the design's, each near unit scale."""

    scale: Scale
    layout: Layout
    follow_up: FollowUp
    blocks: list[Block]
    to_coefficients: FloatArray  # working parameters -> the curve's coefficients

    @property
    def effects(self) -> BoolArray:
        return np.arange(len(self.to_coefficients)) >= len(self.layout.knots)

    def likelihood(self, pulse: Pulse, weights: FloatArray | None = None) -> Likelihood:
        weights = np.ones(len(self.follow_up.time)) if weights is None else weights
        return royston_parmar_likelihood(self.scale, self.blocks, weights, pulse.again)

    def working(self, coefficients: FloatArray) -> FloatArray:
        return np.asarray(np.linalg.solve(self.to_coefficients, coefficients), np.float64)

    def constant_hazard(self) -> FloatArray:
        """A start at which every hazard is positive."""
        follow_up = self.follow_up
        at_risk = follow_up.time.sum() - (0.0 if follow_up.entry is None else follow_up.entry.sum())
        coefficients = np.zeros(len(self.to_coefficients))
        coefficients[:2] = np.log(follow_up.event.sum() / at_risk), 1.0
        return self.working(coefficients)

    def solve(self, pulse: Pulse) -> Maximum:
        """In a large cohort, a rough fit to some of the blocks spares the early steps over all of them."""
        likelihood, start = self.likelihood(pulse), self.constant_hazard()
        if len(self.blocks) >= _BLOCKS_PER_SCOUT:
            scouts = replace(self, blocks=self.blocks[_BLOCKS_PER_SCOUT // 2 :: _BLOCKS_PER_SCOUT])
            rough = maximise(
                tethered(scouts.likelihood(pulse), self.effects), start, tolerance=1e-3, most_iterations=12
            )
            if is_sound(rough, np.ones(len(start), bool)):
                maximum = maximise(likelihood, rough.estimate, pulse, most_iterations=10)
                if maximum.converged:
                    return maximum
        return maximise(likelihood, start, pulse)

    def curve(self, working: FloatArray, covariance: FloatArray | None = None) -> Curve:
        change = self.to_coefficients
        return Curve(
            knots=self.layout.knots,
            varying=self.layout.varying,
            coefficients=change @ working,
            covariance=None if covariance is None else change @ covariance @ change.T,
        )


def curve_problem(scale: Scale, layout: Layout, follow_up: FollowUp, design: Design, pulse: Pulse) -> CurveProblem:
    baseline, width = len(layout.knots), len(layout.design)
    timed = len(layout.columns) - width
    # A spline's raw columns are nearly collinear. These mixtures of them are orthonormal between the knots.
    whitening = np.zeros((timed, timed))
    bounds = np.cumsum([0, baseline, *(len(each.knots) - 1 for each in layout.varying)]).tolist()
    for (start, end), knots in zip(pairwise(bounds), layout.splines, strict=True):
        spread = np.interp(np.linspace(0, len(knots) - 1, 60), np.arange(len(knots)), knots)
        root = np.linalg.qr(layout.basis(spread)[:, start:end] / len(spread) ** 0.5, mode="r")
        whitening[start:end, start:end] = np.linalg.inv(root)

    varying = layout.columns[baseline + width :] - 1
    shift = (design.centre / design.scale)[varying, None]

    def time_columns(log_time: FloatArray, fixed: FloatArray, slope: bool) -> FloatArray:
        columns: FloatArray = whitening.T @ layout.basis(log_time, slope=slope).T
        # Uncentred: on knots of its own, centring would change the model and not merely its coordinates.
        columns[baseline:] *= fixed[varying] + shift
        return columns

    change = np.zeros((timed + width,) * 2)
    change[:baseline, :timed] = whitening[:baseline]
    change[0, timed:] = -design.centre / design.scale
    change[baseline : baseline + width, timed:] = np.diag(1 / design.scale)
    change[baseline + width :, :timed] = whitening[baseline:] / design.scale[varying, None]
    blocks = blocks_of(follow_up, design.matrix.T, time_columns, pulse.again)
    return CurveProblem(scale, layout, follow_up, blocks, change)
