"""A treatment's effect within each fifth of its held-out prediction.

These are the sorted group average effects of Chernozhukov, Demirer, Duflo and Fernández-Val (2025).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from leftout.arrays import Floats
from leftout.data.design.sampling_design import SamplingDesign
from leftout.estimand.predictions import Predictions
from leftout.inference.held_out import HeldOut

_COUNT = 5


class Fifth(NamedTuple):
    predicted: float
    estimate: float
    std_error: float
    untreated: float
    """The mean outcome without the treatment."""


def fifths_of(held_out: HeldOut, untreated: Floats) -> tuple[Fifth, ...]:
    """From the lowest predicted effect up, for a population with one target."""
    design, scores = held_out.population.design, held_out.population.targets[:, 0]
    predicted = held_out.mean(0)[:, 0]
    order, unstable = _within_folds(held_out.predictions, design)
    order = np.round(order / (np.ptp(scores) or 1), 7)
    # Where the order is the folds' noise, each fold's rows rank the others', and their errors
    # covary. That can double the variance of the trend along the order.
    of_trend = design.variance_of_mean(scores - design.mean(scores)) * np.square(_normal_means())
    of_trend *= min(held_out.settings.inference.full_variance_factor * unstable, 1)
    fifths = []
    for inside, added in zip(_memberships(order, design.weights), of_trend, strict=True):
        own = design.within(inside)
        estimate = float(own.mean(scores))
        error = np.sqrt(own.variance_of_mean(scores - estimate) + added)
        means = float(own.mean(predicted)), float(own.mean(untreated))
        fifths.append(Fifth(means[0], estimate, float(error), means[1]))
    return tuple(fifths)


def _within_folds(predictions: Predictions, design: SamplingDesign) -> tuple[Floats, float]:
    """The predictions less their folds' means, and the share of their variance in which the models
    of two folds differ.

    A fold with large effects has a model of smaller ones, which would sort the folds backwards.
    """
    own, rows = predictions.held_out[0, :, :, 0].astype(float), predictions.probe_rows
    centred = np.array(list(map(_centred, own, predictions.folds, [design.weights] * len(own))))
    if predictions.second is None or rows is None:
        return centred.mean(axis=0), 1.0
    moved = [
        _centred(second - first[rows], None if folds is None else folds[rows], design.weights[rows])
        for first, second, folds in zip(
            own, predictions.second[0, :, :, 0], predictions.folds, strict=True
        )
    ]
    unstable = np.mean(np.square(moved)) / 2 / (np.mean(np.square(centred)) + 1e-300)
    return centred.mean(axis=0), float(unstable)


def _centred(values: Floats, folds: np.ndarray | None, weights: Floats) -> Floats:
    folds = np.zeros(len(values), dtype=int) if folds is None else folds
    sizes = np.maximum(np.bincount(folds, weights), 1e-300)
    return np.asarray(values - (np.bincount(folds, weights * values) / sizes)[folds])


def _memberships(order: Floats, weights: Floats) -> Floats:
    """Fifths by rows. Rows that are tied across a boundary count in part on either side."""
    tie = np.unique(order, return_inverse=True)[1]
    sizes = np.bincount(tie, weights)
    ends, cuts = np.cumsum(sizes), np.linspace(0, 1, _COUNT + 1)[:, None]
    inside = np.minimum(ends, cuts[1:]) - np.maximum(ends - sizes, cuts[:-1])
    return np.asarray(np.maximum(inside, 0) / sizes)[:, tie]


def _normal_means() -> Floats:
    """Of a standard normal variable, within each of its fifths."""
    density = np.exp(-np.square(special.ndtri(np.linspace(0, 1, _COUNT + 1))) / 2)
    return np.asarray(-np.diff(density) * _COUNT / np.sqrt(2 * np.pi))
