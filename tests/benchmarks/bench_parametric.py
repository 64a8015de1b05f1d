"""Royston-Parmar and mixture models: fitting, selection, recalibration and prediction."""

import datetime as dt

import numpy as np

from engine.analyses.royston_parmar import RoystonParmarRequest
from engine.cohort.selection import followed_from
from engine.fitting.royston_parmar import recalibrate
from engine.prediction.terms import design_matrix
from engine.progress import silent
from tests.benchmarks.bench_cox import peak_megabytes
from tests.benchmarks.harness import COLON_ROWS, Measurement, best_time, installed, registry_cohort
from tests.parametric_support import OESOPHAGEAL_LEVELS, oesophageal_cohort
from tests.simulated_registry import PREDICTORS
from tests.support import run_analyses


def spline_fit(cohort, cause="cancer"):
    return RoystonParmarRequest(name="fit", predictors=PREDICTORS, cause=cause, df=5).fit(cohort, None, silent)


def greenwood_seconds(cohort, fit):
    if not installed("greenwood"):
        return None
    import greenwood

    design = design_matrix(fit.terms, cohort.patients(fit.columns))
    time = np.maximum(cohort.time, 0.5 / 365.25)
    outcome = greenwood.Surv(time, cohort.events("cancer").astype(int))
    return best_time(lambda: greenwood.RoystonParmar(df=5).fit(outcome, design), 1)


def three_models(cohort):
    window = followed_from(cohort, (cohort.start.max() - 730).astype(dt.date))
    return spline_fit(window), recalibrate(spline_fit(cohort).model, window, silent)


def measure():
    cohort, large = registry_cohort(COLON_ROWS), registry_cohort(10 * COLON_ROWS)
    job, fit = "Royston-Parmar, 5 df, {:,} rows", spline_fit(cohort)
    memory = [f"{peak_megabytes(lambda each=each: spline_fit(each)):.0f} MB" for each in (cohort, large)]
    seconds, peer = best_time(lambda: spline_fit(cohort)), greenwood_seconds(cohort, fit)
    yield Measurement(job.format(len(cohort)), seconds, "greenwood", peer, ratio=50, remark=memory[0])
    yield Measurement(job.format(len(large)), best_time(lambda: spline_fit(large), 1), remark=memory[1])
    job = f"Cohort, period and recalibrated Royston-Parmar fits, {len(cohort):,} rows"
    yield Measurement(job, best_time(lambda: three_models(cohort)), limit=1)

    for kind, name in (("royston_parmar", "Royston-Parmar"), ("mixture", "mixture")):
        analysis = {"kind": kind, "predictors": PREDICTORS}
        seconds = best_time(lambda analysis=analysis: run_analyses(cohort, analysis), 1)
        yield Measurement(f"Whole {name} analysis with 13 univariable fits, {len(cohort):,} rows", seconds)

    surgical = oesophageal_cohort(1027, 1)
    selection = {"kind": "mixture", "predictors": ["age", "sex"], "candidates": list(OESOPHAGEAL_LEVELS)[1:]}
    seconds = best_time(lambda: run_analyses(surgical, selection), 1)
    yield Measurement("Mixture selection, 100 samples, 1,027 patients", seconds, limit=30)

    model = spline_fit(cohort, "each").model
    many, one = (large.take(np.arange(size)).patients(PREDICTORS) for size in (100_000, 1))
    seconds = best_time(lambda: model.risk(many, np.array([1.0, 3.0, 5.0])))
    yield Measurement("Royston-Parmar risks of each cause, 100,000 patients at 3 times", seconds, limit=2)
    times = np.linspace(0, 5, 100)
    seconds = best_time(lambda: (model.risk(one, times), model.risk_se(one, times)), 10)
    yield Measurement("The same for one patient at 100 times, with errors", seconds, limit=0.008)
