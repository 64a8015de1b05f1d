"""From a file to its table of typed columns."""

from collections.abc import Collection
from pathlib import Path

from engine.errors import Option, Question, Refusal, Unanswered
from engine.progress import Progress, portion, silent
from engine.results.phrases import quoted
from engine.sheets.choices import ReadingChoices
from engine.sheets.formats import DataFile, open_file
from engine.sheets.layout import find_layout
from engine.sheets.sheet import FoundTable, Sheet

FOUND = ReadingChoices()  # everything is left to be found


def read_sheet(
    path: Path, *, progress: Progress = silent, choices: ReadingChoices = FOUND, wanted: Collection[str] = ()
) -> Sheet:
    """`wanted` are headings known to be in the table, which help to find its sheet and heading row."""
    table = find_table(open_file(path, progress), choices, wanted, portion(progress, 0, 0.85))
    return Sheet(table, choices, portion(progress, 0.85, 1))


def find_table(
    file: DataFile, choices: ReadingChoices, wanted: Collection[str], progress: Progress, *, ask: bool = True
) -> FoundTable:
    """Unless a sheet is chosen, the visible one with the wanted headings, or else with the largest table.

    Several may have those headings. That is a question, unless without `ask` the user will see which was taken.
    """
    visible = [name for name, is_visible in file.sheets.items() if is_visible]
    sheets = [choices.sheet] if choices.sheet or not visible else visible
    tables, refusals = [], []
    for done, sheet in enumerate(sheets):
        step = portion(progress, done / len(sheets), (done + 1) / len(sheets))
        grid = file.grid(sheet, choices.separator, choices.encoding, step)
        try:
            layout = find_layout(grid, choices.header_row, wanted)
            tables.append(FoundTable(file.name, file.checksum, tuple(file.sheets), grid, layout))
        except Refusal as refusal:
            refusals.append(Refusal(f'"{file.name}" cannot be used. {refusal.cause}', refusal.remedy))
    if not tables:
        raise refusals[0]
    fitting = [str(table.grid.sheet) for table in tables if table.layout.count_of(wanted) == len(set(wanted))]
    if ask and wanted and len(fitting) > 1:
        evidence = f'The sheets {quoted(fitting)} of "{file.name}" all have the columns that are needed.'
        options = tuple(Option(f"the sheet {name}", name) for name in fitting)
        raise Unanswered([Question(("sheet",), "Which holds the patients?", evidence, options)])
    return max(tables, key=lambda table: (table.layout.count_of(wanted), table.grid.filled[table.layout.lines].sum()))
