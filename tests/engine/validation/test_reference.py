"""Every value of validation.json: from the stored predictions, and from the data through the analysis."""

from dataclasses import replace

import numpy as np

from engine.numerics.ranking import ranking_of
from engine.validation.accuracy import Accuracy, standard_error
from engine.validation.calibration import calibration_of, grouping_of
from engine.validation.censoring import FollowUp
from engine.validation.observed import Observed
from engine.validation.ordering import Ordering
from tests.reference.cases import assert_matches, cases, cohort_of
from tests.support import run_analyses

# The analysis reports only the errors that allow for estimating the censoring weights.
NOT_REPORTED = ("auc_se_fixed_weights", "brier_se_fixed_weights")


def measures(observed, risk, time):
    accuracy = Accuracy(observed.horizon(time), risk, ranking_of(risk))
    tenths = calibration_of(grouping_of(accuracy.ranking, observed, 10), risk, time)
    overall, scores = observed.at(np.array([time])), accuracy.scores
    ordering = Ordering(accuracy.horizon)
    (harrell, uno), slope = ordering.concordances(accuracy), ordering.slope(accuracy)
    return {
        "time": time,
        "cases": accuracy.horizon.cases,
        "event_free": accuracy.horizon.event_free,
        "auc": scores.auc,
        "auc_se": standard_error(accuracy.auc_influence()),
        "auc_se_fixed_weights": standard_error(accuracy.auc_influence_given_weights()),
        "brier": scores.brier,
        "brier_se": standard_error(accuracy.brier_influence()),
        "brier_se_fixed_weights": standard_error(accuracy.weighted_losses() - scores.brier),
        "brier_null": scores.brier / (1 - scores.ipa),
        "ipa": scores.ipa,
        "observed": overall.estimate,
        "observed_se": overall.se,
        "mean_predicted": risk.mean(),
        "oe_ratio": overall.estimate / risk.mean(),
        "slope": slope[0],
        "slope_se": slope[1],
        "tenths": {
            "tenth": np.arange(len(tenths.sizes)) + 1,
            "n": tenths.sizes,
            "predicted": tenths.predicted,
            "observed": tenths.observed.estimate,
            "se": tenths.observed.se,
        },
        "hosmer_lemeshow_chisq": tenths.hosmer_lemeshow,
        "greenwood_nam_dagostino_chisq": tenths.greenwood_nam_dagostino,
        "harrell_c": harrell.estimate,
        "harrell_c_se": harrell.se,
        "uno_c": uno.estimate,
        "uno_c_se": uno.se,
    }


@cases("validation")
def test_measures_of_stored_predictions(case):
    cohort = cohort_of(case)
    places = {patient: place for place, patient in enumerate(cohort.column("id").values)}
    cohort = cohort.take(np.array([places[patient] for patient in case["predictions"]["id"]]))
    observed = Observed(FollowUp(cohort.time, cohort.status), case.get("landmark", 0))
    pairs = zip(case["predictions"]["risk"], case["times"], strict=True)
    horizons = [measures(observed, np.array(risk), time) for risk, time in pairs]
    counts = {"n": len(cohort), "events": cohort.events().sum(), "person_time": cohort.time.sum()}
    assert_matches(case, counts | {"horizons": horizons})
    for got, expected in zip(horizons, case["expected"]["horizons"], strict=True):
        assert np.isnan(got["greenwood_nam_dagostino_chisq"]) == ("greenwood_nam_dagostino_chisq" not in expected)


def in_years(case, per_year, checksum):
    cohort = cohort_of(case)
    return replace(cohort, time=cohort.time / per_year, source=replace(cohort.source, checksum=checksum))


@cases("validation")
def test_fitting_and_validating_from_the_data(case):
    model, per_year = case["model"], 365.25 if case["data"] == "gbsg.csv" else 12
    fitting = {"name": "model", "predictors": [term["column"] for term in model["terms"]]} | {
        "cox": {"kind": "cox"},
        "cause_specific_cox": {"kind": "cox", "cause": "each"},
        "fine_gray": {"kind": "fine_gray", "cause": case["outcome"].get("causes", [""])[0]},
    }[model["type"]]
    request = {"kind": "validate", "model": "model", "cohort": "other", "bootstrap": 20}
    request |= {"times": [time / per_year for time in case["times"]], "survived": case.get("landmark", 0) / per_year}
    request |= {"cause": case["outcome"]["causes"][0]} if "causes" in case["outcome"] else {}
    findings = run_analyses(in_years(model, per_year, "a"), fitting, request, other=in_years(case, per_year, "b"))

    result, horizons = findings.result, []
    for place, time in enumerate(case["times"]):
        row = {
            k: v for name in ("metrics", "agreement", "concordance") for k, v in result.table(name).rows[place].items()
        }
        groups = [group for group in result.table("calibration").rows if group["time"] == row["time"]]
        keys = {"tenth": "group", "n": "n", "predicted": "expected", "observed": "observed", "se": "observed_se"}
        row["tenths"] = {theirs: [group[ours] for group in groups] for theirs, ours in keys.items()}
        renamed = {"time": time, "cases": row["events"], "mean_predicted": row["expected"]}
        horizons.append(row | renamed | {"brier_null": row["brier"] / (1 - row["ipa"])})
    got = {"n": result.samples[0].used, "horizons": horizons}
    assert_matches(case, got, skip=(*NOT_REPORTED, "events", "person_time"))
    assert findings.validation.external
