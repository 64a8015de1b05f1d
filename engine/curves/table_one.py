"""Patients' characteristics side by side, for the groups of one cohort or for several cohorts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.arrays import FloatArray
from engine.cohort.cohort import Cohort
from engine.columns import Column, Dates, Numbers, Patients, count_of
from engine.curves.curve import tally
from engine.curves.differences import (
    Difference,
    compare_counts,
    compare_numbers,
    standardised_difference,
    standardised_difference_of_counts,
)
from engine.curves.kaplan_meier import follow_up_curve, median
from engine.errors import Refusal
from engine.progress import Progress, silent
from engine.results.phrases import capitalised, quoted
from engine.results.tables import Cell, Cells, Field, Share, Style, Table

MOST_LEVELS = 200
MOST_CODES = 6


def table_one(
    groups: Mapping[str, Patients],
    cohorts: Sequence[Cohort] = (),
    *,
    everyone: Patients | None = None,
    name: str = "table_1",
    title: str = "Characteristics of the patients",
    progress: Progress = silent,
) -> Table:
    """A column for each group, after one for `everyone` if given. All hold the same variables.

    `cohorts`, one for each column, add the outcomes and the length of follow-up.
    """
    shown = [*([] if everyone is None else [("All patients", everyone)]), *groups.items()]
    compared = slice(len(shown) - len(groups), None)
    sizes = [len(cohort) for cohort in cohorts] or [count_of(patients) for _, patients in shown]
    rows = [_row("Patients", "", sizes)]
    variables = list(shown[0][1])
    for place, variable in enumerate(variables):
        progress(place / len(variables), f"Describing {variable}")
        columns = [patients[variable] for _, patients in shown]
        rows += _variable_rows(variable, columns, compared if len(groups) > 1 else None)
    rows += _follow_up_rows(cohorts) if cohorts else []

    fields = [Field("variable", "Characteristic"), Field("level", "")]
    fields += [Field(f"group_{place}", label, Style.COUNT, missing="–") for place, (label, _) in enumerate(shown)]
    notes = ["Percentages are of the patients with a value, except in the rows that count missing values."]
    if len(groups) > 1:
        fields += [Field("p", "p", Style.P_VALUE, missing="no test")]
        sparse = quoted(str(row["variable"]) for row in rows if "Fisher" in str(row.get("test")))
        notes.append(
            "The p values are from a rank test for numbers and the chi-squared test for levels"
            + (f", but Fisher's test for {sparse}" if sparse else "")
            + ". They are not adjusted for the number of comparisons."
        )
    if len(groups) == 2:
        fields.insert(-1, Field("smd", "SMD", Style.NUMBER, missing="–"))
        notes.append("SMD is the standardised mean difference: above about 0.1, the groups differ noticeably.")
    return Table(name, title, tuple(fields), rows, " ".join(notes))


def known_numbers(column: Numbers) -> FloatArray:
    return column.values[~column.missing]


def _row(variable: str, level: str, cells: Sequence[Cell]) -> Cells:
    return {"variable": variable, "level": level} | {f"group_{place}": cell for place, cell in enumerate(cells)}


def _variable_rows(variable: str, columns: Sequence[Column], compared: slice | None) -> list[Cells]:
    numbers = [known_numbers(column) for column in columns if isinstance(column, Numbers)]
    dates = [column for column in columns if isinstance(column, Dates)]
    if len(dates) == len(columns):
        rows = [_row("", "Earliest to latest", [_span(column) for column in dates])]
    elif len(numbers) == len(columns) and not _are_codes(numbers):
        rows = _number_rows(numbers, compared)
    else:
        rows = _level_rows(variable, columns, compared, numeric=len(numbers) == len(columns))
    missing = [Share(int(column.missing.sum()), len(column)) for column in columns]
    if any(share.count for share in missing):
        rows.append(_row("", "Missing", missing))
    rows[0]["variable"] = variable
    return rows


def _are_codes(groups: Sequence[FloatArray]) -> bool:
    """A few single digits are a grade or a yes and no, whose mean would say little."""
    if not all(((values >= 0) & (values <= 9) & (values == np.floor(values))).all() for values in groups):
        return False
    return int(np.count_nonzero(np.bincount(np.concatenate(groups).astype(int)))) <= MOST_CODES


def _number_rows(groups: Sequence[FloatArray], compared: slice | None) -> list[Cells]:
    quartiles = [np.percentile(values, [25, 50, 75]) if len(values) else None for values in groups]
    scale = max((q[2] - q[0] or abs(q[1]) for q in quartiles if q is not None), default=0) or 1.0
    decimals = int(np.clip(1 - np.floor(np.log10(scale)), 0 if scale >= 100 else 1, 8))

    def text(value: float) -> str:
        return f"{value:z.{decimals}f}"

    means = [
        f"{text(values.mean())} ({text(values.std(ddof=1)) if len(values) > 1 else '–'})" if len(values) else None
        for values in groups
    ]
    medians = [None if q is None else f"{text(q[1])} ({text(q[0])} to {text(q[2])})" for q in quartiles]
    rows = [_row("", "Median (quartiles)", medians), _row("", "Mean (SD)", means)]
    if compared is not None:
        pair = groups[compared]
        rows[0] |= _test_cells(compare_numbers(pair), standardised_difference(*pair) if len(pair) == 2 else None)
    return rows


def _level_rows(variable: str, columns: Sequence[Column], compared: slice | None, numeric: bool) -> list[Cells]:
    labels = [column.as_labels() for column in columns]
    levels = list(dict.fromkeys(level for column in labels for level in column.levels))
    levels = sorted(levels, key=float) if numeric else levels
    counts = np.array([column.with_levels(levels).counts for column in labels])
    used = np.flatnonzero(counts.any(axis=0))
    if len(used) > MOST_LEVELS:
        raise Refusal(
            f'"{variable}" has {len(used):,} different values, too many to list.',
            "Leave it out, or merge its values into fewer levels first.",
        )
    totals = counts.sum(axis=1).tolist()
    rows = [
        _row(
            "",
            levels[code],
            [Share(int(n), total) if total else None for n, total in zip(counts[:, code], totals, strict=True)],
        )
        for code in used
    ]
    if rows and compared is not None:
        table = counts[compared][:, used]
        rows[0] |= _test_cells(
            compare_counts(table), standardised_difference_of_counts(table) if len(table) == 2 else None
        )
    return rows


def _test_cells(difference: Difference, smd: float | None) -> Cells:
    return {"p": difference.p, "test": difference.test, "smd": smd}


def _span(column: Dates) -> str | None:
    known = column.values[~column.missing]
    return f"{known.min()} to {known.max()}" if len(known) else None


def _follow_up_rows(cohorts: Sequence[Cohort]) -> Iterator[Cells]:
    wording = cohorts[0].wording
    yield _row("Outcome", capitalised(wording.event_free), [Share(int((~c.events()).sum()), len(c)) for c in cohorts])
    causes = cohorts[0].causes
    if len(causes) > 1 and all(cohort.causes == causes for cohort in cohorts):
        outcomes = {cause: wording.cause(cause) for cause in causes}
    else:
        outcomes = {"all": wording.happened}
    for cause, label in outcomes.items():
        yield _row("", capitalised(label), [Share(int(cohort.events(cause).sum()), len(cohort)) for cohort in cohorts])
    medians = [median(follow_up_curve(tally(c.time, c.status, c.entry))).estimate for c in cohorts]
    texts = ["not reached" if np.isnan(value) else f"{value:.1f}" for value in medians]
    yield _row("Follow-up (years)", "Median", texts)
    yield _row("", "Total", [f"{cohort.person_years:,.1f}" for cohort in cohorts])
