"""A simulated gastric cancer registry, for the bundled example, tests and benchmarks. Every effect is invented.

Deaths from other causes follow the bundled US life table exactly, so its net survival is known to be right.
`python -m tests.simulated_registry` writes the bundled example again.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import resources
from engine import DAYS_PER_YEAR
from engine.arrays import DAY
from engine.cohort.choices import CohortChoices
from engine.cohort.loading import load_cohort
from engine.prediction.life_table_library import find_life_table
from engine.progress import silent

# column: {level: (share of patients, hazard ratio for death from the cancer)}
FACTORS = {
    "sex": {"Male": (0.65, 1), "Female": (0.35, 0.92)},
    "stage": {"Localized": (0.55, 1), "Regional": (0.26, 4.5), "Distant": (0.14, 17), "Unknown": (0.05, 4)},
    "location": {
        "Lower": (0.45, 1),
        "Middle": (0.3, 1),
        "Upper": (0.12, 1.2),
        "Overlapped": (0.07, 1.5),
        "Unknown": (0.06, 1.25),
    },
    "comorbidity": {"None": (0.48, 1), "Mild": (0.28, 1.05), "Moderate": (0.15, 1.15), "Severe": (0.09, 1.3)},
    "bmi": {"Normal": (0.5, 1), "Underweight": (0.12, 1.3), "Pre-obese": (0.3, 0.9), "Obese": (0.08, 0.95)},
    "metabolic_syndrome": {"No": (0.7, 1), "Yes": (0.3, 1.05)},
    "smoking": {"Never": (0.52, 1), "Ex-smoker": (0.25, 1.05), "Current": (0.23, 1.2)},
    "drinking": {"None": (0.5, 1), "Low-risk": (0.36, 1), "High-risk": (0.14, 1.1)},
    "activity": {"None": (0.3, 1), "Low": (0.45, 0.95), "High": (0.25, 0.85)},
    "surgery": {
        "Subtotal": (0.42, 1),
        "Endoscopic": (0.25, 0.5),
        "Total": (0.13, 1.4),
        "Others": (0.05, 1.3),
        "None": (0.15, 2.5),
    },
    "chemotherapy": {"No": (0.72, 1), "Yes": (0.28, 0.85)},
    "radiotherapy": {"No": (0.94, 1), "Yes": (0.06, 1.1)},
}
PREDICTORS = ("age", *FACTORS)
OUTCOMES = {"alive": ("Alive",), "cancer": ("Cancer death",), "other": ("Other death",)}
LAST_DIAGNOSIS, STUDY_END = np.datetime64("2020-12-31"), np.datetime64("2021-12-31")
# The hazard of death from the cancer falls by 5% a year among those diagnosed from this year on.
IMPROVING_FROM = 2008


def simulate(rows, seed=1, first_year=2014):
    random = np.random.default_rng(seed)
    first_day = np.datetime64(f"{first_year}-01-01")
    diagnosed = first_day + random.integers(0, (LAST_DIAGNOSIS - first_day).astype(int), rows, endpoint=True) * DAY
    born = diagnosed - np.ceil((31 + 64 * random.beta(3.6, 3.2, rows)) * DAYS_PER_YEAR).astype(int) * DAY
    age = (diagnosed - born).astype(int) / DAYS_PER_YEAR
    year = 1970 + diagnosed.astype(int) / DAYS_PER_YEAR
    relative_hazard = 1.02 ** (age - 65) * 0.95 ** np.maximum(year - IMPROVING_FROM, 0)
    columns = {}
    for name, levels in FACTORS.items():
        shares, ratios = zip(*levels.values(), strict=True)
        drawn = random.choice(len(levels), rows, p=shares)
        columns[name] = pd.Categorical.from_codes(drawn, list(levels))
        relative_hazard *= np.array(ratios)[drawn]
    to_cancer = (random.exponential(size=rows) / (0.05 * relative_hazard)) ** (1 / 0.75)
    to_other = _years_to_other_death(random, columns["sex"].codes, age, year)
    days = np.ceil(np.minimum(np.minimum(to_cancer, to_other), 200) * DAYS_PER_YEAR).astype(int) * DAY
    dead = diagnosed + days <= STUDY_END
    return pd.DataFrame(
        {
            "patient_id": [f"SIM{number:07}" for number in range(1, rows + 1)],
            "birth_date": born,
            "diagnosis_date": diagnosed,
            "last_contact": np.minimum(diagnosed + days, STUDY_END),
            "status": pd.Categorical.from_codes(dead * (1 + (to_other < to_cancer)), [v for (v,) in OUTCOMES.values()]),
            "age": age.astype(int),
            **columns,
        }
    )


def _years_to_other_death(random, sex, age, year):
    """Walk each patient through the life table, a birthday or a New Year at a time."""
    table = find_life_table("us")
    first, last = int(year.min()), 2022
    hazards = np.stack(
        [
            one.hazards[one.cells(np.arange(first, last + 1)[:, None], np.arange(131))]
            for one in map(table.series_for, ("male", "female"))
        ]
    )
    left, lived, death = random.exponential(size=len(age)), np.zeros(len(age)), np.full(len(age), np.inf)
    for _ in range(2 * (last - first + 1)):
        now, old = year + lived + 1e-9, age + lived + 1e-9
        step = np.minimum(1 - now % 1, 1 - old % 1) + 1e-9
        hazard = hazards[sex, np.minimum(now, last).astype(int) - first, np.minimum(old, 130).astype(int)]
        dies = np.isinf(death) & (left <= hazard * step)
        death[dies] = (lived + left / hazard)[dies]
        left, lived = left - hazard * step, lived + step
    return death


def write_registry(path, rows, seed=1, first_year=2014):
    table = simulate(rows, seed, first_year)
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    else:
        table.to_csv(path, index=False, lineterminator="\n")
    return path


def registry_choices(path):
    return CohortChoices(
        file=str(path),
        simulated=True,
        id="patient_id",
        birth_date="birth_date",
        start_date="diagnosis_date",
        end_date="last_contact",
        status="status",
        sex="sex",
        outcomes=OUTCOMES,
        reference={name: next(iter(levels)) for name, levels in FACTORS.items()},
    )


def simulated_cohort(rows, seed=1, first_year=2014):
    """Read from a file, as a user's would be."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_registry(Path(folder) / "simulated_registry.csv", rows, seed, first_year)
        return load_cohort(registry_choices(path), path.parent, silent)


if __name__ == "__main__":
    write_registry(resources.ROOT / "examples" / "simulated_registry.csv", 6000, first_year=2000)
