"""A path of ever larger sets of terms, as its table, its text and its plot all see it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from leftout.estimand.measure import Measure
from leftout.inference.path_losses import PathLosses


class Step(NamedTuple):
    """The term that the path adds at one size."""

    term: str
    cost: float
    stability: float
    substitutes: tuple[str, ...]


@dataclass(frozen=True)
class SelectionPath:
    steps: tuple[Step, ...]
    losses: PathLosses
    measure: Measure
    tolerance: float | None

    def table(self, level: float) -> pd.DataFrame:
        losses, steps = self.losses, self.steps
        return pd.DataFrame(
            {
                "size": np.arange(len(steps) + 1),
                "term": [None, *(step.term for step in steps)],
                "cost": np.cumsum([0.0, *(step.cost for step in steps)]),
                "predictiveness": self.measure.sign * losses.at_every_size(losses.predictiveness),
                "loss": losses.at_every_size(losses.loss),
                "loss_high": losses.upper_limits(level),
                "stability": [np.nan, *(step.stability for step in steps)],
            }
        )
