"""The `describe` analysis: Table 1."""

from collections.abc import Iterator, Mapping
from typing import Annotated

import numpy as np

from engine.analyses.asks import Ask, Control
from engine.analyses.request import Context, Findings, Request
from engine.cohort.cohort import Cohort
from engine.columns import Dates, Labels, Numbers, Patients
from engine.curves.table_one import known_numbers, table_one
from engine.progress import Progress, portion
from engine.results.phrases import counted, listed, quoted
from engine.results.result import Result
from engine.results.tables import Row, Table

MOST_LEVELS_UNASKED = 20
# These say who a patient is or what became of them, so they describe and explain nothing.
FOLLOW_UP_ROLES = ("id", "status", "time", "entry", "end_date", "death_date", "cause")


class DescribeRequest(Request, frozen=True, kw_only=True, tag="describe"):
    group: Annotated[str | None, Ask("Compare groups of", Control.COLUMN, "No groups", folded=False)] = None
    variables: Annotated[
        tuple[str, ...],
        Ask("Describe", Control.COLUMNS, hint="With none ticked, every suitable column is shown.", folded=False),
    ] = ()

    def run(self, context: Context, progress: Progress) -> Findings:
        cohort = self.patients(context, progress)
        cohort = cohort if self.group is None else cohort.complete([self.group])
        variables, notes = (list(self.variables), []) if self.variables else self._usual_variables(cohort)
        groups = cohort.groups(self.group)
        columns = {}
        for label, group in groups.items():
            progress(0, "Gathering the groups")
            columns[label] = group.patients(variables)
        if self.group is None:
            table = table_one({"All patients": columns["all"]}, [cohort], progress=portion(progress, 0, 0.7))
        else:
            table = table_one(
                columns,
                [cohort, *groups.values()],
                everyone=cohort.patients(variables),
                title=f"Characteristics of the patients, by {self.group}",
                progress=portion(progress, 0, 0.7),
            )
        rows = list(_long_rows(columns, portion(progress, 0.7, 1)))
        return Findings(
            Result(
                title="Table 1" if self.group is None else f"Table 1, by {self.group}",
                headline=self._headline(cohort, len(groups)),
                tables=[table, Table("variables", "Variables", (), rows)],
                notes=notes,
                methods=_methods(table),
                samples=[cohort.sample()],
            )
        )

    def _usual_variables(self, cohort: Cohort) -> tuple[list[str], list[str]]:
        source = cohort.source
        taken = {self.group, *(source.roles.get(role) for role in FOLLOW_UP_ROLES)}
        offered = {name: c for name, c in source.columns.items() if name not in taken and not isinstance(c, Dates)}
        unsettled = [name for name in offered if source.questions.get(name)]
        varied = [name for name, c in offered.items() if isinstance(c, Labels) and len(c.levels) > MOST_LEVELS_UNASKED]
        reasons = {"a question about the values is still open": unsettled, "there are many different values": varied}
        notes = [
            f"Not shown, because {reason}: {quoted(names)}. Choose such a column by name to include it."
            for reason, names in reasons.items()
            if names
        ]
        return [name for name in offered if name not in unsettled and name not in varied], notes

    def _headline(self, cohort: Cohort, groups: int) -> str:
        split = "" if self.group is None else f" in {counted(groups, 'group')} by {self.group}"
        return f"{counted(len(cohort), 'patient')}{split}, followed for {cohort.person_years:,.0f} years in all."


def _long_rows(groups: Mapping[str, Patients], progress: Progress) -> Iterator[Row]:
    """For scripts: a row for each group and number, or each group and level."""
    variables = list(next(iter(groups.values())))
    for place, variable in enumerate(variables):
        progress(place / len(variables), f"Describing {variable}")
        columns = {group: patients[variable] for group, patients in groups.items()}
        used = np.any([column.counts for column in columns.values() if isinstance(column, Labels)], axis=0)
        for group, column in columns.items():
            missing = int(column.missing.sum())
            known = len(column) - missing
            row: Row = {"variable": variable, "level": None, "group": group, "n": known, "missing": missing}
            row = {**row, **dict.fromkeys(("mean", "sd", "median", "lower_quartile", "upper_quartile", "share"))}
            if isinstance(column, Labels) and used.any():
                counts = column.counts.tolist()
                for code in np.flatnonzero(used).tolist():
                    share = counts[code] / known if known else None
                    yield {**row, "level": column.levels[code], "n": counts[code], "share": share}
            else:
                yield {**row, **_summary(column)} if isinstance(column, Numbers) and known else row


def _summary(column: Numbers) -> Row:
    values = known_numbers(column)
    lower, middle, upper = np.percentile(values, [25, 50, 75]).tolist()
    sd = float(values.std(ddof=1)) if len(values) > 1 else None
    return {"mean": float(values.mean()), "sd": sd, "median": middle, "lower_quartile": lower, "upper_quartile": upper}


def _methods(table: Table) -> str:
    phrases = {
        "Wilcoxon rank-sum": "the Wilcoxon rank-sum test (normal approximation) for numbers",
        "Kruskal-Wallis": "the Kruskal-Wallis test for numbers",
        "Chi-squared": "Pearson's chi-squared test for categories",
        "Fisher's exact": "Fisher's exact test for two-by-two tables with an expected count under five",
        "Fisher's, by simulation": "Fisher's test by simulation for larger tables with an expected count under five",
    }
    used = {row.get("test") for row in table.rows}
    tests = listed(phrase for test, phrase in phrases.items() if test in used)
    return (
        "Numbers are summarised by the median with quartiles and by the mean with standard deviation, and categories "
        "by counts with percentages of the patients with a value. Median follow-up is by reverse Kaplan-Meier."
        + (f" Groups were compared, among patients with a value, by {tests}." if tests else "")
    )
