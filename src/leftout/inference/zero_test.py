"""The test of zero importance: a score test in the manner of the projected covariance measure.

At zero the influence values vanish, so a Wald test has no footing. This one asks whether the
direction in which the larger model departs from the smaller one predicts the smaller one's
residuals. Both are first cleared of whatever the remaining columns explain, since a poor smaller
model would otherwise look like a real effect.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import linalg

from leftout.arrays import Booleans, Floats, Integers
from leftout.data.encoding import Encoded
from leftout.estimand.population import Population, chunks, cluster_sums
from leftout.inference.estimation import Question, prediction_under
from leftout.inference.predictions import Predictions
from leftout.regression.terms import flexible_basis, standardise

_ROWS_PER_TERM = 10
_LARGEST_BASIS = 300
_BLOCK_CELLS = 2**22
_OUTPUTS_AT_ONCE = 16
# Rows predict each other across folds, which can double the variance of the statistic.
_FOLD_DEPENDENCE = np.sqrt(2)


def zero_scores(
    question: Question,
    population: Population,
    repeats: Sequence[Predictions],
    design: Encoded,
    masks: Booleans,
) -> Floats:
    """One z for each term; minus infinity where the two models never differ."""
    pairs = question.contrast.pairs
    assert pairs is not None
    inside = np.flatnonzero(population.weights > 0)
    clusters = None if population.clusters is None else population.clusters[inside]
    # Residualising needs far fewer rows than a long table has, so it is done block by block.
    n_blocks = -(-len(inside) * _LARGEST_BASIS // _BLOCK_CELLS)
    at_once = max(1, _OUTPUTS_AT_ONCE // population.targets.shape[1])
    moments = np.zeros((len(repeats), len(pairs), 4))
    for block in chunks(len(inside), clusters, -(-len(inside) // n_blocks)):
        rows = inside[block]
        residualiser = _Residualiser(design, rows, population.weights[rows], repeats[0].held_out[0])
        own_clusters = None if clusters is None else clusters[block]
        sizes = cluster_sums(population.weights[rows], own_clusters)
        for moment, one in zip(moments, repeats, strict=True):
            cases = _cases(question, population, one, rows, masks[:, design.owner])
            while batch := list(islice(cases, at_once)):
                for case, cleared in zip(batch, residualiser(batch), strict=True):
                    direction, residual = np.hsplit(cleared, 2)
                    products = (direction * residual).sum(axis=1) * population.weights[rows]
                    sums = cluster_sums(products, own_clusters)
                    moment[case.term] += sums.sum(), sums @ sums, sums @ sizes, sizes @ sizes
    mean, squares, crossed, weight = np.moveaxis(moments, -1, 0)
    variance = (squares - 2 * mean * crossed + mean**2 * weight) * population.small_sample_factor
    informative = variance > 0
    noise = np.array([_shared_noise(question, population, one) for one in repeats])
    scores = (mean - noise) / (_FOLD_DEPENDENCE * np.sqrt(np.where(informative, variance, np.inf)))
    return np.where(informative.any(axis=0), scores.mean(axis=0), -np.inf)


class _Case(NamedTuple):
    term: int
    values: Floats
    """The direction, and then the smaller model's residual."""
    hidden: Booleans
    smaller: Floats


def _cases(
    question: Question, population: Population, one: Predictions, rows: Integers, hidden: Booleans
) -> Iterator[_Case]:
    """The terms whose two models differ on these rows."""
    assert question.contrast.pairs is not None
    targets = population.targets[rows]
    for term, pair in enumerate(question.contrast.pairs):
        larger, smaller = (
            prediction_under(question, population, one.held_out, mask)[rows] for mask in pair
        )
        if np.abs(larger - smaller).max() > 1e-6 * np.abs(larger).max():
            values = np.hstack([larger - smaller, targets - smaller])
            yield _Case(term, values, hidden[pair[1]], smaller)


