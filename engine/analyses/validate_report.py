"""A validation's Result, with one part for each cause examined."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses import validate_plots, validate_tables, validate_text
from engine.analyses.request import Findings
from engine.progress import Progress, portion
from engine.results.figures import Figure
from engine.results.result import Result
from engine.results.tables import Field, Table
from engine.validation.validated import Validated

_DOING = "Setting out the results"


def findings(parts: Sequence[Validated], progress: Progress) -> Findings:
    first = parts[0]
    samples = [first.assessment.scored.cohort.sample("Validated on")]
    if first.rival is not None and not first.rival.paired:
        samples.append(first.rival.assessment.scored.cohort.sample("Compared with"))
    elif (fit := first.assessment.overlap.fit) and fit.cohort.source.checksum != samples[0].checksum:
        samples.append(fit.cohort.sample("Fitted on"))
    calculators = [first.calculator, *([first.rival.calculator] if first.rival else [])]
    progress(0, _DOING)
    figures = _figures(parts)
    progress(0.3, _DOING)
    result = Result(
        title=f"Validation of {first.calculator.title} on {samples[0].file}",
        headline=" ".join(dict.fromkeys(map(validate_text.headline, parts))),
        figures=figures,
        tables=_tables(parts, portion(progress, 0.3, 1)),
        cautions=list(dict.fromkeys(text for part in parts for text in validate_text.cautions(part))),
        notes=list(dict.fromkeys(text for part in parts for text in validate_text.notes(part))),
        methods=validate_text.methods(first) + (" Each other cause was examined alike." if len(parts) > 1 else ""),
        samples=samples,
        simulated_model=any(calculator.origin.simulated for calculator in calculators),
    )
    return Findings(result, validation=validate_text.record(first))


def _figures(parts: Sequence[Validated]) -> list[Figure]:
    if len(parts) == 1:
        return list(validate_plots.figures(parts[0]))
    return [
        replace(figure, name=f"{figure.name}_{cause}", title=f"{figure.title}: {cause}")
        for part in parts
        for cause in [part.assessment.scored.outcome.cause]
        for figure in validate_plots.figures(part)
    ]


def _tables(parts: Sequence[Validated], progress: Progress) -> list[Table]:
    if len(parts) == 1:
        return list(validate_tables.tables(parts[0], progress))
    merged: dict[str, Table] = {}
    for part in parts:
        for table in validate_tables.tables(part, progress):
            if table.name in ("characteristics", "outside_range"):  # the same whatever the cause
                merged.setdefault(table.name, table)
                continue
            earlier = merged[table.name].rows if table.name in merged else ()
            rows = [*earlier, *({"cause": part.assessment.scored.outcome.cause, **row} for row in table.rows)]
            fields = (Field("cause", "Cause"), *table.fields) if table.fields else ()
            merged[table.name] = replace(table, fields=fields, rows=rows)
    return list(merged.values())
