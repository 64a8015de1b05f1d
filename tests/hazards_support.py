"""Small simulated cohorts with two causes, for the tests of Cox and Fine-Gray models."""

import numpy as np

from engine.prediction.terms import Categorical, Numeric
from tests.support import make_cohort

TERMS = (Numeric("x"), Categorical("arm", ("a", "b", "c")))
COLUMNS = ("x", "arm", "centre")


def competing_cohort(rows=400, seed=1, *, grain=None, late=False):
    """`grain` rounds times up to its multiples, which makes ties. With `late`, half of the patients enter late."""
    random = np.random.default_rng(seed)
    x, arm = random.normal(size=rows), random.integers(0, 3, rows)
    hazards = np.array([0.2 * np.exp(0.6 * x + 0.4 * arm), 0.15 * np.exp(-0.3 * x), np.full(rows, 0.15)])
    waits = random.exponential(1 / hazards)
    time, status = waits.min(axis=0), (waits.argmin(axis=0) + 1) % 3
    entry = np.maximum(random.uniform(-2, 2, rows), 0)
    if grain:
        time, entry = np.ceil(time / grain) * grain, np.ceil(entry / grain) * grain
    columns = {"x": x, "arm": np.array(list("abc"))[arm], "centre": random.choice(["north", "south"], rows)}
    cohort = make_cohort(time, status, columns, ("cancer", "other"), entry=entry if late else None)
    return cohort.take(time > entry) if late else cohort
