"""Which of a cohort's events a model's risk is to be compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.cohort.cohort import Cohort
from engine.errors import Option, Question, Refusal, Unanswered
from engine.fitting.mixture_checks import ANY_OTHER
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning, Model
from engine.prediction.royston_parmar import RoystonParmarModel
from engine.prediction.wording import ALL_CAUSES, Wording
from engine.results.phrases import listed, quoted, suggestion
from engine.validation.censoring import CASE, CENSORED, COMPETING

# A model's outcome -> the cohort's cause or causes that stand for it.
CauseMatches = Mapping[str, str | Sequence[str]]

_THE_REST = ("other", ANY_OTHER)


@dataclass(frozen=True, slots=True)
class Outcome:
    cause: str  # one of the model's outcomes, or all of them together
    counted: tuple[str, ...]  # the cohort's causes that stand for it
    meaning: Meaning
    excess: bool  # over the general population's deaths
    wording: Wording  # the model's

    @property
    def events(self) -> str:
        """What is counted, in the plural: "deaths from cancer"."""
        return f"{'excess ' if self.excess else ''}{self.wording.event_noun}s{self._of_cause}"

    @property
    def risk_name(self) -> str:
        return f"{'net ' if self.meaning is Meaning.NET else ''}risk of {self.wording.event}{self._of_cause}"

    @property
    def _of_cause(self) -> str:
        if self.cause == ALL_CAUSES or self.excess:
            return ""
        name = "other causes" if self.cause.casefold() in _THE_REST else self.cause.replace("_", " ")
        return f" from {name}" if self.wording.is_death else f" ({name})"

    def status(self, cohort: Cohort) -> IntArray:
        other = CENSORED if self.meaning is Meaning.NET else COMPETING
        codes = np.array([CENSORED, *(CASE if cause in self.counted else other for cause in cohort.causes)], np.int8)
        return codes[cohort.status]

    def risk_of(self, model: Model, risks: FloatArray) -> FloatArray:
        """This outcome's part of what `Model.risk` gave."""
        if self.cause == ALL_CAUSES and len(model.outcomes) > 1:
            return np.asarray(sum(risks[..., place] for place in range(len(model.outcomes))))
        return risks[..., 0 if self.cause == ALL_CAUSES else model.outcomes.index(self.cause)]


def life_table_of(model: Model) -> str | None:
    return model.life_table if isinstance(model, RoystonParmarModel) else None


def causes_offered(model: Model) -> tuple[str, ...]:
    """What a model can be validated for. The first is the default."""
    return (
        model.outcomes
        if len(model.outcomes) == 1 or model.meaning is not Meaning.COMPLETE
        else (ALL_CAUSES, *model.outcomes)
    )


def outcome_for(calculator: Calculator, cause: str | None, cohort: Cohort, stated: CauseMatches) -> Outcome:
    model, offered = calculator.model, causes_offered(calculator.model)
    excess = life_table_of(model) is not None
    _check_stated(model, cohort, stated)
    if cause is None:
        cause = offered[0]
    elif cause != ALL_CAUSES or not (model.meaning is Meaning.COMPLETE or excess):
        if (found := _named(cause, offered)) is None:
            raise Refusal(f'"{calculator.title}" gives no risk for the cause "{cause}".', suggestion(cause, offered))
        cause = found
    counted = cohort.causes if cause == ALL_CAUSES or excess else _standing_for(cause, model, cohort, stated)
    return Outcome(cause, counted, model.meaning, excess, calculator.wording)


def with_causes_of(model: Model, cohort: Cohort, stated: CauseMatches) -> Cohort:
    """The cohort with its causes named and merged as the model has them, as refitting needs."""
    _check_stated(model, cohort, stated)
    if model.outcomes == (ALL_CAUSES,) or life_table_of(model) is not None:
        return cohort
    owner = {cause: name for name in model.outcomes for cause in _standing_for(name, model, cohort, stated)}
    left = [cause for cause in cohort.causes if cause not in owner]
    if left and model.meaning is Meaning.COMPLETE:
        raise Refusal(
            f"The model covers every cause as {quoted(model.outcomes)}, but none of these stands for {quoted(left)}.",
            "Say which does, under causes.",
        )
    causes = (*model.outcomes, *([f"not {listed(model.outcomes, 'or')}"] if left else []))
    codes = np.array([0, *(causes.index(owner.get(cause, causes[-1])) + 1 for cause in cohort.causes)])
    return replace(cohort, causes=causes, status=codes[cohort.status])


def different_event(calculator: Calculator, cohort: Cohort) -> str:
    """A caution if the model and the cohort name different events."""
    predicted, recorded = calculator.wording.event, cohort.wording.event
    if predicted.casefold() == recorded.casefold():
        return ""
    return (
        f'The model predicts {predicted}, but the outcome of "{cohort.source.file}" is {recorded}. '
        "Unless these are the same events, the comparison means nothing. If they are, word the cohort's outcome "
        "as the model does."
    )


def _check_stated(model: Model, cohort: Cohort, stated: CauseMatches) -> None:
    seen: set[str] = set()
    for name, causes in stated.items():
        if name not in model.outcomes or name == ALL_CAUSES:
            raise Refusal(f'The model has no cause "{name}" to match.', suggestion(name, model.outcomes))
        for cause in _several(causes):
            cohort.cause_code(cause)
            if cause in seen:
                raise Refusal(f'"{cause}" is matched to two of the model\'s causes.', "Keep one of them.")
            seen.add(cause)


def _standing_for(name: str, model: Model, cohort: Cohort, stated: CauseMatches) -> tuple[str, ...]:
    if name in stated:
        return _several(stated[name])
    rest = next((each for each in reversed(model.outcomes) if each.casefold() in _THE_REST), None)
    if name == rest and model.meaning is Meaning.COMPLETE and len(model.outcomes) > 1:
        named = {c for each in model.outcomes if each != name for c in _standing_for(each, model, cohort, stated)}
        return tuple(cause for cause in cohort.causes if cause not in named)
    taken = {cause for causes in stated.values() for cause in _several(causes)}
    free = [cause for cause in cohort.causes if cause not in taken]
    if found := _named(name, free):
        return (found,)
    evidence = f'The causes in "{cohort.source.file}" are {quoted(cohort.causes)}.'
    if len(cohort.causes) == 1 and len(model.outcomes) + (model.meaning is not Meaning.COMPLETE) > 1:
        evidence += f' It does not tell causes apart, so answer only if every one of its events is "{name}".'
    options = tuple(Option(cause, cause) for cause in free)
    text = f"Which of the cohort's causes is the model's \"{name}\"?"
    raise Unanswered([Question(("causes", name), text, evidence, options, about_cohort=False)])


def _named(name: str, known: Sequence[str]) -> str | None:
    alike = [name] if name in known else [each for each in known if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def _several(causes: str | Sequence[str]) -> tuple[str, ...]:
    return (causes,) if isinstance(causes, str) else tuple(causes)
