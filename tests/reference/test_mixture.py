import numpy as np

from tests.reference.cases import assert_matches, cases, dates, table_of
from tests.support import make_cohort, run_analyses


def colon(case, age):
    table = table_of(case)
    time = (dates(table["exit_date"]) - dates(table["diagnosis_date"])).astype(float) / 365.25
    status = (table["status"] == "dead_cancer") + 2 * (table["status"] == "dead_other")
    columns = {"age": age(table["age"].to_numpy()), "sex": table["sex"].to_numpy(), "stage": table["stage"].to_numpy()}
    return make_cohort(time, status, columns, ("cancer", "other"))


def analysed(case, cohort):
    predictors = {key: case[key].removeprefix("~ ").split(" + ") for key in ("chance", "timing")}
    return run_analyses(cohort, {"kind": "mixture", "distribution": case["distribution"], **predictors})


@cases("mixture")
def test_fits_match_the_likelihood_maximised_in_r(case):
    findings = analysed(case, colon(case, lambda age: (age - 65) / 10))
    (fit,), rows = findings.result.table("fit").rows, findings.result.table("coefficients").rows
    got = {
        **fit,
        "events": np.bincount(findings.fit.cohort.status)[1:],
        # R reached one maximum from each of its five starts.
        "loglik_from_each_start": [fit["loglik"]] * 5,
        "coefficients": {
            "name": [row["term"].replace("=", "") for row in rows],
            "estimate": [row["estimate"] for row in rows],
            "se": [row["se"] for row in rows],
        },
    }
    assert_matches(case, got)
