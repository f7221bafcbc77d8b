"""Bounds on the bias of an importance, measured on the fit in hand.

The bias is the squared error of the reduced mean less that of the full one. Some error can be seen,
because a regression on held-out rows still finds it. The rest is judged by the model of a
neighbouring fold, which was trained on the row: by how far it disagrees with the row's own model
(variance), and by how far it moves towards the row's outcome (optimism).
"""

from dataclasses import dataclass

import numpy as np

from leftout.arrays import Floats, slices
from leftout.inference.held_out import HeldOut
from leftout.inference.roughness import Neighbours

_CELLS_AT_ONCE = 2**21
_PARTS_THAT_DIFFER = 4
"""Two of five folds differ in a quarter of their rows, and show a quarter of the variance."""


@dataclass(frozen=True)
class BiasBounds:
    """Mean squared errors. Arrays have one entry for each term."""

    shortfall: Floats
    """How far the error of the larger model may have lowered the estimate."""
    inflation: Floats
    """How far the error of the smaller model may have raised it."""
    reduced_variance: Floats
    """The variance of the smaller model that the larger one does not share."""
    of_full: float
    """How far the error of the full model may have lowered its predictiveness."""


def bias_bounds(held_out: HeldOut) -> BiasBounds:
    contrast, settings = held_out.question.contrast, held_out.settings.inference
    residual_error = settings.residual_factor * _residual_error(held_out)
    differences, optimism = _between_folds(held_out)
    variance = np.einsum("ij,ij->i", differences, differences) / 2
    of_larger, of_smaller = contrast(variance), -contrast(variance)
    if contrast.pairs is not None:
        shared = np.array([differences[a] @ differences[b] / 2 for a, b in contrast.pairs])
        of_larger, of_smaller = (variance[side] - shared for side in contrast.pairs.T)
    of_larger, of_smaller = np.maximum(of_larger, 0), np.maximum(of_smaller, 0)
    seen_bias = -contrast(residual_error)
    # A reduced fit with more optimism than the full one is still learning proxies. A forest has
    # optimism in every row without erring by as much, which its small variance shows.
    excess_optimism = np.clip(-contrast(optimism), 0, _PARTS_THAT_DIFFER * of_smaller)
    return BiasBounds(
        shortfall=np.maximum(-seen_bias, 0) + settings.full_variance_factor * of_larger,
        inflation=np.maximum(seen_bias, _fine_detail(held_out))
        + settings.reduced_variance_factor * of_smaller
        + settings.optimism_factor * excess_optimism,
        reduced_variance=settings.test_variance_factor * of_smaller,
        of_full=float(residual_error[0] + settings.full_variance_factor * variance[0]),
    )


def _residual_error(held_out: HeldOut) -> Floats:
    """For each mask, the squared error that a regression on its visible columns can remove."""
    errors = np.zeros(len(held_out.question.masks))
    if not held_out.is_cross_fitted:
        return errors
    search, count = held_out.search, held_out.question.contrast.matrix.shape[1]
    full = held_out.mean(0, search.rows)
    missed = search((search.population.targets - full).T, search.basis.allowed(held_out.hidden(0)))
    errors[0], corrected = missed.explained.sum(), full.T + missed.fitted
    # A reduced mean is judged against the corrected full one, which has none of the noise.
    for some in slices(count - 1, _CELLS_AT_ONCE // corrected.size):
        masks = range(1, count)[some]
        gaps = np.vstack([corrected - held_out.mean(mask, search.rows).T for mask in masks])
        allowed = np.array([search.basis.allowed(held_out.hidden(mask)) for mask in masks])
        found = search(gaps, np.repeat(allowed, len(corrected), axis=0))
        errors[masks] = found.explained.reshape(len(masks), -1).sum(axis=1)
    return np.maximum(errors, 0)


def _fine_detail(held_out: HeldOut) -> Floats | float:
    """For each term, the error of the smaller model that only nearest neighbours reveal."""
    pairs, settings = held_out.question.contrast.pairs, held_out.settings.inference
    if pairs is None or not held_out.is_cross_fitted or not settings.inputs_for_neighbours:
        return 0.0
    rows, neighbours = held_out.search.rows, Neighbours(held_out.search, settings)
    gaps = (held_out.mean(larger, rows) - held_out.mean(smaller, rows) for larger, smaller in pairs)
    return np.array(list(map(neighbours.shared, gaps, map(held_out.hidden, pairs[:, 1]))))


def _between_folds(held_out: HeldOut) -> tuple[Floats, Floats]:
    """How the neighbouring fold's model differs, apart from its optimism; and that optimism.

    The differences are masks by cells, scaled so that their sums of products are means.
    """
    predictions, population = held_out.predictions, held_out.population
    rows, masks = predictions.probe_rows, held_out.question.masks
    if rows is None or predictions.second is None or not population.design.weights[rows].any():
        return np.zeros((len(masks), 1)), np.zeros(len(masks))
    probe, repeats = population.take(rows), predictions.held_out.shape[1]
    root = np.sqrt(probe.design.weights / repeats)[:, None]
    differences, optimism = np.zeros((len(masks), predictions.second[0].size)), np.zeros(len(masks))
    for mask in np.flatnonzero(~masks.all(axis=1)):
        own = predictions.held_out[mask][:, rows]
        moved, residuals = (
            ((other - own) * root).ravel() for other in (predictions.second[mask], probe.targets)
        )
        optimism[mask] = moved @ residuals
        differences[mask] = moved - optimism[mask] / (residuals @ residuals + 1e-300) * residuals
    return differences, optimism
