"""Measures of predictiveness, each with its per-row influence values."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from leftout.arguments import argument
from leftout.arrays import Floats, Integers
from leftout.data.outcomes.classes import between_cut_points
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import TargetKind
from leftout.data.sample import class_codes
from leftout.errors import InputError, require_choice
from leftout.estimand.concordance import concordance
from leftout.estimand.population import Population

_SMALLEST_PROBABILITY = 1e-6


class Measure(ABC):
    """Its value is larger for better predictions, which are rows by outputs."""

    label: str
    scale_note = ""
    """Its name in a sentence, and what its ends mean."""
    is_error = False
    """Whether a reader is shown its negative, of which less is better."""
    follows_the_mean = True
    """Whether every change of the conditional mean changes it."""
    averages_classes = False
    averages_horizons = True
    squared = False
    perfect = 1.0
    """The predictiveness of predictions without any error."""
    quadratic = True
    """Whether a weak effect's importance grows as its square. Its variance then does too."""
    ranks_only = False
    """Whether it looks at the order of the predictions within a fold, and nothing else."""

    @property
    def sign(self) -> int:
        """From its value to what a reader is shown."""
        return -1 if self.is_error else 1

    @property
    def when_removed(self) -> str:
        return "rise" if self.is_error else "fall"

    @property
    def when_added(self) -> str:
        return "fall" if self.is_error else "gain"

    def alias(self, outcome_type: str) -> str | None:
        """What it is better known as for this kind of outcome."""
        return None

    @abstractmethod
    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        """The predictiveness, and each row's influence on it."""

    @abstractmethod
    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        """About how much these predictions would lose by errors of these mean squares."""

    def unevenness(self, population: Population, predictions: Floats) -> float:
        """The noise in the rows on which an effect acts, relative to that in all rows."""
        return 1.0

    def least_cost(self, population: Population) -> float | None:
        """What each unit of squared error costs at least; None if an error may cost nothing."""
        return None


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


class Deviance(_Loss):
    label = "share of deviance explained"
    scale_note = "A share of 0 is no better than a constant, and 1 is perfect."

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        observed = (_all_classes(targets) * _all_classes(predictions.astype(float))).sum(axis=1)
        return -np.log(np.maximum(observed, _SMALLEST_PROBABILITY))

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        free = max(population.targets.shape[1] - 1, 1)
        return errors * free / (2 * _noise(population, predictions) * self.scale(population))

    def least_cost(self, population: Population) -> float:
        # Pinsker's inequality. With two classes, the squared error counts only one of them.
        return (2 if population.targets.shape[1] == 1 else 1) / self.scale(population)


class CumulativeDeviance(Deviance):
    """Of ordered classes: the sum over the cut points of the deviance of two classes."""

    def losses(self, targets: Floats, predictions: Floats) -> Floats:
        observed = np.where(targets > 0.5, predictions, 1 - predictions.astype(float))
        return -np.log(np.maximum(observed, _SMALLEST_PROBABILITY)).sum(axis=1)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        noise_of_each = _noise(population, predictions) / population.targets.shape[1]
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
        variance = np.maximum(first + second - margin**2, 1e-12) / _noise(population, predictions)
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


class AreaUnderCurve(Measure):
    """Within any folds that are given, since two models' scores need not be comparable."""

    label, scale_note = "AUC", "An AUC of 0.5 is no better than chance, and 1 is perfect."
    ranks_only, averages_classes, follows_the_mean = True, True, False

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        weights, shares = population.design.weights, population.constant[0]
        folds = np.zeros(len(weights), dtype=int) if folds is None else folds
        present = self._outputs(np.flatnonzero((shares > 0) & (shares < 1)))
        area, influence = 0.0, np.zeros(len(weights))
        for output in present:
            labels = population.targets[:, output]
            events = labels > 0.5
            inside = weights > 0
            counts = np.array([np.bincount(folds, inside & side) for side in (~events, events)])
            in_use = counts.any(axis=0)
            # A fold with one event would show no variance for it, so such folds are pooled.
            apart = in_use.sum() > 1 and counts[:, in_use].min() > 1
            own = folds if apart else np.zeros_like(folds)
            for fold in np.unique(own[inside]):
                rows = np.flatnonzero(own == fold)
                value, pulls = self._in_rows(population, rows, output, predictions[rows, output])
                if apart:
                    # Centring within a fold uses up one degree of freedom of each class.
                    alike = counts[events[rows].astype(int), fold]
                    pulls = pulls * np.sqrt(alike / (alike - 1))
                area += value * weights[rows].sum()
                influence[rows] += pulls
        return area / len(present), influence / len(present)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        before, after = _separations(population, predictions, errors)
        return np.maximum(special.ndtr(after) - special.ndtr(before), errors)

    def _outputs(self, varying: Integers) -> Integers:
        return varying

    def _in_rows(
        self, population: Population, rows: Integers, output: int, scores: Floats
    ) -> tuple[float, Floats]:
        return _area(population.targets[rows, output], scores, population.design.weights[rows])


class Concordance(AreaUnderCurve):
    """Of the risks by the last horizon, with the times of the events until then."""

    label = "C-index"
    scale_note = "A C-index of 0.5 is no better than chance, and 1 is perfect."
    averages_classes = averages_horizons = False

    def _outputs(self, varying: Integers) -> Integers:
        return varying[-1:]

    def _in_rows(
        self, population: Population, rows: Integers, output: int, scores: Floats
    ) -> tuple[float, Floats]:
        assert population.incidence is not None
        return concordance(population.incidence.take(rows), scores, population.design.weights[rows])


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


