from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.optimize import minimize

from engine.cohort.selection import from_landmark
from engine.columns import patients_from
from engine.errors import Cancelled, Refusal
from engine.fitting.design import standardised_design
from engine.fitting.royston_parmar import HALF_A_DAY, fit_royston_parmar, recalibrate
from engine.fitting.royston_parmar_curve import curve_problem
from engine.fitting.royston_parmar_knots import Flexibility, choose_layout
from engine.fitting.royston_parmar_likelihood import FollowUp
from engine.numerics.newton import Pulse
from engine.prediction.terms import Categorical, Numeric, design_matrix
from engine.progress import silent
from tests.parametric_support import assert_derivatives, weibull_cohort, with_columns
from tests.support import make_cohort

TERMS = (Numeric("age"), Categorical("group", ("a", "b", "c")))
TIMES = np.array([0.5, 2.0, 5.0])


def fitted(cohort, df=3, terms=TERMS, cause="all", scale="hazard", **flexibility):
    return fit_royston_parmar(cohort, terms, cause, scale, Flexibility(df, **flexibility), silent)


def risks(model, cohort):
    return model.risk(cohort.patients(model.columns), TIMES)


@pytest.mark.parametrize("scale", ["hazard", "odds"])
@pytest.mark.parametrize("excess", [False, True])
def test_score_and_information_are_the_likelihoods_derivatives(scale, excess):
    cohort, random, pulse = weibull_cohort(200, 1, late=True), np.random.default_rng(1), Pulse(silent)
    background = random.uniform(0.01, 0.2, len(cohort)) if excess else None
    follow_up = FollowUp(cohort.time, cohort.events(), cohort.entry, background)
    layout = choose_layout(TERMS, cohort.time[cohort.events()], Flexibility(3, (), {"group": 2}), "deaths")
    problem = curve_problem(scale, layout, follow_up, standardised_design(TERMS, cohort), pulse)
    point = problem.constant_hazard() + random.normal(0, 0.02, len(layout.columns))
    assert_derivatives(problem.likelihood(pulse, random.integers(0, 3, len(cohort)).astype(float)), point)


@pytest.mark.parametrize("scale", ["hazard", "odds"])
def test_one_degree_of_freedom_is_weibull_or_log_logistic(scale):
    cohort = weibull_cohort(300, 2)
    design = np.column_stack(
        [np.ones(300), np.log(cohort.time), design_matrix(TERMS, cohort.patients(["age", "group"]))]
    )

    def deviance(coefficients):
        power = np.exp(design @ coefficients)
        hazard = coefficients[1] * power / cohort.time / (1 if scale == "hazard" else 1 + power)
        return (power if scale == "hazard" else np.log1p(power)).sum() - np.log(hazard[cohort.events()]).sum()

    (part,) = fitted(cohort, 1, scale=scale).estimates
    assert part.loglik == pytest.approx(-deviance(part.values), abs=1e-9)
    assert -minimize(deviance, part.values * 1.02, method="Nelder-Mead").fun <= part.loglik + 1e-9


def test_row_order_and_units_change_no_prediction():
    cohort = weibull_cohort(400, 3, late=True)
    expected = risks(fitted(cohort, time_varying={"age": 1}).model, cohort)
    shuffled = cohort.take(np.random.default_rng(0).permutation(len(cohort)))
    np.testing.assert_allclose(risks(fitted(shuffled, time_varying={"age": 1}).model, cohort), expected, atol=1e-9)

    other = with_columns(cohort, age=cohort.column("age").values * 365.25 + 700_000)
    in_days = fitted(replace(other, time=other.time * 365.25, entry=other.entry * 365.25), time_varying={"age": 1})
    got = in_days.model.risk(other.patients(in_days.columns), TIMES * 365.25)
    np.testing.assert_allclose(got, expected, atol=1e-8)


def test_weights_are_duplicated_rows():
    cohort = weibull_cohort(300, 4, late=True)
    weights = np.random.default_rng(4).integers(0, 4, len(cohort))
    options = {"cause": "each", "knots": (0.3, 2, 7)}
    refit = fitted(cohort, **options).refit(weights.astype(float), silent)
    repeated = fitted(cohort.take(np.repeat(np.arange(len(cohort)), weights)), **options)
    assert refit.sound
    np.testing.assert_allclose(risks(refit.model, cohort), risks(repeated.model, cohort), atol=1e-6)


