"""A parametric model's average prediction, drawn over the curves of the patients it was fitted to."""

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.columns import take
from engine.curves.aalen_johansen import incidence_curve
from engine.curves.curve import tally
from engine.curves.figures import curve_line, numbers_at_risk, share_axis, time_axis
from engine.curves.kaplan_meier import survival_curve
from engine.fitting.checks import events_named
from engine.fitting.fit import Fit
from engine.prediction.model import Meaning
from engine.progress import Progress
from engine.results.figures import Dash, Line, Mark, Plot

_MOST_RANKED = 20_000
_MOST_AVERAGED = 1_000


def fit_against_observed(fit: Fit, status: IntArray, progress: Progress, observed: Line | None = None) -> Plot:
    """`status` is 0, or k for the model's k-th outcome. `observed` replaces the Kaplan-Meier curve."""
    cohort, model = fit.cohort, fit.model
    start, end = model.span
    times = start + (end - start) * np.linspace(0, 1, 61) ** 2  # closest where the curves bend most
    risks = _mean_risks(fit, times)
    progress(0.5, "Comparing the fit with what was observed")
    counts = tally(cohort.time, status, cohort.entry)
    survival = survival_curve(counts)
    of = f"{cohort.wording.event_free}: " if len(model.outcomes) > 1 else ""
    marks: list[Mark] = [
        observed or curve_line(survival, f"{of}Kaplan-Meier", None, censor_marks=False, since=start, until=end),
        Line(f"{of}model", times, 1 - risks.sum(axis=1), 0, Dash.DASHED),
    ]
    notes = ["The dashed curve is the average prediction for these patients."]
    if len(model.outcomes) > 1:
        notes = ["Dashed curves are the average prediction for these patients, and grey ones what was observed."]
        for place, outcome in enumerate(model.outcomes):
            incidence = incidence_curve(counts, place + 1)
            marks.append(curve_line(incidence, "", None, censor_marks=False, since=start, until=end))
            marks.append(Line(cohort.wording.cause(outcome), times, risks[:, place], place + 1, Dash.DASHED))
    if len(cohort) > _MOST_AVERAGED:
        notes.append(f"The average is over {_MOST_AVERAGED:,} of them, spread evenly across the range of risk.")
    if cohort.entry is not None and (cohort.entry > start).any():
        notes.append("Patients who entered late are a selected group, so the curves may differ though the fit is good.")
    share = "patients" if len(model.outcomes) > 1 else cohort.wording.event_free
    net = model.meaning is Meaning.NET
    axis = time_axis(end, cohort.wording.start, since=start)
    return Plot(
        "fit_against_observed",
        "Fitted and observed "
        + (f"net survival, for {events_named(cohort, model.outcomes[0])}" if net else "outcomes"),
        axis,
        share_axis("net survival" if net else share),
        marks,
        numbers_at_risk({"All": survival}, axis),
        note=" ".join(notes),
    )


def _mean_risks(fit: Fit, times: FloatArray) -> FloatArray:
    size = len(fit.cohort)
    rows = np.arange(size) if size <= _MOST_RANKED else np.random.default_rng(0).choice(size, _MOST_RANKED, False)
    patients = fit.cohort.take(rows).patients(fit.columns)
    if patients and size > _MOST_AVERAGED:
        order = np.argsort(fit.model.risk(patients, times[-1:])[:, 0, 0])
        patients = take(patients, order[((np.arange(_MOST_AVERAGED) + 0.5) * len(rows) / _MOST_AVERAGED).astype(int)])
    return np.asarray(fit.model.risk(patients, times).mean(axis=0))
