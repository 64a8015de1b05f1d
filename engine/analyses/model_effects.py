"""The tables and figures of a model's effects, whatever its family."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from engine.analyses.model_terms import TERM_FIELD, coefficient_titles, outcome_named, term_title, units_per_ratio
from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Numbers, number_text
from engine.fitting.fit import Estimates, Fit
from engine.numerics.inference import Z95, chi_squared_p
from engine.numerics.splines import spline_basis
from engine.prediction.terms import Categorical, Interaction, Numeric, Spline, Term
from engine.results.figures import Axis, Figure, Forest, ForestRow, Guide, Line, Plot
from engine.results.phrases import capitalised, listed
from engine.results.tables import LIMITS, P_FIELD, PATIENTS_FIELD, Cell, Field, Row, Style, Table

SIGNIFICANT = 0.05
CHI_SQUARED_FIELDS = (
    Field("chisq", "Chi-squared", Style.NUMBER),
    Field("df", "Degrees of freedom", Style.WHOLE),
    P_FIELD,
)


class Effects(Protocol):
    """The part of a fit that its figures need."""

    @property
    def cohort(self) -> Cohort: ...
    @property
    def terms(self) -> tuple[Term, ...]: ...
    @property
    def estimates(self) -> tuple[Estimates, ...]: ...


def estimated_terms(fit: Effects) -> list[Term]:
    return [term for term in fit.terms if all(set(term.names) <= set(part.names) for part in fit.estimates)]


def cause_field(fit: Fit) -> tuple[Field, ...]:
    """A column for the cause, where there are several to tell apart."""
    return (Field("cause", "Cause"),) if len(fit.estimates) > 1 else ()


def tables(fit: Fit, alone: Sequence[Estimates], ratio: str) -> list[Table]:
    """`alone` holds the univariable models."""
    effects = [_ratio_table(fit, alone, ratio), _test_table(fit)]
    return [table for table in effects if table.rows] + [_fit_table(fit), _coefficient_table(fit)]


def figures(fit: Effects, ratio: str) -> Iterator[Figure]:
    for part in fit.estimates:
        title = f"{capitalised(ratio)}s for {outcome_named(fit.cohort, part.cause)}"
        rows = [row for term in estimated_terms(fit) for row in _forest_rows(fit, part, term)]
        if any(row.estimate is not None for row in rows):
            axis = Axis(f"{capitalised(ratio)} (95% interval)", log=True)
            yield Forest(f"forest_{part.cause}", title, axis, rows, note=_interaction_note(fit))
        for term in estimated_terms(fit):
            if isinstance(term, Spline):
                yield _spline_plot(fit, part, term, ratio)


def strongest(fit: Fit) -> str:
    """A sentence on which terms matter, for the headline."""
    if not (terms := estimated_terms(fit)):
        return ""
    part = fit.estimates[0]
    tests = {term_title(term): wald_test(part, term.names) for term in terms}
    clear = [label for label, (_, _, p) in tests.items() if p < SIGNIFICANT]
    clear.sort(key=lambda label: tests[label][1] - tests[label][0])
    of = f" of {outcome_named(fit.cohort, part.cause)}" if len(fit.estimates) > 1 else ""
    if not clear:
        return f"No term is a clear predictor{of}."
    if len(clear) == 1:
        return f"The one clear predictor{of} is {clear[0]}."
    return f"The clearest predictors{of} are {listed(clear[:3])}."


def wald_test(part: Estimates, names: Sequence[str]) -> tuple[float, int, float]:
    """Chi-squared, degrees of freedom and p for these coefficients all being zero."""
    values, covariance = _subset(part, names)
    se = np.sqrt(np.diag(covariance))
    statistic = float(values / se @ np.linalg.solve(covariance / np.outer(se, se), values / se))
    return statistic, len(names), chi_squared_p(statistic, len(names))


def _subset(part: Estimates, names: Sequence[str]) -> tuple[FloatArray, FloatArray]:
    places = [part.names.index(name) for name in names]
    return part.values[places], part.covariance[np.ix_(places, places)]


def ratio_with_limits(part: Estimates, name: str, units: float = 1.0) -> list[float]:
    """exp(coefficient x units) with its limits."""
    (value,), ((variance,),) = _subset(part, [name])
    with np.errstate(over="ignore"):
        return [float(np.exp(units * (value + side * Z95 * variance**0.5))) for side in (0, -1, 1)]


def _has_ratios(term: Term) -> bool:
    """A spline's coefficients mean nothing one by one."""
    return not any(isinstance(part, Spline) for part in (term.of if isinstance(term, Interaction) else (term,)))


def _per(term: Term, units: float) -> str:
    return f", per {number_text(units)}" if isinstance(term, Interaction) and units != 1 else ""


def _interaction_note(fit: Effects) -> str:
    if not any(isinstance(term, Interaction) for term in fit.terms):
        return ""
    return (
        "The effect of a predictor in an interaction is for the other's reference level, or for a value of zero; "
        "the interaction's own ratio multiplies it."
    )


