"""An outlook's tables, already in the words and numbers that are shown."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from engine.prediction.model import Meaning
from engine.prediction.outlook import clock, sentences
from engine.prediction.outlook.frequencies import change_words, count_cell, of_hundred
from engine.prediction.outlook.snapshot import OtherEstimate, Outlook
from engine.results.display import percent_text
from engine.results.phrases import capitalised
from engine.results.tables import Field, Style, Table

_DISAGREEMENT = 0.02


@dataclass(frozen=True, slots=True)
class Grid:
    """Each row starts with its name. The first row heads the columns."""

    title: str
    rows: tuple[tuple[str, ...], ...]
    marked: int | None = None  # the column that the headline speaks of
    note: str = ""
    foremost: int | None = 1  # the row that matters most

    def in_parts(self) -> list["Grid"]:
        """With no more columns in each than a page can hold."""
        parts = []
        for first in range(1, len(self.rows[0]), clock.MOST_TIMES):
            rows = tuple((row[0], *row[first : first + clock.MOST_TIMES]) for row in self.rows)
            marked = (self.marked or 0) - first + 1
            parts.append(replace(self, rows=rows, marked=marked if 0 < marked < len(rows[0]) else None))
        return parts

    def tabbed(self) -> str:
        """For pasting into a spreadsheet or a letter."""
        return "\n".join(filter(None, [self.title, *map("\t".join, self.rows), self.note]))

    def as_table(self) -> Table:
        fields = (Field(str(at), text, Style.COUNT if at else Style.TEXT) for at, text in enumerate(self.rows[0]))
        rows = [{str(at): text for at, text in enumerate(row)} for row in self.rows[1:]]
        return Table("grid", self.title, tuple(fields), rows, self.note)


def by_year(outlook: Outlook) -> Grid:
    calculator, places = outlook.calculator, outlook.places
    names, complete = sentences.group_names(calculator), outlook.meaning is Meaning.COMPLETE
    rows = [(capitalised(clock.after(0, calculator.wording, "years")), *map(_time, outlook.times))]
    groups = zip(names, zip(*(outlook.risks.people[place] for place in places), strict=True), strict=True)
    rows += [_counts(name, counts) for name, counts in groups][0 if complete else 1 :]
    if outlook.limits is not None:
        cells = (_interval(sentences.shown_interval(outlook, place) or ()) for place in places)
        rows.insert(2 if complete else len(rows), ("95% interval", *cells))
    if outlook.second is not None:
        rows.append(_counts(f"{names[0]} with choice B", (outlook.second.people[place][0] for place in places)))
    if outlook.population is not None:
        living = (100 - of_hundred(1 - outlook.population[place]) for place in places)
        rows.append(_counts("General population, living", living))
    title = f"Out of 100 people like this{' who have come this far' if outlook.survived else ''}{_qualified(outlook)}"
    return Grid(title, tuple(rows), places.index(outlook.place) + 1)


def as_time_passes(outlook: Outlook) -> Grid | None:
    """How the outlook at the headline's time changes with each year already survived."""
    if len(outlook.milestones) < 2 or clock.starts_today(outlook.calculator.wording):
        return None
    wording, (starts, risks) = outlook.calculator.wording, zip(*outlook.milestones, strict=True)
    when = sentences.moment(outlook)
    heads = (f"{_time(start)} (now)" if start == outlook.survived else _time(start) for start in starts)
    if outlook.meaning is Meaning.COMPLETE:
        row = _counts(f"{capitalised(wording.event_free)} {when}", (100 - of_hundred(risk) for risk in risks))
    else:
        row = _counts(f"{sentences.group_names(outlook.calculator)[1]} by {when}", map(of_hundred, risks))
    marked = starts.index(outlook.survived) + 1 if outlook.survived in starts else None
    title = f"As time passes, out of 100 who have come that far{_qualified(outlook)}"
    return Grid(title, ((f"Years since {wording.start} so far", *heads), row), marked)


def treatment_benefits(outlook: Outlook) -> Grid | None:
    if len(outlook.benefits) < 2:
        return None
    wording, place = outlook.calculator.wording, outlook.place
    risks = [float(step.total[place]) for step in outlook.benefits]
    changes = ["", *map(change_words, risks, risks[1:])]
    rows = [("Treatment", capitalised(wording.event_free), "Change")]
    rows += [
        (step.label, count_cell(100 - of_hundred(risk)), change)
        for step, risk, change in zip(outlook.benefits, risks, changes, strict=True)
    ]
    title = f"What each treatment adds, out of 100, {sentences.moment(outlook)}{_qualified(outlook)}"
    harm = '"Fewer" means that the treatment is expected to cause more deaths than it prevents.'
    note = harm if any(change.endswith("fewer") for change in changes) else ""
    return Grid(title, tuple(rows), note=note, foremost=None)


