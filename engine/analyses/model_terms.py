"""A model's terms as people read them. Scripts keep the raw names, such as `age:s1` and `stage=Regional`."""

import math
import re
from collections.abc import Callable, Sequence

from engine.cohort.cohort import Cohort
from engine.columns import Numbers
from engine.fitting.checks import events_named
from engine.prediction.terms import Categorical, Interaction, Numeric, Spline, Term
from engine.prediction.wording import ALL_CAUSES
from engine.results.tables import Field

TERM_FIELD = Field("label", "Term")
# A number whose standard deviation lies between these has a ratio per unit that two decimals can show.
READABLE_SPREAD = (0.1, 30.0)


def term_title(term: Term) -> str:
    return " × ".join(term.columns)


def level_title(column: str, level: str) -> str:
    return f"{column}: {level}"


def coefficient_titles(terms: Sequence[Term]) -> Callable[[str], str]:
    """For any coefficient's name, even where a family has put a parameter before the term's or a time after it."""
    titles = {name: title for term in terms for name, title in zip(term.names, _titles(term), strict=True)}

    def title(name: str) -> str:
        if name in titles:
            return titles[name]
        parameter, _, within = name.partition(":")
        if within in titles or within == "(Intercept)":
            return f"{titles.get(within, 'intercept')} (in {parameter})"
        before, _, after = name.rpartition("*")
        after = re.sub(r"^time:s(\d+)$", r"log time, spline part \1", after)
        if before in titles and after.endswith("part 0"):
            return f"{titles[before]} (constant part)"
        return f"{titles[before]} × {after}" if before in titles else name if before else after

    return title


def units_per_ratio(term: Term, cohort: Cohort) -> float:
    """A power of ten: per unit, a strong effect of a count in the hundreds would read "1.00 (1.00 to 1.00)"."""
    if isinstance(term, Interaction):
        return math.prod(units_per_ratio(part, cohort) for part in term.of)
    if not isinstance(term, Numeric) or not isinstance(column := cohort.column(term.column), Numbers):
        return 1.0
    spread = float(column.values.std())
    is_flag = spread < 1 and not (column.values % 1).any()
    if is_flag or not spread or READABLE_SPREAD[0] <= spread <= READABLE_SPREAD[1]:
        return 1.0
    return float(10.0 ** math.floor(math.log10(spread)))


def outcome_named(cohort: Cohort, cause: str) -> str:
    """For titles, in which a bare "events" would say nothing."""
    if cohort.wording.is_death or (cause != ALL_CAUSES and len(cohort.causes) > 1):
        return events_named(cohort, cause)
    return cohort.wording.event


def _titles(term: Term) -> list[str]:
    if isinstance(term, Interaction):
        return [f"{first} × {second}" for second in _titles(term.of[1]) for first in _titles(term.of[0])]
    if isinstance(term, Categorical):
        return [level_title(term.column, level) for level in term.levels[1:]]
    if isinstance(term, Spline):
        return [f"{term.column}, spline part {place}" for place in range(1, len(term.knots))]
    return [term.column]
