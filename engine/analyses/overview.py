"""The cohort at a glance: who is in it, who was left out, and how the file was read."""

import numpy as np

from engine.cohort.cohort import Cohort
from engine.cohort.loading import CHANGED_FILE
from engine.columns import Numbers
from engine.results.phrases import capitalised, counted, years
from engine.results.result import Result
from engine.results.tables import PATIENTS_FIELD, Field, Row, Share, Style, Table
from engine.sheets.read_column import Problem


def overview(cohort: Cohort) -> Result:
    source, wording = cohort.source, cohort.wording
    events = int(cohort.events().sum())
    return Result(
        title="The cohort",
        headline=f"{counted(len(cohort), 'patient')}, followed for up to {years(round(float(cohort.time.max()), 1))} "
        f"after {wording.start}, with {counted(events, wording.event_noun)}.",
        tables=[_summary(cohort, events), _outcomes(cohort), _problems(source.problems)],
        cautions=_cautions(cohort, events),
        notes=[note for note in source.notes if note != CHANGED_FILE],
        methods=_methods(cohort),
        samples=[cohort.sample()],
    )


def _problems(problems: tuple[Problem, ...]) -> Table:
    return Table(
        "problems",
        "Problems in the file",
        (
            Field("row", "Row", Style.WHOLE),
            Field("column", "Column"),
            Field("reason", "Reason"),
            Field("effect", "What was done"),
        ),
        [
            {
                "row": problem.row,
                "column": problem.column,
                "reason": problem.reason,
                "effect": problem.effect,
            }
            for problem in problems
        ],
        lists_patients=True,
    )


def _summary(cohort: Cohort, events: int) -> Table:
    fields = [
        PATIENTS_FIELD,
        Field("deaths", f"{capitalised(cohort.wording.event_noun)}s", Style.COUNT),
        Field("person_years", "Person-years", Style.NUMBER, 1),
        Field("mean_age", "Mean age", Style.NUMBER, 1, missing="not known"),
    ]
    row = {"n": len(cohort), "deaths": events, "person_years": cohort.person_years, "mean_age": _mean_age(cohort)}
    starts = np.array([], "datetime64[D]") if cohort.start is None else cohort.start[~np.isnat(cohort.start)]
    if not len(starts):
        return Table("summary", "Summary", tuple(fields), [row])
    fields += [Field("first_start", "Earliest start"), Field("last_start", "Latest start")]
    unit = "datetime64[D]" if "start_date" in cohort.source.roles else "datetime64[Y]"
    span = {"first_start": str(starts.min().astype(unit)), "last_start": str(starts.max().astype(unit))}
    return Table("summary", "Summary", tuple(fields), [{**row, **span}])


def _mean_age(cohort: Cohort) -> float | None:
    """From birth dates, or else of the ages as written, so that it agrees with a table of that column."""
    ages, roles = cohort.age, cohort.source.roles
    if (
        "age" in roles
        and "birth_date" not in roles
        and isinstance(column := cohort.source.columns[roles["age"]], Numbers)
    ):
        ages = column.values[cohort.lines]
    return None if ages is None or np.isnan(ages).all() else float(np.nanmean(ages))


def _outcomes(cohort: Cohort) -> Table:
    wording = cohort.wording
    names = [f"{wording.event_free} at last contact", *map(wording.cause, cohort.causes)]
    counts = np.bincount(cohort.status, minlength=len(names)).tolist()
    rows: list[Row] = [
        {"outcome": capitalised(name), "n": Share(count, len(cohort))}
        for name, count in zip(names, counts, strict=True)
    ]
    return Table("outcomes", "Outcomes", (Field("outcome", "Outcome"), PATIENTS_FIELD), rows)


def _cautions(cohort: Cohort, events: int) -> list[str]:
    source, cautions = cohort.source, []
    if CHANGED_FILE in source.notes:
        cautions.append(f"{CHANGED_FILE} It was read with the answers given for the earlier one.")
    left_out = sum(problem.left_out for problem in source.problems)
    if left_out > 0.05 * len(source.rows):
        cautions.append(
            f"{left_out / len(source.rows):.0%} of the rows were left out for problems. "
            "If those patients fared differently from the rest, every result is biased."
        )
    if events in (0, len(cohort)):
        who = "Every patient has" if events else "No patient has"
        cautions.append(f"{who} {cohort.wording.happened}. Check what each status value was said to mean.")
    if (at_once := cohort.time == 0).any():
        cautions.append(
            f"Follow-up ends on the day it starts for {counted(int(at_once.sum()), 'patient')}, who stay in."
        )
    return cautions


def _methods(cohort: Cohort) -> str:
    wording = cohort.wording
    text = f"Follow-up was counted from {wording.start} to {wording.event} or last contact, in years of 365.25 days."
    if cohort.landmark:
        return f"{text} Only patients still followed at a landmark of {years(cohort.landmark)} were included."
    return text if cohort.entry is None else f"{text} Patients were at risk from their time of entry only."
