"""The tables of a validation."""

from collections.abc import Iterator
from math import nan

import numpy as np

from engine.analyses.validate_text import not_estimable
from engine.cohort.cohort import Cohort
from engine.columns import Labels, Numbers, Patients
from engine.curves.curve import Estimates
from engine.curves.table_one import MOST_LEVELS, table_one
from engine.prediction.input_checks import range_text
from engine.progress import Progress
from engine.results.phrases import years
from engine.results.tables import PATIENTS_FIELD, TIME_FIELD, Cells, Field, Row, Style, Table
from engine.validation.assessment import Assessment, Measure, Performance
from engine.validation.scored import Scored
from engine.validation.validated import Validated

OBSERVED = Field("observed", "Observed (95% interval)", Style.PERCENT, limits=("observed_lower", "observed_upper"))
EXPECTED = Field("expected", "Predicted", Style.PERCENT)
THRESHOLDS = np.arange(1, 20) / 20


def tables(found: Validated, progress: Progress) -> Iterator[Table]:
    assessment = found.assessment
    yield _metrics(assessment)
    if found.rival is not None:
        yield _comparison(found)
    if assessment.estimable:
        yield _agreement(assessment)
    if any(np.isfinite(each.harrell.estimate) for each in assessment.estimable):
        yield _concordance(assessment)
    yield _calibration(assessment)
    if found.subgroups:
        yield _subgroups(found)
    if assessment.estimable and not assessment.effort.quick:
        yield Table("net_benefit", "Net benefit", (), [row for each in assessment.estimable for row in _benefit(each)])
    if found.over_time is not None:
        course = found.over_time
        points = zip(course.times.tolist(), course.auc.tolist(), course.auc_se.tolist(), strict=True)
        yield Table("auc_over_time", "AUC over time", (), [{"time": t, "auc": a, "auc_se": se} for t, a, se in points])
    if not assessment.effort.quick:
        yield _characteristics(found, progress)
    if (outside := outside_range(assessment.scored)).rows:
        yield outside


def observed_cells(observed: Estimates, place: int = 0) -> Cells:
    values = (observed.estimate, observed.se, observed.lower, observed.upper)
    keys = ("observed", "observed_se", "observed_lower", "observed_upper")
    return {key: float(value[place]) for key, value in zip(keys, values, strict=True)}


def outside_range(scored: Scored) -> Table:
    rows: list[Row] = []
    for each in scored.eligible.outside:
        column = scored.eligible.inputs[each.input.name]
        lines = np.intersect1d(each.lines, scored.cohort.lines, assume_unique=True)
        assert isinstance(column, Numbers)
        about = {"input": each.input.name, "range": range_text(each.input)}
        found = zip(scored.cohort.source.rows[lines].tolist(), column.values[lines].tolist(), strict=True)
        rows += [{"row": row, "value": value, **about} for row, value in found]
    fields = (
        Field("row", "Row", Style.WHOLE),
        Field("input", "Input"),
        Field("value", "Value", Style.NUMBER),
        Field("range", "Fitted range"),
    )
    title = "Patients outside the fitted range"
    return Table("outside_range", title, fields, rows, "They were scored as they are.", lists_patients=True)


def _measure_cells(key: str, measure: Measure, *, corrected: bool = False, least: float = 0.0) -> Cells:
    """Limits from a standard error are kept within what the measure can be, unless the estimate is not."""
    lower, upper = measure.limits
    if least == 0 and 0 <= measure.estimate <= 1:
        lower, upper = max(lower, 0.0), min(upper, 1.0)
    cells: Cells = {key: measure.estimate, f"{key}_se": measure.se, f"{key}_lower": lower, f"{key}_upper": upper}
    if len(measure.draws):
        cells[f"{key}_median"] = measure.median
    return cells | ({f"{key}_apparent": measure.apparent} if corrected else {})


def _with_limits(key: str, label: str, decimals: int = 3) -> Field:
    return Field(key, label, Style.NUMBER, decimals, (f"{key}_lower", f"{key}_upper"))


def _kind(assessment: Assessment, *, correctable: bool = True) -> str:
    """How a column's heading ends."""
    if assessment.overlap.external:
        return ""
    return ", corrected" if assessment.optimism and correctable else ", apparent"


