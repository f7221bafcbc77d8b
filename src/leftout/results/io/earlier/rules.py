"""The rules by which files of earlier releases give the numbers that they gave then."""

from functools import partial
from typing import Any

import numpy as np

from leftout.arrays import Floats
from leftout.inference import intervals
from leftout.inference.estimates import Estimates, Rules
from leftout.inference.inversion import Tests, largest_rejected

_RAISING_LEVEL = 0.2


def rules_of(stored: dict[str, Any]) -> Rules:
    """From what the migration has noted beside some estimates."""
    if stored["version"] == 3:
        return Rules(tests=ThirdFormatTests)
    if stored["version"] == 2:
        return Rules("leftout 0.2", SecondFormatTests, floors_resolution=False)
    score = None if stored["score"] is None else np.array(stored["score"], dtype=float)
    return Rules("leftout 0.1", partial(FirstFormatTests, score), rank_steps=1)


class FirstFormatTests:
    """Format version 1 has symmetric intervals, and apart from them a one-sided test."""

    def __init__(self, score: Floats | None, estimates: Estimates) -> None:
        self.estimate, self._score = estimates.estimate, score
        self._error = intervals.standard_errors(estimates.variance)
        self._freedom = estimates.degrees_of_freedom

    def p_value(self, threshold: float) -> Floats:
        z = intervals.standardised(self.estimate - threshold, self._error)
        z = np.where(self._error > 0, z, -np.inf)
        if self._score is not None:
            z = np.minimum(z, self._score) if threshold else self._score
        return intervals.one_sided_p(z, self._freedom)

    def interval(self, quantile: Floats, *_: object) -> tuple[Floats, Floats]:
        return intervals.bounds(self.estimate, np.maximum(self.estimate, 0), quantile * self._error)


class ThirdFormatTests(Tests):
    """Format version 3 raises an estimate only to a lower confidence bound."""

    def _raised(self, estimate: Floats, ceiling: Floats) -> Floats:
        bound = largest_rejected(self._score_p, _RAISING_LEVEL, ceiling)
        return np.where(bound > 0, np.maximum(estimate, bound), estimate)

    def _error_of(self, raised_by: Floats) -> Floats:
        return np.zeros_like(raised_by)


class SecondFormatTests(ThirdFormatTests):
    """Format version 2 joins the score tests by Bonferroni's bound, and stops at the estimate."""

    def p_value(self, threshold: float) -> Floats:
        return self.exceeds(threshold) if self.has_score_bounds else super().p_value(threshold)

    def exceeds(self, value: Floats | float) -> Floats:
        return np.where(value < np.maximum(self.estimate, 0), super().exceeds(value), 1.0)

    @staticmethod
    def _with_share(p_value: Floats, share: Floats) -> Floats:
        return np.minimum(p_value / share, 1)
