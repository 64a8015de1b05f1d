"""An outlook as plain text for the medical record, and as JSON for scripts."""

import math

from engine import SIMULATED_NOTICE
from engine.prediction.model import Meaning
from engine.prediction.outlook import grids, sentences
from engine.prediction.outlook.snapshot import Outlook
from engine.results.display import table_text


def record_note(outlook: Outlook, label: str = "") -> str:
    """Tables are written as lists, since a record system's font may not keep columns in line."""
    tables = [
        "\n".join([f"{grid.title}:", *(_row_text(grid, row) for row in grid.rows[1:]), *filter(None, [grid.note])])
        for grid in [*grids.patient_grids(outlook), *grids.clinician_grids(outlook)]
    ]
    return _text(outlook, label, tables)


def outlook_text(outlook: Outlook) -> str:
    every = [*grids.patient_grids(outlook), *grids.clinician_grids(outlook)]
    return _text(outlook, "", [table_text(grid.as_table()) for grid in every])


def outlook_json(outlook: Outlook) -> dict[str, object]:
    """Only a model of every cause gives `alive` and `dead`."""
    complete, outcomes = outlook.meaning is Meaning.COMPLETE, outlook.calculator.model.outcomes
    rows = []
    for place in outlook.places:
        total = float(outlook.risks.total[place])
        row: dict[str, object] = {
            "time": float(outlook.grid[place]),
            "alive": 1 - total if complete else None,
            "dead": total if complete else None,
            "dead_by_cause": dict(zip(outcomes, outlook.risks.by_outcome[place].tolist(), strict=True)),
        }
        if outlook.meaning is Meaning.NET:
            row["net_survival"] = 1 - total
        if outlook.limits is not None:
            for key, limit in zip(("risk_lower", "risk_upper"), outlook.limits, strict=True):
                row[key] = None if math.isnan(limit[place, -1]) else float(limit[place, -1])
        if outlook.population is not None:
            row["general_population"] = float(outlook.population[place])
        rows.append(row)
    tables: dict[str, object] = {"risk": rows}
    if outlook.mean is not None:
        tables["restricted_mean"] = [{"from": outlook.survived, "to": outlook.at, "estimate": outlook.mean}]
    if outlook.benefits:
        tables["treatments"] = [
            {"treatment": step.label, "time": float(outlook.grid[place]), "alive": 1 - float(step.total[place])}
            for step in outlook.benefits
            for place in outlook.places
        ]
    notes = [*_banner(outlook), sentences.headline(outlook), *outlook.cautions, *outlook.notes]
    return {"tables": tables, "notes": [*notes, *sentences.provenance(outlook.calculator)]}


def _banner(outlook: Outlook) -> list[str]:
    return [SIMULATED_NOTICE] if outlook.calculator.origin.simulated else []


def _row_text(grid: grids.Grid, row: tuple[str, ...]) -> str:
    across = f" ({grid.rows[0][0].lower()})" if grid.rows[0][0].startswith("Years") else ""
    cells = "; ".join(f"{head}: {cell}" for head, cell in zip(grid.rows[0][1:], row[1:], strict=True) if cell)
    return f"- {row[0]}{across}. {cells}"


def _text(outlook: Outlook, label: str, tables: list[str]) -> str:
    title = f"{sentences.model_name(outlook.calculator)}. Calculated {sentences.made_text(outlook)}."
    paragraphs = [
        [*_banner(outlook), label, title],
        [f"{name}: {value}" for name, value in sentences.entered(outlook)],
        [sentences.headline(outlook), sentences.follow_on(outlook)],
        [f"Caution: {caution}" for caution in outlook.cautions],
        *([table] for table in tables),
        [*outlook.notes, *sentences.limitations(outlook)],
        [*sentences.provenance(outlook.calculator)[1:], sentences.program_text()],
    ]
    return "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in paragraphs)))
