"""The tables of a fitted template."""

from collections.abc import Mapping, Sequence

from engine.analyses.model_effects import fit_row, ratio_with_limits
from engine.analyses.model_terms import TERM_FIELD, coefficient_titles
from engine.cohort.cohort import Cohort
from engine.fitting.templates.mapping import Mapped
from engine.fitting.templates.score import DerivedScore
from engine.fitting.templates.variants import FittedVariant
from engine.prediction.terms import Categorical
from engine.results.phrases import capitalised
from engine.results.tables import LIMITS, PATIENTS_FIELD, Cell, Field, Row, Style, Table

FAMILY_NAMES = {"cox": "Cox", "fine_gray": "Fine-Gray"}
RATIO_KEYS = ("ratio", "lower", "upper")


def tables(
    cohort: Cohort,
    left_out: Mapping[str, int | None],
    mapped: Sequence[Mapped],
    derived: DerivedScore | None,
    fitted: Sequence[FittedVariant],
) -> list[Table]:
    weights = [_weights(derived)] if derived else []
    return [_exclusions(left_out), *_effects(fitted, mapped), *weights, _mapping(mapped), _fits(cohort, fitted)]


def _exclusions(left_out: Mapping[str, int | None]) -> Table:
    fields = (Field("reason", "Reason"), Field("n", "Patients", Style.COUNT, missing="no column to tell by"))
    rows: list[Row] = [{"reason": capitalised(reason), "n": count} for reason, count in left_out.items()]
    note = "Each patient counts under the first reason. Errors in dates are found when the file is read."
    return Table("exclusions", "Exclusions", fields, rows, note)


def _mapping(mapped: Sequence[Mapped]) -> Table:
    fields = (Field("variable", "Variable"), Field("column", "Column"), Field("reading", "Read as"))
    rows: list[Row] = [{"variable": one.variable.label, "column": one.column, "reading": one.reading} for one in mapped]
    return Table("mapping", "How the columns were read", fields, rows)


def _weights(derived: DerivedScore) -> Table:
    rows: list[Row] = []
    for condition in derived.conditions:
        name, part = condition.column, derived.estimates
        ratio: Sequence[Cell] = ratio_with_limits(part, name) if name in part.names else [None] * 3
        row: dict[str, Cell] = {"condition": condition.variable.label, "weight": derived.score.weights[name]}
        rows.append(row | dict(zip(RATIO_KEYS, ratio, strict=True)))
    fields = (
        Field("condition", "Condition"),
        Field("ratio", "Hazard ratio, other causes", Style.NUMBER, limits=LIMITS),
        Field("weight", "Weight", Style.NUMBER, 3),
    )
    title = f"{derived.classes.variable.label} weights"
    return Table("weights", title, fields, rows, f"The classes are: {derived.classes.reading}.")


def _fits(cohort: Cohort, fitted: Sequence[FittedVariant]) -> Table:
    rows: list[Row] = [
        {
            "blocks": one.name,
            "model": family,
            "family": FAMILY_NAMES[family],
            "landmark": one.variant.model.span[0],
            **fit_row(part),
        }
        for one in fitted
        for family, part in one.estimates
    ]
    fields = (
        Field("blocks", "Blocks"),
        Field("family", "Model"),
        Field("cause", "Cause"),
        Field("landmark", "From (years)", Style.TIME),
        PATIENTS_FIELD,
        Field("events", capitalised(f"{cohort.wording.event_noun}s"), Style.COUNT),
    )
    return Table("fit", "Models", fields, rows)


def _effects(fitted: Sequence[FittedVariant], mapped: Sequence[Mapped]) -> list[Table]:
    fullest = fitted[-1]
    title, by_column = coefficient_titles(fullest.by_cause.terms), {one.column: one for one in mapped}
    labels: dict[str, str] = {}
    for term in fullest.by_cause.terms:
        one = by_column[term.label]
        if isinstance(term, Categorical):
            reference, *others = (one.levels[level].label for level in term.levels)
            own = [f"{one.variable.label}: {level}, against {reference}" for level in others]
        else:
            own = [title(name).replace(term.label, one.variable.label, 1) for name in term.names]
        labels |= dict(zip(term.names, own, strict=True))
    columns = {f"{family}_{part.cause}": (family, part) for family, part in fullest.estimates}
    ratios: list[Row] = [
        {"term": name, "label": labels[name]}
        | {
            f"{column}_{key}": value
            for column, (_, part) in columns.items()
            for key, value in zip(RATIO_KEYS, ratio_with_limits(part, name), strict=True)
        }
        for name in fullest.by_cause.estimates[0].names
    ]
    fields = [
        Field(
            f"{key}_ratio", f"{FAMILY_NAMES[family]}: {part.cause}", Style.NUMBER, 2, (f"{key}_lower", f"{key}_upper")
        )
        for key, (family, part) in columns.items()
    ]
    coefficients: list[Row] = [
        {"blocks": one.name, "model": family, "cause": part.cause, "term": name, "estimate": estimate, "se": se}
        for one in fitted
        for family, part in one.estimates
        for name, estimate, se in zip(part.names, part.values.tolist(), part.se.tolist(), strict=True)
    ]
    return [
        Table("ratios", f"Hazard ratios (95% intervals): {fullest.name}", (TERM_FIELD, *fields), ratios),
        Table("coefficients", "Coefficients of every model", (), coefficients),
    ]
