import numpy as np
import pytest
from scipy.integrate import quad

from engine.columns import patients_from
from engine.errors import Refusal
from engine.prediction.model import Meaning, Model
from engine.prediction.outlook.answers import accepted
from engine.prediction.restricted_mean import restricted_mean
from tests.calculator_support import BREAST_PATIENT, PAPER_PATIENT, calculator_of


class Steps(Model):
    """Survival falls to 0.8 at one year and to 0.4 at three."""

    meaning, outcomes, span = Meaning.COMPLETE, ("all",), (0.0, 5.0)

    def jump_times(self):
        return np.array([1.0, 3.0])

    def cumulative_risk(self, patients, times):
        return (0.2 * (times >= 1) + 0.4 * (times >= 3))[None, :, None]


@pytest.mark.parametrize(
    ("to", "survived", "expected"), [(4, None, 1 + 1.6 + 0.4), (3, 0.5, 0.5 + 1.6), (5, 1, 2 + 1), (2, 2, 0)]
)
def test_a_step_function_is_summed_exactly(to, survived, expected):
    assert restricted_mean(Steps(), {}, to, survived) == pytest.approx([expected], abs=1e-14)


@pytest.mark.parametrize(
    ("kind", "answers", "survived", "to"),
    [
        ("oesophageal", PAPER_PATIENT, 1, 5),
        ("oesophageal", PAPER_PATIENT, 2.3, 4.1),
        ("predict-breast-3.1", BREAST_PATIENT, 2, 14.5),
    ],
)
def test_smooth_models_agree_with_adaptive_quadrature(kind, answers, survived, to):
    calculator = calculator_of(kind)
    patient = accepted(calculator, [answers], survived).patients

    def alive(time):
        return 1 - calculator.model.risk(patient, np.array([time]), survived).sum()

    expected, _ = quad(alive, survived, to, points=np.arange(np.ceil(survived), to), epsabs=1e-10)
    assert restricted_mean(calculator.model, patient, to, survived) == pytest.approx([expected], abs=1e-8)


def test_one_cause_among_others_has_none():
    with pytest.raises(Refusal):
        restricted_mean(
            calculator_of("fine_gray").model, patients_from([{"age": 60, "sex": "male", "stage": "late"}]), 5
        )
