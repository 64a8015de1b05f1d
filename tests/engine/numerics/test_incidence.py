import numpy as np
import pytest

from engine.numerics.incidence import ProductLimit


def product_limit_risks(scores, jumps, taken):
    return ProductLimit(jumps, taken).risks(scores.T).T


def test_by_hand_with_a_jump_past_certainty():
    jumps = np.array([[0.1, 0.0], [0.1, 0.3], [0.9, 0.2], [0.1, 0.1]])
    risks = product_limit_risks(np.array([[2.0, 1.0]]), jumps, np.array([0, 2, 1, 4]))
    # 0.8 reach the second jump and 0.4 the third, whose hazards of 1.8 and 0.2 share them nine to one.
    np.testing.assert_allclose(risks[0], [[0, 0], [0.36, 0.24], [0.2, 0], [0.72, 0.28]], atol=1e-10)


def test_polynomials_kept_from_earlier_patients_serve_later_ones_even_if_a_cause_never_happens():
    random = np.random.default_rng(1)
    jumps = random.exponential(1 / 1000, (2000, 1)) * [1, 0]
    limit = ProductLimit(jumps, np.array([2000, 300]))
    for spread in (0.1, 2.0):
        scores = np.exp(random.normal(0, spread, (2, 3000)))
        first, second = limit.risks(scores)
        surviving = np.maximum(1 - jumps[:, :1] * scores[0], 0).cumprod(axis=0)
        np.testing.assert_allclose(first, 1 - surviving[[1999, 299]], rtol=2e-11)
        assert not second.any()


@pytest.mark.parametrize("causes", [2, 3, 4])
def test_many_patients_get_the_risks_they_would_get_alone(causes):
    random = np.random.default_rng(causes)
    jumps = random.exponential(1 / 2000, (1500, causes)) * (random.random((1500, causes)) < 0.7)
    jumps[[700, 1490], 0] = 0.3, 2.0
    scores, taken = np.exp(random.normal(0, 1.5, (12_000, causes))), np.array([0, 5, 700, 701, 1200, 1500])
    scores[:2] = [[1e60], [1e-60]]
    together = product_limit_risks(scores, jumps, taken)
    alone = np.concatenate([product_limit_risks(scores[[row]], jumps, taken) for row in range(100)])
    np.testing.assert_allclose(together[:100], alone, rtol=1e-12, atol=0)
    assert (np.diff(together, axis=1) >= 0).all()
    assert together.sum(axis=2).max() <= 1
