import subprocess
import sys

import msgspec
import numpy as np
import pytest
from scipy.integrate import quad

from engine.columns import patients_from, take
from engine.fitting.mixture import fit_mixture
from engine.fitting.royston_parmar import fit_royston_parmar
from engine.fitting.royston_parmar_knots import Flexibility
from engine.prediction.mixture import PARAMETERS, Parameter
from engine.prediction.model import Meaning, Model
from engine.prediction.model_json import from_plain, to_plain
from engine.prediction.royston_parmar import Curve, RoystonParmarModel
from engine.prediction.terms import Categorical, Numeric
from engine.progress import silent
from tests.parametric_support import oesophageal_model, weibull_cohort

AGE, GROUP = Numeric("age"), Categorical("group", ("a", "b", "c"))
COHORT = weibull_cohort(1500, 1)
PATIENTS = patients_from([{"age": 40, "group": "c"}, {"age": 70, "group": "a"}, {"age": 95, "group": "b"}])
TIMES = np.array([2.0, 5.0, 3.3])


def spline_model(cause, scale):
    return fit_royston_parmar(COHORT, (AGE, GROUP), cause, scale, Flexibility(3, (), {"group=b": 2}), silent).model


def mixture_model(distribution):
    return fit_mixture(COHORT, ((AGE,), (AGE, GROUP), (AGE,), (AGE,), (GROUP,)), distribution, "cancer", silent).model


MODELS = {
    "one hazard": lambda: spline_model("all", "hazard"),
    "each hazard": lambda: spline_model("each", "hazard"),
    "each odds": lambda: spline_model("each", "odds"),
    "log-logistic": lambda: mixture_model("log_logistic"),
    "weibull": lambda: mixture_model("weibull"),
    "gompertz": lambda: mixture_model("gompertz"),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]()


def variations(model):
    """For each independent set of coefficients: their covariance, and a function from a change to a model."""
    if isinstance(model, RoystonParmarModel):
        for place, curve in enumerate(model.curves):

            def changed(change, place=place, curve=curve):
                curves = list(model.curves)
                curves[place] = msgspec.structs.replace(curve, coefficients=curve.coefficients + change)
                return msgspec.structs.replace(model, curves=tuple(curves))

            yield curve.covariance, changed
        return

    def changed(change):
        pieces = np.split(model.coefficients + change, np.cumsum([len(p.coefficients) for p in model.parameters]))
        parts = zip(PARAMETERS, model.parameters, pieces, strict=False)
        return msgspec.structs.replace(model, **{n: Parameter(v[0], p.terms, tuple(v[1:])) for n, p, v in parts})

    yield model.covariance, changed


@pytest.mark.parametrize("survived", [None, 2.0])
def test_standard_errors_are_the_delta_method_for_the_mean_risk(model, survived):
    def mean(model):
        risk = model.risk(PATIENTS, TIMES, survived).mean(axis=0)
        return np.column_stack([risk, risk.sum(axis=1)])

    variance = 0
    for covariance, changed in variations(model):
        for column in np.linalg.cholesky(covariance).T * 1e-4:
            variance += ((mean(changed(column)) - mean(changed(-column))) / 2e-4) ** 2
    np.testing.assert_allclose(model.risk_se(PATIENTS, TIMES, survived), np.sqrt(variance), rtol=1e-4, atol=1e-9)


def test_risks_start_at_zero_never_fall_and_stay_within_one(model):
    risk = model.risk(PATIENTS, np.linspace(0, model.span[1], 300))
    assert (risk[:, 0] == 0).all()
    assert np.diff(risk, axis=1).min() >= 0
    assert risk.sum(axis=2).max() <= 1 + 1e-15


def test_conditioning_agrees_with_the_usual_formula(model):
    np.testing.assert_allclose(model.risk(PATIENTS, TIMES, 1.5), Model.risk(model, PATIENTS, TIMES, 1.5), atol=1e-6)


def test_a_missing_or_unknown_input_gives_no_number(model):
    patients = patients_from([{"age": None, "group": "a"}, {"age": 60, "group": "z"}, {"age": 60, "group": "a"}])
    risk = model.risk(patients, np.array([0.0, 2.0]))
    assert np.isnan(risk[:2]).all()
    assert np.isfinite(risk[2]).all()


def test_blocks_empty_requests_and_the_start_alone(model):
    many = take(PATIENTS, np.arange(30_000) % 3)
    np.testing.assert_allclose(model.risk(many, TIMES)[-3:], model.risk(PATIENTS, TIMES), atol=1e-13)
    assert model.risk(take(PATIENTS, slice(0)), TIMES).shape == (0, 3, len(model.outcomes))
    assert model.risk(PATIENTS, np.empty(0)).shape == (3, 0, len(model.outcomes))
    assert not model.risk_se(PATIENTS, np.array([1.0]), 1.0).any()


def test_a_stored_model_predicts_what_the_fit_predicted(model):
    stored = msgspec.json.decode(msgspec.json.encode(model, enc_hook=to_plain))
    reopened = from_plain(Model, stored)
    np.testing.assert_allclose(reopened.risk(PATIENTS, TIMES), model.risk(PATIENTS, TIMES), rtol=1e-13)
    np.testing.assert_allclose(reopened.risk_se(PATIENTS, TIMES), model.risk_se(PATIENTS, TIMES), rtol=1e-10)
    with pytest.raises(msgspec.ValidationError):
        from_plain(Model, stored | {"outcomes": ["a", "b", "c"]})


@pytest.mark.parametrize("scale", ["hazard", "odds"])
def test_combined_causes_match_adaptive_integration(scale):
    model = spline_model("each", scale)
    alone = [msgspec.structs.replace(model, outcomes=("one",), curves=(curve,)) for curve in model.curves]
    for patient in (take(PATIENTS, slice(row, row + 1)) for row in range(3)):

        def density(time, patient=patient):
            at = np.array([time])
            return np.exp(model.log_hazard(patient, at)[0].item()) * np.prod([1 - m.risk(patient, at) for m in alone])

        exact = quad(density, 0, 5, epsabs=1e-8, points=np.exp(model.curves[0].knots[:-1]))[0]
        assert model.risk(patient, np.array([5.0]))[0, 0, 0] == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("power", [0.2, 1.0, 4.0])
def test_proportional_causes_share_the_risk_by_their_rates_even_when_nobody_survives(power):
    curves = [Curve(knots=(0.0, 1.0), coefficients=np.array([np.log(rate), power, 1.0])) for rate in (0.3, 0.1)]
    model = RoystonParmarModel(
        meaning=Meaning.COMPLETE, outcomes=("a", "b"), span=(0, 9), scale="hazard", terms=(AGE,), curves=tuple(curves)
    )
    risk = model.risk(patients_from([{"age": 0}, {"age": 20}]), TIMES)
    np.testing.assert_allclose(risk[0], -np.expm1(-0.4 * TIMES**power)[:, None] * [0.75, 0.25], atol=1e-12)
    np.testing.assert_allclose(model.risk(patients_from([{"age": 20}]), TIMES, 1.0)[0], [[0.75, 0.25]] * 3)


def test_a_model_without_variances_gives_no_errors():
    assert oesophageal_model().risk_se({}, TIMES) is None


def test_the_predictors_load_neither_pandas_nor_scipy():
    code = "import sys, engine.prediction.mixture, engine.prediction.royston_parmar; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy"} & set(loaded)
