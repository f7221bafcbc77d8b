"""Shapley values as a weighted least squares fit to the predictiveness of subsets.

Subsets come in a fixed order: all players, none, then the rest. When sampled, the rest are some
subsets followed by their complements.
"""

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats
from leftout.estimand.contrast import Contrast

_MOST_ENUMERATED = 8
_PAIRS_PER_PLAYER = 10


def shapley_contrast(
    n_players: int, rng: np.random.Generator, n_pairs: int | None = None
) -> tuple[Booleans, Contrast]:
    """The subsets (True is present) and the contrast. `n_pairs` forces sampling."""
    sizes = np.arange(1, n_players)
    enumerated = n_pairs is None and n_players <= _MOST_ENUMERATED
    if enumerated:
        inner = (np.arange(1, 2**n_players - 1)[:, None] >> np.arange(n_players)) % 2 == 1
        size = inner.sum(axis=1)
        weights = 1 / (special.comb(n_players, size) * size * (n_players - size))
    else:
        n_pairs = n_pairs or max(120, _PAIRS_PER_PLAYER * n_players)
        chances = 1 / (sizes * (n_players - sizes))
        size = rng.choice(sizes, n_pairs, p=chances / chances.sum())
        drawn = rng.permuted(np.arange(n_players) < size[:, None], axis=1)
        inner, weights = np.vstack([drawn, ~drawn]), np.ones(2 * n_pairs)
    present = np.vstack([np.ones(n_players, bool), np.zeros(n_players, bool), inner])

    # Each value is an equal share of the total plus a deviation; the deviations sum to zero.
    shares = inner.mean(axis=1)
    centred = inner - shares[:, None]
    gram = centred.T @ (centred * weights[:, None])
    solver = np.linalg.pinv(gram, rcond=1e-10, hermitian=True) @ (centred.T * weights)
    total = 1 / n_players - solver @ shares
    matrix = np.column_stack([total, -total - solver.sum(axis=1), solver])
    return present, Contrast(matrix, sampled=None if enumerated else present.astype(float))


def subset_residuals(contrast: Contrast, predictiveness: Floats) -> Floats:
    """How far each sampled subset lies from the additive fit."""
    assert contrast.sampled is not None
    fitted = predictiveness[1] + contrast.sampled[2:] @ (contrast.matrix @ predictiveness)
    return predictiveness[2:] - fitted


def subset_covariance(contrast: Contrast, predictiveness: Floats) -> Floats:
    """The covariance from having sampled the subsets, by a jackknife over complementary pairs."""
    assert contrast.sampled is not None
    present, solver = contrast.sampled[2:], np.asarray(contrast.matrix)[:, 2:]
    residuals = subset_residuals(contrast, predictiveness)
    pulls = (solver * residuals).reshape(len(solver), 2, -1).sum(axis=1)
    leverage = (present * solver.T).sum(axis=1).reshape(2, -1).sum(axis=0)
    pulls /= np.maximum(1 - leverage, 0.1)
    return pulls @ pulls.T
