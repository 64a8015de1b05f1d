"""Every value that R gives for the Cox and Fine-Gray reference cases."""

from dataclasses import replace

import numpy as np

from engine.analyses import cox_checks
from engine.columns import patients_from
from engine.fitting import cox
from engine.fitting.fine_gray import fit_fine_gray
from engine.numerics.inference import log_log_limits
from engine.numerics.partial_likelihood import PartialLikelihood
from engine.prediction.terms import design_matrix
from engine.progress import silent
from tests.reference.cases import assert_matches, cases, cohort_of, dates, table_of, terms_of
from tests.support import make_cohort


def counts(cohort):
    return {"n": len(cohort), "events": int(cohort.events().sum()), "person_time": cohort.person_years}


def coefficients(part):
    return {"name": part.names, "estimate": part.values, "se": part.se}


def hazard_at_zero_design(model, times, outcome=0, stratum=0):
    hazard = model.hazards[outcome]
    baseline = hazard.baselines[stratum]
    return baseline.hazard[baseline.taken(times)] * np.exp(-model.centre @ hazard.coefficients)


def cox_profile(case, model, profile):
    patient, times = patients_from([profile]), np.array(case["times"], float)
    survival, se = 1 - model.risk(patient, times)[0, :, 0], model.risk_se(patient, times)[:, 0]
    lower, upper = log_log_limits(survival, se)
    got = {"curve": {"time": times, "survival": survival, "se": se, "lower": lower, "upper": upper}}
    if "rmst_to" in case:
        edges = np.r_[0, model.jump_times()[model.jump_times() < case["rmst_to"]], case["rmst_to"]]
        got["rmst"] = (1 - model.risk(patient, edges[:-1])[0, :, 0]) @ np.diff(edges)
    if "landmark" in case:
        later = times[times > case["landmark"]]
        got["conditional"] = {"time": later, "survival": 1 - model.risk(patient, later, case["landmark"])[0, :, 0]}
    return got


@cases("cox")
def test_cox(case):
    cohort, times = cohort_of(case), np.array(case["times"], float)
    fit = cox.fit_cox(cohort, terms_of(case), strata=case.get("strata"), ties=case["ties"])
    (overall,) = cox_checks.overall_table(fit, silent).rows
    tests = {scale: cox_checks.proportional_hazards(fit, scale, silent).table for scale in cox_checks.TIME_SCALES}
    levels = fit.model.strata.levels if fit.model.strata else ["all"]
    got = {
        **counts(cohort),
        **overall,
        "coefficients": coefficients(fit.estimates[0]),
        "loglik": fit.estimates[0].loglik,
        "ph_test": {
            scale: {key: [row[key] for row in table.rows] for key in table.rows[0]} for scale, table in tests.items()
        },
        "harrell_c": {"estimate": overall["harrell_c"], "se": overall["harrell_c_se"]},
        "baseline": {
            level: {"time": times, "cumhaz": hazard_at_zero_design(fit.model, times, stratum=code)}
            for code, level in enumerate(levels)
        },
        "profiles": [cox_profile(case, fit.model, profile) for profile in case["profiles"]],
    }
    assert_matches(case, got)


def exponential_risk(fit, patient, times, cause):
    """R's other way to combine the same hazards, with its error from influence functions.

    The product offers neither: its product limit cannot pass 1, and its delta-method errors need no patient rows.
    """
    model, cohort, grid = fit.model, fit.cohort, fit.model.jump_times()
    baselines = [hazard.baselines[0] for hazard in model.hazards]
    jumps = np.array([np.diff(one.hazard[one.taken(grid)], prepend=0) for one in baselines])
    scores, everyone = model.scores(patient)[0], cohort.patients(fit.columns)
    total = scores @ jumps
    before = np.exp(total - total.cumsum())
    curve, so_far = np.cumsum(before * scores[cause] * jumps[cause]), grid[:, None] <= times
    risk = curve[so_far.sum(axis=0) - 1]
    x, own = (design_matrix(model.terms, people) - model.centre for people in (everyone, patient))
    influence = 0
    for k, hazard in enumerate(model.hazards):
        weight = (cohort.time[:, None] >= grid) * model.scores(everyone)[:, k, None]
        events = (cohort.time[:, None] == grid) & (cohort.status == k + 1)[:, None]
        martingale, means = events - weight * jumps[k], weight.T @ x / weight.sum(axis=0)[:, None]
        by_jump = scores[k] * so_far * ((before * (k == cause) + curve)[:, None] - risk)
        # Here riskRegression expects one event at each event time, however many tie. Survival's dfbeta does not.
        residual = events - weight * (jumps[k] > 0) / weight.sum(axis=0)
        on_coefficients = (x * residual.sum(axis=1)[:, None] - residual @ means) @ hazard.covariance
        influence += martingale / weight.sum(axis=0) @ by_jump
        influence += on_coefficients @ ((own - means).T * jumps[k]) @ by_jump
    return {"risk_exponential": risk, "se_risk_exponential": np.sqrt((influence**2).sum(axis=0))}


