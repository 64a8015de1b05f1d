import numpy as np

from engine.numerics.risk_sets import risk_sets


def test_sums_in_many_strata_of_any_size_are_each_stratums_own():
    random = np.random.default_rng(1)
    stratum = np.r_[random.integers(0, 400, 900), np.full(300, 7)]  # some are empty, and one is long
    time, values = random.exponential(size=1200), 10.0 ** (stratum % 30) * random.random(1200)
    sets, same = risk_sets(time, None, stratum), stratum[:, None] == stratum
    np.testing.assert_allclose(sets.at_risk(values)[sets.last], (same & (time >= time[:, None])) @ values, rtol=1e-12)
    so_far = sets.up_to_each_time(np.column_stack([sets.exits(values)] * 2))[sets.last, 1]
    np.testing.assert_allclose(so_far, (same & (time <= time[:, None])) @ values, rtol=1e-12)
