"""A clinic list: every row of a spreadsheet scored with one calculator."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.cohort.choices import TimeUnit
from engine.cohort.follow_up import PER_YEAR
from engine.columns import Column, Dates, Numbers
from engine.errors import Question, Unanswered
from engine.prediction.calculator import Calculator
from engine.prediction.input_checks import CheckedPatients
from engine.prediction.input_matching import InputMatches, input_sources, match_patients
from engine.prediction.inputs import NumberInput
from engine.prediction.life_table import LifeTable
from engine.prediction.list_scores import ListScores, score_list
from engine.prediction.model import Meaning
from engine.prediction.outlook import clock, sentences
from engine.prediction.outlook.calculation import calculate, model_cautions
from engine.prediction.outlook.snapshot import Consultation, Outlook
from engine.prediction.typed_values import date_text, years_by_anniversary
from engine.progress import Progress, portion
from engine.results.phrases import counted, quoted
from engine.results.result import Exclusion, Result, Sample
from engine.results.tables import Cell, Field, Style, Table
from engine.sheets.read_column import ReadColumn
from engine.sheets.sheet import Sheet

Typed = TypeVar("Typed", bound=Column)


@dataclass(frozen=True, slots=True, kw_only=True)
class ListRequest:
    at: float
    survived: float | str  # years for everyone, or a column: of start dates, or of time in `unit`
    unit: TimeUnit | None = None
    inputs: InputMatches
    label: str | None = None  # the column that says who each patient is
    today: dt.date
    population: LifeTable | None = None


@dataclass(frozen=True, slots=True, eq=False)
class ClinicList:
    calculator: Calculator
    request: ListRequest
    checked: CheckedPatients
    survived: FloatArray
    starts: Dates | None
    labels: list[Cell]
    scores: ListScores
    result: Result

    @property
    def scored(self) -> IntArray:
        return np.flatnonzero(self.scores.reasons.missing)

    @property
    def preview(self) -> Table:
        """The workbook's table without the inputs."""
        (table,) = self.result.tables
        return replace(table, fields=tuple(field for field in table.fields if not field.key.startswith("input")))

    def outlooks(self, progress: Progress) -> Iterator[tuple[Outlook, str]]:
        """Each scored patient's, with a label for the page."""
        for done, line in enumerate(scored := self.scored.tolist()):
            progress(done / len(scored), f"Page {done + 1:,} of {len(scored):,}")
            consultation = Consultation(
                answers={name: self._answer(name, line) for name in self.checked.patients},
                survived=float(self.survived[line]),
                start_date=None if self.starts is None else self.starts.values[line].item(),
                at=self.request.at,
            )
            yield calculate(self.calculator, consultation, self.request.population), str(self.labels[line])

    def _answer(self, name: str, line: int) -> str:
        (cell,) = _cells(self.checked.patients[name].take(slice(line, line + 1)))
        if cell is None or not self.checked.asked[name][line]:
            return ""
        return cell if isinstance(cell, str) else repr(cell)


def score_sheet(calculator: Calculator, sheet: Sheet, request: ListRequest, progress: Progress) -> ClinicList:
    """Raises Unanswered where a column that is used allows two readings; `answered` takes the answer."""
    count, sources = len(sheet.rows), input_sources(calculator, sheet.columns, request.inputs)
    questions: list[Question] = []
    unreadable: defaultdict[str, list[int]] = defaultdict(list)

    def used(name: str, read: ReadColumn[Typed]) -> Typed:
        if name in sheet.faults:
            raise sheet.faults[name]
        questions.extend(read.questions)
        for line, why in read.unreadable.items():
            unreadable[f'In "{name}", {why}'.rstrip(".") + "."].append(line)
        return read.column

    columns: dict[str, Column] = {}
    for item in calculator.inputs:
        if item.name in sources and (name := sources[item.name].column) is not None:
            if isinstance(item, NumberInput):
                columns[name] = used(name, sheet.numbers(name, item.minimum, item.maximum))
            else:
                columns[name] = used(name, sheet.labels(name))
    starts = None
    if not isinstance(request.survived, str):
        survived = np.full(count, request.survived)
    elif request.unit is None:
        starts = used(request.survived, sheet.dates(request.survived))
        survived = _years_since(starts, request.today)
        survived = np.floor(survived) if clock.counts_whole_years(calculator) else survived
    else:
        survived = used(request.survived, sheet.numbers(request.survived, 0)).values / PER_YEAR[request.unit]
    if questions:
        raise Unanswered(questions)
    checked = match_patients(calculator, columns, sources, count, survived)
    known = [(text, np.array(lines)) for text, lines in unreadable.items()]
    population = None if request.population is None else (request.population, request.today)
    scores = score_list(calculator, checked, survived, request.at, portion(progress, 0, 0.8), known, population)
    names: list[Cell] = _cells(sheet.written(request.label)) if request.label else [None] * count
    labels: list[Cell] = [name or f"Row {row}" for name, row in zip(names, sheet.rows.tolist(), strict=True)]
    table = _table(calculator, sheet, request, columns, names, survived, scores, portion(progress, 0.8, 1))
    result = _result(calculator, sheet, request, scores, table)
    return ClinicList(calculator, request, checked, survived, starts, labels, scores, result)


