"""A fitted model as a calculator, with everything that the data can say about it."""

from collections.abc import Collection, Sequence

import numpy as np

from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep
from engine.columns import Labels, Numbers
from engine.fitting.fit import Fit
from engine.prediction.calculator import Calculator, Origin
from engine.prediction.inputs import Choice, ChoiceInput, Input, NumberInput
from engine.prediction.life_table import Sex
from engine.prediction.model import Model
from engine.prediction.terms import Categorical
from engine.results.phrases import capitalised, listed

USUAL_QUANTILES = (0.005, 0.995)
MOST_VALUES_OF_A_SCORE = 5
UNDESCRIBED = "Patients like the"  # how a draft's `for_whom` begins until a person has written it


def draft_calculator(name: str, family: str, model: Model, fit: Fit, methods: str, keep: Sequence[Keep]) -> Calculator:
    cohort = fit.cohort
    numeric = {term.label for term in fit.terms if not isinstance(term, Categorical)}
    limited = f", among whom {listed(map(str, keep))}" if keep else ""
    return Calculator(
        name=name,
        title=name,
        version="1",
        for_whom=f"{UNDESCRIBED} {len(cohort):,} to whom the model was fitted{limited}.",
        wording=cohort.wording,
        inputs=tuple(draft_input(cohort, column, numeric) for column in fit.columns),
        model=model,
        origin=origin_of(cohort, f"{family} fitted with Survival Desk", sum(part.events for part in fit.estimates)),
        about=(methods, *fit.cautions),
    )


def origin_of(cohort: Cohort, source: str, events: int) -> Origin:
    starts = np.array([], "datetime64[D]") if cohort.start is None else cohort.start[~np.isnat(cohort.start)]
    return Origin(
        source=source,
        patients=len(cohort),
        events=events,
        years=(starts.min().item().year, starts.max().item().year) if starts.size else None,
        data_checksum=cohort.source.checksum,
        simulated=cohort.source.simulated,
    )


def draft_input(cohort: Cohort, name: str, numeric: Collection[str]) -> Input:
    """An input that accepts what these patients had in a column, and no more."""
    column, label = cohort.column(name), capitalised(name.replace("_", " "))
    if isinstance(column, Numbers) and name in numeric:
        values = column.values[~column.missing]
        is_age = cohort.age is not None and cohort.source.heading(name) == cohort.source.roles.get("age", "age")
        distinct = np.unique(values)
        low, high = np.quantile(values, USUAL_QUANTILES, method="nearest").tolist()
        is_score = len(distinct) <= MOST_VALUES_OF_A_SCORE
        return NumberInput(
            name=name,
            label=label,
            role="age" if is_age else None,
            unit="years" if is_age else "",
            minimum=_rounded(distinct[0], -1),
            maximum=_rounded(distinct[-1], 1),
            whole=is_score and bool((distinct % 1 == 0).all()),
            usual=None if is_score else (_rounded(low, -1), _rounded(high, 1)),
        )
    labels = column.as_labels().without_empty_levels()
    is_sex = cohort.sex is not None and cohort.source.heading(name) == cohort.source.roles.get("sex")
    choices = tuple(
        Choice(level, level, _sex_of(cohort, labels, code) if is_sex else None)
        for code, level in enumerate(labels.levels)
    )
    return ChoiceInput(name=name, label=label, role="sex" if is_sex else None, choices=choices)


def _rounded(value: float, direction: int) -> float:
    """Outwards to four figures: an exact extreme, such as an age to the day, would be one patient's own value."""
    if value % 1 == 0:
        return float(value)
    decimals = max(3 - int(np.floor(np.log10(abs(value)))), 1)
    nearest = round(float(value), decimals)
    return nearest if (nearest - value) * direction >= 0 else round(nearest + direction * 10.0**-decimals, decimals)


def _sex_of(cohort: Cohort, labels: Labels, code: int) -> Sex | None:
    assert cohort.sex is not None
    sex = cohort.sex.codes[np.argmax(labels.codes == code)]
    return None if sex < 0 else "male" if cohort.sex.levels[sex] == "male" else "female"
