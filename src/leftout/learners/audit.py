"""A second opinion on the full fit: can boosted trees still predict its held-out residuals?

The gap between training and held-out rows shows overfitting, but not structure that a learner
cannot represent. That bias does not shrink with more rows, and the standard error does.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from leftout.arrays import Booleans, Floats
from leftout.data.encoding import Role
from leftout.data.splits import assign_folds
from leftout.estimand.population import cluster_sums
from leftout.learners.task import Task

_MOST_CELLS = 2**22
_MOST_OUTPUTS = 5
_ROWS_FOR_BLAME = 2000
_FEWEST_ROWS = 40
_CONVINCING_Z = 3.0


def missed_error(task: Task, full: Floats, members: Booleans, seed: int) -> Floats:
    """For each group of inputs, the squared error that trees could remove with it; usually zero."""
    rng = np.random.default_rng(seed)
    design = task.design
    used = design.role != Role.NORMAL_SCORE
    rows = rng.permutation(np.flatnonzero(task.weights))[
        : max(_ROWS_FOR_BLAME, _MOST_CELLS // int(used.sum()))
    ]
    values = design.completed(rows)[:, used]
    inputs = [np.flatnonzero(own) for own in members[:, used]]
    weights, clusters = task.weights[rows] / task.weights[rows].mean(), task.clusters_of(rows)
    second = assign_folds(task.strata(rows), clusters, 2, rng) == 1
    residuals = task.targets[rows] - full[rows]
    missed = np.zeros(len(inputs))
    if min(second.sum(), (~second).sum()) < _FEWEST_ROWS:
        return missed
    for output in np.argsort(-residuals.var(axis=0))[:_MOST_OUTPUTS]:
        residual = residuals[:, output] - weights @ residuals[:, output] / len(rows)
        scale = residual.std()
        if not scale:
            continue
        # Rounding keeps the trees the same when the outcome is given in other units.
        residual = np.round(residual / scale, 4)
        guess = np.empty(len(rows))
        with threadpool_limits(1):
            for training in (second, ~second):
                trees = _trees(len(rows), seed)
                trees.fit(
                    values[training],
                    residual[training],
                    weights[training] if np.ptp(weights) else None,
                )
                guess[~training] = trees.predict(values[~training])
            products = cluster_sums(weights * residual * guess, clusters)
            if products.sum() > _CONVINCING_Z * np.linalg.norm(products):
                slope = scale * products.sum() / (weights @ np.square(guess))
                missed += slope**2 * _reliance(trees, values[second][:_ROWS_FOR_BLAME], inputs)
    return missed


def _trees(n_rows: int, seed: int) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(
        learning_rate=0.15,
        max_iter=20 if n_rows < 5000 else 50,
        max_leaf_nodes=12,
        max_bins=63,
        early_stopping=False,
        random_state=seed % 2**32,
    )


def _reliance(
    trees: HistGradientBoostingRegressor, values: Floats, inputs: list[np.ndarray]
) -> Floats:
    """The variance of the trees' prediction that each group of inputs accounts for."""
    values = values.astype(float)
    before = trees.predict(values)
    reliance = np.zeros(len(inputs))
    for position, own in enumerate(inputs):
        original = values[:, own]
        values[:, own] = np.roll(original, 1, axis=0)
        reliance[position] = np.mean(np.square(trees.predict(values) - before)) / 2
        values[:, own] = original
    return reliance
