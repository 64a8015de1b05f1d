from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.cohort.selection import from_landmark
from engine.columns import patients_from
from engine.errors import Cancelled, Refusal
from engine.fitting.mixture import fit_mixture, recalibrate
from engine.fitting.mixture_checks import rising_survival
from engine.fitting.mixture_problem import ALPHA, ETA, RHO, MixtureProblem, Sample, outcomes_of
from engine.fitting.selection import Stepwise
from engine.numerics.distributions import DISTRIBUTION_NAMES
from engine.numerics.newton import Pulse
from engine.prediction.mixture import Parameter
from engine.prediction.terms import Categorical, Interaction, Numeric
from engine.progress import silent
from tests.parametric_support import (
    assert_derivatives,
    drawn_from,
    oesophageal_cohort,
    oesophageal_model,
    weibull_cohort,
    with_columns,
)
from tests.support import make_cohort

AGE, GROUP = Numeric("age"), Categorical("group", ("a", "b", "c"))
USUAL = ((AGE, GROUP), (AGE, GROUP), (), (), ())
TIMES = np.array([1.5, 3.0, 5.0])
each_distribution = pytest.mark.parametrize("distribution", DISTRIBUTION_NAMES)


def fitted(cohort, structure=USUAL, distribution="log_logistic"):
    return fit_mixture(cohort, structure, distribution, "cancer", silent)


def risks(model, cohort):
    return model.risk(cohort.patients(model.columns), TIMES)


def likelihood_of(cohort, structure, distribution, weights=None):
    problem = MixtureProblem(distribution, structure, Sample(cohort, outcomes_of(cohort, "cancer", 0.0), weights))
    return problem, problem.likelihood(Pulse(silent))


@each_distribution
def test_score_and_information_are_the_likelihoods_derivatives(distribution):
    cohort, random = weibull_cohort(150, 1, late=True), np.random.default_rng(1)
    cohort = replace(cohort, time=np.where((cohort.entry == 0) & (np.arange(len(cohort)) < 12), 0, cohort.time))
    structure = ((AGE, GROUP), (GROUP,), (AGE,), (AGE,), (GROUP,))
    problem, likelihood = likelihood_of(cohort, structure, distribution, 1.0 * random.integers(0, 3, len(cohort)))
    assert_derivatives(likelihood, problem.start(0.3) + random.normal(0, 0.05, len(problem.effects)))


