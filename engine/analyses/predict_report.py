"""A model's predictions as a Result, showing only what its kind of risk supports."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.arrays import FloatArray
from engine.curves.figures import share_axis, time_axis
from engine.prediction.averages import MeanRisk
from engine.prediction.calculator import Calculator
from engine.prediction.model import Meaning
from engine.results.display import percent_text
from engine.results.figures import Axis, Line, Mark, Plot, Points
from engine.results.phrases import capitalised, years
from engine.results.result import Result, Sample
from engine.results.tables import LIMITS, TIME_FIELD, Field, Row, Style, Table

_METHODS = {
    "": "Predictions were made for the stated profiles.",
    "within": "Each patient's prediction was averaged over the cohort, or within each group.",
    "adjusted": "Adjusted curves were standardised: every patient was given each level of the group in turn, with "
    "their other values unchanged, and the predictions were averaged.",
}


@dataclass(frozen=True, slots=True, eq=False)
class Forecast:
    """For one profile or group. Risks are shaped times x (outcomes + 1), the last being every outcome together."""

    label: str
    times: FloatArray
    values: MeanRisk
    grid: FloatArray
    curve: FloatArray
    band: MeanRisk | None
    restricted_mean: float | None


def predict_result(
    calculator: Calculator,
    forecasts: Sequence[Forecast],
    start: float,
    rmst_to: float | None,
    averaged: str,
    sample: Sample | None,
    cautions: Sequence[str],
) -> Result:
    model, wording = calculator.model, calculator.wording
    has_survival = model.meaning is not Meaning.ONE_AMONG_OTHERS
    by_cause = not has_survival or len(model.outcomes) > 1
    net = model.meaning is Meaning.NET
    survival = "net survival" if net else wording.event_free
    axis = time_axis(float(forecasts[0].grid[-1]), wording.start, since=start)
    figures = [_plot("survival", "Predicted survival", axis, survival, forecasts, None)] if has_survival else []
    tables = [_survival_table(forecasts, survival)] if has_survival else []
    if by_cause:
        for place, cause in enumerate(model.outcomes):
            title = f"Predicted risk: {wording.cause(cause)}"
            figures.append(_plot(f"risk_{cause}", title, axis, wording.cause(cause), forecasts, place))
        tables.append(_risk_table(forecasts, model.outcomes))
    if rmst_to is not None:
        tables.append(_mean_table(forecasts, start, rmst_to, "Net years" if net else f"Years {wording.event_free}"))
    notes = [f"The figures are for patients still {wording.event_free} at {years(start)}."] if start > 0 else []
    if net:
        cautions = [*cautions, f"These figures apply as if no other cause of {wording.event} existed."]
    if averaged == "adjusted":
        notes.append("Adjusted curves allow only for what is in the model. They do not show what a treatment does.")
    return Result(
        title=f"Predictions from {calculator.title}",
        headline=_headline(calculator, forecasts, start, survival if has_survival else ""),
        figures=figures,
        tables=tables,
        cautions=cautions,
        notes=notes,
        methods=f"{_METHODS[averaged]} Where the model has variances, 95% intervals are by the delta method on the "
        "log-log scale, with the patients' values held fixed.",
        samples=[sample] if sample else [],
        simulated_model=calculator.origin.simulated,
    )


def _headline(calculator: Calculator, forecasts: Sequence[Forecast], start: float, survival: str) -> str:
    times, wording = forecasts[0].times, calculator.wording
    place = int(abs(times - calculator.headline_at).argmin())
    shares = [1 - one.values.risk[place, -1] if survival else one.values.risk[place, 0] for one in forecasts]
    ranked = [
        (percent_text(share, 0), one.label)
        for share, one in sorted(zip(shares, forecasts, strict=True), key=lambda pair: pair[0])
    ]
    (low, lowest), (high, highest) = ranked[0], ranked[-1]
    amount = low if len(ranked) == 1 else f"from {low} ({lowest}) to {high} ({highest})"
    what = f"to have {wording.cause(calculator.model.outcomes[0])}" if not survival else f"to be {wording.event_free}"
    if calculator.model.meaning is Meaning.NET:
        what += f", if no other cause of {wording.event} existed"
    among = f", among those {wording.event_free} at {years(start)}" if start > 0 else ""
    return f"At {years(times[place])} after {wording.start}{among}, the model expects {amount} {what}."


def _plot(name: str, title: str, x: Axis, y_title: str, forecasts: Sequence[Forecast], cause: int | None) -> Plot:
    """Survival, or with `cause` that outcome's risk."""

    def shown(risks: FloatArray) -> FloatArray:
        return 1 - risks[:, -1] if cause is None else risks[:, cause]

    def limits(mean: MeanRisk) -> tuple[FloatArray, FloatArray]:
        return (shown(mean.upper), shown(mean.lower)) if cause is None else (shown(mean.lower), shown(mean.upper))

    marks: list[Mark] = []
    for colour, one in enumerate(forecasts):
        label = one.label if len(forecasts) > 1 else ""
        marks.append(Line(label, one.grid, shown(one.curve), colour, band=limits(one.band) if one.band else None))
        if one.band is None:
            marks.append(Points("", one.times, shown(one.values.risk), colour, limits(one.values)))
    return Plot(name, title, x, share_axis(y_title), marks)


def _survival_table(forecasts: Sequence[Forecast], survival: str) -> Table:
    rows: list[Row] = [
        {
            "group": one.label,
            "time": float(time),
            "estimate": 1 - one.values.risk[place, -1],
            "se": one.values.se[place, -1],
            "lower": 1 - one.values.upper[place, -1],
            "upper": 1 - one.values.lower[place, -1],
        }
        for one in forecasts
        for place, time in enumerate(one.times)
    ]
    estimate = Field("estimate", f"{capitalised(survival)} (95% interval)", Style.PERCENT, limits=LIMITS)
    return Table("survival", "Predicted survival", (Field("group", "For"), TIME_FIELD, estimate), rows)


def _risk_table(forecasts: Sequence[Forecast], outcomes: Sequence[str]) -> Table:
    rows: list[Row] = [
        {"group": one.label, "cause": cause, "time": float(time), "estimate": one.values.risk[place, k]}
        | {key: getattr(one.values, key)[place, k] for key in ("se", "lower", "upper")}
        for one in forecasts
        for k, cause in enumerate(outcomes)
        for place, time in enumerate(one.times)
    ]
    estimate = Field("estimate", "Risk (95% interval)", Style.PERCENT, limits=LIMITS)
    return Table(
        "risk", "Predicted risk by cause", (Field("group", "For"), Field("cause", "Cause"), TIME_FIELD, estimate), rows
    )


def _mean_table(forecasts: Sequence[Forecast], start: float, to: float, label: str) -> Table:
    rows: list[Row] = [
        {"group": one.label, "from": start, "to": to, "estimate": one.restricted_mean} for one in forecasts
    ]
    title = f"Restricted mean, from {start:g} to {years(to)}"
    return Table("restricted_mean", title, (Field("group", "For"), Field("estimate", label, Style.NUMBER)), rows)
