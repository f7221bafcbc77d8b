"""Whether a treatment's effect varies, as every answer about that effect keeps it."""

from dataclasses import dataclass

from leftout.inference.calibration import Statistic
from leftout.inference.conclusions import conclude
from leftout.inference.estimates import Estimates


@dataclass(frozen=True)
class Variation:
    average: float
    variance: float
    low: float
    high: float
    level: float
    """Of that interval."""
    p_value: float
    p_beyond_baseline: float | None = None
    """For a risk or a restricted mean: against an effect that varies only with its value without
    the treatment."""

    @classmethod
    def of(
        cls, variance: Estimates, average: Statistic, p_beyond_baseline: float | None, level: float
    ) -> "Variation":
        found = conclude(variance, level)
        shown, low, high = (float(one[0]) for one in (found.shown, found.low, found.high))
        return cls(
            average.estimate, shown, low, high, level, float(found.p_value[0]), p_beyond_baseline
        )

    def is_shown(self, level: float = 0.95) -> bool:
        return self.p_value < 1 - level


def may_be_chance(variation: Variation | None, level: float = 0.95) -> bool:
    """Whether the outcome is a treatment's effect, and that was not shown to vary."""
    return variation is not None and not variation.is_shown(level)
