"""The entry point: `survival-desk [FILE]`, or one of the commands."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from engine import __version__
from engine.errors import Refusal

# Each module has add_arguments(parser) and run(arguments), and is loaded only when it is asked for.
COMMANDS = {
    "calc": ("calc", "calculate one patient's outlook"),
    "run": ("run", "run a study file"),
    "self-check": ("self_check", "recompute built-in reference cases and report"),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _prepare_process()
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        module, summary = COMMANDS[name]
        parser = argparse.ArgumentParser(f"survival-desk {name}", description=summary.capitalize())
    else:
        module = "open_window"
        parser = argparse.ArgumentParser(
            "survival-desk",
            description="Open the window, with a study, spreadsheet or calculator if one is given.",
            epilog="commands:\n" + "\n".join(f"  {name:12}{summary}" for name, (_, summary) in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"Survival Desk {__version__}")
    command = import_module(f"desktop_app.commands.{module}")
    command.add_arguments(parser)
    try:
        command.run(parser.parse_intermixed_args(words))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has seen enough
        sys.stdout = None
    return 0


def _prepare_process() -> None:
    # Our matrices are small or worked in cache-sized blocks, where more threads only contend with the window's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # a windowed program on Windows has neither
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
