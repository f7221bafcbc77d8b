"""The importances in one population and their uncertainty, for any measure and contrast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.estimand.contrast import Contrast
from leftout.estimand.measures import Measure, RSquared, noise_per_parameter
from leftout.estimand.population import Population
from leftout.inference.bias import successful_rows
from leftout.inference.predictions import Predictions
from leftout.inference.resolution import selection_strictness
from leftout.inference.surrogate import Surrogate, steady

_MOST_DOUBLES = 2**22
# These were calibrated on the benchmark's scenarios.
_OVERFIT_ALLOWANCE = 0.35
_MISSED_ALLOWANCE = 1.5
_FLOOR_PARAMETERS = 2.0
_FLOOR_OVERLAP = 0.7


@dataclass(frozen=True)
class Question:
    """What is estimated."""

    measure: Measure
    contrast: Contrast
    empty: Booleans
    """The masks that leave no column, whose prediction is the population's own mean."""
    n_inputs: Integers
    """How many numbers each term contributes to a row."""
    n_columns: int
    cluster_exposure: Floats | float = 1.0
    missed_error: Floats | float = 0.0
    """For each term, squared error that the full fit is known to have left in."""


@dataclass(frozen=True)
class Assessment:
    """The importances in one population, and the parts of their uncertainty."""

    population: Population
    estimate: Floats
    predictiveness: float
    influence: Floats
    """Masks by rows."""
    plug_in: Floats | None
    by_repeat: Floats
    """Repeats by terms."""
    overfit: Floats
    """The estimate on training rows less that on the same rows when held out."""
    explained: float
    """The full model's R², whatever the measure, then its standard error and its overfit."""
    explained_error: float
    explained_overfit: float
    missed: Floats
    """Importance that the fit is known to have missed."""
    floor: Floats
    subset_covariance: Floats | None
    score: Floats | None = None
    """The z of the test of zero, where that test applies."""

    @property
    def allowance(self) -> Floats:
        return _OVERFIT_ALLOWANCE * np.abs(self.overfit) + _MISSED_ALLOWANCE * self.missed

    def extra_covariance(self, plain: Floats) -> Floats:
        """Everything but the sampling of rows, whose standard errors are `plain`."""
        # A bias moves an estimate one way, so it adds to the error and not to the variance. The
        # overlap covers weak effects, which a penalty shrinks along with their standard errors.
        widened = np.square(plain + self.allowance) + self.floor * (
            self.floor + _FLOOR_OVERLAP * plain
        )
        extra = np.diag(widened - np.square(plain))
        if len(self.by_repeat) > 1:
            extra += np.atleast_2d(np.cov(self.by_repeat.T)) / len(self.by_repeat)
        return extra if self.subset_covariance is None else extra + self.subset_covariance


def assess(
    question: Question,
    population: Population,
    repeats: Sequence[Predictions],
    surrogate: Surrogate | None = None,
) -> Assessment:
    contrast = question.contrast
    influence: Floats = np.zeros(
        repeats[0].held_out.shape[:2], dtype=_precision(repeats[0].held_out)
    )
    values = np.array(
        [_values(question, population, one.held_out, one.folds, influence) for one in repeats]
    )
    influence /= len(repeats)
    overfit = np.mean([_overfit(question, population, one) for one in repeats], axis=0)
    floor = np.mean([_floor(question, population, one.held_out) for one in repeats], axis=0)
    by_repeat, from_subsets = (contrast.matrix @ values.T).T, None
    if contrast.sampled is not None:
        shift, from_subsets = steady(contrast, values.mean(axis=0), surrogate)
        by_repeat += shift
    return Assessment(
        population,
        by_repeat.mean(axis=0),
        float(values[:, 0].mean()),
        influence,
        _plug_in(question, population, repeats),
        by_repeat,
        contrast.matrix @ overfit,
        *_explained(population, repeats[0]),
        _missed(question, population, repeats[0].held_out[0])
        + _unlucky(question, population, repeats, values),
        floor,
        from_subsets,
    )


def prediction_under(
    question: Question, population: Population, all_masks: Floats, mask: int
) -> Floats:
    if question.empty[mask]:
        return np.broadcast_to(population.mean, population.targets.shape)
    return all_masks[mask]


def _precision(predictions: Floats) -> type:
    """Double precision unless memory matters, where rounding is far below the standard error."""
    return float if predictions.size < _MOST_DOUBLES else np.float32


