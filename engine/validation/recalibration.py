"""Estimating a model's baseline again, and setting the versions of a model against later patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import nan
from pkgutil import resolve_name

import numpy as np
from msgspec import structs

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.columns import Patients, count_of
from engine.curves.curve import Estimates
from engine.errors import Refusal
from engine.fitting import royston_parmar
from engine.fitting.fit import Fit
from engine.fitting.reach import well_followed
from engine.fitting.templates.mapping import with_columns
from engine.numerics.inference import log_log_limits
from engine.numerics.ranking import ranking_of
from engine.numerics.risk_sets import slack
from engine.prediction.model import Model, StoredModel
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.prediction.royston_parmar import RoystonParmarModel
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion, silent
from engine.register import FAMILIES
from engine.results.phrases import quoted
from engine.validation.breakdowns import RISK_GROUPS
from engine.validation.calibration import Grouping, grouping_of
from engine.validation.scored import Scored, end_of, reaching, risks_of

# How far past its own follow-up a model is drawn, as a share of its span. A step function can only stay flat.
SMOOTH_REACH, STEP_REACH = 0.05, 0.01
_CURVE_POINTS = 40


def recalibrate(model: Model, cohort: Cohort, background: royston_parmar.Background | None, progress: Progress) -> Fit:
    """The cohort has the model's inputs and causes under the model's names."""
    if isinstance(model, OptionalBlocksModel):
        return _recalibrate_variants(model, cohort, progress)
    if isinstance(model, RoystonParmarModel) and background is not None:
        return royston_parmar.recalibrate(model, cohort, progress, background)
    if (name := _recalibrator(model)) is None:
        raise Refusal("One of this calculator's models has no baseline to estimate again.")
    fit: Fit = resolve_name(name)(model, cohort, progress)
    return fit


def _recalibrator(model: Model) -> str | None:
    family = FAMILIES.get(model.kind) if isinstance(model, StoredModel) else None
    return None if family is None else family.recalibrate


def _recalibrate_variants(model: OptionalBlocksModel, cohort: Cohort, progress: Progress) -> Fit:
    """Each on the patients who have its blocks. The sample and the estimates reported are the first's."""
    cohort, variants, fits = with_columns(cohort, model.with_scores(cohort.source.columns)), [], []
    for place, variant in enumerate(model.variants):
        step = portion(progress, place / len(model.variants), (place + 1) / len(model.variants))
        try:
            own = from_landmark(cohort, variant.model.span[0])
            fits.append(recalibrate(variant.model, own, None, step))
            offered, too_few = well_followed(fits[-1].model, fits[-1].cohort)
            if too_few:
                raise Refusal(too_few, "Use a longer window.")
            details = [
                structs.replace(each, model=recalibrate(each.model, own, None, step).model) for each in variant.details
            ]
        except Refusal as refusal:
            which = f"For the model with {quoted(variant.blocks)}: " if variant.blocks else ""
            raise Refusal(which + refusal.cause, refusal.remedy) from refusal
        variants.append(structs.replace(variant, model=offered, details=tuple(details)))
    return replace(fits[0], model=structs.replace(model, span=variants[0].model.span, variants=tuple(variants)))


def is_recalibratable(model: Model) -> bool:
    return isinstance(model, OptionalBlocksModel) or _recalibrator(model) is not None


def require_recalibratable(model: Model, title: str) -> None:
    if not is_recalibratable(model):
        raise Refusal(
            f'"{title}" cannot be recalibrated: it has no single baseline to estimate again.',
            "That is for Cox, Fine-Gray, Royston-Parmar and mixture models. This one can still be validated.",
        )


def reach_of(model: Model, horizon: float | None) -> float:
    """The last time at which a version is shown."""
    end = end_of(model)
    reach = end + (SMOOTH_REACH if model.jump_times() is None else STEP_REACH) * (end - model.span[0])
    return reach if horizon is None else min(reach, horizon)


def risks_within_reach(
    model: Model,
    like: Scored,
    patients: Patients,
    times: FloatArray,
    horizon: float | None,
    progress: Progress = silent,
) -> FloatArray:
    """Times x patients; NaN where the model does not reach."""
    risks = np.full((len(times), count_of(patients)), nan)
    reach = reach_of(model, horizon)
    shown = (times <= reach + slack(reach)) & (model.span[0] <= like.survived)
    if shown.any():
        willing = reaching(model, times[shown].max())
        risks[shown] = risks_of(willing, like.outcome, patients, times[shown], like.survived, progress)
    return risks


@dataclass(frozen=True, slots=True, eq=False)
class Version:
    """What one version of the model predicts for the target patients, as one minus their mean risk."""

    end: float  # of its own follow-up: beyond it, it is extrapolated
    curve: FloatArray  # at the comparison's grid
    marginal: Estimates  # at its times
    by_group: FloatArray  # at its main time
    by_risk_group: FloatArray  # grid x risk groups


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    target: Scored
    times: FloatArray
    grid: FloatArray
    main: float  # the last time at which the original, the recalibrated and, if possible, the observed are all known
    observed: Estimates
    groups: Grouping  # by the original model's risk
    risk_groups: Grouping
    versions: Mapping[str, Version]


def compare_versions(
    models: Mapping[str, Model],
    target: Scored,
    times: FloatArray,
    horizon: float | None,
    groups: int,
    progress: Progress,
) -> Comparison:
    """`models` has "cohort", "recalibrated" and perhaps "period"."""
    reach = min(reach_of(models[name], horizon) for name in ("cohort", "recalibrated"))
    observed = target.observed.at(times).complement
    predicted = times <= reach + slack(reach)
    seen = predicted & np.isfinite(observed.estimate)
    main = float(times[seen][-1]) if seen.any() else min(reach, float(target.cohort.time.max()))
    last = min(float(times[-1]), max(reach_of(model, horizon) for model in models.values()))
    # Points crowd towards the start, where survival falls fastest.
    even = target.survived + (last - target.survived) * np.linspace(0, 1, _CURVE_POINTS + 1)[1:] ** 2
    grid = np.unique([*even, *times, main])

    original = risks_within_reach(models["cohort"], target, target.patients, np.array([main]), horizon)[0]
    ranking = ranking_of(original)
    by_size = [grouping_of(ranking, target.observed, count) for count in (groups, RISK_GROUPS)]
    versions = {}
    for place, (name, model) in enumerate(models.items()):
        step = portion(progress, place / len(models), (place + 1) / len(models))
        free = 1 - risks_within_reach(model, target, target.patients, grid, horizon, portion(step, 0, 0.7))
        curve = free.mean(axis=1)
        marginal = _with_errors(model, target, times, curve[np.searchsorted(grid, times)])
        by_group = by_size[0].means(free[np.searchsorted(grid, main)])
        versions[name] = Version(end_of(model), curve, marginal, by_group, by_size[1].means(free))
    return Comparison(target, times, grid, main, observed, by_size[0], by_size[1], versions)


def _with_errors(model: Model, target: Scored, times: FloatArray, estimate: FloatArray) -> Estimates:
    se, known = np.full(len(times), nan), np.isfinite(estimate)
    if known.any():
        errors = reaching(model, times[known].max()).risk_se(target.patients, times[known], target.survived)
        if errors is not None:
            cause = target.outcome.cause
            se[known] = errors[:, -1 if cause == ALL_CAUSES else model.outcomes.index(cause)]
    return Estimates(estimate, se, *log_log_limits(estimate, se))
