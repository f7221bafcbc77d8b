"""Measures that are a mean over the rows, each with its per-row influence values."""

from abc import abstractmethod

import numpy as np
from scipy import special

from leftout.arrays import Floats, Integers
from leftout.data.outcomes.classes import between_cut_points
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import TargetKind
from leftout.data.sample import class_codes
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population

_SMALLEST_PROBABILITY = 1e-6


class _Loss(Measure):
    """One minus the mean loss, relative to the best constant's or in its own units."""

    relative = True

    @abstractmethod
    def losses(self, targets: Floats, predictions: Floats) -> Floats: ...

    def losses_in(self, population: Population, predictions: Floats) -> Floats:
        losses = self.losses(population.targets, predictions)
        return losses if population.excess is None else losses - population.excess.sum(axis=1)

    def baseline(self, population: Population) -> Floats:
        if not self.relative:
            return np.ones(len(population.targets))
        return self.losses_in(population, population.constant)

    def scale(self, population: Population) -> float:
        return float(population.design.mean(self.baseline(population)))

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        losses, baseline = self.losses_in(population, predictions), self.baseline(population)
        scale = population.design.mean(baseline)
        share = float(population.design.mean(losses) / scale)
        return self.perfect - share, (share * baseline - losses) / scale


class RSquared(_Loss):
    label, scale_note = "R²", "An R² of 0 is no better than a constant, and 1 is perfect."
    squared = True

    def alias(self, outcome_type: str) -> str | None:
        return (
            "scaled Brier score" if self.relative and outcome_type in ("binary", "risk") else None
        )

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        errors = targets - predictions
        return np.einsum("ij,ij->i", errors, errors)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        return errors / self.scale(population)

    def unevenness(self, population: Population, predictions: Floats) -> float:
        # An effect moves a probability most where the class is most uncertain, and a rate most
        # where it is high.
        link = Link.LOGIT if population.has_classes else population.link
        variance = np.clip(link.slope(predictions), 1e-9, None).sum(axis=1)
        return float(population.design.mean(variance**2) / population.design.mean(variance) ** 2)

    def least_cost(self, population: Population) -> float:
        return 1 / self.scale(population)


class SquaredError(RSquared):
    """Summed over classes and cut points, and averaged over horizons."""

    label, scale_note = "mean squared error", ""
    relative, perfect, is_error = False, 0.0, True

    def baseline(self, population: Population) -> Floats:
        n_rows, n_outputs = population.targets.shape
        return np.full(n_rows, n_outputs if population.kind is TargetKind.HORIZONS else 1.0)


class BrierScore(SquaredError):
    label = "Brier score"


class ExplainedEffect(SquaredError):
    """The squared error of a treatment's effect, counted from that of a constant.

    The error itself is nearly all the scores' noise, which says nothing about the effect.
    """

    label = "explained variance of the effect"
    perfect, is_error = np.inf, False

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        before, after = (
            self.losses_in(population, one) for one in (population.constant, predictions)
        )
        gains = (before - after) / self.scale(population)
        value = float(population.design.mean(gains))
        return value, gains - value

    def most(self, population: Population, of_constant: float) -> float:
        return -SquaredError().evaluate(population, population.constant)[0]


class Deviance(_Loss):
    label = "share of deviance explained"
    scale_note = "A share of 0 is no better than a constant, and 1 is perfect."

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        observed = (_all_classes(targets) * _all_classes(predictions.astype(float))).sum(axis=1)
        return -np.log(np.maximum(observed, _SMALLEST_PROBABILITY))

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        free = max(population.targets.shape[1] - 1, 1)
        return errors * free / (2 * noise_left(population, predictions) * self.scale(population))

    def least_cost(self, population: Population) -> float:
        # Pinsker's inequality. With two classes, the squared error counts only one of them.
        return (2 if population.targets.shape[1] == 1 else 1) / self.scale(population)


class CumulativeDeviance(Deviance):
    """Of ordered classes: the sum over the cut points of the deviance of two classes."""

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        observed = np.where(targets > 0.5, predictions, 1 - predictions.astype(float))
        return -np.log(np.maximum(observed, _SMALLEST_PROBABILITY)).sum(axis=1)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        noise_of_each = noise_left(population, predictions) / population.targets.shape[1]
        return errors / (2 * noise_of_each * self.scale(population))

    def least_cost(self, population: Population) -> float:
        return 2 / self.scale(population)


class PoissonDeviance(Deviance):
    """Of rates. The exposure is in the design's weights."""

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        return special.kl_div(targets, predictions)[:, 0]

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        # Errors grow with the rate, and the deviance divides them by it.
        typical = self.unevenness(population, predictions) * float(population.constant[0, 0])
        return errors / (2 * typical * self.scale(population))

    def unevenness(self, population: Population, predictions: Floats) -> float:
        mean = population.design.mean
        return float(mean(predictions[:, 0] ** 2) / mean(predictions[:, 0]) ** 2)

    def least_cost(self, population: Population) -> float:
        # No bound holds for every rate. This is the cost at twice that of the average event's row.
        mean, rates = population.design.mean, population.targets[:, 0]
        return float(mean(rates) / (4 * mean(rates**2) * self.scale(population)))


class Accuracy(_Loss):
    label = "accuracy"
    relative = quadratic = follows_the_mean = False

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        chosen, observed = (class_codes(self._classes(one)) for one in (predictions, targets))
        return (chosen != observed).astype(float)

    def _classes(self, means: Floats) -> Floats:
        """The probability of every class."""
        return _all_classes(means)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        # Only rows whose two likeliest classes are close can change sides.
        second, first = np.sort(self._classes(predictions), axis=1)[:, -2:].T
        margin = first - second
        variance = np.maximum(first + second - margin**2, 1e-12) / noise_left(
            population, predictions
        )
        return np.maximum(_regrets(population, margin, variance, errors), errors)


def _regrets(population: Population, margin: Floats, variance: Floats, errors: Floats) -> Floats:
    """What is lost by rows that cross their `margin` to a decision, where each row's normal error
    has its `variance` times one of the `errors`."""
    regrets = []
    for error in np.ravel(errors):
        sd = np.sqrt(variance * error) + 1e-12
        z = margin / sd
        regret = sd * (np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - z * special.ndtr(-z))
        regrets.append(population.design.mean(regret))
    return np.reshape(regrets, np.shape(errors))


class OrderedAccuracy(Accuracy):
    def _classes(self, means: Floats) -> Floats:
        return between_cut_points(means)


class NetBenefit(Measure):
    """Of treating those whose risk reaches a threshold (Vickers and Elkin, 2006). It is linear in
    the outcome, so pseudo-outcomes serve."""

    label = "net benefit"
    quadratic = follows_the_mean = False

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        gains = (population.targets[:, 0] - self.threshold) / (1 - self.threshold)
        benefits = np.where(predictions[:, 0] >= self.threshold, gains, 0.0)
        value = float(population.design.mean(benefits))
        return value, benefits - value

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        risks = predictions[:, 0]
        spread = np.square(risks * (1 - risks)) + 1e-12
        spread /= population.design.mean(spread)
        regrets = _regrets(population, np.abs(risks - self.threshold), spread, errors)
        return regrets / (1 - self.threshold)


def _all_classes(probabilities: Floats) -> Floats:
    if probabilities.shape[1] > 1:
        return probabilities
    return np.column_stack([1 - probabilities, probabilities])


def noise_left(population: Population, predictions: Floats) -> float:
    return max(float(population.design.mean(RSquared().losses_in(population, predictions))), 1e-9)
