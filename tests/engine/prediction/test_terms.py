import numpy as np

from engine.columns import Labels, Numbers
from engine.prediction.terms import Categorical, Interaction, Numeric, Spline, design_matrix, linear_predictors


def test_looking_effects_up_is_multiplying_the_design_and_unknown_values_give_no_answer():
    random = np.random.default_rng(1)
    age, stage = Numeric("age", 60, 10), Categorical("stage", ("II", "I", "III"))
    terms = [age, stage, Spline("age", (30, 50, 70, 90)), Interaction((age, stage)), Categorical("grade", ("1", "2"))]
    patients = {
        "age": Numbers(np.array([45, 80, 62, 50, 50, np.nan, 70])),
        "stage": Labels.of(["I", "II", "III", "IV", None, "I", "I"]),
        "grade": Numbers(np.array([1.0, 2, 2, 1, 1, 1, 3])),
    }
    coefficients = random.normal(size=(2, 9))
    found = linear_predictors(terms, patients, coefficients)
    np.testing.assert_allclose(found, coefficients @ design_matrix(terms, patients).T)
    assert np.isnan(found[0]).tolist() == [False] * 3 + [True] * 4
