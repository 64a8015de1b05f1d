"""Handing a model to clinicians."""

from pathlib import Path

from msgspec.structs import replace

from engine.errors import Refusal
from engine.files import file_stem
from engine.numerics.risk_sets import slack
from engine.prediction.calculator import Calculator
from engine.prediction.calculator_file import SUFFIX, save_calculator
from engine.prediction.inputs import Choice, ChoiceInput, Input, NumberInput
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.prediction.terms import FLAG_LEVELS
from engine.results.phrases import years


def publish(calculator: Calculator, folder: Path) -> Path:
    """Write it as a new file. A page that was printed from an earlier one must stay traceable, so none is replaced."""
    check_publishable(calculator)
    path = folder / f"{file_stem(calculator.title)} {file_stem(calculator.version.replace('.', '-'))}{SUFFIX}"
    if path.exists():
        raise Refusal(f'"{path.name}" is already in that folder.', "Give this calculator a new version or name.")
    save_calculator(calculator, path)
    return path


def with_flags_as_choices(calculator: Calculator) -> Calculator:
    """A clinician cannot be expected to know what 0 and 1 stand for, so each gets a label."""

    def offered(item: Input) -> Input:
        if not isinstance(item, NumberInput) or (item.minimum, item.maximum, item.whole) != (0, 1, True):
            return item
        shared = {key: getattr(item, key) for key in item.__struct_fields__ if key in ChoiceInput.__struct_fields__}
        return ChoiceInput(**shared, choices=tuple(Choice(level, level) for level in FLAG_LEVELS))

    return replace(calculator, inputs=tuple(map(offered, calculator.inputs)))


def check_publishable(calculator: Calculator) -> None:
    needed = {"a name": calculator.title, "a version": calculator.version, "to say who it is for": calculator.for_whom}
    for what, text in needed.items():
        if not text.strip():
            raise Refusal(f"The calculator needs {what}.")
    _refuse_alike([item.label for item in calculator.inputs], "input")
    for item in calculator.inputs:
        if isinstance(item, ChoiceInput):
            _refuse_alike([choice.label for choice in item.choices], f'choice of "{item.label}"')
        if item.known_at > (start := _fitted_from(calculator, item)) + slack(start):
            raise Refusal(
                f'"{item.label}" is not known until {years(item.known_at)} after {calculator.wording.start}, but the '
                "model counts follow-up from before then. Patients had to survive long enough to have it recorded, "
                "which makes it look protective even if it does nothing.",
                f"Fit the model again with a landmark of at least {years(item.known_at)}, or leave that input out.",
            )


def _fitted_from(calculator: Calculator, item: Input) -> float:
    model = calculator.model
    if isinstance(model, OptionalBlocksModel) and item.block is not None:
        return max(model.known_at(item.block), model.span[0])
    return model.span[0]


def _refuse_alike(labels: list[str], what: str) -> None:
    distinct = {label.strip().casefold() for label in labels}
    if "" in distinct or len(distinct) < len(labels):
        raise Refusal(f"Each {what} needs a label of its own.")
