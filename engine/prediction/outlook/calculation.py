"""The one calculation behind the screen, the page, the note and `calc`."""

import math
from collections.abc import Iterator

import numpy as np

from engine.arrays import BoolArray, FloatArray
from engine.columns import Patients, take
from engine.errors import Refusal
from engine.numerics.inference import log_log_limits
from engine.prediction.calculator import Calculator
from engine.prediction.general_population import with_population
from engine.prediction.input_checks import CheckedPatients
from engine.prediction.inputs import holds
from engine.prediction.life_table import LifeTable
from engine.prediction.model import Meaning, Model
from engine.prediction.optional_blocks import Detail, OptionalBlocksModel
from engine.prediction.outlook import answers, clock
from engine.prediction.outlook.context import population_context
from engine.prediction.outlook.sentences import from_the_start_only
from engine.prediction.outlook.snapshot import Consultation, OtherEstimate, Outlook, Risks
from engine.prediction.predict_breast import PredictBreastModel
from engine.prediction.restricted_mean import restricted_mean

NEVER_VALIDATED = "This model has never been validated: nobody has checked how well its figures hold for real patients."
NO_ESTIMATE = "The model cannot give a sound estimate for this combination of inputs"
_CURVE_POINTS = 120
_MOST_MILESTONES = 10
_ROUNDING = 1e-9


def calculate(calculator: Calculator, consultation: Consultation, population: LifeTable | None = None) -> Outlook:
    """A Refusal says why there is no outlook: nothing is clamped, assumed or extrapolated."""
    calculator = with_population(calculator, population)
    survived = clock.checked_survived(calculator, consultation.survived)
    checked, labels = _choices(calculator, consultation, survived)
    model, patients, details = _model_for(calculator.model, checked.patients, survived)
    patient = take(patients, slice(1))

    times = list(consultation.times) or _times_within_reach(calculator.model, patient, survived)
    calculator.model.check_times(np.array(times), survived)
    grid, steps = _grid(model, survived, [*times, *(each.at for each in clock.horizons(survived, times))])
    every = model.risk(patients, grid, survived)
    cautions = []
    if not (sound := sound_risks(every).all(axis=0)).all():
        if consultation.times or sound.sum() < 2:
            raise Refusal(f"{NO_ESTIMATE}{' that far ahead' if sound.sum() > 1 else ''}.")
        grid, every = grid[sound], every[:, sound]
        times = [time for time in times if time <= grid[-1]] or [float(grid[-1])]
        cautions.append(f"{NO_ESTIMATE} beyond {clock.after(grid[-1], calculator.wording)}.")
    horizons = clock.horizons(survived, times)
    at = survived + consultation.ahead if consultation.ahead else consultation.at
    if at is None or at not in (each.at for each in horizons):
        at = max(times) if consultation.times else clock.headline_time(calculator, survived, times)
    times = times if at in times else sorted([*times, at])
    place, places = int(np.searchsorted(grid, at)), tuple(np.searchsorted(grid, times).tolist())

    risks = [Risks(label, np.clip(each, 0, 1), places) for label, each in zip(labels, every, strict=True)]
    chosen = 1 if consultation.second_choice is None else 2
    context = population_context(calculator, take(checked.patients, slice(1)), consultation, population, grid)
    compared = grid > survived
    if model.jump_times() is not None:  # a step curve is level until its first step, which says nothing of the model
        compared = np.isin(grid, times) & (grid >= min(survived + 0.5, max(times)))
    cautions += context.cautions(every[:chosen].sum(axis=2).min(axis=0), compared)
    cautions += [text for text, which in answers.unusual_values(calculator, checked) if which[:chosen].any()]
    without = None
    if isinstance(model, PredictBreastModel):
        without = model.survival_without_the_cancer(take(patients, slice(chosen, chosen + 1)), grid, survived)[0]
    return Outlook(
        calculator=calculator,
        consultation=consultation,
        inputs=tuple(answers.input_lines(calculator, checked)),
        grid=grid,
        steps=steps,
        place=place,
        horizons=horizons,
        risks=risks[0],
        limits=_limits(risks[0], model.risk_se(patient, grid, survived)),
        second=risks[1] if chosen == 2 else None,
        benefits=tuple(risks[chosen:]),
        without_the_cancer=without,
        population=context.survival,
        milestones=tuple(_milestones(model, patient, survived, at, float(risks[0].total[place]))),
        mean=_mean(model, patient, at, survived) if model.meaning is Meaning.COMPLETE else None,
        others=lambda: tuple(_other_estimate(detail, patient, at, survived) for detail in details),
        cautions=(*model_cautions(calculator), *cautions),
        notes=(*_remarks(calculator, consultation, checked, max(times)), *context.notes),
    )


def model_cautions(calculator: Calculator) -> list[str]:
    validated = calculator.origin.published or calculator.validations
    return [*filter(None, [from_the_start_only(calculator)]), *([] if validated else [NEVER_VALIDATED])]


def sound_risks(risks: FloatArray) -> BoolArray:
    """Patients x rising times: whether, up to each, the risks are numbers that never fall and total at most one."""
    rising = (np.diff(risks, axis=1, prepend=0) >= -_ROUNDING).all(axis=2)
    return np.logical_and.accumulate(rising & (risks.sum(axis=2) <= 1 + _ROUNDING), axis=1)


