"""The residuals of the log-rank test, for any predictions of a time to an event.

A pseudo-outcome weighs an event by how unlikely it was to be seen, and is blind to how early it
came. Where hazards are proportional, each row's events less their hazards show an effect sooner.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leftout.arrays import Floats, Integers

_LEAST_RISK, _MOST_RISK = 1e-6, 0.995
_MOST_EXPECTED = 2.0
"""A row leaves the test once its hazard adds up to this, which keeps the mean of its residual at
zero. One who outlives all expectations would otherwise decide the variance."""


@dataclass(frozen=True)
class LogRank:
    """What a model of the hazard says of each row. The arrays are rows by horizons."""

    events: Floats
    expected: Floats
    """The hazard over the row's own follow-up."""
    modelled: Floats
    slope: Floats
    """The modelled mean, and its slope in the logarithm of the hazard."""
    horizons: Floats | None
    """Where the means are restricted ones."""

    def take(self, rows: Integers) -> "LogRank":
        return self._indexed(rows, self.horizons)

    def of_outputs(self, outputs: slice | Integers) -> "LogRank":
        horizons = None if self.horizons is None else self.horizons[outputs]
        return self._indexed((slice(None), outputs), horizons)

    def residuals(self, means: Floats, rows: Integers) -> Floats:
        """Until the last horizon, in the units of the means, which are those of these rows.

        The model gives only the hazard's shape in time. Its level is that which the means imply,
        at the horizons where a row's mean says most about it.
        """
        gaps = self._log_hazard(means) - self._log_hazard(self.modelled[rows])
        weights = np.square(self.slope[rows] / (1 if self.horizons is None else self.horizons))
        ratio = np.exp(np.average(gaps, axis=1, weights=weights + 1e-30))
        unit = self.slope[:, -1].sum() / (self.expected[:, -1].sum() + 1e-300)
        expected = ratio * self.expected[rows, -1]
        stopped = np.where(
            expected > _MOST_EXPECTED, -_MOST_EXPECTED, self.events[rows, -1] - expected
        )
        return unit * stopped[:, None]

    def _indexed(self, at: Any, horizons: Floats | None) -> "LogRank":
        return LogRank(
            self.events[at], self.expected[at], self.modelled[at], self.slope[at], horizons
        )

    def _log_hazard(self, means: Floats) -> Floats:
        """The share of the time that is lost stands in for the risk of a restricted mean."""
        risks = means if self.horizons is None else 1 - means / self.horizons
        return np.log(-np.log1p(-np.clip(risks, _LEAST_RISK, _MOST_RISK)))
