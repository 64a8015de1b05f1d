"""The study file: import choices and a list of requests, as TOML. It holds no patient rows."""

import datetime as dt
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import msgspec
import tomli_w
from msgspec import inspect

from engine.analyses.request import Request
from engine.cohort.choices import CohortChoices
from engine.errors import Question, Refusal
from engine.files import read_bytes, save_bytes
from engine.register import request_names
from engine.results.phrases import suggestion

FORMAT = 1
# Keys whose value may be a file, counted from the study's folder.
_FILE_KEYS = ("file", "model", "models", "compare_with", "life_table", "template")

Record = TypeVar("Record", bound=msgspec.Struct)


@dataclass(frozen=True, slots=True)
class Study:
    cohorts: Mapping[str | None, CohortChoices] = field(default_factory=dict)  # None names the main one
    analyses: tuple[Request, ...] = ()
    folder: Path = field(default=Path(), compare=False)

    def analysis(self, name: str) -> Request | None:
        return next((request for request in self.analyses if request.name == name), None)

    def with_cohort(self, name: str | None, choices: CohortChoices) -> "Study":
        return replace(self, cohorts={**self.cohorts, name: choices})

    def with_data(self, file: Path) -> "Study":
        """The same study of another spreadsheet."""
        if None not in self.cohorts:
            raise Refusal("The study has no [cohort] for another spreadsheet to take the place of.")
        return self.with_cohort(None, msgspec.structs.replace(self.cohorts[None], file=str(file)))

    def with_analysis(self, request: Request) -> "Study":
        """Add a request, or replace the one of its name."""
        if self.analysis(request.name) is None:
            return replace(self, analyses=(*self.analyses, request))
        return replace(self, analyses=tuple(request if old.name == request.name else old for old in self.analyses))

    def without_analysis(self, name: str) -> "Study":
        return replace(self, analyses=tuple(request for request in self.analyses if request.name != name))


class _Layout(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    cohort: dict[str, Any] | None = None
    cohorts: dict[str, dict[str, Any]] = {}
    analysis: list[dict[str, Any]] = []


def read_study(path: Path) -> Study:
    try:
        content = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except ValueError as error:
        raise Refusal(f'"{path.name}" is not a readable study file: {error}.') from error
    if isinstance(version := content.get("format"), int) and version > FORMAT:
        raise Refusal(f'"{path.name}" was saved by a newer Survival Desk.', "Update the program to open it.")
    layout = _convert(content, _Layout, f'"{path.name}"')
    tables: dict[str | None, Any] = {} if layout.cohort is None else {None: layout.cohort}
    tables.update(layout.cohorts.items())
    cohorts = {
        name: _convert(table, CohortChoices, "[cohort]" if name is None else f"[cohorts.{name}]")
        for name, table in tables.items()
    }
    study = Study(cohorts, folder=path.absolute().parent)
    for table in layout.analysis:
        request = request_from(table)
        if study.analysis(request.name):
            raise Refusal(f'Two analyses are named "{request.name}".', "Give each its own name.")
        study = study.with_analysis(request)
    return study


def save_study(study: Study, path: Path) -> None:
    def table(record: msgspec.Struct) -> dict[str, Any]:
        plain = as_table(record)
        return plain | {key: rebased(plain[key]) for key in _FILE_KEYS if key in plain}

    def rebased(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [rebased(item) for item in value]
        if not isinstance(value, str) or study.analysis(value) or not (study.folder / value).is_file():
            return value
        file = (study.folder / value).absolute()
        # Only a file in or near the study's folder is likely to move with it.
        near = Path(os.path.normpath(file)).is_relative_to(path.absolute().parent.parent)
        return Path(os.path.relpath(file, path.absolute().parent) if near else os.path.normpath(file)).as_posix()

    layout = _Layout(
        FORMAT,
        table(study.cohorts[None]) if None in study.cohorts else None,
        {name: table(choices) for name, choices in study.cohorts.items() if name is not None},
        [{"name": request.name} | table(request) for request in study.analyses],
    )
    save_bytes(path, tomli_w.dumps(as_table(layout)).encode())


def request_from(table: Mapping[str, Any]) -> Request:
    kind, place = str(table.get("kind", "")), f'The analysis "{table.get("name", "")}"'
    if kind not in (requests := request_names()):
        raise Refusal(f'{place} has no known kind ("{kind}").', suggestion(kind, requests))
    request: Request = _convert(table, resolve_name(requests[kind]), place)
    return request


def answered(record: Record, question: Question, answer: object) -> Record:
    """Import choices or a request, with a question's answer put under its key."""
    table = plain = as_table(record)
    *parents, key = question.key
    for parent in parents:
        table = table.setdefault(parent, {})
    table[key] = answer
    return _convert(plain, type(record), "The answer")


def as_table(record: msgspec.Struct) -> dict[str, Any]:
    """A record as the study file holds it, without the keys that have their defaults."""
    plain: dict[str, Any] = msgspec.to_builtins(record, builtin_types=[dt.date])
    return plain


def _convert(table: Mapping[str, Any], kind: type[Record], place: str) -> Record:
    for key in table:
        if key != "kind" and key not in kind.__struct_encode_fields__:
            raise Refusal(f'{place} has an unknown key "{key}".', suggestion(key, kind.__struct_encode_fields__))
    try:
        return msgspec.convert(_with_lists(table, inspect.type_info(kind)), kind)
    except msgspec.ValidationError as error:
        raise Refusal(f"{place} cannot be used: {str(error).replace('$.', '')}.") from error


def _with_lists(value: object, wanted: inspect.Type) -> object:
    """One value where only a list will do, as in `times = 5`, has one reading: a list of that value."""
    allowed = wanted.types if isinstance(wanted, inspect.UnionType) else (wanted,)
    kinds = [kind for kind in allowed if not isinstance(kind, inspect.NoneType)]
    for kind in kinds:
        match kind, value:
            case inspect.StructType(), Mapping():
                types = {field.encode_name: field.type for field in kind.fields}
                return {key: _with_lists(item, types.get(key, inspect.AnyType())) for key, item in value.items()}
            case inspect.DictType(), Mapping():
                return {key: _with_lists(item, kind.value_type) for key, item in value.items()}
            case inspect.VarTupleType(), list() | tuple() if not isinstance(kind.item_type, inspect.VarTupleType):
                return [_with_lists(item, kind.item_type) for item in value]
            case inspect.VarTupleType(), str() | int() | float() | Mapping() if len(kinds) == 1:
                return [_with_lists(value, kind.item_type)]
    return value
