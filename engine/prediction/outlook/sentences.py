"""An outlook in words, true to what its model's risk means."""

import math

from engine import DEVICE_NOTICE, __version__
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning
from engine.prediction.outlook import clock
from engine.prediction.outlook.frequencies import change_words, count_words, of_hundred
from engine.prediction.outlook.snapshot import Outlook, Risks
from engine.prediction.typed_values import date_text
from engine.prediction.wording import ALL_CAUSES, Wording
from engine.results.phrases import capitalised, counted, listed

CHOICE_NAMES = ("Choice A", "Choice B")


def headline(outlook: Outlook) -> str:
    """Both framings, both clocks, and one denominator."""
    wording, (free, *outcomes) = outlook.calculator.wording, outlook.risks.people[outlook.place]
    who = _who(outlook)
    if outlook.meaning is Meaning.COMPLETE:
        verb = "is" if free <= 1 else "are"
        sentence = (
            f"{capitalised(who)}, {count_words(free)} {verb} expected to be {wording.event_free} {_when(outlook)} "
            f"and {count_words(100 - free)} to have {wording.happened}{_causes(outlook, outcomes)}."
        )
        return sentence if outlook.second is None else f"With choice A: {who}{sentence[len(who) :]}"
    happened, had, others = (
        listed(outcome_phrases(outlook.calculator), "or"),
        count_words(100 - free),
        count_words(free),
    )
    by = f"by {moment(outlook)}"
    if outlook.meaning is Meaning.NET:
        by = f"in the next {clock.ahead(outlook.survived, outlook.at)} ({by})" if outlook.survived else by
        return (
            f"{capitalised(net_condition(wording))}, then {who}, {had} would be expected to have {happened} {by}, "
            f"and {others} would not."
        )
    rest = "died of another cause" if wording.is_death else "had another outcome first"
    return (
        f"{capitalised(who)}, {had} {'is' if free >= 99 else 'are'} expected to have {happened} {by}, "
        f"and {others} not to have. The second number includes people who {rest}."
    )


def follow_on(outlook: Outlook) -> str:
    """What qualifies the headline: the interval, what treatment changes, and the general population."""
    wording, place, total = outlook.calculator.wording, outlook.place, outlook.risks.total[outlook.place]
    sentences = []
    if (interval := shown_interval(outlook, place)) is not None:
        what = wording.event_free if outlook.meaning is Meaning.COMPLETE else "affected"
        low, high = (count_words(limit, "") for limit in interval)
        sentences.append(f"The number {what} could be from {low} to {high} (95% interval).")
    if outlook.second is not None:
        other = outlook.second.total[place]
        sentences.append(f"With choice B, {_with(outlook, other)}: {_against(total, other, 'with choice A')}.")
    elif len(outlook.benefits) > 1:
        untreated = outlook.benefits[0]
        baseline = f"with {untreated.label.lower()} ({count_words(100 - of_hundred(untreated.total[place]))})"
        sentences.append(f"That is {_against(untreated.total[place], total, baseline)}.")
    if outlook.population is not None:
        living = count_words(100 - of_hundred(1 - outlook.population[place]))
        sentences.append(f"In the general population of the same age and sex, {living} in 100 would still be living.")
    return " ".join(sentences)


def shown_interval(outlook: Outlook, place: int) -> tuple[int, int] | None:
    """Out of 100, for the number event-free or, where there is no such number, for the risk."""
    if outlook.limits is None or any(math.isnan(limit[place, -1]) for limit in outlook.limits):
        return None
    low, high = (of_hundred(limit[place, -1]) for limit in outlook.limits)
    return (100 - high, 100 - low) if outlook.meaning is Meaning.COMPLETE else (low, high)


def net_condition(wording: Wording) -> str:
    return "if no other cause of death existed" if wording.is_death else "if no other outcome could come first"


def moment(outlook: Outlook) -> str:
    """The headline's time. One counted from now is put in completed months, as the time survived is."""
    words = clock.elapsed(outlook.at) if outlook.horizon.ahead else ""
    return clock.after(outlook.at, outlook.calculator.wording, words)


def outcome_phrases(calculator: Calculator) -> list[str]:
    wording, model = calculator.wording, calculator.model
    if model.meaning is Meaning.NET and model.outcomes == (ALL_CAUSES,):  # deaths in excess of the population's
        return ["died because of the illness"]
    if model.outcomes == ("other",) and wording.is_death and "other" not in wording.causes:
        return ["died of something other than the illness"]
    return [wording.cause(name) for name in model.outcomes]


def group_names(calculator: Calculator) -> list[str]:
    """For the numbers that `Risks.people` gives."""
    return [capitalised(name) for name in (calculator.wording.event_free, *outcome_phrases(calculator))]


