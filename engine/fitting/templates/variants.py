"""A template's five models, for each combination of its optional blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import msgspec

from engine.cohort.cohort import Cohort
from engine.cohort.selection import from_landmark
from engine.errors import Refusal
from engine.fitting.choosing import EACH_CAUSE, choose_terms
from engine.fitting.cox import fit_cox
from engine.fitting.fine_gray import fit_fine_gray
from engine.fitting.fit import Estimates
from engine.fitting.hazards import HazardsFit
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
) -> list[FittedVariant]:
    """The first has no optional block, and the last has them all."""
    chosen = [some for count in range(len(blocks) + 1) for some in combinations(blocks, count)]
    fitted = []
    for place, some in enumerate(chosen):
        step = portion(progress, place / len(chosen), (place + 1) / len(chosen))
        try:
            fitted.append(_fit_variant(cohort, variables, some, step))
        except Refusal as refusal:
            if not some:
                raise
            which = listed(f'"{block.label}"' for block in some)
            raise Refusal(f"The models with {which} cannot be fitted. {refusal.cause}", refusal.remedy) from refusal
    return fitted


def _fit_variant(
    cohort: Cohort, variables: Sequence[Mapped], blocks: Sequence[Block], progress: Progress
) -> FittedVariant:
    names = tuple(block.name for block in blocks)
    used = [one for one in variables if one.variable.block in (None, *names)]
    cohort = from_landmark(cohort, max((block.landmark for block in blocks), default=0.0))
    cohort = cohort.complete(one.column for one in used)
    splines = {one.column: one.variable.knots for one in used if one.variable.knots}
    chosen = choose_terms(cohort, [one.column for one in used], splines)
    terms = [_with_reference(term, one) for term, one in zip(chosen, used, strict=True)]

    each = _kept(fit_cox(cohort, terms, EACH_CAUSE, progress=portion(progress, 0, 0.35)))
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
    variant = Variant(blocks=names, model=each.model, details=details)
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
