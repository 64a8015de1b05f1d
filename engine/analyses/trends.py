"""The `trends` analysis: the joinpoint model of survival by year of diagnosis."""

from dataclasses import replace
from math import ceil, floor
from typing import Annotated

import msgspec
import numpy as np

from engine.analyses import trends_text
from engine.analyses.matching_request import MatchingRequest
from engine.analyses.population_text import table_notes
from engine.analyses.request import Context, Findings
from engine.analyses.trends_plots import plots
from engine.analyses.trends_tables import tables
from engine.analyses.trends_view import TrendsView
from engine.cohort import selection
from engine.cohort.cohort import Cohort
from engine.cohort.selection import Keep
from engine.curves.grouped import first_entry
from engine.errors import Refusal
from engine.population.checks import coverage
from engine.population.layout import Code, HeaderRow, Quantity
from engine.population.matching import Matched, Matching
from engine.population.sources import match_request
from engine.prediction.life_table import Sex
from engine.prediction.wording import ALL_CAUSES, Wording
from engine.progress import Progress, portion
from engine.results.phrases import counted
from engine.results.result import Result
from engine.sheets.choices import ReadingChoices
from engine.sheets.numbers import DecimalMark
from engine.trends.from_cohort import count_cohort, diagnosis_years
from engine.trends.from_file import ExpectedOver, grouped_data
from engine.trends.group_trend import GroupTrend, group_trend
from engine.trends.grouped_file import GroupedColumns, GroupedFile
from engine.trends.grouped_table import open_grouped
from engine.trends.search import Spacing
from engine.trends.series import MOST_INTERVALS, GroupedData, Selection, Statistic

Year = Annotated[int, msgspec.Meta(ge=0, le=9999)]
Interval = Annotated[int, msgspec.Meta(ge=1, le=MOST_INTERVALS)]
WholeYears = Annotated[int, msgspec.Meta(ge=0, le=MOST_INTERVALS)]
Joinpoints = Annotated[int, msgspec.Meta(ge=0, le=5)]

FILE_KEYS = ("columns", "expected_over", "sheet", "header_row", "separator", "encoding", "decimal_marks", "simulated")
COHORT_KEYS = ("cohort", "keep", "followed_to", "life_table", "cause", "group")


class _LifeTableAnswers(Matching, frozen=True, kw_only=True):
    quantity: Quantity | None = None
    sex_codes: dict[Sex, Code | tuple[Code, ...]] = {}