def _shared_noise(question: Question, population: Population, predictions: Predictions) -> Floats:
    """For each term, the mean square of the part of the direction that another fold does not share.

    Noise in the smaller model enters both the direction and the residual, and so inflates their
    product. It differs from fold to fold and can be too rough for any basis to remove.
    """
    pairs, rows = question.contrast.pairs, predictions.probe_rows
    assert pairs is not None
    noise = np.zeros(len(pairs))
    if rows is None or predictions.in_sample is None or predictions.folds is None:
        return noise
    weights, folds = population.weights[rows], predictions.folds[rows]
    if not weights.any():
        return noise
    for term, pair in enumerate(pairs):
        own, other = (
            np.subtract(
                *(population.mean if question.empty[m] else side[m, at] for m in pair), dtype=float
            )
            for side, at in ((predictions.held_out, rows), (predictions.in_sample, slice(None)))
        )
        square, crossed, other_square = (
            np.bincount(folds, weights * (a * b).sum(axis=-1))
            for a, b in ((own, own), (own, other), (other, other))
        )
        # Folds that differ only in how much they shrink the same direction do no harm.
        unshared = square - np.maximum(crossed, 0) ** 2 / np.maximum(other_square, 1e-300)
        noise[term] = np.minimum(unshared, (square + other_square) / 2 - crossed).sum()
    return noise / weights.sum()


class _Residualiser:
    """Removes what a flexible basis of the visible inputs and of a prediction explains."""

    def __init__(self, design: Encoded, rows: Integers, weights: Floats, full: Floats) -> None:
        values = design.completed(rows)
        self._root = np.sqrt(weights / weights.sum())[:, None]
        # Where not every input fits, those that the full prediction follows go first.
        centred = values - values.mean(axis=0)
        relevance = np.square(centred.T @ (full[rows] - full[rows].mean(axis=0))).sum(axis=1)
        size = min(len(rows) // _ROWS_PER_TERM, _LARGEST_BASIS)
        priority = np.argsort(-relevance, kind="stable")[: max(1, size // 2)]
        self._terms = flexible_basis(values, size, priority)
        features = self._terms(values)
        standardise(features)
        self._basis = np.asfortranarray(
            np.column_stack([np.ones(len(rows)), features]) * self._root
        )
        self._gram = self._basis.T @ self._basis + 1e-7 * np.eye(self._basis.shape[1])

    def __call__(self, cases: Sequence[_Case]) -> Iterator[Floats]:
        """Each case's cleared values. Cases go together, because the basis is slow to read."""
        columns = [np.hstack([one.values, _own_terms(one.smaller)]) * self._root for one in cases]
        crossed = np.split(np.hstack(columns).T @ self._basis, len(cases))
        shared, own_slopes = zip(*map(self._slopes, cases, columns, crossed), strict=True)
        explained = np.split(np.hstack(shared).T @ self._basis.T, len(cases))
        for own, slopes, fitted in zip(columns, own_slopes, explained, strict=True):
            count = len(fitted)
            yield (own[:, :count] - fitted.T - own[:, count:] @ slopes) / self._root

    def _slopes(self, case: _Case, columns: Floats, crossed: Floats) -> tuple[Floats, Floats]:
        """The slopes of the values on the basis, and on the prediction's own terms."""
        used = np.flatnonzero(np.r_[True, self._terms.visible(case.hidden)])
        crossed = crossed.T[used]
        factor = linalg.cho_factor(self._gram[used][:, used], check_finite=False)
        slopes = linalg.cho_solve(factor, crossed, check_finite=False)
        # The prediction's own terms join by block elimination, so the shared Gram matrix serves.
        count = case.values.shape[1]
        rest = columns.T @ columns[:, count:] - crossed.T @ slopes[:, count:]
        own_slopes = np.linalg.solve(rest[count:] + 1e-7 * np.eye(rest.shape[1]), rest[:count].T)
        shared = np.zeros((len(self._gram), count))
        shared[used] = slopes[:, :count] - slopes[:, count:] @ own_slopes
        return shared, own_slopes


def _own_terms(prediction: Floats) -> Floats:
    z = prediction - prediction.mean(axis=0, dtype=float)
    z /= np.maximum(z.std(axis=0), 1e-6 * np.abs(prediction).max() + 1e-300)
    own = np.hstack([z, np.abs(z), np.maximum(z - 1, 0), np.minimum(z + 1, 0)])
    return own[:, : max(1, len(z) // _ROWS_PER_TERM)]
