"""The general population, from whichever life table has been chosen."""

from engine.prediction.calculator import Calculator, Origin
from engine.prediction.general_population import GeneralPopulationModel
from engine.prediction.inputs import Choice, ChoiceInput, NumberInput
from engine.prediction.model import Meaning
from engine.prediction.wording import ALL_CAUSES, Wording


def calculators() -> list[Calculator]:
    sexes = (Choice("male", "Male", "male"), Choice("female", "Female", "female"))
    return [
        Calculator(
            name="general-population",
            title="General population",
            version="1.0",
            for_whom="People of a given age and sex in a whole country, well and ill together.",
            not_for="Predicting the course of a particular illness.",
            wording=Wording(start="today"),
            inputs=(
                NumberInput(name="age", label="Age today", role="age", minimum=0, maximum=100, unit="years"),
                ChoiceInput(name="sex", label="Sex", role="sex", choices=sexes),
            ),
            model=GeneralPopulationModel(meaning=Meaning.COMPLETE, outcomes=(ALL_CAUSES,), span=(0, 15)),
            origin=Origin(source="The life table chosen in the settings", published=True),
            about=(
                "Equations. Survival is exp(−H), where H adds up the life table's death rate day by day as the person "
                "grows older and the calendar moves on. An age in whole years is taken as the middle of that year of "
                "life. After the table's last year and age, the last rates are used.",
            ),
            headline_at=10,
        )
    ]
