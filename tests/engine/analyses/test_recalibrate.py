import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from engine.cohort.cohort import SEXES
from engine.columns import Labels
from engine.errors import Refusal
from engine.fitting.selection import Stepwise
from engine.prediction.calculator_file import read_calculator, save_calculator
from tests.engine.validation.simulated import OTHER_RATE, cancer_rate, oesophagectomies, registry
from tests.simulated_registry import simulated_cohort
from tests.support import REFERENCE, make_cohort, run_analyses

OLD = {"name": "model", "followed_to": dt.date(2012, 12, 31), "horizon": 5}
PREDICTORS = {"predictors": ["x", "stage"]}
COX = OLD | PREDICTORS | {"kind": "cox", "cause": "cancer"}
UPDATE = {"name": "update", "kind": "recalibrate", "model": "model", "times": [5]}
FAMILIES = {
    "cox": COX,
    "cox_each": COX | {"cause": "each"},
    "fine_gray": COX | {"kind": "fine_gray"},
    "royston_parmar": COX | {"kind": "royston_parmar", "df": 2},
    "time_varying": COX | {"kind": "royston_parmar", "df": 2, "time_varying": {"stage": 1}},
    "mixture": OLD
    | {"kind": "mixture", "chance": ["x", "stage"], "timing": ["x", "stage"], "distribution": "weibull", "landmark": 0},
}


def marginal(findings, time=5):
    return {row["model"]: row["estimate"] for row in findings.result.table("marginal").rows if row["time"] == time}


def true_survival(cohort, family, shift):
    columns = cohort.source.columns
    cancer = (
        shift * cancer_rate(columns["x"].values, columns["stage"].codes)[cohort.start.astype("M8[Y]").astype(int) == 43]
    )
    if family == "fine_gray":
        return 1 - np.mean(cancer / (cancer + OTHER_RATE) * (1 - np.exp(-5 * (cancer + OTHER_RATE))))
    return np.exp(-5 * (cancer + OTHER_RATE * (family in ("cox_each", "mixture")))).mean()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shift", [1.0, 0.5])
def test_it_recovers_a_known_shift_and_without_one_changes_nothing(family, shift):
    cohort = registry(20_000, 1, shift=shift)
    findings = run_analyses(cohort, FAMILIES[family], UPDATE)
    got, truth = marginal(findings), true_survival(cohort, family, shift)
    assert got["recalibrated"] == pytest.approx(truth, abs=0.025)
    assert got["period"] == pytest.approx(truth, abs=0.025)
    assert got["observed"] == pytest.approx(truth, abs=0.04)
    assert got["cohort"] < truth - 0.08 if shift < 1 else got["cohort"] == pytest.approx(got["recalibrated"], abs=0.02)
    assert findings.calculator.origin.window == ("2011-01-01", "2012-12-31")
    assert "patients of 2013" in findings.result.headline
    effects = findings.result.table("effects").rows
    assert [row["recalibrated"] for row in effects] == [row["cohort"] for row in effects] != []


def test_years_and_dates_are_the_same_window_and_the_target_ignores_the_models_filters():
    cohort, model = registry(3000, 1), COX | {"keep": [{"column": "stage", "values": ["late"]}], "predictors": ["x"]}
    by_year = run_analyses(cohort, model, UPDATE | {"window": [2010, 2012], "target": [2014, 2015]})
    dates = {"window": [dt.date(2010, 1, 1), dt.date(2012, 12, 31)], "target": ["2014-01-01", "2015-12-31"]}
    assert marginal(by_year) == marginal(run_analyses(cohort, model, UPDATE | dates))
    assert by_year.result.table("samples").rows[2]["n"] == (cohort.start >= np.datetime64("2014-01-01")).sum()
    assert any("like with like" in text for text in by_year.result.cautions)


