"""The general population beside a patient."""

import contextlib
import datetime as dt
from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray, IntArray
from engine.columns import Numbers, Patients, count_of
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.general_population import SEXES, GeneralPopulationModel, exact_age, population_text
from engine.prediction.inputs import ChoiceInput
from engine.prediction.life_table import OLDEST_AGE, LifeTable, rate_grid
from engine.prediction.life_table_lines import LifeLines
from engine.prediction.model import Meaning
from engine.prediction.outlook.snapshot import Consultation


@dataclass(frozen=True, slots=True, eq=False)
class Context:
    survival: FloatArray | None = None
    notes: tuple[str, ...] = ()

    def cautions(self, risk: FloatArray, compared: BoolArray) -> list[str]:
        if self.survival is None or not (better := (lead := (1 - risk - self.survival)[compared]) > 1e-9).any():
            return []
        slight = " (by under 1 in 100)" if lead.max() < 0.01 else ""
        who = "This" if better.all() else "For part of the time, this"
        return [_too_hopeful(who, slight)]


def has_context(calculator: Calculator) -> bool:
    """Net survival and one cause's risk leave out the very deaths that the population's curve counts."""
    roles, model = {item.role for item in calculator.inputs}, calculator.model
    comparable = model.meaning is Meaning.COMPLETE and not isinstance(model, GeneralPopulationModel)
    return comparable and "age" in roles and ("sex" in roles or calculator.sex is not None)


def population_context(
    calculator: Calculator, patient: Patients, consultation: Consultation, table: LifeTable | None, times: FloatArray
) -> Context:
    """The survival to `times` of people who, like the patient, were alive at the first of them."""
    today = consultation.made.date()
    if isinstance(calculator.model, GeneralPopulationModel) and calculator.model.table:
        return Context(notes=tuple(calculator.model.table.series[0].cautions(today.year, today.year)))
    if not has_context(calculator):
        return Context()
    if table is None:
        return Context(notes=("No life table is in use, so there is no comparison with the general population.",))
    (age,), (code,) = _ages_and_sexes(calculator, patient)
    if code < 0 or np.isnan(age):
        return Context(notes=("Without an age and a sex there is no comparison with the general population.",))
    sex = SEXES[code]
    start = consultation.start_date or today - dt.timedelta(days=round(times[0] * DAYS_PER_YEAR))
    try:
        survival = table.expected_survival(sex, float(age), start, times)
    except Refusal as refusal:
        return Context(notes=(f"There is no comparison with the general population: {refusal.cause}",))
    doubts = table.series_for(sex).cautions(start.year, today.year)
    source = table.title if doubts else population_text(table)
    who = f"General population: the survival of people of the same age and sex, from the life table {source}."
    return Context(survival / survival[0], (who, *doubts))


def above_the_population(
    calculator: Calculator,
    patients: Patients,
    risk: FloatArray,
    span: tuple[FloatArray, float],
    table: LifeTable,
    today: dt.date,
) -> tuple[str, BoolArray]:
    """A list's caution, and whom it is for. `span` is each patient's time survived, and the time of the risks."""
    (survived, at), (age, code) = span, _ages_and_sexes(calculator, patients)
    above, day = np.zeros(len(risk), bool), np.datetime64(today).astype(np.int64)
    for place, sex in enumerate(SEXES):
        with contextlib.suppress(Refusal):  # the table may cover one sex only
            series = table.series_for(sex)
            rows = np.flatnonzero((code == place) & ~np.isnan(risk) & (age >= series.ages[0]) & (age <= OLDEST_AGE))
            grid = rate_grid([series], today.year, today.year + int(at) + 1)
            lines = LifeLines(grid, np.zeros_like(rows), (age + survived)[rows], np.full(len(rows), day))
            living = np.exp(-lines.cumulative_hazard((at - survived[rows]) * DAYS_PER_YEAR))
            above[rows] = 1 - risk[rows] > living + 1e-9
    return _too_hopeful("This"), above


def _too_hopeful(who: str, by: str = "") -> str:
    return f"{who} model gives better survival than the general population's{by}, so it may be too hopeful."


def _ages_and_sexes(calculator: Calculator, patients: Patients) -> tuple[FloatArray, IntArray]:
    """Exact ages at the start, and places in SEXES. Where unknown, NaN and -1."""
    places = {sex: place for place, sex in enumerate(SEXES)}
    count = count_of(patients)
    age, sex = np.full(count, np.nan), np.full(count, places.get(calculator.sex or "", -1))
    for item in calculator.inputs:
        column = patients[item.name]
        if item.role == "age" and isinstance(column, Numbers):
            age = exact_age(column.values)
        elif item.role == "sex" and isinstance(item, ChoiceInput):
            sex = np.array([*(places.get(choice.sex or "", -1) for choice in item.choices), -1])[
                column.as_labels().codes
            ]
    return age, sex
