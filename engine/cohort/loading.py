"""From a file and the import choices to a checked cohort."""

from pathlib import Path

import numpy as np
import numpy.ma  # np.unique would load it midway

from engine.arrays import FloatArray
from engine.cohort import selection
from engine.cohort.checks import Checks
from engine.cohort.choices import CohortChoices
from engine.cohort.cohort import Cohort, Source
from engine.cohort.default_wording import wording_of
from engine.cohort.duplicates import flag_duplicates
from engine.cohort.follow_up import read_follow_up
from engine.cohort.outcomes import read_outcomes
from engine.cohort.sexes import read_sex
from engine.cohort.shaping import shaped
from engine.cohort.start import Start, read_age, read_start
from engine.columns import Column, Labels, Numbers
from engine.errors import Option, Question, Refusal, Unanswered
from engine.progress import Progress, portion
from engine.results.phrases import counted, rows_text
from engine.sheets.calendar_days import calendar_parts
from engine.sheets.delimited import load_detector
from engine.sheets.read_column import Problem
from engine.sheets.reading import read_sheet
from engine.sheets.sheet import Sheet
from engine.sheets.words import ByHeading

CHANGED_FILE = "The file has changed since the study was saved."
_PROBLEMS_SHOWN = 30

load_detector()


def load_cohort(choices: CohortChoices, folder: Path, progress: Progress) -> Cohort:
    wanted = set(choices.roles.values())
    sheet = read_sheet(folder / choices.file, progress=portion(progress, 0, 0.95), choices=choices, wanted=wanted)
    return cohort_from(sheet, choices, portion(progress, 0.95, 1))


def cohort_from(sheet: Sheet, choices: CohortChoices, progress: Progress) -> Cohort:
    checks = Checks(sheet, choices)
    if sheet.hidden.any() and choices.hidden_rows is None:
        checks.ask(_hidden_question(sheet))
    misaligned = np.zeros(len(sheet.rows), bool)
    misaligned[sheet.table.layout.overflowing] = True
    checks.flag(misaligned, "", "the values do not line up with the headings; a separator is astray")
    progress(0.0, "Checking the outcomes")
    outcomes = read_outcomes(checks)
    progress(0.2, "Checking the dates")
    follow_up = read_follow_up(checks, read_start(checks), outcomes.status > 0)
    age = read_age(checks, follow_up.start)
    checks.stop_for_answers()
    progress(0.6, "Looking for repeated patients")
    if "id" in checks.roles:
        flag_duplicates(checks, follow_up.entry, follow_up.time)
    _stop_for_problems(checks)
    progress(0.8, "Shaping the cohort")
    sex = read_sex(checks.roles["sex"], checks.written("sex"), choices.sex_codes) if "sex" in checks.roles else None
    cohort = Cohort(
        source=shaped(_source(checks, follow_up.start, age, sex), choices),
        lines=np.arange(len(sheet.rows)),
        time=follow_up.time,
        status=outcomes.status,
        causes=outcomes.causes,
        entry=follow_up.entry,
        start=None if follow_up.start is None else follow_up.start.dates,
        age=age,
        sex=sex if isinstance(sex, Labels) else None,
        country=sheet.labels(checks.roles["country"]).column if "country" in checks.roles else None,
        wording=wording_of(choices),
    )
    cohort = cohort.leave_out(~checks.considered, "hidden in Excel")
    cohort = cohort.leave_out(checks.unusable[cohort.lines], "a problem in their row of the file")
    cohort = selection.keep(cohort, choices.keep)
    if choices.followed_to is not None:
        cohort = selection.followed_to(cohort, choices.followed_to)
    return cohort if choices.landmark is None else selection.from_landmark(cohort, choices.landmark)


def _problems_question(problems: list[Problem]) -> Question:
    lines = [
        f"Row {problem.row}{f' ({problem.column})' if problem.column else ''}: {problem.reason}."
        for problem in sorted(problems, key=lambda problem: problem.row)[:_PROBLEMS_SHOWN]
    ]
    lines += [f"And {len(problems) - len(lines):,} more."] * (len(problems) > len(lines))
    return Question(
        ("problem_rows",),
        "Correct the file, or agree to leave them out.",
        "\n".join([f"{counted(len(problems), 'row')} cannot be used.", *lines, ""]),
        (Option("Leave them out", "leave_out"),),
    )


def _stop_for_problems(checks: Checks) -> None:
    if checks.problems and not checks.usable.any():
        first = checks.problems[0]
        raise Refusal(
            f'No row of "{checks.sheet.table.file}" can be used. In row {first.row}, for one: {first.reason}.',
            "Check which columns were chosen.",
        )
    if checks.problems and checks.choices.problem_rows is None:
        raise Unanswered([_problems_question(checks.problems)])


def _hidden_question(sheet: Sheet) -> Question:
    rows = sheet.rows[sheet.hidden]
    return Question(
        ("hidden_rows",),
        "Include them?",
        f"{counted(len(rows), 'row is', 'rows are')} hidden in Excel, by a filter or by hand ({rows_text(rows)}).",
        (Option("Yes, include them", "include"), Option("No, only the visible rows", "leave_out")),
    )


def _source(checks: Checks, start: Start | None, age: FloatArray | None, sex: Labels | Question | None) -> Source:
    sheet, choices, roles = checks.sheet.with_readings(checks.read), checks.choices, dict(checks.roles)
    columns: ByHeading[Column] = ByHeading(sheet.columns)
    if age is not None and "birth_date" in roles and start is not None and "age" not in list(columns):
        columns["age"] = Numbers(age)
        roles.setdefault("age", "age")
    if start is not None and "start_date" in roles and "start_year" not in list(columns):
        columns["start_year"] = Numbers(np.where(np.isnat(start.dates), np.nan, calendar_parts(start.dates)[0]))
    skipped = set(sheet.rows[~checks.usable].tolist())
    problems = [*checks.problems, *(problem for problem in sheet.problems if problem.row not in skipped)]
    notes = [*sheet.notes, *checks.notes]
    if sheet.hidden.any() and choices.hidden_rows == "include":
        notes.append(f"{counted(int(sheet.hidden.sum()), 'row')} hidden in Excel: included.")
    if choices.checksum not in (None, sheet.table.checksum):
        notes.insert(0, CHANGED_FILE)
    return Source(
        file=sheet.table.file,
        checksum=sheet.table.checksum,
        rows=sheet.rows,
        columns=columns,
        roles=roles,
        questions=sheet.questions,
        problems=tuple(sorted(problems, key=lambda problem: problem.row)),
        notes=tuple(notes),
        simulated=choices.simulated,
        sex_question=sex if isinstance(sex, Question) else None,
        faults=sheet.faults,
    )
