"""The one shape of every analysis's answer. The window, the PDF, the workbook and JSON all show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.arrays import IntArray
from engine.results.figures import Figure
from engine.results.tables import Table


@dataclass(frozen=True, slots=True, eq=False)
class Exclusion:
    reason: str  # completes "12 patients were left out: ..."
    rows: IntArray  # as Excel numbers them


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """The patients behind a result: which file, how many were used, and why the others were not."""

    file: str  # its name, without the folder
    checksum: str
    used: int
    exclusions: tuple[Exclusion, ...] = ()
    simulated: bool = False
    role: str = ""  # where a result has several: "Fitted on", "Validated on"


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    title: str
    headline: str  # the finding, in a plain sentence or two
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    cautions: Sequence[str] = ()  # shown above the figures: what could mislead
    notes: Sequence[str] = ()  # shown below the tables: rules applied, and credits
    methods: str = ""  # a paragraph fit for a paper
    samples: Sequence[Sample] = ()
    simulated_model: bool = False  # a model that it used was fitted to simulated patients

    @property
    def simulated(self) -> bool:
        return self.simulated_model or any(sample.simulated for sample in self.samples)

    def table(self, name: str) -> Table:
        return {table.name: table for table in self.tables}[name]
