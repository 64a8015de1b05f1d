"""A template's five models, for each combination of its optional blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import msgspec
import numpy as np

from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.errors import Refusal, Unanswered
from engine.fitting.choosing import EACH_CAUSE, choose_terms
from engine.fitting.cox import fit_cox
from engine.fitting.fine_gray import fit_fine_gray
from engine.fitting.fit import Estimates
from engine.fitting.hazards import HazardsFit
from engine.fitting.reach import well_followed
from engine.fitting.templates.eligibility import without_eventless_levels
from engine.fitting.templates.mapping import Mapped
from engine.fitting.templates.recipe import Block
from engine.prediction.hazards import HazardsModel
from engine.prediction.model import Meaning
from engine.prediction.optional_blocks import Detail, Variant
from engine.prediction.terms import Categorical, Term
from engine.progress import Progress, portion
from engine.results.phrases import capitalised, listed

BASE = "base"


@dataclass(frozen=True, slots=True, eq=False)
class Summary:
    """A fit without its design matrix, of which a dozen would otherwise be held at once."""

    model: HazardsModel
    cohort: Cohort
    terms: tuple[Term, ...]
    estimates: tuple[Estimates, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class FittedVariant:
    name: str  # "base + health"
    variant: Variant
    by_cause: Summary  # the two cause-specific models, which are what a patient sees
    estimates: tuple[tuple[str, Estimates], ...]  # each with its family


def fit_variants(
    cohort: Cohort, variables: Sequence[Mapped], blocks: Sequence[Block], progress: Progress
) -> tuple[list[FittedVariant], list[str]]:
    """Those that can be fitted, the first without any optional block, and cautions on whom they cannot serve."""
    chosen = [some for count in range(len(blocks) + 1) for some in combinations(blocks, count)]
    fitted: dict[tuple[Block, ...], FittedVariant] = {}
    cautions: list[str] = []
    unserved: set[tuple[str, tuple[Block, ...]]] = set()
    unvarying: set[str] = set()  # columns for which the calculator has a single choice
    for place, some in enumerate(chosen):
        if len(some) > 1 and any((block,) not in fitted for block in some):
            continue
        step = portion(progress, place / len(chosen), (place + 1) / len(chosen))
        names, which = tuple(block.name for block in some), listed(f'"{block.label}"' for block in some)
        used = [one for one in variables if one.variable.block in (None, *names)]
        try:
            own = from_landmark(cohort, max((block.landmark for block in some), default=0.0))
            own, eventless = without_eventless_levels(own.complete(one.column for one in used), used)
            unvarying |= _unvarying(own, used, names)
            fitted[some] = _fit_variant(own, [one for one in used if one.column not in unvarying], names, step)
        except Unanswered:
            raise
        except Refusal as refusal:
            if not some:
                raise
            cautions.append(f"The calculator has no model with {which}. {refusal.cause}")
            continue
        cohort = cohort if some else own
        when = f" when {which} {'is' if len(some) == 1 else 'are'} filled in" if some else ""
        for who, why in eventless:
            if not any((who, (block,)) in unserved for block in some):
                cautions.append(f"The calculator gives no figures for {who}{when}: {why}.")
            unserved.add((who, some))
    return list(fitted.values()), cautions


def _unvarying(cohort: Cohort, used: Sequence[Mapped], blocks: tuple[str, ...]) -> set[str]:
    """An input's choices are those of the model with its own block alone, so only there may it go without a term."""
    return {
        one.column
        for one in used
        if one.levels
        and not one.derived
        and blocks == tuple(filter(None, [one.variable.block]))
        and np.count_nonzero(cohort.column(one.column).as_labels().counts) == 1
    }


def _fit_variant(cohort: Cohort, used: Sequence[Mapped], names: tuple[str, ...], progress: Progress) -> FittedVariant:
    splines = {one.column: one.variable.knots for one in used if one.variable.knots}
    chosen = choose_terms(cohort, [one.column for one in used], splines)
    terms = [_with_reference(term, one) for term, one in zip(chosen, used, strict=True)]

    each = _kept(fit_cox(cohort, terms, EACH_CAUSE, progress=portion(progress, 0, 0.35)))
    offered, too_few = well_followed(each.model, cohort)
    if too_few:
        raise Refusal(too_few)
    overall = _kept(fit_cox(cohort, terms, progress=portion(progress, 0.35, 0.55)))
    fine_gray = _kept(fit_fine_gray(cohort, terms, progress=portion(progress, 0.55, 1)))
    causes = [capitalised(cause.replace("_", " ")) for cause in cohort.causes]
    details = (
        Detail(label="Any cause (Cox)", model=overall.model),
        Detail(label=f"{causes[0]}, other causes censored (Cox)", model=_one_outcome(each.model, 0, Meaning.NET)),
        *(
            Detail(label=f"{cause} (Fine-Gray)", model=_one_outcome(fine_gray.model, k, Meaning.ONE_AMONG_OTHERS))
            for k, cause in enumerate(causes)
        ),
    )
    families = (("cox", each), ("cox", overall), ("fine_gray", fine_gray))
    estimates = tuple((family, part) for family, fit in families for part in fit.estimates)
    variant = Variant(blocks=names, model=offered, details=details)
    return FittedVariant(" + ".join((BASE, *names)), variant, each, estimates)


def _kept(fit: HazardsFit) -> Summary:
    return Summary(fit.model.pooled(), fit.cohort, fit.terms, fit.estimates, tuple(fit.cautions))


def _with_reference(term: Term, mapped: Mapped) -> Term:
    if not isinstance(term, Categorical):
        return term
    ordered = sorted(term.levels, key=lambda level: mapped.levels[level].value != mapped.variable.reference)
    return Categorical(term.column, tuple(ordered))


def _one_outcome(model: HazardsModel, place: int, meaning: Meaning) -> HazardsModel:
    only = slice(place, place + 1)
    return msgspec.structs.replace(model, meaning=meaning, outcomes=model.outcomes[only], hazards=model.hazards[only])