def icons_title(outlook: Outlook, choice: Risks) -> str:
    if outlook.second is None:
        return f"100 people like this, {moment(outlook)}"
    return f"{CHOICE_NAMES[choice is outlook.second]}: {choice.label}"


def entered(outlook: Outlook) -> list[tuple[str, str]]:
    """Every input, with the time survived and any second choice."""
    wording, start = outlook.calculator.wording, outlook.consultation.start_date
    lines = list(outlook.inputs)
    if outlook.survived or clock.asks_survived(outlook.calculator):
        lines.append(
            (f"Time since {wording.start}", clock.elapsed(outlook.survived) if outlook.survived else "0 years")
        )
    if start is not None:
        lines.append((f"Date of {wording.start}", date_text(start)))
    if outlook.second is not None:
        lines.append((CHOICE_NAMES[1], outlook.second.label))
    return lines


def limitations(outlook: Outlook) -> list[str]:
    calculator = outlook.calculator
    wording, has_illness = calculator.wording, not clock.starts_today(calculator.wording)
    uncertain = (
        "The interval covers chance in the model's data, not the differences between people."
        if outlook.limits is not None
        else "They are themselves estimates, and may be too high or too low."
    )
    lines = [f"These are averages for a group: nobody can tell which of the 100 any one person will be. {uncertain}"]
    if has_illness:
        lines.append("The figures come from people treated years ago, and take no account of anything not listed.")
    if has_illness and outlook.meaning is Meaning.COMPLETE:
        lines.append(f'"{capitalised(wording.event_free)}" does not mean cured.')
    if outlook.meaning is Meaning.NET:
        lines.append(f"They hold only {net_condition(wording)}, so they are not anyone's real chance of living.")
    if calculator.validations and not any(check.external for check in calculator.validations):
        lines.append("The model has been checked only on the patients it was made from.")
    return [*lines, *calculator.limits]


def from_the_start_only(calculator: Calculator) -> str:
    """A model of one cause among others cannot allow for time already survived, so it is not for those who have."""
    if calculator.model.meaning is not Meaning.ONE_AMONG_OTHERS:
        return ""
    first, wording = calculator.model.span[0], calculator.wording
    when = clock.after(first, wording) if first else f"the time of {wording.start}"
    return f"These figures are for people at {when}. They do not apply to anyone who has come further."


def model_name(calculator: Calculator) -> str:
    named = calculator.title.endswith(f" {calculator.version}")
    return calculator.title if named else f"{calculator.title}, version {calculator.version}"


def data_behind(calculator: Calculator) -> str:
    origin = calculator.origin
    size = counted(origin.patients, "patient") if origin.patients else ""
    span = "–".join(map(str, dict.fromkeys(origin.years or ())))
    return "; ".join(filter(None, [origin.population.rstrip("."), size, span]))


def provenance(calculator: Calculator) -> list[str]:
    parts = {
        "Model": model_name(calculator),
        "Source": calculator.origin.source,
        "Based on": data_behind(calculator),
        "Recalibrated from": calculator.origin.parent,
        "For": calculator.for_whom,
        "Not for": calculator.not_for,
    }
    return [f"{name}: {text.rstrip('.')}." for name, text in parts.items() if text]


def made_text(outlook: Outlook) -> str:
    made = outlook.consultation.made
    return f"{date_text(made.date())}, {made:%H:%M}"


def program_text() -> str:
    return f"Made with Survival Desk {__version__}. {DEVICE_NOTICE}"


def _who(outlook: Outlook) -> str:
    wording = outlook.calculator.wording
    if outlook.survived == 0:
        return "of 100 people like this"
    state = f"are {wording.event_free}" if outlook.meaning is Meaning.COMPLETE else "have reached"
    return f"of 100 people like this who {state} {clock.after(0, wording, clock.elapsed(outlook.survived))}"


def _when(outlook: Outlook) -> str:
    when = moment(outlook)
    return f"{clock.ahead(outlook.survived, outlook.at)} later ({when})" if outlook.survived else when


def _causes(outlook: Outlook, counts: list[int]) -> str:
    if len(counts) == 1:
        return ""
    phrases, shared = outcome_phrases(outlook.calculator), f"{outlook.calculator.wording.happened} "
    alike = all(phrase.startswith(shared) for phrase in phrases)
    endings = [phrase.removeprefix(shared) if alike else f"will have {phrase}" for phrase in phrases]
    return ": " + listed(f"{count_words(count, '')} {ending}" for count, ending in zip(counts, endings, strict=True))


def _with(outlook: Outlook, risk: float) -> str:
    return f"{count_words(100 - of_hundred(risk))} would be {outlook.calculator.wording.event_free}"


def _against(risk_before: float, risk_after: float, baseline: str) -> str:
    change = change_words(risk_before, risk_after)
    return f"the same as {baseline}" if change == "no change" else f"{change} in 100 than {baseline}"
