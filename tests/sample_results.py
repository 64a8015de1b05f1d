"""Figures and Results of every shape, from simulated numbers, for testing and timing how they are shown."""

import numpy as np

from engine.results.figures import Area, AtRisk, Axis, Dash, Forest, ForestRow, Guide, Line, Plot, Points, Remark
from engine.results.result import Exclusion, Result, Sample
from engine.results.tables import Field, Share, Style, Table

YEARS = Axis("Years after diagnosis", (0, 10))
ALIVE = Axis("Alive (%)", (0, 1), percent=True)
CHECKSUM = "0123456789abcdef" * 4


def survival_plot(labels=("Localised", "Regional", "Distant"), patients=150):
    random = np.random.default_rng(1)
    ticks, lines, at_risk = list(range(0, 11, 2)), [], []
    for place, label in enumerate(labels):
        death, loss = random.exponential(25 / (1 + place) ** 1.4, patients), random.uniform(2, 25, patients)
        order = np.argsort(np.minimum(death, loss))
        time, died = np.minimum(death, loss)[order], (death < loss)[order]
        y = np.append(1, np.cumprod(1 - died / np.arange(patients, 0, -1)))
        margin = 2 * np.sqrt(y * (1 - y) / patients)
        band = np.maximum(y - margin, 0), np.minimum(y + margin, 1)
        lines.append(Line(label, np.append(0, time), y, place, steps=True, band=band, censored=time[~died]))
        at_risk.append((label, [int((time >= tick).sum()) for tick in ticks]))
    return Plot(
        "survival", "Survival by stage", YEARS, ALIVE, lines, AtRisk(ticks, at_risk), note="Bands are 95% limits."
    )


def stacked_plot():
    x = np.linspace(0, 10, 60)
    alive, other = np.exp(-x / 9), 0.3 * (1 - np.exp(-x / 9))
    marks = [
        Area("Alive", x, 0 * x, alive, 0),
        Area("Died of the cancer", x, alive, 1 - other, 1),
        Area("Died of something else", x, 1 - other, 1 + 0 * x, 2),
        Guide(x=2, label="Today"),
        Remark("57 in 100", 5, 0.574),
    ]
    return Plot("outcomes", "Outcomes", YEARS, ALIVE, marks)


def calibration_plot():
    x = np.linspace(0.08, 0.8, 10)
    y = x**1.2 + 0.02 * np.sin(40 * x)
    marks = [
        Guide(label="Perfect calibration"),
        Line("Smoothed", x, x**1.2, 1, Dash.SOLID),
        Points("Tenths of risk", x, y, 0, (y - 0.05, y + 0.06)),
    ]
    x_axis, y_axis = Axis("Predicted risk", (0, 1), percent=True), Axis("Observed risk", (0, 1), percent=True)
    return Plot("calibration", "Calibration at 5 years", x_axis, y_axis, marks, square=True)


def residual_plot(count=3000):
    random = np.random.default_rng(2)
    x, grid = random.exponential(2, count), np.linspace(0, 12, 50)
    fitted = np.exp(np.sin(grid / 3) / 2)
    marks = [
        Points("", x, np.exp(random.normal(size=count)), None, faint=True),
        Guide(y=1, label="No effect"),
        Line("Over time", grid, fitted, band=(fitted / 1.5, fitted * 1.5)),
    ]
    return Plot("residuals", "Effect over time", Axis("Years"), Axis("Hazard ratio", log=True), marks)


def forest(variables=3):
    random = np.random.default_rng(3)
    rows = [ForestRow("Age, per 10 years", 1.31, 1.2, 1.43)]
    for variable in range(variables):
        rows += [ForestRow(f"Variable {variable}"), ForestRow("None", text="1 (reference)", indented=True)]
        for level, width in (("Some", 1.3), ("Much", 1.6 if variable != 1 else 500)):
            ratio = float(np.exp(random.normal(0.2, 0.5)))
            rows.append(ForestRow(level, ratio, ratio / width, ratio * width, indented=True))
    return Forest("forest", "Hazard ratios", Axis("Hazard ratio (95% CI)", log=True), rows)


def group_table(count=4):
    fields = (
        Field("group", "Group"),
        Field("n", "Patients", Style.COUNT),
        Field("women", "Women", Style.NUMBER),
        Field("estimate", "Alive at 5 years (95% CI)", Style.PERCENT, limits=("lower", "upper")),
        Field("p", "p", Style.P_VALUE),
    )
    names = ["=1+1", "<b>bold</b>"]
    rows = [
        {
            "group": names[index] if index < len(names) else f"Group {index}",
            "n": 3 + 100 * index,
            "women": Share(2 + 40 * index, 3 + 100 * index),
            "estimate": 2 / (3 + index),
            "lower": 1 / (3 + index),
            "upper": 2.5 / (3 + index),
            "p": 0.3 / (1 + index) ** 5,
        }
        for index in range(count)
    ]
    return Table("groups", "Survival by group", fields, rows, note="Limits are on the log-log scale.")


def patient_list(count=3):
    fields = (Field("id", "Patient"), Field("row", "Row", Style.WHOLE), Field("risk", "Risk", Style.PERCENT))
    rows = [{"id": f"P{index:07}", "row": index + 2, "risk": 1 / (index + 3)} for index in range(count)]
    return Table("risks", "Risk for each patient", fields, rows, lists_patients=True)


def sample_result(**changes):
    exclusions = (Exclusion("stage is missing", np.array([17, 40, 41])), Exclusion("under 18", np.arange(50, 70)))
    parts = {
        "title": "Survival by stage",
        "headline": "Five years after diagnosis, 82% of patients with localised disease were alive.",
        "figures": [survival_plot(), forest()],
        "tables": [group_table(), patient_list()],
        "cautions": ["Only 3 patients with distant disease were followed for 10 years."],
        "notes": ["Follow-up ends on 31 December 2020."],
        "methods": "Survival was estimated by the Kaplan-Meier method.",
        "samples": [Sample("registry.xlsx", CHECKSUM, 450, exclusions, simulated=True)],
    }
    return Result(**parts | changes)
