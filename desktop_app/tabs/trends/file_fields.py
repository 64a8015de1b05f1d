"""The controls for a file of grouped data: which file, which column is which, and which groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QPushButton

from desktop_app.widgets.fields import Checklist, Choice, FormField
from desktop_app.widgets.messages import plain_label
from engine.cohort.cohort import Cohort
from engine.sheets.words import folded
from engine.trends.outline import Outline

ROLE_LABELS = {
    "year": "Year of diagnosis",
    "interval": "Year of follow-up (interval)",
    "alive": "Alive at its start",
    "died": "Died",
    "lost": "Lost or withdrawn",
    "expected": "Expected survival",
}


class SourceField(FormField):
    """A file's name, or None for the open cohort."""

    def __init__(self) -> None:
        self.open_button = QPushButton("Open grouped data…")
        super().__init__(self.open_button)
        self.open_button.setToolTip("A SEER*Stat export, or a table of counts by year and interval")
        self.cohort_button = QPushButton("Use the open cohort instead")
        self._label = plain_label()
        self.column_layout.insertWidget(0, self._label)
        self.column_layout.addWidget(self.cohort_button)
        self._file: str | None = None
        self._cohort: Cohort | None = None
        self._show()

    def value(self) -> str | None:
        return self._file

    def set_value(self, value: Any) -> None:
        self._file = value
        self._show()
        self.changed.emit()

    def offer(self, cohort: Cohort | None) -> None:
        self._cohort = cohort
        self._show()

    def _show(self) -> None:
        if self._file is not None:
            text = f"From the file {PurePath(self._file).name}"
        else:
            text = "No data yet" if self._cohort is None else f"From the cohort in {self._cohort.source.file}"
        # A name without spaces would otherwise widen the form.
        self._label.setText(text.replace("_", "_\u200b"))
        self.cohort_button.setVisible(self._file is not None and self._cohort is not None)


class ColumnMapper(FormField):
    """A column for each role. One that was recognised by its heading is shown, and not stored."""

    def __init__(self) -> None:
        super().__init__()
        self._choices = {role: Choice() for role in ROLE_LABELS}
        for role, choice in self._choices.items():
            choice.set_name(ROLE_LABELS[role])
            choice.column_layout.setSpacing(2)
            choice.column_layout.insertWidget(0, plain_label(ROLE_LABELS[role]))
            choice.changed.connect(self.changed)
            self.column_layout.addWidget(choice)
        self.show_outline(Outline())

    def show_outline(self, outline: Outline) -> None:
        for role, choice in self._choices.items():
            found, chosen = outline.recognised.get(role), choice.value()
            unsaid = "None found" if role == "expected" else "Choose…"
            options: list[tuple[str | None, str]] = [(None, unsaid if found is None else f"{found} (found)")]
            options += [("", "None: survival is cause-specific")] if role == "expected" else []
            options += outline.columns.items()
            with QSignalBlocker(choice):
                choice.set_options(options)
                choice.set_value(chosen)
            choice.setHidden(outline.is_export and role != "year")

    def value(self) -> dict[str, str]:
        return {role: choice.value() for role, choice in self._choices.items() if choice.value() is not None}

    def set_value(self, value: Any) -> None:
        for role, choice in self._choices.items():
            choice.set_value((value or {}).get(role))


class GroupPicker(FormField):
    """Ticks for each column that divides the file into groups."""

    def __init__(self) -> None:
        super().__init__()
        self._filter: dict[str, Any] = {}
        self._levels: Mapping[str, Sequence[str]] = {}
        self._lists: dict[str, Checklist] = {}

    @property
    def is_empty(self) -> bool:
        return not self._lists

    def show_outline(self, outline: Outline) -> None:
        self._levels = outline.groups
        self._show()

    def value(self) -> dict[str, Any]:
        return dict(self._filter)

    def set_value(self, value: Any) -> None:
        self._filter = dict(value or {})
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        names = dict.fromkeys([*self._levels, *self._filter])
        for name in self._lists.keys() - names.keys():
            self._lists[name].hide()
            self._lists.pop(name).deleteLater()
        for name in names:
            ticks, levels = self._lists.get(name) or self._add(name), self._levels.get(name, ())
            wanted = self._filter.get(name, [])
            spelt = {folded(level): level for level in levels}
            with QSignalBlocker(ticks):
                ticks.set_options((level, level) for level in levels)
                ticks.set_value(
                    [spelt.get(folded(v), v) for v in (wanted if isinstance(wanted, list | tuple) else [wanted])]
                )

    def _add(self, name: str) -> Checklist:
        ticks = self._lists[name] = Checklist(most_lines=4)
        ticks.set_name(name)
        ticks.column_layout.setSpacing(2)
        ticks.column_layout.insertWidget(0, plain_label(name))
        ticks.changed.connect(partial(self._ticked, name))
        self.column_layout.addWidget(ticks)
        return ticks

    def _ticked(self, name: str) -> None:
        self._filter.pop(name, None)
        if levels := self._lists[name].value():
            self._filter[name] = levels
        self.changed.emit()
