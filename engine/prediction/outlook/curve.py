"""An outlook's curve, on a scale of 0 to 100."""

import math

from engine.prediction.model import Meaning
from engine.prediction.outlook import clock, sentences
from engine.prediction.outlook.snapshot import Outlook
from engine.results.figures import Axis, Dash, Line, Mark, Plot, Points
from engine.results.phrases import capitalised


def outlook_curve(outlook: Outlook) -> Plot:
    calculator, grid, steps = outlook.calculator, outlook.grid, outlook.steps
    complete, names = outlook.meaning is Meaning.COMPLETE, sentences.group_names(outlook.calculator)
    shown = 1 - outlook.risks.total if complete else outlook.risks.total
    band = None
    if outlook.limits is not None:
        lower, upper = (limit[:, -1] for limit in outlook.limits)
        band = (1 - upper, 1 - lower) if complete else (lower, upper)
    marks: list[Mark] = []
    if outlook.population is not None:
        marks.append(Line("General population", grid, outlook.population, None, Dash.DASHED))
    label = "People like this"
    if outlook.second is not None:
        label = sentences.CHOICE_NAMES[0]
        marks.append(Line(sentences.CHOICE_NAMES[1], grid, 1 - outlook.second.total, 2, Dash.DASH_DOT, steps))
    elif len(outlook.benefits) > 1:
        label = "With treatment"
        marks.append(Line(outlook.benefits[0].label, grid, 1 - outlook.benefits[0].total, 4, Dash.DOTTED, steps))
    marks.append(Line(label, grid, shown, 0, Dash.SOLID, steps, band))
    marks.append(Points("", grid[[outlook.place]], shown[[outlook.place]]))

    first = math.floor(outlook.survived)
    last = max(float(grid[-1]), first + 1)
    step = 1 if last - first <= 10 else 5 if last - first >= 15 else None
    title = names[0] if complete else names[1]
    if outlook.meaning is Meaning.NET:
        title += f" {sentences.net_condition(calculator.wording)}"
    x = Axis(capitalised(clock.after(0, calculator.wording, "years")), (first, last), step)
    return Plot("outlook", f"{title}, over time", x, Axis(f"{title} (%)", (0, 1), percent=True), marks)
