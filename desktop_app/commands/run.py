"""`survival-desk run STUDY.toml`."""

import argparse
import sys
from pathlib import Path

import msgspec

from desktop_app.application import start_qt
from engine.analyses.study import read_study
from engine.analyses.study_run import Step, run_study
from engine.analyses.workspace import Workspace
from engine.files import file_stem
from engine.prediction.calculator_file import SUFFIX, save_calculator
from engine.progress import silent
from engine.results.display import result_json, result_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.toml")
    parser.add_argument("--data", type=Path, metavar="FILE", help="use this spreadsheet as the main cohort")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--xlsx", type=Path, metavar="FILE", help="save the results as a workbook")
    parser.add_argument("--pdf", type=Path, metavar="FILE", help="save the results as a report")
    parser.add_argument("--hide-small-counts", action="store_true", help="hide counts under five in those two")
    parser.add_argument("--save-calculators", type=Path, metavar="DIR", help="save each model as a calculator")


def run(arguments: argparse.Namespace) -> None:
    study = read_study(arguments.study)
    if arguments.data is not None:
        study = study.with_data(arguments.data.absolute())
    workspace = Workspace(study)
    steps = run_study(workspace, silent)
    results = [step.result for step in steps]
    if arguments.xlsx:
        from engine.sheets.workbook import save_workbook

        save_workbook(results, arguments.xlsx, hide_small_counts=arguments.hide_small_counts)
    if arguments.pdf:
        start_qt(with_display=False)
        from desktop_app.drawing.report import save_report

        save_report(results, arguments.pdf, hide_small_counts=arguments.hide_small_counts)
    if arguments.save_calculators:
        _save_calculators(workspace, arguments.save_calculators)
    if arguments.json:
        print(msgspec.json.encode(_as_json(steps)).decode())
    else:
        print("\n\n".join(map(result_text, results)))


def _as_json(steps: list[Step]) -> dict[str, object]:
    def results(of_cohorts: bool) -> dict[str | None, object]:
        chosen = (step for step in steps if step.is_cohort == of_cohorts)
        return {step.name: result_json(step.result) | {"seconds": step.seconds} for step in chosen}

    cohorts = results(of_cohorts=True)
    main = cohorts.pop(None, None)
    return {"cohort": main, "analyses": results(of_cohorts=False), **({"cohorts": cohorts} if cohorts else {})}


def _save_calculators(workspace: Workspace, folder: Path) -> None:
    taken: set[str] = set()
    for request in workspace.study.analyses:
        if (calculator := workspace.calculator(request)) is not None:
            stem = file_stem(request.name)
            while stem.casefold() in taken:  # names that differ only in case or punctuation
                stem += "_"
            taken.add(stem.casefold())
            save_calculator(calculator, folder / f"{stem}{SUFFIX}")
        elif (findings := workspace.known(request)) and findings.unpublishable:
            print(f'"{request.name}" was not saved as a calculator. {findings.unpublishable}', file=sys.stderr)
