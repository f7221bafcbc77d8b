"""The rows that an estimate is about."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leftout.arrays import Booleans, Floats, Integers
from leftout.caching import cached_property
from leftout.data.design.sampling_design import SamplingDesign
from leftout.data.outcomes.links import Link
from leftout.data.outcomes.outcome import TargetKind
from leftout.estimand.concordance import Incidence
from leftout.estimand.log_rank import LogRank

_MOST_TESTED_CLASSES = 10
"""More would add degrees of freedom faster than evidence."""


class Untreated(NamedTuple):
    """The outcome without a treatment, as rows by outputs."""

    scores: Floats
    modelled: Floats


@dataclass(frozen=True)
class Population:
    targets: Floats
    """Rows by outputs."""
    design: SamplingDesign
    excess: Floats | None = None
    """For pseudo-outcomes: what the square of each has, on average, beyond the outcome's."""
    kind: TargetKind = TargetKind.CLASSES
    """What the targets are, if there are several."""
    link: Link = Link.IDENTITY
    """The scale on which an effect is expected to be even."""
    log_rank: LogRank | None = None
    incidence: Incidence | None = None
    """For a time to an event: what the linear test needs, and what the concordance does."""
    untreated: Untreated | None = None
    """For a treatment's effect."""
    precision: Floats | None = None
    """Where the targets' variance is known to differ: what it is inversely proportional to."""

    def take(self, rows: Integers) -> "Population":
        return replace(
            self,
            targets=self.targets[rows],
            design=self.design.take(rows),
            excess=None if self.excess is None else self.excess[rows],
            log_rank=self.log_rank and self.log_rank.take(rows),
            incidence=self.incidence and self.incidence.take(rows),
            untreated=self.untreated and Untreated(*(one[rows] for one in self.untreated)),
            precision=None if self.precision is None else self.precision[rows],
        )

    def of_outputs(self, outputs: slice | Integers) -> "Population":
        return replace(
            self,
            targets=self.targets[:, outputs],
            excess=None if self.excess is None else self.excess[:, outputs],
            log_rank=self.log_rank and self.log_rank.of_outputs(outputs),
            incidence=self.incidence and self.incidence.of_outputs(outputs),
            untreated=self.untreated and Untreated(*(one[:, outputs] for one in self.untreated)),
        )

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
        self, residuals: Floats, means: Floats, rows: Integers, *, of_an_interaction: bool = False
    ) -> Floats:
        """Rows by combinations: the sums of residuals that the linear score test looks at.

        The residuals of `rows` are from `means`. With cut points or horizons the test is that of
        proportional odds or hazards. It holds its level where that model is wrong.
        """
        n_outputs = residuals.shape[1]
        if self.log_rank is not None and not of_an_interaction:
            return self.log_rank.residuals(means, rows)
        if n_outputs == 1:
            return residuals
        if self.kind is TargetKind.CLASSES:
            # Probabilities sum to one, so one class says nothing new.
            return residuals[:, : min(n_outputs - 1, _MOST_TESTED_CLASSES)]
        # Effects that add up on the scale of a risk need not do so on that of its hazard.
        weights = np.ones(residuals.shape)
        if self.kind is TargetKind.CUT_POINTS:
            # Each cut point counts by the probability of the two classes that it divides.
            padded = np.pad(means, [(0, 0), (1, 1)], constant_values=(1, 0))
            weights = padded[:, :-2] - padded[:, 2:]
        # At unit length, what the test explains of the sum is a lower bound for all the targets.
        length = np.sqrt(np.square(weights).sum(axis=1).mean()) or 1.0
        return np.einsum("ij,ij->i", weights, residuals)[:, None] / length
