"""How well a Cox model does as a whole, and whether its hazards are proportional."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.analyses.model_effects import CHI_SQUARED_FIELDS, SIGNIFICANT, cause_field, wald_test
from engine.analyses.model_terms import TERM_FIELD, coefficient_titles, outcome_named, term_title
from engine.arrays import FloatArray
from engine.fitting.hazards import HazardsFit
from engine.fitting.proportionality import EffectOverTime, TimeScale, effects_over_time, time_course, trend_tests
from engine.numerics.concordance import Pairs
from engine.numerics.inference import Z95, chi_squared_p
from engine.numerics.partial_likelihood import PartialLikelihood
from engine.numerics.ranking import ranking_of
from engine.numerics.regression import Regression
from engine.prediction.terms import Term, design_slices
from engine.progress import Progress, portion
from engine.results.figures import Axis, Guide, Line, Plot, Points
from engine.results.phrases import quoted
from engine.results.tables import Field, Row, Style, Table

TIME_SCALES = {"km": "Kaplan-Meier time", "identity": "time", "log": "log time (day zero counting as half a day)"}
ALL_TERMS = "GLOBAL"
MOST_RESIDUALS_DRAWN = 600
FEWEST_EVENTS_TO_SMOOTH = 8


@dataclass(frozen=True, slots=True, eq=False)
class Proportionality:
    table: Table
    figures: Sequence[Plot]
    cautions: Sequence[str]


def overall_table(fit: HazardsFit, progress: Progress) -> Table:
    rows: list[Row] = []
    for place, (part, regression) in enumerate(zip(fit.estimates, fit.regressions, strict=True)):
        progress(place / len(fit.estimates), "Testing the model as a whole")
        times, width = regression.point.times, len(part.names)
        null, score, information = PartialLikelihood(times, fit.design.matrix)(np.zeros(width))
        # Patients alike must tie, though a matrix product may round their scores differently.
        ranking = ranking_of(np.round(fit.design.matrix @ regression.estimate, 11))
        step = portion(progress, (place + 0.3) / len(fit.estimates), (place + 1) / len(fit.estimates))
        (harrell,) = Pairs(times).with_errors(ranking, step)
        ratio = 2 * (part.loglik - null)
        rows.append(
            {
                "cause": part.cause,
                "harrell_c": harrell.estimate,
                "harrell_c_se": harrell.se,
                "lower": max(harrell.estimate - Z95 * harrell.se, 0.0),
                "upper": min(harrell.estimate + Z95 * harrell.se, 1.0),
                "loglik_null": null,
                "chisq": ratio,
                "df": width,
                "p": chi_squared_p(ratio, width),
                "wald_chisq": wald_test(part, part.names)[0],
                "score_chisq": float(score @ np.linalg.solve(information, score)),
            }
        )
    harrell_field = Field("harrell_c", "Harrell's C", Style.NUMBER, 3, ("lower", "upper"))
    note = (
        "C is measured on the patients to whom the model was fitted, which flatters it. "
        "The test is of the likelihood ratio, against no predictors."
    )
    return Table("overall", "The model as a whole", (*cause_field(fit), harrell_field, *CHI_SQUARED_FIELDS), rows, note)


def proportional_hazards(
    fit: HazardsFit, scale: TimeScale, progress: Progress, *, plot_all: bool = False
) -> Proportionality:
    groups = [*design_slices(fit.terms), slice(0, len(fit.design.names))]
    names = [*(term.label for term in fit.terms), ALL_TERMS]
    labels = [*map(term_title, fit.terms), "All terms together"]
    rows: list[Row] = []
    figures, cautions = [], []
    for place, (part, regression) in enumerate(zip(fit.estimates, fit.regressions, strict=True)):
        pulse = partial(progress, place / len(fit.estimates), "Testing proportional hazards")
        pulse()
        course, events = time_course(regression, scale), outcome_named(fit.cohort, part.cause)
        statistics, sizes = (
            trend_tests(regression, course, groups, pulse),
            [group.stop - group.start for group in groups],
        )
        p = [chi_squared_p(statistic, df) for statistic, df in zip(statistics, sizes, strict=True)]
        rows += [
            {"cause": part.cause, "term": names[k], "label": label, "chisq": statistics[k], "df": sizes[k], "p": p[k]}
            for k, label in enumerate(labels)
        ]
        tested = [k for k in range(len(fit.terms)) if np.isfinite(p[k])]
        tested.sort(key=lambda k: (p[k], -statistics[k]))
        # Among many terms one is bound to fail by chance.
        if changing := [labels[k] for k in tested if p[k] < SIGNIFICANT / len(fit.terms)]:
            cautions.append(
                f"For {quoted(changing)}, the effect on {events} changes over time, so a hazard ratio is an average. "
                "Consider strata, or a Royston-Parmar model with time-varying effects."
            )
        if (shown := tested if plot_all else tested[:1]) and part.events >= FEWEST_EVENTS_TO_SMOOTH:
            pulse()
            contrasts = np.column_stack([_contrast(regression, groups[k], fit.design.scale) for k in shown])
            effects = effects_over_time(regression, course, contrasts)
            for k, effect, fitted in zip(shown, effects, regression.estimate @ contrasts, strict=True):
                figures.append(_schoenfeld_plot(fit, fit.terms[k], part.cause, effect, fitted))
    note = "A small p means that the effect changes over time."
    if len(fit.terms) > 1 and not plot_all:
        note += " The term with the smallest p is plotted; the model's options can plot them all."
    fields = (*cause_field(fit), TERM_FIELD, *CHI_SQUARED_FIELDS)
    return Proportionality(Table("ph_tests", "Tests of proportional hazards", fields, rows, note), figures, cautions)


def _contrast(regression: Regression, group: slice, scale: FloatArray) -> FloatArray:
    """One column's own coefficient; for several, the strength of their fitted effect, which is 1 on average."""
    contrast, estimate = np.zeros(len(scale)), regression.estimate[group]
    if len(estimate) == 1:
        contrast[group] = 1 / scale[group]
    else:
        direction = np.linalg.solve(regression.covariance[group, group], estimate)
        contrast[group] = direction / (direction @ estimate or 1.0)
    return contrast


def _schoenfeld_plot(fit: HazardsFit, term: Term, cause: str, effect: EffectOverTime, fitted: float) -> Plot:
    drawn = np.unique(np.linspace(0, len(effect.time) - 1, MOST_RESIDUALS_DRAWN).astype(int))
    time, smooth, margin = effect.time[drawn], effect.smooth[drawn], effect.margin[drawn]
    thinned = f" {len(drawn)} of the {len(effect.time):,} are drawn." if len(drawn) < len(effect.time) else ""
    one = coefficient_titles([term])(term.names[0])
    return Plot(
        f"schoenfeld_{cause}_{term.label}",
        f"Effect of {term_title(term)} on {outcome_named(fit.cohort, cause)} over time",
        Axis(f"Years since {fit.cohort.wording.start}"),
        Axis(f"Log hazard ratio of {one}" if len(term.names) == 1 else "Strength of effect (1 = as fitted)"),
        [
            Points("", time, effect.residual[drawn], colour=None, faint=True),
            Guide(y=fitted),
            Line("", time, smooth, band=(smooth - margin, smooth + margin)),
        ],
        note=f"The points are scaled Schoenfeld residuals.{thinned} With proportional hazards the curve is level.",
    )
