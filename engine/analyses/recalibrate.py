"""The `recalibrate` analysis: bring a model's baseline up to date, and show what that changes."""

import datetime as dt
from dataclasses import replace
from typing import Annotated

import msgspec
import numpy as np

from engine.analyses import recalibrate_report
from engine.analyses.mixture import MixtureRequest
from engine.analyses.model_request import ModelRequest
from engine.analyses.recalibrate_calculator import recalibrated_calculator
from engine.analyses.recalibrate_findings import Recalibrated
from engine.analyses.request import Context, Findings, NamedModel
from engine.analyses.validate_request import ModelCheckRequest, model_filters, model_of
from engine.arrays import FloatArray
from engine.cohort import selection
from engine.cohort.cohort import Cohort
from engine.curves.figures import default_times
from engine.errors import Refusal, Unanswered
from engine.fitting.choosing import EACH_CAUSE
from engine.fitting.fit import Fit
from engine.fitting.reach import well_followed
from engine.fitting.royston_parmar import Background
from engine.numerics.risk_sets import slack
from engine.prediction.mixture import MixtureModel
from engine.prediction.model import Model
from engine.prediction.terms import Categorical
from engine.progress import Progress, portion
from engine.results.phrases import quoted
from engine.validation import updating, windows
from engine.validation.eligibility import eligible
from engine.validation.outcomes import life_table_of, with_causes_of
from engine.validation.recalibration import compare_versions, reach_of, recalibrate, require_recalibratable
from engine.validation.remaking import recalibration_as_fit
from engine.validation.scored import Scored
from engine.validation.windows import Period

Year = Annotated[int, msgspec.Meta(ge=1800, le=2200)]
DateOrYear = dt.date | Year
_MOST_YEARLY_TIMES = 10


class RecalibrateRequest(ModelCheckRequest, frozen=True, kw_only=True, tag="recalibrate"):
    window: tuple[DateOrYear, DateOrYear] | None = None
    target: tuple[DateOrYear, DateOrYear] | None = None
    updating: bool | tuple[Year, Year] = False  # year by year; true chooses the years

    def run(self, context: Context, progress: Progress) -> Findings:
        if self.cause == EACH_CAUSE:  # every cause is recalibrated in any case
            return msgspec.structs.replace(self, cause=None).run(context, progress)
        work = self._work(context, portion(progress, 0, 0.1))
        return recalibrate_report.findings(work.recalibrated(portion(progress, 0.1, 1)))

    def as_fit(self, model: Model, parent: Fit | None, context: Context, progress: Progress) -> Fit:
        """How its `model` was made, so that validation can repeat that. `parent` is the same for the original."""
        work = self._work(context, progress)
        whole = context.cohort(self.cohort, progress)
        return recalibration_as_fit(model, work.model, parent, whole, work.sample, work.renewed)

    def _work(self, context: Context, progress: Progress) -> "_Work":
        named = context.model(self.model, portion(progress, 0, 0.5))
        require_recalibratable(model_of(named), named.calculator.title)
        whole = selection.keep(context.cohort(self.cohort, portion(progress, 0.5, 0.7)), self.keep)
        return _Work(self, named, whole, context, portion(progress, 0.7, 1))


