"""The rows that an estimate is about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leftout.arrays import Floats, Integers
from leftout.data.design import SamplingDesign


@dataclass(frozen=True)
class Population:
    targets: Floats
    """Rows by outputs."""
    design: SamplingDesign

    def take(self, rows: Integers) -> "Population":
        return Population(self.targets[rows], self.design.take(rows))

    @cached_property
    def constant(self) -> Floats:
        """The best prediction from no column at all."""
        return np.broadcast_to(self.design.mean(self.targets), self.targets.shape)

    @cached_property
    def has_classes(self) -> bool:
        return bool(np.isin(self.targets, (0, 1)).all())