def test_the_score_stays_right_when_one_cause_has_a_vast_hazard():
    cohort = make_cohort([0.1, 0.5, 2.0, 3.0], [2, 1, 0, 0], causes=("cancer", "other"))
    _, likelihood = likelihood_of(cohort, ((),) * 5, "gompertz")
    # The other cause's cumulative hazard is about 1e29 at three years, so that its arm counts for nothing there.
    at, steps = np.array([1.0, 5.0, -3.0, 25.0, -25.1]), 1e-5 * np.eye(5)
    slopes = [(likelihood(at + step)[0] - likelihood(at - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(likelihood(at)[1], slopes, atol=1e-5)


def test_the_likelihood_by_hand():
    cohort = make_cohort([2, 3, 4, 0], [1, 2, 0, 1], causes=("cancer", "other"), entry=np.array([0, 0, 1.0, 0]))
    _, likelihood = likelihood_of(cohort, ((),) * 5, "log_logistic")
    day, chance = 1 / 365.25, 0.75

    def cancer(time):  # level 0 and shape -2
        return 1 / (1 + time**2)

    def other(time):  # level log 4 and shape -1
        return 4 / (4 + time)

    def event_free(time):
        return chance * cancer(time) + (1 - chance) * other(time)

    each = [
        chance * (cancer(2) - cancer(2 + day)),
        (1 - chance) * (other(3) - other(3 + day)),
        event_free(4) / event_free(1),
        chance * (1 - cancer(day)),
    ]
    assert likelihood(np.array([np.log(3), np.log(4), -np.log(4), -1, -1]))[0] == pytest.approx(np.log(each).sum())


@each_distribution
def test_known_coefficients_are_recovered_in_all_five_parameters(distribution):
    random, marked = np.random.default_rng(2), Numeric("marked")
    truth = msgspec.structs.replace(
        oesophageal_model(),
        distribution=distribution,
        alpha=Parameter(-1.5, (AGE,), (0.03,)),
        eta=Parameter(2.0, (AGE, marked), (-0.02, 0.4)),
        gamma=Parameter(-0.8, (marked,), (-0.5,)),
        phi=Parameter(0.3 if distribution == "gompertz" else -1.4, (marked,), (0.2,)),
        rho=Parameter(-0.2, (marked,), (-0.2,)),
    )
    cohort = drawn_from(truth, {"age": random.normal(65, 10, 5000), "marked": random.integers(2, size=5000)}, random)
    (part,) = fitted(from_landmark(cohort, 1), tuple(each.terms for each in truth.parameters), distribution).estimates
    assert part.names[:2] + part.names[-2:] == ("alpha:(Intercept)", "alpha:age", "rho", "rho:marked")
    assert np.abs((part.values - truth.coefficients) / part.se).max() < 3.5


@each_distribution
def test_row_order_and_units_change_no_prediction(distribution):
    cohort = weibull_cohort(800, 3, late=True)
    expected = risks(fitted(cohort, USUAL, distribution).model, cohort)
    other = with_columns(cohort, age=cohort.column("age").values * 365.25 + 700_000)
    shuffled = other.take(np.random.default_rng(0).permutation(len(cohort)))
    np.testing.assert_allclose(risks(fitted(shuffled, USUAL, distribution).model, other), expected, atol=1e-7)


def test_weights_are_duplicated_rows():
    cohort = weibull_cohort(800, 4, late=True)
    weights = np.random.default_rng(4).integers(0, 4, len(cohort))
    refit = fitted(cohort).refit(1.0 * weights, silent)
    repeated = fitted(cohort.take(np.repeat(np.arange(len(cohort)), weights)))
    assert refit.sound
    np.testing.assert_allclose(risks(refit.model, cohort), risks(repeated.model, cohort), atol=1e-6)


def test_a_large_cohort_explored_in_part_reaches_the_maximum_for_everyone():
    cohort = weibull_cohort(14_000, 12)
    in_months = replace(cohort, time=np.ceil(cohort.time * 12) / 12)  # so that many patients are alike
    for each, structure in ((cohort, USUAL), (in_months, ((GROUP,), (GROUP,), (), (), ()))):
        (part,) = fitted(each, structure).estimates
        problem, likelihood = likelihood_of(each, structure, "log_logistic")
        loglik, score, _ = likelihood(problem.working(part.values))
        assert loglik == pytest.approx(part.loglik, abs=1e-6)
        assert np.abs(score).max() < 1e-5


@pytest.mark.parametrize("level", ["a", "c"])
def test_a_level_whose_chance_runs_away_is_named_even_if_it_is_the_reference(level):
    cohort = weibull_cohort(800, 5)
    all_cancer = cohort.column("group").codes == "abc".index(level)
    with pytest.raises(Refusal, match=f'^For "group" = "{level}" .* alpha'):
        fitted(replace(cohort, status=np.where(all_cancer, 1, cohort.status)))
    refit = fitted(cohort).refit(1.0 * (~all_cancer | (cohort.status == 1)), silent)
    assert not refit.sound
    assert np.isfinite(risks(refit.model, cohort)).all()


def test_a_cohort_without_other_deaths_is_refused():
    cohort = weibull_cohort(200, 6)
    with pytest.raises(Refusal, match='no deaths from "other"'):
        fitted(replace(cohort, status=1 * (cohort.status == 1)))


def test_a_rare_cause_is_a_caution():
    cohort = weibull_cohort(400, 6)
    beyond_the_eighth = (cohort.status == 2) & (np.cumsum(cohort.status == 2) > 8)
    fit = fitted(replace(cohort, status=np.where(beyond_the_eighth, 1, cohort.status)), ((),) * 5, "weibull")
    assert any('"other" rests on only 8 deaths' in caution for caution in fit.cautions)


def test_further_causes_are_pooled():
    cohort = weibull_cohort(600, 7)
    split = np.where((cohort.status == 2) & (np.arange(600) % 2 == 0), 3, cohort.status)
    three = fitted(replace(cohort, status=split, causes=("cancer", "other", "heart")))
    assert three.model.outcomes == ("cancer", "any_other_cause")
    assert three.estimates[0].loglik == pytest.approx(fitted(cohort).estimates[0].loglik)


def test_survival_that_rises_is_refused_for_a_patient_and_unpublishable_for_a_combination():
    terms = (Numeric("first"), Numeric("second"))
    model = msgspec.structs.replace(
        oesophageal_model(),
        alpha=Parameter(0.0),
        eta=Parameter(2.0),
        phi=Parameter(-1.0, terms[:1], (0.7,)),
        rho=Parameter(0.0, terms[1:], (0.7,)),
        checked_ranges={"first": (0, 1), "second": (0, 1)},
    )
    assert "some combinations" in rising_survival(
        model, make_cohort([2, 2], [0, 0], {"first": [0, 1], "second": [1, 0]})
    )
    with pytest.raises(Refusal, match="rises with time for 1 patient"):
        rising_survival(model, make_cohort([2, 2], [0, 0], {"first": [0, 1], "second": [1, 1]}))


def test_recalibrating_to_the_same_patients_changes_nothing():
    cohort = weibull_cohort(1000, 8, late=True)
    fit, patient = fitted(cohort), patients_from([{"age": 80, "group": "b"}])
    again = recalibrate(fit.model, cohort, silent)
    np.testing.assert_allclose(risks(again.model, cohort), risks(fit.model, cohort), atol=1e-7)
    np.testing.assert_allclose(again.model.risk_se(patient, TIMES), fit.model.risk_se(patient, TIMES), rtol=1e-4)


def test_the_published_model_is_recalibrated_to_better_survival_under_delayed_entry():
    published = oesophageal_model()
    truth = msgspec.structs.replace(published, eta=msgspec.structs.replace(published.eta, constant=3.3))
    cohort = oesophageal_cohort(8000, 9, truth)
    entry = np.random.default_rng(9).uniform(-1, 4.5, 8000).clip(0)
    again = recalibrate(published, replace(cohort, entry=entry).take(cohort.time > entry), silent)
    assert again.estimates[0].names == ("alpha:(Intercept)", "eta:(Intercept)", "gamma", "phi", "rho")
    assert again.model.eta.effects == pytest.approx(published.eta.effects)
    assert risks(again.model, cohort).mean(axis=0) == pytest.approx(risks(truth, cohort).mean(axis=0), abs=0.02)
    assert again.model.covariance is None
    assert "no intervals" in again.notes[-1]


def test_with_few_deaths_only_two_constants_are_estimated():
    published = oesophageal_model()
    again = recalibrate(published, replace(oesophageal_cohort(120, 10), causes=("tumour", "other")), silent)
    assert again.estimates[0].names == ("alpha:(Intercept)", "eta:(Intercept)")
    assert again.model.coefficients[-3:] == pytest.approx(published.coefficients[-3:])
    assert '"tumour"' in again.notes[0]


def stepwise_with_noise(*extra):
    cohort, random = weibull_cohort(700, 11), np.random.default_rng(11)
    cohort = with_columns(cohort, noise=random.normal(size=700), months=cohort.column("age").values * 12)
    return Stepwise(cohort, ((AGE,), (AGE,), (), (), ()), (GROUP, *extra), "weibull", "cancer", silent)


def test_selection_keeps_a_real_effect_and_drops_noise_and_repeats():
    noise, months = Numeric("noise"), Numeric("months")
    selection = stepwise_with_noise(noise, months).select(7, 1, silent)
    assert GROUP in selection.structure[ETA]
    assert all(noise not in terms for terms in selection.structure)
    assert selection.chosen[ALPHA, AGE] == 7
    assert selection.chosen[ALPHA, months] == selection.chosen[ETA, months] == 0
    assert not any(isinstance(term, Interaction) for place, term in selection.chosen if place == RHO)


def test_a_pass_decides_as_exact_likelihood_ratio_tests_do():
    stepwise = stepwise_with_noise()
    cohort, structure = stepwise.cohort, list(stepwise.forced)

    def keep_if_better(place, term, critical):
        larger = [(*terms, term) if at == place else terms for at, terms in enumerate(structure)]
        before, after = (fitted(cohort, tuple(each), "weibull").estimates[0].loglik for each in (structure, larger))
        return larger if 2 * (after - before) > critical else structure

    for place in (1, 0, 3, 2, 4):
        structure = keep_if_better(place, GROUP, 5.991465)
    for place in (1, 0):
        if GROUP in structure[place]:
            structure = keep_if_better(place, Interaction((AGE, GROUP)), 5.991465)
    assert stepwise.one_pass(np.ones(700), silent).problem.structure == tuple(structure)


def test_selection_is_seeded_and_can_be_cancelled():
    stepwise, heard = stepwise_with_noise(), []
    assert stepwise.select(2, 5, silent).chosen == stepwise.select(2, 5, silent).chosen

    def cancel_soon(done, doing):
        heard.append(doing)
        if len(heard) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        stepwise.select(100, 1, cancel_soon)
    assert "sample 1 of 100" in heard[-1]
