"""Reading a SEER*Stat export: a dictionary, and a data file beside it."""

import csv
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from engine.columns import Column, Labels, Numbers
from engine.errors import Refusal
from engine.files import protect, read_bytes, reading
from engine.progress import Progress
from engine.sheets.delimited import open_text
from engine.sheets.limits import check_size
from engine.sheets.words import ByHeading
from engine.trends.grouped_file import GroupedFile
from engine.trends.series import Statistic

LARGEST_DATA = 200_000_000
DATA_ENDINGS = (".txt", ".csv", ".tsv", ".dat")
PACKED_ENDINGS = (".gz", ".txt.gz", ".csv.gz")
DELIMITERS = {"tab": "\t", "comma": ",", "semi-colon": ";", "semicolon": ";", "space": " "}
STATISTICS = {
    "relative survival": Statistic.RELATIVE,
    "cause-specific survival": Statistic.CAUSE_SPECIFIC,
    "observed survival": Statistic.OVERALL,
}
HEADINGS = {"interval": "Interval", "alive": "Alive at Start", "died": "Died", "lost": "Lost to Followup"}
PAGE, LIFE_PAGE = "Page type", "Life Page"
EXPORT_AGAIN = "Export the survival matrix from SEER*Stat again, with its detailed life tables, by 12-month intervals."


class Dictionary:
    """The .dic file. It is nearly INI, but keys repeat and labels hold any character."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self._sections: dict[str, dict[str, str]] = {}
        section: dict[str, str] = {}
        for line in map(str.strip, open_text(content, None)):
            if line.startswith("[") and line.endswith("]"):
                section = self._sections.setdefault(line[1:-1].casefold(), {})
            elif "=" in line:
                key, value = line.split("=", 1)
                section[key.strip().casefold()] = value.strip().strip('"')

    def section(self, name: str) -> dict[str, str]:
        return self._sections.get(name.casefold(), {})

    def option(self, key: str, known: Sequence[str], default: str = "") -> str:
        options = self.section("Session Options") | self.section("Export Options")
        value = options.get(key.casefold(), default)
        if value.casefold() not in known:
            said = f'has "{key}={value}"' if value else f'does not give "{key}"'
            raise Refusal(f'"{self.name}" {said}, which cannot be used for trends.', EXPORT_AGAIN)
        return value.casefold()

    def is_set(self, key: str) -> bool:
        return self.option(key, ("true", "false"), "false") == "true"

    @property
    def variables(self) -> list[str]:
        names = self.section("Life Page Variables")
        numbered = {int(found[1]): name for key, name in names.items() if (found := re.fullmatch(r"var(\d+)name", key))}
        return [numbered[number] for number in sorted(numbered)]


def dictionary_beside(path: Path) -> Path | None:
    """The dictionary of an export, given either of its two files."""
    if path.suffix.casefold() == ".dic":
        return path
    ending = next((end for end in (*PACKED_ENDINGS[::-1], *DATA_ENDINGS) if path.name.casefold().endswith(end)), None)
    found = _beside(path, path.name[: -len(ending)], [".dic"]) if ending and path.is_file() else None
    # A table that was tidied in Excel and saved as .csv beside the export is not the export.
    return found if found and _beside(path, found.stem, DATA_ENDINGS) in (path, None) else None


def read_export(path: Path, progress: Progress) -> GroupedFile:
    dictionary_bytes = read_bytes(protect(path))
    dictionary = Dictionary(path.name, dictionary_bytes)
    names = ByHeading({name: name for name in dictionary.variables})
    if absent := [heading for heading in HEADINGS.values() if heading not in names]:
        raise Refusal(f'"{path.name}" describes no life table with a column "{absent[0]}".', EXPORT_AGAIN)
    dictionary.option("MonthsPerInterval", ["12"])
    stated = dictionary.option("Statistic", list(STATISTICS))
    unit = 100.0 if dictionary.option("RatesDisplayedAs", ("percents", "proportions")) == "percents" else 1.0
    headings = HEADINGS | {"observed": f"{stated} (Interval)", "cumulative": f"{stated} (Cum)"}
    if STATISTICS[stated] is Statistic.RELATIVE:
        headings["expected"] = "Expected Survival (Interval)"
        if headings["expected"] not in names:
            raise Refusal(f'"{path.name}" has no column "{headings["expected"]}".', EXPORT_AGAIN)
    roles = {role: names[heading] for role, heading in headings.items() if heading in names}

    data_name, data = _data_of(path, dictionary)
    records = dict(_life_pages(data_name, data, dictionary, progress))
    if not records:
        raise Refusal(f'"{data_name}" has no rows of the page type "{LIFE_PAGE}".', EXPORT_AGAIN)
    rows = np.array(list(records))
    cells = {name: [record[place] for record in records.values()] for place, name in enumerate(dictionary.variables)}
    variables = [name for name in names if name.casefold() != PAGE.casefold()]
    variables = variables[: variables.index(roles["interval"])]
    coded = dictionary.option("Variable format", ("numeric", "labels", "quotedlabels", "quoted labels"), "numeric")
    columns: ByHeading[Column] = ByHeading()
    for name in variables:
        columns[name] = _labels(cells[name], dictionary.section(f"Format={name}"), coded == "numeric")
    codes = {label: code for code, label in dictionary.section("Format=Interval").items()}
    cells[roles["interval"]] = [codes.get(cell, cell) for cell in cells[roles["interval"]]]
    numbers = {}
    for role, name in roles.items():
        progress(0.9, "Reading the export")
        place = f'"{name}" of "{data_name}"'
        values = [_number(cell, role in HEADINGS, row, place) for row, cell in zip(records, cells[name], strict=True)]
        columns[name] = numbers[name] = Numbers(np.array(values))

    database = dictionary.section("System").get("database name")
    return GroupedFile(
        name=path.name,
        checksum=hashlib.sha256(dictionary_bytes + data).hexdigest(),
        rows=rows,
        columns=columns,
        roles=roles | _year_role({name: columns[name].as_labels() for name in variables}),
        numbers=numbers.__getitem__,
        labels=lambda name: columns[name].as_labels(),
        notes=[f"Exported from SEER*Stat (US National Cancer Institute). Database: {database or 'not named'}."],
        statistic=STATISTICS[stated],
        variables=variables,
        units=dict.fromkeys(("expected", "observed", "cumulative"), unit),
    )


def _beside(path: Path, stem: str, endings: Sequence[str]) -> Path | None:
    with reading(path):
        files = {file.name.casefold(): file for file in path.parent.iterdir()}
    return next((files[name] for end in endings if (name := (stem + end).casefold()) in files), None)


def _data_of(path: Path, dictionary: Dictionary) -> tuple[str, bytes]:
    endings = PACKED_ENDINGS + DATA_ENDINGS if dictionary.is_set("GZipped") else DATA_ENDINGS + PACKED_ENDINGS
    file = _beside(path, path.stem, endings)
    if file is None:
        raise Refusal(
            f'"{path.name}" only describes an export. Its data file, "{path.stem}{endings[0]}", is not beside it.',
            "Put both files in one folder, with the same name before the full stop.",
        )
    with reading(file):
        check_size(file.stat().st_size, f'"{file.name}" takes')
    data = read_bytes(protect(file))
    if file.suffix.casefold() == ".gz":
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_DATA + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise Refusal(f'"{file.name}" is damaged and cannot be unpacked.', EXPORT_AGAIN) from error
    if len(data) > LARGEST_DATA:
        raise Refusal(f'"{file.name}" holds more than {LARGEST_DATA // 10**6} MB.', "Export fewer groups at a time.")
    return file.name, data


def _life_pages(name: str, data: bytes, dictionary: Dictionary, progress: Progress) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and cells. Other pages may share the file, with other columns."""
    delimiter = DELIMITERS[dictionary.option("Field delimiter", list(DELIMITERS), "tab")]
    blank_is_two_cells = delimiter == " " and dictionary.option("Missing character", ("space", "period")) == "space"
    variables, pages = dictionary.variables, dictionary.section(f"Format={PAGE}")
    paged = variables[0].casefold() == PAGE.casefold()
    lines = data.count(b"\n") + 1
    try:
        for row, record in enumerate(csv.reader(open_text(data, None), delimiter=delimiter), 1):
            if row % 5000 == 0:
                progress(0.9 * min(row / lines, 1), "Reading the export")
            cells = [cell.strip() for cell in (_single_blanks(record) if blank_is_two_cells else record)]
            if not any(cells) or cells[0].casefold() == variables[0].casefold():
                continue
            page = pages.get(cells[0], cells[0])
            if paged and page != LIFE_PAGE and page.endswith("Page"):
                continue
            if len(cells) < len(variables) or any(cells[len(variables) :]) or (paged and page != LIFE_PAGE):
                raise Refusal(
                    f'Row {row} of "{name}" does not fit the {len(variables)} columns that "{dictionary.name}" lists.',
                    "The two files must come from the same export, unedited and without flags.",
                )
            yield row, cells
    except (csv.Error, UnicodeError) as error:
        raise Refusal(f'"{name}" is not the text that "{dictionary.name}" describes.', EXPORT_AGAIN) from error