def _metrics(assessment: Assessment) -> Table:
    corrected, rows = assessment.optimism is not None, []
    for time in assessment.times:
        each = assessment.at(time)
        row: Cells = {"time": time}
        for key in ("auc", "brier", "ipa"):
            measure = getattr(each, key) if each else Measure()
            row |= _measure_cells(key, measure, corrected=corrected, least=-np.inf if key == "ipa" else 0.0)
        if each is None:
            row |= {"observed": nan, "expected": nan, "reason": not_estimable(assessment.scored, time)}
        else:
            horizon = each.accuracy.horizon
            row |= observed_cells(each.observed) | {"expected": each.expected, "seconds": each.seconds}
            row |= {"n": len(each.accuracy.risk), "events": horizon.cases, "event_free": horizon.event_free}
        rows.append(row | {"corrected": corrected})
    kind = _kind(assessment)
    fields = [
        TIME_FIELD,
        EXPECTED,
        OBSERVED,
        _with_limits("auc", f"AUC{kind}"),
        _with_limits("brier", f"Brier score{kind}"),
    ]
    fields.append(Field("ipa", f"Gain over no model{kind}", Style.PERCENT))
    if corrected:
        fields.insert(4, Field("auc_apparent", "AUC, apparent", Style.NUMBER, 3))
        fields.insert(6, Field("brier_apparent", "Brier, apparent", Style.NUMBER, 3))
    note = (
        "An AUC of 0.5 is no better than chance and 1 is perfect. The Brier score is the mean squared error: "
        "lower is better. The gain is the share by which it betters giving everyone the same risk."
    )
    return Table("metrics", "Performance", tuple(fields), rows, note)


def _agreement(assessment: Assessment) -> Table:
    rows = []
    for each in assessment.estimable:
        horizon, test, observed = each.accuracy.horizon, each.test, each.observed
        row: Cells = {"time": each.time, "events": horizon.cases, "event_free": horizon.event_free}
        for key, value in (("", observed.estimate), ("_lower", observed.lower), ("_upper", observed.upper)):
            row[f"oe_ratio{key}"] = float(value[0]) / each.expected if each.expected > 0 else nan
        if not assessment.effort.quick:
            row |= _measure_cells("slope", Measure(each.slope.apparent, each.slope.se), least=-np.inf)
            row["mean_gap"] = each.smooth.mean_gap if each.smooth else nan
        if assessment.optimism and each is assessment.main:
            row["slope_corrected"] = each.slope.estimate
        row |= {"test": test.name, "chisq": test.chisq, "df": test.df, "p": test.p}
        row["hosmer_lemeshow_chisq"] = each.calibration.hosmer_lemeshow
        rows.append(row | {"greenwood_nam_dagostino_chisq": each.calibration.greenwood_nam_dagostino})
    fields = [
        TIME_FIELD,
        Field("events", f"{assessment.scored.cohort.wording.event_noun.capitalize()}s", Style.COUNT),
        Field("event_free", "Still followed", Style.COUNT),
        _with_limits("oe_ratio", "Observed / predicted", 2),
        _with_limits("slope", f"Slope{_kind(assessment, correctable=False)}", 2),
        Field("slope_corrected", "Slope, corrected", Style.NUMBER),
        Field("mean_gap", "Mean gap", Style.PERCENT),
        Field("p", "Test's p", Style.P_VALUE),
    ]
    tests = " or ".join(dict.fromkeys(each.test.name for each in assessment.estimable))
    note = (
        "The ratio and the slope are ideally 1; a slope under 1 says that the predictions are too extreme. The mean "
        f"gap is that between the smooth curve and the diagonal. The test, across the groups of risk, is {tests}'s: "
        "in a large cohort it detects gaps too small to matter."
        f"{_corrected_at(assessment)}"
    )
    return Table("agreement", "Agreement of predicted and observed risk", _present(fields, rows), rows, note)


def _concordance(assessment: Assessment) -> Table:
    rows = []
    for each in assessment.estimable:
        row: Cells = {"time": each.time}
        for key, measure in (("harrell_c", each.harrell), ("uno_c", each.uno)):
            row |= _measure_cells(key, Measure(measure.apparent, measure.se))
            if assessment.optimism and each is assessment.main:
                row[f"{key}_corrected"] = measure.estimate
        rows.append(row)
    fields = [TIME_FIELD]
    for key, name in (("harrell_c", "Harrell's C"), ("uno_c", "Uno's C")):
        fields.append(_with_limits(key, f"{name}{_kind(assessment, correctable=False)}"))
        fields.append(Field(f"{key}_corrected", f"{name}, corrected", Style.NUMBER, 3))
    note = "The share of pairs in which the patient with the higher risk had the event first, up to each time."
    if assessment.scored.observed.competing:
        note += " A competing event counts as never having this one."
    return Table("concordance", "Concordance", _present(fields, rows), rows, note + _corrected_at(assessment))


