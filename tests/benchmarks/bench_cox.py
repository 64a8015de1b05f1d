"""Cox and Fine-Gray models, their predictions, and the gastric template."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np

from engine.columns import take
from engine.fitting.choosing import choose_terms
from engine.fitting.cox import fit_cox
from engine.fitting.fine_gray import fit_fine_gray
from engine.prediction.terms import design_matrix
from engine.progress import silent
from tests.benchmarks.harness import GASTRIC_ROWS, Measurement, best_time, installed, registry_cohort
from tests.simulated_registry import FACTORS
from tests.support import run_analyses

PREDICTORS = ["age", *FACTORS]
TIMES = np.array([1.0, 3.0, 5.0])


def own_seconds(fit):
    """From design matrix to standard errors, which is what the peers are given to do."""
    return min(fit().estimates[0].seconds for _ in range(3))


def peer_cox(cohort, x):
    if not installed("survival"):
        return None
    from survival.regression import coxph_fit

    status = cohort.events().astype(np.int32)
    return best_time(lambda: coxph_fit(cohort.time, status, x, entry=cohort.entry), 2)


def peer_fine_gray(cohort, x):
    if not installed("comprisk"):
        return None
    from comprisk import FineGrayRegression

    return best_time(lambda: FineGrayRegression(robust_se=True).fit(x, time=cohort.time, event=cohort.status), 2)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def fits(cohort, terms):
    x = np.ascontiguousarray(design_matrix(terms, cohort.patients(PREDICTORS)))
    random = np.random.default_rng(1)
    untied = replace(cohort, time=cohort.time + random.random(len(cohort)) / 400)
    late = replace(cohort, entry=np.floor(cohort.time * 365.25 * random.uniform(-1, 1, len(cohort)).clip(0)) / 365.25)
    for shape, each, target in (("", cohort, 2.5), (", no ties", untied, 2.5), (", delayed entry", late, 2.5)):
        seconds = own_seconds(partial(fit_cox, each, terms))
        yield Measurement(f"Cox, 180,462 x 28{shape}", seconds, "survival (PyPI)", peer_cox(each, x), ratio=target)
    for shape, each, target in (("", cohort, 5), (", no ties", untied, 5)):
        seconds = own_seconds(partial(fit_fine_gray, each, terms, "cancer"))
        yield Measurement(f"Fine-Gray, 180,462 x 28{shape}", seconds, "comprisk", peer_fine_gray(each, x), ratio=target)


def predictions(cohort, terms):
    model = fit_cox(cohort, terms, "each").model.pooled()
    many, curve = take(cohort.patients(PREDICTORS), slice(100_000)), np.linspace(0, 7, 100)
    yield Measurement("Risk of each cause, 100,000 patients", best_time(lambda: model.risk(many, TIMES)), limit=2)
    one = take(many, slice(1))
    seconds = best_time(lambda: (model.risk(one, curve), model.risk_se(one, curve)), 10)
    yield Measurement("One patient's Cox curve with errors", seconds, limit=0.008)

    fit, random = fit_cox(cohort.take(np.arange(3000)), terms), np.random.default_rng(1)
    samples = random.multinomial(3000, np.full(3000, 1 / 3000), 200).astype(float)
    patients = fit.cohort.patients(PREDICTORS)
    seconds = best_time(lambda: [fit.refit(weights, silent).model.risk(patients, TIMES) for weights in samples], 1)
    yield Measurement("200 Cox refits with predictions, 3,000 x 28", seconds, limit=3)


def measure():
    cohort = registry_cohort(GASTRIC_ROWS)
    terms = choose_terms(cohort, PREDICTORS)
    yield from fits(cohort, terms)
    yield from predictions(cohort, terms)
    whole = best_time(partial(run_analyses, cohort, {"kind": "cox", "predictors": PREDICTORS}), 1)
    yield Measurement("Whole Cox analysis, 180,462 x 28", whole)

    template, tenth = {"kind": "template"}, cohort.take(np.arange(GASTRIC_ROWS // 10))
    large, small = (partial(run_analyses, each, template) for each in (cohort, tenth))
    remark = (
        f"{peak_megabytes(large):.0f} MB beyond the cohort; "
        f"a tenth of the rows takes {best_time(small, 1):.2f} s and {peak_megabytes(small):.0f} MB"
    )
    yield Measurement("Gastric template, 180,462 patients", best_time(large, 1), limit=10, remark=remark)
