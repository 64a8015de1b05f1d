"""Opening grouped data: a spreadsheet or text table, or a SEER*Stat export."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.columns import Labels, Numbers
from engine.errors import Question, Refusal, Unanswered
from engine.progress import Progress
from engine.results.phrases import counted, rows_text
from engine.sheets.choices import ReadingChoices
from engine.sheets.reading import read_sheet
from engine.sheets.words import folded
from engine.trends.grouped_file import ROLES, GroupedFile
from engine.trends.seerstat import dictionary_beside, read_export

# Headings that leave no doubt, with everything but their letters removed.
USUAL_HEADINGS = {
    "year": r"year|yearof(diagnosis|dx)|(diagnosis|dx)year|yydx",
    "interval": r"interval|followup(year|interval)|yearoffollowup",
    "alive": r"(n|number)?alive(at(the)?start)?",
    "died": r"(n|number)?(died|deaths)",
    "lost": r"(n|number)?(lost(tofollowup)?|withdrawn|censored)",
    "expected": r"expected(survival)?(interval)?",
    "observed": r"relative(survival)?interval",
    "cumulative": r"relative(survival)?cum",
}


def open_grouped(path: Path, choices: ReadingChoices, wanted: Iterable[str], progress: Progress) -> GroupedFile:
    """`wanted` are headings that the user has named."""
    if dictionary := dictionary_beside(path):
        return read_export(dictionary, progress)
    try:
        sheet = read_sheet(path, progress=progress, choices=choices, wanted=list(wanted) or list(USUAL_HEADINGS)[:5])
    except Unanswered as stop:
        raise _for_the_analysis(stop.questions) from None

    def numbers(name: str) -> Numbers:
        if name in sheet.faults:
            raise sheet.faults[name]
        if (shares := _percentages(sheet.labels(name).column)) is not None:
            return shares
        # Any count may happen to be 99 or 999. A code among them shows when the counts are added up.
        read = sheet.numbers(name, lowest=0, highest=0)
        if read.questions:
            raise _for_the_analysis(read.questions)
        if problems := sheet.problems_in(name, read):
            more = f" There {'is' if len(problems) == 2 else 'are'} {len(problems) - 1} more." * (len(problems) > 1)
            raise Refusal(
                f'In "{path.name}", row {problems[0].row} of "{name}": {problems[0].reason}.{more}',
                "Correct the cell, or empty it to leave that row out.",
            )
        return read.column

    if len(long := sheet.table.layout.overflowing):
        raise Refusal(
            f'"{path.name}" has more values than headings in {rows_text(sheet.rows[long])}.',
            "Look for a separator inside a value, such as the comma in 1,250, or save the table as .xlsx.",
        )
    notes = list(sheet.table.layout.notes)
    if len(sheet.table.sheets) > 1:
        notes.append(f'The table was read from the sheet "{sheet.table.grid.sheet}".')
    if sheet.hidden.any():
        notes.append(f"The file has {counted(int(sheet.hidden.sum()), 'hidden row')}, read like the others.")
    return GroupedFile(
        name=path.name,
        checksum=sheet.table.checksum,
        rows=sheet.rows,
        columns=sheet.columns,
        roles=_recognised(sheet.columns),
        numbers=numbers,
        labels=lambda name: sheet.labels(name).column,
        sheets=sheet.table.sheets,
        notes=notes,
    )


def _percentages(labels: Labels) -> Numbers | None:
    """Excel writes cells formatted as percentages into a text file with their sign."""
    if not labels.levels or not all(re.fullmatch(r"\d{1,3}([.,]\d+)?\s?%", level) for level in labels.levels):
        return None
    shares = [float(level[:-1].replace(",", ".")) / 100 for level in labels.levels]
    return Numbers(np.array([*shares, np.nan])[labels.codes])


def _recognised(headings: Iterable[str]) -> dict[str, str]:
    letters = {heading: re.sub(r"[\W\d_]", "", folded(heading)) for heading in headings}
    roles = {}
    for role, pattern in USUAL_HEADINGS.items():
        alike = [heading for heading, word in letters.items() if re.fullmatch(pattern, word)]
        alike = [heading for heading in alike if folded(heading) == role] or alike
        if len(alike) == 1:
            roles[role] = alike[0]
    return {role: heading for role, heading in roles.items() if role in ROLES or "expected" in roles}


def _for_the_analysis(questions: Iterable[Question]) -> Unanswered:
    return Unanswered([replace(question, about_cohort=False) for question in questions])
