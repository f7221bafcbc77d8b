import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from leftout.data.splits import assign_folds


@given(st.lists(st.integers(0, 2), min_size=10, max_size=80), st.integers(2, 5))
def test_every_class_is_spread_evenly(strata, n_folds):
    strata = np.array(strata)
    folds = assign_folds(strata, None, n_folds, np.random.default_rng(0))
    for stratum in set(strata):
        assert np.ptp(np.bincount(folds[strata == stratum], minlength=n_folds)) <= 1


@given(st.lists(st.integers(1, 9), min_size=5, max_size=30))
def test_clusters_stay_whole_and_no_fold_is_empty(sizes):
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    rng = np.random.default_rng(0)
    folds = assign_folds(rng.integers(2, size=len(clusters)), clusters, 5, rng)
    assert len(set(zip(clusters, folds, strict=True))) == len(sizes)
    assert set(folds) == set(range(5))
