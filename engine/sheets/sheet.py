"""A table of typed columns, with the questions and problems found in reading them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.columns import Column, Dates, Labels, Numbers
from engine.errors import Question, Refusal
from engine.progress import Progress, portion, silent
from engine.results.phrases import counted, rows_text, suggestion
from engine.sheets.choices import Kind, ReadingChoices
from engine.sheets.date_readings import DateEvidence, DateReadings, date_readings
from engine.sheets.dates import read_dates
from engine.sheets.grid import Cells, Grid
from engine.sheets.kinds import holds_codes, kind_question, likely_kind
from engine.sheets.labels import read_labels
from engine.sheets.layout import Layout
from engine.sheets.missing_codes import code_question, suspected_codes
from engine.sheets.numbers import DecimalMark, NumberReadings, number_readings, read_numbers
from engine.sheets.read_column import Problem, ReadColumn
from engine.sheets.units import without_unit
from engine.sheets.words import ByHeading, Item, folded, heading_among


@dataclass(frozen=True, slots=True, eq=False)
class FoundTable:
    """A file's table, before its columns are typed."""

    file: str  # its name, without the folder
    checksum: str
    sheets: tuple[str, ...]
    grid: Grid
    layout: Layout


class Sheet:
    """`columns` has each column as the type it seems to be; `numbers`, `dates` and `labels` impose a type."""

    def __init__(self, table: FoundTable, choices: ReadingChoices, progress: Progress) -> None:
        self.table = table
        self.rows: IntArray = table.grid.rows[table.layout.lines]  # as Excel numbers them
        self.units: dict[str, str] = {}  # typed after each number of a column
        self._choices = choices
        self._cells: dict[str, Cells] = {}
        self._number_readings: dict[str, NumberReadings] = {}
        self._date_readings: dict[str, DateReadings] = {}
        self._labels: dict[str, ReadColumn[Labels]] = {}
        self._types = self._by_heading(choices.types)
        self._marks = self._by_heading(choices.decimal_marks)
        self._codes = self._by_heading(choices.missing_codes)
        names = list(table.layout.places)
        kinds: dict[str, Kind] = {}
        for done, name in enumerate(names):
            step = portion(progress, 0.7 * done / len(names), 0.7 * (done + 1) / len(names))
            step(0.0, "Reading the columns")
            kinds[name] = self._examine(name, step)
        self._date_evidence = DateEvidence.of(self._date_readings.values())
        self._usual_marks = self._marks_in_use()
        self.read: dict[str, ReadColumn[Column]] = {}
        for done, name in enumerate(names):
            step = portion(progress, 0.7 + 0.3 * done / len(names), 0.7 + 0.3 * (done + 1) / len(names))
            step(0.0, "Reading the columns")
            self.read[name] = self._read_as(name, kinds[name], step)
        self.columns = _columns_of(self.read)

    @property
    def questions(self) -> dict[str, tuple[Question, ...]]:
        """To be asked when that column is used."""
        return {name: read.questions for name, read in self.read.items() if read.questions}

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The cells that could not be read, which count as missing."""
        return tuple(problem for name, read in self.read.items() for problem in self.problems_in(name, read))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.layout.notes, *(note for read in self.read.values() for note in read.notes))

    @cached_property
    def hidden(self) -> BoolArray:
        return np.isin(self.rows, self.table.grid.hidden_rows)

    @cached_property
    def faults(self) -> dict[str, Refusal]:
        """Why a column cannot be used at all."""
        grid, faults = self.table.grid, {}
        for name, place in self.table.layout.places.items():
            rows = np.array(grid.uncalculated.get(grid.letters[place], ()), np.int64)
            if len(rows) and len(rows := rows[np.isin(rows, self.rows)]):
                faults[name] = Refusal(
                    f'"{name}" holds {counted(len(rows), "formula")} that were never calculated ({rows_text(rows)}).',
                    f'Open "{self.table.file}" in Excel and save it; that stores the results.',
                )
        return faults

    def with_readings(self, read: dict[str, ReadColumn[Column]]) -> "Sheet":
        """The same sheet, once its columns have been read as their roles require."""
        sheet = copy(self)
        sheet.read, sheet.columns = read, _columns_of(read)
        return sheet

    def heading(self, name: str) -> str:
        found = heading_among(name, self.table.layout.places)
        if found is None:
            raise Refusal(f'"{self.table.file}" has no column "{name}".', suggestion(name, self.table.layout.places))
        return found

    def problems_in(self, name: str, read: ReadColumn[Column]) -> list[Problem]:
        return [Problem(int(self.rows[line]), name, why, left_out=False) for line, why in read.unreadable.items()]

    def numbers(self, name: str, lowest: float = -np.inf, highest: float = np.inf) -> ReadColumn[Numbers]:
        """A value beyond the bounds is not asked about as a possible code: the caller will reject it anyway."""
        read = read_numbers(name, self._cells[name], self._as_numbers(name), self._marks.get(name), self._usual_marks)
        if unit := self.units.get(name):
            read = replace(read, notes=(*read.notes, f'The unit "{unit}" was taken off the values of "{name}".'))
        if name in self._codes:
            return read
        values = read.column.values
        codes = [code for code in suspected_codes(values) if lowest <= code <= highest]
        asked = [code_question(name, codes, values, self.rows)] if codes else []
        return replace(read, questions=(*read.questions, *asked))

    def dates(self, name: str) -> ReadColumn[Dates]:
        order, swapped = self._choices.date_order, self._choices.day_month_swapped
        return read_dates(name, self._cells[name], self.as_dates(name), self._date_evidence, order, swapped)

    def labels(self, name: str, progress: Progress = silent) -> ReadColumn[Labels]:
        if name not in self._labels:
            self._labels[name] = read_labels(name, self._cells[name], progress)
        return self._labels[name]

    def written(self, name: str) -> Labels:
        """Every value as a label, marks such as "NA" too."""
        return read_labels(name, self._cells[name], silent, keep_marks=True).column

    def as_dates(self, name: str, progress: Progress = silent) -> DateReadings:
        if name not in self._date_readings:
            self._date_readings[name] = date_readings(self._cells[name], self.table.grid.dates_from_1904, progress)
        return self._date_readings[name]

    def _as_numbers(self, name: str, progress: Progress = silent) -> NumberReadings:
        if name not in self._number_readings:
            self._number_readings[name] = number_readings(self._cells[name], progress)
        return self._number_readings[name]

    def _examine(self, name: str, progress: Progress) -> Kind:
        cells = self.table.grid.columns[self.table.layout.places[name]].take(self.table.layout.lines)
        if codes := {folded(code) for code in self._codes.get(name, ())}:
            cells = cells.only(cells.which(lambda value: folded(value) not in codes, portion(progress, 0, 0)))
        if self._types.get(name) != "label":
            cells, self.units[name] = without_unit(cells)
        self._cells[name] = cells
        kind = self._types.get(name) or likely_kind(cells)
        if kind == "date":
            self.as_dates(name, progress)
        if kind == "number" and holds_codes(cells, self._as_numbers(name, progress)) and name not in self._types:
            return "label"
        return kind

    def _marks_in_use(self) -> set[DecimalMark]:
        marks = {mark for readings in self._number_readings.values() for mark in readings.marks}
        return marks or (set() if self.table.grid.separator == ";" else {"."})

    def _read_as(self, name: str, kind: Kind, progress: Progress) -> ReadColumn[Column]:
        if kind != "number":
            return self.dates(name) if kind == "date" else self.labels(name, progress)
        read = self.numbers(name)
        doubt = None if name in self._types else kind_question(name, self._cells[name], self._as_numbers(name))
        return replace(read, questions=(doubt,)) if doubt else read

    def _by_heading(self, answers: dict[str, Item]) -> dict[str, Item]:
        return {self.heading(name): answer for name, answer in answers.items()}


def _columns_of(read: dict[str, ReadColumn[Column]]) -> ByHeading[Column]:
    return ByHeading({name: found.column for name, found in read.items()})
