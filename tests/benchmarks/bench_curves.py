"""Kaplan-Meier, cumulative incidence and their tests for a registry of the size of the Korean gastric cohort."""

import pandas as pd

from engine.curves.aalen_johansen import incidence_curve
from engine.curves.comparison import gray, log_rank
from engine.curves.curve import tally
from engine.curves.kaplan_meier import kaplan_meier
from engine.numerics.risk_sets import risk_sets
from tests.benchmarks.harness import GASTRIC_ROWS, Measurement, best_time, installed, registry_cohort
from tests.support import run_analyses


def survival_with_limits(time, event):
    curve = kaplan_meier(time, event)
    return curve.at(curve.times)


def incidences(time, status):
    counts = tally(time, status)
    return [incidence_curve(counts, cause) for cause in (1, 2)]


def peers(time, status, group):
    """Each job's peer, and how to run it."""
    jobs = {}
    if installed("survival"):
        from survival import r

        frame = pd.DataFrame({"time": time, "died": (status > 0).astype(int), "stage": group})
        jobs["Kaplan-Meier"] = lambda: r.survfit("Surv(time, died) ~ 1", frame, conf_type="log-log")
        jobs["Log-rank test"] = lambda: r.survdiff("Surv(time, died) ~ stage", frame)
    if installed("comprisk"):
        import comprisk

        jobs["Aalen-Johansen"] = lambda: comprisk.CumulativeIncidence().fit(time=time, event=status)
        jobs["Gray's test"] = lambda: comprisk.gray_test(time, status, group, cause=1)
    return jobs


def measure():
    cohort = registry_cohort(GASTRIC_ROWS)
    time, status, group = cohort.time, cohort.status, cohort.column("stage").codes
    theirs = peers(time, status, group)
    for job, peer, work in (
        ("Kaplan-Meier", "PyPI survival", lambda: survival_with_limits(time, status > 0)),
        ("Log-rank test", "PyPI survival", lambda: log_rank(risk_sets(time), status > 0, group)),
        ("Aalen-Johansen", "comprisk", lambda: incidences(time, status)),
        ("Gray's test", "comprisk", lambda: gray(risk_sets(time), status, group, 1)),
    ):
        peer_seconds = best_time(theirs[job]) if job in theirs else None
        yield Measurement(f"{job}, {GASTRIC_ROWS:,} patients", best_time(work), peer, peer_seconds, ratio=2)
    for kind, name in (("curves", "All curves, tests and tables"), ("describe", "Table 1")):
        seconds = best_time(lambda kind=kind: run_analyses(cohort, {"kind": kind, "group": "stage"}))
        yield Measurement(f"{name} by stage, {GASTRIC_ROWS:,} patients", seconds)
