"""Recomputes a reference case for every method, and compares it with what other software gave."""

import math
import platform
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
import pandas as pd
import scipy

import resources
from engine import __version__
from engine.analyses.overview import overview
from engine.analyses.study import read_study
from engine.analyses.workspace import Workspace
from engine.errors import Cancelled, Refusal
from engine.files import read_bytes
from engine.prediction.library import find_calculator
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.records import outlook_json
from engine.prediction.outlook.snapshot import Consultation
from engine.progress import Progress
from engine.results.display import result_json
from engine.results.phrases import counted
from engine.results.result import Result
from engine.results.tables import Field, Row, Style, Table

FOLDER = resources.ROOT / "self_check"
_PDF_MARKS = {
    "a heading": rb"\A%PDF-",
    "a page": rb"/Type /Page\b",
    "an embedded font": rb"/FontFile",
    "searchable text": rb"/ToUnicode",
    "an end": rb"%%EOF\s*\Z",
}


class _Analysis(msgspec.Struct, frozen=True, tag="analysis", tag_field="kind"):
    name: str


class _Cohort(msgspec.Struct, frozen=True, tag="cohort", tag_field="kind"):
    name: str


class _Patient(msgspec.Struct, frozen=True, tag="patient", tag_field="kind"):
    calculator: str
    answers: dict[str, str]
    survived: float


class _ExpectedRow(msgspec.Struct, frozen=True):
    subject: _Analysis | _Cohort | _Patient
    table: str
    where: dict[str, str | float]  # picks the row
    values: dict[str, float]
    absolute: float
    relative: float


class _Case(msgspec.Struct, frozen=True):
    method: str
    data: str
    reference: str
    rows: tuple[_ExpectedRow, ...]


@dataclass(frozen=True, slots=True)
class _Comparison:
    what: str
    got: float
    expected: float
    allowed: float

    @property
    def difference(self) -> float:
        return math.inf if math.isnan(self.got) else abs(self.got - self.expected)


@dataclass(frozen=True, slots=True)
class SelfCheck:
    result: Result
    failures: tuple[str, ...]


def run_self_check(draw_pdf: Callable[[Result], bytes], progress: Progress) -> SelfCheck:
    """The engine cannot draw, so the caller lends it `draw_pdf`."""
    workspace = Workspace(read_study(FOLDER / "study.toml"))
    try:
        cases = msgspec.json.decode(read_bytes(FOLDER / "expected.json"), type=tuple[_Case, ...])
    except msgspec.DecodeError as error:
        raise Refusal("The self-check's reference values are damaged.", "Install Survival Desk again.") from error

    def watched(place: int, method: str) -> Progress:
        def step(_done: float, _doing: str) -> None:
            progress(place / (len(cases) + 1), method)

        step(0.0, method)
        return step

    rows = [
        _row(case.method, _compared, case, workspace, watched(place, case.method))
        | {"data": case.data, "reference": case.reference}
        for place, case in enumerate(cases)
    ]
    rows.append(_row("Writing a PDF", _drawn, draw_pdf, workspace, watched(len(cases), "Writing a PDF")))
    failures = tuple(f"{row['method']}: {row['problem']}" for row in rows if row["problem"])
    return SelfCheck(_report(rows, failures), failures)


def _row(method: str, check: Callable[..., Row], *arguments: object) -> dict[str, Any]:
    """Whatever stops one method is a failure to report, and the others are still tried."""
    try:
        found = check(*arguments)
    except Cancelled:
        raise
    except Refusal as refusal:
        found = {"problem": str(refusal)}
    except Exception as error:
        found = {"problem": f"It stopped with an error ({type(error).__name__}: {error})."}
    return {"method": method, **found, "passed": not found["problem"]}


def _compared(case: _Case, workspace: Workspace, progress: Progress) -> Row:
    comparisons = [each for expected in case.rows for each in _comparisons(expected, workspace, progress)]
    worst = max(comparisons, key=lambda each: each.difference / each.allowed)
    wrong = f"{worst.what} is {worst.got:.10g}, and should be {worst.expected:.10g}."
    largest = max(each.difference for each in comparisons)
    return {
        "values": len(comparisons),
        "largest_difference": largest,
        "largest_difference_text": difference_text(largest),
        "share_of_tolerance": worst.difference / worst.allowed,
        "problem": wrong if worst.difference > worst.allowed else "",
    }