def test_a_window_after_the_models_patients_uses_the_later_ones():
    model = COX | {"keep": [{"column": "start", "max": dt.date(2005, 12, 31)}]}
    cohort = registry(20_000, 1, shift=0.5)
    findings = run_analyses(cohort, model, UPDATE | {"window": [2011, 2012]})
    got = marginal(findings)
    assert "2005" not in findings.calculator.for_whom
    assert got["recalibrated"] == pytest.approx(true_survival(cohort, "cox", 0.5), abs=0.025)


def test_the_default_window_reaches_back_to_the_newest_patients():
    findings = run_analyses(registry(3000, 1, closing=2020), COX | {"followed_to": None, "horizon": 10}, UPDATE)
    assert findings.calculator.origin.window[0] in ("2014-01-01", "2015-01-01")
    assert findings.calculator.model.span[0] == 0
    assert any("overlap" in text for text in findings.result.cautions)


def test_a_window_without_long_follow_up_shortens_the_horizon():
    findings = run_analyses(registry(6000, 1), COX, UPDATE | {"window": [2001, 2002], "times": [2, 5]})
    assert np.isfinite(marginal(findings, 2)["recalibrated"])
    assert np.isnan(marginal(findings, 5)["recalibrated"])
    assert findings.calculator.model.span[1] <= 3
    assert any("recalibrated model is not estimable at 5 years" in text for text in findings.result.cautions)


@pytest.mark.parametrize(
    "options",
    [
        {"window": [2012, 2011]},
        {"window": [1980, 1981]},
        {"window": [2018, 2019]},
        {"target": [2030, 2031]},
        {"model": "predict-breast-3.1"},
        {"updating": [2012, 2010]},
        {"updating": [2012, 2020]},
    ],
)
def test_what_cannot_be_done_is_refused(options):
    with pytest.raises(Refusal):
        run_analyses(registry(2000, 1), COX, UPDATE | options)


def test_the_published_model_is_recalibrated_to_a_hospital_and_published_anew(tmp_path):
    hospital = oesophagectomies(4000, 1, pace=0.5)
    findings = run_analyses(hospital, UPDATE | {"model": "oesophageal"})
    got, calculator = marginal(findings), findings.calculator
    assert got.keys() == {"cohort", "recalibrated", "observed"}
    assert got["cohort"] + 0.08 < got["recalibrated"] == pytest.approx(got["observed"], abs=0.015)
    assert (calculator.name, calculator.origin.parent, calculator.validations) == ("update", "oesophageal 1.0", ())
    assert calculator.origin.data_checksum == hospital.source.checksum
    assert calculator.origin.patients == (hospital.time > 1).sum()
    assert calculator.origin.simulated
    assert not calculator.origin.published

    save_calculator(calculator, tmp_path / "ours.sdcalc")
    assert read_calculator(tmp_path / "ours.sdcalc").origin == calculator.origin
    check = {"kind": "validate", "model": str(tmp_path / "ours.sdcalc"), "times": [5], "bootstrap": 0}
    (row,) = run_analyses(oesophagectomies(4000, 2, pace=0.5), check).result.table("metrics").rows
    assert row["expected"] == pytest.approx(row["observed"], abs=0.03)
    assert not run_analyses(hospital, check).validation.external


def test_a_recalibrated_model_is_external_only_to_patients_neither_it_nor_its_parent_saw():
    def is_external(**dates):
        check = {
            "kind": "validate",
            "model": "update",
            "times": [2],
            "bootstrap": 0,
            "keep": [{"column": "start"} | dates],
        }
        return run_analyses(registry(3000, 1), COX, UPDATE, check).validation.external

    assert is_external(min=dt.date(2013, 1, 1))
    assert not is_external(max=dt.date(2003, 1, 1))