def _values(
    question: Question,
    population: Population,
    predictions: Floats,
    folds: Integers | None,
    influence: Floats | None = None,
) -> Floats:
    """The predictiveness under each mask. Influence values are added to `influence`."""
    values = np.empty(len(predictions))
    for mask in range(len(predictions)):
        own = prediction_under(question, population, predictions, mask)
        values[mask], pulls = question.measure.evaluate(population, own, folds)
        if influence is not None:
            influence[mask] += pulls
    return values


def _overfit(question: Question, population: Population, predictions: Predictions) -> Floats:
    rows = predictions.probe_rows
    if rows is None or predictions.in_sample is None:
        return np.zeros(len(predictions.held_out))
    seen = population.targets[rows][population.weights[rows] > 0]
    if not len(seen) or not np.ptp(seen, axis=0).any():
        return np.zeros(len(predictions.held_out))
    probe = population.take(rows)
    folds = None if predictions.folds is None else predictions.folds[rows]
    inside = _values(question, probe, predictions.in_sample, folds)
    return inside - _values(question, probe, predictions.held_out[:, rows], folds)


def _floor(question: Question, population: Population, predictions: Floats) -> Floats:
    """For each term, the size of effect that its larger model could miss entirely."""
    parameters = _FLOOR_PARAMETERS + 2 * np.log(max(question.n_columns, 4)) + question.n_inputs
    parameters *= question.cluster_exposure * selection_strictness(len(population.weights))
    pairs = question.contrast.pairs
    larger = np.zeros(len(parameters), dtype=int) if pairs is None else pairs[:, 0]
    floor = np.empty(len(parameters))
    for mask in np.unique(larger):
        own = larger == mask
        floor[own] = question.measure.worth(population, predictions[mask], parameters[own])
    return floor


def _missed(question: Question, population: Population, full: Floats) -> Floats:
    error = np.broadcast_to(question.missed_error, question.n_inputs.shape)
    if not error.any():
        return np.zeros(len(error))
    parameters = error / (noise_per_parameter(population, full).sum() + 1e-300)
    return question.measure.worth(population, full, parameters + 1e-9) * (error > 0)


def _unlucky(
    question: Question, population: Population, repeats: Sequence[Predictions], values: Floats
) -> Floats | float:
    """How far the folds that predict best would move each estimate."""
    successful = successful_rows(population, repeats)
    if successful is None:
        return 0.0
    better, sizes = [], []
    for one, rows in zip(repeats, map(np.flatnonzero, successful), strict=True):
        if len(rows) and np.ptp(population.targets[rows], axis=0).any():
            better.append(_values(question, population.take(rows), one.held_out[:, rows], None))
            sizes.append(len(rows))
    if not better:
        return 0.0
    change = np.average(better, axis=0, weights=sizes) - values.mean(axis=0)
    return np.abs(question.contrast.matrix @ change)


def _explained(population: Population, predictions: Predictions) -> tuple[float, float, float]:
    full = replace(
        predictions,
        held_out=predictions.held_out[:1],
        in_sample=None if predictions.in_sample is None else predictions.in_sample[:1],
    )
    question = Question(
        RSquared(), Contrast(np.ones((1, 1))), np.zeros(1, bool), np.ones(1, int), 1
    )
    explained, pulls = question.measure.evaluate(population, full.held_out[0])
    error = np.sqrt(population.variance_of_mean(pulls[:, None])[0])
    return explained, error, _overfit(question, population, full)[0]


def _plug_in(
    question: Question, population: Population, repeats: Sequence[Predictions]
) -> Floats | None:
    """The paper's equation 2. Shapley values share out the distances from the full fit."""
    measure, contrast = question.measure, question.contrast
    if not isinstance(measure, RSquared):
        return None
    n_masks = len(repeats[0].held_out)
    pairs = [(0, mask) for mask in range(n_masks)] if contrast.pairs is None else contrast.pairs
    distances = np.zeros(len(pairs))
    for one in repeats:
        for position, pair in enumerate(pairs):
            larger, smaller = (
                prediction_under(question, population, one.held_out, m) for m in pair
            )
            distances[position] += population.weights @ measure.losses(larger, smaller)
    distances /= len(repeats) * (population.weights @ measure.baseline(population))
    return -(contrast.matrix @ distances) if contrast.pairs is None else distances
