"""Rerun the benchmarks beside the peers that are installed: `python -m tests.benchmarks [AREA ...]`."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

AREAS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def line(measurement):
    """A row of the table in docs/performance.md."""
    peer = target = verdict = ""
    if measurement.peer and measurement.peer_seconds is None:
        peer = f"{measurement.peer}: not installed"
    elif measurement.peer:
        times = measurement.peer_seconds / measurement.seconds
        peer = f"{measurement.peer}: {measurement.peer_seconds:.3g} ({times:.3g}×)"
        if measurement.ratio:
            verdict = "met" if times >= measurement.ratio else "**missed**"
    if measurement.ratio:
        target = f"{measurement.ratio:g}×"
    elif measurement.limit:
        target, verdict = f"{measurement.limit:g} s", "met" if measurement.seconds < measurement.limit else "**missed**"
    job = f"{measurement.job} ({measurement.remark})" if measurement.remark else measurement.job
    return f"| {job} | {measurement.seconds:.3g} | {peer} | {', '.join(filter(None, [target, verdict]))} |"


def main(areas):
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"No benchmarks for {', '.join(unknown)}. Choose from {', '.join(AREAS)}.")
    if len(areas) != 1:
        print("| Job | Seconds | Peer: seconds (how many times as long) | Target |\n|---|---|---|---|", flush=True)
        # A process each, so that one area's memory and threads do not colour the next one's times.
        return max(subprocess.call([sys.executable, "-m", "tests.benchmarks", area]) for area in areas or AREAS)
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[variable] = "1"
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for measurement in import_module(f"tests.benchmarks.bench_{areas[0]}").measure():
        print(line(measurement), flush=True)
    return 0


sys.exit(main(sys.argv[1:]))
