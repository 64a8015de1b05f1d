"""Comorbidity classes from conditions, weighted by their hazard of death from other causes in the cohort itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Labels, Numbers
from engine.errors import Refusal
from engine.fitting.checks import events_named
from engine.fitting.choosing import choose_terms
from engine.fitting.cox import fit_cox
from engine.fitting.fit import Estimates
from engine.fitting.templates.mapping import Mapped, with_columns
from engine.fitting.templates.recipe import Template, Variable
from engine.prediction.optional_blocks import Score
from engine.progress import Progress
from engine.results.phrases import listed, quoted


@dataclass(frozen=True, slots=True, eq=False)
class DerivedScore:
    score: Score
    classes: Mapped  # stands in for a ready-made class
    conditions: tuple[Mapped, ...]
    answers: Mapping[str, Labels]  # each condition's column, as the calculator reads it
    estimates: Estimates  # named after the conditions' columns
    cautions: tuple[str, ...]


def derive_score(
    template: Template, cohort: Cohort, mapped: Mapping[str, Mapped], cuts: tuple[float, ...], progress: Progress
) -> DerivedScore | None:
    """None if the cohort has no condition columns."""
    conditions = tuple(mapped[item.name] for item in template.conditions if item.name in mapped)
    if template.score is None or not conditions:
        return None
    variable = next(item for item in template.variables if item.name == template.score.variable)
    other = cohort.causes[1]
    flags = {one.column: _flags(one) for one in conditions}
    informed = [name for name, flag in flags.items() if (flag[cohort.lines][cohort.events(other)] == 1).any()]
    adjusted_for = [mapped[name].column for name in template.score.adjusted_for if name in mapped]
    numeric = with_columns(cohort, {name: Numbers(flag) for name, flag in flags.items()})
    terms = choose_terms(numeric, [*adjusted_for, *informed])
    (estimates,) = fit_cox(numeric, terms, other, progress=progress).estimates
    fitted = dict(zip(estimates.names, estimates.values.tolist(), strict=True))
    # No illness may move a patient to a healthier class.
    weights = {name: max(fitted.get(name, 0.0), 0.0) for name in flags}
    table = np.column_stack(list(flags.values()))[cohort.lines]
    totals = (table @ np.array(list(weights.values())))[table.any(axis=1)]
    absent, present = _spelling(conditions)
    score = replace(_classed(variable, weights, totals, cuts), absent=absent, present=present)
    answers = {
        name: Labels(np.nan_to_num(flag, nan=-1).astype(np.int32), (absent, present)) for name, flag in flags.items()
    }
    levels = {level.value: level for level in variable.levels if level.value in score.levels}
    reading = f"no condition, and then sums of weights cut at {listed(f'{cut:.4g}' for cut in score.cuts) or 'none'}"
    classes = Mapped(variable, variable.name, score.classes(answers), levels, reading, derived=True)

    cautions = []
    if unweighted := [name for name in flags if name not in informed]:
        cautions.append(
            f"There are no {events_named(cohort, other)} among patients with {quoted(unweighted, 'or')}, so no weight "
            "can be estimated: each counts as a condition but adds nothing to the score."
        )
    if len(score.levels) < len(variable.levels):
        cautions.append(f"So many patients share a score that {variable.label} has only {len(score.levels)} classes.")
    return DerivedScore(score, classes, conditions, answers, estimates, tuple(cautions))


def _spelling(conditions: Sequence[Mapped]) -> tuple[str, str]:
    """No and yes as the cohort writes them, if it always does so alike: then it can be scored as it stands."""
    no, yes = (
        {cell for one in conditions for cell, level in one.levels.items() if level.value == value}
        for value in ("no", "yes")
    )
    return (no.pop(), yes.pop()) if len(no) == len(yes) == 1 and no != yes else ("no", "yes")


def _flags(condition: Mapped) -> FloatArray:
    meanings = [float(level.value == "yes") for level in condition.levels.values()]
    return np.array([*meanings, np.nan])[condition.values.as_labels().codes]


def _classed(variable: Variable, weights: dict[str, float], totals: FloatArray, cuts: tuple[float, ...]) -> Score:
    """`totals` are those of the patients with any condition."""
    none, *ranks = (level.value for level in variable.levels)
    if not totals.size:
        raise Refusal("No patient has any of the conditions.", "Check their columns, or give a ready-made class.")
    if not cuts:
        shares = np.quantile(totals, np.arange(1, len(ranks)) / len(ranks), method="inverted_cdf")
        cuts = tuple(np.unique(shares[shares < totals.max()]).tolist())
    elif len(cuts) != len(ranks) - 1 or sorted(set(cuts)) != list(cuts):
        raise Refusal(f"{variable.label} needs {len(ranks) - 1} cut points, in rising order.")
    elif not np.bincount(np.searchsorted(cuts, totals), minlength=len(ranks)).all():
        raise Refusal(
            f"Those cut points leave a class of {variable.label} empty.",
            f"The patients' scores run from {totals.min():.3g} to {totals.max():.3g}.",
        )
    return Score(name=variable.name, weights=weights, cuts=cuts, levels=(none, *ranks[: len(cuts) + 1]))
