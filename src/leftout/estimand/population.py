"""The rows that an estimate is about."""

from dataclasses import dataclass, replace

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import TargetKind
from leftout.estimand.pooled_residuals import (
    CensoringEffects,
    proportional_hazards_weights,
    proportional_odds_weights,
)

_MOST_TESTED_CLASSES = 10
"""More would add degrees of freedom faster than evidence."""


@dataclass(frozen=True)
class Population:
    targets: Floats
    """Rows by outputs."""
    design: SamplingDesign
    excess: Floats | None = None
    """For pseudo-outcomes: what the square of each has, on average, beyond the outcome's."""
    kind: TargetKind = TargetKind.CLASSES
    """What the targets are, if there are several."""
    restricted_to: tuple[float, ...] = ()
    """The horizons, where the targets are restricted means."""
    censoring: CensoringEffects | None = None
    """Where the targets are pseudo-outcomes at several horizons."""
    link: Link = Link.IDENTITY
    """The scale on which an effect is expected to be even."""

    def take(self, rows: Integers) -> "Population":
        return replace(
            self,
            targets=self.targets[rows],
            design=self.design.take(rows),
            excess=None if self.excess is None else self.excess[rows],
            censoring=None if self.censoring is None else self.censoring.take(rows),
        )

    def of_outputs(self, outputs: slice) -> "Population":
        excess = None if self.excess is None else self.excess[:, outputs]
        return replace(self, targets=self.targets[:, outputs], excess=excess)

    def within(self, inside: Booleans | None) -> "Population":
        return self if inside is None else replace(self, design=self.design.within(inside))

    @cached_property
    def constant(self) -> Floats:
        """The best prediction from no column at all."""
        return np.broadcast_to(self.design.mean(self.targets), self.targets.shape)

    @cached_property
    def has_classes(self) -> bool:
        return bool(np.isin(self.targets, (0, 1)).all())

    def tested_residuals(
        self, residuals: Floats, means: Floats, rows: Integers, hidden: Booleans
    ) -> Floats:
        """Rows by combinations: the sums of residuals that the linear score test looks at.

        The residuals of `rows` are from `means`, the predictions without the `hidden` columns.
        """
        n_outputs = residuals.shape[1]
        if n_outputs == 1:
            return residuals
        if self.kind is TargetKind.CLASSES:
            # Probabilities sum to one, so one class says nothing new.
            return residuals[:, : min(n_outputs - 1, _MOST_TESTED_CLASSES)]
        if self.kind is TargetKind.CUT_POINTS:
            weights = proportional_odds_weights(means)
        else:
            followed: Floats | float = 1.0
            if self.censoring is not None:
                followed = self.censoring.chance_of_follow_up(rows, hidden)
            weights = proportional_hazards_weights(means, followed, self.restricted_to)
        # At unit length, what the test explains of the sum is a lower bound for all the targets.
        length = np.sqrt(np.square(weights).sum(axis=1).mean()) or 1.0
        return np.einsum("ij,ij->i", weights, residuals)[:, None] / length