def _ratio_table(fit: Fit, alone: Sequence[Estimates], ratio: str) -> Table:
    def cells(part: Estimates, name: str, units: float, prefix: str) -> dict[str, Cell]:
        keys = [prefix + key for key in ("ratio", "lower", "upper", "p")]
        return dict(zip(keys, [*ratio_with_limits(part, name, units), wald_test(part, [name])[2]], strict=True))

    rows: list[Row] = []
    title = coefficient_titles(fit.terms)
    for part in fit.estimates:
        for term in filter(_has_ratios, estimated_terms(fit)):
            single = next((one for one in alone if one.cause == part.cause and term.names[0] in one.names), None)
            units = units_per_ratio(term, fit.cohort)
            against = term.levels[0] if isinstance(term, Categorical) else f"{number_text(units)} less"
            for name in term.names:
                row: dict[str, Cell] = {
                    "cause": part.cause,
                    "term": name,
                    "label": title(name) + _per(term, units),
                    "per": units,
                }
                row |= cells(part, name, units, "") | ({} if isinstance(term, Interaction) else {"against": against})
                rows.append(row | (cells(single, name, units, "univariable_") if single else {}))
    fields = (
        *cause_field(fit),
        TERM_FIELD,
        Field("against", "Against"),
        Field("univariable_ratio", "Univariable", Style.NUMBER, limits=("univariable_lower", "univariable_upper")),
        Field("univariable_p", "p", Style.P_VALUE),
        Field("ratio", "Multivariable", Style.NUMBER, limits=LIMITS),
        P_FIELD,
    )
    curved = "A curved effect has a figure instead of a ratio." if not all(map(_has_ratios, fit.terms)) else ""
    note = " ".join(filter(None, ["Both columns are for the same patients.", curved, _interaction_note(fit)]))
    return Table("ratios", f"{capitalised(ratio)}s (95% intervals)", fields, rows, note)


def _test_table(fit: Fit) -> Table:
    rows: list[Row] = []
    for part in fit.estimates:
        for term in estimated_terms(fit):
            tested = {"": term.names}
            if isinstance(term, Spline):
                tested[" (departure from a straight line)"] = term.names[1:]
            for aspect, names in tested.items():
                chisq, df, p = wald_test(part, names)
                named = {"cause": part.cause, "term": term.label + aspect, "label": term_title(term) + aspect}
                rows.append(named | {"chisq": chisq, "df": df, "p": p})
    fields = (*cause_field(fit), TERM_FIELD, *CHI_SQUARED_FIELDS)
    return Table("term_tests", "Test of each term, given the others", fields, rows, _interaction_note(fit))


def fit_row(part: Estimates) -> Row:
    return {key: getattr(part, key) for key in ("cause", "n", "events", "loglik", "aic", "seconds")}


def _fit_table(fit: Fit) -> Table:
    fields = (
        Field("cause", "Cause"),
        PATIENTS_FIELD,
        Field("events", capitalised(f"{fit.cohort.wording.event_noun}s"), Style.COUNT),
        Field("loglik", "Log likelihood", Style.NUMBER),
        Field("aic", "AIC", Style.NUMBER),
    )
    return Table("fit", "Fit", fields, [fit_row(part) for part in fit.estimates])


def _coefficient_table(fit: Fit) -> Table:
    title = coefficient_titles(fit.terms)
    rows: list[Row] = [
        {"cause": part.cause, "term": name, "label": title(name), "estimate": estimate, "se": se}
        for part in fit.estimates
        for name, estimate, se in zip(part.names, part.values.tolist(), part.se.tolist(), strict=True)
    ]
    fields = (
        *cause_field(fit),
        TERM_FIELD,
        Field("estimate", "Coefficient", Style.NUMBER, 4),
        Field("se", "Standard error", Style.NUMBER, 4),
    )
    return Table("coefficients", "Coefficients, on the log scale", fields if rows else (), rows)


def _forest_rows(fit: Effects, part: Estimates, term: Term) -> Iterator[ForestRow]:
    units = units_per_ratio(term, fit.cohort)

    def row(label: str, name: str, indented: bool) -> ForestRow:
        estimate, lower, upper = ratio_with_limits(part, name, units)
        return ForestRow(label, estimate, lower, upper, indented=indented)

    if isinstance(term, Numeric):
        yield row(f"{term.label}, per {'unit' if units == 1 else number_text(units)}", term.column, False)
    elif isinstance(term, Spline):
        yield ForestRow(term.label, text="see its curve")
    elif _has_ratios(term):
        yield ForestRow(term_title(term) + _per(term, units))
        if isinstance(term, Categorical):
            yield ForestRow(term.levels[0], text="reference", indented=True)
        labels = term.levels[1:] if isinstance(term, Categorical) else map(coefficient_titles([term]), term.names)
        yield from (row(label, name, True) for label, name in zip(labels, term.names, strict=True))


def _spline_plot(fit: Effects, part: Estimates, term: Spline, ratio: str) -> Plot:
    column = fit.cohort.column(term.column)
    assert isinstance(column, Numbers)
    low, median, high = np.quantile(column.values, [0.01, 0.5, 0.99])
    x = np.union1d(np.linspace(low, high, 100), [median])
    contrast = spline_basis(x, term.knots) - spline_basis(np.array([median]), term.knots)
    values, covariance = _subset(part, term.names)
    effect = contrast @ values
    margin = Z95 * np.sqrt(np.maximum(((contrast @ covariance) * contrast).sum(axis=1), 0))
    with np.errstate(over="ignore"):
        curve = Line("", x, np.exp(effect), band=(np.exp(effect - margin), np.exp(effect + margin)))
    interacts = any(isinstance(other, Interaction) and term in other.of for other in fit.terms)
    return Plot(
        f"spline_{part.cause}_{term.column}",
        f"Effect of {term.column} on {outcome_named(fit.cohort, part.cause)}",
        Axis(term.column),
        Axis(f"{capitalised(ratio)} against {median:.4g}", log=True),
        [Guide(y=1.0), curve],
        note="From the 1st to the 99th percentile, against the median, with its 95% interval. "
        + (_interaction_note(fit) if interacts else ""),
    )
