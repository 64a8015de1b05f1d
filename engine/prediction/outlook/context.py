"""The general population beside a patient."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray
from engine.columns import Numbers, Patients
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.general_population import GeneralPopulationModel, exact_age, population_text
from engine.prediction.inputs import ChoiceInput
from engine.prediction.life_table import LifeTable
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
        return [f"{who} model gives better survival than the general population's{slight}, so it may be too hopeful."]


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
    age, sex = np.array([np.nan]), calculator.sex
    for item in calculator.inputs:
        column = patient[item.name]
        if item.role == "age" and isinstance(column, Numbers):
            age = exact_age(column.values)
        elif item.role == "sex" and isinstance(item, ChoiceInput) and not column.missing[0]:
            sex = item.choices[column.as_labels().codes[0]].sex
    if sex is None or np.isnan(age[0]):
        return Context(notes=("Without an age and a sex there is no comparison with the general population.",))
    start = consultation.start_date or today - dt.timedelta(days=round(times[0] * DAYS_PER_YEAR))
    try:
        survival = table.expected_survival(sex, float(age[0]), start, times)
    except Refusal as refusal:
        return Context(notes=(f"There is no comparison with the general population: {refusal.cause}",))
    doubts = table.series_for(sex).cautions(start.year, today.year)
    source = table.title if doubts else population_text(table)
    who = f"General population: the survival of people of the same age and sex, from the life table {source}."
    return Context(survival / survival[0], (who, *doubts))
