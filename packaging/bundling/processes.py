"""Running other programs. None may wait for ever, and a failure shows what it said."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    seconds: float = 1200,
    status: int = 0,
) -> str:
    """Its standard output. Wine needs pipes here: Python under it cannot write to a redirected file."""
    done = subprocess.run(
        command,
        env=env,
        cwd=cwd,
        timeout=seconds,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != status:
        said = f"{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
        raise RuntimeError(f"{' '.join(map(str, command))} ended with {done.returncode}, not {status}:\n{said}")
    return done.stdout


@contextmanager
def virtual_display(*options: str) -> Iterator[str]:
    """The name of a new X display, the size of a small laptop's."""
    answer, report = os.pipe()
    command = ["Xvfb", "-displayfd", str(report), "-screen", "0", "1366x768x24", "-dpi", "96"]
    command += ["-noreset", "-nolisten", "tcp", *options]
    with subprocess.Popen(command, pass_fds=[report], stderr=subprocess.DEVNULL) as server:
        os.close(report)
        try:
            with os.fdopen(answer) as pipe:
                yield f":{int(pipe.readline())}"
        finally:
            server.terminate()
