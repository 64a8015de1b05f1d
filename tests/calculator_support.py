"""Calculators of every kind for tests, and valid patients for any of them."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np

from engine.analyses.study import request_from
from engine.columns import Labels
from engine.prediction.general_population import find_population, with_population
from engine.prediction.inputs import Choice, ChoiceInput, NumberInput
from engine.prediction.library import BUILT_IN_NAMES, find_calculator
from engine.prediction.optional_blocks import Detail, OptionalBlocksModel, Score, Variant
from engine.prediction.outlook import clock
from engine.prediction.outlook.answers import check_answers
from engine.prediction.outlook.snapshot import Consultation
from engine.prediction.wording import Wording
from engine.progress import silent
from tests.support import make_cohort

PAPER_PATIENT = {
    "age": "65",
    "sex": "male",
    "education_over_12": "no",
    "histology": "squamous",
    "chemotherapy": "no",
    "stage": "0-I",
    "margin": "R0",
    "reoperation": "no",
}
BREAST_PATIENT = {
    "age": "57",
    "postmenopausal": "yes",
    "smoker": "no",
    "er": "positive",
    "pr": "positive",
    "her2": "negative",
    "ki67": "negative",
    "size_mm": "20",
    "grade": "2",
    "detection": "symptoms",
    "nodes": "2",
    "radiotherapy": "no",
    "hormone_years": "5",
    "chemo_generation": "3",
    "bisphosphonates": "no",
}
LOCAL_PATIENT = {"age": "70", "sex": "male", "stage": "late"}
RECURRENCE = Wording(
    start="surgery",
    event="recurrence or death",
    event_free="alive without recurrence",
    happened="had a recurrence or died",
)
_PREDICTORS = ["age", "sex", "stage"]
_FITS = {
    "cox": {"kind": "cox", "predictors": _PREDICTORS},
    "cox_each": {"kind": "cox", "predictors": _PREDICTORS, "cause": "each"},
    "cox_net": {"kind": "cox", "predictors": _PREDICTORS, "cause": "cancer"},
    "fine_gray": {"kind": "fine_gray", "predictors": _PREDICTORS, "cause": "cancer"},
    "royston_parmar": {"kind": "royston_parmar", "predictors": _PREDICTORS, "cause": "each", "df": 3},
    "mixture": {"kind": "mixture", "chance": ["stage"], "timing": ["age", "sex"]},
    "strata": {"kind": "cox", "predictors": ["age", "sex"], "strata": "stage"},
}
EVERY_KIND = (*BUILT_IN_NAMES, *_FITS, "recurrence", "blocks")


@cache
def cohort(rows=1500):
    """Simulated. Those with late stage are followed for 6.5 years at most, and the others for 9."""
    random = np.random.default_rng(7)
    age, male, late = random.integers(40, 86, rows), random.random(rows) < 0.5, random.random(rows) < 0.4
    burden, treated = random.choice(["none", "mild", "severe"], rows), random.random(rows) < 0.5
    cancer = random.exponential(12 / np.exp(late + 0.01 * (age - 60) - 0.3 * treated))
    other = random.exponential(25 / np.exp(0.07 * (age - 60) + 0.3 * male + 0.5 * (burden == "severe")))
    times = np.array([random.uniform(2, np.where(late, 6.5, 9)), cancer, other])
    sex = Labels(1 - male.astype(int), ("male", "female"))
    columns = {"age": age, "sex": sex, "stage": np.where(late, "late", "early"), "comorbidity": burden}
    columns["treated"] = np.where(treated, "yes", "no")
    days = np.ceil(times.min(axis=0) * 365.25) / 365.25
    made = make_cohort(days, times.argmin(axis=0), columns, ("cancer", "other"), age=age + 0.5, sex=sex)
    made.source.roles.update(age="age", sex="sex")
    return made


@cache
def calculator_of(kind, rows=1500):
    if kind in BUILT_IN_NAMES:
        return with_population(find_calculator(kind, Path()), find_population("us"))
    if kind == "recurrence":
        return msgspec.structs.replace(calculator_of("cox", rows), wording=RECURRENCE)
    fitted = _blocks(rows) if kind == "blocks" else _fitted(_FITS[kind], rows)
    return msgspec.structs.replace(fitted, origin=msgspec.structs.replace(fitted.origin, simulated=True))


def _fitted(table, rows):
    context = SimpleNamespace(cohort=lambda _name, _progress: cohort(rows))
    return request_from({"name": table["kind"], **table}).run(context, silent).calculator


def _blocks(rows):
    def fit(*more, kind="cox", cause="each", **options):
        table = {"kind": kind, "predictors": [*_PREDICTORS, "comorbidity", *more], "cause": cause, "horizon": 6}
        return _fitted(table | options, rows).model

    no_yes = (Choice("no", "No"), Choice("yes", "Yes"))
    boxes = [
        ChoiceInput(name=n, label=n.title(), choices=no_yes, tick_box=True, heading="Conditions")
        for n in ("heart", "lung")
    ]
    treated = ChoiceInput(name="treated", label="Treated", choices=no_yes, block="treatment", known_at=0.5)
    details = (
        Detail(label="Any cause", model=fit(cause="all")),
        Detail(label="Cancer-specific", model=fit(cause="cancer")),
        *(Detail(label=f"Fine-Gray, {c}", model=fit(kind="fine_gray", cause=c)) for c in ("cancer", "other")),
    )
    base = fit()
    model = OptionalBlocksModel(
        meaning=base.meaning,
        outcomes=base.outcomes,
        span=base.span,
        blocks={"treatment": ("treated",)},
        variants=(
            Variant(blocks=(), model=base, details=details),
            Variant(blocks=("treatment",), model=fit("treated", landmark=0.5)),
        ),
        scores=(
            Score(
                name="comorbidity", weights={"heart": 0.5, "lung": 0.2}, cuts=(0.3,), levels=("none", "mild", "severe")
            ),
        ),
    )
    plain = calculator_of("cox_each", rows)
    return msgspec.structs.replace(plain, inputs=(*plain.inputs, *boxes, treated), model=model)


def any_consultation(calculator, random):
    """Valid, and often at the very edge of a range."""
    first, last = calculator.model.span
    survived = first
    if clock.asks_survived(calculator) and random.random() < 0.7:
        survived = random.uniform(first, min(last, 6) - 0.01)
        survived = float(int(survived * 2.4)) if clock.counts_whole_years(calculator) else survived
    answers = {}
    for item in calculator.inputs:
        if isinstance(item, NumberInput):
            value = random.choice([item.minimum, item.maximum, *random.uniform(item.minimum, item.maximum, 2)])
            answers[item.name] = str(
                random.choice([1, int(value)]) if item.name == "nodes" else int(value) if item.whole else value
            )
        else:
            answers[item.name] = item.choices[random.integers(len(item.choices))].value
    asked = check_answers(calculator, [answers], survived).asked
    empty = {item.block for item in calculator.inputs if item.block and random.random() < 0.3}
    kept = [item.name for item in calculator.inputs if asked[item.name][0] and item.block not in empty]
    return Consultation(answers={name: answers[name] for name in kept}, survived=survived)
