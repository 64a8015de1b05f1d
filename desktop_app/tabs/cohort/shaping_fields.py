"""Fields for bands, merged levels, the order of levels and reference levels. Each holds its study-file table."""

from collections.abc import Callable, Mapping
from typing import Any

from desktop_app.widgets.cohort_fields import variables
from desktop_app.widgets.fields import Checklist, Choice, FormField, NumberList, Text
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.item_list import ItemList
from engine.cohort.cohort import Cohort
from engine.columns import Numbers
from engine.errors import Refusal
from engine.results.phrases import listed
from engine.sheets.words import text_of

_MOST_LEVELS = 200


class _Table(ItemList):
    """Its items are the table's (key, value) pairs; a new one replaces that of the same key."""

    def value(self) -> Any:
        return dict(super().value())

    def set_value(self, value: Any) -> None:
        super().set_value(list(dict(value or {}).items()))

    def ask_about_levels(
        self, cohort: Cohort, title: str, fields: Mapping[str, FormField], take: Callable[[str], object]
    ) -> None:
        """The first of `fields` offers the levels of the column that is chosen."""
        column = Choice((name, name) for name in variables(cohort))
        levels = next(iter(fields.values()))
        assert isinstance(levels, Choice | Checklist)

        def column_changed() -> None:
            found = cohort.source.columns[column.value()].as_labels().levels if column.value() else ()
            levels.set_options((level, level) for level in found[:_MOST_LEVELS])

        column.changed.connect(column_changed)
        column_changed()
        FormDialog(self, title, {"Column": column, **fields}, lambda: take(column.value())).open()


class BandsField(_Table):
    def __init__(self) -> None:
        super().__init__("Group a number into bands…")

    def describe(self, item: Any) -> str:
        name, bands = item
        return f"{name}: {bands['column']} cut at {listed(map(text_of, bands['cuts']))}"

    def ask(self, cohort: Cohort) -> None:
        column = Choice((name, name) for name in variables(cohort, (Numbers,)))
        cuts, name = NumberList("For example 50, 65, 75"), Text("The column's name and _group")

        def take() -> None:
            if not column.value() or not cuts.value():
                raise Refusal("Choose a column, and give the value at which each band begins.")
            self.append((name.value() or f"{column.value()}_group", {"column": column.value(), "cuts": cuts.value()}))

        fields = {"Column": column, "Bands begin at": cuts, "New column": name}
        FormDialog(self, "Group a number into bands", fields, take).open()


class MergeField(_Table):
    def __init__(self) -> None:
        super().__init__("Merge or rename levels…")

    def describe(self, item: Any) -> str:
        name, groups = item
        return f"{name}: " + "; ".join(f"{listed(map(text_of, old))} as {new}" for new, old in groups.items())

    def ask(self, cohort: Cohort) -> None:
        levels, name = Checklist(), Text()

        def take(column: str) -> None:
            if not levels.value() or not name.value():
                raise Refusal("Tick the levels, and give them their new name.")
            groups = dict(self.value().get(column, {}))
            old = [first for level in levels.value() for first in groups.pop(level, [level])]
            self.append((column, groups | {name.value(): [*groups.get(name.value(), ()), *old]}))

        self.ask_about_levels(cohort, "Merge or rename levels", {"Levels": levels, "New name": name}, take)


class OrderField(_Table):
    def __init__(self) -> None:
        super().__init__("Put levels in order…")

    def describe(self, item: Any) -> str:
        return f"{item[0]} in the order {', '.join(map(text_of, item[1]))}"

    def ask(self, cohort: Cohort) -> None:
        levels = Checklist()

        def take(column: str) -> None:
            if not levels.value():
                raise Refusal("Tick the levels in the order that you want.")
            self.append((column, levels.value()))

        self.ask_about_levels(cohort, "Put levels in order", {"Tick in order": levels}, take)


class ReferenceField(_Table):
    def __init__(self) -> None:
        super().__init__("Choose a reference level…")

    def describe(self, item: Any) -> str:
        return f"{item[0]} is compared with {text_of(item[1])}"

    def ask(self, cohort: Cohort) -> None:
        level = Choice()

        def take(column: str) -> None:
            if level.value() is None:
                raise Refusal("Choose a column that has values.")
            self.append((column, level.value()))

        self.ask_about_levels(cohort, "Choose a reference level", {"Compare with": level}, take)
