"""Simulated patients whose true risks are known."""

from dataclasses import replace

import numpy as np

from engine.arrays import DAY
from engine.columns import Labels, Numbers
from engine.prediction.library import find_calculator
from tests.support import REFERENCE, make_cohort


def as_file(cohort, name):
    return replace(cohort, source=replace(cohort.source, file=f"{name}.csv", checksum=name, simulated=True))


def registry(size, seed, *, shift=1.0, years=(2000, 2016), closing=2021, effect=0.7):
    """Two causes with constant hazards. From 2010 on, the hazard of cancer death is multiplied by `shift`."""
    random = np.random.default_rng(seed)
    x, stage = random.normal(size=size).clip(-2.5, 2.5), random.integers(2, size=size)
    first, last = (np.datetime64(f"{year}-01-01") for year in years)
    start = first + random.integers((last - first).astype(int), size=size) * DAY
    until = {year: (np.datetime64(f"{year}-01-01") - start).astype(float) / 365.25 for year in (2010, closing)}
    rate, change = cancer_rate(x, stage, effect), np.maximum(until[2010], 0)
    exposure = random.exponential(size=size) / rate
    cancer = np.where(exposure < change, exposure, change + (exposure - change) / shift)
    times = np.stack([until[closing], cancer, random.exponential(1 / OTHER_RATE, size)])
    time = np.ceil(times.min(axis=0) * 365.25 - 1e-6) / 365.25
    columns = {"x": x, "stage": np.array(["early", "late"])[stage], "start": start}
    return as_file(
        make_cohort(time, times.argmin(axis=0), columns, ("cancer", "other"), start=start), f"registry{seed}"
    )


OTHER_RATE = 0.04


def cancer_rate(x, stage, effect=0.7):
    return 0.08 * np.exp(effect * (x + stage))


def oesophagectomies(size, seed, *, pace=1.0):
    """Drawn from the published model, on a clock that runs `pace` times as fast after the first year."""
    random = np.random.default_rng(seed)
    calculator = find_calculator("oesophageal", REFERENCE)
    columns = {"age": Numbers(random.normal(65, 8, size).clip(35, 88))}
    for item in calculator.inputs[1:]:
        levels = tuple(choice.value for choice in item.choices)
        columns[item.name] = Labels(random.integers(len(levels), size=size) * (random.random(size) < 0.6), levels)
    grid = np.linspace(1, 5, 201)
    rises = np.diff(calculator.model.risk(columns, grid), axis=1).reshape(size, -1)
    drawn = (rises.cumsum(axis=1) < random.random((size, 1))).sum(axis=1)
    alive = drawn == rises.shape[1]
    time = np.where(alive, 99, 1 + (drawn // 2 + random.random(size)) * (grid[1] - grid[0]) / pace)
    time, status = np.where(random.random(size) < 0.2, random.random(size), time), np.where(alive, 0, drawn % 2 + 1)
    censored = np.minimum(random.uniform(2, 14, size), 1 + 4 / max(pace, 1))
    cohort = make_cohort(np.minimum(time, censored), status * (time <= censored), columns, ("cancer", "other"))
    return as_file(cohort, f"operations{seed}")