@cases("cause_specific_cox")
def test_cause_specific_cox(case):
    cohort, times = cohort_of(case), np.array(case["times"], float)
    fit = cox.fit_cox(cohort, terms_of(case), "each", ties=case["ties"])
    model, later = fit.model, times[times > case["landmark"]]

    def profile(patient, k):
        return {
            "curve": {
                "time": times,
                "risk_product_limit": model.risk(patient, times)[0, :, k],
                **exponential_risk(fit, patient, times, k),
            },
            "conditional": {"time": later, "risk_product_limit": model.risk(patient, later, case["landmark"])[0, :, k]},
        }

    causes = {
        part.cause: {
            "events": part.events,
            "coefficients": coefficients(part),
            "loglik": part.loglik,
            "profiles": [profile(patients_from([one]), k) for one in case["profiles"]],
        }
        for k, part in enumerate(fit.estimates)
    }
    assert_matches(case, {**counts(cohort), "causes": causes})


@cases("fine_gray")
def test_fine_gray(case):
    cohort, times = cohort_of(case), np.array(case["times"], float)
    fit = fit_fine_gray(cohort, terms_of(case))
    risks = fit.model.risk(patients_from(case["profiles"]), times)
    causes = {
        part.cause: {
            "events": part.events,
            "coefficients": coefficients(part)
            | {"se_model": np.sqrt(np.diag(regression.maximum.covariance)) / fit.design.scale},
            "loglik": part.loglik,
            "loglik_null": PartialLikelihood(regression.point.times, fit.design.matrix)(0 * part.values)[0],
            "baseline": {"time": times, "cumhaz": hazard_at_zero_design(fit.model, times, k)},
            "profiles": [{"time": times, "incidence": risk} for risk in risks[:, :, k]],
        }
        for k, (part, regression) in enumerate(zip(fit.estimates, fit.regressions, strict=True))
    }
    distinct = len(fit.regressions[0].point.times.exits.times)
    assert_matches(case, {**counts(cohort), "distinct_times": distinct, "causes": causes})


def calendar_sample(case, name):
    table, rule, outcome = table_of(case), case["samples"][name], case["outcome"]
    start = dates(table[outcome["start_date"]])

    def days_until(date):
        return (np.datetime64(date) - start).astype(float)

    exit_day = (dates(table[outcome["exit_date"]]) - start).astype(float)
    end = np.minimum(np.minimum(exit_day, case["max_followup_days"]), days_until(rule["followed_to"]))
    entry = np.maximum(days_until(rule.get("followed_from", "1900-01-01")), 0)
    event = table[outcome["status"]].isin(outcome["event"]) & (exit_day <= end)
    cohort = make_cohort(end / case["days_per_year"], event, {name: table[name].to_numpy() for name in table})
    chosen = (days_until(rule["diagnosed_from"]) <= 0) & (days_until(rule["diagnosed_to"]) >= 0) & (end > entry)
    return replace(cohort, entry=entry / case["days_per_year"]).take(chosen)


@cases("temporal_recalibration")
def test_cox_recalibration(case):
    whole, window, target = (calendar_sample(case, name) for name in ("cohort", "window", "target"))
    times = np.array(case["times"], float)

    def summary(fit):
        return {
            "coefficients": coefficients(fit.estimates[0]),
            "loglik": fit.estimates[0].loglik,
            "baseline_cumhaz": hazard_at_zero_design(fit.model, times),
            "marginal_survival": 1 - fit.model.cumulative_risk(target.patients(fit.columns), times).mean(axis=0),
        }

    for ties, expected in case["expected"]["cox"].items():
        original = cox.fit_cox(whole, terms_of(case), ties=ties)
        got = {
            "cohort": summary(original),
            "period": summary(cox.fit_cox(window, terms_of(case), ties=ties)),
            "recalibrated": summary(cox.recalibrate(original.model, window, silent)),
        }
        assert_matches(case, got, expected=expected)
