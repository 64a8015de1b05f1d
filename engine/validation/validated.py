"""All that one validation found, ready to be put into words, tables and plots."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.prediction.calculator import Calculator
from engine.validation.assessment import Assessment, Measure, auc_difference
from engine.validation.breakdowns import OverTime, Subgroup


@dataclass(frozen=True, slots=True, eq=False)
class Rival:
    """The other side of a comparison."""

    calculator: Calculator
    assessment: Assessment
    paired: bool  # another model on the same patients; else the same model on other patients


@dataclass(frozen=True, slots=True, eq=False)
class Validated:
    calculator: Calculator
    assessment: Assessment
    over_time: OverTime | None
    group: str | None
    subgroups: Sequence[Subgroup]
    rival: Rival | None

    @property
    def sides(self) -> tuple[str, str]:
        """Short names for what is compared."""
        if self.rival is None:
            return "", ""
        if self.rival.paired:
            first, second = self.calculator.title, self.rival.calculator.title
            return (first, second) if first != second else ("First model", "Second model")
        first, second = (each.scored.cohort.source.file for each in (self.assessment, self.rival.assessment))
        return (first, second) if first != second else ("First cohort", "Second cohort")

    def auc_difference(self, time: float) -> Measure:
        """This side's less the rival's."""
        if self.rival and (first := self.assessment.at(time)) and (second := self.rival.assessment.at(time)):
            return auc_difference(first, second, paired=self.rival.paired)
        return Measure()
