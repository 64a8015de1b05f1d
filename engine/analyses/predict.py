"""What a model predicts for chosen profiles, or on average for the cohort and its groups."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.analyses.predict_report import Forecast, predict_result
from engine.analyses.request import Context, Findings, Request, Years
from engine.arrays import BoolArray, FloatArray
from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.columns import Column, Labels, Numbers, Patients, count_of, number_text, patients_from, take
from engine.curves.figures import default_times
from engine.errors import Refusal
from engine.fitting.reach import FEWEST_AT_RISK
from engine.numerics.risk_sets import slack
from engine.prediction.averages import mean_restricted_mean, mean_risk, mean_risk_with_limits
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import Fault, check_inputs
from engine.prediction.input_matching import InputMatches, columns_needed, input_sources, match_patients
from engine.prediction.model import Model
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.progress import Progress, portion
from engine.results.phrases import counted, suggestion, years
from engine.validation.scored import end_of

Profile = dict[str, str | float]
MOST_PROFILES = 12
CURVE_POINTS = 121
NEGLIGIBLE_YEARS = 0.01  # times are shown to two decimals
LARGE_GROUP, LARGE_GROUP_CURVE_POINTS = 20_000, 41


@dataclass(frozen=True, slots=True, eq=False)
class _Scored:
    cohort: Cohort
    patients: Patients
    outside: int  # of them lie outside the range that the model was fitted to


class PredictRequest(Request, frozen=True, kw_only=True, tag="predict"):
    model: str
    profiles: tuple[Profile, ...] = ()  # without any, averages over the cohort
    group: str | None = None
    adjusted: bool = False  # give everyone each level of the group in turn, instead of averaging within it
    times: tuple[Years, ...] = ()
    survived: Years | None = None
    rmst_to: Years | None = None
    inputs: InputMatches = {}

    def models_used(self) -> tuple[str, ...]:
        return (self.model,)

    def run(self, context: Context, progress: Progress) -> Findings:
        named = context.model(self.model, portion(progress, 0, 0.2))
        calculator = named.calculator
        model = named.fit.model if named.fit else calculator.model  # the fit's errors are exact, the file's rounded off
        times = np.array(sorted(set(self.times)))
        start = model.check_times(times, self.survived)
        end = float(times.max()) if self.times else _default_end(model, calculator.model, start)
        times = times if self.times else np.array(default_times(end, start))
        scored = None
        if self.profiles:
            groups = dict(self._profiles(calculator, start))
        else:
            # Unless another cohort is named, a fitted model is averaged over the patients it was fitted to.
            own = named.fit is not None and self.cohort is None
            cohort = self.shape(named.fit.cohort) if own and named.fit else self.patients(context, progress)
            scored = self._score(
                calculator, model, from_landmark(cohort, start).complete(filter(None, [self.group])), start
            )
            groups = dict(self._groups(calculator, scored))
        forecasts = []
        for place, (label, patients) in enumerate(groups.items()):
            step = portion(progress, 0.2 + 0.8 * place / len(groups), 0.2 + 0.8 * (place + 1) / len(groups))
            forecasts.append(self._forecast(label, model, patients, times, (start, end), step))
        cautions = []
        if max(end, self.rmst_to or 0) > (trusted := calculator.model.span[1]) + NEGLIGIBLE_YEARS:
            cautions.append(
                f"Fewer than {FEWEST_AT_RISK} patients were followed beyond {years(trusted)}, so later figures are "
                "unreliable. A calculator stops there."
            )
        if scored and scored.outside:
            who = counted(scored.outside, "patient")
            cautions.append(f"The average includes {who} with values outside the range that the model was fitted to.")
        averaged = "" if self.profiles else "adjusted" if self.adjusted and self.group else "within"
        sample = scored.cohort.sample() if scored else None
        return Findings(predict_result(calculator, forecasts, start, self.rmst_to, averaged, sample, cautions))

    def _forecast(
        self,
        label: str,
        model: Model,
        patients: Patients,
        times: FloatArray,
        span: tuple[float, float],
        progress: Progress,
    ) -> Forecast:
        count, (start, end) = count_of(patients), span
        # Closer together at first, where risk changes fastest.
        spacing = np.linspace(0, 1, LARGE_GROUP_CURVE_POINTS if count > LARGE_GROUP else CURVE_POINTS) ** 1.5
        grid = np.union1d(start + (end - start) * spacing, times)
        band = mean_risk_with_limits(model, patients, grid, start) if count == 1 else None
        curve = band.risk if band else mean_risk(model, patients, grid, start, portion(progress, 0, 0.4))
        values = mean_risk_with_limits(model, patients, times, start, portion(progress, 0.4, 0.7))
        if np.isnan(values.risk).any():
            raise Refusal(f'The model has no figures for some combination of inputs in "{label}".')
        mean = None
        if self.rmst_to is not None:
            mean = mean_restricted_mean(model, patients, self.rmst_to, start, portion(progress, 0.7, 1))
        return Forecast(label, times, values, grid, curve, band, mean)

    def _profiles(self, calculator: Calculator, start: float) -> Iterator[tuple[str, Patients]]:
        if len(self.profiles) > MOST_PROFILES:
            raise Refusal(f"At most {MOST_PROFILES} profiles fit in one plot.", "For more, score a clinic list.")
        names = [item.name for item in calculator.inputs]
        differing = [name for name in names if len({profile.get(name) for profile in self.profiles}) > 1]
        for number, profile in enumerate(self.profiles, 1):
            if unknown := next((name for name in profile if name not in names), None):
                raise Refusal(f'Profile {number}: the model has no input "{unknown}".', suggestion(unknown, names))
            checked = check_inputs(calculator, patients_from([profile]), 1, np.array([start]))
            if checked.problems:
                raise Refusal(f"Profile {number}: {checked.problems[0].reason}")
            shown = {name: profile[name] for name in differing or names if name in profile}
            yield profile_text(shown) or f"Profile {number}", checked.patients

    def _score(self, calculator: Calculator, model: Model, cohort: Cohort, start: float) -> _Scored:
        sources = input_sources(calculator, cohort.source.columns, self.inputs)
        columns = cohort.patients(columns_needed(sources))
        checked = match_patients(calculator, columns, sources, len(cohort), np.full(len(cohort), start))
        varied = {name for name, source in sources.items() if self.adjusted and source.column == self.group}
        needed_blocks = {None, *(item.block for item in calculator.inputs if item.name in varied)}
        patients, kept, outside = dict(checked.patients), np.ones(len(cohort), bool), np.zeros(len(cohort), bool)
        for problem in checked.problems:
            if problem.fault is Fault.OUTSIDE and not calculator.origin.published:
                outside |= problem.which
            elif problem.input.block not in needed_blocks:  # a clinician would leave that block empty
                block = (item.name for item in calculator.inputs if item.block == problem.input.block)
                patients |= {name: _blanked(patients[name], problem.which) for name in block}
            else:
                cohort = cohort.leave_out(problem.which[kept], problem.reason.rstrip("."))
                kept &= ~problem.which
        for name in varied:
            cohort = cohort.leave_out(patients[name].missing[kept], f'no usable value of "{name}"')
            kept &= ~patients[name].missing
        patients = take(patients, kept)
        uncovered = np.isnan(model.risk(patients, np.array([start]), start))[:, 0, 0]
        cohort = cohort.leave_out(uncovered, "the model has no figures for their combination of inputs")
        return _Scored(cohort, take(patients, ~uncovered), int(outside[kept][~uncovered].sum()))

    def _groups(self, calculator: Calculator, scored: _Scored) -> Iterator[tuple[str, Patients]]:
        cohort, patients = scored.cohort, scored.patients
        if self.group is None:
            yield "all", patients
        elif not self.adjusted:
            for level, members in cohort.groups(self.group).items():
                yield level, take(patients, np.isin(cohort.lines, members.lines, kind="table"))
        else:
            sources = input_sources(calculator, cohort.source.columns, self.inputs)
            names = [name for name, source in sources.items() if source.column == self.group]
            if not names:
                raise Refusal(
                    f'Adjusted curves need a group that is in the model, and "{self.group}" is not.',
                    "Add it to the model's predictors, or average within each group instead.",
                )
            for level, members in cohort.groups(self.group).items():
                example = np.full(len(cohort), np.argmax(cohort.lines == members.lines[0]))
                yield level, {**patients, **{name: patients[name].take(example) for name in names}}


def _blanked(column: Column, which: BoolArray) -> Column:
    if isinstance(column, Numbers):
        return Numbers(np.where(which, np.nan, column.values))
    labels = column.as_labels()
    return Labels(np.where(which, -1, labels.codes), labels.levels)


def _default_end(model: Model, offered: Model, start: float) -> float:
    """As far as a calculator would go, provided that the model answers for everyone until then."""
    parts = [variant.model for variant in model.variants] if isinstance(model, OptionalBlocksModel) else [model]
    last = min(map(end_of, parts))
    if last <= start + slack(start):
        raise Refusal(f"This model predicts for everyone no further than {years(last)}.", "Ask for particular times.")
    return min(last, offered.span[1]) if offered.span[1] > start else last


def profile_text(profile: Mapping[str, str | float]) -> str:
    return ", ".join(f"{name} {v if isinstance(v, str) else number_text(v)}" for name, v in profile.items())
