"""Validation and recalibration, from a cohort in memory and a fitted model to the finished Result."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.analyses.study import Study, request_from
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.progress import silent
from engine.validation.accuracy import accuracies, standard_error
from engine.validation.censoring import FollowUp, horizon_at
from tests.benchmarks.harness import COLON_ROWS, GASTRIC_ROWS, Measurement, best_time, r_seconds, registry_cohort
from tests.simulated_registry import PREDICTORS

TIMES = (1.0, 2.0, 3.0, 4.0, 5.0)
COX = {"kind": "cox", "predictors": list(PREDICTORS)}


def fitted(rows, model):
    """A workspace in which "model" is fitted to one registry, and "other" is another of the same size."""
    other = registry_cohort(rows, seed=2)
    cohorts = {None: registry_cohort(rows), "other": replace(other, source=replace(other.source, checksum="other"))}
    request = request_from({"name": "model", **model})
    workspace = Workspace(Study({name: CohortChoices(file="simulated") for name in cohorts}, (request,)), cohorts)
    workspace.findings(request, silent)
    return workspace


def seconds_of(workspace, repeats=3, **table):
    request = request_from({"name": "timed", "model": "model", **table})
    return best_time(lambda: request.run(workspace, silent), repeats)


def auc_and_brier(time, status, risks):
    follow_up = FollowUp(time, status)
    return [
        (each.scores, standard_error(each.auc_influence()), standard_error(each.brier_influence()))
        for each in accuracies((horizon_at(follow_up, horizon) for horizon in TIMES), risks)
    ]


def risk_regression(time, status, risks):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "risks.csv"
        np.savetxt(path, np.column_stack([time, status, risks.T]), delimiter=",")
        set_up = f"library(survival); library(prodlim); d <- read.csv('{path.as_posix()}', FALSE)"
        set_up += "; risks <- as.matrix(d[-(1:2)])"
        score = (
            f"Score(list(risks), Hist(V1, V2) ~ 1, d, times = c{TIMES}, metrics = c('auc', 'brier'), "
            "null.model = FALSE, contrasts = FALSE, cens.model = 'km')"
        )
        return r_seconds("riskRegression", set_up, score)


def beside_risk_regression(workspace, name):
    """From predictions, which is the peer's job, and then the whole step."""
    cohort, fit = workspace.cohorts["other"], workspace.model("model", silent).fit
    status = cohort.events().astype(np.int8)
    risks = np.ascontiguousarray(fit.model.risk(cohort.patients(fit.columns), np.array(TIMES)).sum(axis=2).T)
    peer, job = risk_regression(cohort.time, status, risks), f"5 horizons, {GASTRIC_ROWS:,} patients, {name}"
    ours = best_time(lambda: auc_and_brier(cohort.time, status, risks))
    yield Measurement(f"AUC and Brier with errors, {job}", ours, "R riskRegression", peer, 20)
    whole = seconds_of(workspace, kind="validate", cohort="other", times=TIMES, bootstrap=0)
    remark = "Ours also checks inputs, predicts and calibrates; the peer is given the predictions."
    yield Measurement(f"Validation without bootstrap, {job}", whole, "R riskRegression", peer, 20, remark=remark)


def measure():
    large = fitted(GASTRIC_ROWS, COX)
    yield from beside_risk_regression(large, "Cox")
    yield from beside_risk_regression(fitted(GASTRIC_ROWS, COX | {"cause": "each"}), "Cox for each cause")
    yield Measurement(
        f"Default validation on its own {GASTRIC_ROWS:,} patients, with refits", seconds_of(large, 1, kind="validate")
    )

    slowest = seconds_of(fitted(10_000, COX | {"kind": "royston_parmar", "cause": "each"}), 1, kind="validate")
    yield Measurement("Default validation on its own 10,000 patients, Royston-Parmar for each cause", slowest)

    few = COX | {"predictors": list(PREDICTORS[:8])}
    small = seconds_of(fitted(1027, few), kind="validate", cohort="other", times=(3, 5))
    yield Measurement("Validation with 1,000 bootstrap samples, 2 horizons, 1,027 patients", small, limit=1.0)
    own = seconds_of(fitted(3000, COX), 1, kind="validate", times=(3, 5))
    yield Measurement("Validation with 200 Cox refits and 1,000 bootstrap samples, 3,000 patients", own, limit=3.0)

    flexible = COX | {"kind": "royston_parmar", "df": 5, "cause": "cancer", "horizon": 10}
    workspace = fitted(COLON_ROWS, flexible)
    recipe = workspace.study.analysis("model")
    first = best_time(lambda: recipe.fit(recipe.patients(workspace, silent), workspace, silent))
    others = seconds_of(workspace, kind="recalibrate")
    yield Measurement(f"Cohort, period and recalibrated models, {COLON_ROWS:,} patients", first + others, limit=1.0)
