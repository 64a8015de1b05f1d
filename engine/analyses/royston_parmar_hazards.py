"""A Royston-Parmar model's hazard curves, and the ratios and tests of its time-varying effects."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.analyses.model_effects import CHI_SQUARED_FIELDS, cause_field, wald_test
from engine.analyses.model_terms import TERM_FIELD, level_title, term_title
from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Numbers, patients_from
from engine.curves.figures import default_times, time_axis
from engine.fitting.checks import events_named
from engine.fitting.royston_parmar import VARYING_CONSTANT, RoystonParmarFit
from engine.numerics.inference import Z95
from engine.prediction.terms import Categorical, Interaction, Term
from engine.results.figures import Axis, Guide, Line, Plot
from engine.results.phrases import capitalised, listed
from engine.results.tables import LIMITS, TIME_FIELD, Field, Row, Style, Table

_MOST_HAZARD_CURVES = 5

Profile = dict[str, float | str]


@dataclass(frozen=True, slots=True)
class _Contrast:
    """Values of one predictor, each set against the first."""

    column: str
    values: tuple[float | str, ...]

    def profiles(self, typical: Profile) -> list[Profile]:
        return [typical | {self.column: value} for value in self.values]


def varying_terms(fit: RoystonParmarFit) -> list[Term]:
    varying = {each.name for each in fit.model.curves[0].varying}
    return [term for term in fit.terms if varying & set(term.names)]


def hazard_report(fit: RoystonParmarFit) -> tuple[list[Plot], list[Table]]:
    main = [term for term in fit.terms if not isinstance(term, Interaction)]
    typical = {term.label: _typical(fit.cohort, term) for term in main}
    varying = {column for term in varying_terms(fit) for column in term.columns}
    contrasts = [_contrast(fit.cohort, term) for term in main if term.label in varying]
    factors = [term for term in main if isinstance(term, Categorical) and len(term.levels) <= _MOST_HAZARD_CURVES]
    plots: list[Plot] = []
    rows: list[Row] = []
    for outcome in range(len(fit.model.outcomes)):
        times = _times(fit, outcome)
        split = max(factors, key=lambda term: _strength(fit, outcome, term), default=None)
        plots.append(_hazard_plot(fit, outcome, times, typical, split))
        for contrast in contrasts:
            plots.append(_ratio_plot(fit, outcome, times, typical, contrast))
            rows += _ratio_rows(fit, outcome, typical, contrast)
    if not contrasts:
        return plots, []
    fields = (
        *cause_field(fit),
        TERM_FIELD,
        Field("against", "Against"),
        TIME_FIELD,
        Field("ratio", capitalised(f"{_hazard(fit)} ratio"), Style.NUMBER, limits=LIMITS),
    )
    title = "Effects that vary with time (95% intervals)"
    return plots, [Table("time_varying_ratios", title, fields, rows, _others(typical, "")), _test_table(fit)]


def _hazard(fit: RoystonParmarFit) -> str:
    return "hazard" if fit.background is None else "excess hazard"


def _typical(cohort: Cohort, term: Term) -> float | str:
    column = cohort.column(term.label)
    if isinstance(column, Numbers) and not isinstance(term, Categorical):
        return float(f"{np.median(column.values):.4g}")
    labels = column.as_labels()
    return labels.levels[labels.counts.argmax()]


def _contrast(cohort: Cohort, term: Term) -> _Contrast:
    if isinstance(term, Categorical):
        return _Contrast(term.column, term.levels)
    column = cohort.column(term.label)
    assert isinstance(column, Numbers)
    low, high = (float(f"{value:.4g}") for value in np.quantile(column.values, [0.25, 0.75]))
    return _Contrast(
        term.label, (low, high) if low < high else (float(column.values.min()), float(column.values.max()))
    )


def _strength(fit: RoystonParmarFit, outcome: int, term: Term) -> float:
    statistic, df, _ = wald_test(fit.estimates[outcome], _names_of(fit, outcome, term))
    return statistic - df


def _names_of(fit: RoystonParmarFit, outcome: int, term: Term) -> list[str]:
    """The term's coefficients, its time-varying ones included."""
    layout = fit.model.layouts[outcome]
    own = np.isin(layout.columns, [layout.design.index(name) + 1 for name in term.names])
    return [name for name, is_own in zip(fit.estimates[outcome].names, own, strict=True) if is_own]


def _times(fit: RoystonParmarFit, outcome: int) -> FloatArray:
    """From the first few events on: before them the curve is guesswork, and may be infinite at zero."""
    start, end = fit.model.span
    first = float(np.quantile(fit.cohort.time[fit.cohort.events(fit.model.outcomes[outcome])], 0.02))
    first = min(max(first, start + (end - start) / 500), (start + end) / 2)
    return np.asarray(first + (end - first) * np.linspace(0, 1, 120) ** 2)


