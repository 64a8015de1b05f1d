"""Fit a template to a cohort, which gives a calculator with optional blocks."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from engine.analyses import model_effects, template_tables
from engine.analyses.request import Context, Findings, Request
from engine.analyses.template_calculator import template_calculator
from engine.errors import Refusal
from engine.fitting.checks import events_named
from engine.fitting.fit import Fit
from engine.fitting.reach import reach_notes
from engine.fitting.templates.eligibility import eligible, with_two_causes
from engine.fitting.templates.mapping import Mapped, map_variables, with_columns
from engine.fitting.templates.recipe import Block, Template, find_template
from engine.fitting.templates.resampling import refitter
from engine.fitting.templates.score import derive_score
from engine.fitting.templates.variants import fit_variants
from engine.prediction.optional_blocks import OptionalBlocksModel
from engine.progress import Progress, portion
from engine.results.phrases import counted, listed, quoted, years
from engine.results.result import Result


class TemplateRequest(Request, frozen=True, kw_only=True, tag="template"):
    template: str = "gastric"  # a built-in name or a file
    columns: dict[str, str] = msgspec.field(default_factory=dict)  # variable -> column, or "" for none
    levels: dict[str, dict[str, str]] = msgspec.field(default_factory=dict)  # variable -> value -> level
    years: tuple[int, int] | None = None  # of the start date
    keep_unknown: bool = True
    block_landmark: Annotated[float, msgspec.Meta(gt=0, le=1000)] | None = None  # replaces the template's
    cuts: tuple[float, ...] = ()  # between the score's classes

    def run(self, context: Context, progress: Progress) -> Findings:
        template = find_template(self.template, context.path(self.template))
        cohort = with_two_causes(self.patients(context, portion(progress, 0, 0.05)))
        mapped = map_variables(template, cohort, self.columns, self.levels)
        progress(0.05, "Applying the exclusions")
        cohort = with_columns(cohort, {one.column: one.values for one in mapped.values()})
        cohort, left_out = eligible(template, cohort, mapped, self.years, self.keep_unknown)
        derived = derive_score(template, cohort, mapped, self.cuts, portion(progress, 0.05, 0.12))
        if derived:
            mapped[derived.score.name] = derived.classes
            cohort = with_columns(cohort, {derived.score.name: derived.classes.values})
        elif self.cuts:
            raise Refusal("Cut points apply to a score derived from conditions, and the cohort's class is ready-made.")
        variables = [mapped[item.name] for item in template.variables if item.name in mapped]
        blocks = self._blocks(template, variables)
        fitted, gaps = fit_variants(cohort, variables, blocks, portion(progress, 0.12, 0.97))
        cautions = [
            *_lacking(template, mapped),
            *gaps,
            *(derived.cautions if derived else ()),
            *(f"{one.name}: {caution}" for one in fitted for caution in one.by_cause.cautions),
        ]
        blocks = [block for block in blocks if any(block.name in one.variant.blocks for one in fitted)]
        variables = [one for one in variables if one.variable.block in (None, *(block.name for block in blocks))]
        earlier, cohort = len(cohort.exclusions), fitted[0].by_cause.cohort
        left_out |= {exclusion.reason: len(exclusion.rows) for exclusion in cohort.exclusions[earlier:]}

        methods = _methods(template, blocks, derived is not None)
        calculator = template_calculator(self.name, template, variables, blocks, derived, fitted, methods, cautions)
        base = fitted[0].by_cause
        sizes = listed(f"{part.events:,} {events_named(cohort, part.cause)}" for part in base.estimates)
        result = Result(
            title=f"{template.title} template",
            headline=f"{counted(sum(len(one.estimates) for one in fitted), 'model')} were fitted to "
            f"{counted(len(cohort), 'patient')} with {sizes}. Together they make one calculator.",
            figures=list(model_effects.figures(base, "hazard ratio")),
            tables=template_tables.tables(cohort, left_out, list(mapped.values()), derived, fitted),
            cautions=cautions,
            notes=[
                "The figures are of the models without optional blocks.",
                *(b.note for b in blocks if b.note),
                *reach_notes(base.model, calculator.model),
            ],
            methods=methods,
            samples=[cohort.sample()],
        )
        model = calculator.model
        assert isinstance(model, OptionalBlocksModel)
        refit = refitter(model, fitted, lambda sample, step: derive_score(template, sample, mapped, self.cuts, step))
        as_inputs = with_columns(cohort, derived.answers if derived else {})
        columns = tuple(item.name for item in calculator.inputs)
        return Findings(result, calculator, fit=Fit(model, as_inputs, columns, base.estimates, refit, base.terms))

    def _blocks(self, template: Template, variables: Sequence[Mapped]) -> list[Block]:
        """Those of which the cohort has any variable."""
        return [
            msgspec.structs.replace(block, landmark=block.landmark and (self.block_landmark or block.landmark))
            for block in template.blocks
            if any(one.variable.block == block.name for one in variables)
        ]


def _lacking(template: Template, mapped: Mapping[str, Mapped]) -> list[str]:
    wanted = template.variables
    if any(item.name in mapped for item in template.conditions):
        wanted += template.conditions
    if absent := [item.label for item in wanted if item.name not in mapped]:
        return [f"The calculator goes without {quoted(absent, most=len(absent))}, for which the cohort has no column."]
    return []


def _methods(template: Template, blocks: Sequence[Block], scored: bool) -> str:
    sentences = [
        template.source,
        "Five models were fitted for each combination of optional blocks, on the patients with complete data for it, "
        "leaving out any level in which one of the causes never occurred: "
        "Cox models (Efron's ties) of the main cause, of other causes and of any cause, and Fine-Gray models of the "
        "main and other causes. A patient's figures combine the two cause-specific Cox models by the product limit; "
        "the others are shown to the clinician alone.",
        *(
            f'Models with "{block.label}" count follow-up from a landmark at {years(block.landmark)}.'
            for block in blocks
            if block.landmark
        ),
    ]
    if scored:
        sentences.append(
            "Each condition was weighted by its log hazard ratio for other causes in an adjusted Cox model, "
            "a negative one counting as zero, and the sum was cut into classes."
        )
    return " ".join(filter(None, sentences))