def _years_since(starts: Dates, today: dt.date) -> FloatArray:
    days, places = np.unique(starts.values, return_inverse=True)
    return np.array([np.nan if day is None else years_by_anniversary(day, today) for day in days.tolist()])[places]


def _cells(column: Column) -> list[Cell]:
    if isinstance(column, Numbers):
        cells: list[Cell] = np.where(column.missing, np.array(None), column.values).tolist()
        return cells
    labels = column.as_labels()
    texts = [*labels.levels, None]
    return [texts[code] for code in labels.codes.tolist()]


def _table(
    calculator: Calculator,
    sheet: Sheet,
    request: ListRequest,
    inputs: dict[str, Column],
    names: list[Cell],
    survived: FloatArray,
    scores: ListScores,
    progress: Progress,
) -> Table:
    free, *outcomes = sentences.group_names(calculator)
    when, meaning = clock.after(request.at, calculator.wording), calculator.model.meaning
    by = f"by {when}{f', {sentences.net_condition(calculator.wording)}' if meaning is Meaning.NET else ''}"
    risks = [(f"{name} {by}", risk) for name, risk in zip(outcomes, scores.risks.T, strict=True)]
    if meaning is Meaning.COMPLETE:
        risks.insert(0, (f"{free} {when}", np.clip(1 - scores.risks.sum(axis=1), 0, 1)))
    shown: list[tuple[str, Style, list[Cell]]] = [("Row", Style.WHOLE, sheet.rows.tolist())]
    shown += [(request.label, Style.TEXT, names)] if request.label else []
    shown += [(label, Style.PERCENT, _cells(Numbers(risk))) for label, risk in risks]
    shown += [("Why not scored", Style.TEXT, _cells(scores.reasons)), ("Caution", Style.TEXT, _cells(scores.cautions))]
    if clock.asks_survived(calculator):
        shown.append((f"Years since {calculator.wording.start}", Style.TIME, _cells(Numbers(survived))))
    keys = [*(f"result_{at}" for at in range(len(shown))), *(f"input_{at}" for at in range(len(inputs)))]
    shown += [(name, Style.TEXT, _cells(column)) for name, column in inputs.items()]
    fields = tuple(Field(key, label, style, missing="") for key, (label, style, _) in zip(keys, shown, strict=True))
    rows: list[dict[str, Cell]] = []
    for cells in zip(*(cells for _, _, cells in shown), strict=True):
        if not len(rows) % 5000:
            progress(len(rows) / len(sheet.rows), "Listing patients")
        rows.append(dict(zip(keys, cells, strict=True)))
    return Table("patients", "Patients", fields, rows, lists_patients=True)


def _result(calculator: Calculator, sheet: Sheet, request: ListRequest, scores: ListScores, table: Table) -> Result:
    count, reasons = len(sheet.rows), scores.reasons.without_empty_levels()
    scored = int(reasons.missing.sum())
    unscored = f" {counted(count - scored, 'row')} could not be, and each has a reason." if scored < count else ""
    hidden = int(sheet.hidden.sum())
    notes = [f"{counted(hidden, 'row')} hidden in the spreadsheet: these are listed too."] if hidden else []
    if isinstance(request.survived, str) and request.unit is None:
        whole = " in completed years" if clock.counts_whole_years(calculator) else ""
        notes.append(f"Time since {calculator.wording.start} is counted{whole} up to {date_text(request.today)}.")
    for name, source in input_sources(calculator, sheet.columns, request.inputs).items():
        if source.value is not None:
            notes.append(f'For everyone, "{name}" was taken as "{source.value}".')
        notes += [
            f'In "{source.column}", {quoted(map(str, cells))} counted as "{level}".'
            for level, cells in source.levels.items()
        ]
    left_out = (Exclusion("they could not be scored", sheet.rows[~reasons.missing]),) if scored < count else ()
    return Result(
        title=f"Clinic list: {sentences.model_name(calculator)}",
        headline=f"{scored:,} of {counted(count, 'row')} scored.{unscored}",
        tables=(table,),
        cautions=model_cautions(calculator),
        notes=(*notes, *sheet.table.layout.notes, *calculator.limits, *sentences.provenance(calculator)),
        samples=(Sample(sheet.table.file, sheet.table.checksum, scored, left_out),),
        simulated_model=calculator.origin.simulated,
    )
