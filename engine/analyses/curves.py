"""The `curves` analysis: Kaplan-Meier survival and cumulative incidence, by group."""

from typing import Annotated

import msgspec
import numpy as np

from engine.analyses import curves_tables, curves_text
from engine.analyses.curves_plots import AxisChoice, Look, plots
from engine.analyses.request import Context, Findings, Request, Years
from engine.cohort.selection import from_landmark
from engine.curves.figures import default_times
from engine.curves.grouped import grouped_curves
from engine.errors import Refusal
from engine.prediction.wording import ALL_CAUSES
from engine.progress import Progress, portion
from engine.results.result import Result


class CurvesRequest(Request, frozen=True, kw_only=True, tag="curves"):
    group: str | None = None
    times: Annotated[tuple[Years, ...], msgspec.Meta(max_length=1000)] = ()
    survived: Years = 0.0
    rmst_to: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None
    cause: str = ALL_CAUSES
    strata: str | None = None
    bands: bool = True
    censor_marks: bool = True
    time_axis: AxisChoice = AxisChoice()
    survival_axis: AxisChoice = AxisChoice()
    incidence_axis: AxisChoice = AxisChoice()

    def run(self, context: Context, progress: Progress) -> Findings:
        cohort = self.patients(context, progress).complete(name for name in (self.group, self.strata) if name)
        cohort = from_landmark(cohort, self.survived)
        if self.rmst_to is not None and self.rmst_to <= cohort.landmark:
            raise Refusal("The restricted mean must reach beyond the years already survived.", "Choose a later time.")
        cause = ALL_CAUSES if self.cause == "each" else self.cause
        curves = grouped_curves(cohort, self.group, cause, self.strata, portion(progress, 0, 0.9))
        progress(0.9, "Drawing the curves")
        times = np.array(self.times or default_times(curves.end, curves.first_entry), float)
        rmst_to = curves.last_shared(times) if self.rmst_to is None else self.rmst_to
        look = Look(self.time_axis, self.survival_axis, self.incidence_axis, self.bands, self.censor_marks)
        figures = plots(curves, look)
        return Findings(
            Result(
                title=curves_text.title(curves),
                headline=curves_text.headline(curves, times),
                figures=figures,
                tables=curves_tables.tables(curves, times, rmst_to, portion(progress, 0.93, 1)),
                cautions=list(curves_text.cautions(curves, times)),
                notes=list(curves_text.notes(curves)),
                methods=curves_text.methods(curves),
                samples=[cohort.sample()],
            )
        )
