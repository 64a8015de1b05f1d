"""An import in progress: the file as read with the choices so far, and what still stands between it and a cohort."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from engine.cohort.choices import CohortChoices
from engine.cohort.cohort import Cohort
from engine.cohort.loading import cohort_from
from engine.cohort.meanings import OutcomeValue, listed_values, with_meaning
from engine.cohort.proposals import proposed_outcome, proposed_roles
from engine.cohort.remembered import remembered_choices
from engine.errors import Refusal
from engine.progress import Progress, portion
from engine.sheets.choices import ReadingChoices
from engine.sheets.formats import open_file
from engine.sheets.reading import find_table
from engine.sheets.sheet import FoundTable, Sheet
from engine.sheets.summaries import ColumnSummary, summaries
from engine.sheets.words import heading_among

_FINDING = ("sheet", "header_row", "separator", "encoding")
_BY_COLUMN = ("types", "decimal_marks", "missing_codes")


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    choices: CohortChoices
    sheet: Sheet
    summaries: list[ColumnSummary]
    outcome_values: list[OutcomeValue]
    cohort: Cohort | None  # without its problem rows, whether or not the user has agreed to that yet
    obstacle: Refusal | None  # why there is no cohort
    notice: str = ""  # where the choices came from

    @property
    def ready(self) -> bool:
        return self.cohort is not None and (self.choices.problem_rows is not None or not self.rows_left_out)

    @property
    def rows_left_out(self) -> int:
        return sum(problem.left_out for problem in self.cohort.source.problems) if self.cohort else 0


def first_draft(path: Path, earlier: CohortChoices | None, progress: Progress) -> Draft:
    """`earlier` are the study's choices for this cohort, which may have been made for another file."""
    file = open_file(path, progress)
    choices = earlier or CohortChoices(file=str(path))
    notice = ""
    if earlier is not None and earlier.checksum != file.checksum:
        is_same_path = Path(earlier.file) == path
        if earlier.checksum is not None or not is_same_path:
            sheet = earlier.sheet if earlier.sheet in file.sheets else None
            choices = replace(earlier.for_another_file(), sheet=sheet, header_row=None, separator=None, encoding=None)
            notice = (
                f"{'This file has changed since the study was saved' if is_same_path else 'This is another file'}. "
                "Its roles and labels were kept; answers that depend on the file are asked again."
            )
    simulated = choices.simulated or "simulated" in path.stem.casefold()
    choices = replace(choices, file=str(path), checksum=file.checksum, simulated=simulated)
    table = find_table(file, choices, set(choices.roles.values()), portion(progress, 0, 0.8), ask=False)
    return _fitted(table, choices, notice, portion(progress, 0.8, 1))


def revised(draft: Draft, choices: CohortChoices, progress: Progress) -> Draft:
    """Only the steps that the changed choices bear on are repeated."""

    def changed(keys: tuple[str, ...]) -> bool:
        return any(getattr(choices, key) != getattr(draft.choices, key) for key in keys)

    if changed(_FINDING):
        file = open_file(Path(choices.file), progress)
        table = find_table(file, choices, (), portion(progress, 0, 0.8))
        choices = replace(choices.for_another_file(), checksum=file.checksum)
        return _fitted(table, choices, "", portion(progress, 0.8, 1))
    sheet, described = draft.sheet, draft.summaries
    if changed(ReadingChoices.__struct_fields__):
        sheet = Sheet(sheet.table, choices, portion(progress, 0, 0.7))
        described = summaries(sheet)
    if changed(("status", "cause")):
        choices = _with_proposed_outcomes(sheet, replace(choices, outcomes={}, unknown_outcomes=()))
    return _checked(sheet, described, choices, draft.notice, portion(progress, 0.7, 1))


def _fitted(table: FoundTable, choices: CohortChoices, notice: str, progress: Progress) -> Draft:
    """With the given choices if the table has their columns, or else with remembered or proposed ones."""
    headings = table.layout.places
    roles = {role: heading_among(name, headings) for role, name in choices.roles.items()}
    if not roles or None in roles.values():
        finding = {key: getattr(choices, key) for key in ("file", "checksum", "simulated", *_FINDING)}
        remembered = remembered_choices(headings)
        choices = replace(remembered or CohortChoices(file=""), **finding)
        roles = {role: heading_among(name, headings) for role, name in choices.roles.items()}
        notice = "Roles and labels were remembered from an earlier file with the same columns." if remembered else ""
    present = {
        key: {name: answer for name, answer in getattr(choices, key).items() if heading_among(name, headings)}
        for key in _BY_COLUMN
    }
    choices = replace(choices, sheet=table.grid.sheet if len(table.sheets) > 1 else None, **roles, **present)
    sheet = Sheet(table, choices, portion(progress, 0, 0.7))
    if not roles:
        choices = _with_proposed_outcomes(sheet, replace(choices, **proposed_roles(sheet)))
    return _checked(sheet, summaries(sheet), choices, notice, portion(progress, 0.7, 1))


def _with_proposed_outcomes(sheet: Sheet, choices: CohortChoices) -> CohortChoices:
    for row in _values(sheet, choices):
        if meaning := proposed_outcome(row.value):
            choices = with_meaning(choices, row.value, meaning)
    return choices


def _values(sheet: Sheet, choices: CohortChoices) -> list[OutcomeValue]:
    try:
        return listed_values(sheet, choices)
    except Refusal:  # building the cohort meets the same refusal, and reports it
        return []


def _checked(
    sheet: Sheet, described: list[ColumnSummary], choices: CohortChoices, notice: str, progress: Progress
) -> Draft:
    values = _values(sheet, choices)
    try:
        cohort = cohort_from(sheet, replace(choices, problem_rows="leave_out"), progress)
    except Refusal as refusal:
        return Draft(choices, sheet, described, values, None, refusal, notice)
    return Draft(choices, sheet, described, values, cohort, None, notice)
