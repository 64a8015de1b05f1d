import numpy as np

from engine.cohort.selection import from_landmark
from engine.curves.aalen_johansen import incidence_curve
from engine.curves.comparison import gray, log_rank
from engine.curves.curve import tally
from engine.curves.kaplan_meier import follow_up_curve, kaplan_meier, median, restricted_mean
from engine.numerics.risk_sets import risk_sets
from tests.reference.cases import assert_matches, cases, cohort_of


def fields(record, *names):
    return {name: getattr(record, name) for name in names}


def size_of(cohort):
    return {"n": len(cohort), "events": cohort.events().sum(), "person_time": cohort.person_years}


def survival_at(cohort, times):
    curve = kaplan_meier(cohort.time, cohort.events(), cohort.entry)
    values = curve.at(times)
    read = {"time": times, "survival": values.estimate, "at_risk": curve.at_risk(times)}
    return read | fields(values, "se", "lower", "upper")


@cases("kaplan_meier")
def test_kaplan_meier_agrees_with_r(case):
    cohort, got = cohort_of(case), {"groups": {}}
    for name, group in cohort.groups(case["group"]).items():
        curve = kaplan_meier(group.time, group.events(), group.entry)
        found = got["groups"][name] = size_of(group) | {"curve": survival_at(group, case["times"])}
        found["median"] = fields(median(curve), "estimate", "lower", "upper")
        found["reverse_km_median"] = fields(median(follow_up_curve(curve.tally)), "estimate", "lower", "upper")
        if "rmst_to" in case:
            found["rmst"] = fields(restricted_mean(curve, case["rmst_to"]), "estimate", "se")
        if "landmark" in case:
            later = [time for time in case["times"] if time > case["landmark"]]
            found["conditional"] = survival_at(from_landmark(group, case["landmark"]), later)
    if "logrank" in case["expected"]:
        groups = cohort.column(case["group"]).with_levels(case["expected"]["logrank"]["table"]["group"])
        stratum = cohort.column(case["strata"]).as_labels().codes if "strata" in case else None
        test = log_rank(risk_sets(cohort.time, cohort.entry, stratum), cohort.events(), groups.codes)
        table = {"group": groups.levels} | fields(test, "observed", "expected")
        got["logrank"] = fields(test, "chisq", "df", "p") | {"table": table}
    assert_matches(case, got)


@cases("aalen_johansen")
def test_aalen_johansen_agrees_with_r(case):
    cohort, got = cohort_of(case), {"groups": {}, "gray": {}}
    for name, group in cohort.groups(case.get("group")).items():
        got["groups"][name] = size_of(group) | {"causes": {}}
        for code, cause in enumerate(cohort.causes, 1):
            values = incidence_curve(tally(group.time, group.status), code).at(np.array(case["times"]))
            got["groups"][name]["causes"][cause] = {
                "time": case["times"],
                "incidence": values.estimate,
                "se": values.se,
            }
    if "group" in case:
        for code, cause in enumerate(cohort.causes, 1):
            test = gray(risk_sets(cohort.time), cohort.status, cohort.column(case["group"]).codes, code)
            got["gray"][cause] = fields(test, "chisq", "df", "p")
    assert_matches(case, got, skip=["se_aalen"])  # cmprsk's other estimator of the same error
