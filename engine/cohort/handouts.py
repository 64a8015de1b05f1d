"""Workbooks for whoever keeps the registry: a blank template, and the list of problems to correct."""

from pathlib import Path

from engine.cohort.cohort import Source
from engine.errors import Refusal
from engine.files import save_bytes
from engine.progress import Progress, silent
from engine.sheets.xlsx_writer import Heading, Prose, Value, Worksheet, xlsx_bytes

_TEMPLATE = {
    "patient_id": "A code that is different for each patient.",
    "sex": "Male or Female.",
    "birth_date": "A date. Write dates with the year first, as in 1950-03-27, and they cannot be misread.",
    "diagnosis_date": "The day on which follow-up starts. Rename it surgery_date if it starts at surgery.",
    "last_contact_date": "The day of death, or the last day on which the patient was known to be alive.",
    "status": "Alive, Died of cancer or Died of other cause.",
    "stage": "Add a column like this for each thing known at the start. Leave a cell empty if it is not known.",
}


def save_template(path: Path) -> None:
    formats = ["yyyy-mm-dd" if name.endswith("_date") else "General" for name in _TEMPLATE]
    patients = Worksheet("Patients", [20] * len(formats), formats, [[Heading(name) for name in _TEMPLATE]], 1, 1)
    # In one column, so that the notes are never taken for the table.
    notes: list[list[Value]] = [[Heading("Fill in the sheet Patients, with one row for each patient.")]]
    notes += [[Prose(f"{name}: {advice}")] for name, advice in _TEMPLATE.items()]
    save_bytes(path, xlsx_bytes([patients, Worksheet("Notes", [110], ["General"], notes, len(notes))], silent))


def save_problems(source: Source, path: Path, progress: Progress) -> None:
    if path.exists() and path.name.casefold() == source.file.casefold():
        raise Refusal(f'"{path.name}" is the name of the spreadsheet itself.', "Save the list under another name.")
    ids = source.columns[source.roles["id"]].as_labels() if "id" in source.roles else None
    rows: list[list[Value]] = [[Heading(text) for text in ("Row", "ID", "Column", "Problem", "Effect")]]
    for problem in source.problems:
        code = -1 if ids is None else ids.codes[source.rows.searchsorted(problem.row)]
        patient = ids.levels[code] if ids is not None and code >= 0 else None
        rows.append([problem.row, patient, problem.column, problem.reason, problem.effect])
    sheet = Worksheet("Problems", [8, 16, 24, 70, 24], ["General"] * 5, rows, len(rows), 1)
    save_bytes(path, xlsx_bytes([sheet], progress))
