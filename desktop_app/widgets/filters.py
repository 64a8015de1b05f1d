"""Choosing which patients to keep."""

from typing import Any

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from desktop_app.widgets.cohort_fields import variables
from desktop_app.widgets.fields import Checklist, Choice, Text, typed_date, typed_number
from desktop_app.widgets.item_list import ItemList
from desktop_app.widgets.messages import plain_label
from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep
from engine.columns import Dates, Labels, Numbers
from engine.errors import Refusal

MOST_LEVELS = 500


class FilterList(ItemList):
    """A `keep` list."""

    def __init__(self) -> None:
        super().__init__("Add a filter…")

    def describe(self, item: Any) -> str:
        return str(msgspec.convert(item, Keep))

    def ask(self, cohort: Cohort) -> None:
        dialog = FilterDialog(self, cohort)
        dialog.accepted.connect(lambda: self.append(dialog.rule()))
        dialog.open()


class FilterDialog(QDialog):
    def __init__(self, parent: QWidget, cohort: Cohort) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keep only some patients")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(380)
        self._columns = cohort.source.columns
        self.column = Choice((name, name) for name in variables(cohort, (Numbers, Labels, Dates)))
        self.levels, self.lowest, self.highest = Checklist(), Text("No limit"), Text("No limit")
        self._problem = plain_label(role="error")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._form = QFormLayout(self)
        self._form.setSizeConstraint(QFormLayout.SizeConstraint.SetMinAndMaxSize)
        rows = {"Column": self.column, "Keep": self.levels, "At least": self.lowest, "At most": self.highest}
        for label, field in rows.items():
            field.set_name(label)
            self._form.addRow(label, field)
        self._form.addRow(self._problem)
        self._form.addRow(buttons)
        self.column.changed.connect(self._column_changed)
        buttons.accepted.connect(self._accept_if_sound)
        buttons.rejected.connect(self.reject)
        self._column_changed()

    def rule(self) -> dict[str, Any]:
        column = self._columns.get(self.column.value())
        typed = typed_date if isinstance(column, Dates) else typed_number
        bounds = {"min": self.lowest, "max": self.highest}
        rule: dict[str, Any] = {k: typed(f.value(), f.accessibleName()) for k, f in bounds.items() if f.value()}
        if isinstance(column, Labels):
            rule = {"values": self.levels.value()} if self.levels.value() else {}
        if not rule:
            raise Refusal("Say which values to keep.")
        return {"column": self.column.value(), **rule}

    def _column_changed(self) -> None:
        column = self._columns.get(self.column.value())
        levels = column.levels[:MOST_LEVELS] if isinstance(column, Labels) else ()
        self.levels.set_value(None)
        self.levels.set_options((level, level) for level in levels)
        self._form.setRowVisible(self.levels, bool(levels))
        for bound in (self.lowest, self.highest):
            bound.set_value(None)
            bound.edit.setPlaceholderText("YYYY-MM-DD" if isinstance(column, Dates) else "No limit")
            self._form.setRowVisible(bound, not levels)
        self._problem.hide()

    def _accept_if_sound(self) -> None:
        try:
            self.rule()
        except Refusal as refusal:
            self._problem.setText(str(refusal))
            self._problem.show()
        else:
            self.accept()
