"""A fitted template as a calculator."""

from collections.abc import Iterator, Sequence

import msgspec

from engine.analyses.draft_calculator import draft_input, origin_of
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.templates.mapping import Mapped
from engine.fitting.templates.recipe import Block, Template
from engine.fitting.templates.score import DerivedScore
from engine.fitting.templates.variants import FittedVariant
from engine.prediction.calculator import Calculator
from engine.prediction.inputs import Choice, ChoiceInput, Input, NumberInput
from engine.prediction.life_table import Sex
from engine.prediction.model import Meaning
from engine.prediction.optional_blocks import OptionalBlocksModel

SEXES: dict[str, Sex] = {"male": "male", "female": "female"}


def template_calculator(
    name: str,
    template: Template,
    variables: Sequence[Mapped],
    blocks: Sequence[Block],
    derived: DerivedScore | None,
    fitted: Sequence[FittedVariant],
    methods: str,
    cautions: Sequence[str],
) -> Calculator:
    base, by_name = fitted[0].by_cause, {block.name: block for block in blocks}
    inputs: list[Input] = []
    for one in variables:
        block = by_name.get(one.variable.block or "")
        if derived and one is derived.classes:
            inputs += _tick_boxes(derived)
        else:
            # Those of the block's own models, who may be fewer.
            own = next(each for each in fitted if block is None or block.name in each.variant.blocks)
            inputs.append(_input(one, block, own.by_cause.cohort))
    model = OptionalBlocksModel(
        meaning=Meaning.COMPLETE,
        outcomes=base.model.outcomes,
        span=fitted[0].variant.model.span,
        blocks={block: tuple(item.name for item in inputs if item.block == block) for block in by_name},
        variants=tuple(one.variant for one in fitted),
        scores=(derived.score,) if derived else (),
    )
    source = f"The {template.title} template, fitted with Survival Desk"
    return Calculator(
        name=name,
        title=template.title,
        version="1",
        for_whom=template.for_whom,
        wording=base.cohort.wording,
        inputs=tuple(inputs),
        model=model,
        origin=origin_of(base.cohort, source, sum(part.events for part in base.estimates)),
        limits=tuple(block.note for block in blocks if block.note),
        about=(methods, *cautions),
    )


def _input(mapped: Mapped, block: Block | None, cohort: Cohort) -> Input:
    item = mapped.variable
    draft = draft_input(cohort, mapped.column, () if item.choices else (mapped.column,))
    if isinstance(draft, NumberInput):
        minimum, maximum = max(draft.minimum, item.minimum), min(draft.maximum, item.maximum)
        if minimum > maximum:
            raise Refusal(f'No value of "{mapped.column}" is in the range of "{item.label}".', "Check its unit.")
        draft = msgspec.structs.replace(draft, minimum=minimum, maximum=maximum, unit=item.unit)
    else:
        levels = {choice.value: mapped.levels[choice.value] for choice in draft.choices}
        choices = tuple(
            Choice(value, level.label, SEXES[level.value] if item.role == "sex" else None)
            for value, level in levels.items()
        )
        draft = msgspec.structs.replace(draft, choices=choices)
    return msgspec.structs.replace(
        draft,
        label=item.label,
        help=" ".join(filter(None, [item.help, block.note if block else ""])),
        role=item.role,
        block=item.block,
        known_at=block.landmark if block else 0.0,
        heading=block.label if block else "",
    )


def _tick_boxes(derived: DerivedScore) -> Iterator[ChoiceInput]:
    for condition in derived.conditions:
        yield ChoiceInput(
            name=condition.column,
            label=condition.variable.label,
            help=condition.variable.help,
            heading=derived.classes.variable.label,
            choices=(Choice(derived.score.absent, "No"), Choice(derived.score.present, "Yes")),
            tick_box=True,
        )
