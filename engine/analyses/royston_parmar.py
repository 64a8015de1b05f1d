"""The Royston-Parmar analysis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from engine.analyses import model_effects
from engine.analyses.asks import Ask, Control
from engine.analyses.fit_against_observed import fit_against_observed
from engine.analyses.model_request import FamilyReport, ModelRequest
from engine.analyses.model_terms import coefficient_titles, term_title
from engine.analyses.request import Context, Findings
from engine.analyses.royston_parmar_hazards import hazard_report, varying_terms
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.fit import Estimates, Fit
from engine.fitting.royston_parmar import VARYING_CONSTANT, Background, RoystonParmarFit, fit_royston_parmar
from engine.fitting.royston_parmar_knots import MOST_DF, Flexibility
from engine.numerics.links import Scale
from engine.population.follow_up import in_days
from engine.population.matching import Matching
from engine.population.relative import pohar_perme
from engine.population.sources import match_request
from engine.prediction.terms import Term
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.figures import Line
from engine.results.phrases import counted, listed
from engine.results.tables import Field, Row, Style, Table

DegreesOfFreedom = Annotated[int, msgspec.Meta(ge=1, le=MOST_DF)]


class RoystonParmarRequest(ModelRequest, frozen=True, kw_only=True, tag="royston_parmar"):
    scale: Annotated[Scale, Ask("Scale", {"hazard": "Proportional hazards", "odds": "Proportional odds"})] = "hazard"
    df: Annotated[DegreesOfFreedom, Ask(f"Degrees of freedom (1 to {MOST_DF})", Control.WHOLE_NUMBER)] = 4
    # The outer two included. They replace `df`.
    knots: Annotated[tuple[float, ...], Ask("Or knots, in years", Control.NUMBERS, "Placed by the data")] = ()
    time_varying: dict[str, DegreesOfFreedom] = {}  # predictor, or "column=level" -> the df of its spline in time
    life_table: Annotated[str | None, Ask("Excess hazard over a life table", Control.LIFE_TABLE, "No")] = None
    # Answers about matching patients to the life table.
    country: str | None = None
    match_on: dict[str, str] = {}
    spellings: dict[str, str] = {}
    unmatched: Literal["leave_out"] | None = None

    def fit(self, cohort: Cohort, context: Context, progress: Progress) -> Fit:
        cohort, background = cohort.complete(self.columns()), None
        if self.life_table is not None:
            if self.cause != ALL_CAUSES:
                raise Refusal(
                    "A life table counts deaths from every cause, so an excess hazard cannot be for chosen causes.",
                    'Model all causes (cause = "all"), or take the life table away.',
                )
            answers = msgspec.convert(self, Matching, from_attributes=True)
            matched = match_request(answers, self.life_table, cohort, context.path, portion(progress, 0, 0.1))
            cohort, background = matched.cohort, Background(self.life_table, matched)
        flexibility = Flexibility(self.df, self.knots, self.time_varying)
        return fit_royston_parmar(cohort, self.terms(cohort), self.cause, self.scale, flexibility, progress, background)

    def fit_alone(self, term: Term, fit: Fit, context: Context, progress: Progress) -> Sequence[Estimates]:
        assert isinstance(fit, RoystonParmarFit)
        flexibility = Flexibility(self.df, self.knots)
        alone = fit_royston_parmar(fit.cohort, [term], self.cause, self.scale, flexibility, progress, fit.background)
        return alone.estimates

    def report(self, fit: Fit, context: Context, progress: Progress) -> FamilyReport:
        assert isinstance(fit, RoystonParmarFit)
        cohort, background = fit.cohort, fit.background
        hazards, tables = hazard_report(fit)
        status = np.sum([cohort.events(name) * code for code, name in enumerate(fit.model.outcomes, 1)], axis=0)
        observed = None if background is None else _net_survival(background, fit.model.span, portion(progress, 0, 0.5))
        varying = [term_title(term) for term in varying_terms(fit)]
        return FamilyReport(
            title=f"Royston-Parmar {'' if background is None else 'excess hazard '}model",
            methods=self._methods(fit),
            finding=f"The effect of {listed(varying)} is allowed to change with time." if varying else "",
            figures=[*hazards, fit_against_observed(fit, status, portion(progress, 0.5, 1), observed)],
            tables=[*tables, _knot_table(fit)],
            notes=[] if background is None else list(filter(None, [background.matched.table.credit])),
        )

    def run(self, context: Context, progress: Progress) -> Findings:
        findings = super().run(context, progress)
        if not self.time_varying or findings.fit is None:
            return findings
        # The list of coefficients names a time-varying effect's constant plainly, as other programs do.
        tables = [
            replace(
                table, rows=[{**row, "term": str(row["term"]).removesuffix(VARYING_CONSTANT)} for row in table.rows]
            )
            if table.name == "coefficients"
            else table
            for table in findings.result.tables
        ]
        # A ranking of the constant effects alone would pass over the others.
        ranking = model_effects.strongest(findings.fit)
        headline = findings.result.headline.replace(f" {ranking}", "") if ranking else findings.result.headline
        return replace(findings, result=replace(findings.result, tables=tables, headline=headline))

    def _methods(self, fit: RoystonParmarFit) -> str:
        quantity = "cumulative hazard" if self.scale == "hazard" else "cumulative odds"
        df = counted(len(fit.model.curves[0].knots) - 1, "degree")
        where = "chosen beforehand" if self.knots else "at evenly spaced quantiles of the log event times"
        sentences = [
            f"A Royston-Parmar model was fitted by maximum likelihood, with the log {quantity} as a restricted cubic "
            f"spline in log time with {df} of freedom and knots {where}."
        ]
        if fit.model.landmark > 0:
            sentences.append("Its clock started at the landmark.")
        if self.time_varying:
            title = coefficient_titles(fit.terms)
            own = listed(f"{title(name)} ({df} df)" for name, df in self.time_varying.items())
            sentences.append(f"Time-varying effects, each a spline in log time, were included for {own}.")
        if fit.background is not None:
            sentences.append(
                f'The hazard is the excess over that of the life table "{fit.background.matched.table.title}", '
                "matched by sex, attained age and calendar year."
            )
        if len(fit.model.outcomes) > 1:
            sentences.append("Each cause had its own model, and their hazards were integrated into absolute risks.")
        return " ".join(sentences)


def _net_survival(background: Background, span: tuple[float, float], progress: Progress) -> Line:
    times = np.linspace(*span, 121)
    net = pohar_perme(background.matched.follow_up(times), progress).at(in_days(times))
    return Line("Pohar Perme", times, net.estimate, None, band=(net.lower, net.upper))


def _knot_table(fit: RoystonParmarFit) -> Table:
    title = coefficient_titles(fit.terms)
    rows: list[Row] = [
        {
            "cause": outcome,
            "spline": name,
            "label": title(name),
            "years": (fit.model.landmark + np.exp(knots)).tolist(),
            "log_years": list(knots),
        }
        for outcome, curve in zip(fit.model.outcomes, fit.model.curves, strict=True)
        for name, knots in [("baseline", curve.knots), *((each.name, each.knots) for each in curve.varying)]
    ]
    fields = (
        *model_effects.cause_field(fit),
        Field("label", "Spline"),
        Field("years", "Knots (years)", Style.NUMBER, 3),
    )
    return Table("knots", "Knots of the splines in time", fields, rows)