def test_updating_year_by_year_in_five_ways():
    model = COX | {"followed_to": dt.date(2009, 12, 31)}
    result = run_analyses(registry(20_000, 1, shift=0.5), model, UPDATE | {"updating": True}).result
    on_last, on_next = result.table("updating_on_last").rows, result.table("updating_on_next").rows
    assert [row["year"] for row in on_last] == [row["patients_year"] - 1 for row in on_next] == list(range(2009, 2015))
    assert len({row["original"] for row in on_last}) == 1
    assert on_last[0]["refitted"] == pytest.approx(on_last[0]["original"])
    last = on_last[-1]
    assert last["original"] < last["refitted"] < last["recent"] < last["recalibrated"]
    for way in ("recalibrated", "recent_recalibrated"):
        assert last[way] == pytest.approx(last["observed"], abs=0.04)
    assert {"updating_on_last", "updating_on_next", "window"} <= {figure.name for figure in result.figures}


def test_updating_never_starts_from_a_model_that_has_seen_the_future():
    cohort, model = registry(8000, 1, shift=0.5), PREDICTORS | {"name": "model", "kind": "cox", "horizon": 5}
    result = run_analyses(cohort, model, UPDATE | {"updating": [2008, 2009]}).result
    first = result.table("updating_on_last").rows[0]
    assert first["original"] == first["refitted"]
    assert any("end of 2008" in text for text in result.cautions)


def test_the_headline_goes_on_to_the_long_run_when_the_newest_patients_cannot_show_it():
    findings = run_analyses(registry(6000, 1, closing=2016), COX | {"followed_to": None}, UPDATE | {"times": [1, 5]})
    before, after = (round(100 - 100 * marginal(findings)[name]) for name in ("cohort", "recalibrated"))
    assert findings.result.headline.startswith("By 1 year")
    assert findings.result.headline.endswith(f"it predicts {after} instead of {before}.")


def test_a_selected_model_keeps_its_terms_in_the_period_model(monkeypatch):
    selections, select = [], Stepwise.select
    monkeypatch.setattr(Stepwise, "select", lambda *given: selections.append(1) or select(*given))
    model = FAMILIES["mixture"] | {"chance": ["x"], "timing": ["x"], "candidates": ["stage"], "bootstrap": 3}
    rows = run_analyses(registry(3000, 1), model, UPDATE | {"updating": [2012, 2013]}).result.table("coefficients").rows
    terms = {name: [row["term"] for row in rows if row["model"] == name] for name in ("cohort", "period")}
    assert terms["period"] == terms["cohort"]
    assert len(selections) == 1


def test_there_is_no_period_model_if_the_window_lacks_the_reference_level():
    cohort = registry(3000, 1)
    stage = cohort.source.columns["stage"]
    codes = np.where(cohort.start < np.datetime64("2002-01-01"), 0, stage.codes + 1)
    cohort.source.columns["stage"] = Labels(codes, ("unstaged", *stage.levels))
    findings = run_analyses(cohort, COX, UPDATE)
    assert "period" not in marginal(findings)
    assert any('"unstaged"' in text for text in findings.result.cautions)


def in_population(cohort):
    return replace(cohort, age=np.full(len(cohort), 70.0), sex=Labels(np.zeros(len(cohort), int), SEXES))


EXCESS = OLD | PREDICTORS | {"kind": "royston_parmar", "df": 1}


def test_an_excess_hazard_is_recalibrated_against_the_life_table_that_is_asked_for():
    cohort, finland = in_population(registry(4000, 1)), str(REFERENCE / "data" / "lifetable_finland.csv")
    moved = run_analyses(cohort, EXCESS | {"life_table": "us"}, UPDATE | {"life_table": finland})
    at_home = run_analyses(cohort, EXCESS | {"life_table": finland}, UPDATE)
    assert moved.calculator.model.life_table == finland
    assert marginal(moved)["period"] == pytest.approx(marginal(at_home)["period"])
    assert marginal(moved)["recalibrated"] == pytest.approx(marginal(at_home)["recalibrated"], abs=0.01)
    assert marginal(moved)["recalibrated"] > marginal(moved)["cohort"] + 0.01


