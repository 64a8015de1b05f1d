"""What the benchmarks share. Each bench_*.py has `measure()`, which yields Measurements."""

import importlib.util
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

GASTRIC_ROWS, COLON_ROWS = 180_462, 63_223


@dataclass(frozen=True)
class Measurement:
    """Either `ratio` (times as fast as the peer) or `limit` (seconds) is the target, if there is one."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None  # None: the peer is not installed
    ratio: float | None = None
    limit: float | None = None
    remark: str = ""


def best_time(work, repeats=3, clock=time.process_time):
    """CPU seconds by default, which a busy machine disturbs least."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def installed(module):
    return importlib.util.find_spec(module) is not None


def r_seconds(package, set_up, timed):
    """CPU seconds of some R code, or None without R or the package."""
    if not shutil.which("Rscript"):
        return None
    script = (
        f"if (!requireNamespace('{package}', quietly = TRUE)) quit(status = 3); suppressMessages(library({package}));"
        f"{set_up}; cat('\\n', sum(system.time({{ {timed} }})[1:2]))"
    )
    run = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=False)
    if run.returncode == 3:
        return None
    assert run.returncode == 0, run.stderr
    return float(run.stdout.split()[-1])


def registry_file(rows, suffix=".csv", seed=1):
    """A simulated registry with 13 predictors and two causes of death, kept between runs."""
    from tests.simulated_registry import write_registry

    path = Path(tempfile.gettempdir()) / "survival-desk-benchmarks" / f"registry_{rows}_{seed}{suffix}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_stem("draft_" + path.stem)
        write_registry(draft, rows, seed)
        draft.replace(path)
    return path


@cache
def registry_cohort(rows, seed=1):
    from tests.simulated_registry import simulated_cohort

    return simulated_cohort(rows, seed)