def _comparisons(expected: _ExpectedRow, workspace: Workspace, progress: Progress) -> Iterator[_Comparison]:
    """Read from the JSON that `run` and `calc` print, so that the check covers what users get."""
    match expected.subject:
        case _Analysis(name):
            output = result_json(_analysed(workspace, name, progress))
        case _Cohort(name):
            output = result_json(overview(workspace.cohort(name, progress)))
        case _Patient(calculator, answers, survived):
            consultation = Consultation(answers=answers, survived=survived, times=(float(expected.where["time"]),))
            output = outlook_json(calculate(find_calculator(calculator, Path()), consultation))
    table = cast(Mapping[str, list[dict[str, Any]]], output["tables"]).get(expected.table, [])
    found = [row for row in table if expected.where.items() <= row.items()]
    place = ", ".join([expected.table, *(f"{key} {value}" for key, value in expected.where.items())])
    for key, value in expected.values.items():
        got = found[0].get(key) if len(found) == 1 else None
        allowed = expected.absolute + expected.relative * abs(value)
        yield _Comparison(f'"{key}" ({place})', math.nan if got is None else got, value, allowed)


def _analysed(workspace: Workspace, name: str, progress: Progress) -> Result:
    if (request := workspace.study.analysis(name)) is None:
        raise Refusal(f'The built-in study has no analysis "{name}".')
    return workspace.findings(request, progress).result


def _drawn(draw_pdf: Callable[[Result], bytes], workspace: Workspace, progress: Progress) -> Row:
    pdf = draw_pdf(_analysed(workspace, "kaplan_meier", progress))
    lacking = [part for part, mark in _PDF_MARKS.items() if not re.search(mark, pdf)]
    return {
        "data": "GBSG trial",
        "reference": "A whole file, with pages, an embedded font and searchable text",
        "problem": f"The file lacks {', '.join(lacking)}." if lacking else "",
    }


def difference_text(difference: float) -> str:
    return "no value" if math.isinf(difference) else f"{difference:.1e}" if difference else "0"


def _report(rows: Sequence[Row], failures: Sequence[str]) -> Result:
    checks = counted(len(rows), "check")
    outcomes = (
        Field("method", "Method"),
        Field("passed", "Passed"),
        Field("values", "Values", Style.WHOLE),
        Field("largest_difference_text", "Largest difference"),
        Field("share_of_tolerance", "Share of tolerance", Style.PERCENT),
    )
    sources = (Field("method", "Method"), Field("data", "Data"), Field("reference", "Reference"))
    system = {
        "Survival Desk": __version__,
        "Checked": datetime.now().astimezone().isoformat(" ", "minutes"),
        "Computer": platform.node(),
        "System": f"{platform.system()} {platform.release()}, {platform.machine()}",
        "Libraries": f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}, "
        f"pandas {pd.__version__}",
    }
    return Result(
        title="Self-check",
        headline=(
            f"{len(failures)} of {checks} failed. Do not use this copy for patients until that is put right."
            if failures
            else f"All {checks} passed: on this computer, Survival Desk reproduces its reference results."
        ),
        cautions=failures,
        tables=(
            Table(
                "system",
                "This installation",
                (Field("item", "Item"), Field("value", "Found")),
                [{"item": item, "value": value} for item, value in system.items()],
            ),
            Table("checks", "Each method against its reference", outcomes, rows, "1.0e-06 is one millionth."),
            Table("sources", "The cases", sources, [{f.key: row.get(f.key, "") for f in sources} for row in rows]),
        ),
        notes=(
            "This shows that the program computes as intended here. It does not show that a model suits your patients.",
            "The Rotterdam and GBSG data are from Royston and Altman (2013), as distributed in the R package survival. "
            "The US life table is from the Human Mortality Database. All other data are simulated or invented.",
        ),
        methods="A built-in study and invented patients were run as any others are, and the estimates compared with "
        "stored results of other software. A method passes if every value lies within its tolerance, that is, if the "
        "share of tolerance is at most 100%.",
    )
