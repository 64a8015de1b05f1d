"""The exhaustive search for joinpoints, and the choice of their number."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, combinations, islice
from math import comb

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.errors import Refusal
from engine.progress import Progress, portion, silent
from engine.results.phrases import counted
from engine.trends.fit import JoinpointFit, fit_from
from engine.trends.likelihood import Likelihood, Trials
from engine.trends.series import Series

CELLS_AT_ONCE = 4_000_000
MOST_SETS = 20_000_000
SCREENING_TOLERANCE = 1e-5
FINAL_TOLERANCE = 1e-10
FINALISTS = 16
TIE = 1e-7


@dataclass(frozen=True, slots=True, kw_only=True)
class Spacing:
    max_joinpoints: int = 3
    min_from_start: int = 3
    min_between: int = 2
    min_to_end: int = 5

    def count(self, years: int, joinpoints: int) -> int:
        return comb(self._places(years, joinpoints), joinpoints)

    def sets(self, years: int, joinpoints: int, at_once: int) -> Iterator[IntArray]:
        """Every allowed set in lexicographic order, as years after the first, with a leading 0 for the first slope."""
        places = combinations(range(self._places(years, joinpoints)), joinpoints)
        shift = self.min_from_start + self.min_between * np.arange(joinpoints)
        while len(block := np.fromiter(chain.from_iterable(islice(places, at_once)), np.int64)):
            yield np.pad(block.reshape(-1, joinpoints) + shift, ((0, 0), (1, 0)))

    def with_one_more(self, years: int, hinges: IntArray) -> IntArray:
        """The allowed sets that add a joinpoint to these."""
        added = np.arange(self.min_from_start, years - self.min_to_end)
        added = added[(np.abs(added[:, None] - hinges[1:]) > self.min_between).all(axis=1)]
        return np.sort(np.column_stack([np.tile(hinges, (len(added), 1)), added]))

    def _places(self, years: int, joinpoints: int) -> int:
        return max(years - self.min_from_start - self.min_to_end - (joinpoints - 1) * self.min_between, 0)


@dataclass(frozen=True, slots=True, eq=False)
class Search:
    fits: list[JoinpointFit]  # the best with no joinpoint, with one, and so on
    stopped: str  # why not as many as were asked for, if so

    @property
    def selected(self) -> JoinpointFit:
        return min((fit for fit in self.fits if fit.converged), key=lambda fit: fit.bic)


def search(series: Series, spacing: Spacing, progress: Progress = silent) -> Search:
    """Every interval from the series' lowest to its highest must have a row, and a survivor."""
    if len(np.unique(series.year)) < 3 or len(series) <= np.ptp(series.interval) + 2:
        raise Refusal("A trend needs patients from at least three years of diagnosis.")
    likelihood = Likelihood(series)
    intervals, years = likelihood.at_risk.shape
    most, stopped = _most_joinpoints(spacing, years, len(series) - intervals - 2)
    sets_so_far = list(accumulate(spacing.count(years, count) for count in range(most + 1)))
    tried = [sets / sets_so_far[-1] for sets in sets_so_far]

    finalists = best = about = likelihood.flat(np.zeros((1, 1), np.int64))
    fits: list[JoinpointFit] = []
    for count in range(most + 1):
        if count:
            step = portion(progress, tried[count - 1], tried[count])
            finalists = _finalists(likelihood, spacing, best, _Starts(likelihood, about), step)
        report = partial(progress, tried[count], _doing(count))
        finalists, loglik, converged = likelihood.maximise(finalists, FINAL_TOLERANCE, report)
        winner = min(np.flatnonzero(loglik >= loglik.max() - TIE), key=lambda row: finalists.hinges[row].tolist())
        best = finalists.take(slice(winner, winner + 1))
        fits.append(fit_from(series, likelihood, best, bool(converged[winner])))
        # The next sets start from the model that BIC prefers: a richer one may be following noise.
        if fits[-1].converged and Search(fits, stopped).selected is fits[-1]:
            about = best
    if not any(fit.converged for fit in fits):
        raise Refusal(
            "There are too few deaths (for relative survival, beyond those expected) to estimate a trend.",
            "Include more patients, more years or longer follow-up.",
        )
    return Search(fits, stopped)


