"""A calculator: a model with all that is needed to offer it to a clinician."""

import msgspec

from engine.prediction.inputs import ChoiceInput, Condition, Input
from engine.prediction.life_table import Sex
from engine.prediction.model import Model
from engine.prediction.wording import Wording


class Origin(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    source: str  # a citation, or who fitted it and how
    published: bool = False  # from the literature: its ranges say who is eligible, not merely who was in the data
    population: str = ""
    patients: int | None = None
    events: int | None = None
    years: tuple[int, int] | None = None  # of the patients' start dates
    data_checksum: str = ""
    simulated: bool = False
    parent: str = ""  # for a recalibrated model, the name and version of the one it came from
    window: tuple[str, str] | None = None  # and the dates of the follow-up that it was recalibrated to


class Validation(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    cohort: str
    external: bool
    summary: str  # a sentence with the figures


class Remark(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A sentence shown with the result of some patients."""

    text: str
    when: Condition = {}
    beyond: float = 0.0  # only if the figures shown go past this time


class Comparison(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Two choices of treatment that are often set side by side, offered as one button."""

    label: str
    help: str
    survived: float
    at: float
    first: dict[str, str]
    second: dict[str, str]


class Calculator(msgspec.Struct, frozen=True, kw_only=True, eq=False, forbid_unknown_fields=True):
    name: str  # for the command line and study files
    title: str
    version: str
    for_whom: str
    not_for: str = ""
    wording: Wording
    inputs: tuple[Input, ...]
    model: Model
    origin: Origin
    validations: tuple[Validation, ...] = ()
    limits: tuple[str, ...] = ()  # printed on the patient's page
    about: tuple[str, ...] = ()  # paragraphs of "About this model"
    sex: Sex | None = None  # of every patient, where no input asks
    headline_at: float = 5.0  # the time that the headline prefers
    untreated: str = "No treatment"  # what the treatments add to
    remarks: tuple[Remark, ...] = ()
    comparisons: tuple[Comparison, ...] = ()

    @property
    def treatments(self) -> tuple[ChoiceInput, ...]:
        """In the order in which their benefits are added."""
        return tuple(item for item in self.inputs if isinstance(item, ChoiceInput) and item.treatment)
