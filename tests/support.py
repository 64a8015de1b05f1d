"""Cohorts and studies for tests, made without a spreadsheet."""

from pathlib import Path

import numpy as np
import pytest

from engine.cohort.cohort import Cohort, Source
from engine.columns import Dates, Labels, Numbers
from engine.progress import silent

REFERENCE = Path(__file__).parent / "reference"
SAMPLES = REFERENCE / "samples"
SAMPLE_ROLES = """id = "patient_id"
birth_date = "birth_date"
start_date = "surgery_date"
end_date = "last_contact_date"
status = "status"
sex = "sex"
outcomes = { alive = ["Alive"], cancer = ["Died of cancer"], other = ["Died of other cause"] }"""
# Files that may not be redistributed lie beside the checkout, for those who have them.
SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs files that may not be redistributed")


def column_of(values):
    if isinstance(values, Numbers | Labels | Dates):
        return values
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return Dates(array.astype("datetime64[D]"))
    if array.dtype.kind in "biuf":
        return Numbers(array.astype(float))
    return Labels.of(value if isinstance(value, str) else None for value in array.tolist())


def make_cohort(time, status, columns=None, causes=("dead",), **fields):
    """`fields` are the Cohort's own: entry, start, age, sex and so on."""
    lines = np.arange(len(time))
    source = Source("test.csv", "0" * 64, lines + 2, {name: column_of(v) for name, v in (columns or {}).items()})
    time, status = np.asarray(time, float), np.asarray(status, int)
    return Cohort(source=source, lines=lines, time=time, status=status, causes=tuple(causes), **fields)


def run_analyses(cohort, *tables, **other_cohorts):
    """The findings of the last of some [[analysis]] tables, given as dicts."""
    from engine.analyses.study import Study, request_from
    from engine.analyses.workspace import Workspace
    from engine.cohort.choices import CohortChoices

    cohorts = {None: cohort, **other_cohorts}
    requests = tuple(request_from({"name": table["kind"], **table}) for table in tables)
    study = Study({name: CohortChoices(file="test.csv") for name in cohorts}, requests)
    return Workspace(study, cohorts).findings(requests[-1], silent)


def column(result, table, key):
    return [row[key] for row in result.table(table).rows]
