"""The mixture competing-risks model: which cause will come first, and when it comes if it does."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from engine.arrays import FloatArray
from engine.columns import Patients
from engine.numerics.distributions import Distribution, LogSurvival, log_survival
from engine.prediction.model import StoredModel, patient_blocks
from engine.prediction.terms import Term, columns_used, design_matrix, design_names

PARAMETERS = ("alpha", "eta", "gamma", "phi", "rho")
# The terms of each parameter, in that order.
Structure = tuple[tuple[Term, ...], ...]


class Parameter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of the model's five linear predictors."""

    constant: float
    terms: tuple[Term, ...] = ()
    effects: tuple[float, ...] = ()  # one for each design column of the terms

    def __post_init__(self) -> None:
        if len(self.effects) != len(design_names(self.terms)):
            raise ValueError("a parameter's effects do not match its terms")

    @property
    def coefficients(self) -> FloatArray:
        return np.array([self.constant, *self.effects])


@dataclass(frozen=True, slots=True, eq=False)
class _Block:
    """Some patients at the time survived and then at each time asked for. Arrays are causes x patients x times."""

    designs: list[FloatArray]  # for each parameter, a column of ones and its design
    survival: LogSurvival
    chance: FloatArray  # of each cause, among those event-free at the time survived
    risk: FloatArray


class MixtureModel(StoredModel, frozen=True, kw_only=True, eq=False, tag="mixture"):
    """Its clock starts at the landmark, which is the start of its span. Its outcomes are the main cause and the rest.

    The chance of the main cause is expit(alpha). The time to it has level eta + gamma and shape phi + rho;
    the time to the other has level eta and shape phi.
    """

    distribution: Distribution
    alpha: Parameter
    eta: Parameter
    gamma: Parameter
    phi: Parameter
    rho: Parameter
    covariance: FloatArray | None = None  # of each parameter's constant and effects, in the order of PARAMETERS
    # For numbers that alter a shape, the values within which survival was checked never to rise.
    checked_ranges: dict[str, tuple[float, float]] = {}

    def __post_init__(self) -> None:
        size = len(self.coefficients)
        if len(self.outcomes) != 2 or (self.covariance is not None and self.covariance.shape != (size, size)):
            raise ValueError("a mixture model has two outcomes, and a variance for each coefficient or for none")

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (self.alpha, self.eta, self.gamma, self.phi, self.rho)

    @property
    def coefficients(self) -> FloatArray:
        return np.concatenate([parameter.coefficients for parameter in self.parameters])

    @property
    def structure(self) -> Structure:
        return tuple(parameter.terms for parameter in self.parameters)

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_used(distinct_terms(self.structure))

    @property
    def ratio_name(self) -> str:
        return "exponentiated coefficient"

    def cumulative_risk(self, patients: Patients, times: FloatArray) -> FloatArray:
        return self._risk(patients, times, self.span[0])

    def risk(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray:
        # Conditioned on the log scale, which stays exact where hardly anyone survives.
        return self._risk(patients, times, self.check_times(times, survived))

    def risk_se(self, patients: Patients, times: FloatArray, survived: float | None = None) -> FloatArray | None:
        start = self.check_times(times, survived)
        if self.covariance is None:
            return None
        gradient, count = np.zeros((len(times), 2, len(self.covariance))), 0
        for block in self._blocks(patients, times, start):
            by_parameter = zip(block.designs, _risk_derivatives(block), strict=True)
            gradient += np.concatenate([design.T @ change for design, change in by_parameter], axis=1).transpose(
                2, 0, 1
            )
            count += len(block.designs[0])
        gradient = np.concatenate([gradient, gradient.sum(axis=1, keepdims=True)], axis=1) / count
        errors: FloatArray = np.sqrt(np.maximum((gradient @ self.covariance * gradient).sum(axis=2), 0))
        return errors

    def _risk(self, patients: Patients, times: FloatArray, start: float) -> FloatArray:
        return np.concatenate([block.risk.transpose(1, 2, 0) for block in self._blocks(patients, times, start)])

    def _blocks(self, patients: Patients, times: FloatArray, start: float) -> Iterator[_Block]:
        clock = np.maximum(np.concatenate([[start], times]), start) - self.span[0]
        for some in patient_blocks(patients, 2 * len(clock)):
            designs = [np.insert(design_matrix(each.terms, some), 0, 1.0, axis=1) for each in self.parameters]
            alpha, eta, gamma, phi, rho = (
                (design @ each.coefficients)[:, None] for design, each in zip(designs, self.parameters, strict=True)
            )
            survival = log_survival(self.distribution, np.stack([eta + gamma, eta]), np.stack([phi + rho, phi]), clock)
            log_odds = alpha + survival.value[0, :, :1] - survival.value[1, :, :1]
            chance = 0.5 + 0.5 * np.tanh(np.stack([log_odds, -log_odds]) / 2)
            risk = chance * (0.0 - np.expm1(survival.value[:, :, 1:] - survival.value[:, :, :1]))
            yield _Block(designs, survival, chance, risk)


def distinct_terms(structure: Structure) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(term for terms in structure for term in terms))


def _risk_derivatives(block: _Block) -> tuple[FloatArray, ...]:
    """The change in each cause's risk for a change in each parameter, in the order of PARAMETERS."""
    by_log_odds = block.risk * np.stack([block.chance[1], -block.chance[0]])
    still_to_come = block.chance - block.risk

    def through(cause: int, change: FloatArray) -> FloatArray:
        at_start = change[cause, :, :1]
        derivative: FloatArray = by_log_odds * (at_start if cause == 0 else -at_start)
        derivative[cause] -= still_to_come[cause] * (change[cause, :, 1:] - at_start)
        return derivative

    level, shape = block.survival.by_level, block.survival.by_shape
    by_gamma, by_rho = through(0, level), through(0, shape)
    return by_log_odds, by_gamma + through(1, level), by_gamma, by_rho + through(1, shape), by_rho
