"""Matching a calculator's inputs to a spreadsheet's columns, and its choices to their values."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QWidget

from desktop_app.widgets.fields import Choice, FormField, Text
from desktop_app.widgets.keyboard import in_tab_order
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.turns import Turns
from engine.columns import Column
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import choice_named, level_key
from engine.prediction.input_matching import InputMatches, InputSource, column_named_like
from engine.prediction.inputs import ChoiceInput, Input
from engine.prediction.outlook.answers import full_label

_MOST_VALUES = 40
EVERYONE = ("the same for everyone",)  # not a string, so that no column can be mistaken for it


class InputMatcher(FormField):
    """Its value is a study file's `inputs`: only what does not match by itself, or None."""

    def __init__(self) -> None:
        super().__init__()
        self._inputs: tuple[Input, ...] = ()
        self._columns: Mapping[str, Column] = {}
        self._captions: dict[str, str] = {}
        self._rows: list[_InputRow] = []
        self._waiting: InputMatches = {}  # set while there was nothing to match
        self._turns = Turns(self, 6)

    def set_subject(self, calculator: Calculator | None, columns: Mapping[str, Column] | None) -> None:
        """Show a row for each input. Matches already made are kept where they still apply."""
        inputs = () if calculator is None or columns is None else calculator.inputs
        if inputs != self._inputs or (inputs and columns is not self._columns):
            before = self.value()
            self._inputs, self._columns = inputs, columns or {}
            self._captions = {item.name: full_label(calculator, item) for item in inputs} if calculator else {}
            self._build(msgspec.convert(before or {}, InputMatches))
            if self.value() != before:
                self.changed.emit()

    def matches(self) -> InputMatches:
        if not self._inputs:
            return self._waiting
        return {row.item.name: match for row in self._rows if (match := row.match()) is not None}

    def value(self) -> Any:
        return msgspec.to_builtins(self.matches()) or None

    def set_value(self, value: Any) -> None:
        if (matches := msgspec.convert(msgspec.to_builtins(value or {}), InputMatches)) != self.matches():
            self._build(matches)
            self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._add_the_rest()

    def _build(self, matches: InputMatches) -> None:
        """A row with nothing stated has no value, so it can wait until it is on show."""
        self._turns.stop()
        for row in self._rows:
            row.hide()
            row.deleteLater()
        by_name = {name.casefold(): match for name, match in matches.items()}
        self._waiting, self._rows = matches, []
        for item in self._inputs:
            if item.name.casefold() in by_name:
                self._add_row(item, by_name[item.name.casefold()])
        if self.isVisible():
            self._add_the_rest()

    def _add_the_rest(self) -> None:
        built = {row.item.name for row in self._rows}
        rest = (partial(self._add_row, item, None) for item in self._inputs if item.name not in built)
        self._turns.start([*rest, self._order_for_keyboard])

    def _add_row(self, item: Input, match: str | InputSource | None) -> None:
        row = _InputRow(item, self._captions[item.name], self._columns, match)
        row.changed.connect(self.changed)
        earlier = {other.name for other in self._inputs[: self._inputs.index(item)]}
        place = sum(other.item.name in earlier for other in self._rows)
        self._rows.insert(place, row)
        self.column_layout.insertWidget(place, row)

    def _order_for_keyboard(self) -> None:
        previous = self.previousInFocusChain() or self
        while previous is not self and not previous.focusPolicy() & Qt.FocusPolicy.TabFocus:
            previous = previous.previousInFocusChain() or self
        in_tab_order([previous, *(control for row in self._rows for control in row.controls())])


