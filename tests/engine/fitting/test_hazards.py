from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.cohort.selection import from_landmark
from engine.columns import Numbers, patients_from, take
from engine.errors import Refusal
from engine.fitting import cox, fine_gray
from engine.prediction.model import Meaning
from engine.prediction.terms import Numeric
from engine.progress import silent
from tests.hazards_support import COLUMNS, TERMS, competing_cohort
from tests.support import make_cohort

TIMES = np.array([0.5, 1.0, 2.0, 4.0])
PATIENT = patients_from([{"x": 0.8, "arm": "b", "centre": "south"}])
FITS = {
    "cox": lambda cohort: cox.fit_cox(cohort, TERMS),
    "each": lambda cohort: cox.fit_cox(cohort, TERMS, "each", strata="centre"),
    "fine_gray": lambda cohort: fine_gray.fit_fine_gray(cohort, TERMS),
}
every_fit = pytest.mark.parametrize("fit_to", FITS.values(), ids=FITS)


def recalibrated(model, cohort):
    return {"cox": cox, "fine_gray": fine_gray}[model.__struct_config__.tag].recalibrate(model, cohort, silent)


def test_the_cause_decides_what_a_risk_means():
    cohort = competing_cohort()
    meanings = [cox.fit_cox(cohort, TERMS, cause).model.meaning for cause in ("all", "each", "cancer")]
    assert meanings == [Meaning.COMPLETE, Meaning.COMPLETE, Meaning.NET]
    only = replace(cohort, status=np.minimum(cohort.status, 1), causes=("cancer",))
    assert cox.fit_cox(only, TERMS, "cancer").model.meaning is Meaning.COMPLETE
    model = fine_gray.fit_fine_gray(cohort, TERMS).model
    assert (model.meaning, model.outcomes) == (Meaning.ONE_AMONG_OTHERS, ("cancer", "other"))


@every_fit
def test_units_and_row_order_change_no_risk(fit_to):
    cohort = competing_cohort(grain=0.1)
    columns = {**cohort.source.columns, "x": Numbers(cohort.column("x").values * 1e6 + 2e9)}
    changed = replace(cohort, time=cohort.time * 12, source=replace(cohort.source, columns=columns))
    model = fit_to(changed.take(np.random.default_rng(1).permutation(len(cohort)))).model
    patient = {**PATIENT, "x": Numbers(np.array([0.8e6 + 2e9]))}
    np.testing.assert_allclose(model.risk(patient, TIMES * 12), fit_to(cohort).model.risk(PATIENT, TIMES), rtol=1e-8)


@every_fit
@pytest.mark.parametrize("late", [False, True])
def test_a_refit_is_the_fit_to_the_resampled_rows(fit_to, late):
    cohort = competing_cohort(grain=0.1, late=late)
    rows = np.random.default_rng(2).integers(0, len(cohort), len(cohort))
    again = fit_to(cohort).refit(np.bincount(rows, minlength=len(cohort)) * 1.0, silent)
    assert again.sound
    expected = fit_to(cohort.take(rows)).model.risk(PATIENT, TIMES)
    np.testing.assert_allclose(again.model.risk(PATIENT, TIMES), expected, rtol=1e-5)


@every_fit
def test_a_resample_that_lacks_a_level_or_its_events_is_unsound_but_predicts(fit_to):
    cohort = competing_cohort()
    fit, third_arm = fit_to(cohort), cohort.column("arm").codes == 2
    for dropped in (third_arm, third_arm & cohort.events(), cohort.events()):
        again = fit.refit(~dropped * 1.0, silent)
        assert not again.sound
        assert np.isfinite(again.model.risk(cohort.patients(COLUMNS), TIMES)).all()


@every_fit
def test_risks_stay_within_bounds_and_never_fall_for_extreme_patients(fit_to):
    model = fit_to(competing_cohort(grain=0.2)).model
    patients = patients_from({"x": x, "arm": "c", "centre": "north"} for x in (-1e9, -30.0, 4.0, 30.0, 1e9))
    for survived in (None, 1.0) if model.meaning is Meaning.COMPLETE else (None,):
        risks = model.risk(patients, np.linspace(1, 6, 40), survived)
        assert risks.min() >= 0
        assert (risks.sum(axis=2) if model.meaning is Meaning.COMPLETE else risks).max() <= 1
        assert (np.diff(risks, axis=1) >= 0).all()
        assert np.isfinite(model.risk_se(take(patients, slice(3, 4)), TIMES[2:], survived)[:, 0]).all()


@every_fit
def test_a_missing_or_unknown_value_gives_no_risk(fit_to):
    rows = [{"x": None, "arm": "a"}, {"x": 0.0, "arm": "z"}, {"x": 0.0, "arm": "a"}]
    risks = fit_to(competing_cohort()).model.risk(patients_from({**row, "centre": "north"} for row in rows), TIMES)
    assert np.isnan(risks).all(axis=(1, 2)).tolist() == [True, True, False]


@every_fit
def test_errors_match_the_spread_over_cohorts(fit_to):
    models = [fit_to(competing_cohort(500, seed)).model for seed in range(120)]
    group = competing_cohort(30, seed=999).patients(COLUMNS)
    for patients in (PATIENT, group):
        spread = np.std([model.risk(patients, TIMES[1:3]).mean(axis=0) for model in models], axis=0)
        errors = np.mean([model.risk_se(patients, TIMES[1:3])[:, :-1] for model in models[:20]], axis=0)
        np.testing.assert_allclose(errors, spread, rtol=0.2)  # three times the error of a spread of 120


