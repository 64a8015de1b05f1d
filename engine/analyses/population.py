"""Patients against the matched general population: expected and relative survival."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
import numpy as np

from engine import DAYS_PER_YEAR
from engine.analyses import population_figures as figures
from engine.analyses import population_tables as tables
from engine.analyses import population_text as text
from engine.analyses.matching_request import MatchingRequest
from engine.analyses.request import Context, Findings, Years
from engine.arrays import FloatArray
from engine.cohort import selection
from engine.cohort.cohort import Cohort
from engine.curves.figures import default_times
from engine.curves.grouped import first_entry
from engine.errors import Refusal
from engine.population.age_standards import Standard
from engine.population.checks import coverage
from engine.population.comparison import Comparison, Expected
from engine.population.layout import Code, Columns, HeaderRow, Quantity
from engine.population.matching import Matched
from engine.population.sources import match_request
from engine.prediction.life_table import Sex, Year
from engine.progress import Progress, portion
from engine.results.figures import Figure
from engine.results.phrases import years
from engine.results.result import Result
from engine.results.tables import Table

MOST_GROUPS = 20
MOST_RELATIVE_GROUPS = 80  # such as years of diagnosis; they share one plot


@dataclass
class _Passes:
    """Progress over passes through the life table. Each is made when first wanted, so their number is a guess."""

    progress: Progress
    guess: int
    finished: int = 0
    done: float = 0.0

    def __call__(self, done: float, doing: str) -> None:
        self.finished += done < self.done
        self.done = done
        self.progress(1 - 0.5 ** ((self.finished + done) / self.guess), doing)


class PopulationRequest(MatchingRequest, frozen=True, kw_only=True, tag="population"):
    life_table: str | tuple[str, ...]
    show: Literal["expected", "relative", "methods", "patient"] = "expected"
    group: str | None = None
    times: tuple[Years, ...] = ()
    expected: Expected = "ederer2"
    years_lost_to: Years | None = None
    closing_date: dt.date | None = None
    age_shift: Annotated[float, msgspec.Meta(gt=0, le=50)] = 15.0
    survived: Years | None = None
    standard: Standard | None = None
    period: tuple[Year, Year] | None = None
    intervals_per_year: Annotated[int, msgspec.Meta(ge=1, le=52)] | None = None
    patient_row: int | None = None

    # Answers about a life-table file, as in engine.population.layout.Layout.
    quantity: Quantity | None = None
    sex_codes: dict[Sex, Code | tuple[Code, ...]] = {}
    columns: Columns = Columns()
    filter: dict[str, Code | tuple[Code, ...]] = {}
    sheet: str | None = None
    header_row: HeaderRow | None = None
    year: Year | None = None
    missing_years: Literal["interpolate"] | None = None
    zero_rates: Literal["keep"] | None = None

    def run(self, context: Context, progress: Progress) -> Findings:
        cohort = self._in_period(self.patients(context, progress)).complete([self.group] if self.group else [])
        matched = match_request(self, self.life_table, cohort, context.path, portion(progress, 0, 0.2))
        if self.show == "patient":
            return Findings(self._one_patient(matched))
        overall, groups = self._comparisons(matched, progress)
        reach = coverage(matched)
        found = self._tables(overall, groups)
        result = Result(
            title=text.TITLES[self.show],
            headline=self._headline(overall, groups),
            figures=self._figures(overall, groups),
            tables=[*found, *tables.matching(matched, reach)],
            cautions=[*reach.cautions, *text.cautions(groups, found, matched.cohort.landmark)],
            notes=text.notes(overall, reach, self.period),
            methods=text.methods(matched, self.expected, {table.name for table in found}, self.period),
            samples=[matched.cohort.sample()],
        )
        return Findings(result)

    def _in_period(self, cohort: Cohort) -> Cohort:
        if self.period is None:
            return cohort
        first, last = self.period
        if first > last:
            raise Refusal(f"The period runs from {first} back to {last}.", "Give the earlier year first.")
        return selection.followed_from(selection.followed_to(cohort, dt.date(last, 12, 31)), dt.date(first - 1, 12, 31))

    def _comparisons(self, matched: Matched, progress: Progress) -> tuple[Comparison, dict[str, Comparison]]:
        """Everyone, and each group. Without groups, the one group is everyone."""
        cohort, most = matched.cohort, MOST_RELATIVE_GROUPS if self.show == "relative" else MOST_GROUPS
        parts = {name: matched.of(part) for name, part in cohort.groups(self.group, most).items()} if self.group else {}
        times = self._times(cohort)
        shortest = min(float(part.cohort.time.max()) for part in parts.values() or [matched])
        horizon = self.years_lost_to or float(max(times[times <= shortest], default=min(times[0], cohort.time.max())))
        last_contact = int(np.floor(matched.lines.start + cohort.time * DAYS_PER_YEAR + 1e-6).max())
        closing = last_contact if self.closing_date is None else (self.closing_date - dt.date(1970, 1, 1)).days

        passes = _Passes(portion(progress, 0.2, 1), (len(parts) + 1) * (2 if self.show == "expected" else 4))

        def compared(part: Matched) -> Comparison:
            # Survival is seen only from the first entry on, so the figures are for those alive then.
            seen = replace(part.cohort, landmark=first_entry(part.cohort))
            return Comparison(replace(part, cohort=seen), times, horizon, closing, passes)

        overall = compared(matched)
        self._refuse_what_needs_one_start(overall)
        groups = {name: compared(part) for name, part in parts.items()}
        return overall, groups or {"all": overall}

    def _times(self, cohort: Cohort) -> FloatArray:
        times = np.array(sorted(set(self.times)) or default_times(float(cohort.time.max()), first_entry(cohort)))
        if times[0] < cohort.landmark or (self.survived is not None and self.survived < cohort.landmark):
            raise Refusal(f"A time to report comes before the landmark of {years(cohort.landmark)}.")
        if self.survived is not None and self.survived >= times[-1]:
            raise Refusal(f"No time to report comes after the {years(self.survived)} already survived.", "Add one.")
        return times

    def _refuse_what_needs_one_start(self, overall: Comparison) -> None:
        yearly = self.expected == "yearly" or self.show == "methods"
        if (overall.enters_late and (yearly or self.expected != "ederer2")) or (overall.since and yearly):
            raise Refusal(
                "This method needs every patient to be followed from the start, and here some enter later.",
                "Use Ederer II, or remove the period, the landmark or the delayed entry.",
            )
        if yearly and overall.observed.end < 1:
            raise Refusal("The yearly methods need a patient followed for a whole year.", "Use Ederer II.")

    def _headline(self, overall: Comparison, groups: dict[str, Comparison]) -> str:
        if self.show == "methods":
            return text.methods_headline(overall) + " That is for all groups together." * (len(groups) > 1)
        net = self.show == "relative"
        whole = (
            text.relative_headline(overall, self.standard) if net else text.expected_headline(overall, self.expected)
        )
        return (
            f"{whole} {text.groups_headline(overall, groups, self.group, net)}"
            if self.group and len(groups) > 1
            else whole
        )

    def _one_patient(self, matched: Matched) -> Result:
        """Without the cohort's figures, which could be taken for this patient's."""
        patient = self._patient(matched)
        one = matched.take(np.array([patient]))
        reach = coverage(replace(one, left_out=()))
        return Result(
            title=text.TITLES[self.show],
            headline=text.patient_headline(one),
            tables=[tables.one_patient(matched, patient)],
            cautions=reach.cautions,
            notes=text.table_notes(one, reach),
            samples=[matched.cohort.sample()],
        )

    def _patient(self, matched: Matched) -> int:
        if self.patient_row is None:
            raise Refusal("No patient is chosen.", "Give the patient's row in the spreadsheet (patient_row).")
        cohort = matched.cohort
        if len(places := np.flatnonzero(cohort.rows == self.patient_row)):
            return int(places[0])
        for exclusion in cohort.exclusions:
            if self.patient_row in exclusion.rows:
                raise Refusal(f"The patient in row {self.patient_row} was left out: {exclusion.reason}.")
        raise Refusal(
            f'Row {self.patient_row} of "{cohort.source.file}" holds no patient.', "Count rows as Excel does."
        )

    def _tables(self, overall: Comparison, groups: dict[str, Comparison]) -> list[Table]:
        found = [tables.survival(groups, self.show == "relative", self.expected), tables.mortality_ratios(groups)]
        if self.patient_row is not None:
            found.insert(0, tables.one_patient(overall.matched, self._patient(overall.matched)))
        if self.show == "methods":
            found[:0] = [tables.methods(groups), tables.age_shift(groups, self.age_shift)]
        if self.standard is not None:
            found += tables.standardised(groups, self.standard)
        if self.survived is not None:
            found.append(tables.conditional(groups, self.survived))
        if self.period is not None or self.intervals_per_year is not None:
            found.append(tables.in_intervals(groups, self.intervals_per_year or 12, self.standard))
        if self.show == "relative":
            found.append(tables.crude(groups))
        if not overall.enters_late:
            found.append(tables.years_lost(groups))
        if self.group:
            found.append(tables.overall(overall, self.show == "relative", self.expected))
        return found

    def _figures(self, overall: Comparison, groups: dict[str, Comparison]) -> list[Figure]:
        if self.show == "methods":
            return [figures.methods(overall), figures.age_shift(overall, self.expected, self.age_shift)]
        if self.show == "relative":
            whole = [figures.net(overall), figures.crude(overall)]
        else:
            whole = [figures.expected(overall, self.expected)]
        if not self.group:
            return [*whole]
        together = [replace(plot, title=f"{plot.title}: all groups together") for plot in whole]
        if self.show == "relative":
            return [*figures.net_by_group(groups, self.group, text.headline_time(overall)), *together]
        return [*figures.expected_by_group(groups, self.expected), *together]
