"""The sample cohorts that each hold one trap for a model."""

from engine.cohort.choices import CohortChoices
from engine.cohort.loading import load_cohort
from engine.progress import silent
from tests.support import SAMPLES


def trap(name, **choices):
    (path,) = SAMPLES.glob(f"{name}*.csv")
    outcomes = {"alive": ("Alive",), "cancer": ("Died of cancer",), "other": ("Died of other cause",)}
    choices = choices or {"start_date": "surgery_date", "end_date": "last_contact_date", "birth_date": "birth_date"}
    return load_cohort(CohortChoices(file=path.name, status="status", outcomes=outcomes, **choices), SAMPLES, silent)
