"""`survival-desk self-check`: recompute the built-in reference cases on this computer."""

import argparse
from pathlib import Path

import msgspec

from desktop_app.application import start_qt
from engine.analyses.self_check import run_self_check
from engine.errors import Refusal
from engine.files import save_bytes
from engine.progress import silent
from engine.results.display import result_json, result_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", type=Path, metavar="FILE", help="save the report as a PDF, even if a check fails")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def run(arguments: argparse.Namespace) -> None:
    start_qt(with_display=False)
    from desktop_app.drawing.report import report_bytes

    check = run_self_check(report_bytes, silent)
    if arguments.json:
        print(msgspec.json.encode({"passed": not check.failures} | result_json(check.result)).decode())
    else:
        print(result_text(check.result))
    if arguments.report:
        save_bytes(arguments.report, report_bytes(check.result))
    if check.failures:
        raise Refusal("\n".join([check.result.headline, *check.failures]))
