"""What "About this model" says of a calculator."""

import datetime as dt

from engine import SIMULATED_NOTICE
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import known_at, range_text
from engine.prediction.inputs import Input, NumberInput
from engine.prediction.outlook import clock
from engine.prediction.outlook.calculation import NEVER_VALIDATED
from engine.prediction.outlook.sentences import data_behind, from_the_start_only
from engine.results.phrases import counted, listed


def about_sections(calculator: Calculator, today: dt.date) -> dict[str, list[str]]:
    """Paragraphs under each heading."""
    origin, wording, (first, last) = calculator.origin, calculator.wording, calculator.model.span
    data = [SIMULATED_NOTICE if origin.simulated else "", data_behind(calculator)]
    if origin.events:
        data.append(f"They had {counted(origin.events, wording.event_noun)}.")
    if origin.years:
        age = counted(max(today.year - origin.years[1], 0), "year")
        data.append(f"The last of these patients entered in {origin.years[1]}, {age} ago. Care may have changed since.")
    if origin.parent:
        window = f", to follow-up from {origin.window[0]} to {origin.window[1]}" if origin.window else ""
        data.append(f"Recalibrated from {origin.parent}{window}.")
    checks = [
        f"{check.cohort} ({'external' if check.external else 'internal'}). {check.summary}"
        for check in calculator.validations
    ]
    span = (
        f"It predicts from {clock.after(first, wording) if first else wording.start} to {clock.after(last, wording)}."
    )
    sections = {
        "Who it is for": [calculator.for_whom, span, from_the_start_only(calculator)],
        "Who it is not for": [calculator.not_for],
        "The data behind it": data,
        "Source": [origin.source],
        "Validation": checks
        or ["This calculator's file records no validation." if origin.published else NEVER_VALIDATED],
        "Limits": [*calculator.limits],
        "Inputs": [_input_text(calculator, item) for item in calculator.inputs],
        "How it works": [*calculator.about],
    }
    return {heading: kept for heading, texts in sections.items() if (kept := list(filter(None, texts)))}


def _input_text(calculator: Calculator, item: Input) -> str:
    allowed = range_text(item) if isinstance(item, NumberInput) else listed((c.label for c in item.choices), "or")
    known = known_at(calculator, item)
    parts = [
        f"{item.label}: {allowed}.",
        item.help,
        "Optional." if item.block else "",
        f"Known from {clock.after(known, calculator.wording)}." if known else "",
    ]
    return " ".join(filter(None, parts))