class TrendsRequest(MatchingRequest, frozen=True, kw_only=True, tag="trends"):
    # From a grouped file...
    file: str | None = None
    checksum: str | None = None
    filter: dict[str, Code | tuple[Code, ...]] = {}
    columns: GroupedColumns = GroupedColumns()
    expected_over: ExpectedOver | None = None
    sheet: str | None = None
    header_row: HeaderRow | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal_marks: dict[str, DecimalMark] = {}
    simulated: bool = False

    # ...or from the cohort.
    life_table: str | tuple[str, ...] | None = None
    cause: str = ALL_CAUSES
    group: str | None = None
    quantity: Quantity | None = None
    sex_codes: dict[Sex, Code | tuple[Code, ...]] = {}

    # The model.
    years: tuple[Year, Year] | None = None
    max_interval: Interval | None = None
    max_joinpoints: Joinpoints = 3
    min_from_start: Interval = 3
    min_between: WholeYears = 2
    min_to_end: Interval = 5
    drop_incomplete_intervals: bool = False
    delete_last_interval: bool = False
    conditional_on: WholeYears = 0
    max_cutpoint: WholeYears = 0

    # What is shown of it.
    projected_years: Annotated[int, msgspec.Meta(ge=0, le=30)] = 5
    trend_years: tuple[Year, Year] | None = None
    survived: WholeYears = 0
    show_intervals: Annotated[tuple[Interval, ...], msgspec.Meta(max_length=10)] = ()
    show_years: Annotated[tuple[Year, ...], msgspec.Meta(max_length=10)] = ()
    show_joinpoints: Joinpoints | None = None
    show_cutpoint: WholeYears | None = None

    def run(self, context: Context, progress: Progress) -> Findings:
        self._refuse_contradictions()
        reading = portion(progress, 0, 0.2)
        if self.file is None:
            data, wording = self._from_cohort(context, reading)
        else:
            data, wording = self._from_file(context, reading), Wording()
        rows = replace(self._selection, conditional_on=max(self._selection.conditional_on, data.landmark))
        groups, unfitted = self._fit(data, rows, portion(progress, 0.2, 0.95))
        progress(0.95, "Drawing the trends")
        view = TrendsView(
            data=data,
            wording=wording,
            groups=groups,
            spacing=self._spacing,
            selection=rows,
            max_cutpoint=self.max_cutpoint,
            survived=max(self.survived, rows.conditional_on),
            projected_years=self.projected_years,
            trend_years=self.trend_years,
            wanted_intervals=self.show_intervals,
            wanted_years=self.show_years,
        )
        return Findings(
            Result(
                title=trends_text.title(view),
                headline=trends_text.headline(view),
                figures=plots(view),
                tables=tables(view),
                cautions=[*data.cautions, *unfitted, *trends_text.cautions(view)],
                notes=[*trends_text.notes(view), *data.notes],
                methods=trends_text.methods(view),
                samples=[data.sample if self.file is None else replace(data.sample, used=view.patients)],
            )
        )

    def open(self, context: Context, progress: Progress) -> GroupedFile:
        assert self.file is not None
        choices = msgspec.convert(self, ReadingChoices, from_attributes=True)
        named = filter(None, msgspec.structs.astuple(self.columns))
        return open_grouped(context.path(self.file), choices, named, progress)

    @property
    def _spacing(self) -> Spacing:
        return msgspec.convert(self, Spacing, from_attributes=True)

    @property
    def _selection(self) -> Selection:
        """The options that every analysis takes count here in whole years."""
        limits = [self.max_interval, None if self.horizon is None else max(floor(self.horizon), 1)]
        return replace(
            msgspec.convert(self, Selection, from_attributes=True),
            max_interval=min(filter(None, limits), default=None),
            conditional_on=max(self.conditional_on, ceil(self.landmark or 0)),
        )

    def _refuse_contradictions(self) -> None:
        blank = TrendsRequest(name="")
        for key in FILE_KEYS if self.file is None else COHORT_KEYS:
            if getattr(self, key) != getattr(blank, key):
                if self.file is None:
                    raise Refusal(f'"{key}" describes a file of grouped data, and none is named.', 'Give its "file".')
                raise Refusal(
                    f'"{key}" applies to a cohort of patients, not to a file of grouped data.',
                    'Choose the file\'s rows with "filter" and "years".',
                )
        for span in (self.years, self.trend_years):
            if span is not None and span[0] >= span[1]:
                raise Refusal(f"The years run from {span[0]} to {span[1]}.", "Give an earlier year, then a later one.")
        if self.life_table and self.cause != ALL_CAUSES:
            raise Refusal("Relative survival counts every death.", "Choose a life table or a cause, not both.")
        if self.cause == "each":
            raise Refusal("Trends follow one cause at a time.", "Name the cause.")
        if self.horizon is not None and self.horizon < 1:
            raise Refusal("Trends need at least one whole year of follow-up.", "Stop follow-up later.")

    def _from_file(self, context: Context, progress: Progress) -> GroupedData:
        file = self.open(context, progress)
        data = grouped_data(file, self.columns, self.filter, self.expected_over)
        if self.checksum not in (None, file.checksum):
            changed = f'"{file.name}" has changed since it was chosen. These results are from the file as it is now.'
            data = replace(data, cautions=[changed, *data.cautions])
        return replace(data, sample=replace(data.sample, simulated=self.simulated))

    def _from_cohort(self, context: Context, progress: Progress) -> tuple[GroupedData, Wording]:
        cohort = self._diagnosed_in_years(self.patients(context, portion(progress, 0, 0.1)))
        rules = [Keep(column=name, values=v if isinstance(v, tuple) else (v,)) for name, v in self.filter.items()]
        cohort = selection.keep(cohort, rules).complete([self.group] if self.group else [])
        matched: Matched | None = None
        if self.life_table:
            answers = msgspec.convert(self, _LifeTableAnswers, from_attributes=True)
            matched = match_request(answers, self.life_table, cohort, context.path, portion(progress, 0.1, 0.2))
            cohort = matched.cohort
        parts = cohort.groups(self.group)
        marks = np.linspace(0.2, 1, len(parts) + 1)
        counts = {
            label: count_cohort(
                part,
                part.events(self.cause),
                matched and matched.of(part),
                self._selection.max_interval,
                portion(progress, marks[place], marks[place + 1]),
            )
            for place, (label, part) in enumerate(parts.items())
        }
        one_cause = self.cause != ALL_CAUSES and len(cohort.causes) > 1
        statistic = Statistic.RELATIVE if matched else Statistic.CAUSE_SPECIFIC if one_cause else Statistic.OVERALL
        reach, actuarial = matched and coverage(matched), all(count.actuarial for count in counts.values())
        data = GroupedData(
            {label: count.series for label, count in counts.items()},
            self.group or "",
            statistic,
            cohort.sample(),
            reach.cautions if reach else (),
            [*trends_text.cohort_notes(cohort, actuarial), *(table_notes(matched, reach) if matched and reach else ())],
            trends_text.cohort_methods(cohort, matched, self.cause if one_cause else None, actuarial),
            landmark=ceil(round(first_entry(cohort), 7)),
        )
        return data, cohort.wording

    def _diagnosed_in_years(self, cohort: Cohort) -> Cohort:
        cohort = selection.with_start_dates(cohort)
        if self.years is None:
            return cohort
        first, last = self.years
        year = diagnosis_years(cohort)
        return cohort.leave_out((year < first) | (year > last), f"{cohort.wording.start} outside {first} to {last}")

    def _fit(self, data: GroupedData, rows: Selection, progress: Progress) -> tuple[list[GroupTrend], list[str]]:
        """The groups that could be fitted, and why the others could not."""
        groups, refusals = [], {}
        marks = np.linspace(0, 1, len(data.groups) + 1)
        for place, (label, series) in enumerate(data.groups.items()):
            step = portion(progress, marks[place], marks[place + 1])
            try:
                shown = {"cutpoint": self.show_cutpoint, "joinpoints": self.show_joinpoints}
                group = group_trend(label, series, rows, self._spacing, self.max_cutpoint, step, **shown)
                if self.survived >= group.last_interval:
                    raise Refusal(
                        f"The model covers only {counted(group.last_interval, 'year')} of follow-up.",
                        "Choose fewer years already survived.",
                    )
                groups.append(group)
            except Refusal as refusal:
                refusals[label] = refusal
        if not groups:
            raise next(iter(refusals.values()))
        return groups, [f"No trend for {label}. {refusal.cause}" for label, refusal in refusals.items()]
