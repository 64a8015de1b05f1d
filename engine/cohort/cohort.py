"""The checked table of patients that every analysis starts from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import BoolArray, DateArray, FloatArray, IntArray
from engine.columns import Column, Labels
from engine.errors import Question, Refusal, Unanswered
from engine.prediction.wording import ALL_CAUSES, Wording
from engine.results.phrases import suggestion
from engine.results.result import Exclusion, Sample
from engine.sheets.read_column import Problem
from engine.sheets.words import heading_among

SEXES = ("male", "female")


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """What was read from the file. Every subset of a cohort shares it."""

    file: str  # its name, without the folder
    checksum: str
    rows: IntArray  # Excel's number for each line of `columns`
    columns: Mapping[str, Column]  # derived ones too
    roles: Mapping[str, str] = field(default_factory=dict)  # "id", "status", "age", "sex"... -> column
    questions: Mapping[str, tuple[Question, ...]] = field(default_factory=dict)  # asked when that column is used
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()  # rules applied in reading
    simulated: bool = False
    sex_question: Question | None = None  # asked by `Cohort.coded_sex`
    faults: Mapping[str, Refusal] = field(default_factory=dict)  # raised when that column is used

    def heading(self, name: str) -> str:
        """The column that `name` stands for, though it may differ in case or spacing."""
        found = heading_among(name, self.columns)
        if found is None:
            raise Refusal(f'"{self.file}" has no column "{name}".', suggestion(name, self.columns))
        return found


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Cohort:
    """Times are years from each patient's start date."""

    source: Source
    lines: IntArray  # each patient's place in the source
    time: FloatArray
    status: IntArray  # 0 for event-free, k for causes[k - 1]
    causes: tuple[str, ...]  # the first is the main one
    entry: FloatArray | None = None
    landmark: float = 0.0  # everyone was event-free then, and nobody's entry is earlier
    start: DateArray | None = None
    age: FloatArray | None = None  # exact, at the start (completed years plus a half); NaN where unknown
    sex: Labels | None = None  # with the levels SEXES; read it through `coded_sex`, which asks about unknown codes
    country: Labels | None = None
    wording: Wording = field(default_factory=Wording)
    exclusions: tuple[Exclusion, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def rows(self) -> IntArray:
        """As Excel numbers them."""
        return self.source.rows[self.lines]

    @property
    def person_years(self) -> float:
        return float(self.time.sum() - (0.0 if self.entry is None else self.entry.sum()))

    def column(self, name: str) -> Column:
        return self.patients([name])[name]

    def patients(self, names: Iterable[str]) -> dict[str, Column]:
        """These columns for these patients. A column's open questions are asked here, when it is first needed."""
        headings = {name: self.source.heading(name) for name in names}
        for heading in headings.values():
            if heading in self.source.faults:
                raise self.source.faults[heading]
        questions = {q.key: q for heading in headings.values() for q in self.source.questions.get(heading, ())}
        if questions:
            raise Unanswered(list(questions.values()))
        return {name: self.source.columns[heading].take(self.lines) for name, heading in headings.items()}

    def coded_sex(self) -> Labels:
        """Each patient's sex, with the levels SEXES. What codes such as 1 and 2 mean is asked here, when needed."""
        if self.source.sex_question is not None:
            raise Unanswered([self.source.sex_question])
        if self.sex is None:
            raise Refusal(
                f'This needs each patient\'s sex, and no column of "{self.source.file}" was chosen for it.',
                'Choose it among the cohort\'s columns (the key "sex" in a study file).',
            )
        return self.sex

    def events(self, cause: str = ALL_CAUSES) -> BoolArray:
        return self.status > 0 if cause == ALL_CAUSES else np.equal(self.status, self.cause_code(cause))

    def cause_code(self, cause: str) -> int:
        if cause not in self.causes:
            raise Refusal(f'The cohort has no cause "{cause}".', suggestion(cause, [ALL_CAUSES, *self.causes]))
        return self.causes.index(cause) + 1

    def take(self, which: BoolArray | IntArray) -> "Cohort":
        """Some of the patients, as for one group. To record why the others went, use `leave_out`."""
        return replace(
            self,
            lines=self.lines[which],
            time=self.time[which],
            status=self.status[which],
            entry=None if self.entry is None else self.entry[which],
            start=None if self.start is None else self.start[which],
            age=None if self.age is None else self.age[which],
            sex=None if self.sex is None else self.sex.take(which),
            country=None if self.country is None else self.country.take(which),
        )

    def leave_out(self, which: BoolArray, reason: str) -> "Cohort":
        if not which.any():
            return self
        if which.all():
            raise Refusal(f"No patients are left: all {len(self):,} would be left out ({reason}).")
        return replace(self.take(~which), exclusions=(*self.exclusions, Exclusion(reason, self.rows[which])))

    def complete(self, names: Iterable[str]) -> "Cohort":
        """Those with a value in each of these columns."""
        cohort = self
        for name in self.patients(names):
            cohort = cohort.leave_out(cohort.column(name).missing, f'no value in "{name}"')
        return cohort

    def groups(self, name: str | None, most: int = 20) -> dict[str, "Cohort"]:
        """The patients at each level of a column, in its order; without a column, everyone as "all".

        Those with no value are in no group: call `complete` first, so that they are counted.
        """
        if name is None:
            return {"all": self}
        labels = self.column(name).as_labels().without_empty_levels()
        if len(labels.levels) > most:
            raise Refusal(
                f'"{name}" has {len(labels.levels):,} different values, too many to compare as groups.',
                f"Group it into at most {most} bands or levels first.",
            )
        return {level: self.take(labels.codes == code) for code, level in enumerate(labels.levels)}

    def sample(self, role: str = "") -> Sample:
        return Sample(self.source.file, self.source.checksum, len(self), self.exclusions, self.source.simulated, role)