def for_the_clinician(outlook: Outlook) -> Grid:
    """The headline's figures before rounding, with what a patient's page leaves out."""
    wording, place, risks = outlook.calculator.wording, outlook.place, outlook.risks
    names, limits = sentences.group_names(outlook.calculator), outlook.limits

    def row(name: str, column: int, *, free: bool = False) -> tuple[str, ...]:
        values = [risks.total[place] if column < 0 else risks.by_outcome[place, column]]
        values += [limit[place, column] for limit in (limits or ())[:: -1 if free else 1]]
        estimate, *interval = (_percent(1 - value if free else value) for value in values)
        return name, estimate, " to ".join(interval)

    rows: list[tuple[str, ...]] = [("Outcome", "Estimate", "95% interval")]
    rows += [row(names[0], -1, free=True)] if outlook.meaning is Meaning.COMPLETE else []
    rows += [row(name, column) for column, name in enumerate(names[1:])]
    if outlook.without_the_cancer is not None:
        rows.append(("Survival if nobody died of this cancer", _percent(outlook.without_the_cancer[place]), ""))
    if outlook.mean is not None:
        name = f"Mean time {wording.event_free} in the next {clock.ahead(outlook.survived, outlook.at)}"
        rows.append((f"{name} (restricted mean)", _mean(outlook.mean), ""))
    title = f"{capitalised(sentences.moment(outlook))}, before rounding{_qualified(outlook)}"
    return Grid(title, tuple(each[: 2 if limits is None else 3] for each in rows))


def other_models(outlook: Outlook) -> Grid | None:
    if not (others := outlook.others()):
        return None

    def figure(estimate: OtherEstimate, risk: float) -> str:
        return _percent(risk if estimate.meaning is Meaning.ONE_AMONG_OTHERS else 1 - risk)

    kinds = {Meaning.COMPLETE: "Survival", Meaning.NET: "Net survival", Meaning.ONE_AMONG_OTHERS: "Risk"}
    rows = [("Model", "Gives", "From its start", "From now", "Restricted mean")]
    rows += [
        (each.label, kinds[each.meaning], figure(each, each.from_start), figure(each, each.from_now), _mean(each.mean))
        for each in others
    ]
    title = f"Separately fitted models, {sentences.moment(outlook)}"
    net = f"Net survival is survival {sentences.net_condition(outlook.calculator.wording)}."
    return Grid(title, tuple(rows), note=" ".join([net, *_contradictions(others)]), foremost=None)


def patient_grids(outlook: Outlook) -> list[Grid]:
    return [grid for grid in (treatment_benefits(outlook), by_year(outlook), as_time_passes(outlook)) if grid]


def clinician_grids(outlook: Outlook) -> list[Grid]:
    return [grid for grid in (for_the_clinician(outlook), other_models(outlook)) if grid]


def _contradictions(others: tuple[OtherEstimate, ...]) -> list[str]:
    overall, net, shares = (
        [each.from_start for each in others if each.meaning is meaning]
        for meaning in (Meaning.COMPLETE, Meaning.NET, Meaning.ONE_AMONG_OTHERS)
    )
    found = []
    if overall and any(risk > overall[0] for risk in net):
        found.append("Caution: net survival comes out below overall survival, which cannot be true.")
    if overall and len(shares) > 1 and abs(sum(shares) - overall[0]) > _DISAGREEMENT:
        found.append(
            f"Caution: the causes' risks add up to {_percent(sum(shares))}, "
            f"but overall survival implies {_percent(overall[0])}."
        )
    return found


def _qualified(outlook: Outlook) -> str:
    net = f", {sentences.net_condition(outlook.calculator.wording)}" if outlook.meaning is Meaning.NET else ""
    return net + (", with choice A" if outlook.second is not None else "")


def _counts(name: str, counts: Iterable[int]) -> tuple[str, ...]:
    return (name, *map(count_cell, counts))


def _interval(limits: tuple[int, ...]) -> str:
    return (" to " if 100 in limits else "–").join(dict.fromkeys(map(count_cell, limits)))


def _time(time: float) -> str:
    return f"{round(time, 2):g}"


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else percent_text(float(share))


def _mean(years: float) -> str:
    return "–" if math.isnan(years) else f"{years:.2f} years"
