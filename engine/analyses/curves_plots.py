"""The figures of the `curves` analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from engine.analyses.curves_text import by_group, survival_name
from engine.analyses.request import Years
from engine.curves.curve import Curve
from engine.curves.figures import curve_line, numbers_at_risk, share_axis, time_axis
from engine.curves.grouped import GroupedCurves
from engine.errors import Refusal
from engine.results.figures import Axis, Dash, Line, Plot
from engine.results.phrases import capitalised

MOST_STEPS = 40
DASHES = tuple(Dash)


class AxisChoice(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    min: Years | None = None
    max: Years | None = None
    step: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None

    def limits(self, name: str, lowest: float, highest: float) -> tuple[float, float]:
        lowest, highest = lowest if self.min is None else self.min, highest if self.max is None else self.max
        if lowest >= highest:
            raise Refusal(f"The {name} axis must end after it begins.")
        if self.step is not None and (highest - lowest) / self.step > MOST_STEPS:
            raise Refusal(f"The {name} axis would have more than {MOST_STEPS} steps.", "Choose a larger step.")
        return lowest, highest

    def of_shares(self, name: str, title: str, highest: float) -> Axis:
        if max(self.min or 0, self.max or 0, self.step or 0) > 1:
            raise Refusal(f"The {name} axis cannot go beyond 100%.", "In a study file, 100% is written 1.")
        return share_axis(title, self.limits(name, 0.0, highest), self.step)


@dataclass(frozen=True, slots=True)
class Look:
    time: AxisChoice
    survival: AxisChoice
    incidence: AxisChoice
    bands: bool
    censor_marks: bool


def plots(curves: GroupedCurves, look: Look) -> list[Plot]:
    cohort, wording = curves.cohort, curves.cohort.wording
    begin = cohort.landmark
    since, until = look.time.limits("time", begin, curves.end if curves.end > begin else begin + 1)
    x = time_axis(until, wording.start, since=since, step=look.time.step)
    survival = {group.label if curves.by else "All patients": group.survival for group in curves.groups}
    at_risk = numbers_at_risk(survival, x, begin)
    shading = "Shading shows 95% confidence intervals." if look.bands else ""

    def lines(drawn: Mapping[str, Curve], censor_marks: bool = False) -> list[Line]:
        return [
            curve_line(
                curve,
                label,
                place,
                dash=DASHES[place % len(DASHES)],
                band=look.bands,
                censor_marks=censor_marks,
                since=max(since, begin),
                until=until,
            )
            for place, (label, curve) in enumerate(drawn.items())
            if curve.end >= since and until > begin
        ]

    def incidence_plot(name: str, title: str, drawn: Mapping[str, Curve]) -> Plot:
        marks = lines(drawn)
        highest = max((np.nanmax([line.y, *(line.band or ())], initial=0) for line in marks), default=1)
        y = look.incidence.of_shares("incidence", "cumulative incidence", min(np.floor(highest * 10 + 1) / 10, 1.0))
        return Plot(name, title, x, y, marks, at_risk, note=shading)

    y = look.survival.of_shares("survival", survival_name(curves), 1.0)
    note = f"{shading} Small marks show where follow-up ended." if look.censor_marks else shading
    title = f"{capitalised(survival_name(curves))}{by_group(curves)} (Kaplan-Meier)"
    figures = [Plot("survival", title, x, y, lines(survival, look.censor_marks), at_risk, note=note.strip())]
    if len(cohort.causes) > 1 and curves.by is None:
        drawn = {capitalised(wording.cause(name)): curve for name, curve in curves.groups[0].incidence.items()}
        figures.append(incidence_plot("incidence", "Cumulative incidence of each outcome", drawn))
    elif len(cohort.causes) > 1:
        for name in cohort.causes:
            title = f"{capitalised(wording.cause(name))}: cumulative incidence{by_group(curves)}"
            figures.append(
                incidence_plot(f"incidence_{name}", title, {g.label: g.incidence[name] for g in curves.groups})
            )
    return figures
