"""Fitted models side by side: AIC, BIC and likelihood-ratio tests on the same patients."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import permutations
from typing import Any

import msgspec
import numpy as np

from engine.analyses.model_effects import CHI_SQUARED_FIELDS
from engine.analyses.model_request import ModelRequest
from engine.analyses.request import Context, Findings, Request
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.fit import Fit
from engine.numerics.inference import chi_squared_p
from engine.progress import Progress, portion
from engine.results.phrases import counted, quoted
from engine.results.result import Result
from engine.results.tables import Field, Row, Style, Table

# Models that differ in one of these maximise likelihoods of different things.
_SAME_LIKELIHOOD = {"strata": "strata", "ties": "methods for ties", "life_table": "life tables"}
# Options that list what is in a model, so that fewer entries give a model within it.
_TERM_OPTIONS = {"predictors", "splines", "interactions", "categorical", "time_varying"}
_TERM_OPTIONS |= {"chance", "timing", "phi", "gamma", "rho"}
_REPORT_OPTIONS = {"ph_time", "plot_every_term", "bootstrap", "seed"}  # they leave a model without selection as it is


@dataclass(frozen=True, slots=True, eq=False)
class _Candidate:
    request: ModelRequest
    fit: Fit

    @property
    def loglik(self) -> float:
        return sum(part.loglik for part in self.fit.estimates)

    @property
    def parameters(self) -> int:
        return sum(len(part.values) for part in self.fit.estimates)

    @property
    def aic(self) -> float:
        return sum(part.aic for part in self.fit.estimates)

    @property
    def bic(self) -> float:
        return sum(len(part.values) * math.log(part.events) for part in self.fit.estimates) - 2 * self.loglik


class CompareRequest(Request, frozen=True, kw_only=True, tag="compare"):
    models: tuple[str, ...] = ()

    def models_used(self) -> tuple[str, ...]:
        return self.models

    def run(self, context: Context, progress: Progress) -> Findings:
        fitted = [_fitted(name, context, portion(progress, 0, 0.5)) for name in dict.fromkeys(self.models)]
        if len(fitted) < 2:
            raise Refusal("A comparison needs at least two fitted models.")
        _refuse_incomparable(fitted)
        cohort = self.shape(_common_patients(fitted))
        refitted = [one.request.name for one in fitted if not _same_follow_up(one.fit.cohort, cohort)]
        candidates = [
            _Candidate(one.request, one.request.fit(cohort, context, portion(progress, 0.5, 1)))
            if one.request.name in refitted
            else one
            for one in fitted
        ]
        by_aic, by_bic = (min(candidates, key=key).request.name for key in (lambda c: c.aic, lambda c: c.bic))
        agreement = " and the lowest BIC" if by_aic == by_bic else f', and "{by_bic}" the lowest BIC'
        pseudo = not fitted[0].request.has_true_likelihood
        tests = [] if pseudo else list(_tests(candidates))
        notes = [f"{quoted(refitted)} had to be fitted again, to the patients in every model."] if refitted else []
        if not tests and not pseudo:
            notes.append("No model is another with terms added, so there is no likelihood-ratio test.")
        result = Result(
            title="Comparison of models",
            headline=f'On the same {counted(len(cohort), "patient")}, "{by_aic}" has the lowest AIC{agreement}.',
            tables=[_models_table(candidates), _tests_table(tests)],
            cautions=[
                "This kind of model maximises a weighted pseudo-likelihood, so AIC and BIC are a rough guide and a "
                "likelihood-ratio test is not valid. Use each model's own tests of its terms."
            ]
            if pseudo
            else [],
            notes=notes,
            methods="Models were compared on the patients common to all of them, by AIC, by BIC (with the number of "
            "events as the sample size) and, where one model lay within another, by a likelihood-ratio test.",
            samples=[cohort.sample()],
        )
        return Findings(result)


def _fitted(name: str, context: Context, progress: Progress) -> _Candidate:
    named = context.model(name, progress)
    if not isinstance(named.request, ModelRequest) or named.fit is None:
        raise Refusal(f'"{name}" is not a model fitted in this study.', "To compare it with another, validate both.")
    return _Candidate(named.request, named.fit)


def _refuse_incomparable(fitted: Sequence[_Candidate]) -> None:
    first = fitted[0]
    for other in fitted[1:]:
        differences = {
            "families": first.request.kind != other.request.kind,
            "cohorts": first.fit.cohort.source is not other.fit.cohort.source,
            "outcomes": first.fit.model.outcomes != other.fit.model.outcomes,
        } | {
            words: getattr(first.request, key, None) != getattr(other.request, key, None)
            for key, words in _SAME_LIKELIHOOD.items()
        }
        if what := next((words for words, differ in differences.items() if differ), None):
            raise Refusal(
                f'"{first.request.name}" and "{other.request.name}" have different {what}, so their likelihoods '
                "cannot be compared.",
                "Compare their predictions on the Validation tab instead.",
            )


def _common_patients(fitted: Sequence[_Candidate]) -> Cohort:
    lines = reduce(partial(np.intersect1d, assume_unique=True), (one.fit.cohort.lines for one in fitted))
    first, *others = (
        one.fit.cohort.leave_out(~np.isin(one.fit.cohort.lines, lines), "not in every model") for one in fitted
    )
    if not all(_same_follow_up(first, other) for other in others):
        raise Refusal(
            "The models count different stretches of follow-up, so their likelihoods cannot be compared.",
            "Give them the same landmark, horizon and end date.",
        )
    return first


def _same_follow_up(first: Cohort, second: Cohort) -> bool:
    pairs: list[tuple[Any, Any]] = [(first.time, second.time), (first.entry, second.entry)]
    return np.array_equal(first.lines, second.lines) and all(np.array_equal(*pair) for pair in pairs)


def _lies_within(small: _Candidate, large: _Candidate) -> bool:
    def within(key: str, part: Any, whole: Any) -> bool:
        if key == "df":  # a straight line lies within every spline; other splines have different knots
            return part in (1, whole)
        if key == "interactions":
            return set(map(frozenset, part)) <= set(map(frozenset, whole))
        if key not in _TERM_OPTIONS or part is None or whole is None:
            return bool(part == whole)
        return part.items() <= whole.items() if isinstance(part, dict) else set(part) <= set(whole)

    options = [msgspec.structs.asdict(one.request) for one in (small, large)]
    own = options[0].keys() - set(Request.__struct_fields__) - _REPORT_OPTIONS
    selected = any(getattr(one.request, "candidates", None) for one in (small, large))
    return (
        small.parameters < large.parameters
        and not selected
        and all(within(key, options[0][key], options[1][key]) for key in own)
    )


def _tests(candidates: Sequence[_Candidate]) -> Iterator[Row]:
    for small, large in permutations(candidates, 2):
        if _lies_within(small, large):
            chisq, df = max(2 * (large.loglik - small.loglik), 0.0), large.parameters - small.parameters
            names = {"smaller": small.request.name, "larger": large.request.name}
            yield names | {"chisq": chisq, "df": df, "p": chi_squared_p(chisq, df)}


def _models_table(candidates: Sequence[_Candidate]) -> Table:
    least = min(one.aic for one in candidates)
    fields = (
        Field("model", "Model"),
        Field("parameters", "Parameters", Style.WHOLE),
        Field("loglik", "Log likelihood", Style.NUMBER),
        Field("aic", "AIC", Style.NUMBER, 1),
        Field("aic_above_best", "AIC above the lowest", Style.NUMBER, 1),
        Field("bic", "BIC", Style.NUMBER, 1),
    )
    rows: list[Row] = [
        {
            "model": one.request.name,
            "n": len(one.fit.cohort),
            "parameters": one.parameters,
            "loglik": one.loglik,
            "aic": one.aic,
            "aic_above_best": one.aic - least,
            "bic": one.bic,
        }
        for one in candidates
    ]
    return Table("models", "How well each fits", fields, rows, "Lower is better. A gap of under 2 means little.")


def _tests_table(rows: Sequence[Row]) -> Table:
    fields = (
        Field("smaller", "Smaller model"),
        Field("larger", "Larger model"),
        *CHI_SQUARED_FIELDS,
    )
    return Table("tests", "Likelihood-ratio tests", fields, rows, "A small p says that the larger model fits better.")
