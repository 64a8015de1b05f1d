"""A template's exclusions, each counted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import BoolArray, calendar_years
from engine.cohort.cohort import Cohort
from engine.cohort.selection import start_dates
from engine.columns import Labels, Numbers
from engine.errors import Refusal
from engine.fitting.checks import events_named, require_events
from engine.fitting.templates.mapping import Mapped
from engine.fitting.templates.recipe import DEATH_CERTIFICATE_ONLY, Template
from engine.results.phrases import counted


def eligible(
    template: Template, cohort: Cohort, mapped: Mapping[str, Mapped], years: tuple[int, int] | None, keep_unknown: bool
) -> tuple[Cohort, dict[str, int | None]]:
    """The patients who remain, and how many each rule left out: None where the cohort lacks what it needs."""
    counts: dict[str, int | None] = {exclusion.reason: len(exclusion.rows) for exclusion in cohort.exclusions}
    remaining = np.ones(len(cohort), bool)
    for reason, fails in list(_rules(template, cohort, mapped, years, keep_unknown)):
        counts[reason] = None if fails is None else int(fails[remaining].sum())
        if fails is not None:
            cohort = cohort.leave_out(fails[remaining], reason)
            remaining &= ~fails
    return cohort, counts


def without_eventless_levels(cohort: Cohort, variables: Sequence[Mapped]) -> tuple[Cohort, list[tuple[str, str]]]:
    """A level in which nobody had one of the causes would be told a risk of zero. Also gives who went, and why."""
    for cause in cohort.causes:
        require_events(cohort, cause)
    patients, dropped = len(cohort), []
    while found := next(_eventless_levels(cohort, variables), None):  # each departure may empty another level
        who, noun, members = found
        if members.all():
            raise Refusal(
                f"With {counted(patients, 'patient')}, too few have each outcome: the template needs both at every "
                "level of every variable.",
                "Use more patients, or fit a model with fewer predictors.",
            )
        dropped.append((who, f"there are no {noun} among the {counted(int(members.sum()), 'patient')} like that"))
        cohort = cohort.leave_out(members, f"{who}, with no {noun}")
    return cohort, dropped


def _eventless_levels(cohort: Cohort, variables: Sequence[Mapped]) -> Iterator[tuple[str, str, BoolArray]]:
    for one in variables:
        if isinstance(labels := cohort.column(one.column), Labels):
            for cause in cohort.causes:
                for code in np.flatnonzero((labels.take(cohort.events(cause)).counts == 0) & (labels.counts > 0)):
                    who = f'{one.variable.label} "{one.levels[labels.levels[code]].label}"'
                    yield who, events_named(cohort, cause), labels.codes == code


def with_two_causes(cohort: Cohort) -> Cohort:
    """The main cause, and all others as one."""
    if len(cohort.causes) < 2:
        raise Refusal(
            "A template needs the disease told apart from other causes, and the cohort has one outcome only.",
            "Give the cohort's outcomes a cause for the disease first, and then one for the others.",
        )
    if len(cohort.causes) == 2:
        return cohort
    causes = (cohort.causes[0], "other" if cohort.causes[0] != "other" else "remaining")
    return replace(cohort, status=np.minimum(cohort.status, 2), causes=causes)


def _rules(
    template: Template, cohort: Cohort, mapped: Mapping[str, Mapped], years: tuple[int, int] | None, keep_unknown: bool
) -> Iterator[tuple[str, BoolArray | None]]:
    def has(name: str, value: str | None) -> BoolArray:
        spellings = [spelling for spelling, level in mapped[name].levels.items() if level.value == value]
        return ~mapped[name].values.take(cohort.lines).as_labels().with_levels(spellings).missing

    yield "more than one record", _repeated(cohort)
    for item in template.variables:
        if item.unknown and item.name in mapped and not keep_unknown:
            yield f"{item.label} unknown", has(item.name, item.unknown)
    certificate = DEATH_CERTIFICATE_ONLY.name
    yield "known from a death certificate only", has(certificate, "yes") if certificate in mapped else None
    if template.older_than is not None:
        column = next((one.values.take(cohort.lines) for one in mapped.values() if one.variable.role == "age"), None)
        age = column.values if isinstance(column, Numbers) else cohort.age
        yield f"aged {template.older_than} or under", None if age is None else age < template.older_than + 1
    if years is not None:
        year = calendar_years(start_dates(cohort))
        yield f"started outside {years[0]} to {years[1]}", (year < years[0]) | (year > years[1])
    for item in template.variables:
        if item.block is None and item.name in mapped:
            yield f'no value in "{mapped[item.name].column}"', mapped[item.name].values.missing[cohort.lines]
    if conditions := [mapped[item.name].values.missing for item in template.conditions if item.name in mapped]:
        yield "no value for one of the conditions", np.logical_or.reduce(conditions)[cohort.lines]


def _repeated(cohort: Cohort) -> BoolArray | None:
    """Every record of a patient who has several, since nothing says which is right."""
    identity = cohort.source.columns.get(cohort.source.roles.get("id", ""))
    if identity is None:
        return None
    identity = identity.take(cohort.lines)
    keys = identity.codes if isinstance(identity, Labels) else identity.values
    _, place, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray((counts[place] > 1) & ~identity.missing)