def _exponentiated(
    fit: RoystonParmarFit, outcome: int, times: FloatArray, profiles: list[Profile], *, ratios: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each profile's hazard, or its ratio to the first one's, with limits. Shaped profiles x times."""
    value, gradient = fit.model.log_hazard(patients_from(profiles), times, outcome)
    if ratios:
        value, gradient = value[1:] - value[0], gradient[1:] - gradient[0]
    margin = Z95 * np.sqrt(np.abs((gradient @ fit.estimates[outcome].covariance * gradient).sum(axis=2)))
    with np.errstate(over="ignore"):
        return np.exp(value), np.exp(value - margin), np.exp(value + margin)


def _lines(
    labels: list[str], times: FloatArray, curves: tuple[FloatArray, FloatArray, FloatArray], first_colour: int
) -> list[Line]:
    return [
        Line(label, times, estimate, colour, band=(lower, upper))
        for colour, (label, estimate, lower, upper) in enumerate(zip(labels, *curves, strict=True), first_colour)
    ]


def _time_axis(fit: RoystonParmarFit) -> Axis:
    return time_axis(fit.model.span[1], fit.cohort.wording.start, since=fit.model.span[0])


def _hazard_plot(
    fit: RoystonParmarFit, outcome: int, times: FloatArray, typical: Profile, split: Categorical | None
) -> Plot:
    profiles = [typical] if split is None else _Contrast(split.column, split.levels).profiles(typical)
    curves = _exponentiated(fit, outcome, times, profiles, ratios=False)
    cause, column = fit.model.outcomes[outcome], "" if split is None else split.column
    # Where a hazard nears zero its interval is boundless, and must not set the scale.
    top = np.nanmax(np.fmin(curves[2], 1.5 * curves[0]), initial=1e-9)
    return Plot(
        f"hazard_{cause}",
        capitalised(f"{_hazard(fit)} for {events_named(fit.cohort, cause)}") + (f", by {column}" if column else ""),
        _time_axis(fit),
        Axis(f"{capitalised(_hazard(fit))} (per person-year)", limits=(0.0, 1.05 * float(top))),
        _lines([""] if split is None else list(split.levels), times, curves, 0),
        note=f"With 95% intervals. {_others(typical, column)}".strip(),
    )


def _ratio_plot(fit: RoystonParmarFit, outcome: int, times: FloatArray, typical: Profile, contrast: _Contrast) -> Plot:
    curves = _exponentiated(fit, outcome, times, contrast.profiles(typical), ratios=True)
    cause = fit.model.outcomes[outcome]
    low = np.nanmin(np.fmax(curves[1], curves[0] / 3), initial=1.0)
    high = np.nanmax(np.fmin(curves[2], curves[0] * 3), initial=1.0)
    return Plot(
        f"hazard_ratio_{cause}_{contrast.column}",
        f"Effect of {contrast.column} on {events_named(fit.cohort, cause)}, over time",
        _time_axis(fit),
        Axis(
            capitalised(f"{_hazard(fit)} ratio against {_text(contrast.values[0])}"),
            limits=(max(float(low), 1e-3) / 1.1, min(float(high), 1e3) * 1.1),
            log=True,
        ),
        [Guide(y=1.0), *_lines([_text(value) for value in contrast.values[1:]], times, curves, 1)],
        note=f"With 95% intervals. {_others(typical, contrast.column)}".strip(),
    )


def _ratio_rows(fit: RoystonParmarFit, outcome: int, typical: Profile, contrast: _Contrast) -> Iterator[Row]:
    times = default_times(fit.model.span[1], fit.model.span[0])
    curves = _exponentiated(fit, outcome, np.array(times), contrast.profiles(typical), ratios=True)
    for place, value in enumerate(contrast.values[1:]):
        for time, ratio, lower, upper in zip(times, *(curve[place].tolist() for curve in curves), strict=True):
            yield {
                "cause": fit.model.outcomes[outcome],
                "term": f"{contrast.column}={_text(value)}",
                "label": level_title(contrast.column, _text(value)),
                "against": _text(contrast.values[0]),
                "time": time,
                "ratio": ratio,
                "lower": lower,
                "upper": upper,
            }


def _test_table(fit: RoystonParmarFit) -> Table:
    rows: list[Row] = []
    for outcome, part in enumerate(fit.estimates):
        for term in varying_terms(fit):
            names = _names_of(fit, outcome, term)
            changing = [name for name in names if name.removesuffix(VARYING_CONSTANT) not in term.names]
            for aspect, tested in (("", names), (" (change with time)", changing)):
                chisq, df, p = wald_test(part, tested)
                named = {"cause": part.cause, "term": term.label + aspect, "label": term_title(term) + aspect}
                rows.append(named | {"chisq": chisq, "df": df, "p": p})
    fields = (*cause_field(fit), TERM_FIELD, *CHI_SQUARED_FIELDS)
    return Table("time_varying_tests", "Tests of the effects that vary with time", fields, rows)


def _others(typical: Profile, shown: str) -> str:
    held = [f"{column} {_text(value)}" for column, value in typical.items() if column != shown]
    return f"Other predictors are at their median or commonest value: {listed(held)}." if held else ""


def _text(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"