@pytest.mark.parametrize("survived", [None, 0.7])
def test_errors_of_competing_risks_are_the_delta_method(survived):
    model, times = cox.fit_cox(competing_cohort(150), TERMS, "each").model, TIMES[1:3]

    def slope(cause, shift, change):
        def risk(step):
            hazard, hazards = model.hazards[cause], list(model.hazards)
            baseline = msgspec.structs.replace(hazard.baselines[0], hazard=hazard.baselines[0].hazard + step * change)
            coefficients = hazard.coefficients + step * shift
            hazards[cause] = msgspec.structs.replace(hazard, coefficients=coefficients, baselines=(baseline,))
            risks = msgspec.structs.replace(model, hazards=tuple(hazards)).risk(PATIENT, times, survived)[0]
            return np.column_stack([risks, risks.sum(axis=1)])

        return (risk(1e-5) - risk(-1e-5)) / 2e-5

    variance = 0
    for cause, hazard in enumerate(model.hazards):
        (baseline,) = hazard.baselines
        for shift in np.linalg.cholesky(hazard.covariance).T:
            variance += slope(cause, shift, -baseline.drift @ shift) ** 2
        for place, jump in enumerate(np.diff(baseline.variance)):
            variance += jump * slope(cause, 0, np.arange(len(baseline.hazard)) > place) ** 2
    # The errors take each jump as an exponential step, which differs from the product limit by about the jump's size.
    np.testing.assert_allclose(model.risk_se(PATIENT, times, survived), np.sqrt(variance), rtol=0.03)


@every_fit
def test_pooling_keeps_the_risks_and_leaves_no_single_risk_set(fit_to):
    model = fit_to(competing_cohort()).model
    pooled = model.pooled()
    np.testing.assert_array_equal(pooled.risk(PATIENT, TIMES), model.risk(PATIENT, TIMES))
    np.testing.assert_allclose(pooled.risk_se(PATIENT, TIMES), model.risk_se(PATIENT, TIMES), rtol=0.01)
    for baseline in (baseline for hazard in pooled.hazards for baseline in hazard.baselines):
        assert np.diff(np.searchsorted(baseline.hazard, baseline.drift_at)).min() >= 5


def test_a_stratum_is_not_predicted_past_its_follow_up():
    cohort = competing_cohort()
    cohort = cohort.take((cohort.column("centre").codes == 0) | (cohort.time < 1.5))
    fit = cox.fit_cox(cohort, TERMS, strata="centre")
    assert fit.columns == COLUMNS
    assert np.isfinite(fit.model.risk(patients_from([{"x": 0.0, "arm": "a", "centre": "north"}]), TIMES)).all()
    with pytest.raises(Refusal, match="south"):
        fit.model.risk(PATIENT, TIMES)


def test_a_stratum_without_events_is_never_published():
    cohort = competing_cohort()
    cohort = replace(cohort, status=np.where(cohort.column("centre").codes == 1, 0, cohort.status))
    assert "south" in cox.fit_cox(cohort, TERMS, strata="centre").unpublishable


@every_fit
def test_a_landmark_starts_the_span_and_is_a_fresh_clock(fit_to):
    later = from_landmark(competing_cohort(grain=0.1), 0.5)
    model, shifted = fit_to(later).model, fit_to(replace(later, time=later.time - 0.5, entry=None, landmark=0)).model
    assert model.span[0] == 0.5
    np.testing.assert_allclose(model.risk(PATIENT, TIMES), shifted.risk(PATIENT, TIMES - 0.5), rtol=1e-9)
    with pytest.raises(Refusal, match="already survived"):
        model.risk(PATIENT, TIMES, 0.0)


def test_deaths_on_day_zero_count():
    fit = cox.fit_cox(make_cohort([0, 0, 1, 2], [1, 0, 1, 0]), ())
    assert fit.model.risk({}, np.array([0.0, 1.0]), 0.0)[0, :, 0] == pytest.approx(1 - np.exp([-1 / 4, -3 / 4]))
    assert "day zero" in fit.notes[0]


@every_fit
def test_recalibrating_to_the_same_patients_changes_nothing(fit_to):
    fit = fit_to(competing_cohort(grain=0.1, late=True))
    again = recalibrated(fit.model, fit.cohort).model
    np.testing.assert_allclose(again.risk(PATIENT, TIMES), fit.model.risk(PATIENT, TIMES), rtol=1e-9)
    np.testing.assert_allclose(again.risk_se(PATIENT, TIMES), fit.model.risk_se(PATIENT, TIMES), rtol=0.01)


@every_fit
def test_with_no_trend_a_late_window_changes_nothing(fit_to):
    model, group = fit_to(competing_cohort(19_000)).model, competing_cohort(200).patients(COLUMNS)
    again = recalibrated(model, competing_cohort(25_000, seed=2, late=True)).model
    np.testing.assert_allclose(again.risk(group, TIMES).mean(axis=0), model.risk(group, TIMES).mean(axis=0), atol=0.015)


def test_a_window_with_a_gap_shortens_the_horizon_and_one_without_a_start_is_refused():
    model = cox.fit_cox(competing_cohort(), [Numeric("x")]).model
    window = make_cohort([1, 2, 4, 5], [1, 0, 1, 0], {"x": [0, 1, 0, 1]}, entry=np.array([0, 0, 3, 3.0]))
    fit = recalibrated(model, window)
    assert fit.model.span == (0, 2)
    assert "Nobody is at risk" in fit.cautions[0]
    with pytest.raises(Refusal, match="Nobody is followed"):
        recalibrated(model, window.take(np.array([2, 3])))
