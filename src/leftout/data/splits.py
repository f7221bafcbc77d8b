"""Random folds that keep clusters whole and classes in balance."""

import numpy as np

from leftout.arrays import Integers


def assign_folds(
    strata: Integers, clusters: Integers | None, n_folds: int, rng: np.random.Generator
) -> Integers:
    """Each row's fold.

    Units are ordered by stratum and dealt out like cards. scikit-learn's StratifiedGroupKFold
    loops over clusters in Python, which takes minutes when a million rows have a few copies.
    """
    keys: list[np.ndarray] = [strata]
    if clusters is not None:
        sizes = np.bincount(clusters)
        keys = [sizes, np.bincount(clusters, strata) / sizes]
    count = len(keys[0])
    folds = np.empty(count, dtype=int)
    folds[np.lexsort([rng.random(count), *keys])] = np.arange(count) % n_folds
    return folds if clusters is None else folds[clusters]
