"""Which of a life table's series each patient belongs to: by country, sex and any further strata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import BoolArray, IntArray
from engine.cohort.cohort import SEXES, Cohort
from engine.columns import Labels
from engine.errors import Option, Question, Refusal, Unanswered
from engine.population.countries import country_key, likely_meaning
from engine.prediction.life_table import LifeTable
from engine.results.phrases import quoted, suggestion

_MOST_OPTIONS = 20


@dataclass(eq=False)
class Lookup:
    series: IntArray  # each patient's place in the table; meaningless for those with a reason
    reasons: dict[str, BoolArray] = field(default_factory=dict)  # why some have none
    needed: list[Question] = field(default_factory=list)  # nothing can be computed before these are answered
    offers: list[Question] = field(default_factory=list)  # answering these would match more patients


def look_up(
    cohort: Cohort, table: LifeTable, country: str | None, match_on: Mapping[str, str], spellings: Mapping[str, str]
) -> Lookup:
    sexes = cohort.coded_sex()
    _check_strata(cohort, table, match_on)
    candidates = {place: one for place, one in enumerate(table.series) if one.strata.keys() == match_on.keys()}
    lookup = Lookup(np.zeros(len(cohort), np.int64))
    lookup.reasons["sex unknown"] = sexes.missing
    countries = _countries(cohort, table, country, spellings, lookup)
    keys = [countries, sexes]
    for name, column in match_on.items():
        known = list(dict.fromkeys(one.strata[name] for one in candidates.values()))
        keys.append(_recoded(cohort.column(column).as_labels(), known, name, spellings, lookup))

    places = np.full([len(key.levels) + 1 for key in keys], -1)  # the last of each is for the missing
    for place, one in candidates.items():
        values = (one.country, one.sex, *(one.strata[name] for name in match_on))
        if all(value in key.levels for key, value in zip(keys, values, strict=True)):
            places[tuple(key.levels.index(value) for key, value in zip(keys, values, strict=True))] = place
    lookup.series = places[tuple(key.codes for key in keys)]
    if not lookup.needed:
        for code, sex in enumerate(SEXES):
            reason = f"the life table has no {sex} rates for their population"
            lookup.reasons[reason] = (lookup.series < 0) & (sexes.codes == code)
    return lookup


def _countries(
    cohort: Cohort, table: LifeTable, chosen: str | None, spellings: Mapping[str, str], lookup: Lookup
) -> Labels:
    """Each patient's country as the table spells it. `chosen` speaks for whichever of the two names none."""
    everyone = np.zeros(len(cohort), np.int64)
    if cohort.country is None:
        return Labels(everyone, (_one_country(table, chosen),))
    given = cohort.country.without_empty_levels()
    if table.countries:
        return _recoded(given, table.countries, "country", spellings, lookup)
    commonest_first = [spellings.get(given.levels[code], given.levels[code]) for code in np.argsort(-given.counts)]
    names = list({country_key(name): name for name in commonest_first}.values()) if chosen is None else [chosen]
    # A second spelling of one country is offered for correction, not taken for another country.
    names = [name for name in names if not _is_misspelling(name, names)] or names
    if len(names) > 1:
        evidence = f"The life table names no country, and the patients come from {quoted(names)}."
        lookup.needed.append(_ask(("country",), "Which country is the life table for?", evidence, names))
    return Labels(np.minimum(_recoded(given, names, "country", spellings, lookup).codes, 0), ("",))


def _is_misspelling(name: str, among: Sequence[str]) -> bool:
    """Of two names that are alike, neither of them a country known here, the later is taken for the slip."""
    meant = likely_meaning(name, (other for other in among if other != name))
    return meant is not None and (likely_meaning(meant, [name]) is None or among.index(meant) < among.index(name))


def _one_country(table: LifeTable, chosen: str | None) -> str:
    known = table.countries
    if chosen is None and len(known) > 1:
        evidence = "The life table covers several countries, and the cohort has no country column."
        raise Unanswered([_ask(("country",), "Which country do the patients live in?", evidence, known)])
    if chosen is None or not known:
        return known[0] if known else ""
    for name in known:
        if country_key(name) == country_key(chosen):
            return name
    raise Refusal(f'The life table has no rates for "{chosen}".', f"It covers {quoted(known)}.")


def _recoded(given: Labels, known: Sequence[str], what: str, spellings: Mapping[str, str], lookup: Lookup) -> Labels:
    """The patients' values coded against the table's, with a reason for each that it lacks."""
    given = given.without_empty_levels()
    if len(given.levels) > 300:
        raise Refusal(f"The column chosen for {what} has {len(given.levels):,} different values.", "Choose another.")
    exact = {name: place for place, name in enumerate(known)}
    loose = {country_key(name): place for place, name in enumerate(known)}
    spelt = [spellings.get(level, level) for level in given.levels]
    places = [exact.get(name, loose.get(country_key(name), -1)) for name in spelt]
    lookup.reasons[f"no {what}"] = given.missing
    for code in np.flatnonzero(np.array(places) < 0):
        level, who = given.levels[code], given.codes == code
        meant = likely_meaning(level, known)
        # A country with no table here may still be a second spelling of one that other patients have.
        alike = meant or likely_meaning(level, (other for other in given.levels if other != level))
        hint = f' (perhaps "{alike}")' if alike else ""
        lookup.reasons[f'the life table has no {what} "{level}"{hint}'] = who
        if meant is not None:
            evidence = f'The life table has no {what} "{level}".'
            lookup.offers.append(_ask(("spellings", level), f'Does "{level}" mean "{meant}"?', evidence, [meant]))
    return Labels(np.array([*places, -1])[given.codes], tuple(known))


def _check_strata(cohort: Cohort, table: LifeTable, match_on: Mapping[str, str]) -> None:
    if any(series.strata.keys() == match_on.keys() for series in table.series):
        return
    names = list(dict.fromkeys(name for series in table.series for name in series.strata))
    for name in match_on:
        if name not in names:
            raise Refusal(f'The life table is not divided by "{name}".', suggestion(name, names) if names else "")
    columns = [name for name, column in cohort.source.columns.items() if name not in cohort.source.roles.values()]
    wanted = next((name for name in names if name not in match_on), None)
    if wanted is None:
        raise Refusal(f"No part of the life table is divided by {quoted(names)} together.", "Match on fewer.")
    columns.sort(key=lambda name: likely_meaning(name, [wanted]) is None)
    evidence = f'The life table has separate rates for each "{wanted}".'
    raise Unanswered([_ask(("match_on", wanted), f'Which column holds the patients\' "{wanted}"?', evidence, columns)])


def _ask(key: tuple[str, ...], text: str, evidence: str, answers: Sequence[str]) -> Question:
    if len(answers) > _MOST_OPTIONS:
        evidence += f" Only the first {_MOST_OPTIONS} are offered here; the form and the study file take any."
    options = tuple(Option(answer, answer) for answer in answers[:_MOST_OPTIONS])
    return Question(key, text, evidence, options, about_cohort=False)
