"""Measures of the order of the predictions, each with its per-row influence values."""

import numpy as np
from scipy import special

from leftout.arrays import Floats, Integers
from leftout.estimand.concordance import concordance
from leftout.estimand.losses import noise_left
from leftout.estimand.measure import Measure
from leftout.estimand.population import Population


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
    added = errors / (2 * spread * noise_left(population, predictions))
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
