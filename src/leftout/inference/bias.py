"""Signs that a fit has left something out, which the sampling error knows nothing about."""

from collections.abc import Sequence

import numpy as np

from leftout.arrays import Booleans, Floats
from leftout.data.encoding import Encoded
from leftout.estimand.population import Population
from leftout.inference.predictions import Predictions

_CLEARLY_WORSE_Z = 4.5
_FEWEST_ROWS_IN_FOLD = 40


def successful_rows(population: Population, repeats: Sequence[Predictions]) -> Booleans | None:
    """Repeats by rows: those in folds that predict about as well as the best; None if all do.

    A network that finds a hard pattern in some folds only is not limited by noise but by luck, and
    the folds that found it are the better guide.
    """
    errors, variances, members = [], [], []
    for repeat, one in enumerate(repeats):
        folds = one.folds
        for fold in () if folds is None else np.unique(folds):
            rows = np.flatnonzero((folds == fold) & (population.weights > 0))
            if len(rows) < _FEWEST_ROWS_IN_FOLD:
                return None
            own = population.take(rows)
            losses = np.square(own.targets - one.held_out[0, rows]).sum(axis=1, keepdims=True)
            errors.append((own.weights @ losses)[0])
            variances.append(own.variance_of_mean(losses - errors[-1])[0])
            members.append((repeat, rows))
    if not errors:
        return None
    best = int(np.argmin(errors))
    # A fold with few events has a small error and a small variance, both by chance.
    spread = np.sqrt(np.array(variances) + max(variances[best], np.median(variances)))
    good = np.array(errors) - errors[best] <= _CLEARLY_WORSE_Z * spread
    if good.all():
        return None
    successful = np.zeros((len(repeats), len(population.weights)), dtype=bool)
    for (repeat, rows), is_good in zip(members, good, strict=True):
        successful[repeat, rows] = is_good
    return successful


def cluster_exposure(
    design: Encoded, members: Booleans, population: Population, full: Floats
) -> Floats:
    """For each group, the noise in a slope of its inputs relative to that in the outcome's mean.

    It is one for a column that is constant within clusters, and less for one that varies there.
    """
    if population.clusters is None:
        return np.ones(len(members))
    residuals = population.targets - full
    residual = residuals[:, [residuals.var(axis=0).argmax()]]
    independent = np.square(population.weights) @ np.square(residual[:, 0])
    whole = max(population.variance_of_mean(residual)[0], independent, 1e-300)
    noise = np.concatenate(
        [
            population.variance_of_mean(
                residual * np.nan_to_num(design.values[:, start : start + 8])
            )
            for start in range(0, len(design.owner), 8)
        ]
    )
    return np.clip((members * noise).max(axis=1), independent, whole) / whole
