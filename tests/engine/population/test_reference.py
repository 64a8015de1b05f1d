"""The estimators against R's survival, relsurv and popEpi."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.curves.kaplan_meier import kaplan_meier
from engine.population import age_standards
from engine.population.expected import MortalityRatio, ederer1, ederer2, hakulinen
from engine.population.intervals import intervals
from engine.population.matching import match
from engine.population.relative import crude_probabilities, ederer2_product, pohar_perme, standardised
from engine.population.sums import expected_deaths
from engine.progress import silent
from tests.population_support import patients, reference_table
from tests.reference.cases import assert_matches, cases, table_of
from tests.support import REFERENCE


def groups_of(case):
    """Each group's follow-up, in the case's own length of year, and its patients' ids."""
    rows, population, outcome = table_of(case), case["population"], case["outcome"]
    year, times = population["days_per_year"], np.array(case.get("times", []), float)
    rows = rows[rows[outcome["time"]] > 0]
    for name, part in rows.groupby(case["group"]) if "group" in case else [("all", rows)]:
        cohort = patients(
            part[outcome["time"]] / 365.25,
            part[outcome["status"]].isin(outcome["event"]),
            part[population["age_days"]] / year,
            part[population["date"]],
            part[population["sex"]],
        )
        follow_up = match(cohort, reference_table(population["life_table"])).follow_up(times / 365.25)
        yield name, replace(follow_up, lines=replace(follow_up.lines, days_per_year=year)), part["id"].to_numpy()


def counts(follow_up):
    return {"n": len(follow_up.exit), "events": follow_up.died.sum(), "person_time": follow_up.exit.sum()}


def by_age(follow_up, case, estimate):
    assert case["age_standard"] == {
        "age_from": list(age_standards.AGES_FROM),
        "weights": list(age_standards.WEIGHTS["icss1"]),
    }
    parts = [estimate(follow_up.take(who)) for who in age_standards.age_groups(follow_up.lines.age)]
    return standardised(parts, age_standards.WEIGHTS["icss1"])


# R moves the calendar year on birthdays for its own US table alone. That rule is not offered.
@cases("expected_survival")
def test_expected_survival(case):
    if case["population"]["year_changes"] == "birthday":
        pytest.skip("R's birthday rule is not offered")
    times, got = np.array(case["times"]), {}
    for name, follow_up, ids in groups_of(case):
        expected = expected_deaths(follow_up, silent)
        ratio = MortalityRatio(int(follow_up.died.sum()), expected.sum())
        at_exit = np.exp(-follow_up.lines.cumulative_hazard(follow_up.exit))
        got[name] = counts(follow_up) | {
            "curve": {
                "time": times,
                "observed": kaplan_meier(follow_up.exit, follow_up.died).at(times).estimate,
                "ederer1": ederer1(follow_up.lines, times),
                "ederer2": follow_up.read(ederer2(follow_up, expected), times),
                "hakulinen": hakulinen(follow_up, np.datetime64(case["closing_date"]).astype(int), times),
            },
            "individuals": {"id": ids[:25], "expected_survival_at_exit": at_exit[:25]},
            "expected_deaths": ratio.expected,
            "smr": {"estimate": ratio.estimate, "lower": ratio.lower, "upper": ratio.upper},
            "one_sample_logrank": {"chisq": ratio.chisq, "p": ratio.p},
        }
    assert_matches(case, {"groups": got})


@cases("relative_survival")
def test_relative_survival(case):
    times, got = np.array(case["times"], float), {}

    def table(estimates):
        return {"time": times, "survival": estimates.estimate, "se": estimates.se}

    for name, follow_up, _ in groups_of(case):
        expected = expected_deaths(follow_up, silent)
        observed = kaplan_meier(follow_up.exit, follow_up.died).at(times)
        population = follow_up.read(ederer2(follow_up, expected), times)
        disease, other = (follow_up.read(risk, times) for risk in crude_probabilities(follow_up, expected))
        last_exits = [follow_up.exit[follow_up.exit <= time].max() for time in times]
        got[name] = counts(follow_up) | {
            "pohar_perme": table(pohar_perme(follow_up).at(times)),
            "ederer2_product": table(ederer2_product(follow_up, expected).at(times)) | {"grid_time": last_exits},
            "ederer2_ratio": {
                "time": times,
                "survival": observed.estimate / population,
                "se": observed.se / population,
            },
            "crude": {"time": times, "disease": disease, "other": other},
        }
        if "age_standard" in case:
            got[name]["pohar_perme_standardised"] = table(by_age(follow_up, case, lambda p: pohar_perme(p).at(times)))
    assert_matches(case, {"groups": got})


@cases("period_relative_survival")
def test_relative_survival_in_intervals(case):
    [(_, follow_up, _)] = groups_of(case)
    if "window" in case:
        opens, closes = (
            (year - 1970) * follow_up.lines.days_per_year - follow_up.lines.start for year in case["window"]
        )
        entry, exit_day = np.maximum(opens, 0), np.minimum(follow_up.exit, closes)
        died = follow_up.died & (follow_up.exit <= closes)
        follow_up = replace(follow_up, entry=entry, exit=exit_day, died=died).take(exit_day > entry)
    per_year, places = case["intervals_per_year"], np.array(case["years"]) * case["intervals_per_year"] - 1
    whole = intervals(follow_up, per_year, places[-1] + 1)
    standard = by_age(follow_up, case, lambda part: intervals(part, per_year, places[-1] + 1).relative)
    curve = {
        "observed": whole.observed,
        "ederer2": whole.relative.estimate,
        "ederer2_se": whole.relative.se,
        "standardised": standard.estimate,
        "standardised_se": standard.se,
    }
    got = {
        "events": whole.deaths.sum(),
        "person_time": whole.person_years.sum(),
        "expected_deaths": whole.expected_deaths.sum(),
        "curve": {"years": case["years"]} | {key: values[places] for key, values in curve.items()},
    }
    assert_matches(case, got)


@pytest.mark.parametrize("standard", age_standards.WEIGHTS)
def test_standard_weights_are_the_published_ones(standard):
    published = pd.read_csv(REFERENCE / "data" / "icss_weights.csv")
    sums = [published[standard][who].sum() for who in age_standards.age_groups(published["age_from"].to_numpy())]
    assert np.array(sums) / 100_000 == pytest.approx(age_standards.WEIGHTS[standard], abs=1e-5)
