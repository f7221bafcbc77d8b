"""How one model does on one set of rows. Every number is a mean over many rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leftout.estimand.measure import Measure
from leftout.inference.calibration import Bin, Statistic
from leftout.inference.intervals import pointwise_quantile


class Calibration(NamedTuple):
    target: str | float | None
    """The class, cut point or horizon, where the outcome has several."""
    intercept: Statistic
    slope: Statistic


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Performance:
    model: str
    """"fit" or "Cox"."""
    rows: str
    """"internal" for the fit's own held-out rows, or "new"."""
    predictiveness: Statistic
    """Larger is better, whatever the measure."""
    calibration: tuple[Calibration, ...]
    bins: tuple[Bin, ...]
    degrees_of_freedom: float
    kaplan_meier_weighted: float | None = None
    """The predictiveness as most software gives it, where some rows are censored."""
    subgroup: str | None = None

    @property
    def name(self) -> str:
        if self.rows == "internal":
            return "Internal"
        return "New rows" if self.model == "fit" else f"{self.model}, new rows"

    def interval(self, statistic: Statistic, level: float) -> Interval:
        quantile = float(pointwise_quantile(level, np.array(self.degrees_of_freedom)))
        estimate, margin = statistic.estimate, quantile * statistic.std_error
        return Interval(estimate, estimate - margin, estimate + margin)

    def measure(self, level: float, measure: Measure) -> Interval:
        """The predictiveness as a reader knows it: an error is positive."""
        estimate, low, high = self.interval(self.predictiveness, level)
        if measure.is_error:
            return Interval(-estimate, max(-high, 0), -low)
        return Interval(estimate, low, min(high, measure.perfect))