class AveragePrecision(Measure):
    """Over all folds together, since a fold's few events would bias it; classes are averaged."""

    label = "average precision"
    ranks_only = averages_classes = True
    quadratic = follows_the_mean = False

    def evaluate(
        self, population: Population, predictions: Floats, folds: Integers | None = None
    ) -> tuple[float, Floats]:
        weights, each = population.design.weights, []
        for output in np.flatnonzero(population.constant[0] > 0):
            labels = population.targets[:, output]
            tie = np.unique(-predictions[:, output], return_inverse=True)[1]
            events, flagged = np.bincount(tie, weights * labels), np.bincount(tie, weights).cumsum()
            flagged = np.maximum(flagged, 1e-300)
            precision = events.cumsum() / flagged
            value = events @ precision / events.sum()
            # A row also changes the precision at every event that scores no higher.
            gain, loss = (np.cumsum((events * one / flagged)[::-1])[::-1] for one in (1, precision))
            pulls = labels * (precision - value + gain)[tie] - loss[tie]
            each.append((value, pulls / events.sum()))
        values, influence = zip(*each, strict=True)
        return float(np.mean(values)), np.mean(influence, axis=0)

    def cost(self, population: Population, predictions: Floats, errors: Floats) -> Floats:
        shares = population.constant[0]
        share, recall = np.mean(shares[shares > 0]), (np.arange(50) + 0.5) / 50

        def precision(separation: Floats) -> Floats:
            false = special.ndtr(special.ndtri(recall) - np.sqrt(2) * separation[..., None])
            return np.mean(share * recall / (share * recall + (1 - share) * false), axis=-1)

        before, after = _separations(population, predictions, errors)
        # Where nothing predicts, the chance order of a few rows decides. Some signal is assumed.
        added = np.maximum(before, 0.35) - before
        return np.maximum(precision(np.asarray(after + added)) - precision(before + added), errors)


def _separations(
    population: Population, predictions: Floats, errors: Floats
) -> tuple[Floats, Floats]:
    """In a binormal model: the probit of the AUC, and what it would be without these errors."""
    area = np.clip(AreaUnderCurve().evaluate(population, predictions)[0], 0.5, 1 - 1e-3)
    shares = population.constant[0]
    spread = np.mean((shares * (1 - shares))[(shares > 0) & (shares < 1)])
    added = errors / (2 * spread * _noise(population, predictions))
    return np.asarray(special.ndtri(area)), np.sqrt(special.ndtri(area) ** 2 + added)


def _area(labels: Floats, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """A label may be a pseudo-outcome, which counts in part on either side."""
    tie = np.unique(scores, return_inverse=True)[1]
    positive, negative = (np.bincount(tie, weights * side) for side in (labels, 1 - labels))
    below = (np.cumsum(negative) - negative / 2) / negative.sum()
    above = 1 - (np.cumsum(positive) - positive / 2) / positive.sum()
    area = positive @ below / positive.sum()
    pulls = labels * (below[tie] - area) / positive.sum()
    pulls += (1 - labels) * (above[tie] - area) / negative.sum()
    return float(area), pulls * weights.sum()


def _all_classes(probabilities: Floats) -> Floats:
    if probabilities.shape[1] > 1:
        return probabilities
    return np.column_stack([1 - probabilities, probabilities])


def _noise(population: Population, predictions: Floats) -> float:
    return max(float(population.design.mean(RSquared().losses_in(population, predictions))), 1e-9)


MEASURES: dict[str, Measure] = {
    "r2": RSquared(),
    "mse": SquaredError(),
    "brier": BrierScore(),
    "deviance": Deviance(),
    "auc": AreaUnderCurve(),
    "c_index": Concordance(),
    "accuracy": Accuracy(),
    "average_precision": AveragePrecision(),
}


def _named(*names: str) -> dict[str, Measure]:
    return {name: MEASURES[name] for name in names}


_FOR_NUMBERS = _named("r2", "mse")
_BY_OUTCOME: dict[str, tuple[str, dict[str, Measure]]] = {
    "continuous": ("continuous", _FOR_NUMBERS),
    "count": ("a count", _FOR_NUMBERS | {"deviance": PoissonDeviance()}),
    "risk": ("a risk by a horizon", _FOR_NUMBERS | _named("brier", "auc", "c_index")),
    "restricted_mean": ("a restricted mean", _FOR_NUMBERS),
    "ordinal": (
        "ordinal",
        # Its targets are cut points, so a measure of classes serves only if it is listed.
        _named("r2", "mse", "brier", "auc", "average_precision")
        | {"deviance": CumulativeDeviance(), "accuracy": OrderedAccuracy()},
    ),
}


def measure_for(name: str, outcome_type: str) -> Measure:
    require_choice("measure", name, MEASURES)
    kind, measures = _BY_OUTCOME.get(outcome_type, ("", MEASURES))
    if name == "c_index" and outcome_type != "risk":
        raise InputError(
            "The measure 'c_index' needs the risk of a time to an event as the outcome. For "
            "classes, use 'auc'."
        )
    if name not in measures:
        declare = f", or declare the classes ({argument('outcome_type', 'multiclass')})"
        raise InputError(
            f"The measure {name!r} needs an outcome with classes, and this one is {kind}. Use "
            f"{' or '.join(map(repr, measures))}{declare * (kind == 'continuous')}."
        )
    return measures[name]