def test_answers_about_the_life_table_pass_from_a_model_to_its_recalibration_and_validation(tmp_path):
    rates = [
        f"{country},male,{year},{age},{rate}"
        for country, rate in (("Norway", 0.01), ("Sweden", 0.04))
        for year in range(2000, 2022)
        for age in range(100)
    ]
    (table := tmp_path / "two.csv").write_text("\n".join(["country,sex,year,age,hazard", *rates]))
    cohort, model = in_population(registry(8000, 1)), EXCESS | {"life_table": str(table), "country": "Sweden"}
    truth = true_survival(cohort, "cox", 1)
    assert marginal(run_analyses(cohort, model, UPDATE))["recalibrated"] == pytest.approx(truth, abs=0.03)
    check = {"kind": "validate", "model": "update", "times": [5], "bootstrap": 3}
    (row,) = run_analyses(cohort, model, UPDATE, check).result.table("metrics").rows
    assert row["corrected"]
    assert row["observed"] == pytest.approx(1 - truth, abs=0.03)


def test_the_new_calculator_names_no_rows():
    cohort = registry(3000, 1)
    newest = np.flatnonzero(cohort.start.astype("M8[Y]") == np.datetime64("2012"))[:2]
    cohort.time[newest], cohort.status[newest] = 0, 1
    findings = run_analyses(cohort, FAMILIES["royston_parmar"], UPDATE)
    rows = "rows {}, {}".format(*cohort.rows[newest])
    assert rows in " ".join(findings.result.notes)
    assert "<5 patients (rows not shown)" in " ".join(findings.calculator.about)


def test_every_model_of_a_template_is_recalibrated_as_it_would_be_alone(tmp_path):
    cohort, health = simulated_cohort(4000), ["bmi", "metabolic_syndrome", "smoking", "drinking", "activity"]
    template = {"name": "model", "kind": "template", "columns": dict.fromkeys([*health, "radiotherapy"], "")}
    update = UPDATE | {"window": [2018, 2021]}
    save_calculator(run_analyses(cohort, template, update).calculator, tmp_path / "new.sdcalc")
    base, treated = read_calculator(tmp_path / "new.sdcalc").model.variants
    known = ["age", "sex", "stage", "location", "comorbidity"]
    alone = {"name": "model", "kind": "cox", "cause": "each", "keep": [{"column": "age", "min": 31}]}
    for got, model in (
        (base.model, alone | {"predictors": known}),
        (base.details[0].model, alone | {"predictors": known, "cause": "all"}),
        (treated.model, alone | {"predictors": [*known, "surgery", "chemotherapy"], "landmark": 0.5}),
    ):
        patients, at = cohort.take(np.arange(20)).patients(model["predictors"]), np.array([5.0])
        expected = run_analyses(cohort, model, update).calculator.model.risk(patients, at)
        assert got.risk(patients, at) == pytest.approx(expected, abs=1e-6)


def test_the_new_calculator_stops_where_few_are_left_at_risk():
    findings = run_analyses(
        registry(300, 1), COX | {"followed_to": None, "horizon": None}, UPDATE | {"window": [2010, 2020]}
    )
    assert findings.calculator.model.span[1] < 20
    assert any("A calculator stops" in note for note in findings.result.notes)


def test_a_stratum_without_new_patients_in_the_window_is_named():
    start = np.tile(np.array(["2010-01-01", "2010-01-01", "2015-01-01"], "M8[D]"), 20)
    columns = {"x": np.arange(60) % 7, "ward": ["Closed", "Open", "Open"] * 20}
    cohort = make_cohort(6 + np.arange(60) / 30, np.ones(60), columns, start=start)
    model = {"name": "model", "kind": "cox", "predictors": ["x"], "strata": "ward"}
    with pytest.raises(Refusal, match='Nobody with "Closed" in "ward" is followed from their start'):
        run_analyses(cohort, model, UPDATE | {"window": [2015, 2017]})
