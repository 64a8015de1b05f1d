"""Scoring many patients at once, each from their own time survived. Who cannot be scored gets a reason."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import BoolArray, FloatArray, IntArray
from engine.columns import Labels, take
from engine.errors import Refusal
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import CheckedPatients
from engine.prediction.life_table import LifeTable
from engine.prediction.outlook import clock
from engine.prediction.outlook.answers import unusual_values
from engine.prediction.outlook.calculation import NO_ESTIMATE, sound_risks
from engine.prediction.outlook.context import above_the_population, has_context
from engine.progress import Progress

Remarks = Iterable[tuple[str, BoolArray | IntArray]]  # each text, and whom it is for
_BATCH = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class ListScores:
    risks: FloatArray  # patients x outcomes; NaN for those with a reason
    reasons: Labels  # missing for those scored
    cautions: Labels


def score_list(
    calculator: Calculator,
    checked: CheckedPatients,
    survived: FloatArray,
    at: float,
    progress: Progress,
    known: Remarks = (),
    population: tuple[LifeTable, dt.date] | None = None,
) -> ListScores:
    """`known` are reasons found in reading the rows, which come before any other. `population` is as of a date."""
    model, times, count = calculator.model, np.array([at]), checked.count
    model.check_times(times, None)
    reasons = [*known, *((problem.reason, problem.which) for problem in checked.problems)]
    reasons.append((f"The time since {calculator.wording.start} has no value.", np.isnan(survived)))
    rows = np.flatnonzero(_first(reasons, count).missing)
    rows = rows[np.argsort(survived[rows], kind="stable")]
    starts, firsts = np.unique(survived[rows], return_index=True)
    risks = np.full((count, len(model.outcomes)), np.nan)
    choices = [column for column in checked.patients.values() if isinstance(column, Labels)]

    def score(some: IntArray, start: float, splitters: list[Labels]) -> None:
        try:
            risks[some] = model.risk(take(checked.patients, some), times, start)[:, 0]
        except Refusal as refusal:
            # It may hold for one level only, such as a stratum with short follow-up: the others are still scored.
            if not splitters:
                reasons.append((refusal.cause, some))
                return
            codes = splitters[0].codes[some]
            for code in np.unique(codes):
                score(some[codes == code], start, splitters[1:])

    for start, first, group in zip(starts.tolist(), firsts.tolist(), np.split(rows, firsts[1:]), strict=False):
        try:
            start = clock.checked_survived(calculator, start)
            if start >= at - slack(at):
                raise Refusal(f"This patient has already come {clock.after(at, calculator.wording)}.")
        except Refusal as refusal:
            reasons.append((refusal.cause, group))
            continue
        for done in range(0, len(group), _BATCH):
            progress((first + done) / len(rows), "Scoring patients")
            score(group[done : done + _BATCH], start, choices)
    reasons.append((f"{NO_ESTIMATE}.", ~sound_risks(risks[:, None])[:, 0]))
    why = _first(reasons, count)
    risks[~why.missing] = np.nan
    cautions = [(text, which & why.missing) for text, which in unusual_values(calculator, checked)]
    if population is not None and has_context(calculator):
        cautions.append(
            above_the_population(calculator, checked.patients, risks.sum(axis=1), (survived, at), *population)
        )
    return ListScores(np.clip(risks, 0, 1), why, _joined(cautions, count))


def _first(remarks: Remarks, count: int) -> Labels:
    codes, places = np.full(count, -1, np.int32), dict[str, int]()
    for text, which in reversed(list(remarks)):
        codes[which] = places.setdefault(text, len(places))
    return Labels(codes, tuple(places))


def _joined(remarks: list[tuple[str, BoolArray]], count: int) -> Labels:
    codes, texts = np.zeros(count, np.int64), [""]
    for text, which in remarks:
        used, codes = np.unique(2 * codes + which, return_inverse=True)
        texts = [f"{texts[code // 2]} {text * (code % 2)}".strip() for code in used.tolist()]
    return Labels(codes, tuple(texts)).with_levels(filter(None, texts))