class _Work:
    def __init__(
        self, request: RecalibrateRequest, named: NamedModel, whole: Cohort, context: Context, progress: Progress
    ) -> None:
        self.request, self.named, self.whole, self.context = request, named, whole, context
        self.model = model_of(named)
        self.recipe = named.request if isinstance(named.request, ModelRequest) else None
        # The patients it was fitted to, if they are this cohort's: then the later ones among them are the point.
        self.own = named.fit.cohort if named.fit and named.fit.cohort.source.rows is whole.source.rows else None
        inherited = named.request.horizon if named.request else None
        self.horizon = request.horizon or inherited or (None if self.own else self.model.span[1])
        self.alike = whole
        if self.own is not None and named.request is not None:
            self.alike = windows.like_those_fitted(whole, named.request.keep, self.own)
        if self.own is not None and self.recipe is None:  # a template has exclusions of its own
            self.alike = windows.without_passed_over(self.alike, self.own)
        self.cautions: list[str] = []
        self.window = self._window()
        self.pool, self.background = self._pool(progress, dated=self.window is not None or bool(request.updating))
        self.sample = self.pool if self.window is None else windows.within(self.pool, self.window)

    def renewed(self, model: Model, cohort: Cohort, progress: Progress) -> Model:
        return recalibrate(model, cohort, self.background, progress).model

    def recalibrated(self, progress: Progress) -> Recalibrated:
        request, window, pool = self.request, self.window, self.pool
        share = 0.3 if request.updating else 1.0
        step = portion(progress, 0, share)
        fit = recalibrate(self.model, self.sample, self.background, portion(step, 0, 0.3))
        period = self._period_model(portion(step, 0.3, 0.7))
        target_period, target = self._target(window, portion(step, 0.7, 0.75))
        models = {"cohort": self.model, **({"period": period.model} if period else {}), "recalibrated": fit.model}
        times = self._times(fit.model)
        comparison = compare_versions(models, target, times, self.horizon, request.groups, portion(step, 0.75, 1))
        yearly = self._updating(pool, window, times, portion(progress, share, 1)) if request.updating else None
        filters = None if self.recipe is None else [*(model_filters(self.named) if self.own else ()), *request.keep]
        offered, too_few = well_followed(fit.model, fit.cohort)
        fit = replace(fit, unpublishable=fit.unpublishable or too_few)
        calculator = recalibrated_calculator(request.name, self.named.calculator, fit, offered, window, filters)
        return Recalibrated(
            parent=self.named,
            calculator=calculator,
            pool=pool,
            window=window,
            horizon=self.horizon,
            fit=fit,
            period=period,
            target_period=target_period,
            comparison=comparison,
            updating=yearly,
            cautions=self.cautions,
        )

    def _window(self) -> Period | None:
        """None stands for all the follow-up: the default for a model that came from elsewhere."""
        if self.request.window is not None:
            return Period.of(*self.request.window)
        if self.own is None or self.named.request is None:
            return None
        ends = [date for date in (self.request.followed_to, self.named.request.followed_to) if date]
        own = (
            self.own if self.request.followed_to is None else selection.followed_to(self.own, self.request.followed_to)
        )
        return windows.latest_window(own, min(ends, default=None))

    def _pool(self, progress: Progress, *, dated: bool) -> tuple[Cohort, Background | None]:
        """All that may be learnt from, with inputs and causes under the model's names."""
        request, start = self.request, self.model.span[0]
        cohort = selection.with_start_dates(self.alike) if dated else self.alike
        if request.followed_to is not None:
            cohort = selection.followed_to(cohort, request.followed_to)
        if self.horizon is not None:
            cohort = selection.to_horizon(cohort, self.horizon)
        cohort = with_causes_of(
            self.model, selection.from_landmark(cohort, max(start, request.landmark or 0)), request.causes
        )
        patients = eligible(self.named.calculator, cohort, request.inputs, start)
        self.cautions += patients.cautions
        matched = request.matched(self.named, patients.cohort, self.context, progress)
        if matched is None:
            return patients.under_input_names(patients.cohort), None
        life_table = request.life_table or str(life_table_of(self.model))
        return patients.under_input_names(matched.cohort), Background(life_table, matched)

    def _refitted(self, cohort: Cohort, progress: Progress) -> Fit:
        """The original's terms with effects estimated again, against the life table that is in use here."""
        recipe = self.recipe
        assert recipe is not None
        if isinstance(recipe, MixtureRequest) and isinstance(self.model, MixtureModel) and recipe.candidates:
            return recipe.fit_like(self.model, cohort, progress)
        if self.background is not None:
            answers = msgspec.structs.asdict(self.request.answers(self.named, cohort, self.context, progress))
            recipe = msgspec.structs.replace(recipe, life_table=self.background.life_table, **answers)
        fit = recipe.fit(cohort, self.context, progress)
        # Without a level it could not score everyone, and its ratios might be against another reference.
        levels = {term.column: term.levels for term in fit.terms if isinstance(term, Categorical)}
        for term in self.named.fit.terms if self.named.fit else ():
            if isinstance(term, Categorical) and (absent := set(term.levels) - set(levels.get(term.column, ()))):
                raise Refusal(f'No patient has {quoted(sorted(absent), "or")} in "{term.column}".')
        return fit

    def _period_model(self, progress: Progress) -> Fit | None:
        if self.recipe is None:
            return None
        try:
            return self._refitted(self.sample, progress)
        except Unanswered:
            raise
        except Refusal as refusal:
            self.cautions.append(f"The period model could not be fitted in this window. {refusal.cause}")
            return None

    def _target(self, window: Period | None, progress: Progress) -> tuple[Period | None, Scored]:
        """By default, the year after the window if anyone started then, and else those who started within it."""
        period, cohort = None, self.alike
        if self.request.target is not None:
            period = Period.of(*self.request.target)
            cohort = windows.started_in(self.whole, period)
        elif window is not None:
            following = windows.year_after(window)
            starts = selection.start_dates(cohort)
            later = (starts >= np.datetime64(following.first)) & (starts <= np.datetime64(following.last))
            period = following if later.any() else windows.newest_in(cohort, window)
            cohort = windows.started_in(cohort, period)
        return period, self._scored(cohort, progress)

    def _scored(self, cohort: Cohort, progress: Progress) -> Scored:
        return self.request.scored(self.named, cohort, self.model.span[0], self.context, progress)

    def _times(self, recalibrated: Model) -> FloatArray:
        start = self.model.span[0]
        if asked := self.request.times_after(start):
            return np.array(asked)
        end = min(reach_of(model, self.horizon) for model in (self.model, recalibrated))
        yearly = np.arange(np.floor(start) + 1, float(end + slack(end)))[:_MOST_YEARLY_TIMES]
        return yearly if len(yearly) else np.array(default_times(min(end, recalibrated.span[1]), start))

    def _updating(
        self, pool: Cohort, window: Period | None, times: FloatArray, progress: Progress
    ) -> updating.Updating:
        refittable = self.recipe is not None and self.own is not None
        patients = self._scored(selection.with_start_dates(self.alike), portion(progress, 0, 0))
        fitted_until = windows.followed_over(self.own).last.year if self.own else None
        years = self.request.updating
        if isinstance(years, bool):
            years = updating.usual_years(patients, fitted_until, float(times[-1]))
        Period.of(*years)  # refuses years in the wrong order
        original = self.model
        if refittable and fitted_until is not None and fitted_until > years[0]:
            original = self._refitted(updating.until_end_of(pool, years[0]), portion(progress, 0, 0)).model
            self.cautions.append(
                f"The model has already seen follow-up after {years[0]}, so in the yearly updating the original is "
                f"the same model fitted to what was known at the end of {years[0]}."
            )
        recipes = updating.Recipes(
            refit=(lambda cohort, step: self._refitted(cohort, step).model) if refittable else None,
            recalibrate=self.renewed,
            window_years=windows.USUAL_WINDOW_YEARS if window is None else max(round(window.years), 1),
            horizon=self.horizon,
        )
        return updating.update_yearly(original, pool, patients, years, times, recipes, progress)