def test_a_resample_that_lacks_a_level_or_its_deaths_still_predicts():
    cohort = weibull_cohort(300, 5)
    fit, in_c = fitted(cohort), cohort.column("group").codes == 2
    absent, deathless = (fit.refit(1.0 * kept, silent) for kept in (~in_c, ~(in_c & cohort.events())))
    assert not absent.sound
    assert not deathless.sound
    a, c = absent.model.risk(patients_from([{"age": 65, "group": level} for level in "ac"]), TIMES)
    np.testing.assert_allclose(c, a, atol=1e-3)
    assert risks(deathless.model, cohort)[in_c].max() < 1e-3


def test_deaths_on_day_zero_are_kept_at_half_a_day():
    cohort = weibull_cohort(200, 6)
    first = np.flatnonzero(cohort.events())[:3]
    at_once, at_noon = (
        fitted(replace(cohort, time=np.where(np.isin(np.arange(200), first), t, cohort.time))) for t in (0, HALF_A_DAY)
    )
    assert at_once.estimates[0].events == cohort.events().sum()
    assert at_once.estimates[0].loglik == pytest.approx(at_noon.estimates[0].loglik)
    assert "half a day" in at_once.notes[0]


def test_tied_knots_are_refused_with_a_number_that_works():
    cohort = weibull_cohort(200, 7)
    cohort = replace(cohort, time=np.minimum(np.ceil(cohort.time), 4))
    with pytest.raises(Refusal, match="coincide") as refused:
        fitted(cohort, 6)
    assert fitted(cohort, int(refused.value.remedy.split()[-3])).estimates


@pytest.mark.parametrize("knots", [(1,), (0, 1, 2), (1, 1, 2), (0.5, 365, 730), (1, np.inf)])
def test_unusable_knots_are_refused(knots):
    with pytest.raises(Refusal, match="knot"):
        fitted(weibull_cohort(100, 8), knots=knots)


def test_a_number_that_separates_the_patients_is_named():
    cohort = weibull_cohort(200, 9)
    cohort = with_columns(cohort, marker=np.where(cohort.events(), 0.0, np.arange(200) % 2))
    with pytest.raises(Refusal, match='"marker"') as refused:
        fitted(cohort, terms=(*TERMS, Numeric("marker")))
    assert "age" not in refused.value.cause


def test_a_hazard_that_dips_below_zero_may_not_be_published():
    random = np.random.default_rng(10)
    time = np.concatenate([random.uniform(0.1, 0.3, 60), random.uniform(4, 5, 60), np.full(80, 5.0)])
    fit = fitted(make_cohort(time, time < 5), 5, terms=())
    assert "negative" in fit.unpublishable
    assert np.diff(fit.model.risk({}, np.linspace(0, 5, 200)).ravel()).min() < 0


def test_a_negative_hazard_is_found_for_a_combination_that_no_patient_has():
    random = np.random.default_rng(11)
    group = random.integers(3, size=3000)
    time = random.exponential(size=3000) ** (1 / np.where(group == 0, 2.0, 0.7))
    cohort = make_cohort(time, np.ones(3000), {"first": 1.0 * (group == 1), "second": 1.0 * (group == 2)})
    terms = (Numeric("first"), Numeric("second"))
    assert not fitted(cohort, 1, terms, time_varying={"first": 1}).unpublishable
    # Each takes 1.3 from a slope of 2, which is harmless until a calculator is given both.
    assert "for some patients" in fitted(cohort, 1, terms, time_varying={"first": 1, "second": 1}).unpublishable


def test_a_model_does_not_predict_for_times_before_anyone_entered():
    cohort = weibull_cohort(400, 12)
    fit = fitted(replace(cohort, entry=np.full(400, 2.0)).take(cohort.time > 2))
    assert fit.model.span[0] == 2
    assert "before 2 years" in fit.cautions[-1]