def _choices(calculator: Calculator, consultation: Consultation, survived: float) -> tuple[CheckedPatients, list[str]]:
    """The patient as entered, with any second choice, and then untreated and with each treatment added in turn."""
    first = consultation.answers
    checked = answers.accepted(calculator, [first], survived)
    if not calculator.treatments:
        return checked, [""]
    rows, labels = [first], [answers.treatment_text(calculator, checked, 0)]
    if consultation.second_choice is not None:
        rows.append({**first, **consultation.second_choice})
        second = answers.accepted(calculator, rows[1:], survived, "In choice B: ")
        labels.append(answers.treatment_text(calculator, second, 0))
    given = answers.chosen_treatments(calculator, checked, 0)
    rows += [{**first, **{item.name: item.choices[0].value for item in given[step:]}} for step in range(len(given) + 1)]
    labels += [calculator.untreated, *(f"+ {answers.treatment_name(item, checked, 0)}" for item in given)]
    return answers.accepted(calculator, rows, survived), labels


def _model_for(model: Model, patients: Patients, survived: float) -> tuple[Model, Patients, tuple[Detail, ...]]:
    if not isinstance(model, OptionalBlocksModel):
        return model, patients, ()
    for variant, _ in model.variants_for(patients, survived):
        return variant.model, model.with_scores(patients), variant.details
    raise Refusal("This calculator has no model for that combination of optional inputs.", "Leave one group empty.")


def _times_within_reach(model: Model, patient: Patients, survived: float) -> list[float]:
    """A model may stop short of its span for some patients, as in a stratum that was followed for less time."""
    times = clock.yearly_times(model, survived)
    while len(times) > 1:
        try:
            model.risk(patient, np.array(times[-1:]), survived)
            break
        except Refusal:
            times.pop()
    return times


def _grid(model: Model, survived: float, times: list[float]) -> tuple[FloatArray, bool]:
    """The curve's times, which include the table's, and whether it is drawn in steps."""
    end, jumps = max(times), model.jump_times()
    points = np.linspace(survived, end, _CURVE_POINTS + 1)
    steps = jumps is not None and len(jumps := jumps[(jumps > survived) & (jumps < end)]) <= _CURVE_POINTS
    if steps and jumps is not None:
        points = jumps
    return np.unique(np.maximum(np.concatenate([[survived], points, times]), survived)), steps


def _limits(risks: Risks, errors: FloatArray | None) -> tuple[FloatArray, FloatArray] | None:
    if errors is None:
        return None
    # On the scale of log(-log(1 - risk)), the one on which these models are linear or nearly so.
    lower, upper = log_log_limits(1 - np.column_stack([risks.by_outcome, risks.total]), errors)
    return 1 - upper, 1 - lower


def _milestones(
    model: Model, patient: Patients, survived: float, at: float, now: float
) -> Iterator[tuple[float, float]]:
    """`now` is the headline's risk."""
    if model.meaning is Meaning.ONE_AMONG_OTHERS:
        return
    first = model.span[0]
    others = [float(start) for start in (first, *range(math.floor(first) + 1, math.ceil(at))) if start < at]
    starts = sorted(sorted({survived, *others}, key=lambda start: abs(start - survived))[:_MOST_MILESTONES])
    *reached, last = 1 - model.risk(patient, np.array([*starts, at]))[0].sum(axis=1)
    smooth = model.jump_times() is None
    for start, alive in zip(starts, reached, strict=True):
        if start in (survived, first):
            risk = now if start == survived else 1 - last
        elif smooth and alive > 1e-3:  # dividing saves asking again, but is inexact at a jump or with few left
            risk = 1 - last / alive
        else:
            risk = model.risk(patient, np.array([at]), start).sum()
        if -_ROUNDING <= risk <= 1 + _ROUNDING:
            yield start, float(np.clip(risk, 0, 1))


def _mean(model: Model, patient: Patients, at: float, survived: float) -> float:
    return float(restricted_mean(model, patient, at, survived)[0])


def _other_estimate(detail: Detail, patient: Patients, at: float, survived: float) -> OtherEstimate:
    model = detail.model

    def risk(start: float) -> float:
        try:
            return float(model.risk(patient, np.array([at]), start).sum())
        except Refusal:
            return math.nan

    from_now = risk(survived)
    has_mean = model.meaning is Meaning.COMPLETE and not math.isnan(from_now)
    mean = _mean(model, patient, at, survived) if has_mean else math.nan
    return OtherEstimate(detail.label, model.meaning, risk(model.span[0]), from_now, mean)


def _remarks(calculator: Calculator, consultation: Consultation, checked: CheckedPatients, last: float) -> list[str]:
    unused = [
        f"{item.label} is not used: {item.unasked}."
        for item in calculator.inputs
        if item.unasked
        and item not in calculator.treatments
        and not checked.asked[item.name][0]
        and consultation.answers.get(item.name, "").strip()
    ]
    remarks = [
        remark.text
        for remark in calculator.remarks
        if last > remark.beyond and holds(remark.when, checked.patients, checked.count)[0]
    ]
    return [*unused, *remarks]
