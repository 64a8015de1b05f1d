"""`survival-desk calc MODEL NAME=VALUE...`: one patient's outlook."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.library import BUILT_IN_NAMES, find_calculator
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.clock import yearly_times
from engine.prediction.outlook.records import outlook_json, outlook_text
from engine.prediction.outlook.snapshot import Consultation, Outlook
from engine.prediction.surroundings import Surroundings, load_surroundings
from engine.prediction.typed_values import folded, typed_number
from engine.results.phrases import suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=f"{', '.join(BUILT_IN_NAMES)}, or a calculator file")
    parser.add_argument("values", nargs="*", metavar="NAME=VALUE", help="give none to be told which are needed")
    parser.add_argument("--survived", default="0", metavar="YEARS", help="time since surgery or diagnosis (default 0)")
    parser.add_argument(
        "--at", nargs="+", default=[], metavar="YEARS", help="times from the same start (default yearly)"
    )
    parser.add_argument("--life-table", metavar="NAME", help="the general population (default: as in the settings)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--pdf", type=Path, metavar="FILE", help="save the patient's page")


def run(arguments: argparse.Namespace) -> None:
    calculator = find_calculator(arguments.model, Path())
    # --at takes every word after it, so inputs that follow it are among them.
    pairs = [*arguments.values, *(word for word in arguments.at if "=" in word)]
    consultation = Consultation(
        answers=_answers(calculator, pairs),
        survived=_years("--survived", arguments.survived),
        times=tuple(_years("--at", word) for word in arguments.at if "=" not in word),
    )
    surroundings = load_surroundings(arguments.life_table)
    for problem in surroundings.problems:
        print(problem, file=sys.stderr)
    outlook = calculate(calculator, consultation, surroundings.population)
    if arguments.pdf:
        _save_page(
            calculate(calculator, _with_each_year(outlook), surroundings.population), surroundings, arguments.pdf
        )
    print(json.dumps(outlook_json(outlook), indent=2, allow_nan=False) if arguments.json else outlook_text(outlook))


def _answers(calculator: Calculator, pairs: list[str]) -> dict[str, str]:
    names = [item.name for item in calculator.inputs]
    answers: dict[str, str] = {}
    for pair in pairs:
        # The longest name that fits, since a name taken from a column may itself hold "=".
        exact = max((name for name in names if pair.startswith(f"{name}=")), key=len, default=None)
        typed, sign, value = (exact, "=", pair[len(exact) + 1 :]) if exact else pair.partition("=")
        alike = [exact] if exact else [name for name in names if folded(name) == folded(typed)]
        if not sign:
            raise Refusal(f'"{pair}" is not of the form NAME=VALUE.', "Put quotes around one that holds spaces.")
        if len(alike) == 1 and answers.setdefault(alike[0], value) != value:
            raise Refusal(f'"{typed}" is given twice, with different values.')
        if len(alike) != 1 and value.strip():
            raise Refusal(f'{calculator.title} has no input "{typed}".', suggestion(typed, names) if names else "")
    return answers


def _years(option: str, text: str) -> float:
    try:
        return typed_number(text)
    except Refusal as refusal:
        raise Refusal(f"{option}: {refusal.cause}", refusal.remedy) from None


def _with_each_year(outlook: Outlook) -> Consultation:
    """The page's table also has the years that lead up to the times asked for."""
    if not (asked := outlook.consultation.times):
        return outlook.consultation
    earlier = [time for time in yearly_times(outlook.calculator.model, outlook.survived) if time < max(asked)]
    return replace(outlook.consultation, times=tuple(sorted({*earlier, *asked})))


def _save_page(outlook: Outlook, surroundings: Surroundings, path: Path) -> None:
    from desktop_app.application import start_qt  # only a page needs Qt

    start_qt(with_display=False)
    from desktop_app.drawing.patient_page import save_patient_pages

    save_patient_pages(path, [(outlook, "")], surroundings)