def _corrected_at(assessment: Assessment) -> str:
    if not (assessment.optimism and assessment.main) or len(assessment.estimable) == 1:
        return ""
    return f" The correction for optimism is worked out at {years(assessment.main.time)} only."


def _calibration(assessment: Assessment) -> Table:
    rows: list[Row] = []
    for each in assessment.estimable:
        groups = each.calibration
        for place, (size, predicted) in enumerate(zip(groups.sizes.tolist(), groups.predicted.tolist(), strict=True)):
            about: Cells = {"time": each.time, "group": place + 1, "n": size, "expected": predicted}
            rows.append(about | observed_cells(groups.observed, place))
    fields = (TIME_FIELD, Field("group", "Group", Style.WHOLE), PATIENTS_FIELD, EXPECTED, OBSERVED)
    note = (
        "Groups run from the lowest predicted risk to the highest; patients with equal risks stay together. "
        "A group has no estimate if nobody in it was followed that long."
    )
    return Table("calibration", "Calibration by groups of risk", fields, rows, note)


def _benefit(performance: Performance) -> Iterator[Row]:
    model, everyone = performance.accuracy.net_benefit(THRESHOLDS)
    for threshold, ours, theirs in zip(THRESHOLDS.tolist(), model.tolist(), everyone.tolist(), strict=True):
        yield {"time": performance.time, "threshold": threshold, "model": ours, "everyone": theirs}


def _subgroups(found: Validated) -> Table:
    rows = []
    for each in found.subgroups:
        row: Cells = {"group": each.level, "time": each.time, "n": each.size, "events": each.cases}
        row |= {"expected": each.expected, "brier": each.brier}
        rows.append(row | observed_cells(each.observed) | _measure_cells("auc", each.auc))
    kind = _kind(found.assessment, correctable=False)
    events = Field("events", f"{found.assessment.scored.cohort.wording.event_noun.capitalize()}s", Style.COUNT)
    fields = (Field("group", str(found.group)), TIME_FIELD, PATIENTS_FIELD, events, EXPECTED, OBSERVED)
    scores = (_with_limits("auc", f"AUC{kind}"), Field("brier", f"Brier score{kind}", Style.NUMBER, 3))
    note = "Patients within a subgroup are more alike than the whole cohort, so its AUC is usually lower."
    return Table("subgroups", f"Performance by {found.group}", (*fields, *scores), rows, note)


def _comparison(found: Validated) -> Table:
    assert found.rival is not None
    sides, rows = (found.assessment, found.rival.assessment), []
    for time in found.assessment.times:
        row: Cells = {"time": time}
        for key, side in zip(("first", "second"), sides, strict=True):
            each = side.at(time)
            row |= _measure_cells(f"{key}_auc", each.auc if each else Measure())
            row[f"{key}_brier"] = each.brier.estimate if each else nan
            row[f"{key}_expected"] = each.expected if each else nan
            row[f"{key}_observed"] = float(each.observed.estimate[0]) if each else nan
        rows.append(row | _measure_cells("difference", found.auc_difference(time), least=-1))
    first, second = (f"{name}{_kind(side)}" for name, side in zip(found.sides, sides, strict=True))
    fields = (TIME_FIELD, _with_limits("first_auc", first), _with_limits("second_auc", second))
    title = f"AUC of the two {'models' if found.rival.paired else 'cohorts'}"
    return Table("comparison", title, (*fields, _with_limits("difference", "Difference")), rows)


def _characteristics(found: Validated, progress: Progress) -> Table:
    scored, overlap = found.assessment.scored, found.assessment.overlap
    columns: dict[str, tuple[Cohort, Patients]] = {"These patients": (scored.cohort, scored.patients)}
    given = {name: scored.patients[name] for name in scored.eligible.inputs}
    # Hundreds of strata, such as hospitals, would bury the rest.
    names = [name for name, one in given.items() if not isinstance(one, Labels) or len(one.levels) <= MOST_LEVELS]
    if found.rival is not None and not found.rival.paired:
        both = (scored, found.rival.assessment.scored)
        columns = {name: (side.cohort, side.patients) for name, side in zip(found.sides, both, strict=True)}
    elif overlap.fit is not None and not overlap.shared:
        names = [name for name in names if name in overlap.fit.columns]
        columns["Those it was fitted to"] = (overlap.fit.cohort, overlap.fit.cohort.patients(names))
    groups = {label: {name: patients[name] for name in names} for label, (_, patients) in columns.items()}
    return table_one(groups, [cohort for cohort, _ in columns.values()], name="characteristics", progress=progress)


def _present(fields: list[Field], rows: list[Cells]) -> tuple[Field, ...]:
    return tuple(field for field in fields if any(field.key in row for row in rows))
