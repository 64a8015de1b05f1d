import datetime as dt
from dataclasses import replace

import msgspec
import numpy as np

from engine.cohort.cohort import SEXES
from engine.columns import Labels, patients_from
from engine.curves.kaplan_meier import kaplan_meier
from engine.fitting.royston_parmar import Background, fit_royston_parmar, recalibrate
from engine.fitting.royston_parmar_knots import Flexibility
from engine.numerics.inference import Z95
from engine.population.layout import Layout
from engine.population.matching import match
from engine.population.sources import load_life_table
from engine.prediction.restricted_mean import restricted_mean
from engine.prediction.terms import design_matrix
from engine.progress import silent
from tests.reference.cases import FOLDER, assert_matches, cases, cohort_of, dates, table_of, terms_of
from tests.support import make_cohort


def summary(fit):
    (part,), (curve,), (layout,), cohort = fit.estimates, fit.model.curves, fit.model.layouts, fit.cohort
    return {
        "n": part.n,
        "events": part.events,
        "person_time": cohort.person_years,
        "knots_log_time": curve.knots,
        "time_varying_knots_log_time": {each.name: each.knots for each in curve.varying},
        "loglik": part.loglik,
        "loglik_log_time": part.loglik + np.log(cohort.time[cohort.events()]).sum(),
        "aic": part.aic,
        "coefficients": {"name": layout.names[: len(part.values)], "estimate": part.values, "se": part.se},
    }


def extended(model):
    """The references predict past the last follow-up, which the product refuses to do."""
    return msgspec.structs.replace(model, span=(0.0, 10.0))


def marginal(model, patients, times):
    survival = 1 - model.risk(patients, times)[:, :, 0].mean(axis=0)
    return {"time": times, "survival": survival, "se": model.risk_se(patients, times)[:, 0]}


def profile(model, values, times, rmst_to):
    patient = patients_from([values])
    curve = marginal(model, patient, times)
    survival = curve["survival"]
    if model.scale == "hazard":
        spread = np.exp(Z95 * curve["se"] / (survival * -np.log(survival)))
        lower, upper = survival**spread, survival ** (1 / spread)
    else:
        odds, spread = 1 / survival - 1, np.exp(Z95 * curve["se"] / (survival * (1 - survival)))
        lower, upper = 1 / (1 + odds * spread), 1 / (1 + odds / spread)
    (log_hazard,), (gradient,) = model.log_hazard(patient, times)
    margin = Z95 * np.sqrt((gradient @ model.curves[0].covariance * gradient).sum(axis=1))
    curve |= {"lower": lower, "upper": upper, "hazard": np.exp(log_hazard)}
    curve |= {"hazard_lower": np.exp(log_hazard - margin), "hazard_upper": np.exp(log_hazard + margin)}
    return {"curve": curve, "rmst": restricted_mean(model, patient, rmst_to)[0]}


def background_of(case, cohort):
    name = case["background"]["life_table"]
    table = load_life_table(name, lambda file: FOLDER / "data" / file, Layout(), silent)
    start, age, sex = cohort.patients(["diagnosis_date", "age", "sex"]).values()
    return Background(
        name, match(replace(cohort, start=start.values, age=age.values, sex=sex.with_levels(SEXES)), table)
    )


@cases("royston_parmar")
def test_fits_and_predictions_match_rstpm2(case):
    cohort, times = cohort_of(case), np.array(case["times"], float)
    background = background_of(case, cohort) if "background" in case else None
    flexibility = Flexibility(case.get("df", 1), case.get("knots_time", ()), case.get("time_varying_df", {}))
    fit = fit_royston_parmar(cohort, terms_of(case), "all", case["scale"], flexibility, silent, background)
    model, patients = extended(fit.model), cohort.patients(fit.columns)
    got = summary(fit)
    got["profiles"] = [profile(model, values, times, case.get("rmst_to", 5)) for values in case["profiles"]]
    got["marginal"] = marginal(model, patients, times)
    if standardise := case.get("standardise"):
        got["standardised"] = {
            value: marginal(model, patients | {standardise["column"]: Labels.of([value] * len(cohort))}, times)
            for value in standardise["values"]
        }
    if background:
        got["sum_background_hazard_at_events"] = background.matched.hazard_at_exit[cohort.events()].sum()
    assert_matches(case, got)
    assert not fit.unpublishable


def sample_of(case, window):
    """The references count 365.24 days to a year, so their samples are cut here rather than by the engine."""
    table, outcome = table_of({key: case[key] for key in ("data", "terms")}), case["outcome"]
    start, leaves = (dates(table[outcome[key]]).astype(float) for key in ("start_date", "exit_date"))
    day = {key: (dt.date.fromisoformat(date) - dt.date(1970, 1, 1)).days for key, date in window.items()}
    end = np.minimum(np.minimum(leaves, start + case["max_followup_days"]), day["followed_to"])
    begin = np.maximum(start, day.get("followed_from", -np.inf))
    died = table[outcome["status"]].isin(outcome["event"]) & (leaves <= end)
    time, entry = (np.array([end, begin]) - start) / case["days_per_year"]
    cohort = make_cohort(time, died, {name: table[name].to_numpy() for name in ("age", "sex", "stage")}, entry=entry)
    return cohort.take((start >= day["diagnosed_from"]) & (start <= day["diagnosed_to"]) & (end > begin))


@cases("temporal_recalibration")
def test_cohort_period_and_recalibrated_models_match_rstpm2(case):
    samples = {name: sample_of(case, window) for name, window in case["samples"].items()}
    terms, times, target = terms_of(case), np.array(case["times"], float), samples["target"]
    fits = {
        name: fit_royston_parmar(samples[sample], terms, "all", "hazard", Flexibility(case["df"]), silent)
        for name, sample in (("cohort", "cohort"), ("period", "window"))
    }
    fits["recalibrated"] = recalibrate(fits["cohort"].model, samples["window"], silent)
    patients = target.patients(fits["cohort"].columns)
    survival = {name: 1 - extended(fit.model).risk(patients, times)[:, :, 0] for name, fit in fits.items()}
    index = np.round(design_matrix(terms, patients) @ fits["cohort"].estimates[0].values[case["df"] + 1 :], 9)
    group = np.searchsorted(np.quantile(index, np.linspace(0, 1, case["risk_groups"] + 1)[1:-1]), index)
    parts = [target.take(group == place) for place in range(case["risk_groups"])]
    got = {
        "royston_parmar": {
            name: summary(fit) | {"marginal_survival": survival[name].mean(axis=0)} for name, fit in fits.items()
        },
        "calibration": {
            "n": np.bincount(group),
            "observed": [kaplan_meier(part.time, part.events()).estimate[-1] for part in parts],
            **{name: np.bincount(group, values[:, -1]) / np.bincount(group) for name, values in survival.items()},
        },
    }
    assert_matches(case, got, expected={key: case["expected"][key] for key in got})
