import numpy as np
import pytest

from engine.numerics.partial_likelihood import EventTimes, FollowUp, PartialLikelihood
from engine.numerics.regression import regress
from engine.prediction.terms import design_matrix
from tests.hazards_support import COLUMNS, TERMS, competing_cohort

KINDS = pytest.mark.parametrize("kind", ["efron", "breslow", "strata", "fine_gray"])
LATE = pytest.mark.parametrize("late", [False, True])
AT = np.array([0.3, -0.2, 0.5])


def problem(kind, late):
    cohort = competing_cohort(150, grain=0.25, late=late)
    follow_up = FollowUp(
        cohort.time,
        cohort.status == 1,
        cohort.entry,
        cohort.column("centre").codes if kind == "strata" else None,
        kind in ("efron", "strata"),
        cohort.status == 2 if kind == "fine_gray" else None,
    )
    return follow_up, np.ascontiguousarray(design_matrix(TERMS, cohort.patients(COLUMNS)))


def test_tied_events_by_hand():
    # Risks 2, 1, 2, 1. Two events tie at time 1, and the third patient's follows.
    x, time, event = np.array([[1.0], [0], [1], [0]]), np.array([1.0, 1, 2, 3]), np.array([1, 1, 1, 0], bool)
    for efron, second in ((True, 6 - 3 / 2), (False, 6)):
        loglik, _, _ = PartialLikelihood(EventTimes(FollowUp(time, event, efron=efron)), x)(np.log([2.0]))
        assert loglik == pytest.approx(np.log(2 / 6 * 1 / second * 2 / 3))


@KINDS
@LATE
def test_derivatives_match_numerical_ones(kind, late):
    follow_up, matrix = problem(kind, late)
    likelihood = PartialLikelihood(EventTimes(follow_up), matrix)
    _, score, information = likelihood(AT)
    for place, step in enumerate(1e-5 * np.eye(3)):
        above, below = likelihood(AT + step), likelihood(AT - step)
        assert score[place] == pytest.approx((above[0] - below[0]) / 2e-5, rel=1e-6)
        assert information[place] == pytest.approx((below[1] - above[1]) / 2e-5, rel=1e-6)


@KINDS
@LATE
def test_weights_are_duplicated_rows_in_any_order(kind, late):
    follow_up, matrix = problem(kind, late)
    random = np.random.default_rng(3)
    weights = random.integers(1, 4, len(matrix))
    rows = random.permutation(np.repeat(np.arange(len(matrix)), weights))
    weighted = PartialLikelihood(EventTimes(follow_up, weights * 1.0), matrix)(AT)
    repeated = PartialLikelihood(EventTimes(follow_up.take(rows)), matrix[rows])(AT)
    for first, second in zip(weighted, repeated, strict=True):
        np.testing.assert_allclose(first, second, rtol=1e-10)


def regression_on(x, *follow_up, **options):
    return regress(EventTimes(FollowUp(*follow_up, **options)), np.ascontiguousarray(x - x.mean(axis=0)))


def test_fine_gray_without_competing_events_is_cox():
    cohort = competing_cohort()
    x, event = design_matrix(TERMS, cohort.patients(COLUMNS)), cohort.events()
    cox = regression_on(x, cohort.time, event)
    fine_gray = regression_on(x, cohort.time, event, efron=False, competing=event & False)
    np.testing.assert_allclose(fine_gray.estimate, cox.estimate, rtol=1e-9)
    np.testing.assert_allclose(fine_gray.maximum.covariance, cox.covariance, rtol=1e-9)


def test_fine_gray_under_delayed_entry():
    cohort = competing_cohort(900, 5, late=True)
    x = design_matrix(TERMS, cohort.patients(COLUMNS))
    regression = regression_on(
        x, cohort.time, cohort.status == 1, cohort.entry, efron=False, competing=cohort.status == 2
    )
    # R survival: finegray(Surv(entry, time, status) ~ ., id = id), then coxph with its weights and cluster = id
    assert regression.estimate == pytest.approx([0.583816, 0.3296704, 0.5983755], rel=1e-6)
    assert regression.se == pytest.approx([0.06422457, 0.1403269, 0.1394667], rel=1e-6)


def test_a_large_cohort_reaches_the_maximum_from_its_trial_fit():
    cohort = competing_cohort(24_000, grain=0.01)
    rare = np.arange(24_000) % 4000 == 1  # none of them is in the trial
    x = np.column_stack([design_matrix(TERMS, cohort.patients(COLUMNS)), rare])
    regression = regression_on(x, cohort.time, cohort.events())
    assert regression.sound
    assert np.abs(regression.point.score() * regression.se).max() < 1e-6
