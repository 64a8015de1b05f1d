"""Simulated patients from known parametric models."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.prediction.library import find_calculator
from tests.support import column_of, make_cohort

# Roughly the mix of patients in a surgical series. The first level is the published model's reference.
OESOPHAGEAL_LEVELS = {
    "sex": {"male": 0.75, "female": 0.25},
    "education_over_12": {"no": 0.85, "yes": 0.15},
    "histology": {"adenocarcinoma": 0.5, "squamous": 0.5},
    "chemotherapy": {"no": 0.7, "yes": 0.3},
    "stage": {"0-I": 0.3, "II": 0.38, "III": 0.26, "IV": 0.06},
    "margin": {"R0": 0.9, "R1-R2": 0.1},
    "reoperation": {"no": 0.9, "yes": 0.1},
}


def oesophageal_model():
    return find_calculator("oesophageal", Path()).model


def drawn_from(model, columns, random):
    """A cohort whose times and causes follow `model` from the start of its span, censored at the end."""
    size = len(next(iter(columns.values())))
    patients = make_cohort(np.ones(size), np.zeros(size), columns).patients(columns)
    start, end = model.span
    times = start + (end - start) * np.linspace(0, 1, 400) ** 2
    risks = model.risk(patients, times)
    draw, total, rows = random.random(size), risks.sum(axis=2), np.arange(size)
    after = np.minimum((total < draw[:, None]).sum(axis=1), len(times) - 1)
    rise = risks[rows, after] - risks[rows, after - 1]
    time = times[after - 1] + (times[after] - times[after - 1]) * random.random(size)
    cause = 1 + (rise.cumsum(axis=1) < (random.random(size) * rise.sum(axis=1))[:, None]).sum(axis=1)
    survives = draw > total[:, -1]
    return make_cohort(np.where(survives, end, time), np.where(survives, 0, cause), columns, model.outcomes)


def oesophageal_cohort(size, seed, model=None):
    random = np.random.default_rng(seed)
    columns = {"age": np.clip(random.normal(65, 10, size), 30, 90).round()}
    columns |= {name: random.choice(list(mix), size, p=list(mix.values())) for name, mix in OESOPHAGEAL_LEVELS.items()}
    return drawn_from(model or oesophageal_model(), columns, random)


def weibull_cohort(size, seed, late=False, rate=0.15):
    """Two causes with Weibull hazards that depend on age and group, and uniform censoring."""
    random = np.random.default_rng(seed)
    age, group = random.normal(65, 10, size), random.choice(["a", "b", "c"], size)
    effect = 0.03 * (age - 65) + 0.6 * (group == "b") - 0.4 * (group == "c")
    cancer = (random.exponential(size=size) / (rate * np.exp(effect))) ** (1 / 1.3)
    other = (random.exponential(size=size) / (0.02 * np.exp(0.07 * (age - 65)))) ** (1 / 1.5)
    times = np.stack([random.uniform(2, 10, size), cancer, other])
    entry = random.uniform(0, 2, size) * (random.random(size) < 0.5) if late else None
    cohort = make_cohort(
        times.min(axis=0), times.argmin(axis=0), {"age": age, "group": group}, ("cancer", "other"), entry=entry
    )
    return cohort.take(cohort.time > entry) if late else cohort


def with_columns(cohort, **columns):
    """The same patients with columns added or replaced."""
    own = cohort.patients(cohort.source.columns) | {name: column_of(values) for name, values in columns.items()}
    return replace(cohort, source=replace(cohort.source, rows=cohort.rows, columns=own), lines=np.arange(len(cohort)))


def assert_derivatives(likelihood, point):
    """The score and information against central differences."""
    loglik, score, information = likelihood(point)
    assert np.isfinite(loglik)
    for place, step in enumerate(np.eye(len(point)) * 1e-5):
        above, below = likelihood(point + step), likelihood(point - step)
        np.testing.assert_allclose((above[0] - below[0]) / 2e-5, score[place], rtol=1e-6, atol=1e-5)
        np.testing.assert_allclose((below[1] - above[1]) / 2e-5, information[place], rtol=1e-6, atol=1e-5)
