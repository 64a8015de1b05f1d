"""The figures of a validation."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import FloatArray
from engine.curves.figures import numbers_at_risk, share_axis, time_axis
from engine.numerics.inference import Z95
from engine.results.figures import Area, Axis, Dash, Figure, Forest, ForestRow, Guide, Line, Mark, Plot, Points
from engine.results.phrases import years
from engine.validation.assessment import Assessment, Performance
from engine.validation.breakdowns import OverTime
from engine.validation.validated import Validated

DASHES = tuple(Dash)
_HISTOGRAM_BARS, _HISTOGRAM_HEIGHT = 40, 0.15
_MOST_HORIZONS_DRAWN = 4


def figures(found: Validated) -> Iterator[Figure]:
    assessment, main = found.assessment, found.assessment.main
    if main is None:
        return
    others = [each for each in assessment.estimable if each is not main][1 - _MOST_HORIZONS_DRAWN :]
    yield _calibration(assessment, main)
    if np.isfinite(main.auc.apparent):
        yield _auc_over_time(found)
    if found.over_time is not None:
        yield _risk_groups(assessment, found.over_time, main)
    if np.isfinite(main.auc.apparent) and not assessment.effort.quick:
        yield _roc(assessment, [main, *others])
        yield _decision_curve(assessment, main)
    yield from (_calibration(assessment, each) for each in others)
    if found.subgroups:
        yield _subgroups(found, main)


def risk_limits(*values: FloatArray) -> tuple[float, float]:
    """From zero to a round figure above all that is drawn. Net risks may stray below zero."""
    known = np.concatenate([np.zeros(1), *(each[np.isfinite(each)] for each in values)])
    top = next((top for top in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8) if known.max() <= top), 1.0)
    return max(float(np.floor(known.min() * 10)) / 10, -0.5), top


def group_names(count: int) -> list[str]:
    names = {1: ["All"], 2: ["Lower risk", "Higher risk"], 3: ["Lowest risk", "Middle", "Highest risk"]}
    return names.get(count, ["Lowest risk", "Second", "Third", "Highest risk"])


def _apparent(assessment: Assessment) -> str:
    return "" if assessment.overlap.external else " Not corrected for optimism."


def _calibration(assessment: Assessment, performance: Performance) -> Plot:
    groups, risk, smooth = performance.calibration, performance.accuracy.risk, performance.smooth
    observed, outcome = groups.observed, assessment.scored.outcome
    nearly_highest = risk[performance.accuracy.ranking.order[[len(risk) * 99 // 100]]]
    bottom, top = risk_limits(nearly_highest, groups.predicted, observed.estimate, observed.upper)
    counts = np.bincount(np.clip((risk * (_HISTOGRAM_BARS / top)).astype(np.intp), 0, _HISTOGRAM_BARS - 1))
    heights = np.append(counts, 0) / counts.max() * _HISTOGRAM_HEIGHT * top
    edges = np.arange(len(heights)) * top / _HISTOGRAM_BARS
    marks: list[Mark] = [Area("", edges, np.full(len(edges), bottom), bottom + heights, None, steps=True), Guide()]
    if smooth is not None:
        marks.append(Line("", smooth.predicted, smooth.observed, 1))
    marks.append(Points("", groups.predicted, observed.estimate, 0, (observed.lower, observed.upper)))
    note = (
        f"Points are {len(groups.sizes)} groups of predicted risk, with 95% intervals"
        f"{', and the line is a smooth fit' if smooth else ''}. Below the diagonal the model predicts too much; "
        f"above it, too little. The bars show the spread of the predictions.{_apparent(assessment)}"
    )
    return Plot(
        f"calibration_{performance.time:g}",
        f"Calibration at {years(performance.time)}",
        share_axis(f"predicted {outcome.risk_name}", (bottom, top)),
        share_axis("observed", (bottom, top)),
        marks,
        square=True,
        note=note,
    )


def _auc_over_time(found: Validated) -> Plot:
    assessment, course = found.assessment, found.over_time
    marks: list[Mark] = [Guide(y=0.5, label="Chance")]
    note = "Points are the chosen horizons, with 95% intervals"
    note += ", corrected for optimism." if assessment.optimism else "."
    lowest = [0.45]
    if course is not None:
        lower, upper = (np.clip(course.auc + sign * Z95 * course.auc_se, 0, 1) for sign in (-1, 1))
        label = found.sides[0] or ("" if assessment.overlap.external else "Apparent")
        marks.append(Line(label, course.times, course.auc, 0, band=(lower, upper)))
        note += f" The line has a pointwise 95% band.{_apparent(assessment).replace('Not', 'It is not')}"
        lowest += course.auc[np.isfinite(course.auc)].tolist()
    sides = [(assessment, "" if course else found.sides[0])]
    sides += [(found.rival.assessment, found.sides[1])] if found.rival else []
    end = max(each.time for each in assessment.estimable)
    for colour, (side, label) in enumerate(sides):
        if shown := [each for each in side.estimable if np.isfinite(each.auc.estimate)]:
            times, auc, lower, upper = np.array([(each.time, each.auc.estimate, *each.auc.limits) for each in shown]).T
            times += colour * 0.012 * end  # so that the two sides' intervals do not hide each other
            marks.append(Points(label, times, auc, colour, (np.maximum(lower, 0), np.minimum(upper, 1))))
            lowest.append(auc.min())
    axis = time_axis(end * 1.02, assessment.scored.outcome.wording.start, since=assessment.scored.survived)
    limits = (float(np.floor(min(lowest) * 10)) / 10, 1.0)
    return Plot("auc_over_time", "AUC over time", axis, Axis("AUC", limits, 0.1), marks, note=note)


def _risk_groups(assessment: Assessment, course: OverTime, main: Performance) -> Plot:
    scored, end = assessment.scored, float(course.times[-1])
    names, times = group_names(len(course.groups.observed)), np.append(scored.survived, course.times)
    lines = []
    for colour, (name, observed) in enumerate(zip(names, course.groups.observed, strict=True)):
        lines.append(observed.line(name, colour, end))
        lines.append(Line("", times, np.append(0.0, course.predicted[:, colour]), colour, Dash.DASHED))
    axis = time_axis(end, scored.outcome.wording.start, since=scored.survived)
    return Plot(
        "risk_groups",
        "Predicted and observed by risk group",
        axis,
        share_axis(scored.outcome.risk_name, risk_limits(*(line.y for line in lines))),
        lines,
        numbers_at_risk({name: group.curve for name, group in zip(names, course.groups.observed, strict=True)}, axis),
        note=f"Dashed lines are predicted; solid lines are observed ({scored.observed.estimator}), with 95% bands. "
        f"The groups are of about equal size, by predicted risk at {years(main.time)}.",
    )


def _roc(assessment: Assessment, performances: Sequence[Performance]) -> Plot:
    shown = [each for each in performances if np.isfinite(each.auc.apparent)]
    lines = [Line(years(each.time), *each.accuracy.roc(), place, DASHES[place]) for place, each in enumerate(shown)]
    note = "Each point is a threshold of predicted risk. The further above the diagonal, the better."
    x, y = share_axis("false positives: 1 − specificity"), share_axis("true positives: sensitivity")
    return Plot("roc", "ROC curves", x, y, [Guide(), *lines], square=True, note=note + _apparent(assessment))


def _decision_curve(assessment: Assessment, main: Performance) -> Plot:
    top = risk_limits(main.calibration.predicted * 1.2)[1]
    thresholds = np.linspace(0, min(top, 0.95), 96)
    model, everyone = (100 * benefit for benefit in main.accuracy.net_benefit(thresholds))
    limits = (-0.15 * float(everyone[0]), 1.1 * float(everyone[0]))
    model, everyone = (np.where(benefit < limits[0], np.nan, benefit) for benefit in (model, everyone))
    marks: list[Mark] = [
        Guide(y=0.0, label="Act for nobody"),
        Line("Act for everyone", thresholds, everyone, None, Dash.DASHED),
        Line("Act by the model", thresholds, model, 0),
    ]
    return Plot(
        "decision_curve",
        f"Decision curve at {years(main.time)}",
        share_axis("risk at which one would act", (0.0, top)),
        Axis("Net benefit per 100 patients", limits),
        marks,
        note=f"The model helps a decision where its line is above both others.{_apparent(assessment)}",
    )


def _subgroups(found: Validated, main: Performance) -> Forest:
    rows = []
    for each in found.subgroups:
        if each.time == main.time:
            risks = np.concatenate([each.observed.estimate, each.observed.lower, each.observed.upper])
            drawn = each.expected > 0 and bool((risks > 0).all())
            ratios = (risks / each.expected).tolist() if drawn else ()
            rows.append(ForestRow(each.level, *ratios) if drawn else ForestRow(each.level, text="not estimable"))
    title = f"Observed over predicted at {years(main.time)}, by {found.group}"
    axis = Axis("Observed / predicted (95% interval)", log=True)
    return Forest("subgroups", title, axis, rows, note="Under 1, the model predicts too much; over 1, too little.")
