"""Controls for choosing a life table and matching patients to it."""

from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent

from desktop_app.widgets.cohort_fields import ColumnChoice
from desktop_app.widgets.fields import Checklist, Choice, FormField
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import plain_label
from engine.cohort.cohort import Cohort
from engine.prediction.life_table_library import LifeTableEntry, life_table_entries

_SEVERAL = ("several",)  # no table's name can equal it


class OptionalTableChoice(Choice):
    """One of the library's tables, or none."""

    def __init__(self, none: str) -> None:
        super().__init__([(None, none)])
        self._none = none
        self._reader = JobRunner(self)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reader.start(lambda _progress: life_table_entries(), self._show_library)

    def _show_library(self, entries: Sequence[LifeTableEntry]) -> None:
        kept = {chosen: chosen} if (chosen := self.value()) else {}
        self.set_options([(None, self._none), *(kept | _titles(entries)).items()])


class TableChoice(FormField):
    """One table or, for a cohort from several countries, some. None is ever chosen for the user."""

    chosen_by_hand = Signal()

    def __init__(self) -> None:
        self.one, self.several = Choice(), Checklist(most_lines=5)
        super().__init__(self.one)
        self.column_layout.addWidget(self.several)
        self._options: list[tuple[Any, str]] = []
        self.show_library(())
        self.one.box.activated.connect(self.chosen_by_hand)
        self.one.changed.connect(self._changed)
        self.several.list.itemChanged.connect(self.chosen_by_hand)
        self.several.changed.connect(self._changed)

    def show_library(self, entries: Sequence[LifeTableEntry]) -> None:
        """A name that the library lacks, such as a study's own file, stays chosen."""
        self._options = list(_titles(entries).items())
        self.set_value(self.value())

    def names(self) -> list[str]:
        chosen = self.one.value()
        return self.several.value() if chosen == _SEVERAL else [] if chosen is None else [chosen]

    def value(self) -> Any:
        return self.names() if self.one.value() == _SEVERAL else self.one.value()

    def set_value(self, value: Any) -> None:
        is_list = isinstance(value, list | tuple)
        with QSignalBlocker(self.one), QSignalBlocker(self.several):
            self.one.set_options([(None, "Choose…"), *self._options, (_SEVERAL, "Several, one for each country…")])
            self.one.set_value(_SEVERAL if is_list else value)
            self.several.set_options(self._options)
            self.several.set_value(value if is_list else [])
        self._changed()

    def set_name(self, name: str) -> None:
        self.one.set_name(name)
        self.several.set_name(f"{name}s")

    def _changed(self) -> None:
        self.several.setHidden(self.one.value() != _SEVERAL)
        self.changed.emit()


class StrataColumns(FormField):
    """For each thing by which a life table is divided, such as region, the cohort's column that holds it."""

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[str, ColumnChoice] = {}
        self._cohort: Cohort | None = None

    @property
    def has_strata(self) -> bool:
        return any(not choice.isHidden() for choice in self._choices.values())

    def show_strata(self, names: Iterable[str]) -> None:
        wanted = dict.fromkeys([*names, *self.value()])
        for name in wanted:
            self._choice(name)
        for name, choice in self._choices.items():
            choice.setHidden(name not in wanted)

    def offer(self, cohort: Cohort | None) -> None:
        self._cohort = cohort
        for choice in self._choices.values():
            choice.offer(cohort)

    def value(self) -> dict[str, str]:
        return {name: choice.value() for name, choice in self._choices.items() if choice.value() is not None}

    def set_value(self, value: Any) -> None:
        for name in {**self._choices, **value}:
            self._choice(name).set_value(value.get(name))

    def _choice(self, name: str) -> ColumnChoice:
        if name not in self._choices:
            choice = self._choices[name] = ColumnChoice("Not matched")
            choice.offer(self._cohort)
            choice.set_name(f"Column for {name}")
            choice.column_layout.setSpacing(2)
            choice.column_layout.insertWidget(0, plain_label(choice.accessibleName()))
            choice.changed.connect(self.changed)
            self.column_layout.addWidget(choice)
        return self._choices[name]


def _titles(entries: Sequence[LifeTableEntry]) -> dict[str, str]:
    return {entry.name: entry.title for entry in entries if entry.table is not None}