def test_the_clock_starts_again_at_a_landmark():
    cohort = from_landmark(weibull_cohort(800, 19), 1.5)
    model = fitted(cohort, cause="each", knots=(2, 3, 7)).model
    restarted = fitted(
        replace(cohort, time=cohort.time - 1.5, entry=None, landmark=0), cause="each", knots=(0.5, 1.5, 5.5)
    )
    patients, times = cohort.patients(model.columns), np.array([3.0, 5.0])
    assert model.span[0] == 1.5
    for survived in (1.5, 2.5):
        expected = restarted.model.risk(patients, times - 1.5, survived - 1.5)
        np.testing.assert_allclose(model.risk(patients, times, survived), expected, atol=1e-9)
    np.testing.assert_allclose(
        model.log_hazard(patients, times)[0], restarted.model.log_hazard(patients, times - 1.5)[0]
    )
    again = recalibrate(model, weibull_cohort(800, 19), silent).model
    np.testing.assert_allclose(again.risk(patients, times), model.risk(patients, times), atol=1e-8)


def test_a_large_cohort_sorted_by_level_gives_the_same_fit():
    cohort = weibull_cohort(26_000, 20)
    in_order = cohort.take(np.argsort(cohort.column("group").codes))
    np.testing.assert_allclose(fitted(in_order).estimates[0].values, fitted(cohort).estimates[0].values, rtol=1e-7)


def test_cancelling_stops_the_fit():
    def cancel(done, doing):
        raise Cancelled

    with pytest.raises(Cancelled):
        fit_royston_parmar(weibull_cohort(100, 13), TERMS, "all", "hazard", Flexibility(3), cancel)


def test_recalibrating_to_the_same_patients_changes_nothing():
    cohort = weibull_cohort(1000, 14, late=True)
    fit = fitted(cohort, cause="each", time_varying={"group": 1})
    again, patient = recalibrate(fit.model, cohort, silent), patients_from([{"age": 80, "group": "b"}])
    np.testing.assert_allclose(risks(again.model, cohort), risks(fit.model, cohort), atol=1e-8)
    # Carrying the fixed effects' uncertainty forward restores the original errors exactly.
    np.testing.assert_allclose(again.model.risk_se(patient, TIMES), fit.model.risk_se(patient, TIMES), rtol=1e-4)
    assert [len(part.values) for part in again.estimates] == [4, 4]


def test_recalibration_recovers_a_shift_in_the_baseline_under_delayed_entry():
    model = fitted(weibull_cohort(4000, 15), cause="cancer").model
    later = weibull_cohort(8000, 16, late=True, rate=0.15 * 0.6)
    again, patient = recalibrate(model, later, silent), patients_from([{"age": 65, "group": "a"}])
    assert again.model.curves[0].coefficients[4:] == pytest.approx(model.curves[0].coefficients[4:])
    assert again.model.risk(patient, TIMES).ravel() == pytest.approx(-np.expm1(-0.09 * TIMES**1.3), abs=0.02)
    resampled = again.refit(1.0 + np.arange(len(later)) % 2, silent).model
    assert resampled.curves[0].coefficients[4:] == pytest.approx(model.curves[0].coefficients[4:])


def test_recalibration_stops_where_the_window_holds_nobody():
    cohort = weibull_cohort(1000, 17)
    model = fitted(cohort, 2).model
    short = replace(cohort, time=np.minimum(cohort.time, 4), status=cohort.status * (cohort.time <= 4))
    again = recalibrate(model, short, silent)
    assert again.model.span == (0, 4)
    assert "stops at 4 years" in again.cautions[0]
    with pytest.raises(Refusal, match="Nobody is followed from their start"):
        recalibrate(model, replace(cohort, entry=np.full(1000, 3.0)).take(cohort.time > 3), silent)


def test_recalibrating_to_few_deaths_is_a_caution():
    again = recalibrate(fitted(weibull_cohort(500, 21), 2).model, weibull_cohort(35, 22), silent)
    assert "may follow chance" in again.cautions[-1]


def test_recalibration_leaves_out_unknown_levels_and_invents_no_variances():
    cohort = weibull_cohort(500, 18)
    model = fitted(cohort).model
    model = msgspec.structs.replace(model, curves=(msgspec.structs.replace(model.curves[0], covariance=None),))
    groups = np.array(["a", "b", "c", "z"])[np.where(np.arange(500) < 7, 3, cohort.column("group").codes)]
    again = recalibrate(model, with_columns(cohort, group=groups), silent)
    assert len(again.cohort.exclusions[0].rows) == 7
    assert again.model.risk_se(again.cohort.patients(again.columns), TIMES) is None
    assert "no intervals" in again.notes[0]
