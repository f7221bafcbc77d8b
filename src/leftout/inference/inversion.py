"""One family of tests, of "the importance is at most this", and the intervals that invert it.

Every method takes and gives one entry for each row of the table.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from leftout.arrays import Floats
from leftout.caching import cached_property
from leftout.inference.estimates import Estimates, ScoreTests
from leftout.inference.intervals import one_sided_p, standardised

_HALVINGS = 44
_CLEARLY = 2.0
"""The standard errors by which predictions must be worse than a constant to be capped."""


class Tests:
    def __init__(self, estimates: Estimates) -> None:
        assert estimates.evidence is not None
        self._evidence, self._scores = estimates.evidence, estimates.score_tests
        self._freedom, self._on_root_scale = estimates.degrees_of_freedom, estimates.quadratic
        self.has_score_bounds = self._scores is not None and self._scores.bound_the_importance
        """Whether rejecting equal conditional means proves a positive importance."""
        ceiling = self._ceiling(_CLEARLY)
        estimate = np.minimum(estimates.estimate, ceiling)
        self._capped_by = estimates.estimate - estimate
        self.estimate: Floats = (
            self._raised(estimate, ceiling) if self.has_score_bounds else estimate
        )
        self._error_of_raising = self._error_of(
            np.maximum(self.estimate, 0) - np.maximum(estimate, 0)
        )

    def _raised(self, estimate: Floats, ceiling: Floats) -> Floats:
        """A learner shrinks weak effects, sometimes to nothing. What a test's direction explains,
        less the mean and one standard deviation of what chance would, is a floor."""
        scores: ScoreTests = self._scores  # type: ignore[assignment]
        rank, squared_z = scores.linear_rank, np.square(np.maximum(scores.learned_z, 0))
        floor = np.maximum(
            scores.linear_unit * (scores.linear_statistic - rank - np.sqrt(2 * rank)),
            scores.learned_unit * (squared_z - 1 - np.sqrt(2)),
        )
        return np.where(floor > 0, np.maximum(estimate, np.minimum(floor, ceiling)), estimate)

    def _error_of(self, raised_by: Floats) -> Floats:
        """The stored errors are those of the smaller effect that the learner found."""
        return np.sqrt(self._evidence.resolution * raised_by)

    def p_value(self, threshold: float) -> Floats:
        if not threshold and self._scores is not None:
            return self._score_p(0.0)
        return self.exceeds(threshold)

    def exceeds(self, value: Floats | float) -> Floats:
        """The p-value against an importance of at most `value`. It never falls as that grows."""
        p = self._wald_p(value)
        if self.has_score_bounds:
            p = np.minimum(p, self._score_p(value))
        return p if self._scores is None else np.maximum(p, self._score_p(0.0))

    def interval(
        self, quantile: Floats, error_rate: float, multiplier: Floats, most: Floats | float
    ) -> tuple[Floats, Floats]:
        low = self.low(error_rate, multiplier, most)
        # Only at a level under 80% can the lower end pass the estimate.
        return low, np.maximum(self.high(quantile), low)

    def low(
        self, error_rate: float, multiplier: Floats | float = 1.0, most: Floats | float = 1.0
    ) -> Floats:
        """The largest importance that is rejected, or zero.

        For simultaneous intervals, p-values are multiplied: at zero as Holm's procedure did it,
        and away from zero, where that procedure says nothing, by Bonferroni's `most`.
        """

        def adjusted(value: Floats) -> Floats:
            away = 1 + 10 * standardised(value, self._evidence.resolution)
            return self.exceeds(value) * np.minimum(multiplier * away, most)

        highest = np.maximum(self._ceiling(_CLEARLY), self.estimate)
        return largest_rejected(adjusted, error_rate, highest)

    def high(self, quantile: Floats) -> Floats:
        estimate = np.maximum(self.estimate, 0)
        high = self._wilson(
            estimate, np.hypot(self._evidence.error_above, self._error_of_raising), quantile
        )
        return np.maximum(np.minimum(high, self._ceiling(quantile)), estimate)

    def _ceiling(self, quantile: Floats | float) -> Floats:
        """No group can be worth more than all columns together."""
        evidence = self._evidence
        total = self._wilson(np.maximum(evidence.total, 0), evidence.total_error, quantile)
        return np.minimum(total, evidence.most)

    def _wilson(self, estimate: Floats, error: Floats, quantile: Floats | float) -> Floats:
        """As in Wilson's interval, the variance is the one that the upper end itself would have."""
        half = quantile * self._evidence.resolution / 2
        return estimate + quantile * (half + np.hypot(half, error))

    def _wald_p(self, value: Floats | float) -> Floats:
        estimate = np.maximum(self.estimate, 0)
        error = np.hypot(self._evidence.error_below, self._capped_by + self._error_of_raising)
        if not self.has_score_bounds:
            # Nothing else then keeps the error from vanishing at zero.
            error = np.hypot(error, self._evidence.resolution)
        lead = estimate - value
        if self._on_root_scale:
            lead = 2 * (estimate - np.sqrt(estimate * value))
        return np.minimum(2 * one_sided_p(standardised(lead, error), self._freedom), 1)

    def _score_p(self, value: Floats | float) -> Floats:
        """By Cauchy-Schwarz, what a direction explains is a lower bound on the importance."""
        scores: ScoreTests = self._scores  # type: ignore[assignment]
        linear, learned = (
            np.minimum(standardised(np.asarray(value), unit), 1e100)
            for unit in (scores.linear_unit, scores.learned_unit)
        )
        # Patnaik's approximation of the noncentral chi-squared, which is exact at zero.
        mean, spread = scores.linear_rank + linear, scores.linear_rank + 2 * linear
        p_linear, away = self._linear_p_at_zero.copy(), linear > 0
        freedom, statistic = mean**2 / spread, scores.linear_statistic * mean / spread
        p_linear[away] = special.chdtrc(freedom[away], statistic[away])
        p_learned = one_sided_p(scores.learned_z - np.sqrt(learned), self._freedom)
        # Away from zero the Wald test holds, and the score tests hand their error rate over to it.
        return np.minimum(
            self._with_share(p_linear, scores.linear_share / (1 + linear)),
            self._with_share(p_learned, (1 - scores.linear_share) / (1 + learned)),
        )

    @cached_property
    def _linear_p_at_zero(self) -> Floats:
        assert self._scores is not None
        return special.chdtrc(self._scores.linear_rank, self._scores.linear_statistic)

    @staticmethod
    def _with_share(p_value: Floats, share: Floats) -> Floats:
        """Sidak's adjustment, for a test that has only a share of the error rate."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(share > 0, -np.expm1(np.log1p(-p_value) / share), 1.0)


def largest_rejected(
    p_value: Callable[[Floats], Floats], error_rate: float, most: Floats
) -> Floats:
    low, high = np.zeros_like(most), np.ones_like(most)
    # A row that does not reject zero stays there, where its p-value costs nothing.
    most = np.where(p_value(low) < error_rate, most, 0)
    for _ in range(_HALVINGS if most.any() else 0):
        middle = (low + high) / 2
        rejected = p_value(most * middle**2) < error_rate
        low, high = np.where(rejected, middle, low), np.where(rejected, high, middle)
    return most * low**2
