"""`survival-desk [FILE]`."""

import argparse
from pathlib import Path

from desktop_app.application import start_qt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")


def run(arguments: argparse.Namespace) -> None:
    start_qt(with_display=True)
    from desktop_app.window.event_loop import run_window

    run_window(arguments.file)
