"""Running a whole study, step by step."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

# Loaded here rather than at first use, where they would count towards a step's time.
import scipy.sparse
import scipy.special  # noqa: F401

from engine.analyses.overview import overview
from engine.analyses.workspace import Workspace
from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.results.result import Result


@dataclass(frozen=True, slots=True)
class Step:
    name: str | None  # None for the main cohort
    is_cohort: bool
    result: Result
    seconds: float


def run_study(workspace: Workspace, progress: Progress) -> list[Step]:
    """Each cohort's overview, then each analysis."""
    study = workspace.study
    total = len(study.cohorts) + len(study.analyses)
    if not total:
        raise Refusal("The study has no cohort and no analyses.")
    steps: list[Step] = []

    def share() -> Progress:
        return portion(progress, len(steps) / total, (len(steps) + 1) / total)

    for name in study.cohorts:
        began = time.perf_counter()
        with _within("" if name is None else f'In the cohort "{name}": '):
            result = overview(workspace.cohort(name, share()))
        steps.append(Step(name, True, _titled(result, name), time.perf_counter() - began))
    for request in study.analyses:
        began = time.perf_counter()
        with _within(f'In the analysis "{request.name}": '):
            result = workspace.findings(request, share()).result
        steps.append(Step(request.name, False, _titled(result, request.name), time.perf_counter() - began))
    return steps


def _titled(result: Result, name: str | None) -> Result:
    if name in (None, result.title.partition(",")[0]):  # "Table 1, by stage" has its name already
        return result
    return replace(result, title=f"{name}: {result.title}")


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(place + refusal.cause, refusal.remedy) from refusal
