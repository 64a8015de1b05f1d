"""A template file: the variables of a calculator, their blocks, and a score to derive."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec

import resources
from engine.errors import Refusal
from engine.files import read_bytes
from engine.results.phrases import suggestion

FORMAT = 1
FOLDER = resources.ROOT / "templates"


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Level(_Part, frozen=True, kw_only=True):
    value: str
    label: str
    spellings: tuple[str, ...] = ()


YES_NO = (
    Level(value="no", label="No", spellings=("n", "0", "false")),
    Level(value="yes", label="Yes", spellings=("y", "1", "true")),
)


class Variable(_Part, frozen=True, kw_only=True):
    """A number, unless it has levels or is `yes_no`."""

    name: str
    label: str
    aliases: tuple[str, ...] = ()  # other headings under which its column is found
    help: str = ""
    block: str | None = None
    role: Literal["age", "sex"] | None = None
    unit: str = ""
    minimum: float = -float("inf")  # the calculator's range lies within these
    maximum: float = float("inf")
    knots: int | None = None
    yes_no: bool = False
    levels: tuple[Level, ...] = ()
    reference: str | None = None  # by default the first level
    unknown: str | None = None  # the level whose patients the analyst may leave out
    bands: tuple[float, ...] = ()  # where a measurement passes from each level to the next

    @property
    def choices(self) -> tuple[Level, ...]:
        return YES_NO if self.yes_no else self.levels


DEATH_CERTIFICATE_ONLY = Variable(
    name="death_certificate_only", label="Death certificate only", aliases=("dco",), yes_no=True
)


class Block(_Part, frozen=True, kw_only=True):
    name: str
    label: str
    landmark: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 0.0  # years by which its values are known
    note: str = ""


class ScoreRecipe(_Part, frozen=True, kw_only=True):
    variable: str  # its first level is for no condition, and the others share the rest equally
    conditions: tuple[Variable, ...]
    adjusted_for: tuple[str, ...] = ()


class Template(_Part, frozen=True, kw_only=True):
    format: int
    title: str
    for_whom: str
    source: str = ""
    older_than: int | None = None  # completed years
    blocks: Annotated[tuple[Block, ...], msgspec.Meta(max_length=4)] = msgspec.field(default=(), name="block")
    variables: tuple[Variable, ...] = msgspec.field(name="variable")
    score: ScoreRecipe | None = None

    @property
    def conditions(self) -> tuple[Variable, ...]:
        return self.score.conditions if self.score else ()

    @property
    def mappable(self) -> tuple[Variable, ...]:
        return (*self.variables, *self.conditions, DEATH_CERTIFICATE_ONLY)


def built_in_templates() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def find_template(name: str, file: Path) -> Template:
    """The built-in template of this name, or else the file."""
    if name in built_in_templates():
        file = FOLDER / f"{name}.toml"
    elif not file.suffix:
        raise Refusal(f'There is no template "{name}".', suggestion(name, built_in_templates()))
    try:
        content = tomllib.loads(read_bytes(file).decode("utf-8-sig"))
        if isinstance(version := content.get("format"), int) and version > FORMAT:
            raise Refusal(f'"{file.name}" was written for a newer Survival Desk.', "Update the program to use it.")
        template = msgspec.convert(content, Template)
    except (ValueError, msgspec.ValidationError) as error:
        raise Refusal(f'"{file.name}" is not a usable template: {str(error).replace("$.", "")}.') from error
    if flaw := next(_flaws(template), None):
        raise Refusal(f'"{file.name}" is not a usable template: {flaw}.')
    return template


def _flaws(template: Template) -> Iterator[str]:
    names, blocks = [item.name for item in template.mappable], [block.name for block in template.blocks]
    always = {item.name: item for item in template.variables if item.block is None}
    if len(set(names)) < len(names) or len(set(blocks)) < len(blocks):
        yield "two variables or two blocks have the same name"
    if not always:
        yield "it needs a variable outside the optional blocks"
    for item in template.variables:
        values = [level.value for level in item.choices]
        if item.block not in (None, *blocks):
            yield f'"{item.name}" is in a block "{item.block}" that is not defined'
        if len(set(values)) < len(values) or not {item.reference, item.unknown} <= {None, *values}:
            yield f'"{item.name}" repeats a level, or names one that it does not have'
        if item.bands and (len(item.bands) != len(values) - 1 or sorted(set(item.bands)) != list(item.bands)):
            yield f'"{item.name}" needs rising bands, one fewer than its levels'
        if item.role == "sex" and values != ["male", "female"]:
            yield f'"{item.name}" needs the levels "male" and "female", in that order'
    if score := template.score:
        if score.variable not in always or len(always[score.variable].levels) < 2:
            yield "the score's variable must have levels and lie outside the optional blocks"
        if not set(score.adjusted_for) <= always.keys() - {score.variable}:
            yield "the score can be adjusted only for other variables outside the optional blocks"
        if not all(condition.yes_no for condition in score.conditions):
            yield "each of the score's conditions needs yes_no = true"
