"""The builds in dist/, as `python3 packaging/build.py` leaves them: launch, memory and download size."""

import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import tests.packaging.conftest  # noqa: F401  (it makes `bundling` importable)

# isort: split
from bundling.layout import COMMAND, SETUP, TARBALL
from bundling.processes import run, virtual_display

from tests.benchmarks.harness import Measurement
from tests.packaging.journeys import SAME_PATIENT_TYPED
from tests.packaging.screen import HEIGHT, WIDTH, desktop, is_drawn, page_of, started, wait_until

MEMORY_MB, SETUP_MB = 200, 80


def measure():
    if not TARBALL.exists():
        print("No build to measure: run packaging/build.py first.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder, virtual_display("-fbdir", folder) as display:
        run("tar", "--extract", "--file", TARBALL, "--directory", folder)
        command = [Path(folder, COMMAND, COMMAND)]
        # The display's own memory, so that watching it takes no time from the program.
        green = np.memmap(Path(folder, "Xvfb_screen0"), np.uint8, "r")[-WIDTH * HEIGHT * 4 :][1::4]
        page = page_of(green)[::4, ::4]
        with desktop(display, "benchmark") as screen:
            env = screen.env | {"HOME": folder}
            warm = [_launch(command, env, page) for _ in range(6)][1:]
            remarks = [_against("peak memory with a patient shown", _memory(command, env, screen), MEMORY_MB)]
    if SETUP.exists():
        remarks.append(_against("Windows setup program", SETUP.stat().st_size, SETUP_MB))
    job = "Frozen Linux build: launch to the calculator on screen, warm, wall time"
    yield Measurement(job, median(warm), limit=1.0, remark="; ".join(remarks))


def _launch(command, env, page):
    wait_until(lambda: not is_drawn(page), "an empty screen")
    began = time.perf_counter()
    with started(command, env):
        wait_until(lambda: is_drawn(page), "the calculator", pause=0.01)
        return time.perf_counter() - began


def _memory(command, env, screen):
    with started(command, env) as process:
        screen.wait_for_window("Survival Desk")
        empty = screen.page()
        screen.type(SAME_PATIENT_TYPED)
        screen.wait_for_new_page(empty)
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def _against(what, size, most):
    return f"{what}: {size / 1e6:.0f} MB, target {most}, {'met' if size < most * 1e6 else '**missed**'}"
