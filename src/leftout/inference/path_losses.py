"""What each set on a path loses against all columns, with a limit that a choice can rest on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.inference.assessment import assess
from leftout.inference.held_out import HeldOut
from leftout.inference.intervals import pointwise_quantile


@dataclass(frozen=True)
class PathLosses:
    """Every array has one entry for each size that was measured. The last size has all terms."""

    sizes: Integers
    predictiveness: Floats
    """Larger is better, whatever the measure."""
    std_error: Floats
    """Of the loss, from the sampling of rows and from the split into folds."""
    resolution: Floats
    """How much the loss's variance grows with each unit of true loss."""
    shortfall: Floats
    """The bias bound: how far the full fit's own error may have lowered the loss."""
    disagreement: Floats
    """How far the loss of the named set may be from that of the folds' own sets."""
    degrees_of_freedom: float
    total: float
    """What all columns gain over a constant."""
    fit_error: float
    """What the best possible prediction would gain beyond that."""
    error_exponent: float
    """Of what a set leaves out, as a share of the total: its share of the fit's error."""

    def at_every_size(self, values: Floats) -> Floats:
        return np.interp(np.arange(self.sizes[-1] + 1), self.sizes, values)

    @property
    def loss(self) -> Floats:
        return self.predictiveness[-1] - self.predictiveness

    def margin(self, level: float) -> Floats:
        """The half width of a Wald interval for the loss."""
        return pointwise_quantile(level, np.array(self.degrees_of_freedom)) * self.std_error

    def upper_limits(self, level: float) -> Floats:
        """For every size from zero.

        The limits never rise with the size, so the first one below a tolerance ends a fixed
        sequence of tests from the largest set down, which needs no correction for their number.
        A size that was not measured keeps the limit of the smaller set inside it.
        """
        quantile = pointwise_quantile(level, np.array(self.degrees_of_freedom))
        # As in Wilson's interval, the variance is the one that the limit itself would have.
        half = quantile * self.resolution / 2
        centre = np.maximum(self.loss + self.shortfall, 0) + self.disagreement
        limits = centre + quantile * (half + np.hypot(half, self.std_error))
        # A fit shrinks the effects that it is unsure of, and so understates their loss.
        share = limits / np.maximum(np.maximum(self.total, limits), 1e-300)
        limits += self.fit_error * share**self.error_exponent
        limits[-1] = 0.0
        limits = np.maximum.accumulate(limits[::-1])[::-1]
        return np.repeat(limits, np.diff(self.sizes, append=self.sizes[-1] + 1))

    def size_within(self, tolerance: float, level: float) -> int:
        """The smallest size that surely loses no more."""
        return int(np.argmax(self.upper_limits(level) <= tolerance))


def path_losses(
    held_out: HeldOut, sizes: Integers, missed: Floats, disagreement: Floats
) -> PathLosses:
    """The masks of `held_out` are the full one, and then one for each of `sizes` but the last.

    Its predictions are each fold's, under that fold's own set of each size. The last two
    arguments are mean squared errors, one for each such size: the signal that the full fit
    misses in the columns that the named set lacks, and how far the folds' sets are from that set.
    """
    assessment, measure = assess(held_out, tests=False), held_out.question.measure
    evidence = assessment.evidence
    loss = assessment.estimate + _excess_of_averaging(held_out)
    variance = assessment.plain_error**2 + assessment.seed_variance
    errors = np.array([missed, disagreement])
    cost_of = partial(measure.cost, held_out.population, held_out.mean(0))
    missed, disagreement = np.where(errors > 0, cost_of(errors), 0)
    error = _error_of_full_fit(held_out)
    variance += evidence.resolution * missed
    return PathLosses(
        sizes=sizes,
        predictiveness=evidence.full[0] - np.append(loss, 0),
        std_error=np.append(np.sqrt(variance), 0),
        resolution=np.append(evidence.resolution, 0),
        shortfall=np.append(assessment.shortfall + missed, 0),
        disagreement=np.append(disagreement, 0),
        degrees_of_freedom=float(held_out.population.design.degrees_of_freedom),
        total=float(evidence.total[0]),
        fit_error=float(cost_of(np.array(error))) if error else 0.0,
        error_exponent=held_out.settings.selection.error_exponent,
    )


def _error_of_full_fit(held_out: HeldOut) -> float:
    """Its mean squared error about the true mean, from how it moves with each row's outcome.

    For a posterior mean, the posterior variance is the noise times that slope (Tweedie's formula),
    which is the optimism. Unlike the variance between folds, it includes what shrinkage costs.
    """
    predictions, settings = held_out.predictions, held_out.settings.selection
    assert predictions.second is not None
    assert predictions.probe_rows is not None
    probe = held_out.population.take(predictions.probe_rows)
    own = predictions.held_out[0][:, predictions.probe_rows]

    def mean_product(first: Floats, second: Floats) -> float:
        return float(probe.design.mean((first * second).sum(axis=2).mean(axis=0)))

    change, residuals = predictions.second[0] - own, probe.targets - own
    optimism = mean_product(change, residuals)
    apart = change - residuals * optimism / (mean_product(residuals, residuals) + 1e-300)
    most = settings.most_error * mean_product(apart, apart) / 2
    return settings.error_factor * float(np.clip(optimism, 0, most))


def _excess_of_averaging(held_out: HeldOut) -> Floats:
    """What averaging the repeats gains for each set, beyond what it gains with all columns.

    Repeats that chose different terms use more of them together than the size allows.
    """
    question, predictions = held_out.question, held_out.predictions
    gains = np.zeros(len(question.masks))
    if len(predictions.folds) > 1 and not question.measure.ranks_only:
        for mask in np.flatnonzero(~question.masks.all(axis=1)).tolist():
            each = [held_out.mean(mask), *predictions.held_out[mask]]
            values = [question.measure.evaluate(held_out.population, one)[0] for one in each]
            gains[mask] = values[0] - np.mean(values[1:])
    return np.maximum(gains[1:] - gains[0], 0)