def _single_blanks(record: list[str]) -> Iterator[str]:
    cells = iter(record)
    for cell in cells:
        yield cell
        if not cell:
            next(cells, None)


def _labels(cells: list[str], meanings: dict[str, str], coded: bool) -> Labels:
    """In the dictionary's order."""
    labels = Labels.of(meanings.get(cell, cell) if coded else cell for cell in cells)
    return labels.with_levels(dict.fromkeys([*meanings.values(), *labels.levels])).without_empty_levels()


def _number(cell: str, is_count: bool, row: int, place: str) -> float:
    if cell in ("", ".", "NA"):
        return np.nan
    grouped = is_count and re.fullmatch(r"[1-9]\d{0,2}([,.\s]\d{3})+", cell)
    try:
        return float(re.sub(r"\D", "", cell) if grouped else cell.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise Refusal(f'Row {row} has "{cell[:40]}" in {place}, which is not a number.', EXPORT_AGAIN) from None


def _year_role(variables: dict[str, Labels]) -> dict[str, str]:
    """The variable whose labels are years. Of several, the one whose name speaks of diagnosis."""
    dated = [
        name
        for name, labels in variables.items()
        if 2 * sum(bool(re.fullmatch(r"(19|20)\d\d", level)) for level in labels.levels) > len(labels.levels)
    ]
    if len(dated) > 1:
        dated = [name for name in dated if re.search(r"(?i)diag|dx", name)]
    return {"year": dated[0]} if len(dated) == 1 else {}
