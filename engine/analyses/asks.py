"""How a form asks for one of a request's options: `group: Annotated[str | None, Ask("Compare groups of", ...)]`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import fields

from engine.analyses.request import Request


class Control(Enum):
    COLUMN = auto()
    COLUMNS = auto()  # of any type
    PREDICTORS = auto()  # columns that become a model's terms
    LIFE_TABLE = auto()
    NUMBER = auto()
    WHOLE_NUMBER = auto()
    NUMBERS = auto()
    TICK = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Ask:
    label: str
    control: Control | Mapping[str, str]  # or the choices, each with its label
    blank: str = ""  # what leaving it empty means, if that is not a number
    hint: str = ""
    folded: bool = True  # among the options for specialists


def asks_of(request: type[Request]) -> dict[str, Ask]:
    return {
        field.name: note
        for field in fields(request)
        for note in getattr(field.type, "__metadata__", ())
        if isinstance(note, Ask)
    }