class _InputRow(FormField):
    def __init__(
        self, item: Input, caption: str, columns: Mapping[str, Column], match: str | InputSource | None
    ) -> None:
        super().__init__()
        self.item, self._columns = item, columns
        source = InputSource(column=match) if isinstance(match, str) else match or InputSource()
        self._alike = column_named_like(item, columns)
        optional = item.block is not None or bool(item.asked_when)
        nothing = [] if self._alike else [(None, "No column" if optional else "Choose a column…")]
        self._column = Choice([*nothing, *((name, name) for name in columns), (EVERYONE, "The same for everyone…")])
        self._column.set_name(f"Column for {item.label}")
        self._column.set_value(EVERYONE if source.value is not None else source.column or self._alike)
        self._everyone: FormField | None = None
        self._levels: dict[str, Choice] = {}
        self._details = QWidget()
        self.column_layout.setSpacing(2)
        for widget in (plain_label(caption), self._column, self._details):
            self.column_layout.addWidget(widget)
        self._show_details(source)
        self._column.changed.connect(self._column_changed)

    def controls(self) -> list[QWidget]:
        fields = [self._column, *([self._everyone] if self._everyone else self._levels.values())]
        return [field.focusProxy() or field for field in fields]

    def match(self) -> str | InputSource | None:
        column = self._column.value()
        if self._everyone is not None:
            return InputSource(value=self._everyone.value() or "")
        levels: dict[str, tuple[str | float, ...]] = {}
        for cell, field in self._levels.items():
            assert isinstance(self.item, ChoiceInput)
            if field.value() not in (None, choice_named(self.item, cell)):
                levels[field.value()] = (*levels.get(field.value(), ()), cell)
        return InputSource(column=column, levels=levels) if levels else None if column == self._alike else column

    def _column_changed(self) -> None:
        self._show_details(InputSource())
        self.changed.emit()

    def _show_details(self, source: InputSource) -> None:
        self._details.hide()
        self._details.deleteLater()
        self._details, self._everyone, self._levels = QWidget(), None, {}
        form = QFormLayout(self._details)
        form.setContentsMargins(self.fontMetrics().height(), 0, 0, 0)
        form.setVerticalSpacing(2)
        column, item = self._column.value(), self.item
        if column == EVERYONE:
            value = None if source.value is None else str(source.value)
            if isinstance(item, ChoiceInput):
                self._everyone, value = self._choices(item, "Choose…"), value and choice_named(item, value)
            else:
                self._everyone = Text(item.unit)
            self._add(form, "Everyone has", f"{item.label} for everyone", self._everyone, value or None)
        elif isinstance(item, ChoiceInput) and column in self._columns:
            self._add_levels(form, item, self._columns[column], source)
        self.column_layout.addWidget(self._details)
        self._details.setVisible(form.rowCount() > 0)
        in_tab_order(self.controls())

    def _add_levels(self, form: QFormLayout, item: ChoiceInput, column: Column, source: InputSource) -> None:
        # A look at the top of the column spares labelling a million distinct numbers.
        cells = column.take(slice(2000)).as_labels().levels
        cells = cells if len(cells) > _MOST_VALUES else column.as_labels().levels
        stated = {level_key(str(cell)): name for name, listed in source.levels.items() for cell in listed}
        if len(cells) > _MOST_VALUES:
            form.addRow(plain_label("This column has too many different values for a choice.", "error"))
        elif stated or not all(choice_named(item, cell) for cell in cells):
            for cell in cells:
                self._levels[cell] = self._choices(item, None if choice_named(item, cell) else "None of these")
                value = choice_named(item, stated.get(level_key(cell), cell))
                self._add(form, f'"{cell}" means', f"{item.label}: {cell}", self._levels[cell], value)

    def _add(self, form: QFormLayout, text: str, name: str, field: FormField, value: str | None) -> None:
        with QSignalBlocker(field):
            field.set_value(value)
        field.set_name(name)
        field.changed.connect(self.changed)
        form.addRow(plain_label(text), field)

    @staticmethod
    def _choices(item: ChoiceInput, nothing: str | None) -> Choice:
        return Choice([*([(None, nothing)] if nothing else []), *((each.value, each.label) for each in item.choices)])