def _finalists(
    likelihood: Likelihood, spacing: Spacing, fewer: Trials, starts: "_Starts", progress: Progress
) -> Trials:
    """The leaders among all the sets that have one joinpoint more than `fewer`."""
    years, count = likelihood.at_risk.shape[1], fewer.hinges.shape[1]
    at_once = int(np.clip(CELLS_AT_ONCE // likelihood.at_risk.size, 100, 10_000))
    # Trying these first sets a high bar at once, so that more of the others are abandoned early.
    promising = spacing.with_one_more(years, fewer.hinges[0]) if count > 1 else np.empty(0, np.int64)
    leaders: list[Trials] = []
    scores, done, sets_in_all = np.zeros(0), 0, len(promising) + spacing.count(years, count)
    for hinges in filter(len, chain([promising], spacing.sets(years, count, at_once))):
        report, to_beat = partial(progress, done / sets_in_all, _doing(count)), scores.max(initial=-np.inf)
        trials, loglik, _ = likelihood.maximise(starts.of(hinges), SCREENING_TOLERANCE, report, to_beat)
        leading, scores = _leaders([*leaders, trials], np.append(scores, loglik))
        leaders, done = [leading], done + len(hinges)
    return leaders[0]


def _doing(joinpoints: int) -> str:
    return f"Trying {counted(joinpoints, 'joinpoint')}"


def _most_joinpoints(spacing: Spacing, years: int, spare_rows: int) -> tuple[int, str]:
    for count in range(1, spacing.max_joinpoints + 1):
        sets = spacing.count(years, count)
        if sets == 0:
            return count - 1, f"{years} years leave no room for {counted(count, 'joinpoint')} with this spacing"
        if count > spare_rows:
            return count - 1, f"there are too few rows for {counted(count, 'joinpoint')}"
        if sets > MOST_SETS:
            return count - 1, f"{count} joinpoints could be placed in {sets:,} ways, too many to try; space them wider"
    return spacing.max_joinpoints, ""


def _leaders(parts: list[Trials], loglik: FloatArray) -> tuple[Trials, FloatArray]:
    """Those close enough to the best that tighter convergence might put them first."""
    joined = Trials(*(np.concatenate([getattr(p, name) for p in parts]) for name in ("hinges", "intercepts", "slopes")))
    leading = np.argsort(-loglik, kind="stable")[:FINALISTS]
    leading = leading[loglik[leading] >= loglik.max() - 0.01]
    return joined.take(leading), loglik[leading]


class _Starts:
    """Starting values for any set of joinpoints, from one linearisation about an earlier fit."""

    def __init__(self, likelihood: Likelihood, about: Trials) -> None:
        self._likelihood = likelihood
        hazards = likelihood.hazards(about)
        _, (score,), (weight,) = likelihood.cells(hazards)
        working = weight * np.log(hazards[0]) + score
        own_weight = weight.sum(axis=1) + 1e-300
        shares = weight / own_weight[:, None]
        ramps = likelihood.ramps
        self._levels, self._pull = working.sum(axis=1) / own_weight, ramps @ shares.T
        self._information = ramps @ (np.diag(weight.sum(axis=0)) - weight.T @ shares) @ ramps.T
        self._information += np.eye(len(ramps)) * (1e-9 + 1e-12 * np.abs(self._information).max())
        self._score = ramps @ (working.sum(axis=0) - working.sum(axis=1) @ shares)

    def of(self, hinges: IntArray) -> Trials:
        flat = self._likelihood.flat(hinges)
        information = self._information[hinges[:, :, None], hinges[:, None, :]]
        slopes = np.linalg.solve(information, self._score[hinges][:, :, None])[:, :, 0]
        intercepts = self._levels - (slopes[:, None, :] @ self._pull[hinges])[:, 0]
        intercepts = np.clip(intercepts, flat.intercepts - 3, flat.intercepts + 3)
        tame = (np.abs(slopes) <= 0.5).all(axis=1, keepdims=True)
        return Trials(hinges, np.where(tame, intercepts, flat.intercepts), np.where(tame, slopes, 0.0))
