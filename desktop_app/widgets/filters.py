"""Choosing which patients to keep."""

from typing import Any

import msgspec

from desktop_app.widgets.cohort_fields import variables
from desktop_app.widgets.fields import Checklist, Choice, Date, Number
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.item_list import ItemList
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
        columns = cohort.source.columns
        name, levels = Choice((name, name) for name in variables(cohort, (Numbers, Labels, Dates))), Checklist()
        least, most, first, last = Number("No limit"), Number("No limit"), Date(), Date()
        rules = {Labels: {"values": levels}, Numbers: {"min": least, "max": most}, Dates: {"min": first, "max": last}}

        def fields_shown() -> dict[str, Any]:
            shown: Any = rules[type(columns[name.value()])] if name.value() else {}
            return dict(shown)

        def take() -> None:
            rule = {key: value for key, field in fields_shown().items() if (value := field.value()) not in (None, [])}
            if not rule:
                raise Refusal("Say which values to keep.")
            self.append({"column": name.value(), **rule})

        def column_changed() -> None:
            column = columns.get(name.value())
            levels.set_value(None)
            levels.set_options((v, v) for v in (column.levels[:MOST_LEVELS] if isinstance(column, Labels) else ()))
            for field in (levels, least, most, first, last):
                dialog.form.setRowVisible(field, field in fields_shown().values())

        rows = {"Column": name, "Keep": levels, "At least": least, "At most": most, "From": first, "To": last}
        dialog = FormDialog(self, "Keep only some patients", rows, take)
        name.changed.connect(column_changed)
        column_changed()
        dialog.open()
