"""Measures of predictiveness, each with its per-row influence values."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from leftout.arrays import Booleans, Floats, Integers
from leftout.errors import InputError, require_choice
from leftout.estimand.population import Population
from leftout.learners.task import class_codes

_SMALLEST_PROBABILITY = 1e-6


class Measure(ABC):
    """Larger is better. Predictions are rows by outputs."""

    squared = False

    @abstractmethod
    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        """The predictiveness, and each row's influence on it."""

    @abstractmethod
    def worth(self, population: Population, predictions: Floats, parameters: Floats) -> Floats:
        """How much estimating so many useless parameters would cost these predictions.

        An effect of about that size cannot be told from noise, so a learner may miss it entirely.
        """


class _Loss(Measure):
    """One minus the mean loss, relative to the best constant's or in its own units."""

    relative = True

    @abstractmethod
    def losses(self, targets: Floats, predictions: Floats) -> Floats: ...

    def baseline(self, population: Population) -> Floats:
        if not self.relative:
            return np.ones(len(population.targets))
        return self.losses(population.targets, population.mean[None])

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        losses, baseline = self.losses(population.targets, predictions), self.baseline(population)
        scale = population.weights @ baseline
        share = float(population.weights @ losses / scale)
        return self.score(share), (share * baseline - losses) / scale

    def score(self, share: float) -> float:
        return 1 - share


class RSquared(_Loss):
    squared = True

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        errors = targets - predictions
        return np.einsum("ij,ij->i", errors, errors)

    def worth(self, population: Population, predictions: Floats, parameters: Floats) -> Floats:
        noise = noise_per_parameter(population, predictions).sum()
        if population.has_classes:
            # A parameter acts most on the rows whose class is most uncertain.
            variance = np.clip(predictions * (1 - predictions), 1e-9, None).sum(axis=1)
            noise *= population.weights @ variance**2 / (population.weights @ variance) ** 2
        return parameters * noise / (population.weights @ self.baseline(population))


class SquaredError(RSquared):
    relative = False

    def score(self, share: float) -> float:
        return -share


class Deviance(_Loss):
    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        observed = (_all_classes(targets) * _all_classes(predictions.astype(float))).sum(axis=1)
        return -np.log(np.maximum(observed, _SMALLEST_PROBABILITY))

    def worth(self, population: Population, predictions: Floats, parameters: Floats) -> Floats:
        free = max(population.targets.shape[1] - 1, 1)
        entropy = population.weights @ self.baseline(population)
        return parameters * free / (2 * _effective_rows(population, predictions) * entropy)


class Accuracy(_Loss):
    relative = False

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        return (class_codes(predictions) != class_codes(targets)).astype(float)

    def worth(self, population: Population, predictions: Floats, parameters: Floats) -> Floats:
        # Only rows whose two likeliest classes are close can change sides.
        second, first = np.sort(_all_classes(predictions), axis=1)[:, -2:].T
        margin = first - second
        rows = _effective_rows(population, predictions)
        variance = np.maximum(first + second - margin**2, 1e-12)
        counts, position = np.unique(parameters, return_inverse=True)
        regrets = []
        for count in counts:
            sd = np.sqrt(variance * count / rows)
            z = margin / sd
            regret = sd * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * special.ndtr(-z))
            regrets.append(max(population.weights @ regret, np.sqrt(count) / rows))
        return np.array(regrets)[position]


class AreaUnderCurve(Measure):
    """Within each fold, since two models' scores need not be comparable; classes are averaged."""

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        weights = population.weights
        folds = np.zeros(len(weights), dtype=int) if folds is None else folds
        present = np.flatnonzero((population.mean > 0) & (population.mean < 1))
        area, influence = 0.0, np.zeros(len(weights))
        for output in present:
            events = population.targets[:, output] > 0.5
            inside = weights > 0
            counts = np.array([np.bincount(folds, inside & side) for side in (~events, events)])
            in_use = counts.any(axis=0)
            # A fold with one event would show no variance for it, so such folds are pooled.
            apart = in_use.sum() > 1 and counts[:, in_use].min() > 1
            own = folds if apart else np.zeros_like(folds)
            for fold in np.unique(own[inside]):
                rows = np.flatnonzero(own == fold)
                value, pulls = _area(events[rows], predictions[rows, output], weights[rows])
                if apart:
                    # Centring within a fold uses up one degree of freedom of each class.
                    alike = counts[events[rows].astype(int), fold]
                    pulls = pulls * np.sqrt(alike / (alike - 1))
                area += value * weights[rows].sum()
                influence[rows] += pulls
        return area / len(present), influence / len(present)

    def worth(self, population: Population, predictions: Floats, parameters: Floats) -> Floats:
        # In a binormal model, the area is ndtr(separation / sqrt(2)).
        area = np.clip(self.evaluate(population, predictions)[0], 0.5, 1 - 1e-3)
        shares = population.mean[(population.mean > 0) & (population.mean < 1)]
        information = _effective_rows(population, predictions) * np.mean(shares * (1 - shares))
        gain = special.ndtr(np.sqrt(special.ndtri(area) ** 2 + parameters / (2 * information)))
        return np.maximum(gain - area, 1 / _effective_rows(population, predictions))


def _area(events: Booleans, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    tie = np.unique(scores, return_inverse=True)[1]
    positive, negative = np.bincount(tie, weights * events), np.bincount(tie, weights * ~events)
    below = (np.cumsum(negative) - negative / 2) / negative.sum()
    above = 1 - (np.cumsum(positive) - positive / 2) / positive.sum()
    area = positive @ below / positive.sum()
    pulls = np.where(
        events, (below[tie] - area) / positive.sum(), (above[tie] - area) / negative.sum()
    )
    return float(area), pulls * weights.sum()


def _all_classes(probabilities: Floats) -> Floats:
    if probabilities.shape[1] > 1:
        return probabilities
    return np.column_stack([1 - probabilities, probabilities])


def noise_per_parameter(population: Population, predictions: Floats) -> Floats:
    """The noise variance over the number of rows, as weights and clusters make it."""
    residuals = population.targets - predictions
    independent = np.square(population.weights) @ np.square(residuals)
    return np.maximum(population.variance_of_mean(residuals), independent)


def _effective_rows(population: Population, predictions: Floats) -> float:
    noise = population.weights @ np.square(population.targets - predictions).sum(axis=1)
    counted = 1 / np.square(population.weights).sum()
    if noise < 1e-12:
        return counted
    return min(counted, noise / noise_per_parameter(population, predictions).sum())


MEASURES: dict[str, Measure] = {
    "r2": RSquared(),
    "mse": SquaredError(),
    "deviance": Deviance(),
    "auc": AreaUnderCurve(),
    "accuracy": Accuracy(),
}


def measure_for(name: str, outcome_type: str) -> Measure:
    require_choice("measure", name, MEASURES)
    if outcome_type == "continuous" and not MEASURES[name].squared:
        raise InputError(
            f"The measure {name!r} needs an outcome with classes, and this one is continuous. Use "
            "'r2' or 'mse', or declare the classes (outcome_type='multiclass' or --outcome-type)."
        )
    return MEASURES[name]
