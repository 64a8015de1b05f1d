"""Controls for a model's terms."""

from collections.abc import Callable, Sequence
from typing import Any

from desktop_app.widgets.fields import Choice
from desktop_app.widgets.form_dialog import FormDialog
from desktop_app.widgets.item_list import ItemList
from engine.cohort.cohort import Cohort
from engine.columns import Numbers, number_text
from engine.errors import Refusal

Options = Sequence[tuple[Any, str]]


class PairList(ItemList):
    """Each item is a predictor and something about it."""

    def __init__(self, title: str, second: str, predictors: Callable[[], Sequence[str]]) -> None:
        super().__init__(f"{title}…")
        self._title, self._second, self._predictors = title, second, predictors

    def options(self, cohort: Cohort, predictors: Sequence[str]) -> tuple[Sequence[str], Options]:
        raise NotImplementedError

    def ask(self, cohort: Cohort) -> None:
        names, options = self.options(cohort, self._predictors())
        first, second = Choice((name, name) for name in names), Choice(options)

        def take() -> None:
            if first.value() is None:
                raise Refusal("No predictor that is ticked can have this.", "Tick the predictors first.")
            if first.value() == second.value():
                raise Refusal("Choose two different predictors.")
            self.append([first.value(), second.value()])

        FormDialog(self, self._title, {"Predictor": first, self._second: second}, take).open()


class Interactions(PairList):
    def __init__(self, predictors: Callable[[], Sequence[str]]) -> None:
        super().__init__("Add an interaction", "With", predictors)

    def options(self, cohort: Cohort, predictors: Sequence[str]) -> tuple[Sequence[str], Options]:
        return predictors, [(name, name) for name in reversed(predictors)]

    def describe(self, item: Any) -> str:
        return " × ".join(item)


class _ByPredictor(PairList):
    """The study file holds these as a table, keyed by predictor."""

    def value(self) -> Any:
        return dict(super().value())

    def set_value(self, value: Any) -> None:
        super().set_value(list(dict(value or ()).items()))


class Splines(_ByPredictor):
    def __init__(self, predictors: Callable[[], Sequence[str]]) -> None:
        super().__init__("Add a curved effect", "Spline", predictors)

    def options(self, cohort: Cohort, predictors: Sequence[str]) -> tuple[Sequence[str], Options]:
        numeric = [name for name in predictors if isinstance(cohort.source.columns.get(name), Numbers)]
        return numeric, [
            (4, "4 knots (usual)"),
            (3, "3 knots (a simple bend)"),
            *((n, f"{n} knots") for n in (5, 6, 7)),
        ]

    def describe(self, item: Any) -> str:
        name, knots = item
        return (
            f"{name}: {knots} knots"
            if isinstance(knots, int)
            else f"{name}: knots at {', '.join(map(number_text, knots))}"
        )


class TimeVarying(_ByPredictor):
    def __init__(self, predictors: Callable[[], Sequence[str]]) -> None:
        super().__init__("Add an effect that changes", "Shape", predictors)

    def options(self, cohort: Cohort, predictors: Sequence[str]) -> tuple[Sequence[str], Options]:
        return predictors, [(1, "1 df (steady in log time)"), *((df, f"{df} df") for df in range(2, 6))]

    def describe(self, item: Any) -> str:
        return f"{item[0]}: changes with time, {item[1]} df"
